-- The Lua actor of the random game in game.h. Knight.cs and Rogue.snk do much the same.
local Mage = { steps = 0, mood = 0.5, name = "mage", bag = {}, at = vec3(0, 0, 0) }

local casts = 0
Guild = { members = {}, treasury = 0 }

plait.subscribe(Game.Bell, function(times)
  Guild.treasury = Guild.treasury + times
end)

local function make_counter(step)
  local total = 0
  return function(more)
    total = total + step + more
    return total
  end
end

local function shared_spell(power)
  casts = casts + power
  return casts
end

local function nap(seconds, ...)
  local slept, problem = pcall(function()
    plait.wait(seconds)
    if Game.Roll(4) == 0 then error({ code = seconds }) end
  end)
  return slept or problem.code, select("#", ...)
end

local function primes_below(limit)
  local began, found = Game.Frame(), {}
  for candidate = 2, limit do
    local is_prime = true
    for _, prime in ipairs(found) do
      is_prime = is_prime and candidate % prime ~= 0
    end
    if is_prime then found[#found + 1] = candidate end
  end
  if Game.Frame() > began then Game.WasPreempted() end
  return #found
end

local function verses(count)
  return coroutine.wrap(function()
    for verse = 1, count do
      coroutine.yield(verse * verse)
    end
  end)
end

local ERRANDS = {
  function(self)
    self.steps = self.steps + primes_below(50 + Game.Roll(200))
  end,
  function()
    local outcome, count = nap(Game.Roll(4) / 10, "a", nil, 3)
    Game.Note(tostring(outcome) .. count)
  end,
  function(self)
    for verse in verses(3) do
      self.mood = self.mood + verse
      plait.wait()
    end
  end,
  function()
    Game.Note(plait.wait_for(Game.Bell))
  end,
  function(self)
    Game.Note(plait.wait_for(plait.start(function()
      plait.wait_unscaled(0.1)
      self:act()
    end)))
  end,
  function()
    for key, value in pairs({ north = 1, south = 2, [Guild] = 3, [2.5] = 4 }) do
      Game.Note(type(key) .. value)
      plait.wait()
    end
  end,
}

local ACTIONS = {
  function(self)
    self.mood = math.sin(self.mood) * 3 + math.random() ^ 1.5
    self.at = quat.axis_angle(vec3(0, 1, 0), self.mood) * (self.at + vec3(1, 0, 0))
    Game.Note(self.at.x)
  end,
  function(self)
    table.insert(self.bag, { weight = math.random(9) })
    table.sort(self.bag, function(a, b)
      return a.weight < b.weight
    end)
    if #self.bag > 5 then self._notes[table.remove(self.bag, 1)] = self.steps end
  end,
  function(self)
    self._notes["spell" .. Game.Roll(8)] = Game.Roll(3) > 0 and self.steps or nil
    for key, value in pairs(self._notes) do
      Game.Note(value)
      if Game.Roll(6) == 0 then self._notes[key] = nil end
    end
  end,
  function(self)
    self.name = (self.name .. Game.Roll(10)):sub(-12)
    Guild.members[self] = self.name
    Game.Note(Guild.members[next(Guild.members)] .. Guild.treasury)
  end,
  function(self)
    Game.Note(self._counter(1) + require("lib.almanac").next_day())
  end,
  function(self)
    self._body.Heat = self._body.Heat + self.mood
    Game.Note(self._prop:Number())
    self._prop = Game.AnyProp()
  end,
  function(self)
    plait.send(Game.Anyone(), "OnGift", Game.Roll(2) == 0 and self._counter or shared_spell)
  end,
  function(self)
    local works, result = pcall(self._gift, 2)
    Game.Note(works and result)
  end,
  function(self)
    plait.send(Game.Anyone(), "OnPoke", self.steps)
  end,
  function(self)
    if Game.Roll(2) == 0 then
      plait.subscribe(Game.Bell, self._listener)
    else
      plait.unsubscribe(Game.Bell, self._listener)
    end
  end,
  function(self)
    self._errand = plait.start(ERRANDS[1 + Game.Roll(#ERRANDS)], self)
  end,
  function(self)
    if self._errand then plait.stop(self._errand) end
  end,
  function(self)
    local fate = Game.Roll(24)
    if fate < 8 then Game.Spawn() end
    if fate >= 8 and fate < 12 then Game.Destroy(Game.Anyone()) end
    if fate == 12 or fate == 13 then error("on purpose") end
    while fate == 14 and not plait.current_task() do
      self.steps = self.steps + 1
    end
  end,
}

function Mage:act()
  ACTIONS[1 + Game.Roll(#ACTIONS)](self)
end

function Mage:OnCreate()
  self._notes, self._counter = {}, make_counter(Game.Roll(5))
  self._body, self._prop = self:GetComponent("Body"), Game.AnyProp()
  function self._listener(times)
    self.steps = self.steps + times
  end
  plait.start(function()
    while true do
      ERRANDS[1 + Game.Roll(#ERRANDS)](self)
      plait.wait(0.1)
    end
  end)
end

function Mage:OnUpdate(dt)
  self.steps = self.steps + 1
  self.mood = self.mood + dt
  self:act()
end

function Mage:OnPoke(number)
  Game.Note(number + self.steps)
end

function Mage:OnGift(gift)
  self._gift = gift
end

function Mage:OnDestroy()
  Guild.members[self] = nil
  Game.Note(self.name)
end

return Mage
