-- Fields on their way to and from the engine, which knows only plain trees. Those are at most 64 deep.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local is_data = prelude.is_data
local members_of = prelude.members_of

-- The class that an object keeps in a field, as those of middleclass do.
local function class_in_field(item)
  local class = rawget(item, "class")
  return type(class) == "table" and rawequal(members_of(class), get_metatable(item)) and class or nil
end

-- A deep copy of a value in which no object has such a field, since a class cannot leave Lua.
function prelude.without_classes(value)
  if not is_data(value) then return value end
  local copies = { [value] = {} }
  local pending = { value }
  while pending[1] do
    local item = pending[#pending]
    pending[#pending] = nil
    for key, entry in next, item do
      if is_data(entry) and not copies[entry] then
        copies[entry] = {}
        pending[#pending + 1] = entry
      end
      copies[item][key] = copies[entry] or entry
    end
    if class_in_field(item) then copies[item].class = nil end
  end
  return copies[value]
end

-- Gives tables from the engine the classes of those that they replace.
function prelude.adopt_metatables(new, old)
  if type(new) == "table" and is_data(old) then
    for key, item in next, new do
      prelude.adopt_metatables(item, rawget(old, key))
    end
    if class_in_field(old) then rawset(new, "class", class_in_field(old)) end
    set_metatable(new, get_metatable(old))
  end
  return new
end

-- What a value has under a key, with what an object inherits, if it is a table. With `takes_first`, the first
-- item of a list stands in for one past its end.
function prelude.part_of_table(value, key, takes_first)
  if type(value) ~= "table" then return nil end
  local part = rawget(value, key)
  if part == nil and takes_first then return rawget(value, 1) end
  if part ~= nil then return part end

  part = prelude.member(value, key)
  return type(part) ~= "function" and part or nil
end

-- The globals of code that a console runs in an instance. `declared` is the set of the fields that it has
-- even while they are nil.
function prelude.console_environment(instance, declared)
  local function is_field(name)
    if rawget(instance, name) ~= nil or declared[name] then return true end
    local default = prelude.member(get_metatable(instance), name)
    return default ~= nil and type(default) ~= "function"
  end

  return set_metatable({ self = instance }, {
    __index = function(_, name)
      return (is_field(name) and instance or prelude.globals)[name]
    end,
    __newindex = function(_, name, value)
      (is_field(name) and instance or prelude.globals)[name] = value
    end,
  })
end
