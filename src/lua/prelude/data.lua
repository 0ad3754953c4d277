-- Copies and comparisons of script data.
--
-- The files of this folder share the table `core`, and have an environment that scripts cannot reach. They use
-- raw access only, so that no script code runs inside them.
local core = ...
local next, type, rawget, rawequal = next, type, rawget, rawequal
local number_type, get_metatable, set_metatable = math.type, debug.getmetatable, debug.setmetatable
local vector_metatable = get_metatable(quat.identity)

-- Libraries, the engine's tables and the values of modules: each holds a count of the reasons why it is here.
local shared = {}
core.shared = shared

-- Whether a value is a table of data, which each instance gets a copy of, rather than a module or a class.
local function is_data(value)
  return type(value) == "table" and not shared[value] and rawget(value, "__index") == nil
end
core.is_data = is_data

-- Whether two values are one and the same: 1 is not 1.0, and NaN is NaN.
local function same(a, b)
  local kind = type(a)
  if kind == "number" then return number_type(a) == number_type(b) and (a == b or (a ~= a and b ~= b)) end
  if kind == "userdata" and get_metatable(a) == vector_metatable and get_metatable(b) == vector_metatable then
    return a == b
  end
  return rawequal(a, b)
end
core.same = same

-- A deep copy that keeps cycles, shared parts and metatables. `copies` maps what has been copied to its copy.
local function copy(value, copies)
  if not is_data(value) then return value end
  local result = copies[value]
  if result then return result end
  result = {}
  copies[value] = result
  for key, item in next, value do
    result[key] = type(item) == "table" and copy(item, copies) or item
  end
  return set_metatable(result, get_metatable(value))
end
core.copy = copy

-- Whether two values are the same, or data with the same contents. `visited` ends cycles.
local function alike(a, b, visited)
  if same(a, b) then return true end
  if
    not (is_data(a) and is_data(b))
    or get_metatable(a) ~= nil and not rawequal(get_metatable(a), get_metatable(b))
  then
    return false
  end
  if visited[a] then return true end
  visited[a] = true
  for key, item in next, a do
    if not alike(item, rawget(b, key), visited) then return false end
  end
  for key in next, b do
    if rawget(a, key) == nil then return false end
  end
  return true
end
core.alike = alike
