-- Records what a file's top-level code made, as that code left it. A reload compares this record with the
-- live state to tell what the game has changed, and with the new version's record to tell what the author
-- has.
--
-- A record has:
--   value       what the file returned
--   globals     the globals that it set, by name
--   tables      a shallow copy of each table, by table
--   metatables  the metatable of each of those
--   code        the set of those that hold a function
--   functions   for each function, its cells by name
--   cells       the cells of all those, by upvalue id
--
-- A cell is a local that a function has captured. It has its `id`, `name` and `value`, and can be reached as
-- upvalue number `index` of the function `holder`.
local prelude = ...

local next, type, rawequal = next, type, rawequal
local get_metatable = debug.getmetatable
local get_upvalue = debug.getupvalue
local upvalue_id = debug.upvalueid
local MOST_UPVALUES = prelude.MOST_UPVALUES
local globals = prelude.globals
local owners = prelude.owners
local shared = prelude.shared

-- Bounds the memory and time that a record costs. Tables past it are not recorded, so a reload replaces them.
local MOST_ENTRIES = 200000

function prelude.empty_record()
  return { tables = {}, metatables = {}, code = {}, functions = {}, cells = {} }
end

-- A table that outlived the old version, as with `Enemy = Enemy or {}`, holds live state, not defaults. So
-- only its functions are recorded as they are, and the rest as it was.
local function entries_of_surviving_table(item, old_entries)
  local entries = {}
  for key, entry in next, old_entries do
    if type(entry) ~= "function" then entries[key] = entry end
  end
  for key, entry in next, item do
    if type(entry) == "function" then entries[key] = entry end
  end
  return entries
end

-- Records all that can be reached from what a file returned and from the globals that it wrote, and that is
-- not another file's. `previous` is the record of the file's old version, if this is a reload.
function prelude.make_record(value, written, previous)
  local record = prelude.empty_record()
  record.value = value
  record.globals = written

  local queue = {}
  local queue_length = 0
  local seen = {}
  local room = MOST_ENTRIES

  local function enqueue(item)
    local kind = type(item)
    if (kind ~= "table" and kind ~= "function") or seen[item] then return end
    seen[item] = true

    local owner = owners[item]
    if (owner and owner == previous) or (not owner and not shared[item]) then
      queue_length = queue_length + 1
      queue[queue_length] = item
    end
  end

  -- Gives nil for a table that does not fit. That halves the room, so that many such cannot take long.
  local function copy_entries(item)
    local entries = {}
    local size = 0
    for key, entry in next, item do
      size = size + 1
      if size > room then
        room = room // 2
        return nil
      end
      entries[key] = entry
    end
    room = room - size
    return entries
  end

  local function record_table(item)
    local entries
    if owners[item] then
      entries = entries_of_surviving_table(item, previous.tables[item])
    else
      entries = copy_entries(item)
    end
    if not entries then return end

    local metatable = get_metatable(item)
    record.tables[item] = entries
    record.metatables[item] = metatable
    enqueue(metatable)
    for key, entry in next, entries do
      if type(entry) == "function" then record.code[item] = true end
      enqueue(key)
      enqueue(entry)
    end
  end

  local function record_function(item)
    local by_name = {}
    for index = 1, MOST_UPVALUES do
      local name, captured = get_upvalue(item, index)
      if not name or name == "" then break end -- those of a C function have no names

      local id = upvalue_id(item, index)
      local owner = owners[id]
      if not rawequal(captured, globals) and (not owner or owner == previous) then
        local cell = record.cells[id]
        if not cell and owner then cell = previous.cells[id] end
        if not cell then cell = { id = id, name = name, value = captured, holder = item, index = index } end
        record.cells[id] = cell
        by_name[name] = cell
        enqueue(cell.value)
      end
    end
    record.functions[item] = by_name
  end

  enqueue(value)
  for _, item in next, written do
    enqueue(item)
  end

  -- Breadth first, so that classes are reached before the depths of their data use up the room.
  local done = 0
  while done < queue_length do
    done = done + 1
    local item = queue[done]
    if type(item) == "table" then
      record_table(item)
    else
      record_function(item)
    end
  end
  return record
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

  -- What a file returns is a module or a class, which instances share.
  local value = record.value
  if type(value) == "table" then
    local reasons = (shared[value] or 0) + (owner and 1 or -1)
    shared[value] = reasons > 0 and reasons or nil
  end
end
