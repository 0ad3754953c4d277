-- Merges the new version of a file into the live one. Tables and captured locals keep their identity, so all that
-- refers to them sees the new code; each value is the author's new one unless the game has changed the old one.
local core = ...
local next, type, rawget, rawset, rawlen, rawequal = next, type, rawget, rawset, rawlen, rawequal
local get_metatable, set_metatable, number_type, sub =
  debug.getmetatable, debug.setmetatable, math.type, string.sub
local get_upvalue, set_upvalue, join_upvalues = debug.getupvalue, debug.setupvalue, debug.upvaluejoin
local same, globals = core.same, core.globals

-- The cells of a record whose name no other cell has.
local function uniquely_named(record)
  local by_name = {}
  for _, cell in next, record.cells do
    by_name[cell.name] = by_name[cell.name] == nil and cell
  end
  return by_name
end

-- Walks two records side by side. Returns the old table or cell that each new one stands for, and the new
-- function that replaces each old one.
local function match(old, new)
  local kept, replaced, taken, pending, count = {}, {}, {}, {}, 0

  local function pair(before, after)
    if before == nil or after == nil or taken[before] then return end
    if old.tables[before] and new.tables[after] and not kept[after] then
      -- A table that the new version took over as it is stands only for itself.
      if (old.tables[after] or new.tables[before]) and not rawequal(before, after) then return end
      kept[after] = before
    elseif old.functions[before] and type(after) == "function" then
      if before ~= after then replaced[before] = after end
    else
      return
    end
    taken[before] = true
    pending[count + 1], pending[count + 2], count = before, after, count + 2
  end

  local function pair_cells(before, after)
    if not before or not after or taken[before] or kept[after] then return end
    taken[before], kept[after] = true, before
    pair(before.value, after.value)
  end

  local index = 0
  local function follow()
    while index < count do
      local before, after = pending[index + 1], pending[index + 2]
      index = index + 2
      if type(before) == "table" then
        local entries = old.tables[before]
        pair(old.metatables[before], new.metatables[after])
        for key, entry in next, new.tables[after] do
          pair(entries[key], entry)
        end
      elseif new.functions[after] then
        for name, cell in next, new.functions[after] do
          pair_cells(old.functions[before][name], cell)
        end
      end
    end
  end

  pair(old.value, new.value)
  for name, value in next, new.globals do
    pair(old.globals[name], value)
  end
  follow()
  -- A local that has moved from one function to another is known by its name.
  local named = uniquely_named(old)
  for name, cell in next, uniquely_named(new) do
    pair_cells(named[name], cell)
  end
  follow()
  return kept, replaced
end

-- Edits `live`, which began as `old`, to be as `new` wherever the game has not changed it.
local function merge_entries(live, old, new)
  local resized = rawlen(live) ~= rawlen(old)
  for key, value in next, new do
    local before = old[key]
    local is_new_code = before == nil
      and (type(value) == "function" or type(key) == "string" and sub(key, 1, 2) == "__")
    if
      (is_new_code or same(rawget(live, key), before)) and not (resized and number_type(key) == "integer")
    then
      rawset(live, key, value)
    end
  end
  for key, before in next, old do
    if
      new[key] == nil
      and same(rawget(live, key), before)
      and not (resized and number_type(key) == "integer")
    then
      rawset(live, key, nil)
    end
  end
end

-- The new version's table has been merged into `live`, but top-level code may have handed it to another file.
local function retire(twin, live, entries, is_code)
  if is_code then
    for key in next, twin do
      rawset(twin, key, type(key) == "string" and sub(key, 1, 2) == "__" and entries[key] or nil)
    end
    set_metatable(twin, {
      __index = live,
      __newindex = live,
      __pairs = function()
        return next, live
      end,
      __len = function()
        return #live
      end,
    })
  elseif get_metatable(twin) and rawget(get_metatable(twin), "__gc") then
    set_metatable(twin, nil)
  end
end

-- Returns the record of the merged file, and the new function for each old one.
function core.merge(old, new)
  local kept, replaced = match(old, new)
  local merged = { tables = {}, metatables = {}, code = {}, functions = {}, cells = {} }

  local function translate(entries)
    local result = {}
    for key, value in next, entries do
      result[kept[key] or key] = kept[value] or value
    end
    return result
  end

  for item, entries in next, new.tables do
    local live, metatable = kept[item] or item, kept[new.metatables[item]] or new.metatables[item]
    local translated = translate(entries)
    if rawequal(live, item) then
      for key, value in next, entries do
        if kept[key] then rawset(item, key, nil) end
        if kept[key] or kept[value] then rawset(item, kept[key] or key, kept[value] or value) end
      end
      set_metatable(item, metatable)
    else
      merge_entries(live, old.tables[live], translated)
      if rawequal(get_metatable(live), old.metatables[live]) then set_metatable(live, metatable) end
      retire(item, live, translated, new.code[item])
    end
    core.replace_functions(live, replaced)
    merged.tables[live], merged.metatables[live], merged.code[live] = translated, metatable, new.code[item]
  end

  local cells = {}
  for _, cell in next, new.cells do
    local default, live = kept[cell.value] or cell.value, kept[cell] or cell
    local _, value = get_upvalue(live.holder, live.index)
    if same(value, live.value) then value = default end
    value = replaced[value] or value
    set_upvalue(live.holder, live.index, value)
    set_upvalue(cell.holder, cell.index, value) -- for closures that the survey did not find
    cells[cell] =
      { id = live.id, name = cell.name, value = default, holder = live.holder, index = live.index }
    merged.cells[live.id] = cells[cell]
  end
  for item, by_name in next, new.functions do
    local joined = {}
    for index = 1, 255 do
      local name = get_upvalue(item, index)
      if not name then break end
      local cell = cells[by_name[name]]
      if cell then
        join_upvalues(item, index, cell.holder, cell.index)
        joined[name], cell.holder, cell.index = cell, item, index -- lets go of the old function
      end
    end
    merged.functions[item] = joined
  end

  merged.value, merged.globals = kept[new.value] or new.value, translate(new.globals)
  merge_entries(globals, old.globals, merged.globals)
  return merged, replaced
end
