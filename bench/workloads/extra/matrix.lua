-- Float arrays: matrix products.
local N, SIZE = 12, 140

local function filled(step)
  local rows = {}
  for i = 0, SIZE - 1 do
    local row = {}
    for j = 0, SIZE - 1 do
      row[j + 1] = (i * step + j) % 7 * 0.25
    end
    rows[i + 1] = row
  end
  return rows
end

local function product(a, b)
  local c = {}
  for i = 1, SIZE do
    local row = {}
    for j = 1, SIZE do
      local sum = 0
      for k = 1, SIZE do
        sum = sum + a[i][k] * b[k][j]
      end
      row[j] = sum
    end
    c[i] = row
  end
  return c
end

local total = 0
for round = 1, N do
  total = total + product(filled(round), filled(3))[round + 1][6]
end
print(math.floor(total))
