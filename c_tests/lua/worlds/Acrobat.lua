-- Its task stops in every kind of place that Lua has. Each act checks what it finds when it goes on.
-- Reading World.Halt pauses the task, which then stops at its next safepoint.
local Acrobat = { acts = 0 }
local wait = plait.wait

-- Its caller goes on only to be preempted, in the middle of whatever it was doing.
local function late(...)
  wait()
  local _ = World.Halt
  return ...
end

local slow = {}
for _, name in ipairs({ "add", "mul", "shl", "unm", "bnot", "len", "index", "call" }) do
  slow["__" .. name] = function()
    return late(7)
  end
end
function slow.__lt(a, b)
  return late(type(a) == "table" and type(b) == "number")
end
function slow.__eq()
  return late(true)
end
function slow.__concat(a, b)
  return late(type(a) == "table" and "<" .. b or a .. ">")
end
function slow.__newindex(self, key, value)
  rawset(self, key, late(value))
end

local function new_slow()
  return setmetatable({}, slow)
end

local function closer(log, name)
  return setmetatable({}, {
    __close = function(_, cause)
      late()
      log[#log + 1] = name .. (cause or "")
    end,
  })
end

local function joined(...)
  local parts = table.pack(...)
  for index = 1, parts.n do
    parts[index] = tostring(parts[index])
  end
  return table.concat(parts, " ")
end

local acts = {}

function acts.metamethods()
  local it, one = new_slow(), 1
  local found = joined(one + 1, it + one, 2 * it, it << 1, -it, ~it, #it, it.x, it[1], it[one], it(), one + 2)
  assert(found == "2 7 7 7 7 7 7 7 7 7 7 3", found)
  assert(joined(it < 1, 1 < it, it <= 2.5, 2.5 <= it, it == new_slow()) == "true false true false true")
  assert("a" .. "b" .. it .. "c" .. one .. it == "ab<c1>")
  it.a, it[2], it[one] = joined(1), { one }, 3
  assert(it.a == "1" and it[2][1] == 1 and it[1] == 3)

  local proxy = setmetatable({}, {
    __index = function()
      return late(joined)
    end,
  })
  assert(proxy:method(one, 2):match(" 1 2$"))
end

function acts.open_values()
  assert(joined(0, pcall(late, 1, nil, 3)) == "0 true 1 nil 3")
  local list = { "a", { late(1) }, name = late("n"), pcall(late, 2, 3) }
  assert(#list == 5 and list[2][1] == 1 and list.name == "n" and list[5] == 3)

  local function passes_on(first, ...)
    local count = select("#", late(...))
    return pcall(late, first, count, ...)
  end
  assert(joined(passes_on("a", nil, "c", nil)) == "true a 3 nil c nil")
  local _ = World.Halt
  local reader = (function(first, ...)
    return function()
      return first
    end
  end)(1, 2)
  assert(late(reader)() == 1)
  assert(select("#", pcall(late, table.unpack({}, 1, 300))) == 301)
  assert(joined(5, World.Rest(1, 2)) == "5 1 2")
  assert((select(2, pcall(late, false)) or late(4)) == 4)
end

function acts.numeric_loops()
  local sum = 0
  for index = 10, 1, -4 do
    for part = 0.5, 1.25, 0.5 do
      sum = sum + index * part + World.Halt
    end
    wait()
  end
  local count = 0
  ::again::
  count = count + 1 + World.Halt
  if count < 3 then goto again end
  repeat
    local done = late(count == 4)
    count = count + 1
  until done
  assert(sum == 27 and count == 5)
end

function acts.generic_loops()
  local stock, sum = { 1, 2, ore = 4, gold = 8, [true] = 16, [2.5] = 32, [vec2(1, 2)] = 64, ["$a"] = 128 }, 0
  for key, value in pairs(stock) do
    if value % 3 == 1 then stock[key] = nil end
    sum = sum + late(value)
  end
  assert(sum == 255 and stock["$a"] == 128)

  local text = ""
  for _, letter in ipairs({ "a", "b" }) do
    for word, digit in ("x1 y2"):gmatch("(%a*)(%d?)") do
      text = text .. late(letter) .. word .. digit
    end
  end
  for _, code in utf8.codes("蛇é") do
    text = text .. utf8.char(late(code))
  end
  local function step(_, last)
    return late(last < 2 and last + 1 or nil, "v")
  end
  local lazy = setmetatable({}, {
    __pairs = function()
      return late(step, nil, 0)
    end,
  })
  for index, value in pairs(lazy) do
    text = text .. index .. value
  end
  assert(text == "ax1ay2bx1by2蛇é1v2v", text)
end

function acts.upvalues()
  local count = 0
  local function add()
    count = count + 1
  end
  local readers = {}
  for index = 1, 3 do
    readers[index] = function()
      return index + count
    end
    late(add())
    count = count + 10
  end
  assert(count == 33 and readers[1]() == 34 and readers[3]() == 36)
end

function acts.errors()
  local function fails()
    late()
    error({ code = 5 })
  end
  local is_fine, cause = xpcall(function()
    assert(select(2, pcall(fails)).code == 5)
    fails()
  end, function(raised)
    return raised.code + 1
  end)
  assert(not is_fine and cause == 6)
end

function acts.closing()
  local log = {}
  do
    local _ <close> = closer(log, "a")
    local _ <close> = closer(log, "b")
    wait()
  end
  local function returns(...)
    local _ <close> = closer(log, "c")
    local _ <close> = closer(log, "d")
    if ... then return 0, ... end
    return log, 9
  end
  assert(joined(returns(1, 2)) == "0 1 2" and select(2, returns()) == 9)
  assert(select(
    2,
    pcall(function()
      local _ <close> = closer(log, "e")
      local _ <close> = closer(log, "f")
      error("!", 0)
    end)
  ) == "!")
  for _ in next, { 1 }, nil, closer(log, "g") do
    local _ <close> = closer(log, "h")
    break
  end
  local is_first = true
  ::again::
  local _ <close> = is_first and closer(log, "i") or nil
  if is_first then
    is_first = false
    goto again
  end
  assert(table.concat(log) == "badcdcf!e!hgi", table.concat(log))
end

function acts.coroutines()
  local counter = coroutine.wrap(function(count)
    local inner = coroutine.create(function()
      while true do
        count = count + coroutine.yield(late(count))
      end
    end)
    while true do
      coroutine.yield(select(2, coroutine.resume(inner, 5)))
    end
  end)
  local unstarted, dead = coroutine.create(joined), coroutine.create(joined)
  coroutine.resume(dead)
  local has_closed = false
  local failed = coroutine.create(function()
    local _ <close> = setmetatable({}, {
      __close = function()
        has_closed = true
      end,
    })
    error("lost", 0)
  end)
  coroutine.resume(failed)

  assert(counter(1) == 1 and late(counter()) == 6 and counter() == 11)
  coroutine.yield()
  assert(joined(coroutine.resume(unstarted, 1)) == "true 1" and coroutine.status(dead) == "dead")
  assert(joined(coroutine.close(failed)) == "false lost" and has_closed)
end

function acts.waits()
  local sum = 0
  local task = plait.start(function(a, b)
    plait.wait_unscaled(0.5)
    sum = a + b
  end, 1, 2)
  plait.wait_for(task)
  local _ = World.Halt
  assert(plait.shared({ sum })[1] == 3)
end

function acts.engine(self)
  local sensor = self:GetComponent("Sensor")
  local ray, aimed, fixed, rays = sensor.Fan.Rays[2], sensor.Aim, World.Aim.Rays, sensor.Fan.Rays
  local turn, push = quat(0, 1, 0, 0), sensor.Push
  wait()
  ray.Length, aimed.Hits, fixed[1].Length = 2, 3, 4
  assert(sensor.Fan.Rays[2].Length == 2 and World.Aim.Hits == 3 and World.Aim.Rays[1].Length == 4)
  assert(#rays == 2 and turn == quat(0, 1, 0, 0) and push(sensor, 6) == 1)
  World.Path[1] = late(5)
  assert(World.Path[1] == 5)

  local seen, names = {}, ""
  for entity, found in plait.each("Sensor") do
    seen[found] = late(entity)
  end
  for entity, found in plait.each("Sensor") do
    assert(seen[found] == entity)
  end
  for name in pairs(Ray(1)) do
    names = names .. late(name)
  end
  assert(names == "LengthTarget")
end

function acts.loaded_text()
  local counter =
    load("local count = ... return function() plait.wait() count = count + 1 return count end")(3)
  assert(counter() == 4 and counter() == 5)
end

function Acrobat:Perform()
  local names = {}
  for name in pairs(acts) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    acts[name](self)
    self.acts = self.acts + 1
  end
  self.is_done = self.acts == #names
end

function Acrobat:OnCreate()
  self.task = plait.start(self.Perform, self)
end

function Acrobat:OnUpdate()
  plait.resume(self.task)
  self.roll = math.random(1000)
end

return Acrobat
