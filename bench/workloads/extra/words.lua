-- Strings: text is built, scanned by character, cut into words and counted.
local N = 60
local floor = math.floor

local syllables, seed, total = { "ka", "ri", "to", "men", "sha", "lo", "u", "dra" }, 9, 0
for _ = 1, N do
  local parts = {}
  for i = 1, 8000 do
    seed = seed * 16807 % 2147483647
    local word = ""
    for k = 0, seed % 3 do
      word = word .. syllables[floor(seed / (7 + k * 50)) % 8 + 1]
    end
    parts[i] = word
  end
  local text, counts, start = table.concat(parts, " ") .. " ", {}, 1
  for i = 1, #text do
    if text:byte(i) == 32 then
      local word = text:sub(start, i - 1)
      counts[word] = (counts[word] or 0) + 1
      if word == "kari" or word:find("dra", 1, true) == 1 then total = total + 1 end
      start = i + 1
    end
  end
  for word, count in pairs(counts) do
    total = total + #word:upper() * count
  end
end
print(total)
