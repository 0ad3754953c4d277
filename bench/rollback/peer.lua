-- The rollback that a game writes for itself in stock Lua. It copies the fields of scripts/Unit.lua, and
-- cannot copy the tasks. Prints the microseconds of one copy, for each of two ways to write it.
--
-- usage: lua5.4 peer.lua ENTITIES
local ROUNDS, COPIES_PER_ROUND, RING = 9, 40, 8

local units = {}
for id = 1, tonumber(arg[1]) do
  units[id] = {
    x = id + 0.5,
    y = 0.0,
    speed = 1.5,
    health = 100,
    ammo = 30,
    target = id,
    alert = false,
    name = "unit",
    route = { 1, 2, 3, 4 },
  }
end

local function copy_recursively(value)
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = copy_recursively(item)
  end
  return copy
end

local function copy_by_name(all)
  local copies = {}
  for id = 1, #all do
    local unit = all[id]
    copies[id] = {
      x = unit.x,
      y = unit.y,
      speed = unit.speed,
      health = unit.health,
      ammo = unit.ammo,
      target = unit.target,
      alert = unit.alert,
      name = unit.name,
      route = { table.unpack(unit.route) },
    }
  end
  return copies
end

-- The time includes the collector's, as a game's would.
local function median_us(copy)
  local ring, times = {}, {}
  for round = 1, ROUNDS do
    local start = os.clock()
    for i = 1, COPIES_PER_ROUND do
      ring[i % RING + 1] = copy(units)
    end
    times[round] = (os.clock() - start) / COPIES_PER_ROUND * 1e6
  end
  table.sort(times)
  return math.floor(times[(ROUNDS + 1) // 2])
end

print(median_us(copy_recursively), median_us(copy_by_name))
