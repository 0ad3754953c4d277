-- A queue of records, and a table with int keys: breadth-first search through a maze.
local N, W = 40, 150
local DX, DY = { 1, -1, 0, 0 }, { 0, 0, 1, -1 }

local function enqueue(queue, item)
  queue.items[queue.tail] = item
  queue.tail = queue.tail + 1
end

local function dequeue(queue)
  local item = queue.items[queue.head]
  queue.items[queue.head] = nil
  queue.head = queue.head + 1
  return item
end

local function search(walls)
  local queue, seen, total = { items = {}, head = 1, tail = 1 }, {}, 0
  enqueue(queue, { x = math.floor(W / 2), y = math.floor(W / 2), steps = 0 })
  while queue.head < queue.tail do
    local at = dequeue(queue)
    total = total + at.steps
    for way = 1, 4 do
      local x, y = at.x + DX[way], at.y + DY[way]
      if not (x < 0 or y < 0 or x >= W or y >= W or walls[y * W + x + 1] or seen[x * 1000 + y]) then
        seen[x * 1000 + y] = true
        enqueue(queue, { x = x, y = y, steps = at.steps + 1 })
      end
    end
  end
  return total
end

local seed, total = 13, 0
for _ = 1, N do
  local walls = {}
  for i = 1, W * W do
    seed = seed * 16807 % 2147483647
    walls[i] = seed % 5 == 0
  end
  total = total + search(walls)
end
print(total)
