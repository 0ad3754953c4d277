-- Records what a file's top-level code made, as that code left it. A reload compares this record with the live
-- state to tell what the game has changed, and with the new version's record to tell what the author has.
--
-- A record has:
--   value       what the file returned
--   globals     the globals that it set, by name
--   tables      a shallow copy of each table, by table
--   metatables  the metatable of each of those
--   code        the set of those that hold a function
--   functions   for each function, its cells by name
--   cells       each captured local by its upvalue id: {id, name, value, holder = a function, index}
local core = ...
local next, type, rawequal = next, type, rawequal
local get_metatable, get_upvalue, upvalue_id = debug.getmetatable, debug.getupvalue, debug.upvalueid
local shared, globals = core.shared, core.globals

-- Bounds the memory and time that a record costs. Tables past it are not recorded, so a reload replaces them.
local MOST_ENTRIES = 200000

-- The record that each table, function and cell belongs to.
local owner = core.owner

-- `previous` is the record of the file's old version, if this is a reload.
function core.survey(value, written, previous)
  local tables, metatables, code, functions, cells = {}, {}, {}, {}, {}
  local pending, count, seen, room = {}, 0, {}, MOST_ENTRIES

  local function add(item)
    local kind = type(item)
    if (kind == "table" or kind == "function") and not seen[item] then
      seen[item] = true
      local holder = owner[item]
      if holder and holder == previous or not holder and not shared[item] then
        count = count + 1
        pending[count] = item
      end
    end
  end

  local function record_table(item)
    local entries, size = {}, 0
    for key, entry in next, item do
      size = size + 1
      if size > room then
        room = room // 2
        return
      end
      entries[key] = entry
    end
    room = room - size
    return entries
  end

  -- A table that outlived the old version, as with `Enemy = Enemy or {}`, holds live state, not defaults.
  local function record_functions(item)
    local entries = {}
    for key, entry in next, previous.tables[item] do
      if type(entry) ~= "function" then entries[key] = entry end
    end
    for key, entry in next, item do
      if type(entry) == "function" then entries[key] = entry end
    end
    return entries
  end

  local function visit_table(item)
    local entries = (owner[item] and record_functions or record_table)(item)
    if not entries then return end
    tables[item], metatables[item] = entries, get_metatable(item)
    add(metatables[item])
    for key, entry in next, entries do
      if type(entry) == "function" then code[item] = true end
      add(key)
      add(entry)
    end
  end

  local function visit_function(item)
    local by_name = {}
    for index = 1, 255 do
      local name, captured = get_upvalue(item, index)
      if not name or name == "" then break end -- those of a C function have no names
      local id = upvalue_id(item, index)
      if not rawequal(captured, globals) and (not owner[id] or owner[id] == previous) then
        cells[id] = cells[id]
          or owner[id] and previous.cells[id]
          or { id = id, name = name, value = captured, holder = item, index = index }
        by_name[name] = cells[id]
        add(cells[id].value)
      end
    end
    functions[item] = by_name
  end

  add(value)
  for _, item in next, written do
    add(item)
  end
  -- Breadth first, so that classes are reached before the depths of their data use up the room.
  local index = 0
  while index < count do
    index = index + 1
    local item = pending[index]
    if type(item) == "table" then
      visit_table(item)
    else
      visit_function(item)
    end
  end
  return {
    value = value,
    globals = written,
    tables = tables,
    metatables = metatables,
    code = code,
    functions = functions,
    cells = cells,
  }
end

-- Makes a record the owner of all that it lists, or with `holder` nil, undoes that.
function core.set_owner(record, holder)
  for item in next, record.tables do
    owner[item] = holder
  end
  for item in next, record.functions do
    owner[item] = holder
  end
  for id in next, record.cells do
    owner[id] = holder
  end
  local value = record.value
  if type(value) == "table" then
    local reasons = (shared[value] or 0) + (holder and 1 or -1)
    shared[value] = reasons > 0 and reasons or nil
  end
end
