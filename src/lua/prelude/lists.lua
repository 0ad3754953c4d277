-- Tells which entries of a list are those of an earlier version of it, by what they hold.
--
-- A view is one side of that comparison. Its `entries_of` gives the entries of a table that belongs to that
-- side, and nil for any other value.
local prelude = ...

local next, type, rawget = next, type, rawget
local dump, match = string.dump, string.match
local IS_OBJECT = prelude.IS_OBJECT
local hash_code = prelude.hash_code
local hash_entries = prelude.hash_entries
local hash_value = prelude.hash_value
local is_lua_function = prelude.is_lua_function
local table_at = prelude.table_at

-- How many levels of tables a fingerprint covers. A limit is what ends cycles.
local FINGERPRINT_DEPTH = 4

-- The fields that say which item an entry is, most telling first.
local LABEL_KEYS = { "id", "Id", "ID", "key", "name", "Name" }
prelude.LABEL_KEYS = LABEL_KEYS

-- A text says more about which entry this is than a number does.
local WEIGHT_OF_TEXT = 10

function prelude.new_view(entries_of)
  local fingerprints = {}
  for depth = 1, FINGERPRINT_DEPTH do
    fingerprints[depth] = {}
  end
  return { entries_of = entries_of, fingerprints = fingerprints }
end

-- Where a stripped function's first and last line are in Lua 5.4's bytecode. Each ends with a byte of 128 or
-- more.
local LINES_IN_BYTECODE = 34

-- For a stock Lua, which shows its code in no other way.
local function hash_bytecode(code)
  return hash_value(match(dump(code, true), "^.-[\128-\255].-[\128-\255](.*)", LINES_IN_BYTECODE))
end

local function fingerprint_to(depth, view, value)
  if is_lua_function(value) then return hash_code(value) or hash_bytecode(value) end
  local entries = type(value) == "table" and view.entries_of(value)
  if not entries then return hash_value(value) end
  if depth == 0 then return 0 end

  local known = view.fingerprints[depth]
  if not known[value] then
    local sum, holds_objects = hash_entries(entries)
    for key, item in next, holds_objects and entries or {} do
      if IS_OBJECT[type(key)] or IS_OBJECT[type(item)] then
        sum = sum + hash_value(fingerprint_to(depth - 1, view, item), fingerprint_to(depth - 1, view, key))
      end
    end
    known[value] = sum
  end
  return known[value]
end

-- A number that is the same for values with the same contents.
local function fingerprint(view, value)
  return fingerprint_to(FINGERPRINT_DEPTH, view, value)
end
prelude.fingerprint = fingerprint

-- The first of those fields that holds a text, and that text.
function prelude.label_of(entries)
  for _, key in next, LABEL_KEYS do
    local label = rawget(entries, key)
    if type(label) == "string" then return key, label end
  end
end

local NO_ENTRIES = {}

-- A side has its `view`, its `items`, and the `partners` of those: their positions on the other side.
local function entries_at(side, index)
  local item = side.items[index]
  return type(item) == "table" and side.view.entries_of(item) or NO_ENTRIES
end

local function pair(old, old_index, new, new_index)
  if old.partners[old_index] or new.partners[new_index] then return end
  if type(old.items[old_index]) ~= type(new.items[new_index]) then return end
  old.partners[old_index] = new_index
  new.partners[new_index] = old_index
end

local function unpaired(side)
  local indices = {}
  for index = 1, #side.items do
    if not side.partners[index] then indices[#indices + 1] = index end
  end
  return indices
end

-- Pairs the entries for which `key_of(side, index)` gives the same, in their order.
local function pair_by(old, new, key_of)
  local waiting = {}
  local old_indices = unpaired(old)
  for position = #old_indices, 1, -1 do
    local key = key_of(old, old_indices[position])
    if key ~= nil then
      local stack = table_at(waiting, key)
      stack[#stack + 1] = old_indices[position]
    end
  end

  for _, index in next, unpaired(new) do
    local stack = waiting[key_of(new, index)]
    if stack and stack[1] then
      pair(old, stack[#stack], new, index)
      stack[#stack] = nil
    end
  end
end

local function fingerprint_at(side, index)
  return fingerprint(side.view, side.items[index])
end

-- Those that have stayed in place come first, or an edit to one of many equal rows would shift the rest.
local function pair_unchanged(old, new)
  local old_count, new_count = #old.items, #new.items
  local shorter = old_count < new_count and old_count or new_count
  for index = 1, shorter do
    if fingerprint_at(old, index) == fingerprint_at(new, index) then
      pair(old, index, new, index)
    elseif old_count ~= new_count then
      break
    end
  end
  for offset = 0, shorter - 1 do
    if fingerprint_at(old, old_count - offset) ~= fingerprint_at(new, new_count - offset) then break end
    pair(old, old_count - offset, new, new_count - offset)
  end
  pair_by(old, new, fingerprint_at)
end

-- Whether some entries have this field and no two agree on it, and whether it merely numbers them.
local function examine_label(side, key)
  local values = {}
  local is_position = true
  for index = 1, #side.items do
    local value = rawget(entries_at(side, index), key)
    if value ~= nil then
      if IS_OBJECT[type(value)] or value ~= value or values[value] then return false end
      values[value] = true
      is_position = is_position and value == index
    end
  end
  return next(values) ~= nil, is_position
end

local function find_label_key(old, new)
  for _, key in next, LABEL_KEYS do
    local labels_old, numbers_old = examine_label(old, key)
    local labels_new, numbers_new = examine_label(new, key)
    if labels_old and labels_new and not (numbers_old and numbers_new) then return key end
  end
end

-- A number for a field together with its value. A table in an inner list may have moved too.
local function feature_of(side, key, value)
  local is_item = type(key) == "number" and IS_OBJECT[type(value)]
  return hash_value(fingerprint(side.view, value), is_item and 0 or fingerprint(side.view, key))
end

-- For each feature of a side, the position of the one entry that has it, or false if several do.
local function index_features(side)
  local holders = {}
  for index = 1, #side.items do
    for key, value in next, entries_at(side, index) do
      local feature = feature_of(side, key, value)
      holders[feature] = holders[feature] == nil and index
    end
  end
  return holders
end

-- Whether two entries differ in just this field, and have others.
local function differ_only_in(label_key, old, old_index, new, new_index)
  local before, after = entries_at(old, old_index), entries_at(new, new_index)
  local has_others = false
  for key, value in next, before do
    if key ~= label_key then
      if fingerprint(old.view, value) ~= fingerprint(new.view, rawget(after, key)) then return false end
      has_others = true
    end
  end
  for key in next, after do
    if rawget(before, key) == nil then return false end
  end
  return has_others
end

local function have_other_labels(label_key, old, old_index, new, new_index)
  if not label_key then return false end
  local before = rawget(entries_at(old, old_index), label_key)
  local after = rawget(entries_at(new, new_index), label_key)
  return before ~= nil and after ~= nil and before ~= after
end

local function weight_of(value)
  return type(value) == "string" and WEIGHT_OF_TEXT or 1
end

-- The weight of the fields that an old entry has, and a new one lacks or has with another value.
local function weigh_differences(old, old_index, new, new_index)
  local features = {}
  for key, value in next, entries_at(new, new_index) do
    features[feature_of(new, key, value)] = true
  end

  local weight = 0
  for key, value in next, entries_at(old, old_index) do
    if not features[feature_of(old, key, value)] then weight = weight + weight_of(value) end
  end
  return weight
end

-- Pairs two entries if what they alone have in common outweighs their differences.
local function pair_similar(old, new, label_key)
  local old_holders, new_holders = index_features(old), index_features(new)
  for _, new_index in next, unpaired(new) do
    local votes = {}
    local best
    for key, value in next, entries_at(new, new_index) do
      local feature = feature_of(new, key, value)
      local old_index = new_holders[feature] and old_holders[feature]
      if old_index and not old.partners[old_index] then
        votes[old_index] = (votes[old_index] or 0) + weight_of(value)
        local lead = best and votes[old_index] - votes[best]
        if not best or lead > 0 or (lead == 0 and old_index < best) then best = old_index end
      end
    end

    if best and not have_other_labels(label_key, old, best, new, new_index) then
      if votes[best] > weigh_differences(old, best, new, new_index) then pair(old, best, new, new_index) end
    end
  end
end

-- Whether an entry has several fields, a text among them, and another shares none of them.
local function have_nothing_in_common(old, old_index, new, new_index)
  local count, total, has_text = 0, 0, false
  for _, value in next, entries_at(old, old_index) do
    count, total = count + 1, total + weight_of(value)
    has_text = has_text or type(value) == "string"
  end
  return count > 1 and has_text and weigh_differences(old, old_index, new, new_index) == total
end

-- The runs of unpaired entries, by the old position of the paired entry before each, or 0.
local function find_gaps(side, is_old)
  local gaps = {}
  local anchor = 0
  for index = 1, #side.items do
    if side.partners[index] then
      anchor = is_old and index or side.partners[index]
    else
      local gap = table_at(gaps, anchor)
      gap[#gap + 1] = index
    end
  end
  return gaps
end

-- Entries that stand where as many others stood are edits of those. A new name alone is an edit too, but a
-- new id is a new item.
local function pair_in_place(old, new, label_key)
  local new_gaps = find_gaps(new, false)
  local may_rename = label_key == "name" or label_key == "Name"
  for anchor, old_gap in next, find_gaps(old, true) do
    local new_gap = new_gaps[anchor]
    for position = 1, new_gap and #new_gap == #old_gap and #old_gap or 0 do
      local old_index, new_index = old_gap[position], new_gap[position]
      local is_edit = not have_other_labels(label_key, old, old_index, new, new_index)
        or (may_rename and differ_only_in(label_key, old, old_index, new, new_index))
      if is_edit and not have_nothing_in_common(old, old_index, new, new_index) then
        pair(old, old_index, new, new_index)
      end
    end
  end
end

local function has_leftovers(old, new)
  return unpaired(old)[1] ~= nil and unpaired(new)[1] ~= nil
end

-- Takes two lists of tables and functions, and the old position of each new entry as far as that is known.
-- Fills in the rest of `origins`. Returns whether an entry that it takes for new may be an edit of one that
-- it takes for removed.
function prelude.align(old_view, old_items, new_view, new_items, origins)
  local old = { view = old_view, items = old_items, partners = {} }
  local new = { view = new_view, items = new_items, partners = origins }
  for new_index, old_index in next, origins do
    old.partners[old_index] = new_index
  end

  pair_unchanged(old, new)
  if not has_leftovers(old, new) then return false end

  local label_key = find_label_key(old, new)
  if label_key then
    pair_by(old, new, function(side, index)
      return rawget(entries_at(side, index), label_key)
    end)
  end
  if has_leftovers(old, new) then pair_similar(old, new, label_key) end
  pair_in_place(old, new, label_key)
  return not label_key and has_leftovers(old, new)
end
