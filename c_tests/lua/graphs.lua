-- Random graphs of tables for graphs.c. The same seed gives the same graph, so a second one says what the
-- first must still be like.
local Graphs = {}

local function generator(seed)
  local state = seed
  return function(count)
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 33) % count + 1
  end
end

-- As source, so that a file's text can have them too.
local PLAIN = {
  "0",
  "-7",
  "math.mininteger",
  "(1 << 53) + 1",
  "2.0",
  "0.1",
  "1 / 0",
  "true",
  "false",
  "''",
  "'$map'",
  "'门'",
  "'\\xff\\0'",
  "vec2(1, 2)",
  "vec3(0.1, 0, -3)",
}
local NAMES = { "a", "b", "next", "$ref", "_hidden", "x.y" }

-- The statements that fill the tables `n[1]` to `n[count]`. `others` are further expressions to use as
-- values.
local function statements(random, count, others)
  local function node()
    return "n[" .. random(count) .. "]"
  end
  local function value()
    local kind = random(6)
    if kind <= 3 then return node() end
    return kind == 4 and others[random(#others)] or PLAIN[random(#PLAIN)]
  end

  local lines = { "local n = {}", "for i = 1, " .. count .. " do n[i] = { id = 'node ' .. i } end" }
  for index = 1, count do
    local function set(key)
      lines[#lines + 1] = ("n[%d][%s] = %s"):format(index, key, value())
    end
    for position = 1, random(4) - 1 do
      set(position)
    end
    for _ = 1, random(4) - 1 do
      set(("%q"):format(NAMES[random(#NAMES)]))
    end
    if random(4) == 1 then set(random(2) == 1 and node() or PLAIN[random(#PLAIN - 2)]) end
    if random(3) == 1 then
      lines[#lines + 1] = ("setmetatable(n[%d], Classes[%d])"):format(index, random(2))
    end
  end
  return table.concat(lines, "\n")
end

-- A script with a graph among its defaults and one in a local. Its later versions have another number in each
-- node, and a new entry somewhere in the list of the nodes.
function Graphs.source(seed, version)
  local random = generator(seed)
  local count = random(12)
  local parts = {
    "local Classes = { { id = 'one' }, { id = 'two' } }",
    "for _, class in ipairs(Classes) do class.__index = class end",
    "local function build()",
    statements(random, count, { "Classes[1]" }),
    "for _, node in ipairs(n) do node.version = " .. version .. " end",
    version > 1 and ("table.insert(n, %d, { id = 'new' })"):format(random(count + 1)) or "",
    "return n end",
    "local constants = build()",
    "local C = { defaults = build() }",
    "function C.Parts() return constants, Classes end",
    "return C",
  }
  return table.concat(parts, "\n")
end

-- Gives an instance a graph of the game's making, which refers to its own defaults and to its file's tables.
function Graphs.play(seed, instance)
  local random = generator(-seed)
  local others = { "self", "Classes[2]", "find(constants)", "find(self.defaults)", "self.Parts" }
  local code = statements(random, random(20), others) .. "\nself.root, self.other = n[1], n[#n]"
  local function find(nodes)
    for _, node in ipairs(nodes) do
      if node.id == "node 1" then return node end
    end
  end
  local constants, Classes = instance.Parts()
  local names = { self = instance, constants = constants, Classes = Classes, find = find }
  assert(load(code, "play", "t", setmetatable(names, { __index = _G })))()
end

-- Notes each table that an instance and its file have, with its `id`.
function Graphs.hold(instance)
  local held = {}
  for _, nodes in ipairs({ instance.defaults, (instance.Parts()) }) do
    for _, node in ipairs(nodes) do
      held[node] = node.id
    end
  end
  return held
end

function Graphs.check_held(held, instance)
  local now = Graphs.hold(instance)
  for node, id in pairs(held) do
    assert(now[node] == id, id)
  end
end

local function describe_plain(value)
  return (math.type(value) or plait.type(value))
    .. " "
    .. (type(value) == "function" and "" or tostring(value))
end

-- A text that is the same for two instances just if their graphs have the same values and the same shape.
function Graphs.describe(instance)
  local constants, Classes = instance.Parts()
  local numbers = { [instance] = "self", [Classes[1]] = "class 1", [Classes[2]] = "class 2" }
  local pending = {}
  local function name(value)
    if type(value) ~= "table" then return describe_plain(value) end
    if not numbers[value] then
      pending[#pending + 1] = value
      numbers[value] = "#" .. #pending
    end
    return numbers[value]
  end

  local lines = { name(constants), name(instance.defaults), name(instance.root), name(instance.other) }
  for _, item in ipairs(pending) do
    local keys, order = {}, {}
    for key in next, item do
      keys[#keys + 1] = key
      order[key] = type(key) == "table" and "table " .. key.id or describe_plain(key)
    end
    table.sort(keys, function(a, b)
      return order[a] < order[b]
    end)

    lines[#lines + 1] = name(item) .. " of " .. name(getmetatable(item))
    for _, key in ipairs(keys) do
      lines[#lines + 1] = "  " .. name(key) .. " = " .. name(item[key])
    end
  end
  return (table.concat(lines, "\n"):gsub("[%z\128-\255]", string.byte))
end

return Graphs
