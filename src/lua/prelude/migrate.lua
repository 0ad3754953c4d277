-- Brings instances up to date after a reload. A field gets its new default if it still holds the old one.
local prelude = ...

local next, type, rawget, rawset, rawlen, rawequal = next, type, rawget, rawset, rawlen, rawequal
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local number_type = math.type
local copy = prelude.copy
local instances = prelude.instances
local is_alike = prelude.is_alike
local is_data = prelude.is_data
local is_same = prelude.is_same
local replace_functions = prelude.replace_functions

-- How one table of defaults became another, as a list of edits. Each has a `key` and its `old` and `new`
-- values. If both are tables of data, `inner` is the list of edits between those.
local function find_edits(old, new, visited)
  local edits = {}
  visited[old] = true
  for key, value in next, new do
    local before = rawget(old, key)
    if not is_alike(before, value, {}) then
      local edit = { key = key, old = before, new = value }
      if is_data(before) and is_data(value) and not visited[before] then
        edit.inner = find_edits(before, value, visited)
      end
      edits[#edits + 1] = edit
    end
  end

  for key, before in next, old do
    if rawget(new, key) == nil then edits[#edits + 1] = { key = key, old = before } end
  end
  visited[old] = nil
  return edits
end

-- Makes each edit where `target` still holds the old default. A list whose length has changed is left alone.
local function apply_edits(target, edits, old_length, copies)
  local is_resized = rawlen(target) ~= old_length
  for index = 1, #edits do
    local edit = edits[index]
    local key = edit.key
    if not is_resized or number_type(key) ~= "integer" then
      local old = edit.old
      local current = rawget(target, key)
      if edit.inner and is_data(current) then
        apply_edits(current, edit.inner, rawlen(old), copies)
      elseif is_same(current, old) or (type(old) == "table" and is_alike(old, current, {})) then
        rawset(target, key, copy(edit.new, copies))
      end
    end
  end
end

-- Prepares each class that has changed anew, and returns the edits of its defaults by the old class.
local function update_classes(snapshots, moved)
  local edits_by_class = {}
  for class, snapshot in next, snapshots do
    if moved[class] or not prelude.is_up_to_date(snapshot) then
      local new_class = moved[class] or class
      prelude.forget_class(class)
      prelude.prepare_class(new_class)

      local edits = find_edits(snapshot.defaults, prelude.defaults(new_class), {})
      if #edits > 0 then edits_by_class[class] = edits end
    end
  end
  return edits_by_class
end

-- `snapshots` are those from before the reload. `replaced` maps each old function to its new version, and
-- `moved` maps a class to the table that has taken its place.
function prelude.migrate_instances(snapshots, replaced, moved)
  local edits_by_class = update_classes(snapshots, moved)
  local has_new_functions = next(replaced) ~= nil

  for _, instance in next, instances do
    if instance then
      local class = get_metatable(instance)
      local edits = edits_by_class[class]
      if edits then apply_edits(instance, edits, rawlen(instance), {}) end
      if has_new_functions then replace_functions(instance, replaced) end

      local new_class = moved[class]
      if new_class and not rawequal(new_class, class) then set_metatable(instance, new_class) end
    end
  end
end
