-- Copies and comparisons of script data.
--
-- The files of this folder share the table `prelude`, and have an environment that scripts cannot reach. They
-- use raw access only, so that no script code runs inside them. Each adds its functions to that table, which
-- starts out with these:
--   globals           the scripts' globals
--   instances         every instance, or false for a slot that is free
--   functions         the functions that the runtime holds, or false for a token that is free
--   owners            the record (see records.lua) that each table, function and cell belongs to
--   built_in_methods  GetComponent and HasComponent
--   and the functions of native/tables.c, native/require.c and scripts/{entry_files,require,search}.rs.
local prelude = ...

local next, type, rawget, rawequal = next, type, rawget, rawequal
local number_type = math.type
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local sub = string.sub

local vector_metatable = get_metatable(quat.identity)

-- The tables that are never copied: libraries, the engine's tables and the values of modules. Each maps to a
-- count of the reasons why it is here.
local shared = {}
prelude.shared = shared

-- Lua's limit for one function.
prelude.MOST_UPVALUES = 255

function prelude.is_metamethod_name(key)
  return type(key) == "string" and sub(key, 1, 2) == "__"
end

-- Whether a value is a table of data, which each instance gets a copy of, rather than a module or a class.
local function is_data(value)
  return type(value) == "table" and not shared[value] and rawget(value, "__index") == nil
end
prelude.is_data = is_data

-- Whether two values are one and the same: 1 is not 1.0, and NaN is NaN.
local function is_same(a, b)
  local kind = type(a)
  if kind == "number" then
    if number_type(a) ~= number_type(b) then return false end
    return a == b or (a ~= a and b ~= b)
  end
  if kind == "userdata" and get_metatable(a) == vector_metatable and get_metatable(b) == vector_metatable then
    return a == b
  end
  return rawequal(a, b)
end
prelude.is_same = is_same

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
prelude.copy = copy

-- Whether two values are the same, or data with the same contents. `visited` ends cycles.
local function is_alike(a, b, visited)
  if is_same(a, b) then return true end
  if not is_data(a) or not is_data(b) then return false end
  local metatable = get_metatable(a)
  if metatable ~= nil and not rawequal(metatable, get_metatable(b)) then return false end

  if visited[a] then return true end
  visited[a] = true
  for key, item in next, a do
    if not is_alike(item, rawget(b, key), visited) then return false end
  end
  for key in next, b do
    if rawget(a, key) == nil then return false end
  end
  return true
end
prelude.is_alike = is_alike
