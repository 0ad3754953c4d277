-- Classes and their instances. A class is the table that a script returns; its data are the default fields.
local core = ...
local next, type, rawget, rawset, rawlen, rawequal = next, type, rawget, rawset, rawlen, rawequal
local get_metatable, set_metatable, sub, number_type =
  debug.getmetatable, debug.setmetatable, string.sub, math.type
local is_data, same, copy, alike = core.is_data, core.same, core.copy, core.alike
local instances, new_table, built_in_methods = core.instances, core.new_table, core.built_in_methods
local has_entries = core.has_entries

-- For each class that has had an instance, the names of its fields.
local field_names = {}
-- And a copy of its defaults, with what is needed to tell at a glance that it still has those.
local snapshots = {}

-- Calls `visit` with the class and then each class that it inherits from, until that returns a value.
local function search(class, visit, ...)
  local visited = {}
  while type(class) == "table" and not visited[class] do
    visited[class] = true
    local found = visit(class, ...)
    if found ~= nil then return found end
    local metatable = get_metatable(class)
    class = metatable and rawget(metatable, "__index")
  end
end

local function inherited(class, name)
  if type(class) ~= "table" then return nil end
  local value = rawget(class, name)
  if value == nil then return search(class, rawget, name) end
  return value
end
core.inherited = inherited

local function gather(class, fields, hidden)
  for name, value in next, class do
    if type(name) == "string" and not hidden[name] then
      hidden[name] = true
      local kind = type(value)
      if
        kind ~= "function"
        and (kind ~= "table" or is_data(value))
        and sub(name, 1, 2) ~= "__"
        and name ~= "ID"
      then
        fields[name] = value
      end
    end
  end
end

-- The default fields of a class by name, inherited ones included.
local function defaults(class)
  local fields = {}
  search(class, gather, fields, {})
  return fields
end
core.defaults = defaults

local function witness(item, witnesses)
  local entries, count = {}, 0
  for key, value in next, item do
    entries[key], count = value, count + 1
  end
  witnesses[item] = { entries, count, get_metatable(item) }
end

local function witness_class(class, witnesses)
  witness(class, witnesses)
  if get_metatable(class) then witness(get_metatable(class), witnesses) end
end

local function take_snapshot(class)
  local fields, copies, witnesses = defaults(class), {}, {}
  for name, value in next, fields do
    fields[name] = copy(value, copies)
  end
  search(class, witness_class, witnesses)
  for original in next, copies do
    witness(original, witnesses)
  end
  snapshots[class] = { defaults = fields, witnesses = witnesses }
  return snapshots[class]
end

local function still_holds(snapshot)
  for item, seen in next, snapshot.witnesses do
    if not (has_entries(item, seen[1], seen[2]) and rawequal(get_metatable(item), seen[3])) then
      return false
    end
  end
  return true
end

local function prepare(class)
  if rawget(class, "__index") == nil then rawset(class, "__index", class) end
  for name, method in next, built_in_methods do
    if inherited(class, name) == nil then rawset(class, name, method) end
  end
  local names = {}
  for name in next, take_snapshot(class).defaults do
    names[#names + 1] = name
  end
  field_names[class] = names
  return names
end

function core.create(class, entity)
  local names = field_names[class] or prepare(class)
  local instance, copies = new_table(#names + 1), nil
  instance.ID = entity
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

local function computes_fields(class)
  local metatable = get_metatable(class)
  return type(rawget(class, "__index")) == "function"
    or metatable and type(rawget(metatable, "__index")) == "function"
    or nil
end

-- Whether the instances of a class may have a method, as far as can be told without running script code.
function core.may_have(class, name)
  return inherited(class, name) or search(class, computes_fields)
end

-- A string this short is worth keeping when its instance has run out of memory.
local SHORT_STRING = 1024

-- Drops all that an instance refers to, and gives it the defaults for those fields.
function core.empty(instance)
  -- From the snapshot, since the class's own tables may be what has leaked.
  local class = get_metatable(instance)
  local fields, copies = (snapshots[class] or take_snapshot(class)).defaults, {}
  local kept = { ID = rawget(instance, "ID") }
  for name, default in next, fields do
    local value = rawget(instance, name)
    local kind = type(value)
    local is_small = kind == "number"
      or kind == "boolean"
      or kind == "string" and #value <= SHORT_STRING
      or kind == "userdata" and get_metatable(value) == get_metatable(default)
    if is_small then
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
  core.shrink(instance)
end

-- Gives tables from the engine, which are plain trees, the metatables of those that they replace.
function core.adopt_metatables(new, old)
  if type(new) == "table" and is_data(old) then
    for key, item in next, new do
      core.adopt_metatables(item, rawget(old, key))
    end
    set_metatable(new, get_metatable(old))
  end
  return new
end

function core.forget_class(class)
  field_names[class], snapshots[class] = nil, nil
end

-- A snapshot of every class, to compare with after a reload.
function core.remember_defaults()
  local remembered = {}
  for class, snapshot in next, snapshots do
    remembered[class] = still_holds(snapshot) and snapshot or take_snapshot(class)
  end
  return remembered
end

-- How one table of defaults became another: a list of {key, old, new, inner}, where `inner` is such a list.
local function differences(old, new, visited)
  local list = {}
  visited[old] = true
  for key, value in next, new do
    local before = rawget(old, key)
    if not alike(before, value, {}) then
      local nested = is_data(before) and is_data(value) and not visited[before]
      list[#list + 1] = { key, before, value, nested and differences(before, value, visited) }
    end
  end
  for key, before in next, old do
    if rawget(new, key) == nil then list[#list + 1] = { key, before, nil, false } end
  end
  visited[old] = nil
  return list
end

-- Makes each edit where `target` still holds the old default. A list whose length has changed is left alone.
local function apply(target, edits, old_length, copies)
  local resized = rawlen(target) ~= old_length
  for index = 1, #edits do
    local edit = edits[index]
    local key, old, new, inner = edit[1], edit[2], edit[3], edit[4]
    local current = rawget(target, key)
    if resized and number_type(key) == "integer" then
      -- the script's own by now
    elseif inner and is_data(current) then
      apply(current, inner, rawlen(old), copies)
    elseif same(current, old) or (type(old) == "table" and alike(old, current, {})) then
      rawset(target, key, copy(new, copies))
    end
  end
end

-- Brings all instances up to date after a reload. `moved` maps a class to the table that has taken its place.
function core.migrate(remembered, replaced, moved)
  local edits = {}
  for class, old in next, remembered do
    if moved[class] or not still_holds(old) then
      core.forget_class(class)
      prepare(moved[class] or class)
      local list = differences(old.defaults, defaults(moved[class] or class), {})
      if list[1] then edits[class] = list end
    end
  end
  local replace_functions = next(replaced) and core.replace_functions
  for _, instance in next, instances do
    if instance then
      local class = get_metatable(instance)
      if edits[class] then apply(instance, edits[class], rawlen(instance), {}) end
      if replace_functions then replace_functions(instance, replaced) end
      if moved[class] and not rawequal(moved[class], class) then set_metatable(instance, moved[class]) end
    end
  end
end
