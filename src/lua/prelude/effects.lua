-- Notes what each file's top-level code has written outside its own tables. A saved world that is loaded
-- after a patch has missed that, and `worlds/missed_effects.lua` makes up for it.
--
-- A file's effects are:
--   order       how many runs had effects before this one
--   writes      by table and by key: the value `before` and `after`
--   appended    by table, the list of the entries that it has added to the end
--   metatables  by table, a write of its metatable
--   cells       by upvalue id, a write to another file's local, with its `name`, `holder` and `index`
--   made        a record of the tables and functions in all those that no file owns
--   unplaced    the set of the names of the writes that no other world has a place for
local prelude = ...

local next, type, rawget, rawequal = next, type, rawget, rawequal
local number_type = math.type
local get_metatable = debug.getmetatable
local get_upvalue = debug.getupvalue
local is_same = prelude.is_same
local owners = prelude.owners
local table_at = prelude.table_at

-- By file. One that has none is left out.
prelude.effects = {}

local run_count = 0

-- How a warning speaks of a write under this key.
local function name_of_key(key)
  if type(key) == "string" then return "'" .. key .. "'" end
  return type(key) == "number" and "a list's entries" or "a table's entries"
end
prelude.name_of_key = name_of_key

-- The first of the positions that have been written, if they all follow what was the end of the list. Also
-- gives whether entries seem to have moved, as in an insertion or a sort.
local function find_appended(holder, keys, before)
  local first, count, has_replaced, has_moved = nil, 0, false, false
  for key in next, keys do
    if number_type(key) == "integer" and key > 0 then
      local old, new = before[key], rawget(holder, key)
      if old == nil then
        first, count = (first and first < key) and first or key, count + 1
      else
        has_replaced = true
        has_moved = has_moved or new == nil or type(old) ~= "number"
      end
    end
  end
  if has_moved or (has_replaced and first) then return nil, true end
  if not first or (first > 1 and rawget(holder, first - 1) == nil) then return nil, false end

  for position = first, first + count - 1 do
    if not keys[position] then return nil, false end
  end
  return first, false
end

-- `previous` has the effects of the file's last run, if this one is a reload.
local function note_table(effects, holder, keys, before, slots, previous)
  local earlier_writes = previous and previous.writes[holder] or {}
  local has_place = owners[holder] or prelude.baselines[holder]
  local first, has_moved = find_appended(holder, keys, before)
  for key in next, keys do
    local is_position = number_type(key) == "integer" and key > 0
    local earlier = earlier_writes[key]
    local has_replaced = earlier or (not previous and before[key] ~= nil)
    local is_own_global = rawequal(holder, prelude.globals) and slots[key] ~= nil and not has_replaced
    if not has_place or (is_position and has_moved) then
      effects.unplaced[name_of_key(key)] = true
    elseif is_position and first then
      table_at(effects.appended, holder)[key - first + 1] = rawget(holder, key)
    elseif not is_own_global then
      local write = earlier or { before = before[key] }
      write.after = rawget(holder, key)
      table_at(effects.writes, holder)[key] = write
    end
  end
end

local function note_metatables(effects, journal, record)
  for holder, before in next, journal.metatables do
    local after = get_metatable(holder)
    if owners[holder] ~= record and not rawequal(after or false, before) then
      if owners[holder] or prelude.baselines[holder] then
        effects.metatables[holder] = { before = before or nil, after = after }
      else
        effects.unplaced["a metatable"] = true
      end
    end
  end
end

local function note_cells(effects, journal, record)
  for id, cell in next, journal.cells do
    local name, after = get_upvalue(cell.holder, cell.index)
    if owners[id] ~= record and not is_same(after, cell.value) then
      if owners[id] then
        effects.cells[id] =
          { name = name, holder = cell.holder, index = cell.index, before = cell.value, after = after }
      else
        effects.unplaced[name_of_key(name)] = true
      end
    end
  end
end

-- A reload that writes a value which is there already leaves no trace.
local function keep_untraced_writes(effects, previous)
  for holder, writes in next, previous.writes do
    for key, write in next, writes do
      local is_untraced = not prelude.IS_OBJECT[type(write.after)]
        and is_same(rawget(holder, key), write.after)
      if is_untraced then table_at(effects.writes, holder)[key] = effects.writes[holder][key] or write end
    end
  end
end

local function record_what_was_made(effects, journal)
  local values = {}
  local function add(value)
    values[#values + 1] = value
  end
  for _, writes in next, effects.writes do
    for key, write in next, writes do
      add(key)
      add(write.after)
    end
  end
  for _, writes in next, { effects.metatables, effects.cells } do
    for _, write in next, writes do
      add(write.after)
    end
  end
  for _, items in next, effects.appended do
    for _, item in next, items do
      add(item)
    end
  end

  local made = prelude.make_record(nil, { values }, { existed = journal.existed })
  made.slots = {}
  return made
end

function prelude.forget_effects(file)
  local effects = prelude.effects[file]
  if effects then prelude.count_own_bytes(-effects.made.bytes) end
  prelude.effects[file] = nil
end

-- A run has ended, and `record` owns what it has made.
function prelude.note_effects(record, journal, writes, is_reload)
  local previous = prelude.effects[record.file] or (is_reload and { writes = {} })
  local effects =
    { order = run_count, writes = {}, appended = {}, metatables = {}, cells = {}, unplaced = {} }
  for holder, keys in next, writes do
    if owners[holder] ~= record then
      note_table(effects, holder, keys, journal.copies[holder], record.slots[holder] or {}, previous)
    end
  end
  note_metatables(effects, journal, record)
  note_cells(effects, journal, record)
  if previous then keep_untraced_writes(effects, previous) end
  prelude.forget_effects(record.file)

  local has_writes = next(effects.writes) or next(effects.appended) or next(effects.metatables)
  if not (has_writes or next(effects.cells) or next(effects.unplaced)) then return end
  run_count = run_count + 1
  effects.made = record_what_was_made(effects, journal)
  prelude.count_own_bytes(effects.made.bytes)
  prelude.effects[record.file] = effects
end
