-- Brings this process's version of a file into a saved world: one that has been patched, or that is new.
--
-- Its record stands for a run that has just ended, once its tables are put back as that left them. But it
-- refers to the other files of the world that is being dropped. So their records are matched with the saved
-- ones, as the two versions of a reload are, to tell what stands for what.
local prelude, tools = ...

local next, type, rawset = next, type, rawset
local get_info = debug.getinfo
local set_metatable = debug.setmetatable
local set_upvalue = debug.setupvalue
local upvalue_id = debug.upvalueid
local join_upvalues = debug.upvaluejoin
local amended = prelude.amended

-- `old` and `saved` have the two worlds' records by file. Returns a function that gives the saved world's
-- table, function or cell for one of the old world's, if there is one.
function prelude.match_worlds(old, saved, world)
  local file_of = {}
  for file, record in next, old do
    for _, items in next, { record.tables, record.functions, record.cells } do
      for item in next, saved[file] and items or {} do
        file_of[item] = file
      end
    end
  end

  local matches = {}
  local find

  local function match_file(file)
    -- A file may have slots in the tables of one that has slots in its own.
    matches[file] = { live_of = {}, taken_functions = {} }
    local record, slots = prelude.copy_entries(old[file]), {}
    for holder, entries in next, record.slots do
      slots[find(holder) or holder] = entries
    end
    record.slots = slots
    matches[file] = prelude.match_records(saved[file], record, world.files[file].initializers or {})
  end

  function find(item)
    local file = file_of[item]
    if not file then return nil end
    if not matches[file] then match_file(file) end
    if type(item) ~= "function" then return matches[file].live_of[old[file].cells[item] or item] end

    -- A patched file's functions are the new code.
    return not world.files[file].initializers and matches[file].taken_functions[item] or nil
  end
  return find
end

local function translator(record, find)
  local function translate(value)
    local is_foreign = prelude.IS_OBJECT[type(value)]
      and not record.tables[value]
      and not record.functions[value]
    return is_foreign and find(value) or value
  end

  return translate,
    function(entries)
      local result = {}
      for key, value in next, entries do
        result[translate(key)] = translate(value)
      end
      return result
    end
end

-- A library's closure, which the file has made, captures the library's locals.
local function join_foreign_cells(record, find)
  for item in next, record.functions do
    for index = 1, get_info(item, "u").nups do
      local id = upvalue_id(item, index)
      local cell = not record.cells[id] and find(id)
      if cell then join_upvalues(item, index, cell.holder, cell.index) end
    end
  end
end

-- Makes a record refer to the saved world, and its tables and locals hold their defaults.
function prelude.carry_record_over(record, find)
  local translate, translate_entries = translator(record, find)
  record.value = translate(record.value)
  record.index = nil

  local slots = {}
  for holder, entries in next, record.slots do
    slots[translate(holder)] = translate_entries(entries)
  end
  record.slots = slots

  for item, entries in next, record.tables do
    if record.branches[item] then record.tables[item] = translate_entries(entries) end
    record.metatables[item] = translate(record.metatables[item])
    if not prelude.baselines[item] then
      amended[item] = amended[item] and translate_entries(amended[item])
      tools.clear(item)
      for key, value in next, amended[item] or record.tables[item] do
        rawset(item, key, value)
      end
      set_metatable(item, record.metatables[item])
    end
  end

  for _, cell in next, record.cells do
    cell.value = translate(cell.value)
    set_upvalue(cell.holder, cell.index, cell.value)
  end
  join_foreign_cells(record, find)
end
