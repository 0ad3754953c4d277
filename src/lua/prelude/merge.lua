-- Merges the new version of a file into the live one. Tables and captured locals keep their identity, so all
-- that refers to them sees the new code; each value is the author's new one unless the game has changed the
-- old one. `records.lua` says what a record and a cell are.
local prelude = ...

local next, type, rawget, rawset, rawlen, rawequal = next, type, rawget, rawset, rawlen, rawequal
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local number_type = math.type
local get_upvalue = debug.getupvalue
local set_upvalue = debug.setupvalue
local join_upvalues = debug.upvaluejoin
local MOST_UPVALUES = prelude.MOST_UPVALUES
local globals = prelude.globals
local is_metamethod_name = prelude.is_metamethod_name
local is_same = prelude.is_same

-- The cells of a record by name, with false for a name that several have.
local function uniquely_named(record)
  local by_name = {}
  for _, cell in next, record.cells do
    local is_first = by_name[cell.name] == nil
    by_name[cell.name] = is_first and cell
  end
  return by_name
end

-- Walks two records side by side, and returns two maps. Tables and cells keep their identity, so `live_of`
-- gives the old one that each new one stands for. Functions do not, so `replaced` gives the new one for each
-- old one.
local function match_records(old, new)
  local live_of = {}
  local replaced = {}
  local taken = {} -- the old values and cells that have been paired

  -- The pairs whose contents have yet to be paired in turn.
  local old_queue = {}
  local new_queue = {}
  local queue_length = 0
  local done = 0

  local function pair(before, after)
    if before == nil or after == nil or taken[before] then return end
    if old.tables[before] and new.tables[after] and not live_of[after] then
      -- A table that the new version took over as it is stands only for itself.
      if (old.tables[after] or new.tables[before]) and not rawequal(before, after) then return end
      live_of[after] = before
    elseif old.functions[before] and type(after) == "function" then
      if before ~= after then replaced[before] = after end
    else
      return
    end

    taken[before] = true
    queue_length = queue_length + 1
    old_queue[queue_length] = before
    new_queue[queue_length] = after
  end

  local function pair_cells(before, after)
    if not before or not after or taken[before] or live_of[after] then return end
    taken[before] = true
    live_of[after] = before
    pair(before.value, after.value)
  end

  local function pair_contents()
    while done < queue_length do
      done = done + 1
      local before = old_queue[done]
      local after = new_queue[done]
      if type(before) == "table" then
        local entries = old.tables[before]
        pair(old.metatables[before], new.metatables[after])
        for key, entry in next, new.tables[after] do
          pair(entries[key], entry)
        end
      elseif new.functions[after] then
        for name, cell in next, new.functions[after] do
          pair_cells(old.functions[before][name], cell)
        end
      end
    end
  end

  pair(old.value, new.value)
  for name, value in next, new.globals do
    pair(old.globals[name], value)
  end
  pair_contents()

  -- A local that has moved from one function to another is known by its name.
  local named = uniquely_named(old)
  for name, cell in next, uniquely_named(new) do
    pair_cells(named[name], cell)
  end
  pair_contents()
  return live_of, replaced
end

-- Edits `live`, which began as `old`, to be as `new` wherever the game has not changed it. The items of a
-- list whose length the game has changed are left alone.
local function merge_entries(live, old, new)
  local is_resized = rawlen(live) ~= rawlen(old)
  for key, value in next, new do
    local before = old[key]
    local is_new_code = before == nil and (type(value) == "function" or is_metamethod_name(key))
    local is_left_alone = is_resized and number_type(key) == "integer"
    if not is_left_alone and (is_new_code or is_same(rawget(live, key), before)) then
      rawset(live, key, value)
    end
  end

  for key, before in next, old do
    local is_left_alone = is_resized and number_type(key) == "integer"
    if new[key] == nil and not is_left_alone and is_same(rawget(live, key), before) then
      rawset(live, key, nil)
    end
  end
end

-- Makes the new version's table stand in for the live one that it has been merged into, since top-level code
-- may have handed it to another file. It keeps its metamethods, which Lua does not look up through `__index`.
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

-- The same in place, for a table that has no other to be merged into.
local function translate_in_place(item, entries, live_of)
  for key, value in next, entries do
    if live_of[key] then rawset(item, key, nil) end
    if live_of[key] or live_of[value] then rawset(item, live_of[key] or key, live_of[value] or value) end
  end
end

local function merge_tables(old, new, merged, live_of, replaced)
  for item, entries in next, new.tables do
    local live = live_of[item] or item
    local metatable = live_of[new.metatables[item]] or new.metatables[item]
    local translated = translate(entries, live_of)

    if rawequal(live, item) then
      translate_in_place(item, entries, live_of)
      set_metatable(item, metatable)
    else
      merge_entries(live, old.tables[live], translated)
      if rawequal(get_metatable(live), old.metatables[live]) then set_metatable(live, metatable) end
      if new.code[item] then
        forward_to_live(item, live, translated)
      else
        cancel_finalizer(item)
      end
    end
    prelude.replace_functions(live, replaced)

    merged.tables[live] = translated
    merged.metatables[live] = metatable
    merged.code[live] = new.code[item]
  end
end

-- Gives each live cell its value. Returns the merged cell for each new one.
local function merge_cells(new, merged, live_of, replaced)
  local merged_cells = {}
  for _, cell in next, new.cells do
    local live = live_of[cell] or cell
    local default = live_of[cell.value] or cell.value
    local _, value = get_upvalue(live.holder, live.index)
    local old_default = live.value
    if is_same(value, old_default) then value = default end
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
  end
end

-- Returns the record of the merged file, and the new function for each old one.
function prelude.merge(old, new)
  local live_of, replaced = match_records(old, new)
  local merged = prelude.empty_record()

  merge_tables(old, new, merged, live_of, replaced)
  local merged_cells = merge_cells(new, merged, live_of, replaced)
  join_cells(new, merged, merged_cells)

  merged.value = live_of[new.value] or new.value
  merged.globals = translate(new.globals, live_of)
  merge_entries(globals, old.globals, merged.globals)
  return merged, replaced
end
