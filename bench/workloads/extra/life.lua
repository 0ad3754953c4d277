-- A grid of rows: Conway's life on a torus.
local N, W = 300, 64

local function new_grid()
  local grid = {}
  for y = 1, W do
    grid[y] = {}
    for x = 1, W do
      grid[y][x] = 0
    end
  end
  return grid
end

local function neighbours(grid, x, y)
  local count = 0
  for dy = -1, 1 do
    local row = grid[(y + dy - 1) % W + 1]
    for dx = -1, 1 do
      if dx ~= 0 or dy ~= 0 then count = count + row[(x + dx - 1) % W + 1] end
    end
  end
  return count
end

local grid, next, seed, alive = new_grid(), new_grid(), 5, 0
for y = 1, W do
  for x = 1, W do
    seed = seed * 16807 % 2147483647
    grid[y][x] = seed % 3 == 0 and 1 or 0
  end
end
for _ = 1, N do
  for y = 1, W do
    for x = 1, W do
      local n = neighbours(grid, x, y)
      next[y][x] = (n == 3 or (n == 2 and grid[y][x] == 1)) and 1 or 0
      alive = alive + next[y][x]
    end
  end
  grid, next = next, grid
end
print(alive)
