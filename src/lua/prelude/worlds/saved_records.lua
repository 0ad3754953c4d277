-- Makes the records of a saved world's files, from the defaults that it has. `records.lua` says what a record
-- is, and `install.lua` what a world has.
local prelude = ...

local next, type, rawequal = next, type, rawequal
local get_info = debug.getinfo
local get_metatable = debug.getmetatable
local get_upvalue = debug.getupvalue
local upvalue_id = debug.upvalueid
local copy_entries = prelude.copy_entries

local function empty_record(file, saved)
  local record, running = prelude.empty_record(), prelude.records[file]
  record.file = file
  record.name = running.name
  record.chunk_name = running.chunk_name
  record.value = saved.value

  for holder, entries in next, saved.slots do
    if type(holder) == "table" and type(entries) == "table" then record.slots[holder] = entries end
  end
  prelude.table_at(record.slots, prelude.globals)
  return record
end

local function add_table(record, item, defaults)
  local entries, size, holds_objects = copy_entries(defaults == true and item or defaults)
  record.tables[item] = entries
  record.metatables[item] = get_metatable(item)
  record.bytes = record.bytes + prelude.bytes_of_copy(size)
  record.branches[item] = holds_objects or nil
  record.classes[item] = prelude.is_class(item) or rawequal(item, record.value) or nil
  for _, entry in next, holds_objects and entries or {} do
    if type(entry) == "function" then record.code[item] = true end
  end
end

local function add_function(record, item, captures)
  local by_name = {}
  for name, holder in next, captures do
    by_name[name] = record.cells[upvalue_id(holder, 1)]
  end
  record.functions[item] = by_name

  -- A cell's holder tells whose code the local is in.
  for index = 1, get_info(item, "u").nups do
    local cell = record.cells[upvalue_id(item, index)]
    if cell then
      cell.holder, cell.index = item, index
    end
  end
end

local function find_aliases(record)
  local seen = {}
  local function note(item)
    if not record.tables[item] and not record.functions[item] then return end
    record.aliased[item] = seen[item]
    seen[item] = true
  end

  note(record.value)
  for _, entries in next, record.slots do
    for _, value in next, entries do
      note(value)
    end
  end
  for _, cell in next, record.cells do
    note(cell.value)
  end
  for item, entries in next, record.tables do
    note(record.metatables[item])
    for key, value in next, record.branches[item] and entries or {} do
      note(key)
      note(value)
    end
  end
end

-- Gives them by file.
function prelude.make_saved_records(world)
  local records = {}
  for file, saved in next, world.files do
    records[file] = empty_record(file, saved)
  end

  for holder, cell in next, world.cells do
    local id = upvalue_id(holder, 1)
    records[cell.file].cells[id] =
      { id = id, name = cell.name, value = cell.value, holder = holder, index = 1 }
  end
  for item, file in next, world.owners do
    if type(item) == "table" then
      add_table(records[file], item, world.defaults[item])
    else
      add_function(records[file], item, world.captures[item])
    end
  end

  for _, record in next, records do
    find_aliases(record)
  end
  return records
end

-- The cell of the one local of a file that has this name, if any function has captured it.
function prelude.find_file_local(file, name)
  local record = prelude.records[file]
  local found
  for _, cell in next, record and record.cells or {} do
    local is_own_code = not record.chunk_name or get_info(cell.holder, "S").source == record.chunk_name
    if is_own_code and get_upvalue(cell.holder, cell.index) == name then
      if found then return nil end
      found = cell
    end
  end
  return found
end

function prelude.has_had_instances(file)
  local snapshot = prelude.snapshots[prelude.records[file].value or false]
  return snapshot ~= nil and prelude.script_files[snapshot.members] == file
end
