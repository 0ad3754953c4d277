-- Three copies of each kind of work. Split.snk and Split.cs do the same.
local Split = { kind = "", total = 0 }

local function LoopFirst(turns)
  local sum = 0
  for i = 1, turns do
    sum = sum + i % 7
  end
  return sum
end

local function LoopSecond(turns)
  local sum = 0
  for i = 1, turns do
    sum = sum + i % 7
  end
  return sum
end

local function LoopThird(turns)
  local sum = 0
  for i = 1, turns do
    sum = sum + i % 7
  end
  return sum
end

local function ShortFirst(x)
  return ((x * 31 + 7) % 1009 * 17 + 3) % 2003
end

local function ShortSecond(x)
  return ((x * 31 + 7) % 1009 * 17 + 3) % 2003
end

local function ShortThird(x)
  return ((x * 31 + 7) % 1009 * 17 + 3) % 2003
end

local function TreeFirst(depth)
  if depth == 0 then return 1 end
  return TreeFirst(depth - 1) + TreeFirst(depth - 1)
end

local function TreeSecond(depth)
  if depth == 0 then return 1 end
  return TreeSecond(depth - 1) + TreeSecond(depth - 1)
end

local function TreeThird(depth)
  if depth == 0 then return 1 end
  return TreeThird(depth - 1) + TreeThird(depth - 1)
end

local function TaskFirst(self)
  while true do
    for i = 1, 200 do
      self.last = { i, i + 1 }
    end
    plait.wait()
  end
end

local function TaskSecond(self)
  while true do
    for i = 1, 200 do
      self.last = { i, i + 1 }
    end
    plait.wait()
  end
end

local function TaskThird(self)
  while true do
    for i = 1, 200 do
      self.last = { i, i + 1 }
    end
    plait.wait()
  end
end

function Split:StartTasks()
  for _ = 1, 7 do
    plait.start(TaskFirst, self)
  end
  for _ = 1, 2 do
    plait.start(TaskSecond, self)
  end
  plait.start(TaskThird, self)
end

function Split:OnUpdate(dt)
  if self.kind == "Loop" then
    self.total = LoopFirst(70000) + LoopSecond(20000) + LoopThird(10000)
  elseif self.kind == "Short" then
    local x = self.total
    for _ = 1, 2000 do
      x = ShortFirst(ShortFirst(ShortFirst(ShortFirst(ShortFirst(ShortFirst(ShortFirst(x)))))))
      x = ShortThird(ShortSecond(ShortSecond(x)))
    end
    self.total = x
  elseif self.kind == "Tree" then
    for _ = 1, 7 do
      self.total = TreeFirst(10)
    end
    for _ = 1, 2 do
      self.total = TreeSecond(10)
    end
    self.total = TreeThird(10)
  elseif self.kind == "Host" then
    for _ = 1, 7 do
      Engine.HostFirst()
    end
    for _ = 1, 2 do
      Engine.HostSecond()
    end
    Engine.HostThird()
  end
end

return Split
