-- The constructors of classes that a library has made. A script is attached with no arguments, so Plait runs
-- only a constructor that takes none.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_info = debug.getinfo
local is_lua_function = prelude.is_lua_function
local member = prelude.member

-- For each class that has been constructed: the `constructor`, and the `fields` that it set the first time.
local constructed = setmetatable({}, { __mode = "k" })
prelude.constructed = constructed

local function name_of_constructor(class)
  if member(class, "initialize") then return "initialize" end
  if member(class, "_init") or rawget(class, "_parent_with_init") then return "_init" end
  if member(class, "init") then return "init" end
  -- Outside of classic, a `new` usually makes an object of its own.
  if member(class, "extend") then return "new" end
end

-- The nearest constructor that does more than pass its arguments on to that of its base class.
local function takes_no_arguments(class, name)
  local visited = {}
  while type(class) == "table" and not visited[class] do
    visited[class] = true
    local constructor = member(class, name)
    if is_lua_function(constructor) then
      local info = get_info(constructor, "u")
      if info.nparams ~= 1 or not info.isvararg then return info.nparams == 1 end
    end
    class = rawget(class, "super") or rawget(class, "_base")
  end
  return true
end

-- Penlight gives a constructor its `self:super()` only when the class is called. It asks `_create` for the
-- object.
local function construct_by_call(instance, class)
  local own_create = rawget(class, "_create")
  rawset(class, "_create", function()
    rawset(class, "_create", own_create)
    return instance
  end)
  class()
end

-- For a class that can be called: the function to call with a new instance and that class, if there is one.
function prelude.constructor_of(class)
  local name = name_of_constructor(class)
  if not name or not takes_no_arguments(class, name) then return nil end
  if name == "_init" and rawequal(rawget(class, "_class"), class) then return construct_by_call end

  local constructor = member(class, name)
  return is_lua_function(constructor) and function(instance)
    constructor(instance)
  end or nil
end

-- Notes the fields that a constructor has added, so that an inspector can list them. A table is noted as
-- empty.
function prelude.note_constructed(instance, class)
  local constructor = member(class, name_of_constructor(class) or "") or false
  if constructed[class] and constructed[class].constructor == constructor then return end

  local declared = prelude.defaults(class)
  local fields = {}
  for name, value in next, instance do
    if type(name) == "string" and name ~= "ID" and declared[name] == nil then
      if prelude.is_data(value) then
        fields[name] = {}
      elseif not prelude.IS_OBJECT[type(value)] then
        fields[name] = prelude.copy_struct(value)
      end
    end
  end
  constructed[class] = { constructor = constructor, fields = fields }
end

local function constructed_fields(class)
  return constructed[class] and constructed[class].fields or {}
end
prelude.constructed_fields = constructed_fields

-- The fields of a class with their defaults, and those that its constructor is known to add.
function prelude.listed_fields(class)
  local fields = prelude.copy_entries(constructed_fields(class))
  for name, value in next, prelude.defaults(class) do
    fields[name] = prelude.without_classes(value)
  end
  return fields
end
