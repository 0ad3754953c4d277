-- Merges the new version of a file into the live one. Tables and captured locals keep their identity, so all
-- that refers to them sees the new code; each value is the author's new one unless the game has changed the
-- old one. `records.lua` says what a record and a cell are, and `match.lua` what a match is.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local get_upvalue = debug.getupvalue
local set_upvalue = debug.setupvalue
local join_upvalues = debug.upvaluejoin
local MOST_UPVALUES = prelude.MOST_UPVALUES
local amended = prelude.amended
local changed_keys = prelude.changed_keys
local copy_entries = prelude.copy_entries
local is_metamethod_name = prelude.is_metamethod_name
local is_same = prelude.is_same
local marked_shared = prelude.marked_shared
local merge_entries = prelude.merge_entries
local replace_functions = prelude.replace_functions

-- Makes the new version's table stand in for the live one that it has been merged into, since top-level code
-- may have handed it to the game. It keeps its metamethods, which Lua does not look up through `__index`.
local function forward_to_live(merged_table, live, entries)
  for key in next, merged_table do
    rawset(merged_table, key, is_metamethod_name(key) and entries[key] or nil)
  end
  set_metatable(merged_table, {
    __index = live,
    __newindex = live,
    __pairs = function()
      return next, live
    end,
    __len = function()
      return #live
    end,
  })
end

-- A table of data that has been merged is garbage, but its object lives on, and so must not be finalized.
local function cancel_finalizer(merged_table)
  local metatable = get_metatable(merged_table)
  if metatable and rawget(metatable, "__gc") then set_metatable(merged_table, nil) end
end

-- A copy of a new table's entries that refers to the live tables in place of the new ones.
local function translate(entries, live_of)
  local result = {}
  for key, value in next, entries do
    result[live_of[key] or key] = live_of[value] or value
  end
  return result
end

-- The same in place, for these keys of a table that has no other to be merged into.
local function translate_in_place(item, keys, live_of)
  for key in next, keys do
    local value = rawget(item, key)
    if live_of[key] then rawset(item, key, nil) end
    if live_of[key] or live_of[value] then rawset(item, live_of[key] or key, live_of[value] or value) end
  end
end
prelude.translate_in_place = translate_in_place

-- The new defaults of a table, or of the slots in one.
local function new_defaults(match, item, entries, old_entries)
  local is_leaf = match.new.tables[item] and not match.new.branches[item]
  local defaults = is_leaf and entries or translate(entries, match.live_of)
  for key in next, match.kept_keys[item] or {} do
    defaults[key] = old_entries[key]
  end
  return defaults
end

-- In a table that has survived, what the new version wrote under keys that are not names is in place already.
local function without_direct_writes(old_entries, defaults, written, live_of)
  local entries = copy_entries(old_entries)
  for key in next, written or {} do
    key = live_of[key] or key
    if type(key) ~= "string" then entries[key] = defaults[key] end
  end
  return entries
end

local function merge_table(match, item, merged, written, changes)
  local old, new, live_of = match.old, match.new, match.live_of
  local live = live_of[item] or item
  local old_entries = old.tables[live]
  local metatable = live_of[new.metatables[item]] or new.metatables[item]
  local defaults = old_entries
  if not match.kept_tables[item] then defaults = new_defaults(match, item, new.tables[item], old_entries) end

  merged.tables[live] = defaults
  merged.metatables[live] = metatable
  for _, set in next, prelude.SETS_OF_TABLES do
    merged[set][live] = (match.kept_tables[item] and old[set][live]) or new[set][item]
  end

  if not old_entries then
    if new.branches[item] then translate_in_place(item, new.tables[item], live_of) end
    set_metatable(item, metatable)
    return
  end

  if rawequal(live, item) then
    translate_in_place(item, written[item] or {}, live_of)
    old_entries = without_direct_writes(old_entries, defaults, written[item], live_of)
    set_metatable(item, metatable)
  elseif rawequal(get_metatable(live), old.metatables[live]) then
    set_metatable(live, metatable)
  end

  local has_changed = changed_keys(old_entries, defaults) ~= nil
  local has_new_traits = marked_shared[live] ~= marked_shared[item]
    or not rawequal(metatable, old.metatables[live])
  if has_changed or has_new_traits then changes.touched[live] = true end
  marked_shared[live] = marked_shared[item]

  -- A function that has a new version is still the same entry.
  replace_functions(live, match.replaced)
  if old.code[live] then replace_functions(old_entries, match.replaced) end
  if has_changed then
    merge_entries(live, old_entries, defaults)
    changes.old_entries[live] = old_entries
  end
  if amended[live] then
    replace_functions(amended[live], match.replaced)
    merge_entries(amended[live], old_entries, defaults)
  end
  if merged.code[live] or merged.classes[live] then changes.old_members[live] = old_entries end

  if rawequal(live, item) then return end
  if new.code[item] then
    forward_to_live(item, live, defaults)
  else
    cancel_finalizer(item)
  end
end

local function merge_slots(match, merged)
  for holder, entries in next, match.new.slots do
    local old_entries = match.old.slots[holder] or {}
    merged.slots[holder] = new_defaults(match, holder, entries, old_entries)
    if not rawequal(holder, prelude.LISTENERS) then
      merge_entries(holder, old_entries, merged.slots[holder])
    end
  end
end

-- Gives each live cell its value. Returns the merged cell for each new one.
local function merge_cells(match, merged)
  local live_of, replaced = match.live_of, match.replaced
  local merged_cells = {}
  for _, cell in next, match.new.cells do
    local live = live_of[cell] or cell
    local default = live_of[cell.value] or cell.value

    -- After `local base = f; function f() base() end`, the new `base` is the old wrapper.
    local wraps_itself = replaced[default] and not rawequal(default, live.value)
    if match.kept_cells[cell] or wraps_itself then default = live.value end

    local _, value = get_upvalue(live.holder, live.index)
    if is_same(value, live.value) then value = default end
    value = replaced[value] or value

    set_upvalue(live.holder, live.index, value)
    set_upvalue(cell.holder, cell.index, value) -- for closures that the record does not list

    local merged_cell =
      { id = live.id, name = cell.name, value = default, holder = live.holder, index = live.index }
    merged_cells[cell] = merged_cell
    merged.cells[live.id] = merged_cell
  end
  return merged_cells
end

-- Makes the new functions capture the live cells in place of their own.
local function join_cells(new, merged, merged_cells)
  for item, by_name in next, new.functions do
    local joined = {}
    for index = 1, MOST_UPVALUES do
      local name = get_upvalue(item, index)
      if not name then break end

      local cell = merged_cells[by_name[name]]
      if cell then
        join_upvalues(item, index, cell.holder, cell.index)
        joined[name] = cell
        -- This lets go of the old function.
        cell.holder = item
        cell.index = index
      end
    end
    merged.functions[item] = joined
    merged.aliased[item] = new.aliased[item]
  end
end

-- `written` is what the new version has put in the old one's tables. Notes in `changes` (see settle.lua) what
-- the rest of the game must be brought up to date with. Returns the record of the merged file, and the match.
function prelude.merge(old, new, initializers, written, changes)
  local match = prelude.match_records(old, new, initializers)
  local merged = prelude.empty_record()
  merged.value = match.live_of[new.value] or new.value
  merged.bytes = new.bytes

  for item in next, new.tables do
    merge_table(match, item, merged, written, changes)
  end
  join_cells(new, merged, merge_cells(match, merged))
  merge_slots(match, merged)
  if match.has_kept_a_table then prelude.retrace(merged, old) end

  for before, after in next, match.replaced do
    changes.replaced[before] = after
  end
  if
    type(old.value) == "table"
    and type(merged.value) == "table"
    and not rawequal(old.value, merged.value)
  then
    changes.moved[old.value] = merged.value
  end
  return merged, match
end
