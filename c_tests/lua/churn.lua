-- Does seeded random things to a table, for determinism.c. The collector is the only thing that varies.
local churn = {}

local function make_keys()
  local keys = { true, false, 0, -1, 0.5, 1 << 40, vec2(1, 2), vec3(1, 2, 3), print, ("long"):rep(20) }
  for i = 1, 12 do
    keys[#keys + 1] = {}
    keys[#keys + 1] = function()
      return i
    end
    keys[#keys + 1] = coroutine.create(print)
    keys[#keys + 1] = "name" .. i
  end
  return keys
end

local function remove_from(list, key)
  for index, other in ipairs(list) do
    if other == key then return table.remove(list, index) end
  end
end

-- Keys that are no items of a list come in the order in which they were added.
function churn.check_order(seed)
  math.randomseed(seed)
  local keys, subject, expected = make_keys(), {}, {}
  for step = 1, 400 do
    local key = keys[math.random(#keys)]
    if math.random(5) <= 2 then
      subject[key] = nil
      remove_from(expected, key)
    else
      if subject[key] == nil then expected[#expected + 1] = key end
      subject[key] = step
    end
    if step % 50 == 0 then collectgarbage() end

    local count, by_hand = 0, nil
    for found in pairs(subject) do
      count = count + 1
      by_hand = next(subject, by_hand)
      assert(found == expected[count] and by_hand == found)
    end
    assert(count == #expected and next(subject, by_hand) == nil)
  end
end

-- Gives all that a script could see of a table with gaps, which is also changed while loops run over it.
function churn.trace(seed, steps_between_collections)
  math.randomseed(seed)
  local keys, subject, model, seen = make_keys(), {}, {}, {}
  local span = ({ 6, 40, 300 })[seed % 3 + 1]
  local names = {}
  for index, key in ipairs(keys) do
    names[key] = "k" .. index
  end

  local function set(key, value)
    subject[key] = value
    model[names[key] or "i" .. key] = value
  end
  local function random_key()
    return math.random(4) == 1 and keys[math.random(#keys)] or math.random(span)
  end
  local function set_run(value)
    local first, last = math.random(span), math.random(span)
    for key = first, last, first < last and 1 or -1 do
      set(key, value)
    end
  end
  local function change_in_a_loop(step)
    for key in pairs(subject) do
      seen[#seen + 1] = names[key] or key
      if math.random(3) == 1 then set(key, nil) end
      if math.random(8) == 1 then set(random_key(), step) end
      if #seen % (20 * steps_between_collections) == 0 then collectgarbage() end
    end
  end
  local moves = {
    function(step)
      set(random_key(), step)
    end,
    function(step)
      set(#subject + 1, step)
    end,
    function()
      set(random_key(), nil)
    end,
    function()
      set(#subject, nil)
    end,
    function(step)
      set_run(math.random(2) == 1 and step or nil)
    end,
    change_in_a_loop,
  }

  for step = 1, 120 do
    moves[math.random(#moves)](step)
    if step % steps_between_collections == 0 then collectgarbage() end

    local length = #subject
    assert((length == 0 or subject[length] ~= nil) and subject[length + 1] == nil)
    seen[#seen + 1] = "#" .. length
    local unmatched = 0
    for key, value in pairs(subject) do
      assert(model[names[key] or "i" .. key] == value and subject[key] == value)
      unmatched = unmatched + 1
    end
    for _ in pairs(model) do
      unmatched = unmatched - 1
    end
    assert(unmatched == 0)
  end
  return table.concat(seen, " ")
end

return churn
