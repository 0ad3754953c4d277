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
--   has_structs       whether the engine has declared any struct
--   and the functions that native/tables.c lists and that state/setup.rs adds.
--
-- A script's data may be of any depth, so whatever walks it keeps a work list and does not recurse.
local prelude = ...

local next, type, error, rawget, rawequal = next, type, error, rawget, rawequal
local number_type = math.type
local get_metatable = debug.getmetatable
local get_upvalue = debug.getupvalue
local sub = string.sub
local are_same_structs, copy_struct, is_struct =
  prelude.are_same_structs, prelude.copy_struct, prelude.is_struct

local vector_metatable = get_metatable(quat.identity)

-- The tables that are never copied: libraries, the engine's tables and the values of modules. Each maps to a
-- count of the reasons why it is here.
local shared = {}
prelude.shared = shared

-- The set of the tables that `plait.shared` has marked.
local marked_shared = setmetatable({}, { __mode = "k" })
prelude.marked_shared = marked_shared

-- For the metatable of each script's instances, the key of its file.
local script_files = {}
prelude.script_files = script_files

-- Lua's limit for one function.
local MOST_UPVALUES = 255
prelude.MOST_UPVALUES = MOST_UPVALUES

-- The types of the values that may hold others.
prelude.IS_OBJECT = { table = true, ["function"] = true }

-- Where class libraries keep a class's base class.
local BASE_KEYS = { super = true, _base = true, parent = true, base = true, __includes = true }
prelude.BASE_KEYS = BASE_KEYS

function prelude.globals.plait.shared(value)
  if type(value) ~= "table" then error("plait.shared takes a table, got " .. type(value), 2) end
  marked_shared[value] = true
  return value
end

local function is_metamethod_name(key)
  return type(key) == "string" and sub(key, 1, 2) == "__"
end
prelude.is_metamethod_name = is_metamethod_name

local function may_be_members(value)
  if type(value) ~= "table" or shared[value] then return false end
  return rawget(value, "__index") ~= nil and get_metatable(value) == nil
end

local function find_members(class, metatable, declare)
  if may_be_members(declare) then return declare end
  if may_be_members(rawget(class, "__instanceDict")) then return rawget(class, "__instanceDict") end

  -- An object's metatable may have a `__newindex` too, but it has methods beside it.
  for key in next, metatable do
    if not is_metamethod_name(key) then return nil end
  end
  for key, value in next, class do
    if not BASE_KEYS[key] and not rawequal(value, metatable) and may_be_members(value) then return value end
  end
  for index = 1, type(declare) == "function" and MOST_UPVALUES or 0 do
    local name, value = get_upvalue(declare, index)
    if not name then break end
    if not rawequal(value, metatable) and may_be_members(value) then return value end
  end
end

-- The table that holds a class's methods and defaults, and is the metatable of its objects. That is the class
-- itself, unless it is a proxy whose `__newindex` puts them elsewhere, as those of middleclass are.
local function members_of(class)
  local metatable = get_metatable(class)
  local declare = metatable and rawget(metatable, "__newindex")
  if not declare or rawget(class, "__index") ~= nil then return class end
  return find_members(class, metatable, declare) or class
end
prelude.members_of = members_of

-- Whether a table is the instance of a script, attached or not.
local function is_instance(item)
  return script_files[get_metatable(item) or false] ~= nil and rawget(item, "ID") ~= nil
end
prelude.is_instance = is_instance

local function is_class(item)
  return rawget(item, "__index") ~= nil or not rawequal(members_of(item), item)
end
prelude.is_class = is_class

-- Whether a value is a table of data, which each instance gets a copy of.
local function is_data(value)
  if type(value) ~= "table" or shared[value] or marked_shared[value] then return false end
  return not is_class(value) and not is_instance(value)
end
prelude.is_data = is_data

-- A copy of each struct that top-level code has left in a file's variables, since the game may change the
-- struct in place.
local structs_as_left = setmetatable({}, { __mode = "k" })
prelude.structs_as_left = structs_as_left

function prelude.note_struct(value)
  if is_struct(value) and not structs_as_left[value] then structs_as_left[value] = copy_struct(value) end
end

function prelude.struct_as_left(value)
  return structs_as_left[value] or value
end

-- Whether two values are one and the same: 1 is not 1.0, and NaN is NaN. A struct counts as its contents, so
-- one that the game has changed is not the default that it was.
local function is_same(a, b)
  local kind = type(a)
  if kind == "number" then
    if number_type(a) ~= number_type(b) then return false end
    return a == b or (a ~= a and b ~= b)
  end
  if kind == "userdata" and is_struct(a) then
    return are_same_structs(a, rawequal(a, b) and structs_as_left[b] or b)
  end
  if kind == "userdata" and get_metatable(a) == vector_metatable and get_metatable(b) == vector_metatable then
    return a == b
  end
  return rawequal(a, b)
end
prelude.is_same = is_same

-- Whether two values are the same, or data with the same contents.
function prelude.is_alike(first, second)
  local pending = { first, second }
  local count = 2
  local compared = {}
  while count > 0 do
    local a, b = pending[count - 1], pending[count]
    count = count - 2
    if not is_same(a, b) then
      if not is_data(a) or not is_data(b) then return false end
      local metatable = get_metatable(a)
      if metatable ~= nil and not rawequal(metatable, get_metatable(b)) then return false end

      if not compared[a] then
        compared[a] = true
        for key, item in next, a do
          count = count + 2
          pending[count - 1], pending[count] = item, rawget(b, key)
        end
        for key in next, b do
          if rawget(a, key) == nil then return false end
        end
      end
    end
  end
  return true
end

-- Gives the table at `holder[key]`, which it makes if there is none.
function prelude.table_at(holder, key)
  local item = holder[key]
  if not item then
    item = {}
    holder[key] = item
  end
  return item
end

-- Roughly what the prelude's copy of a table costs, with the entries that list it.
function prelude.bytes_of_copy(entry_count)
  return 128 + 16 * entry_count
end
