-- Keeps a copy of each table of Lua's library and of the engine's, as it is without the scripts. A saved
-- world has only what they have changed in those, and knows what else is in them by name.
local prelude = ...

local next, type, rawget, rawequal = next, type, rawget, rawequal
local get_metatable = debug.getmetatable
local gmatch = string.gmatch
local is_lua_function = prelude.is_lua_function

-- For the parts of the prelude that run later.
prelude.environment = _ENV

-- The entries of each built-in table, and its metatable.
local baselines = {}
local baseline_metatables = {}
prelude.baselines = baselines
prelude.baseline_metatables = baseline_metatables

-- No script has had the value yet. Such tables are never deep.
local function note_built_in(value)
  if type(value) ~= "table" or baselines[value] then return end
  baselines[value] = prelude.copy_entries(value)
  baseline_metatables[value] = get_metatable(value)
  note_built_in(get_metatable(value))
  for _, entry in next, value do
    note_built_in(entry)
  end
end
prelude.note_built_in = note_built_in

-- Plait has set or removed an entry.
local function note_entry(holder, key)
  if not baselines[holder] then return end
  baselines[holder][key] = rawget(holder, key)
  note_built_in(rawget(holder, key))
  prelude.built_in_index = nil
end
prelude.note_built_in_entry = note_entry

-- A name that is one of Lua's keywords has a second spelling.
local function note_declared_entry(holder, key)
  note_entry(holder, key)
  if rawequal(rawget(holder, key .. "_"), rawget(holder, key)) then note_entry(holder, key .. "_") end
end

-- A script may have made the table first, so nothing in it is taken for the engine's but its metamethods.
local function note_namespace(namespace)
  baselines[namespace] = baselines[namespace] or {}
  local metatable = get_metatable(namespace)
  for key, value in next, metatable or {} do
    if type(value) == "function" and not is_lua_function(value) then
      baselines[metatable] = baselines[metatable] or {}
      baselines[metatable][key] = value
      baseline_metatables[namespace] = metatable
    end
  end
end

-- The engine has declared something with this dotted name.
function prelude.note_declared(name)
  local holder = prelude.globals
  for key, dot in gmatch(name, "([^.]+)(%.?)") do
    local value = rawget(holder, key)
    local is_namespace = type(value) == "table" and prelude.shared[value]
    if is_namespace then note_namespace(value) end
    if is_namespace or dot == "" then note_declared_entry(holder, key) end
    if not is_namespace then return end
    holder = value
  end
end
