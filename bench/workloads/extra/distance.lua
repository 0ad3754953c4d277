-- Dynamic programming over strings: edit distances.
local N = 40
local min, byte = math.min, string.byte

local function distance(a, b)
  local above, row = {}, {}
  for j = 0, #b do
    above[j + 1], row[j + 1] = j, 0
  end
  for i = 1, #a do
    row[1] = i
    for j = 1, #b do
      row[j + 1] = min(above[j + 1] + 1, row[j] + 1, above[j] + (byte(a, i) == byte(b, j) and 0 or 1))
    end
    above, row = row, above
  end
  return above[#b + 1]
end

local seed, total, previous = 17, 0, ""
for _ = 1, N do
  local text = ""
  for _ = 1, 500 do
    seed = seed * 16807 % 2147483647
    text = text .. ("acgt"):sub(seed % 4 + 1, seed % 4 + 1)
  end
  total = total + distance(text, previous)
  previous = text
end
print(total)
