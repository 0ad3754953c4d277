-- Many classes at one site: twelve kinds of creature in one array, with inherited fields and methods,
-- and new objects.
local N = 4000

local function class(base)
  local new = {}
  for name, member in pairs(base or {}) do
    new[name] = member
  end
  new.__index = new
  return new
end

local Hit = class()
function Hit.new(damage, critical)
  return setmetatable({ damage = damage, critical = critical or false }, Hit)
end

local Creature = class()
function Creature:take(hit)
  self.hp = self.hp - (hit.critical and hit.damage * 2 or hit.damage)
  if self.hp <= 0 then self.hp = self.hp + 100 end
end

local Rat = class(Creature)
function Rat:act(turn)
  self.x = self.x + 1
end
local Bat = class(Creature)
function Bat:act(turn)
  self.x = self.x + turn % 3
end
local Wolf = class(Creature)
function Wolf:act(turn)
  self.x = self.x + self.hp % 5
end
local Bear = class(Creature)
function Bear:act(turn)
  self.hp = self.hp + 2
end
local Toad = class(Creature)
function Toad:act(turn)
  self.x = self.x - 1
end
local Crow = class(Creature)
function Crow:act(turn)
  self.x = turn % 50
end
local Newt = class(Creature)
function Newt:act(turn)
  self.hp = self.hp + turn % 2
end
local Wasp = class(Creature)
function Wasp:act(turn)
  self.x = self.x + 4
end
local Mole = class(Creature)
function Mole:act(turn)
  self.hp = self.hp + 1
end
local Boar = class(Creature)
function Boar:act(turn)
  self.x = self.x + 2
end

local Knight = class(Creature)
Knight.is_knight = true
function Knight:act()
  self.x = self.x + 3
end
function Knight:take(hit)
  Creature.take(self, Hit.new(math.floor(hit.damage / 2)))
end

local King = class(Knight)
function King:act(turn)
  Knight.act(self, turn)
  self.hp = self.hp + 1
end

local kinds = { Rat, Bat, Wolf, Bear, Toad, Crow, Newt, Wasp, Mole, Boar, Knight, King }
local creatures, knights, sum = {}, 0, 0
for i = 0, 499 do
  creatures[i + 1] = setmetatable({ hp = 100, x = 0 }, kinds[i * 7 % 12 + 1])
end
for turn = 0, N - 1 do
  for i = 1, #creatures do
    local creature = creatures[i]
    creature:act(turn)
    creature:take(Hit.new(turn % 9, turn % 4 == 0))
    if creature.is_knight then knights = knights + 1 end
  end
end
for i = 1, #creatures do
  sum = sum + creatures[i].hp + creatures[i].x
end
print(knights .. " " .. sum)
