-- Closures: map, filter and reduce with many different functions, listeners, and counters.
local N = 2500
local floor, max = math.floor, math.max

local function map(items, change)
  local results = {}
  for i = 1, #items do
    results[i] = change(items[i])
  end
  return results
end

local function filter(items, test)
  local kept = {}
  for i = 1, #items do
    if test(items[i]) then kept[#kept + 1] = items[i] end
  end
  return kept
end

local function reduce(items, combine, result)
  for i = 1, #items do
    result = combine(result, items[i])
  end
  return result
end

local function any(items, test)
  for i = 1, #items do
    if test(items[i]) then return true end
  end
  return false
end

local function counter(step)
  local count = 0
  step = step or 1
  return function()
    count = count + step
    return count
  end
end

local function compose(first, second)
  return function(x)
    return second(first(x))
  end
end

local numbers, total, heard = {}, 0, 0
for i = 1, 200 do
  numbers[i] = i - 1
end
local listeners = {
  function(x)
    heard = heard + x
  end,
  function(x)
    heard = heard - floor(x / 2)
  end,
  function()
    heard = heard + 1
  end,
}
for round = 0, N - 1 do
  local limit, next, next_even = round % 100, counter(), counter(2)
  local kept = filter(
    map(numbers, function(x)
      return x * 3 + round
    end),
    function(x)
      return x % 7 ~= 0
    end
  )
  total = total + reduce(kept, function(sum, x)
    return sum + x
  end, 0)
  local counts = map(
    filter(numbers, function(x)
      return x > limit
    end),
    function()
      return next() + next_even()
    end
  )
  total = total + reduce(counts, function(most, x)
    return max(most, x)
  end, 0)
  if any(numbers, function(x)
    return x * x == round
  end) then total = total + 1 end

  local scaled = compose(function(x)
    return x + limit
  end, function(x)
    return x * 2
  end)
  for i = 1, #numbers do
    for j = 1, #listeners do
      listeners[j](scaled(numbers[i]))
    end
  end
end
print(total .. " " .. heard)
