-- Tells which of a file's old tables, functions and locals each of its new version's stands for.
-- `records.lua` says what a record and a cell are.
--
-- The two records are walked side by side, and what stands under the same name is proposed as a pair. A value
-- that is referred to from several places may get several proposals, as when `first = items[1]` and the list
-- has a new start. So proposals wait in queues, and the surest are taken first.
local prelude = ...

local next, type, rawequal = next, type, rawequal
local number_type = math.type
local fingerprint = prelude.fingerprint
local keeps_result = prelude.keeps_result
local label_of = prelude.label_of
local list_length = prelude.list_length

-- The queues, in the order in which they are served.
local ONLY_REFERENCE = 1
local UNCHANGED = 2
local UNCHANGED_AND_BOTH_ALIASED = 3
local LIST = 4 -- two lists whose entries are to be paired
local CHANGED = 5
local MOVED = 6 -- an entry that has left one list, and one that has joined another
local LIKE_ANOTHER = 7
local COMPUTED = 8
local KEYED_BY_OBJECT = 9 -- two tables that have tables or functions as keys
local QUEUE_COUNT = 9

-- The state of the match that is under way: what `match_records` returns, and what it needs until then.
local match

local function enqueue(rank, before, after, name)
  local queue = match.queues[rank]
  queue[#queue + 1] = { before, after, name }
end

local function can_pair(before, after)
  local old, new = match.old, match.new
  if match.taken[before] then return false end
  if old.functions[before] then return type(after) == "function" end
  if not old.tables[before] or not new.tables[after] or match.live_of[after] then return false end

  -- A table that the new version took over as it is stands only for itself.
  return rawequal(before, after) or not (old.tables[after] or new.tables[before])
end

local function all_fingerprints(record, view)
  if not view.all then
    view.all = {}
    for _, items in next, { record.tables, record.functions } do
      for item in next, items do
        view.all[fingerprint(view, item)] = true
      end
    end
  end
  return view.all
end

local function have_other_labels(before, after)
  if type(before) ~= "table" then return false end
  local key, label = label_of(match.old.tables[before])
  local other = key and match.new.tables[after][key]
  return other ~= nil and other ~= label
end

local function rank_of(before, after)
  local was_aliased, is_aliased = match.old.aliased[before], match.new.aliased[after]
  if rawequal(before, after) or not (was_aliased or is_aliased) then return ONLY_REFERENCE end

  local old_print, new_print = fingerprint(match.old_view, before), fingerprint(match.new_view, after)
  if old_print == new_print then
    return was_aliased and is_aliased and UNCHANGED_AND_BOTH_ALIASED or UNCHANGED
  end

  local is_like_another = have_other_labels(before, after)
    or all_fingerprints(match.new, match.new_view)[old_print]
    or all_fingerprints(match.old, match.old_view)[new_print]
  return is_like_another and LIKE_ANOTHER or CHANGED
end

-- `name` is that of the variable or field which holds them, or holds the list that does.
local function propose(before, after, name)
  if can_pair(before, after) then enqueue(rank_of(before, after), before, after, name) end
end

local function propose_move(before, after, name)
  enqueue(MOVED, before, after, name)
end

-- Proposes what a variable or a field holds, unless its initializer is to keep its old result. Returns
-- whether it is.
local function propose_named(before, after, name, initializer)
  if not keeps_result(match, initializer, before, after) then
    propose(before, after, name)
    return false
  end
  match.has_kept_a_table = match.has_kept_a_table or match.old.tables[before] ~= nil
  if can_pair(before, after) then enqueue(COMPUTED, before, after, name) end
  return true
end

local function pair_cells(before, after)
  if not before or not after or match.taken[before] or match.live_of[after] then return end
  match.taken[before] = true
  match.live_of[after] = before
  local initializer = prelude.initializer_of(match.initializers, after.name, prelude.VARIABLE)
  match.kept_cells[after] = propose_named(before.value, after.value, after.name, initializer)
end

-- Finds the keys among these entries that are to keep their old values, and proposes the other values.
local function propose_fields(old_entries, new_entries, name, other_name, skips_positions)
  local kept
  for key, entry in next, new_entries do
    if type(key) == "string" then
      local initializer = prelude.initializer_of(match.initializers, key, name, other_name)
      if propose_named(old_entries[key], entry, key, initializer) then
        kept = kept or {}
        kept[key] = true
      end
    elseif not (skips_positions and number_type(key) == "integer" and key >= 0) then
      propose(old_entries[key], entry, name)
    end
  end
  return kept
end

local function has_own_key(record, entries)
  for key in next, entries do
    if record.tables[key] or record.functions[key] then return true end
  end
  return false
end

local function propose_contents(before, after, name)
  local old, new = match.old, match.new
  local old_entries, new_entries = old.tables[before], new.tables[after]
  propose(old.metatables[before], new.metatables[after], name)
  if not new.branches[after] and not match.has_computed_fields then return end

  -- A class library may keep a class's fields in a table of any name.
  local other_name = (new.code[after] or new.classes[after]) and prelude.ANY_VARIABLE or nil
  local is_list = not rawequal(before, after) and list_length(old_entries) and list_length(new_entries)
  match.kept_keys[after] = propose_fields(old_entries, new_entries, name, other_name, is_list)

  if not new.branches[after] then return end
  if is_list and (is_list > 0 or new_entries[0]) then enqueue(LIST, before, after, name) end
  if has_own_key(new, new_entries) then enqueue(KEYED_BY_OBJECT, before, after, name) end
end

local function pair(before, after, name)
  if not can_pair(before, after) then return end
  match.taken[before] = true
  if type(before) == "table" then
    match.live_of[after] = before
    return propose_contents(before, after, name)
  end

  if before ~= after then match.replaced[before] = after end
  match.taken_functions[after] = before
  for cell_name, cell in next, match.new.functions[after] or {} do
    pair_cells(match.old.functions[before][cell_name], cell)
  end
end

local function serve(rank, before, after, name)
  if rank == LIST then
    prelude.match_items(match, before, after, name)
  elseif rank == KEYED_BY_OBJECT then
    prelude.match_keys(match, before, after, name)
  elseif rank == COMPUTED then
    if not can_pair(before, after) then return end
    match.taken[before] = true
    match.live_of[after] = before
    match.kept_tables[after] = true
    propose(match.old.metatables[before], match.new.metatables[after], name)
  elseif rank ~= LIKE_ANOTHER or not (match.is_leftover[before] and have_other_labels(before, after)) then
    pair(before, after, name)
  end
end

local function serve_queues()
  local rank = 1
  while rank <= QUEUE_COUNT do
    local queue, position = match.queues[rank], match.served[rank] + 1
    local proposal = queue[position]
    if proposal then
      match.served[rank] = position
      queue[position] = false
      serve(rank, proposal[1], proposal[2], proposal[3])
      rank = 1
    else
      rank = rank + 1
    end
  end
end

-- The cells of a record by name, with false for a name that several have.
local function uniquely_named(record)
  local by_name = {}
  for _, cell in next, record.cells do
    local is_first = by_name[cell.name] == nil
    by_name[cell.name] = is_first and cell
  end
  return by_name
end

local function view_of(record)
  return prelude.new_view(function(item)
    return record.tables[item]
  end)
end

-- Tables and cells keep their identity, and functions do not. So the result has:
--   live_of       the old table or cell that each new one stands for
--   replaced      the new function for each old one
--   kept_cells    the set of the new cells that keep their old defaults (see initializers.lua)
--   kept_keys     the same for the keys of each new table, and of each table that has slots
--   kept_tables   the set of the new tables whose old ones stay as they are
--   has_kept_a_table  whether any of the defaults that are kept is a table
--   unsure_lists  a set of names
function prelude.match_records(old, new, initializers)
  match = {
    old = old,
    new = new,
    old_view = view_of(old),
    new_view = view_of(new),
    initializers = initializers,
    has_computed_fields = prelude.has_computed_fields(initializers),
    live_of = {},
    replaced = {},
    kept_cells = {},
    kept_keys = {},
    kept_tables = {},
    taken = {}, -- the set of the old values and cells that have been paired
    taken_functions = {}, -- the old function for each new one
    removed = {}, -- the entries that have left their lists, by what they are known by
    added = {}, -- and those that have joined one
    is_leftover = {}, -- the set of both
    unsure = {},
    free_of_code = {},
    pair = pair,
    propose = propose,
    propose_move = propose_move,
    queues = {},
    served = {},
  }
  for rank = 1, QUEUE_COUNT do
    match.queues[rank] = {}
    match.served[rank] = 0
  end

  local initializer = prelude.initializer_of(initializers, "return", prelude.VARIABLE)
  if type(new.value) == "table" and keeps_result(match, initializer, old.value, new.value) then
    match.has_kept_a_table = true
    serve(COMPUTED, old.value, new.value, "return")
  else
    pair(old.value, new.value, "return")
  end
  for holder, entries in next, new.slots do
    local name = rawequal(holder, prelude.globals) and prelude.VARIABLE or prelude.ANY_VARIABLE
    match.kept_keys[holder] = propose_fields(old.slots[holder] or {}, entries, name)
  end

  -- A local that has moved from one function to another is known by its name.
  serve_queues()
  local named = uniquely_named(old)
  for name, cell in next, uniquely_named(new) do
    pair_cells(named[name], cell)
  end
  serve_queues()

  local result = match
  result.unsure_lists = prelude.name_unsure_lists(match)
  match = nil
  return result
end
