-- Joins Lua's `require` and `package` to the runtime's files. scripts/require.rs finds and runs those.
--
-- `require` is Lua's own, with Plait's searcher in the place of the one that reads Lua files. Unlike the rest
-- of the prelude, what it calls here is under the limits, and may run script code.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local is_same = prelude.is_same
local shared = prelude.shared
local find_module, load_module, use_module = prelude.find_module, prelude.load_module, prelude.use_module
local package = package
local loaded, preload = package.loaded, package.preload

-- By a module's name: the `file` that it came from, and the `value` that package.loaded was to get.
local origins = {}
-- By file: the set of the names whose origin it has been.
local names_of = {}
-- The set of files that put their value in package.loaded themselves.
local self_storing = {}
-- By the name of each file that is running: its table, once it has stored that and another module has been
-- given it; until then false.
local lent = {}

prelude.module_origins = origins
prelude.module_names = names_of
prelude.self_storing = self_storing

local function set_origin(name, file, value)
  origins[name] = { file = file, value = value }
  names_of[file] = names_of[file] or {}
  names_of[file][name] = true
end

-- The file whose value package.loaded has under a name, unless a script has put something else there.
local function file_in_use(name)
  local origin = origins[name]
  if origin and origin.value and is_same(rawget(loaded, name), origin.value) then return origin.file end
end

-- A table that is shared does not become part of the record of the module that is given it.
local function lend(name, value)
  if lent[name] ~= false or type(value) ~= "table" then return end
  lent[name] = value
  shared[value] = (shared[value] or 0) + 1
end

local function end_loan(name)
  local value = lent[name]
  lent[name] = nil
  if value then shared[value] = shared[value] > 1 and shared[value] - 1 or nil end
end

package.path = "?.lua;?/init.lua"
package.searchpath = prelude.search_path

package.searchers[2] = function(name)
  local file, path_or_reasons = find_module(name)
  if not file then return path_or_reasons end
  if type(file) == "function" then return file, path_or_reasons end

  local function loader(given_name, given_path)
    if type(given_name) ~= "string" then given_name = name end
    if type(given_path) ~= "string" then given_path = path_or_reasons end
    local value = load_module(file, given_name, given_path, not rawget(loaded, given_name))
    set_origin(given_name, file, value)
    return value
  end
  return loader, path_or_reasons
end

-- Plait must hear of a `require` even if package.loaded has the answer. The caller is then known to depend on
-- the file, the file may have an edit to run first, and the caller's folder may have a module of that name.
prelude.globals.require = prelude.make_require(package, require, function(name)
  local file = file_in_use(name)
  local value = rawget(loaded, name)
  if file then return use_module(file, name, value) end
  if not value then return end
  lend(name, value)
  return value
end, prelude.note_module)

function prelude.module_path()
  return rawget(package, "path")
end

-- A file is about to run under `name`. Gives what package.loaded has for that so far.
function prelude.begin_module(name)
  lent[name] = false
  return rawget(loaded, name)
end

-- Whether `require` would need no file for a name.
function prelude.has_module(name)
  return rawget(loaded, name) or rawget(preload, name)
end

-- A file has run under `name`, and returned `value`. `before` is what package.loaded had until then. Gives
-- the file's value, which it may have stored there instead.
function prelude.value_of_module(value, file, name, before)
  end_loan(name)
  local stored = rawget(loaded, name)
  if not is_same(stored, before) and (value == nil or rawequal(value, stored)) then
    self_storing[file] = true
    set_origin(name, file, stored)
  end
  if value == nil and self_storing[file] and file_in_use(name) == file then return stored end
  return value
end

-- A file has failed, perhaps after it stored its value.
function prelude.restore_module(name, before)
  end_loan(name)
  rawset(loaded, name, before)
end

-- A file has a new value, or with nil is gone.
function prelude.update_module(file, value)
  for name in next, names_of[file] or {} do
    if file_in_use(name) == file then
      rawset(loaded, name, value)
      origins[name].value = value
    end
  end
end
