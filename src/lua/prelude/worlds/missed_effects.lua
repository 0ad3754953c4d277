-- Does to a saved world what the top-level code of patched and new files has done to other files in this
-- process. `effects.lua` says what a file's effects are.
--
-- That code cannot run again, and `count = count + 1` leaves the same trace as `count = 1`. So a value
-- that the game has changed is written over only if the source shows a literal. The others are warned of.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local get_upvalue = debug.getupvalue
local set_upvalue = debug.setupvalue
local concat, sort = table.concat, table.sort
local IS_OBJECT = prelude.IS_OBJECT
local amended = prelude.amended
local baselines = prelude.baselines
local fingerprint = prelude.fingerprint
local is_same = prelude.is_same
local list_length = prelude.list_length
local name_of_key = prelude.name_of_key
local owners = prelude.owners
local table_at = prelude.table_at

local NONE = {}

-- How many of a file's writes its warning names.
local MOST_NAMES = 8

-- Gives a function that turns a value of the old world into the saved world's, and tells whether it has one.
-- `staying` is the set of what patched and new files bring with them.
local function carry_values_over(made, find, staying)
  local function translate(value)
    if not IS_OBJECT[type(value)] or made.tables[value] or made.functions[value] then return value, true end
    local found = find(value)
    local is_built_in = baselines[value] or (type(value) == "function" and not prelude.is_lua_function(value))
    return found or value, (found or staying[value] or is_built_in) and true or false
  end

  local is_whole = true
  prelude.carry_record_over(made, function(item)
    if not IS_OBJECT[type(item)] then return find(item) end
    local found, has_place = translate(item)
    is_whole = is_whole and has_place
    return found
  end)

  -- What refers to the world that is being dropped must not bring that along.
  return function(value)
    if made.tables[value] or made.functions[value] then return value, is_whole end
    return translate(value)
  end
end

local function carry_write_over(write, translate)
  local after, has_place = translate(write.after)
  write.before, write.after = translate(write.before), after
  return has_place
end

local function carry_writes_over(effects, translate)
  local result = {}
  for old_holder, writes in next, effects.writes do
    local holder, has_holder = translate(old_holder)
    for old_key, write in next, writes do
      local key, has_key = translate(old_key)

      -- A file that ran later may have written there too, as each does to a count.
      local last = amended[old_holder] and amended[old_holder][old_key]
      local is_plain = last ~= nil and not IS_OBJECT[type(last)] and not IS_OBJECT[type(write.after)]
      if is_plain then write.after = last end

      if has_holder and has_key and carry_write_over(write, translate) then
        table_at(result, holder)[key] = write
      else
        effects.unplaced[name_of_key(key)] = true
      end
    end
  end
  effects.writes = result
end

local function carry_appended_over(effects, translate)
  local result = {}
  for old_holder, items in next, effects.appended do
    local holder, has_holder = translate(old_holder)
    for index = 1, #items do
      local item, has_item = translate(items[index])
      if has_holder and has_item then
        local carried = table_at(result, holder)
        carried[#carried + 1] = item
      else
        effects.unplaced[name_of_key(index)] = true
      end
    end
  end
  effects.appended = result
end

local function carry_metatables_over(effects, translate)
  local result = {}
  for old_holder, write in next, effects.metatables do
    local holder, has_holder = translate(old_holder)
    if has_holder and carry_write_over(write, translate) then
      result[holder] = write
    else
      effects.unplaced["a metatable"] = true
    end
  end
  effects.metatables = result
end

local function carry_cells_over(effects, translate, find, staying)
  local result = {}
  for id, write in next, effects.cells do
    local cell = find(id) or (staying[id] and { id = id, holder = write.holder, index = write.index })
    if cell and carry_write_over(write, translate) then
      write.holder, write.index = cell.holder, cell.index
      result[cell.id] = write
    else
      effects.unplaced[name_of_key(write.name)] = true
    end
  end
  effects.cells = result
end

-- Makes every file's effects refer to the saved world, since the next world to be loaded may be an older one.
-- `new_code` has this process's records of the patched and new files. Gives the set of what those own.
function prelude.carry_effects_over(new_code, find)
  local staying = {}
  for _, record in next, new_code do
    for _, items in next, { record.tables, record.functions, record.cells } do
      for item in next, items do
        staying[item] = true
      end
    end
  end

  for _, effects in next, prelude.effects do
    local translate = carry_values_over(effects.made, find, staying)
    carry_writes_over(effects, translate)
    carry_appended_over(effects, translate)
    carry_metatables_over(effects, translate)
    carry_cells_over(effects, translate, find, staying)
  end
  return staying
end

local function own_defaults(holder)
  return owners[holder] and owners[holder].tables[holder]
end

local function amend(holder, key, value)
  if not own_defaults(holder) then return end
  prelude.amend(holder, key, value)
  prelude.changes.touched[holder] = true
end

-- Sees into the tables that no file owns. Any other stands only for itself.
local function view_of_unowned()
  return prelude.new_view(function(item)
    return not owners[item] and not baselines[item] and item or nil
  end)
end

local function is_same_data(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return is_same(a, b) end
  local view = view_of_unowned()
  return fingerprint(view, a) == fingerprint(view, b)
end

-- Returns whether the world now has the write, or had it before the game went on to change the value.
local function write_entry(holder, key, write, is_patched, literals)
  local live = rawget(holder, key)
  local defaults = amended[holder] or own_defaults(holder)
  if defaults and is_patched and is_same_data(defaults[key], write.after) then return true end

  local may_write = literals[key]
    or is_same(live, write.before)
    or (defaults and is_same(live, defaults[key]))
  if may_write then rawset(holder, key, write.after) end
  amend(holder, key, write.after)

  -- The game may have counted up to the same number as a new file has.
  return may_write or (is_same(live, write.after) and (is_patched or type(live) ~= "number"))
end

-- How many of each entry the top-level code of the saved world's files had added to a list, by fingerprint.
local function count_appended(holder, view)
  local counts = {}
  local entries = amended[holder] or NONE
  for position = (list_length(own_defaults(holder)) or 0) + 1, list_length(entries) or 0 do
    local mark = fingerprint(view, entries[position])
    counts[mark] = (counts[mark] or 0) + 1
  end
  return counts
end

-- What a patched file had added before the patch is not added twice. Returns whether there still is a list.
local function append(holder, items, is_patched)
  local length = list_length(holder)
  local default_length = own_defaults(holder) and list_length(amended[holder] or own_defaults(holder))
  if not length or not default_length then return false end

  local view = view_of_unowned()
  local counts = is_patched and count_appended(holder, view) or {}
  for index = 1, #items do
    local item = items[index]
    local mark = fingerprint(view, item)
    if (counts[mark] or 0) > 0 then
      counts[mark] = counts[mark] - 1
    else
      length, default_length = length + 1, default_length + 1
      rawset(holder, length, item)
      amend(holder, default_length, item)
    end
  end
  return true
end

-- `saved` is the saved world's record of a patched file. A table that is `staying` has the writes already.
local function apply(effects, saved, literals, staying, missed)
  for holder, writes in next, effects.writes do
    local merged_slots = saved and saved.slots[holder] or NONE
    for key, write in next, staying[holder] and NONE or writes do
      local is_done = merged_slots[key] ~= nil or write_entry(holder, key, write, saved ~= nil, literals)
      if not is_done then missed[name_of_key(key)] = true end
    end
  end
  for holder, items in next, effects.appended do
    if not staying[holder] and not append(holder, items, saved ~= nil) then missed[name_of_key(1)] = true end
  end
  for holder, write in next, effects.metatables do
    if rawequal(get_metatable(holder), write.before) then
      set_metatable(holder, write.after)
      prelude.changes.touched[holder] = true
    elseif not rawequal(get_metatable(holder), write.after) then
      missed["a metatable"] = true
    end
  end
  for _, write in next, effects.cells do
    local _, live = get_upvalue(write.holder, write.index)
    if is_same(live, write.before) then
      set_upvalue(write.holder, write.index, write.after)
    elseif not (saved and is_same(live, write.after)) then
      missed[name_of_key(write.name)] = true
    end
  end
  for name in next, effects.unplaced do
    missed[name] = true
  end
end

local function is_written(holder, key)
  for _, effects in next, prelude.effects do
    if effects.writes[holder] and effects.writes[holder][key] then return true end
  end
  return false
end

-- A patch that sets a value back to its own file's default has left no trace. It shows as a write that the
-- saved world has and this process lacks, under a name that the patched source sets.
local function apply_untraced(world, file, missed)
  local initializers = world.files[file].initializers
  for holder in next, world.amended do
    local defaults = owners[holder] ~= prelude.records[file] and amended[holder] and own_defaults(holder)
    for key, value in next, defaults or NONE do
      local may_be_set = initializers[key] and not IS_OBJECT[type(value)]
      if may_be_set and not is_same(amended[holder][key], value) and not is_written(holder, key) then
        local write = { before = value, after = value }
        if not write_entry(holder, key, write, true, world.literals[file]) then
          missed[name_of_key(key)] = true
        end
      end
    end
  end
end

local function describe(file, missed)
  local names = {}
  for name in next, missed do
    names[#names + 1] = name
  end
  sort(names)
  local listed = concat(names, ", ", 1, #names < MOST_NAMES and #names or MOST_NAMES)
  return "the Lua file '"
    .. prelude.records[file].name
    .. "' is new or patched, and the saved world may lack what its top-level code writes to other files: "
    .. (#names > MOST_NAMES and listed .. " and more" or listed)
end

-- The files of `new_code` have been merged. Gives a list of warnings, one for each file at most.
function prelude.apply_missed_effects(world, new_code, saved, staying)
  local files = {}
  for file in next, new_code do
    files[#files + 1] = file
  end
  local function order_of(file)
    return prelude.effects[file] and prelude.effects[file].order or -file
  end
  sort(files, function(a, b)
    return order_of(a) < order_of(b)
  end)

  local warnings = {}
  for index = 1, #files do
    local file, missed = files[index], {}
    if saved[file] then apply_untraced(world, file, missed) end
    if prelude.effects[file] then
      apply(prelude.effects[file], saved[file], world.literals[file], staying, missed)
    end
    if next(missed) then warnings[#warnings + 1] = describe(file, missed) end
  end
  return warnings
end
