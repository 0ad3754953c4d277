-- What scripts see of the standard libraries, as the engine's options allow.
local core = ...
local next, type, rawget, rawset, error, loadfile, assert =
  next, type, rawget, rawset, error, loadfile, assert
local globals, loaded, searchers, seed_random =
  core.globals, package.loaded, package.searchers, math.randomseed

function core.share(library)
  core.shared[library] = math.maxinteger // 2
end
for _, value in next, globals do
  if type(value) == "table" then core.share(value) end
end
core.share(loaded)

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

-- Returns a function that shows or hides some fields. They start out hidden.
local function switch(places)
  local values, shown = {}, true
  local function set(on)
    if on == shown then return end
    shown = on
    for index = 1, #places, 2 do
      rawset(places[index], places[index + 1], on and values[index] or nil)
    end
  end
  for index = 1, #places, 2 do
    values[index] = rawget(places[index], places[index + 1])
  end
  set(false)
  return set
end

local allow_io = switch({
  globals,
  "io",
  loaded,
  "io",
  globals,
  "loadfile",
  globals,
  "dofile",
  os,
  "remove",
  os,
  "rename",
  os,
  "tmpname",
})
local allow_execute = switch({ os, "execute", os, "getenv", io, "popen" })
local allow_debug = switch({ globals, "debug", loaded, "debug" })
local allow_c_modules =
  switch({ package, "loadlib", package, "searchpath", package, "cpath", searchers, 2, searchers, 3 })

function core.configure(io, execute, debug, c_modules)
  allow_io(io)
  allow_execute(execute)
  allow_debug(debug)
  allow_c_modules(c_modules)
end

core.seed_random = seed_random

function core.loaded_module(name)
  return rawget(loaded, name)
end

-- For a name that is none of Plait's files. This runs script code, so it is under the limits.
function core.search_module(name)
  for index = 1, #searchers do
    local loader, detail = searchers[index](name)
    if type(loader) == "function" then
      local value = loader(name, detail)
      if value == nil then value = loaded[name] end
      loaded[name] = value == nil or value
      return loaded[name]
    end
  end
end
