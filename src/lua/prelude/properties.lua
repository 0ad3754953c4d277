-- What the Rust side of properties and arrays needs of Lua code.
local prelude = ...

local type, setmetatable = type, setmetatable
local is_struct = prelude.is_struct

-- The function by which `ipairs` takes each step.
prelude.ipairs_step = ipairs({})

-- A stand-in for the part of a property's copy that the keys in `path` lead to.
local function stand_in(holder, name, part, path)
  local function read(_, key)
    local inner = part[key]
    if type(inner) ~= "table" and not is_struct(inner) then return inner end
    path[#path + 1] = key
    return stand_in(holder, name, inner, path)
  end

  -- The property is read again, since the same statement may have assigned to another of its parts.
  local function write(_, key, value)
    local whole = holder[name]
    local target = whole
    for step = 1, #path do
      target = target[path[step]]
    end
    target[key] = value
    holder[name] = whole
  end

  return setmetatable({}, { __index = read, __newindex = write })
end

-- What a property gives in place of its copy to code that is about to assign to a part of it. That code only
-- indexes it, and then lets go of it.
function prelude.write_through(holder, name, copy)
  return stand_in(holder, name, copy, {})
end
