-- Classes and their instances. A class is the table that a script returns, and its data are the default
-- fields.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local built_in_methods = prelude.built_in_methods
local copy = prelude.copy
local has_entries = prelude.has_entries
local is_data = prelude.is_data
local is_metamethod_name = prelude.is_metamethod_name
local new_table = prelude.new_table

-- For each class that has had an instance, the names of its fields.
local field_names = {}

-- For each of those classes, its defaults as they were:
--   defaults      a deep copy of them, by name
--   table_states  a shallow copy of each table that they came from, to tell quickly whether they still hold
local snapshots = {}

-- Calls `visit` with the class and then each class that it inherits from, until that returns a value.
local function search_ancestry(class, visit, ...)
  local visited = {}
  while type(class) == "table" and not visited[class] do
    visited[class] = true
    local found = visit(class, ...)
    if found ~= nil then return found end

    local metatable = get_metatable(class)
    class = metatable and rawget(metatable, "__index")
  end
end

-- A field of a class, or of one that it inherits from.
local function inherited(class, name)
  if type(class) ~= "table" then return nil end
  local value = rawget(class, name)
  if value == nil then return search_ancestry(class, rawget, name) end
  return value
end
prelude.inherited = inherited

local function computes_fields(class)
  if type(rawget(class, "__index")) == "function" then return true end
  local metatable = get_metatable(class)
  if metatable and type(rawget(metatable, "__index")) == "function" then return true end
end

-- Whether the instances of a class may have a method, as far as can be told without running script code.
function prelude.may_have_method(class, name)
  return inherited(class, name) or search_ancestry(class, computes_fields)
end

-- Adds the fields of one class. A name that a class further down has used hides this one's.
local function gather_fields(class, fields, hidden)
  for name, value in next, class do
    if type(name) == "string" and not hidden[name] then
      hidden[name] = true
      local kind = type(value)
      local is_code = kind == "function" or (kind == "table" and not is_data(value))
      if not is_code and not is_metamethod_name(name) and name ~= "ID" then fields[name] = value end
    end
  end
end

-- The default fields of a class by name, inherited ones included.
local function defaults(class)
  local fields = {}
  search_ancestry(class, gather_fields, fields, {})
  return fields
end
prelude.defaults = defaults

local function save_table_state(item, table_states)
  local entries = {}
  local count = 0
  for key, value in next, item do
    entries[key] = value
    count = count + 1
  end
  table_states[item] = { entries = entries, count = count, metatable = get_metatable(item) }
end

local function save_class_state(class, table_states)
  save_table_state(class, table_states)
  local metatable = get_metatable(class)
  if metatable then save_table_state(metatable, table_states) end
end

local function take_snapshot(class)
  local fields = defaults(class)
  local copies = {}
  for name, value in next, fields do
    fields[name] = copy(value, copies)
  end

  local table_states = {}
  search_ancestry(class, save_class_state, table_states)
  for original in next, copies do
    save_table_state(original, table_states)
  end

  snapshots[class] = { defaults = fields, table_states = table_states }
  return snapshots[class]
end

-- Whether the class still has the defaults of this snapshot.
local function is_up_to_date(snapshot)
  for item, state in next, snapshot.table_states do
    if not has_entries(item, state.entries, state.count) then return false end
    if not rawequal(get_metatable(item), state.metatable) then return false end
  end
  return true
end
prelude.is_up_to_date = is_up_to_date

-- An up-to-date snapshot of every class, to compare with after a reload.
function prelude.snapshot_classes()
  local all = {}
  for class, snapshot in next, snapshots do
    all[class] = is_up_to_date(snapshot) and snapshot or take_snapshot(class)
  end
  return all
end

-- Makes a table fit to be the metatable of instances, and returns the names of its fields.
local function prepare_class(class)
  if rawget(class, "__index") == nil then rawset(class, "__index", class) end
  for name, method in next, built_in_methods do
    if inherited(class, name) == nil then rawset(class, name, method) end
  end

  local snapshot = take_snapshot(class)
  local names = {}
  for name in next, snapshot.defaults do
    names[#names + 1] = name
  end
  field_names[class] = names
  return names
end
prelude.prepare_class = prepare_class

function prelude.forget_class(class)
  field_names[class] = nil
  snapshots[class] = nil
end

function prelude.new_instance(class, entity)
  local names = field_names[class] or prepare_class(class)
  local instance = new_table(#names + 1)
  instance.ID = entity

  local copies -- made only if a field needs it
  for index = 1, #names do
    local name = names[index]
    local value = inherited(class, name)
    if type(value) == "table" then
      copies = copies or {}
      value = copy(value, copies)
    end
    instance[name] = value
  end
  return set_metatable(instance, class)
end

-- A string this short is worth keeping when its instance has run out of memory.
local SHORT_STRING = 1024

local function is_too_small_to_leak(value, default)
  local kind = type(value)
  if kind == "string" then return #value <= SHORT_STRING end
  if kind == "userdata" then return get_metatable(value) == get_metatable(default) end
  return kind == "number" or kind == "boolean"
end

-- Drops all that an instance refers to, and gives it the defaults for those fields.
function prelude.empty_instance(instance)
  -- The defaults come from the snapshot, since the class's own tables may be what has leaked.
  local class = get_metatable(instance)
  local snapshot = snapshots[class] or take_snapshot(class)

  local kept = { ID = rawget(instance, "ID") }
  local copies = {}
  for name, default in next, snapshot.defaults do
    local value = rawget(instance, name)
    if is_too_small_to_leak(value, default) then
      kept[name] = value
    else
      kept[name] = copy(default, copies)
    end
  end

  for key in next, instance do
    rawset(instance, key, nil)
  end
  for name, value in next, kept do
    rawset(instance, name, value)
  end
  prelude.shrink(instance)
end

-- Gives tables from the engine, which are plain trees, the metatables of those that they replace.
function prelude.adopt_metatables(new, old)
  if type(new) == "table" and is_data(old) then
    for key, item in next, new do
      prelude.adopt_metatables(item, rawget(old, key))
    end
    set_metatable(new, get_metatable(old))
  end
  return new
end
