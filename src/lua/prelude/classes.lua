-- What a class has and inherits. A class is the table that a script returns.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_metatable = debug.getmetatable
local built_in_methods = prelude.built_in_methods
local members_of = prelude.members_of

-- Calls `visit` with the members of the class and then of each class that it inherits from, until that
-- returns a value.
local function search_ancestry(class, visit, ...)
  local visited = {}
  while type(class) == "table" and not visited[class] do
    visited[class] = true
    local members = members_of(class)
    local found = visit(members, ...)
    if found ~= nil then return found end

    local metatable = get_metatable(members)
    class = metatable and rawget(metatable, "__index")
  end
end
prelude.search_ancestry = search_ancestry

-- What an instance of the class reads under a name that it lacks.
local function member(class, name)
  return search_ancestry(class, rawget, name)
end
prelude.member = member

-- A field of a table, or of one that it inherits from. For a proxy that includes its static fields.
function prelude.inherited(class, name)
  if type(class) ~= "table" then return nil end
  local value = rawget(class, name)
  if value == nil then value = member(class, name) end
  if value == nil and not rawequal(members_of(class), class) then
    return member(rawget(get_metatable(class), "__index"), name)
  end
  return value
end

local function computes_fields(members)
  if type(rawget(members, "__index")) == "function" then return true end
  local metatable = get_metatable(members)
  if metatable and type(rawget(metatable, "__index")) == "function" then return true end
end

-- Whether the instances of a class may have a method, as far as can be told without running script code.
function prelude.may_have_method(class, name)
  return member(class, name) or search_ancestry(class, computes_fields)
end

-- Makes a class's members fit to be the metatable of instances.
function prelude.prepare_members(members)
  if rawget(members, "__index") == nil then rawset(members, "__index", members) end
  for name, method in next, built_in_methods do
    if member(members, name) == nil then rawset(members, name, method) end
  end
end
