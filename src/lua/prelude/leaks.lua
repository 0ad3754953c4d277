-- Finds the variable that holds a leak, and empties it. Rust knows a sample of the blocks that the leaker has
-- allocated; this looks for the innermost table or variable with a name that keeps enough of them alive.
local prelude = ...

local next, type, rawget, rawset = next, type, rawget, rawset
local concat = table.concat
local get_upvalue = debug.getupvalue
local set_upvalue = debug.setupvalue
local upvalue_id = debug.upvalueid
local MOST_UPVALUES = prelude.MOST_UPVALUES
local globals = prelude.globals
local instances = prelude.instances
local is_metamethod_name = prelude.is_metamethod_name
local owners = prelude.owners
local shared = prelude.shared

-- Names are followed this deep. What lies below counts as part of the last table that was reached by name.
local LONGEST_PATH = 12

local HOLDS_VALUES = { table = true, ["function"] = true }
local IS_ALLOCATED = { table = true, ["function"] = true, string = true, userdata = true, thread = true }

-- The state of the search that is under way.
local weigh -- Rust's function that says how many bytes of the leak a value is by itself
local enough -- how many bytes a variable must hold to be emptied
local seen -- the set of tables and functions that have been looked into
local roots -- the list of those that wait to be searched by themselves
local is_instance -- the set of all instances
local path -- the list of the names that lead to where the search is
local emptied -- the name of the variable that has been emptied, which ends the search

-- What top-level code left in a table, if it made it, and whether any of that is a function.
local function defaults_of(item)
  local record = owners[item]
  if not record then return nil end
  return record.tables[item], record.code[item]
end

-- Such a value is part of the program, whoever refers to it. It is searched by itself.
local function is_root(item)
  if type(item) == "function" then return owners[item] ~= nil end
  local _, has_code = defaults_of(item)
  return has_code or shared[item] or is_instance[item]
end

-- Such a table is one of a chain, all of which leak together, so no inner one is worth naming.
local function is_linked_list(item)
  for key, link in next, item do
    local may_be_link = type(key) == "string" and key ~= "__index" and type(link) == "table"
    if may_be_link and type(rawget(link, key)) == "table" then return true end
  end
  return false
end

-- How much of the leak a value keeps alive. It stops counting at `enough`.
local function weigh_whole(start)
  local pending = {}
  local count = 0
  local total = 0

  local function add(value)
    local kind = type(value)
    if not IS_ALLOCATED[kind] or seen[value] then return end
    if HOLDS_VALUES[kind] and is_root(value) then
      roots[#roots + 1] = value
      return
    end

    total = total + weigh(value)
    if HOLDS_VALUES[kind] then
      count = count + 1
      pending[count] = value
    end
  end

  add(start)
  while count > 0 and total < enough do
    local item = pending[count]
    count = count - 1
    if not seen[item] then
      seen[item] = true
      if type(item) == "table" then
        for key, value in next, item do
          add(key)
          add(value)
          if total >= enough then break end
        end
      else
        for index = 1, MOST_UPVALUES do
          local name, value = get_upvalue(item, index)
          if not name then break end
          add(value)
        end
      end
    end
  end
  return total
end

-- Takes out what the game has added. A table of data also gets its first values back, such as a queue's ends.
local function restore(item)
  local defaults, has_code = defaults_of(item)
  defaults = defaults or {}
  for key, value in next, item do
    local is_named_function = type(key) == "string" and type(value) == "function"
    local is_code = has_code and (is_named_function or is_metamethod_name(key))
    if defaults[key] == nil and not is_code then rawset(item, key, nil) end
  end

  if not has_code then
    for key, value in next, defaults do
      rawset(item, key, value)
    end
  end
  prelude.shrink(item)
end

local function name_leak(first, last)
  emptied = concat(path, ".", first, last)
end

-- What a variable that must be reset as a whole is set to. A string stays one, for the code that adds to it.
local function value_after_reset(value, default)
  if default == nil and type(value) == "string" then return "" end
  return default
end

local search

-- Looks into a variable, whose name goes at `last` in a path that starts at `first`. Gives how much of the
-- leak it holds, and whether it must be reset as a whole, since it holds no table that could be emptied.
local function search_variable(name, value, first, last)
  local kind = type(value)
  path[last] = name
  if HOLDS_VALUES[kind] and not seen[value] and last < LONGEST_PATH then
    local is_chain = kind == "table" and not owners[value] and not is_root(value) and is_linked_list(value)
    if not is_chain and (kind == "table" or owners[value]) then return search(value, first, last), false end
  end

  local bytes = weigh_whole(value)
  if bytes < enough then return bytes, false end
  name_leak(first, last)
  return 0, true
end

local function search_function(item, last)
  for index = 1, MOST_UPVALUES do
    local name, value = get_upvalue(item, index)
    if not name or name == "" then break end
    local _, must_reset = search_variable(name, value, last + 1, last + 1)
    if must_reset then
      local id = upvalue_id(item, index)
      local cell = owners[id] and owners[id].cells[id]
      set_upvalue(item, index, value_after_reset(value, cell and cell.value))
    end
    if emptied then break end
  end
  return 0
end

local function search_table(item, first, last)
  local defaults = defaults_of(item)
  local can_empty = defaults or not is_root(item)
  if item == globals then first = last + 1 end -- a global's name needs no prefix

  local total = weigh(item)
  for key, value in next, item do
    if type(key) == "string" then
      local bytes, must_reset = search_variable(key, value, first, last + 1)
      if must_reset then rawset(item, key, value_after_reset(value, defaults and defaults[key])) end
      total = total + bytes + weigh(key)
    else
      total = total + weigh_whole(key) + weigh_whole(value)
    end
    if emptied or (can_empty and total >= enough) then break end
  end

  if emptied or not can_empty then return 0 end
  if total >= enough then
    restore(item)
    name_leak(first, last)
  end
  return is_root(item) and 0 or total
end

-- Looks into a table or a function whose name is `path` from `first` to `last`. Gives how much of the leak it
-- holds that counts toward its holder.
function search(item, first, last)
  seen[item] = true
  if type(item) == "function" then return search_function(item, last) end
  return search_table(item, first, last)
end

local function search_root(item, name)
  if emptied or not HOLDS_VALUES[type(item)] or seen[item] then return end
  path[1] = name
  search(item, 1, 1)
end

-- Empties one variable that holds at least `threshold` bytes of the leak, and gives its name. `modules` has
-- what each file returned, and the search begins with that of `file`.
function prelude.empty_leak(weigh_value, threshold, modules, file)
  weigh = weigh_value
  enough = threshold
  seen = {}
  roots = {}
  path = {}
  emptied = nil
  is_instance = {}
  for _, instance in next, instances do
    if instance then is_instance[instance] = true end
  end

  search_root(modules[file], "the file's table")
  search_root(globals, "_G")
  for _, module in next, modules do
    search_root(module, "a module")
  end
  for instance in next, is_instance do
    search_root(instance, "self")
  end
  for _, handed_out in next, prelude.functions do
    search_root(handed_out, "a function")
  end

  -- The list grows while it is searched.
  local index = 1
  while roots[index] do
    search_root(roots[index], "a table")
    index = index + 1
  end

  -- These would keep alive what the collection that follows is meant to free.
  seen = nil
  roots = nil
  is_instance = nil
  return emptied
end
