-- Records what a file's top-level code made, as that code left it. A reload compares this record with the
-- live state to tell what the game has changed, and with the new version's record to tell what the author
-- has.
--
-- A record has:
--   file        the file's key, with `name`, its name as a script, and `chunk_name`
--   value       what the file returned
--   slots       what it put in tables that are not its own, the globals among them: by table, and by key.
--               Its listeners are among them, as if they were in the table `LISTENERS`
--   tables      a shallow copy of each table, by table
--   metatables  the metatable of each of those
--   branches    the set of those that hold a table or a function
--   code        the set of those that hold a function
--   classes     the set of those that are classes, and what the file returned
--   functions   for each function, its cells by name
--   cells       the cells of all those, by upvalue id
--   aliased     the set of the tables and functions that are referred to from several places
--   bytes       roughly what the copies cost
--
-- A cell is a local that a function has captured. It has its `id`, `name` and `value`, and can be reached as
-- upvalue number `index` of the function `holder`.
local prelude = ...

local next, type, rawequal = next, type, rawequal
local get_metatable = debug.getmetatable
local get_upvalue = debug.getupvalue
local upvalue_id = debug.upvalueid
local MOST_UPVALUES = prelude.MOST_UPVALUES
local copy_entries = prelude.copy_entries
local globals = prelude.globals
local is_class = prelude.is_class
local is_instance = prelude.is_instance
local is_lua_function = prelude.is_lua_function
local note_struct = prelude.note_struct
local owners = prelude.owners
local shared = prelude.shared

-- Each loaded file's record, by its key in the table of modules, and by its name.
prelude.records = {}
prelude.records_by_name = {}

prelude.LISTENERS = {}

prelude.SETS_OF_TABLES = { "branches", "code", "classes", "aliased" }

function prelude.empty_record()
  return {
    slots = {},
    tables = {},
    metatables = {},
    branches = {},
    code = {},
    classes = {},
    functions = {},
    cells = {},
    aliased = {},
    bytes = 0,
  }
end

-- Records all that can be reached from what a file returned and from its slots, and that is its own.
--
-- In a reload, `reload` has:
--   previous  the record of the old version
--   written   what the new version has put in the old one's tables, by table and by key. Such a table, as in
--             `Enemy = Enemy or {}`, holds live state, so nothing else in it is taken for a default
--   existed   the set of the tables and functions that were there before the new version ran
function prelude.make_record(value, slots, reload)
  local record = prelude.empty_record()
  record.value = value
  record.slots = slots

  local previous = reload and reload.previous
  local pending = {}
  local count = 0
  local seen = {}

  local function is_own(item)
    local owner = owners[item]
    if owner then return owner == previous end
    if shared[item] or (type(item) == "table" and is_instance(item)) then return false end
    return not reload or not reload.existed[item] or rawequal(item, value)
  end

  local function add(item)
    local kind = type(item)
    if kind == "userdata" then note_struct(item) end
    if kind ~= "table" and not (kind == "function" and is_lua_function(item)) then return end
    if seen[item] then
      record.aliased[item] = true
    elseif is_own(item) then
      seen[item] = true
      count = count + 1
      pending[count] = item
    end
  end

  local function record_table(item)
    local has_survived = owners[item] ~= nil
    local entries, size, holds_objects = copy_entries(has_survived and previous.tables[item] or item)
    if has_survived and reload.written[item] then
      holds_objects = true
      for key, entry in next, reload.written[item] do
        entries[key] = entry
      end
    end

    local metatable = get_metatable(item)
    record.tables[item] = entries
    record.metatables[item] = metatable
    record.bytes = record.bytes + prelude.bytes_of_copy(size)
    add(metatable)
    if is_class(item) or rawequal(item, value) then record.classes[item] = true end
    if not holds_objects and not prelude.has_structs then return end

    record.branches[item] = holds_objects or nil
    for key, entry in next, entries do
      if type(entry) == "function" then record.code[item] = true end
      add(key)
      add(entry)
    end
  end

  local function record_function(item)
    local by_name = {}
    for index = 1, MOST_UPVALUES do
      local name, captured = get_upvalue(item, index)
      if not name then break end

      local id = upvalue_id(item, index)
      local owner = owners[id]
      if not rawequal(captured, globals) and (not owner or owner == previous) then
        if not record.cells[id] then
          local cell = owner and previous.cells[id]
          record.cells[id] = cell or { id = id, name = name, value = captured, holder = item, index = index }
          add(record.cells[id].value)
        end
        by_name[name] = record.cells[id]
      end
    end
    record.functions[item] = by_name
  end

  add(value)
  for _, entries in next, slots do
    for _, item in next, entries do
      add(item)
    end
  end

  while count > 0 do
    local item = pending[count]
    count = count - 1
    if type(item) == "table" then
      record_table(item)
    else
      record_function(item)
    end
  end
  return record
end

-- Makes a merged record list just the tables that its defaults lead to, after some of those have been kept
-- from the old version in place of the new one's.
function prelude.retrace(record, old)
  local reached = {}
  local pending = {}
  local function add(item)
    if reached[item] or not (record.tables[item] or old.tables[item]) then return end
    reached[item] = true
    pending[#pending + 1] = item
    if record.tables[item] then return end

    record.tables[item] = old.tables[item]
    record.metatables[item] = old.metatables[item]
    for _, set in next, prelude.SETS_OF_TABLES do
      record[set][item] = old[set][item]
    end
  end
  local function add_entries(entries)
    for key, value in next, entries do
      add(key)
      add(value)
    end
  end

  add(record.value)
  for _, entries in next, record.slots do
    add_entries(entries)
  end
  for _, cell in next, record.cells do
    add(cell.value)
  end
  while pending[1] do
    local item = pending[#pending]
    pending[#pending] = nil
    add(record.metatables[item])
    if record.branches[item] then add_entries(record.tables[item]) end
  end

  for item in next, record.tables do
    if not reached[item] then
      record.tables[item] = nil
      record.metatables[item] = nil
      for _, set in next, prelude.SETS_OF_TABLES do
        record[set][item] = nil
      end
    end
  end
end

-- Makes a record the owner of all that it lists, or with `owner` nil, undoes that.
function prelude.set_owner(record, owner)
  for item in next, record.tables do
    owners[item] = owner
  end
  for item in next, record.functions do
    owners[item] = owner
  end
  for id in next, record.cells do
    owners[id] = owner
  end
  prelude.count_own_bytes(owner and record.bytes or -record.bytes)

  -- What a file returns is a module or a class, which instances share.
  local value = record.value
  if type(value) == "table" then
    local reasons = (shared[value] or 0) + (owner and 1 or -1)
    shared[value] = reasons > 0 and reasons or nil
  end
end
