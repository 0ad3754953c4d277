-- Short-lived records: vector arithmetic written with tables.
local N = 40000
local sqrt = math.sqrt

local function add(a, b)
  return { x = a.x + b.x, y = a.y + b.y }
end
local function subtract(a, b)
  return { x = a.x - b.x, y = a.y - b.y }
end
local function scale(a, k)
  return { x = a.x * k, y = a.y * k }
end
local function length(a)
  return sqrt(a.x * a.x + a.y * a.y)
end

local bodies = {}
for i = 0, 7 do
  bodies[i + 1] =
    { at = { x = i * 3.0, y = i % 3 * 2.0 }, velocity = { x = 0.0, y = i * 0.125 }, mass = 1.0 + i }
end
for _ = 1, N do
  for i = 1, #bodies do
    local body = bodies[i]
    for j = 1, #bodies do
      local other = bodies[j]
      if other ~= body then
        local apart = subtract(other.at, body.at)
        local distance = length(apart) + 1.0
        body.velocity =
          add(body.velocity, scale(apart, other.mass * 0.0001 / (distance * distance * distance)))
      end
    end
  end
  for i = 1, #bodies do
    bodies[i].at = add(bodies[i].at, scale(bodies[i].velocity, 0.001))
  end
end
print(math.floor(length(bodies[1].at) * 100))
