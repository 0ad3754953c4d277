-- The steps around running a file's top-level code: `begin`, then `commit` if it succeeded or `abort` if not.
local core = ...
local next, type, rawget, rawset = next, type, rawget, rawset
local get_upvalue, set_upvalue = debug.getupvalue, debug.setupvalue
local same, globals, owner, replace_functions = core.same, core.globals, core.owner, core.replace_functions

-- Each loaded file's record (see survey.lua), by the number that Rust knows the file by.
local records = {}
-- The set of runs that have begun and not ended: `require` nests them.
local running = setmetatable({}, { __mode = "k" })

function core.begin(file)
  local before = {}
  for name, value in next, globals do
    before[name] = value
  end
  local run = { file = file, globals = before, defaults = records[file] and core.remember_defaults() }
  running[run] = true
  return run
end

function core.abort(run)
  running[run] = nil
  for name in next, globals do
    if run.globals[name] == nil then rawset(globals, name, nil) end
  end
  for name, value in next, run.globals do
    rawset(globals, name, value)
  end
end

-- Sets a global on behalf of someone other than the files that are running.
function core.set_global(name, value)
  rawset(globals, name, value)
  for run in next, running do
    run.globals[name] = value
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
  replace_functions(core.functions, replaced)
end

-- Returns the file's value, which after a reload is the table that it was before.
function core.commit(run, value)
  running[run] = nil
  local old, written = records[run.file], {}
  for name, item in next, globals do
    if not same(item, run.globals[name]) then written[name] = item end
  end
  if not old then
    local record = core.survey(value, written)
    records[run.file] = record
    core.set_owner(record, record)
    for name, item in next, written do
      core.set_global(name, item)
    end
    return value
  end

  for name in next, written do
    rawset(globals, name, run.globals[name])
  end
  -- Writing a global's current value leaves no trace, so only a function of its own counts as removed.
  for name, item in next, old.globals do
    if written[name] == nil and not (type(item) == "function" and owner[item] == old) then
      written[name] = item
    end
  end
  local record, replaced = core.merge(old, core.survey(value, written, old))
  core.set_owner(old, nil)
  core.set_owner(record, record)
  records[run.file] = record
  replace_everywhere(replaced)
  local moved = {}
  if type(old.value) == "table" and type(record.value) == "table" then moved[old.value] = record.value end
  core.migrate(run.defaults, replaced, moved)
  return record.value
end

-- Forgets a file, and takes away the global functions that it defined.
function core.unload(file)
  local record = records[file]
  if not record then return end
  records[file] = nil
  for name, item in next, record.globals do
    if type(item) == "function" and owner[item] == record and rawget(globals, name) == item then
      rawset(globals, name, nil)
    end
  end
  core.set_owner(record, nil)
  if type(record.value) == "table" then core.forget_class(record.value) end
end

-- The body of the task that `plait run` makes of a file, unless a `require` has run the file by then.
function core.run_entry(file, name, path)
  local chunk = core.begin_entry(file)
  if chunk then core.end_entry(file, core.begin(file), (chunk(name, path))) end
end

-- The name that a file gives one of its functions, if any.
function core.name_of(item)
  local record = owner[item]
  if not record then return nil end
  for _, names in next, { record.tables[record.value], record.globals } do
    for name, value in next, names do
      if value == item and type(name) == "string" then return name end
    end
  end
end
