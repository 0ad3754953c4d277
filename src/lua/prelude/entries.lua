-- The three-way merge of one table: it began as `old`, the author has made that `new`, and the game has made
-- it `live`. Where both have changed something, the game's change stays.
local prelude = ...

local next, type, rawget, rawset = next, type, rawget, rawset
local number_type = math.type
local move = table.move
local IS_OBJECT = prelude.IS_OBJECT
local changed_keys = prelude.changed_keys
local is_metamethod_name = prelude.is_metamethod_name
local is_same = prelude.is_same
local list_length = prelude.list_length
local table_at = prelude.table_at

local function is_position(key)
  return number_type(key) == "integer" and key > 0
end

local function merge_keys(live, old, new, skips_positions)
  for key, value in next, new do
    local before = rawget(old, key)
    local is_new_code = before == nil and (type(value) == "function" or is_metamethod_name(key))
    if (is_new_code or is_same(rawget(live, key), before)) and not (skips_positions and is_position(key)) then
      rawset(live, key, value)
    end
  end

  for key, before in next, old do
    local is_removed = rawget(new, key) == nil and is_same(rawget(live, key), before)
    if is_removed and not (skips_positions and is_position(key)) then rawset(live, key, nil) end
  end
end

-- The list part of a table.
local function items_of(entries, length)
  local items = {}
  for index = 1, length do
    items[index] = rawget(entries, index)
  end
  return items
end

local function common_start(a, b)
  local count = 0
  while count < #a and is_same(a[count + 1], b[count + 1]) do
    count = count + 1
  end
  return count
end

-- The position of each item, if they are all tables and functions, and each is there once.
local function positions_of(items)
  local positions = {}
  for index, item in next, items do
    if not IS_OBJECT[type(item)] or positions[item] then return nil end
    positions[item] = index
  end
  return positions
end

local function has_reordered(live, old_positions)
  local last = 0
  for index = 1, #live do
    local position = old_positions[live[index]]
    if position and position <= last then return true end
    last = position or last
  end
  return false
end

-- The items of `base` but for those that `other` has removed, with those that `other` has added. Each of
-- these follows the item that it follows there.
local function weave(base, other, old_positions)
  local in_base, in_other = {}, {}
  for _, item in next, base do
    if old_positions[item] then in_base[item] = true end
  end

  local followers = {}
  local leader = followers -- stands for the start of the list
  for index = 1, #other do
    local item = other[index]
    if in_base[item] then
      in_other[item] = true
      leader = item
    elseif not old_positions[item] then
      local added = table_at(followers, leader)
      added[#added + 1] = item
    end
  end

  local result = followers[followers] or {}
  for index = 1, #base do
    local item = base[index]
    if in_other[item] or not old_positions[item] then result[#result + 1] = item end
    if in_other[item] and followers[item] then
      move(followers[item], 1, #followers[item], #result + 1, result)
      followers[item] = nil
    end
  end
  return result
end

-- For a list whose length the game has not changed. What follows an insertion or a removal moves with it.
local function overlay_changes(live, old, new)
  local shift = #new - #old
  local start = common_start(old, new)
  local same_end = 0
  while shift ~= 0 and same_end < #old - start and same_end < #new - start do
    if not is_same(old[#old - same_end], new[#new - same_end]) then break end
    same_end = same_end + 1
  end

  local result = items_of(new, #new)
  for index = 1, #old do
    if not is_same(live[index], old[index]) then
      if index > #old - same_end then
        result[index + shift] = live[index]
      elseif index <= #new - same_end then
        result[index] = live[index]
      end
    end
  end
  return result
end

-- Gives nil for a list that is to stay as it is.
local function merge_items(live, old, new, keeps_resized)
  if #old == #new and common_start(old, new) == #old then return nil end
  local is_resized = #live ~= #old
  if not is_resized and common_start(old, live) == #old then return new end
  if is_resized and keeps_resized then return nil end

  local old_positions = positions_of(old)
  if old_positions and positions_of(new) then
    if has_reordered(live, old_positions) then return weave(live, new, old_positions) end
    return weave(new, live, old_positions)
  end
  return not is_resized and overlay_changes(live, old, new) or nil
end

-- With `keeps_resized`, a list whose length the game has changed stays as it is. Without, only one of plain
-- values does, since nothing tells which of those are the author's.
function prelude.merge_entries(live, old, new, keeps_resized)
  if not changed_keys(old, new) then return end

  local live_length, old_length, new_length = list_length(live), list_length(old), list_length(new)
  local is_list = live_length and old_length and new_length
  merge_keys(live, old, new, is_list)
  if not is_list then return end

  local items = merge_items(
    items_of(live, live_length),
    items_of(old, old_length),
    items_of(new, new_length),
    keeps_resized
  )
  if not items then return end
  for index = 1, #items > live_length and #items or live_length do
    rawset(live, index, items[index])
  end
end
