-- What scripts see of the standard libraries, as the engine's options allow.
local prelude = ...

local next, type, rawget, rawset = next, type, rawget, rawset
local assert, error, loadfile = assert, error, loadfile
local globals = prelude.globals
local loaded = package.loaded
local searchers = package.searchers

-- Keeps instances from ever getting a copy of a table. The count is too large for any unload to bring to
-- zero.
function prelude.share(library)
  prelude.shared[library] = math.maxinteger // 2
end

for _, value in next, globals do
  if type(value) == "table" then prelude.share(value) end
end
prelude.share(loaded)

function os.exit()
  error("os.exit is not available: a script cannot end the game", 2)
end
os.setlocale = nil -- the locale is the engine's

-- As `load` does, these refuse precompiled chunks.
function globals.loadfile(path, _, ...)
  return loadfile(path, "t", ...)
end

function globals.dofile(path)
  return assert(loadfile(path, "t"))()
end

-- Plait finds Lua files itself; what is left is package.preload, and the two searchers for C modules.
table.remove(searchers, 2)
package.path = nil

-- Takes the keys of some fields by their table, and hides those fields. Returns a function that shows them or
-- hides them again.
local function optional(keys_by_table)
  local fields = {}
  for holder, keys in next, keys_by_table do
    for _, key in next, keys do
      fields[#fields + 1] = { holder = holder, key = key, value = rawget(holder, key) }
    end
  end

  local are_shown = true
  local function allow(is_allowed)
    if is_allowed == are_shown then return end
    are_shown = is_allowed
    for _, field in next, fields do
      rawset(field.holder, field.key, is_allowed and field.value or nil)
    end
  end

  allow(false)
  return allow
end

local allow_io = optional({
  [globals] = { "io", "loadfile", "dofile" },
  [loaded] = { "io" },
  [os] = { "remove", "rename", "tmpname" },
})
local allow_execute = optional({
  [os] = { "execute", "getenv" },
  [io] = { "popen" },
})
local allow_debug = optional({
  [globals] = { "debug" },
  [loaded] = { "debug" },
})
local allow_c_modules = optional({
  [package] = { "loadlib", "searchpath", "cpath" },
  [searchers] = { 2, 3 },
})

function prelude.configure(io, execute, debug, c_modules)
  allow_io(io)
  allow_execute(execute)
  allow_debug(debug)
  allow_c_modules(c_modules)
end

prelude.seed_random = math.randomseed

function prelude.loaded_module(name)
  return rawget(loaded, name)
end

-- For a name that is none of Plait's files. This runs script code, so it is under the limits.
function prelude.search_module(name)
  for index = 1, #searchers do
    local loader, detail = searchers[index](name)
    if type(loader) == "function" then
      local value = loader(name, detail)
      if value == nil then value = loaded[name] end
      if value == nil then value = true end
      loaded[name] = value
      return loaded[name]
    end
  end
end
