-- Brings instances up to date after a reload. A field gets its new default if it still holds the old one.
--
-- A file's tables keep their identity, so a node of a class's old snapshot (see defaults.lua) and one of its
-- new snapshot are versions of one another if they have the same source. An instance's copy of a node is
-- found by where it stands, and in a list by what it holds.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local number_type = math.type
local copy_node = prelude.copy_node
local copy_struct = prelude.copy_struct
local is_alike = prelude.is_alike
local is_data = prelude.is_data
local is_same = prelude.is_same
local list_length = prelude.list_length
local owners = prelude.owners
local table_at = prelude.table_at

local NONE = {}

local function has_changed(node, successor, successors)
  if not rawequal(get_metatable(node), get_metatable(successor)) then return true end
  for key, value in next, node do
    if not is_same(successors[value] or value, rawget(successor, key)) then return true end
  end
  for key in next, successor do
    if rawget(node, key) == nil then return true end
  end
  return false
end

-- Whether a node has a table where its old version has another or none. That may lead to any other node.
local function gains_a_table(plan, node)
  for key, child in next, plan.new.links[plan.successors[node]] or NONE do
    if not rawequal(plan.successors[rawget(node, key)], child) then return true end
  end
  return false
end

-- The edits of a node, if each only changes a plain value under a name. Most are such, and are quick to make.
local function find_plain_edits(plan, node)
  local successor = plan.successors[node]
  if not rawequal(get_metatable(node), get_metatable(successor)) then return nil end
  local edits = {}
  for key in next, prelude.changed_keys(node, successor) or NONE do
    local before, after = rawget(node, key), rawget(successor, key)
    if not is_same(plan.successors[before] or before, after) then
      if type(key) ~= "string" or type(before) == "table" or type(after) == "table" then return nil end
      edits[key] = { before = before, after = after }
    end
  end
  return edits
end

local function make_plain_edits(copy, edits)
  for key, edit in next, edits do
    if is_same(rawget(copy, key), edit.before) then rawset(copy, key, copy_struct(edit.after)) end
  end
end

-- The set of the nodes that lead to one that has changed.
local function find_ways_to_changes(plan)
  local parents = {}
  for node, children in next, plan.old.links do
    for _, child in next, children do
      table_at(parents, child)[node] = true
    end
  end

  local ways = {}
  local pending = {}
  for node in next, plan.changed do
    ways[node] = true
    pending[#pending + 1] = node
  end
  while pending[1] do
    local node = pending[#pending]
    pending[#pending] = nil
    for parent in next, parents[node] or NONE do
      if not ways[parent] then pending[#pending + 1] = parent end
      ways[parent] = true
    end
  end
  return ways
end

-- What is the same for all the instances of a class, or nil if its defaults are as they were:
--   successors   the new version of each old node
--   changed      the set of the old nodes that differ from theirs
--   plain_edits  those of each such node that has no others. `has_other_edits` says whether any has
--   ways         the set of the nodes to look into, or nil for all
local function make_plan(old, new)
  local plan =
    { old = old, new = new, successors = { [old.fields] = new.fields }, changed = {}, plain_edits = {} }
  for node, source in next, old.sources do
    plan.successors[node] = new.node_of[source] ~= true and new.node_of[source] or nil
  end

  local needs_every_node = false
  for node, successor in next, plan.successors do
    if has_changed(node, successor, plan.successors) then
      plan.changed[node] = true
      plan.plain_edits[node] = find_plain_edits(plan, node)
      plan.has_other_edits = plan.has_other_edits or not plan.plain_edits[node]
      needs_every_node = needs_every_node or gains_a_table(plan, node)
    end
  end
  if not next(plan.changed) then return nil end

  plan.ways = not needs_every_node and find_ways_to_changes(plan) or nil
  plan.view = prelude.new_view(function(item)
    return old.sources[item] and item
  end)
  return plan
end

-- The game may have put one of a module's own tables in a field, or a thing of another kind.
local function may_be_copy(value, node)
  return is_data(value) and not owners[value] and rawequal(get_metatable(value), get_metatable(node))
end

local function entries_of_data(item)
  return is_data(item) and not owners[item] and item
end

local function tables_in_list(list, is_wanted)
  local items = {}
  for index = 1, list_length(list) do
    local item = rawget(list, index)
    if is_wanted(item) then items[#items + 1] = item end
  end
  return items
end

-- Calls `found` with each child of a node and the instance's copy of that.
local function find_children(plan, node, copy, found)
  local has_items = false
  for key, child in next, plan.old.links[node] or NONE do
    local is_needed = plan.has_other_edits or plan.ways[child]
    local is_position = number_type(key) == "integer" and key > 0
    if is_needed and is_position and (has_items or (list_length(node) and list_length(copy))) then
      has_items = true
    elseif is_needed then
      found(child, rawget(copy, key))
    end
  end
  if not has_items then return end

  local nodes = tables_in_list(node, plan.view.entries_of)
  local items = tables_in_list(copy, entries_of_data)
  local origins = {}
  prelude.align(plan.view, nodes, prelude.new_view(entries_of_data), items, origins)
  for index, origin in next, origins do
    found(nodes[origin], items[index])
  end
end

-- The instance's copy of each old node, as far as it has them and they are needed.
local function locate_copies(plan, instance)
  local located = { [plan.old.fields] = instance }
  local is_taken = {}
  local pending = { plan.old.fields }
  local function found(node, value)
    if located[node] or not may_be_copy(value, node) or is_taken[value] then return end
    located[node] = value
    is_taken[value] = true
    if not plan.ways or plan.ways[node] then pending[#pending + 1] = node end
  end

  -- The list grows while it is walked.
  local index = 1
  while pending[index] do
    find_children(plan, pending[index], located[pending[index]], found)
    index = index + 1
  end
  return located
end

local function migrate(plan, instance)
  local old, new, successors = plan.old, plan.new, plan.successors
  local located = locate_copies(plan, instance)
  if not plan.has_other_edits then
    for node, edits in next, plan.plain_edits do
      if located[node] then make_plain_edits(located[node], edits) end
    end
    return
  end

  local copies = {}
  for node, copy in next, located do
    if successors[node] then copies[successors[node]] = copy end
  end

  -- A table that the edit takes away counts as the old default only if the game has not changed it.
  local function old_default(node, remaining)
    local successor = successors[node]
    if successor and remaining[successor] then return copy_node(new, successor, copies) end
    return located[node] and is_alike(node, located[node]) and located[node] or node
  end

  -- All are worked out before any is made, since each compares with the instance as it was.
  local merges = {}
  for node, copy in next, located do
    if plan.changed[node] then
      local successor = successors[node]
      local before, after = prelude.copy_entries(node), prelude.entries_of_node(new, successor)
      local remaining = {}
      for key, child in next, new.links[successor] or NONE do
        remaining[child] = true
        after[key] = copy_node(new, child, copies)
      end
      for key, child in next, old.links[node] or NONE do
        before[key] = old_default(child, remaining)
      end
      merges[copy] = { before = before, after = after, metatable = get_metatable(successor) }
    end
  end

  for copy, merge in next, merges do
    prelude.merge_entries(copy, merge.before, merge.after, true)
    if not rawequal(copy, instance) then set_metatable(copy, merge.metatable) end
  end
end

local function depends_on_any(snapshot, touched)
  for source in next, snapshot.node_of do
    if touched[source] then return true end
  end
  return false
end

-- Takes a new snapshot of each class that may have changed. Returns its plan and its new members by its old.
local function update_classes(changes)
  local outdated = {}
  for class, snapshot in next, prelude.snapshots do
    if changes.moved[class] or depends_on_any(snapshot, changes.touched) then outdated[class] = snapshot end
  end

  local updates = {}
  for class, old in next, outdated do
    local file = prelude.script_files[old.members]
    prelude.forget_class(class)
    local new = prelude.prepare_class(changes.moved[class] or class, file)
    updates[old.members] = { plan = make_plan(old, new), members = new.members }
  end
  return updates
end

-- `settle.lua` says what `changes` has.
function prelude.migrate_instances(changes)
  local updates = update_classes(changes)
  local has_new_functions = next(changes.replaced) ~= nil
  if not has_new_functions and not next(updates) then return end

  for _, instance in next, prelude.instances do
    if instance then
      local update = updates[get_metatable(instance)]
      if update and update.plan then migrate(update.plan, instance) end
      if update then set_metatable(instance, update.members) end
      if has_new_functions then prelude.replace_functions(instance, changes.replaced) end
    end
  end
end
