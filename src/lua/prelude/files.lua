-- What happens around a run of a file's top-level code: `begin_run`, and then `commit_run` or `abort_run`.
local prelude = ...

local next, type, rawget, rawset = next, type, rawget, rawset
local get_upvalue = debug.getupvalue
local set_upvalue = debug.setupvalue
local globals = prelude.globals
local is_same = prelude.is_same
local owners = prelude.owners
local replace_functions = prelude.replace_functions

-- Each loaded file's record (see records.lua), by its key in the table of modules.
local records = {}
-- The set of runs that have begun and not ended: `require` nests them.
local running = setmetatable({}, { __mode = "k" })

-- Returns the run, which notes the globals as they are, and in a reload the classes too.
function prelude.begin_run(file)
  local before = {}
  for name, value in next, globals do
    before[name] = value
  end

  local run = { file = file, globals = before }
  if records[file] then run.snapshots = prelude.snapshot_classes() end
  running[run] = true
  return run
end

-- The code has failed, so the globals are put back.
function prelude.abort_run(run)
  running[run] = nil
  for name in next, globals do
    if run.globals[name] == nil then rawset(globals, name, nil) end
  end
  for name, value in next, run.globals do
    rawset(globals, name, value)
  end
end

-- Other files may hold a replaced function, as with `local clamp = Util.clamp`.
local function replace_everywhere(replaced)
  for _, record in next, records do
    for item in next, record.code do
      replace_functions(item, replaced)
      replace_functions(record.tables[item], replaced)
    end
    for _, cell in next, record.cells do
      local _, value = get_upvalue(cell.holder, cell.index)
      if replaced[value] then set_upvalue(cell.holder, cell.index, replaced[value]) end
      cell.value = replaced[cell.value] or cell.value
    end
    replace_functions(record.globals, replaced)
  end
  replace_functions(globals, replaced)
  replace_functions(prelude.functions, replaced)
end

local function commit_first_run(run, value, written)
  local record = prelude.make_record(value, written)
  records[run.file] = record
  prelude.set_owner(record, record)

  -- The files that are waiting for this one's `require` must not take these globals for their own.
  for outer_run in next, running do
    for name, item in next, written do
      outer_run.globals[name] = item
    end
  end
end

local function commit_reload(run, value, written)
  -- The globals go back to their live values, and the merge decides which of them change.
  local old = records[run.file]
  for name in next, written do
    rawset(globals, name, run.globals[name])
  end

  -- Writing a global's current value leaves no trace, so only a function of the file's own counts as removed.
  for name, item in next, old.globals do
    local is_own_function = type(item) == "function" and owners[item] == old
    if written[name] == nil and not is_own_function then written[name] = item end
  end

  local new = prelude.make_record(value, written, old)
  local merged, replaced = prelude.merge(old, new)
  prelude.set_owner(old, nil)
  prelude.set_owner(merged, merged)
  records[run.file] = merged
  replace_everywhere(replaced)

  local moved = {}
  if type(old.value) == "table" and type(merged.value) == "table" then moved[old.value] = merged.value end
  prelude.migrate_instances(run.snapshots, replaced, moved)
end

-- The code has returned `value`. Gives the file's value, which after a reload is the table that it was
-- before.
function prelude.commit_run(run, value)
  running[run] = nil
  local written = {}
  for name, item in next, globals do
    if not is_same(item, run.globals[name]) then written[name] = item end
  end

  if records[run.file] then
    commit_reload(run, value, written)
  else
    commit_first_run(run, value, written)
  end
  return records[run.file].value
end

-- Forgets a file, and takes away the global functions that it defined.
function prelude.unload(file)
  local record = records[file]
  if not record then return end
  records[file] = nil

  for name, item in next, record.globals do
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
  return members and find_name(members, item) or find_name(record.globals, item)
end
