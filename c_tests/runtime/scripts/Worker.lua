-- Work for the profiler to find. Worker.snk and Worker.cs do the same.
local Worker = { mode = "", kept = {} }

local function heavy()
  local sum = 0
  for i = 1, 190000 do
    sum = sum + i % 7 -- the hot line
  end
  return sum
end

local function light()
  local sum = 0
  for i = 1, 10000 do
    sum = sum + i % 7
  end
  return sum
end

local function descend(depth)
  if depth == 0 then return heavy() + 0 end
  return descend(depth - 1) + 1
end

local function churn()
  for i = 1, 5000 do
    Worker.last = { i, { i } }
  end
end

local function patrol()
  while true do
    heavy()
    plait.wait()
  end
end

function Worker:OnUpdate(dt)
  if self.mode == "loops" then
    self.total = heavy() + light()
  elseif self.mode == "host" then
    Game.Slow()
  elseif self.mode == "deep" then
    descend(150)
  elseif self.mode == "garbage" then
    churn()
  elseif self.mode == "nested" then
    Game.Call(2, "Toil")
  elseif self.mode == "fault" then
    heavy()
    Game.Call(99, "Toil")
  end
end

function Worker:Toil()
  self.total = heavy()
end

function Worker:Patrol()
  plait.start(patrol)
end

function Worker:Hoard()
  self.kept = {}
  for i = 1, 100000 do
    self.kept[i] = i
  end
end

function Worker:OnReload()
  self.total = 0
end

function Worker:Drop()
  self.kept = {}
end

return Worker
