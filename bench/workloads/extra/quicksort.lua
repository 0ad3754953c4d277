-- Sorting by hand.
local N = 8
local floor = math.floor

local function quicksort(a, low, high)
  if low >= high then return end
  local pivot, i, j = a[floor((low + high) / 2)], low, high
  while i <= j do
    while a[i] < pivot do
      i = i + 1
    end
    while a[j] > pivot do
      j = j - 1
    end
    if i <= j then
      a[i], a[j] = a[j], a[i]
      i, j = i + 1, j - 1
    end
  end
  quicksort(a, low, j)
  quicksort(a, i, high)
end

local seed, total = 3, 0
for _ = 1, N do
  local a = {}
  for i = 1, 100000 do
    seed = seed * 16807 % 2147483647
    a[i] = seed % 1000000
  end
  quicksort(a, 1, #a)
  total = total + a[50001]
end
print(total)
