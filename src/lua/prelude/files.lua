-- What happens around a run of a file's top-level code: `begin_run`, and then `commit_run` or `abort_run`.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_info = debug.getinfo
local get_upvalue = debug.getupvalue
local set_upvalue = debug.setupvalue
local concat, sort = table.concat, table.sort
local IS_OBJECT = prelude.IS_OBJECT
local globals = prelude.globals
local owners = prelude.owners
local records = prelude.records
local records_by_name = prelude.records_by_name
local table_at = prelude.table_at

-- The set of runs that have begun and not ended: `require` nests them.
local running = setmetatable({}, { __mode = "k" })
-- The last of those to begin, leaving out entry files, whose runs are tasks.
local innermost
-- The set of the files whose code has ever failed.
local has_failed = {}

-- Returns the run. An entry file's has no chunk: the game goes on while it runs, so only its globals are
-- noted.
function prelude.begin_run(file, chunk)
  local is_edit = records[file] ~= nil or has_failed[file] ~= nil
  local is_whole = is_edit or (innermost ~= nil and innermost.journal.is_whole)
  local run = { file = file, journal = prelude.open_journal(chunk, is_whole), outer = innermost }
  running[run] = true
  if chunk then innermost = run end
  return run
end

-- Top-level code has asked for a module or an instance.
function prelude.note_reached(value)
  if innermost then prelude.extend_journal(innermost.journal, value) end
end

-- Top-level code has subscribed. Its record must list the listener, or else a reload would not join the
-- locals that it shares with the file's other functions.
function prelude.note_listener(event, listener)
  local counts = table_at(innermost, "listener_counts")
  counts[event] = (counts[event] or 0) + 1
  table_at(innermost, "listeners")["listener " .. counts[event] .. " of " .. event] = listener
end

local function end_run(run)
  running[run] = nil
  if innermost == run then innermost = run.outer end
  prelude.close_journal(run.journal)
end

-- The code has failed, so what it has written is put back.
function prelude.abort_run(run)
  end_run(run)
  has_failed[run.file] = true
  prelude.undo_journal(run.journal)

  -- That has also undone the work for any class which got its first instance meanwhile.
  for _, snapshot in next, prelude.snapshots do
    prelude.prepare_members(snapshot.members)
  end
end

-- A table or a function that a file puts under a name in another's table is the file's own, as a global is.
local function is_slot(journal, holder, key, value)
  if value == nil then return false end
  if rawequal(holder, globals) then return true end
  return journal.names[key]
    and type(key) == "string"
    and IS_OBJECT[type(value)]
    and not prelude.is_instance(holder)
end

-- Sorts a run's writes into its slots, and those to the tables of the file's old version.
local function sort_writes(journal, writes, old)
  local slots = { [globals] = {} }
  local written = {}
  for holder, keys in next, writes do
    for key in next, keys do
      local value = rawget(holder, key)
      if old and owners[holder] == old then
        table_at(written, holder)[key] = value
      elseif is_slot(journal, holder, key, value) then
        table_at(slots, holder)[key] = value
      end
    end
  end
  return slots, written
end

-- What has a default goes back to its live value, and the merge decides whether that changes.
local function restore_slots(journal, slots, old)
  for holder, entries in next, slots do
    local old_entries = old.slots[holder] or {}
    for key in next, entries do
      if rawequal(holder, globals) or old_entries[key] ~= nil then
        rawset(holder, key, journal.copies[holder][key])
      end
    end
  end
end

-- The same for the old tables that the new version has taken over.
local function restore_survivors(journal, written, new)
  for item, entries in next, written do
    for key in next, new.tables[item] and entries or {} do
      if type(key) == "string" then rawset(item, key, journal.copies[item][key]) end
    end
  end
end

-- Writing a value that is there already leaves no trace. So an old slot stays, unless it is a global function
-- that the source no longer sets.
local function keep_untraced_slots(slots, old, initializers)
  for holder, old_entries in next, old.slots do
    local entries = table_at(slots, holder)
    for key, value in next, old_entries do
      local is_global = rawequal(holder, globals)
      local initializer = is_global and prelude.initializer_of(initializers, key, prelude.VARIABLE)
      local is_removed = is_global and type(value) == "function" and owners[value] == old and not initializer
      if entries[key] == nil and initializer == prelude.EDITED_LITERAL then
        entries[key] = rawget(holder, key)
      elseif entries[key] == nil and not is_removed then
        entries[key] = value
      end
    end
  end
end

-- Nor does an edit to the value that the game has tried out, in a table that the new version has taken over.
local function add_untraced_edits(journal, written, old, initializers)
  local function look_into(item)
    for key in next, journal.copies[item] and old.tables[item] or {} do
      local initializer = prelude.initializer_of(initializers, key, prelude.ANY_VARIABLE)
      local is_untraced = initializer == prelude.EDITED_LITERAL and table_at(written, item)[key] == nil
      if is_untraced then written[item][key] = rawget(item, key) end
    end
  end

  look_into(old.value)
  for _, item in next, old.slots[globals] do
    look_into(item)
  end
end

-- Top-level code may have handed its new tables to other files, as when it registers a class.
local function translate_writes(journal, writes, live_of, old)
  for holder, keys in next, writes do
    if owners[holder] ~= old then prelude.translate_in_place(holder, keys, live_of) end
  end
  for _, cell in next, journal.cells do
    local _, value = get_upvalue(cell.holder, cell.index)
    if live_of[value] then set_upvalue(cell.holder, cell.index, live_of[value]) end
  end
end

local function describe_unsure_lists(names)
  local sorted = {}
  for name in next, names do
    sorted[#sorted + 1] = name == "return" and "the list that it returns" or "'" .. name .. "'"
  end
  sort(sorted)
  return sorted[1] and concat(sorted, ", ")
end

-- Returns the merged record, and the lists in which it is unsure of some entries.
local function commit_reload(run, value, writes, initializers)
  local old = records[run.file]
  local journal = run.journal
  local slots, written = sort_writes(journal, writes, old)
  restore_slots(journal, slots, old)
  keep_untraced_slots(slots, old, initializers)
  add_untraced_edits(journal, written, old, initializers)
  slots[prelude.LISTENERS] = run.listeners

  local new =
    prelude.make_record(value, slots, { previous = old, written = written, existed = journal.existed })
  restore_survivors(journal, written, new)
  local merged, match = prelude.merge(old, new, initializers, written, prelude.changes)
  translate_writes(journal, writes, match.live_of, old)
  prelude.set_owner(old, nil)
  return merged, describe_unsure_lists(match.unsure_lists)
end

-- What top-level code writes to another file's tables is part of their defaults.
local function amend_defaults(writes, record)
  for holder, keys in next, writes do
    if owners[holder] ~= record then
      if owners[holder] then prelude.changes.touched[holder] = true end
      for key in next, keys do
        prelude.amend(holder, key, rawget(holder, key))
      end
    end
  end
end

-- The code has returned `value`. Gives the file's value, which after a reload is the table that it was
-- before, and the names of any lists to warn of.
function prelude.commit_run(run, value, name, initializers)
  end_run(run)
  local writes = prelude.find_writes(run.journal)
  local record, unsure_lists
  local net_writes = writes
  local is_reload = records[run.file] ~= nil
  if is_reload then
    if run.outer then prelude.add_record_to_journal(run.journal, records[run.file]) end
    record, unsure_lists = commit_reload(run, value, writes, initializers)
    if next(running) then net_writes = prelude.find_writes(run.journal) end
  else
    local slots = sort_writes(run.journal, writes)
    slots[prelude.LISTENERS] = run.listeners
    record = prelude.make_record(value, slots)
  end

  record.file = run.file
  record.name = name
  record.chunk_name = run.journal.chunk and get_info(run.journal.chunk, "S").source
  records[run.file] = record
  local namesake = records_by_name[name]
  if not namesake or namesake.file == run.file then records_by_name[name] = record end
  prelude.set_owner(record, record)
  amend_defaults(writes, record)
  if run.journal.chunk then prelude.note_effects(record, run.journal, writes, is_reload) end
  for outer_run in next, running do
    prelude.accept_inner_run(outer_run.journal, run.journal, net_writes)
  end
  prelude.settle()
  return record.value, unsure_lists
end

-- Forgets a file, and takes away the global functions that it defined.
function prelude.unload(file)
  local record = records[file]
  if not record then return end
  records[file] = nil
  prelude.forget_effects(file)
  if records_by_name[record.name] == record then records_by_name[record.name] = nil end

  for name, item in next, record.slots[globals] do
    if type(item) == "function" and owners[item] == record and rawget(globals, name) == item then
      rawset(globals, name, nil)
    end
  end

  prelude.set_owner(record, nil)
  if type(record.value) == "table" then prelude.forget_class(record.value) end
end

-- The body of the task that `plait run` makes of a file, unless a `require` has run the file by then.
function prelude.run_entry(file, name, path)
  local chunk, run = prelude.begin_entry(file)
  if not chunk then return end
  local value = chunk(name, path)
  prelude.end_entry(file, run, value)
end

local function find_name(entries, item)
  for name, value in next, entries do
    if value == item and type(name) == "string" then return name end
  end
end

-- The name that a file gives one of its functions, if any: in the table that it returns, or as a global.
function prelude.name_of(item)
  local record = owners[item]
  if not record then return nil end
  local members = record.tables[record.value]
  return members and find_name(members, item) or find_name(record.slots[globals], item)
end
