-- Guard.snk does the same.
local Guard = { steps = 0, health = 10, route = { 5, 6, 7 } }

local function double(n)
  local twice = n * 2 -- in double
  return twice -- end of double
end

-- a line with no code
function Guard:OnUpdate(dt)
  local before = self.steps -- first of update
  local after = double(before) -- calls double
  self.steps = before + 1 -- last of update
end

local function rest(seconds)
  plait.wait(seconds) -- waits
  return seconds -- has waited
end

function Guard:patrol()
  local laps = 0 -- first of patrol
  while laps < 3 do
    local rested = rest(1) -- calls rest
    laps = laps + rested -- counts a lap
  end
  self.health = laps -- last of patrol
end

function Guard:Patrol()
  plait.start(Guard.patrol, self)
end

function Guard:Toil()
  local sum = 0 -- first of toil
  for i = 1, 3000 do
    sum = sum + double(i) -- in the loop
  end
  return sum -- last of toil
end

function Guard:ToilInTask()
  plait.start(function()
    self.health = self:Toil()
  end)
end

function Guard:Spin()
  local turns = 0
  while self.health > 0 do turns = turns + 1 end -- spins
  return "stopped"
end

local function stumble(over)
  local nothing = nil
  return nothing.part -- fails
end

function Guard:Fail()
  local result = stumble("a stone") -- calls stumble
  return result
end

function Guard:Recover()
  pcall(stumble, "a root")
  return "recovered" -- has recovered
end

function Guard:Relay()
  Game.Call(self.ID + 1, "Fail")
end

return Guard
