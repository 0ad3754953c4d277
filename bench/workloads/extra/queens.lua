-- Recursion that backtracks.
local N = 10
local abs = math.abs

local function is_safe(columns, row, column)
  for other = 1, row - 1 do
    local taken = columns[other]
    if taken == column or abs(taken - column) == row - other then return false end
  end
  return true
end

local function place(columns, row)
  if row > N then return 1 end
  local count = 0
  for column = 1, N do
    if is_safe(columns, row, column) then
      columns[row] = column
      count = count + place(columns, row + 1)
    end
  end
  return count
end

local total = 0
for _ = 1, 6 do
  total = total + place({}, 1)
end
print(total)
