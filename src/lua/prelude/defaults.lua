-- A class's default fields, as top-level code left them, and the copies of them that instances get.
--
-- A snapshot has:
--   class     the class, and `members`, the metatable of its instances
--   fields    a deep copy of the defaults, by name
--   template  the same with the other entries that an instance starts with
--   nodes     the list of the tables in that copy, `fields` among them
--   links     for each node that holds others, those by their keys
--   structs   for each node that holds structs, the set of their keys
--   sources   for each node but `fields`, the table that it is a copy of
--   node_of   the node for each of those tables, and `true` for each other table that it depends on
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_metatable = debug.getmetatable
local set_metatable = debug.setmetatable
local copy_entries = prelude.copy_entries
local copy_struct = prelude.copy_struct
local is_data = prelude.is_data
local is_metamethod_name = prelude.is_metamethod_name
local owners = prelude.owners
local table_at = prelude.table_at

-- For a table that another file's top-level code has written to, its entries with those writes.
local amended = setmetatable({}, { __mode = "k" })
prelude.amended = amended

-- The snapshot of each class that has had an instance.
local snapshots = {}
prelude.snapshots = snapshots

-- A table's entries without what the game has done to them. Only one that a file made can tell.
local function entries_as_left(item)
  local record = owners[item]
  return amended[item] or (record and record.tables[item]) or item
end

-- Top-level code has written to a table that its own file did not make.
function prelude.amend(item, key, value)
  if not owners[item] then return end
  amended[item] = amended[item] or copy_entries(entries_as_left(item))
  amended[item][key] = value
end

-- Adds the fields of one class. A name that a class further down has used hides this one's.
local function gather_fields(members, snapshot, hidden)
  snapshot.node_of[members] = true
  local metatable = get_metatable(members)
  if metatable then snapshot.node_of[metatable] = true end

  for name, value in next, entries_as_left(members) do
    if type(name) == "string" and not hidden[name] then
      hidden[name] = true
      local kind = type(value)
      local is_code = kind == "function" or (kind == "table" and not is_data(value))
      if kind == "table" and prelude.marked_shared[value] then snapshot.node_of[value] = true end
      if not is_code and not is_metamethod_name(name) and name ~= "ID" then snapshot.fields[name] = value end
    end
  end
end

-- Replaces the tables of data in a node with nodes, which it adds to the list, and its structs with copies.
local function add_children(snapshot, node)
  local nodes, node_of = snapshot.nodes, snapshot.node_of
  for key, source in next, node do
    if is_data(source) and node_of[source] ~= true then
      if not node_of[source] then
        local child = set_metatable(copy_entries(entries_as_left(source)), get_metatable(source))
        nodes[#nodes + 1] = child
        node_of[source] = child
        snapshot.sources[child] = source
      end
      rawset(node, key, node_of[source])
      table_at(snapshot.links, node)[key] = node_of[source]
    elseif prelude.is_struct(source) then
      rawset(node, key, copy_struct(prelude.struct_as_left(source)))
      table_at(snapshot.structs, node)[key] = true
    end
  end
end

local function take_snapshot(class)
  local fields = {}
  local snapshot = {
    class = class,
    members = prelude.members_of(class),
    fields = fields,
    nodes = { fields },
    links = {},
    structs = {},
    sources = {},
    node_of = {},
  }
  prelude.search_ancestry(class, gather_fields, snapshot, {})

  -- The list grows while it is walked.
  local index = 1
  while snapshot.nodes[index] do
    add_children(snapshot, snapshot.nodes[index])
    index = index + 1
  end

  snapshot.template = copy_entries(fields)
  snapshot.template.ID = 0
  -- The libraries whose classes are proxies tell an object's class by this field.
  if fields.class == nil and not rawequal(snapshot.members, class) then snapshot.template.class = class end

  local metatable = get_metatable(class)
  snapshot.is_callable = metatable ~= nil and rawget(metatable, "__call") ~= nil
  return snapshot
end

-- The default fields of a class by name, inherited ones included. They must not be changed.
function prelude.defaults(class)
  if type(class) ~= "table" then return {} end
  return (snapshots[class] or take_snapshot(class)).fields
end

-- Makes a class ready to have instances, and returns its snapshot.
function prelude.prepare_class(class, file)
  local snapshot = take_snapshot(class)
  prelude.prepare_members(snapshot.members)
  snapshots[class] = snapshot
  prelude.script_files[snapshot.members] = file
  return snapshot
end

function prelude.forget_class(class)
  local snapshot = snapshots[class]
  if snapshot then prelude.script_files[snapshot.members] = nil end
  snapshots[class] = nil
end

-- Gives a shallow copy of a node its own structs.
local function separate_structs(snapshot, node, entries)
  local keys = snapshot.structs[node]
  if not keys then return entries end
  for key in next, keys do
    entries[key] = copy_struct(entries[key])
  end
  return entries
end

-- A copy of a node that has no metatable, and still refers to the other nodes.
local function entries_of_node(snapshot, node)
  return separate_structs(snapshot, node, (copy_entries(node)))
end
prelude.entries_of_node = entries_of_node

-- A deep copy of a node that keeps cycles, shared parts and metatables. `copies` has the copy of each node
-- that has one already.
local function copy_node(snapshot, start, copies)
  if copies[start] then return copies[start] end
  local links = snapshot.links
  copies[start] = set_metatable(entries_of_node(snapshot, start), get_metatable(start))
  if not links[start] then return copies[start] end

  local pending = { start }
  local count = 1
  while count > 0 do
    local node = pending[count]
    count = count - 1
    for key, child in next, links[node] do
      if not copies[child] then
        copies[child] = set_metatable(entries_of_node(snapshot, child), get_metatable(child))
        if links[child] then
          count = count + 1
          pending[count] = child
        end
      end
      rawset(copies[node], key, copies[child])
    end
  end
  return copies[start]
end
prelude.copy_node = copy_node

-- The entries of a new instance.
local function copy_fields(snapshot)
  local entries = separate_structs(snapshot, snapshot.fields, (copy_entries(snapshot.template)))
  local children = snapshot.links[snapshot.fields]
  if children then
    local copies = {}
    for name, child in next, children do
      entries[name] = copy_node(snapshot, child, copies)
    end
  end
  return entries
end

-- Returns the instance, and the function that is to construct it, if any.
function prelude.new_instance(class, file, entity)
  local snapshot = snapshots[class] or prelude.prepare_class(class, file)
  local instance = copy_fields(snapshot)
  instance.ID = entity
  return set_metatable(instance, snapshot.members), snapshot.is_callable and prelude.constructor_of(class)
end

-- A string this short is worth keeping when its instance has run out of memory.
local SHORT_STRING = 1024

local function is_too_small_to_leak(value, default)
  local kind = type(value)
  if kind == "string" then return #value <= SHORT_STRING end
  if kind == "userdata" then return get_metatable(value) == get_metatable(default) end
  return kind == "number" or kind == "boolean"
end

-- Drops all that an instance refers to, and gives it the defaults for those fields.
function prelude.empty_instance(instance, class)
  local snapshot = snapshots[class] or take_snapshot(class)
  local defaults = copy_fields(snapshot)
  for name, value in next, prelude.constructed_fields(class) do
    if defaults[name] == nil then defaults[name] = type(value) == "table" and {} or copy_struct(value) end
  end

  for key, value in next, instance do
    local is_kept = defaults[key] ~= nil and is_too_small_to_leak(value, defaults[key])
    if not is_kept then rawset(instance, key, nil) end
  end
  for name, value in next, defaults do
    if rawget(instance, name) == nil then rawset(instance, name, value) end
  end
  prelude.shrink(instance)
end
