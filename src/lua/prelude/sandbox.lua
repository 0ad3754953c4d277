-- What scripts see of the standard libraries, as the engine's options allow.
local prelude = ...

local next, type, rawget, rawset = next, type, rawget, rawset
local error = error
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

-- Scripts get a copy of this library, so that the prelude's stays whole.
local script_debug = {}
local optional_debug_names = {}
for name, value in next, debug do
  script_debug[name] = value
  if name ~= "traceback" then optional_debug_names[#optional_debug_names + 1] = name end
end
globals.debug = script_debug
loaded.debug = script_debug
prelude.share(script_debug)

-- The two searchers for C modules keep their places in the list, which scripts may have added to.
local are_c_modules_allowed = false
for index = 3, 4 do
  local search = searchers[index]
  searchers[index] = function(name)
    if are_c_modules_allowed then return search(name) end
  end
end

-- Takes the keys of some fields by their table, and hides those fields. Returns a function that shows them or
-- hides them again. A hidden field holds `placeholder`.
local function optional(keys_by_table, placeholder)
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
      rawset(field.holder, field.key, is_allowed and field.value or placeholder)
      prelude.note_built_in_entry(field.holder, field.key)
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
local allow_debug = optional({ [script_debug] = optional_debug_names })
local allow_loadlib = optional({ [package] = { "loadlib" } })
local allow_c_path = optional({ [package] = { "cpath" } }, "")

function prelude.configure(io, execute, debug, c_modules)
  allow_io(io)
  allow_execute(execute)
  allow_debug(debug)
  allow_loadlib(c_modules)
  allow_c_path(c_modules)
  are_c_modules_allowed = c_modules
end

prelude.seed_random = math.randomseed

prelude.note_built_in(globals)
prelude.note_built_in(debug.getmetatable(""))
prelude.note_built_in(prelude.LISTENERS)
