-- Names for the tables and functions that files make, by which a saved entity refers to them.
--
-- A name is that of the file, for what the file returns, or else `File:step.step`. The first step is a field
-- of the returned table, a local or a global. A step is one of:
--   sword        a field, with `%XX` for each character that means something here
--   [7]          an integer key
--   id=sword     the entry of a list that has this label
--   #2/5~1f3a    the second of five entries that have no labels, with a hash of its plain values
--   (metatable)
local prelude = ...

local next, type, pcall, tonumber, rawequal = next, type, pcall, tonumber, rawequal
local get_info = debug.getinfo
local get_metatable = debug.getmetatable
local number_type = math.type
local byte, char, find, format = string.byte, string.char, string.find, string.format
local gmatch, gsub, match, sub = string.gmatch, string.gsub, string.match, string.sub
local concat, sort = table.concat, table.sort
local utf8_length = utf8.len
local members_of = prelude.members_of
local owners = prelude.owners
local require = prelude.globals.require

local METATABLE = "(metatable)"

-- What lies deeper is saved as a copy. Long names would make a long chain cost its square.
local MOST_STEPS = 32

local function escape(text)
  local special = utf8_length(text) and "[%c%%.:=#()%[]" or "[%c%%.:=#()%[\128-\255]"
  return (gsub(text, special, function(character)
    return format("%%%02X", byte(character))
  end))
end

local function hash_of_item(record, item)
  local entries = record.tables[item]
  return format("%08x", entries and prelude.hash_entries(entries) & 0xFFFFFFFF or 0)
end

local function labels_of(record, item)
  local labels = {}
  for _, key in next, record.tables[item] and prelude.LABEL_KEYS or {} do
    local value = record.tables[item][key]
    if type(value) == "string" then labels[#labels + 1] = key .. "=" .. escape(value) end
  end
  local id = record.tables[item] and record.tables[item].id
  if number_type(id) == "integer" then labels[#labels + 1] = "id=" .. id end
  return labels
end

local function is_own(record, value)
  return record.tables[value] or record.functions[value]
end

-- What a table holds by each step, and the list of the steps to name those by, in an order that never varies.
local function find_steps(record, item)
  local entries = record.tables[item]
  local length = prelude.list_length(entries)
  local by_step, steps = {}, {}
  local function add(step, value)
    by_step[step] = value
    steps[#steps + 1] = step
  end

  for key, value in next, record.branches[item] and entries or {} do
    if type(key) == "string" and key ~= "" and is_own(record, value) then add(escape(key), value) end
    if number_type(key) == "integer" and is_own(record, value) and not (length and key > 0) then
      add("[" .. key .. "]", value)
    end
  end
  sort(steps)

  -- False for a label or a hash that several entries have.
  local items = record.branches[item] and length or 0
  for index = 1, items do
    local value = entries[index]
    if is_own(record, value) then
      local marks = labels_of(record, value)
      marks[#marks + 1] = "~" .. hash_of_item(record, value)
      for _, mark in next, marks do
        by_step[mark] = (by_step[mark] == nil or rawequal(by_step[mark], value)) and value
      end
    end
  end
  for index = 1, items do
    local value = entries[index]
    if is_own(record, value) then
      local step = format("#%d/%d~%s", index, length, hash_of_item(record, value))
      for _, label in next, labels_of(record, value) do
        if by_step[label] and find(step, "^#") then step = label end
      end
      add(step, value)
    end
  end

  if is_own(record, record.metatables[item]) then add(METATABLE, record.metatables[item]) end
  return by_step, steps
end

-- The variables of a file by name. The locals of a library's closures are a last resort, and come second.
local function find_variables(record)
  local own, borrowed = {}, {}
  local function add(variables, name, value)
    if type(name) ~= "string" or not is_own(record, value) then return end
    name = escape(name)
    variables[name] = (variables[name] == nil or rawequal(variables[name], value)) and value
  end

  for _, cell in next, record.cells do
    local is_own_code = not record.chunk_name or get_info(cell.holder, "S").source == record.chunk_name
    add(is_own_code and own or borrowed, cell.name, cell.value)
  end
  for _, entries in next, record.slots do
    for name, value in next, entries do
      add(own, name, value)
    end
  end
  return own, borrowed
end

-- An index has the first steps in `roots`, and for each thing that has a name its `parent`, `step` and
-- `depth`.
local function add_roots(index, by_step, steps)
  for _, step in next, steps do
    local value = by_step[step]
    -- A variable gives way to a field of the same name.
    while index.roots[step] and not rawequal(index.roots[step], value) do
      step = "(" .. step .. ")"
    end
    index.roots[step] = value
    if not index.depth[value] then
      index.step[value], index.depth[value] = step, 1
      index.pending[#index.pending + 1] = value
    end
  end
end

local function add_variables(index, variables)
  local names = {}
  for name, value in next, variables do
    if value then names[#names + 1] = name end
  end
  sort(names)
  add_roots(index, variables, names)
end

-- Breadth first, so that each name is a shortest one. The list grows while it is walked.
local function add_descendants(index, record)
  local position = 1
  while index.pending[position] do
    local item = index.pending[position]
    if record.tables[item] and index.depth[item] < MOST_STEPS then
      local by_step, steps = find_steps(record, item)
      for _, step in next, steps do
        local value = by_step[step]
        if not index.depth[value] then
          index.parent[value], index.step[value], index.depth[value] = item, step, index.depth[item] + 1
          index.pending[#index.pending + 1] = value
        end
      end
    end
    position = position + 1
  end
  index.pending = {}
end

-- It is made when a save first needs it, and goes with its record.
local function index_of(record)
  if record.index then return record.index end
  local index = { roots = {}, parent = {}, step = {}, depth = {}, pending = {}, steps_in = {}, classes = {} }
  if is_own(record, record.value) then index.depth[record.value] = 0 end
  if record.tables[record.value] then add_roots(index, find_steps(record, record.value)) end

  local own, borrowed = find_variables(record)
  add_variables(index, own)
  add_descendants(index, record)
  add_variables(index, borrowed)
  add_descendants(index, record)

  for class in next, record.classes do
    if not rawequal(members_of(class), class) then index.classes[members_of(class)] = class end
  end
  record.index = index
  return index
end

-- The name of one of a file's tables or functions, if it has one.
local function name_for_save(item)
  local record = owners[item]
  if not record or prelude.records_by_name[record.name] ~= record then return nil end
  local index = index_of(record)
  local depth = index.depth[item]
  if not depth then return nil end

  local steps = {}
  for position = depth, 1, -1 do
    steps[position] = index.step[item]
    item = index.parent[item]
  end
  return depth == 0 and escape(record.name) or escape(record.name) .. ":" .. concat(steps, ".")
end
prelude.name_for_save = name_for_save

-- An entry with no label is known by its values, or if those have been edited, by its place in a list that is
-- as long as it was.
local function take_step(record, item, step)
  if not record.tables[item] then return nil end
  local steps_in = index_of(record).steps_in
  steps_in[item] = steps_in[item] or find_steps(record, item)
  local found = steps_in[item][step]
  local position, length, hash = match(step, "^#(%d+)/(%d+)(~%x+)$")
  if found or not position then return found or nil end

  local is_as_long = prelude.list_length(record.tables[item]) == tonumber(length)
  return steps_in[item][hash] or (is_as_long and record.tables[item][tonumber(position)]) or nil
end

-- What has this name now, if anything does. A module that has not run yet is required, so this runs script
-- code.
function prelude.find_by_name(name)
  local colon = find(name, ":", 1, true) or #name + 1
  local file_name = gsub(sub(name, 1, colon - 1), "%%(%x%x)", function(digits)
    return char(tonumber(digits, 16))
  end)
  if not prelude.records_by_name[file_name] then pcall(require, file_name) end
  local record = prelude.records_by_name[file_name]
  if not record then return nil end

  local item = record.value
  local is_first = true
  for step in gmatch(sub(name, colon + 1), "[^.]+") do
    item = is_first and index_of(record).roots[step] or take_step(record, item, step)
    is_first = false
  end
  return prelude.IS_OBJECT[type(item)] and item or nil
end

-- The metatable of the objects of the class that has this name.
function prelude.find_class(name)
  local class = prelude.find_by_name(name)
  return type(class) == "table" and members_of(class) or nil
end

-- Says how a table is saved, as one of these:
--   "instance", the key of its script's file
--   "named", its name
--   "library"
--   "data", and the name of its class, or else its metatable
function prelude.describe_for_save(item)
  local metatable = get_metatable(item)
  if prelude.is_instance(item) then return "instance", prelude.script_files[metatable] end
  local name = name_for_save(item)
  if name then return "named", name end
  if prelude.shared[item] and not owners[item] then return "library" end

  local record = owners[metatable]
  local class = record and index_of(record).classes[metatable]
  return "data", (class and name_for_save(class)) or name_for_save(metatable) or metatable
end

-- The metatable of a table of data, if it has one.
function prelude.metatable_of_data(value)
  return prelude.is_data(value) and get_metatable(value) or nil
end
