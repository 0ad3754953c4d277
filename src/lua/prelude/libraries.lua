-- Two habits of libraries that a reload has to allow for: copying a class's methods into objects, and
-- refusing to register a name twice.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local find = string.find
local get_metatable = debug.getmetatable
local get_upvalue = debug.getupvalue
local globals = prelude.globals
local loaded = package.loaded
local records = prelude.records

-- A class that a library has made is called to make an object.
local function is_callable(class)
  local metatable = get_metatable(class)
  return metatable ~= nil and rawget(metatable, "__call") ~= nil
end

-- The new version of each old method of such classes.
local function replaced_methods(changes)
  local is_member = {}
  for class in next, changes.old_members do
    for _, member in next, is_callable(class) and class or {} do
      if type(member) == "function" then is_member[member] = true end
    end
  end

  local methods = {}
  for before, after in next, changes.replaced do
    if is_member[after] then methods[before] = after end
  end
  return methods
end

-- The library may have put those in its objects, or in lists of listeners. Nothing says where, so this looks
-- in every table that the game can reach. Other reloads are spared that.
function prelude.replace_copied_methods(changes)
  local methods = replaced_methods(changes)
  if not next(methods) then return end

  local seen, pending = {}, {}
  local function add(value)
    if type(value) ~= "table" or seen[value] then return end
    seen[value] = true
    pending[#pending + 1] = value
  end

  add(globals)
  add(loaded)
  add(prelude.instances)
  for _, record in next, records do
    add(record.value)
    for _, cell in next, record.cells do
      local _, value = get_upvalue(cell.holder, cell.index)
      add(value)
    end
  end

  while #pending > 0 do
    local item = pending[#pending]
    pending[#pending] = nil
    for key, value in next, item do
      add(key)
      add(value)
      if methods[value] then rawset(item, key, methods[value]) end
    end
  end
end

-- The tables in which a library has refused to register a name again, each with the file that it refused.
local registries = setmetatable({}, { __mode = "k" })

local function quotes(message, name)
  return find(message, "'" .. name .. "'", 1, true) or find(message, '"' .. name .. '"', 1, true)
end

-- A reload of a file has failed in another file's code, with this message. If that quotes a name which the
-- old version had put in some table, the table is taken for a registry. Gives whether that is news.
function prelude.find_registries(file, message)
  local is_from_lua_itself = find(message, "^attempt to ")
  if is_from_lua_itself then return false end

  local has_found = false
  for holder, entries in next, records[file] and records[file].slots or {} do
    for key in next, not registries[holder] and not rawequal(holder, globals) and entries or {} do
      if type(key) == "string" and quotes(message, key) then
        registries[holder] = file
        has_found = true
      end
    end
  end
  return has_found
end

-- The file has failed all the same, so those may have been no registries.
function prelude.forget_registries(file)
  for holder, refused in next, registries do
    if refused == file then registries[holder] = nil end
  end
end

-- Takes what a file's old version has registered out of the registries, so that the run can register it
-- again. The merge puts the live tables back, or else the journal does.
function prelude.withdraw_registrations(run)
  for holder, entries in next, records[run.file] and records[run.file].slots or {} do
    if registries[holder] then
      prelude.extend_journal(run.journal, holder)
      for key in next, entries do
        rawset(holder, key, nil)
      end
    end
  end
end
