-- The built-in sort, on records with a comparison and on plain numbers.
local N = 60

local function better(a, b)
  return a.score > b.score or (a.score == b.score and a.id < b.id)
end

local seed, total = 11, 0
for _ = 1, N do
  local players, times = {}, {}
  for i = 1, 4000 do
    seed = seed * 16807 % 2147483647
    players[i] = { id = i - 1, score = seed % 1000 }
    times[i] = seed % 5003 * 0.5
  end
  table.sort(players, better)
  table.sort(times)
  total = total + players[101].id + math.floor(times[2001])
end
print(total)
