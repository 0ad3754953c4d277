-- Notes how things stand before top-level code runs, to tell afterwards what it has written, or to undo that.
--
-- Lua cannot report writes, so a journal copies the tables that the code can reach: from the globals that it
-- names, and from each module or instance as the code asks for it. A reload's journal is `whole`, and follows
-- everything. That of a first run follows the names in the code and only a little else, since a load must not
-- cost a walk of the game for each file.
--
-- A journal has:
--   copies      a shallow copy of each table, by table
--   partial     the length of each table whose copy has only its last item and the keys that the code names
--   metatables  the metatable of each table, or false
--   cells       each captured local, by upvalue id: its `value`, and its `holder` and `index`
--   names       the set of the strings in the code
--   seen        the set of the tables and functions that it has come upon
--   existed     the set of those that the code surely has not made: those met before any inner run
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local rawlen = rawlen
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local get_upvalue = debug.getupvalue
local set_upvalue = debug.setupvalue
local upvalue_id = debug.upvalueid
local dump, gmatch = string.dump, string.gmatch
local MOST_UPVALUES = prelude.MOST_UPVALUES
local add_constants = prelude.add_constants
local changed_keys = prelude.changed_keys
local copy_entries = prelude.copy_entries
local globals = prelude.globals
local is_lua_function = prelude.is_lua_function
local is_metamethod_name = prelude.is_metamethod_name
local is_same = prelude.is_same
local loaded = package.loaded
local shared = prelude.shared

-- In a first run: the most entries of a table that is copied whole, the room for all that is reached by other
-- ways than keys which the code names, and how much of that room a function takes.
local SMALL_TABLE = 200
local ROOM_IN_A_FIRST_RUN = 1000
local ROOM_FOR_A_FUNCTION = 20

-- Code that names one of these may use any global.
local RUNS_OTHER_CODE = { load = true, loadfile = true, dofile = true }

local function add(journal, value)
  local kind = type(value)
  if journal.seen[value] or (kind ~= "table" and not (kind == "function" and is_lua_function(value))) then
    return
  end
  journal.seen[value] = true
  journal.existed[value] = not journal.has_inner_run or nil
  journal.pending[#journal.pending + 1] = value
end

-- A stock Lua shows a function's strings only in its bytecode, among other things that look like names.
local function add_names_in_bytecode(code, names)
  local added = {}
  for name in gmatch(dump(code, true), "[%a_][%w_]*") do
    if not names[name] then added[#added + 1] = name end
    names[name] = true
  end
  return added
end

local function add_named_globals(journal, code)
  if journal.is_whole and journal.seen[globals] and not rawequal(code, journal.chunk) then return end

  -- Only the file's own strings go in `names`.
  local known = rawequal(code, journal.chunk) and journal.names or journal.other_names
  local names, may_use_any = add_constants(code, known)
  if not names then
    names, may_use_any = add_names_in_bytecode(code, known), true
  end
  for _, name in next, names do
    may_use_any = may_use_any or RUNS_OTHER_CODE[name]
    add(journal, journal.copies[globals][name])
  end
  if may_use_any and journal.is_whole then add(journal, globals) end
end

-- A library's function may reach its tables through another, as a `__call` does through `Class.new`.
local function add_called_functions(journal, item)
  for index = 1, MOST_UPVALUES do
    local name, holder = get_upvalue(item, index)
    if not name then break end
    local is_module = type(holder) == "table" and not rawequal(holder, globals)
    for key, value in next, is_module and copy_entries(holder, SMALL_TABLE) or {} do
      if journal.other_names[key] and type(value) == "function" then add(journal, value) end
    end
  end
end

local function note_function(journal, item)
  if not journal.is_whole then
    if journal.room <= 0 then return end
    journal.room = journal.room - ROOM_FOR_A_FUNCTION
  end

  for index = 1, MOST_UPVALUES do
    local name, value = get_upvalue(item, index)
    if not name then break end
    local id = upvalue_id(item, index)
    if not journal.cells[id] then
      journal.cells[id] = { holder = item, index = index, value = value }
      if name ~= "_ENV" or not rawequal(value, globals) then add(journal, value) end
    end
  end
  add_named_globals(journal, item)
  if not journal.is_whole then add_called_functions(journal, item) end
end

local function keep_copy(journal, item, entries, size)
  journal.copies[item] = entries
  journal.metatables[item] = get_metatable(item) or false
  journal.bytes = journal.bytes + prelude.bytes_of_copy(size)
end

local function note_whole_table(journal, item)
  local entries, size, holds_objects = journal.copies[item], 0, true
  if rawequal(item, loaded) then
    entries = loaded -- a module that has loaded stays loaded
  elseif not entries then
    entries, size, holds_objects = copy_entries(item)
    keep_copy(journal, item, entries, size)
  end

  add(journal, get_metatable(item))
  if not holds_objects then return end
  for key, value in next, entries do
    add(journal, key)
    add(journal, value)
  end
end

-- The end of a list shows what has been appended to it.
local function copy_in_part(journal, item)
  local entries = {}
  for name in next, journal.names do
    entries[name] = rawget(item, name)
  end
  local position = journal.partial[item]
  repeat
    entries[position] = rawget(item, position)
    position = position + 1
  until rawget(item, position) == nil
  return entries
end

local function note_near_table(journal, item)
  if rawequal(item, loaded) or rawequal(item, globals) then return end
  local entries, size = copy_entries(item, SMALL_TABLE)
  if not entries then
    journal.partial[item] = rawlen(item)
    entries, size = copy_in_part(journal, item), SMALL_TABLE
  end
  keep_copy(journal, item, entries, size)

  journal.room = journal.room - size
  if journal.room > 0 then add(journal, get_metatable(item)) end
  for key, value in next, entries do
    local is_inner_table = type(value) == "table" and not shared[value]
    local is_near = journal.room > 0 and (is_inner_table or is_metamethod_name(key))
    if journal.names[key] or is_near then add(journal, value) end
  end
end

local function note_pending(journal)
  local bytes_before = journal.bytes
  local note_table = journal.is_whole and note_whole_table or note_near_table

  -- Breadth first, so that what is near uses up the room. The list grows while it is walked.
  local index = 1
  while journal.pending[index] do
    local item = journal.pending[index]
    if type(item) == "table" then
      note_table(journal, item)
    else
      note_function(journal, item)
    end
    index = index + 1
  end
  journal.pending = {}
  prelude.count_own_bytes(journal.bytes - bytes_before)
end

-- Without a chunk, the journal has only the globals.
function prelude.open_journal(chunk, is_whole)
  local journal = {
    chunk = chunk,
    is_whole = is_whole,
    copies = { [globals] = copy_entries(globals) },
    partial = {},
    metatables = { [globals] = get_metatable(globals) or false },
    cells = {},
    names = {},
    other_names = {},
    seen = {},
    existed = {},
    pending = {},
    room = ROOM_IN_A_FIRST_RUN,
    bytes = 0,
  }
  if chunk then
    add_named_globals(journal, chunk)
    add(journal, get_metatable(globals))
    note_pending(journal)
  end
  return journal
end

-- The code is about to be given this value.
function prelude.extend_journal(journal, value)
  add(journal, value)
  note_pending(journal)
end

function prelude.close_journal(journal)
  prelude.count_own_bytes(-journal.bytes)
  journal.bytes = 0
end

-- For each table that has been written to, the set of the keys.
local function find_writes(journal)
  local writes = {}
  for item, entries in next, journal.copies do
    local now = journal.partial[item] and copy_in_part(journal, item) or item
    writes[item] = changed_keys(now, entries)
  end
  return writes
end
prelude.find_writes = find_writes

function prelude.undo_journal(journal)
  for item, keys in next, find_writes(journal) do
    for key in next, keys do
      rawset(item, key, journal.copies[item][key])
    end
  end
  for item, metatable in next, journal.metatables do
    if not rawequal(get_metatable(item) or false, metatable) then set_metatable(item, metatable or nil) end
  end
  for _, cell in next, journal.cells do
    set_upvalue(cell.holder, cell.index, cell.value)
  end
end

-- Adds the tables and locals of a file that is about to be merged into, to tell what that changes.
function prelude.add_record_to_journal(journal, record)
  for item in next, record.tables do
    if not journal.copies[item] then
      journal.copies[item] = copy_entries(item)
      journal.metatables[item] = get_metatable(item) or false
    end
  end
  for id, cell in next, record.cells do
    local _, value = get_upvalue(cell.holder, cell.index)
    journal.cells[id] = journal.cells[id] or { holder = cell.holder, index = cell.index, value = value }
  end
end

-- A file has run inside this journal's code, as by `require`. What that has written is not the outer code's
-- doing, and stays even if that fails.
function prelude.accept_inner_run(journal, inner, writes)
  journal.has_inner_run = true
  for item, keys in next, writes do
    local entries = journal.copies[item]
    for key in next, entries and keys or {} do
      local length = journal.partial[item]
      local is_copied = not length or journal.names[key] or (type(key) == "number" and key >= length)
      if is_copied then entries[key] = rawget(item, key) end

      -- The outer code may go on to use what the file has put there.
      local is_named = journal.names[key] or journal.other_names[key]
      if is_named or (journal.is_whole and journal.seen[item]) then add(journal, entries[key]) end
    end
  end

  for item, metatable in next, inner.metatables do
    local now = get_metatable(item) or false
    if journal.copies[item] and not rawequal(now, metatable) then journal.metatables[item] = now end
  end
  for id, cell in next, inner.cells do
    local _, value = get_upvalue(cell.holder, cell.index)
    if journal.cells[id] and not is_same(value, cell.value) then journal.cells[id].value = value end
  end
  note_pending(journal)
end
