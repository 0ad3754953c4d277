-- Records of several kinds, built field by field, each with its own function.
local N = 300
local min = math.min

local function march(unit)
  unit.x = unit.x + unit.speed
  return 1
end
local function shoot(unit)
  unit.arrows = (unit.arrows + 9) % 10
  return unit.arrows
end
local function heal(unit)
  unit.hp = min(unit.hp + unit.power, 100)
  return 2
end

local function spawn(i)
  local unit = {}
  if i % 3 == 0 then
    unit.speed = 2
    unit.act = march
  elseif i % 3 == 1 then
    unit.act = shoot
    unit.arrows = 5
    unit.range = 9
  else
    unit.power = 3
    unit.mana = 1
    unit.act = heal
  end
  unit.x = i
  unit.hp = 50
  return unit
end

local total = 0
for _ = 1, N do
  local units = {}
  for i = 0, 999 do
    units[i + 1] = spawn(i)
  end
  for _ = 1, 10 do
    for i = 1, #units do
      local unit = units[i]
      total = total + unit.act(unit) + unit.hp
      if unit.range ~= nil then total = total + unit.x % unit.range end
    end
  end
end
print(total)
