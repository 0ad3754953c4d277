-- Names for what built_ins.lua has copied, and puts those tables back as a saved world has them.
--
-- A name is the shortest path from the globals, as `string.format` is. Saved worlds store these. A function
-- that the options hide has none, so no file can bring it in.
local prelude, tools = ...

local next, type, tostring, rawset = next, type, tostring, rawset
local set_metatable = debug.setmetatable
local sort = table.sort
local baselines = prelude.baselines
local baseline_metatables = prelude.baseline_metatables

local HAS_A_NAME = { table = true, ["function"] = true, userdata = true, thread = true }

-- What no global leads to.
local function hidden_values(main_thread)
  return {
    ["(string metatable)"] = debug.getmetatable(""),
    ["(listeners)"] = prelude.LISTENERS,
    ["(main thread)"] = main_thread,
    ["(ipairs step)"] = prelude.ipairs_step,
    ["(utf8 step)"] = utf8.codes(""),
    ["(lax utf8 step)"] = utf8.codes("", true),
    ["(query step)"] = tools.get_query_step(),
    ["(field step)"] = tools.field_step,
    ["(is struct)"] = prelude.is_struct,
  }
end

local function add(index, name, value)
  if not HAS_A_NAME[type(value)] or (type(value) == "table" and not baselines[value]) then return end
  index.by_name[name] = value
  if index.names[value] then return end
  index.names[value] = name
  if type(value) == "table" then index.tables[#index.tables + 1] = value end
end

local function add_entries(index, prefix, entries)
  local steps, by_step = {}, {}
  for key, value in next, entries do
    if not HAS_A_NAME[type(key)] then
      steps[#steps + 1] = tostring(key)
      by_step[tostring(key)] = value
    end
  end
  sort(steps)
  for _, step in ipairs(steps) do
    add(index, prefix .. step, by_step[step])
  end
end

-- Gives the `names` by value, the values `by_name`, and the list of the `tables`.
function prelude.index_built_ins(main_thread)
  if prelude.built_in_index then return prelude.built_in_index end
  local index = { names = {}, by_name = {}, tables = {} }
  add(index, "_G", prelude.globals)
  add_entries(index, "", hidden_values(main_thread))

  -- The list grows while it is walked.
  for position, item in ipairs(index.tables) do
    local prefix = position == 1 and "" or index.names[item] .. "."
    add_entries(index, prefix, baselines[item])
    add(index, prefix .. "(metatable)", baseline_metatables[item])
  end

  -- Whether each is the same function as its like in `plait` is up to the compiler of Rust.
  index.names[prelude.built_in_methods.GetComponent] = "plait.get_component"
  index.names[prelude.built_in_methods.HasComponent] = "plait.has_component"
  prelude.built_in_index = index
  return index
end

local NO_CHANGES = { keys = {}, values = {} }

-- `changes` has the list of the `keys` that differ, their `values`, and the `metatable` if that differs.
local function restore_table(item, changes)
  local baseline = baselines[item]

  -- The keys from the first that a script has added come after all others, as they did when they were saved.
  local is_changed, is_moved = {}, {}
  local has_added = false
  for _, key in ipairs(changes.keys) do
    has_added = has_added or baseline[key] == nil
    is_changed[key] = true
    is_moved[key] = has_added
  end

  tools.clear(item)
  for key, value in next, baseline do
    if is_changed[key] then value = changes.values[key] end
    if not is_moved[key] then rawset(item, key, value) end
  end
  for _, key in ipairs(changes.keys) do
    if is_moved[key] then rawset(item, key, changes.values[key]) end
  end

  local metatable = changes.metatable
  if metatable == nil then metatable = baseline_metatables[item] end
  set_metatable(item, type(metatable) == "table" and metatable or nil)
end

function prelude.restore_built_ins(changes_by_table)
  for item in next, baselines do
    restore_table(item, changes_by_table[item] or NO_CHANGES)
  end
end
