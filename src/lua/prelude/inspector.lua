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
