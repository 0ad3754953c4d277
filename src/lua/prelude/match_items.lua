-- The part of a match (see match.lua) that pairs what has no name: the entries of lists, and keys.
local prelude = ...

local next, ipairs = next, ipairs
local move = table.move
local fingerprint = prelude.fingerprint

local function is_own(record, item)
  return record.tables[item] or record.functions[item]
end

local function partner_of(match, after)
  return match.live_of[after] or match.taken_functions[after]
end

-- What a value is known by outside of its place.
local function mark_of(record, view, item)
  local _, label = prelude.label_of(record.tables[item] or {})
  return label or fingerprint(view, item)
end

local function note_removed(match, item, name)
  local mark = mark_of(match.old, match.old_view, item)
  match.is_leftover[item] = true
  match.removed[mark] = item
  if match.added[mark] then match.propose_move(item, match.added[mark], name) end
end

local function note_added(match, item, name)
  local mark = mark_of(match.new, match.new_view, item)
  match.is_leftover[item] = true
  match.added[mark] = item
  if match.removed[mark] then match.propose_move(match.removed[mark], item, name) end
end

-- A list may begin at 0.
local function items_of(entries)
  local first = entries[0] ~= nil and 0 or 1
  return move(entries, first, prelude.list_length(entries), 1, {})
end

-- The record's own items that are wanted, each once, and the position of each among those.
local function select_items(record, list, is_wanted)
  local items, positions = {}, {}
  for _, item in ipairs(items_of(record.tables[list])) do
    if is_own(record, item) and not positions[item] and is_wanted(item) then
      items[#items + 1] = item
      positions[item] = #items
    end
  end
  return items, positions
end

function prelude.match_items(match, old_list, new_list, name)
  -- Those that are paired already mark places in the list, unless their partners are elsewhere.
  local has_stayed = {}
  for _, item in ipairs(items_of(match.new.tables[new_list])) do
    local partner = partner_of(match, item)
    if partner then has_stayed[partner] = true end
  end
  local old_items, old_positions = select_items(match.old, old_list, function(item)
    return not match.taken[item] or has_stayed[item]
  end)
  local new_items = select_items(match.new, new_list, function(item)
    local partner = partner_of(match, item)
    return not partner or old_positions[partner]
  end)

  local origins = {}
  for index, item in ipairs(new_items) do
    origins[index] = old_positions[partner_of(match, item)]
  end
  local is_unsure = prelude.align(match.old_view, old_items, match.new_view, new_items, origins)
  if is_unsure then match.unsure[#match.unsure + 1] = { name = name, old = old_items, new = new_items } end

  for index, item in ipairs(new_items) do
    if origins[index] then match.pair(old_items[origins[index]], item, name) end
    if not partner_of(match, item) then note_added(match, item, name) end
  end
  for _, item in ipairs(old_items) do
    if not match.taken[item] then note_removed(match, item, name) end
  end
end

local function mark_of_entry(record, view, key, value)
  local _, label = prelude.label_of(record.tables[key] or {})
  return label or fingerprint(view, key) + fingerprint(view, value)
end

-- Keys have no order, so those that nothing else has paired are known only by what they hold.
function prelude.match_keys(match, before, after, name)
  local old_entries = match.old.tables[before]
  local unpaired = {}
  for key, value in next, old_entries do
    if is_own(match.old, key) and not match.taken[key] then
      local keys = prelude.table_at(unpaired, mark_of_entry(match.old, match.old_view, key, value))
      keys[#keys + 1] = key
    end
  end

  for key, value in next, match.new.tables[after] do
    if is_own(match.new, key) then
      local keys = unpaired[mark_of_entry(match.new, match.new_view, key, value)]
      if keys and keys[1] and not partner_of(match, key) then
        match.pair(keys[#keys], key, name)
        keys[#keys] = nil
      end
      match.propose(old_entries[partner_of(match, key)], value, name)
    end
  end
end

-- The names of the lists in which an edited entry may have been taken for a new one.
function prelude.name_unsure_lists(match)
  local names = {}
  for _, list in next, match.unsure do
    local has_removed, has_added = false, false
    for _, item in next, list.old do
      has_removed = has_removed or not match.taken[item]
    end
    for _, item in next, list.new do
      has_added = has_added or not partner_of(match, item)
    end
    if has_removed and has_added then names[list.name] = true end
  end
  return names
end
