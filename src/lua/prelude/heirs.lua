-- Passes an edit of a class on to the classes that have copied its members: the subclasses of middleclass,
-- hump and Penlight, those of classic for its metamethods, and the users of a mixin.
--
-- An heir is known by having every method of its base. It must also name that base in a field, or else have
-- one of the very functions that the base's file wrote.
local prelude = ...

local next, type, rawget, rawset, rawequal = next, type, rawget, rawset, rawequal
local get_metatable = debug.getmetatable
local amended = prelude.amended
local is_class = prelude.is_class
local is_metamethod_name = prelude.is_metamethod_name
local is_same = prelude.is_same
local members_of = prelude.members_of
local owners = prelude.owners
local table_at = prelude.table_at

-- Libraries keep these from being copied: Penlight's constructor, and a mixin's hook.
local NOT_COPIED = { __index = true, _init = true, included = true }

-- The members of each class that this one names as a base. hump takes a list, and the names of globals.
local function bases_of(class)
  local bases = {}
  for key in next, prelude.BASE_KEYS do
    local value = rawget(class, key)
    local is_list = key == "__includes" and type(value) == "table" and not get_metatable(value)
    for _, base in next, is_list and value or { value } do
      if key == "__includes" and type(base) == "string" then base = rawget(prelude.globals, base) end
      if type(base) == "table" then bases[members_of(base)] = true end
    end
  end
  return bases
end

-- Adds a class to `family`, with those that it lists as its subclasses: no file has one that the game made.
local function add_class(family, start)
  local pending = { start }
  while pending[1] do
    local class = pending[#pending]
    pending[#pending] = nil
    local members = members_of(class)
    if not family.classes[class] then
      family.classes[class] = true
      for base in next, bases_of(class) do
        table_at(family.heirs, base)[members] = true
        family.has_base[members] = true
      end

      -- A proxy may have some of its methods in other tables too.
      for key, part in next, rawequal(members, class) and {} or class do
        local is_own_table = type(part) == "table" and not prelude.BASE_KEYS[key]
        if is_own_table and not rawequal(part, members) then family.is_bookkeeping[part] = true end
      end

      local subclasses = rawget(class, "subclasses") or rawget(class, "children")
      for subclass in next, type(subclasses) == "table" and subclasses or {} do
        if type(subclass) == "table" and is_class(subclass) then pending[#pending + 1] = subclass end
      end
    end
  end
end

local function find_family()
  local family = { classes = {}, heirs = {}, has_base = {}, is_bookkeeping = {} }
  for _, record in next, prelude.records do
    for class in next, record.classes do
      add_class(family, class)
    end
  end
  return family
end

-- The set of the classes that hold each function.
local function holders_in(family)
  if not family.holders then
    family.holders = {}
    for class in next, family.classes do
      for _, value in next, class do
        if type(value) == "function" then table_at(family.holders, value)[class] = true end
      end
    end
  end
  return family.holders
end

local function has_every_method(heir, old_members)
  for key, value in next, old_members do
    local is_method = type(value) == "function" and not NOT_COPIED[key]
    if is_method and rawget(heir, key) == nil then return false end
  end
  return true
end

local function shares_a_function(heir, old_members)
  for key, value in next, old_members do
    if type(value) == "function" and rawequal(rawget(heir, key), value) then return true end
  end
  return false
end

local function is_function_edit(_, before, after)
  return type(after) == "function" or (after == nil and type(before) == "function")
end

local function is_wanted(members, wanted)
  return rawequal(members, wanted) or nil
end

-- Which edits an heir that names its base takes, or nil for none.
local function edits_for_subclass(heir, base, old_members)
  if prelude.search_ancestry(heir, is_wanted, base) then
    return shares_a_function(heir, old_members) and is_metamethod_name or nil
  end
  if not is_class(heir) or not has_every_method(heir, old_members) then return nil end

  -- A default of its own may happen to equal its base's.
  local record = owners[heir]
  return function(key, before, after)
    return is_function_edit(key, before, after) or not (record and prelude.assigns_field(record.file, key))
  end
end

-- `edits` has the old and the new value by key. Returns those that the heir has taken.
local function apply_edits(heir, edits, is_taken, changes)
  local record = owners[heir]
  local taken = {}
  for key, edit in next, edits do
    if is_same(rawget(heir, key), edit.before) and is_taken(key, edit.before, edit.after) then
      rawset(heir, key, edit.after)
      if record then record.tables[heir][key] = edit.after end
      if record and type(edit.after) == "function" then
        record.code[heir], record.branches[heir] = true, true
      end
      if amended[heir] then amended[heir][key] = edit.after end
      changes.touched[heir] = true
      taken[key] = edit
    end
  end
  return taken
end

local function with_copies(entries, copy_of)
  local result = {}
  for key, value in next, entries do
    result[key] = copy_of[value] or value
  end
  return result
end

-- hump gives an heir a deep copy of each table among its base's defaults. This makes the same edits in those.
local function update_deep_copies(heir, base, changes)
  local record, base_record = owners[heir], owners[base]
  local copy_of = {}
  local pending = {}
  local function add(source, copy)
    if not base_record.tables[source] or not record.tables[copy] or copy_of[source] then return end
    if is_class(source) or is_class(copy) then return end
    copy_of[source] = copy
    pending[#pending + 1] = source
  end

  for key, source in next, base_record.tables[base] do
    if type(key) == "string" and type(source) == "table" and not prelude.assigns_field(record.file, key) then
      add(source, record.tables[heir][key])
    end
  end
  while pending[1] do
    local source = pending[#pending]
    pending[#pending] = nil
    local copy = copy_of[source]
    for key, child in next, changes.old_entries[source] or base_record.tables[source] do
      add(child, record.tables[copy][key])
    end

    if changes.old_entries[source] then
      local before = with_copies(changes.old_entries[source], copy_of)
      local after = with_copies(base_record.tables[source], copy_of)
      changes.old_entries[copy] = prelude.copy_entries(record.tables[copy])
      prelude.merge_entries(copy, before, after)
      prelude.merge_entries(record.tables[copy], before, after)
      record.branches[copy] = true
      changes.touched[copy] = true
    end
  end
end

local function find_edits(old_members, members)
  local edits = {}
  for _, entries in next, { old_members, members } do
    for key in next, entries do
      if type(key) == "string" and not NOT_COPIED[key] and not is_same(old_members[key], members[key]) then
        edits[key] = { before = old_members[key], after = members[key] }
      end
    end
  end
  return edits
end

-- The heirs that do not name their base, and have copied its functions alone.
local function find_unnamed_heirs(family, base, old_members)
  local heirs = {}
  if family.has_base[base] or family.is_bookkeeping[base] then return heirs end
  for _, value in next, old_members do
    local is_own = type(value) == "function" and owners[value] == owners[base]
    for class in next, is_own and holders_in(family)[value] or {} do
      if heirs[class] == nil then
        heirs[class] = owners[class] ~= owners[base] and has_every_method(class, old_members)
      end
    end
  end
  return heirs
end

local function pass_on(family, base, old_members, edits, changes)
  local first_step = { base = base, old_members = old_members, edits = edits }
  local pending = { first_step }
  local visited = { [base] = true }
  local function visit(heir, step, is_taken)
    if visited[heir] or not is_taken then return end
    visited[heir] = true
    local heir_members = prelude.copy_entries(heir)
    local has_run_since = changes.old_members[heir] ~= nil
    if rawget(heir, "__includes") and owners[heir] and owners[step.base] and not has_run_since then
      update_deep_copies(heir, step.base, changes)
    end
    local taken = apply_edits(heir, step.edits, is_taken, changes)
    pending[#pending + 1] = { base = heir, old_members = heir_members, edits = taken }
  end

  local function visit_subclasses()
    while pending[1] do
      local step = pending[#pending]
      pending[#pending] = nil
      for heir in next, family.heirs[step.base] or {} do
        if not owners[heir] then prelude.replace_functions(heir, changes.replaced) end
        visit(heir, step, edits_for_subclass(heir, step.base, step.old_members))
      end
    end
  end

  visit_subclasses()
  if not next(edits) then return end
  for heir, is_heir in next, find_unnamed_heirs(family, base, old_members) do
    visit(heir, first_step, is_heir and is_function_edit)
  end
  visit_subclasses()
end

function prelude.update_heirs(changes)
  if not next(changes.old_members) then return end
  local family = find_family()
  for base, old_members in next, changes.old_members do
    local members = owners[base] and owners[base].tables[base]
    if members then pass_on(family, base, old_members, find_edits(old_members, members), changes) end
  end
end
