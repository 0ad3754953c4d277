-- Brings the rest of the game up to date with what files have changed. That takes a look at every file and
-- instance, so it is done once for all the files of a load.
--
-- The changes are:
--   replaced     the new version of each old function
--   moved        the table that has taken the place of each class that could not be merged
--   touched      the set of the tables whose defaults may have changed
--   old_members  the old defaults of each merged table that has functions or is a class
--   old_entries  the old defaults of each merged table whose defaults have changed
local prelude = ...

local next = next
local get_upvalue = debug.getupvalue
local set_upvalue = debug.setupvalue
local replace_functions = prelude.replace_functions

local function no_changes()
  return { replaced = {}, moved = {}, touched = {}, old_members = {}, old_entries = {} }
end

-- Those that have not been settled yet.
prelude.changes = no_changes()

-- How many loads have begun and not ended.
local open_loads = 0

local function replace_in_record(record, changes)
  local replaced = changes.replaced
  for item in next, record.code do
    replace_functions(item, replaced)
    if replace_functions(record.tables[item], replaced) then changes.touched[item] = true end
  end
  for _, cell in next, record.cells do
    local _, value = get_upvalue(cell.holder, cell.index)
    if replaced[value] then set_upvalue(cell.holder, cell.index, replaced[value]) end
    cell.value = replaced[cell.value] or cell.value
  end
  for _, entries in next, record.slots do
    replace_functions(entries, replaced)
  end
end

-- Other files may hold a replaced function, as with `local clamp = Util.clamp`.
local function replace_everywhere(changes)
  local replaced = changes.replaced
  for before, after in next, replaced do
    -- A function may have been replaced by another file's, and that one in turn.
    if replaced[after] and replaced[after] ~= before then replaced[before] = replaced[after] end
  end

  local slot_holders = { [prelude.globals] = true }
  for _, record in next, prelude.records do
    replace_in_record(record, changes)
    for holder in next, record.slots do
      slot_holders[holder] = true
    end
  end
  for holder in next, slot_holders do
    replace_functions(holder, replaced)
  end
  for item, entries in next, prelude.amended do
    if replace_functions(entries, replaced) then changes.touched[item] = true end
  end
  for _, old_members in next, changes.old_members do
    replace_functions(old_members, replaced)
  end
  replace_functions(prelude.functions, replaced)
end

-- Does nothing inside a load, whose end does it.
function prelude.settle()
  local changes = prelude.changes
  local has_changes = next(changes.replaced) or next(changes.moved) or next(changes.touched)
  if open_loads > 0 or not (has_changes or next(changes.old_members)) then return end

  prelude.changes = no_changes()
  prelude.replace_copied_methods(changes)
  if next(changes.replaced) then replace_everywhere(changes) end
  prelude.update_heirs(changes)
  prelude.migrate_instances(changes)
end

function prelude.begin_load()
  open_loads = open_loads + 1
end

function prelude.end_load()
  open_loads = open_loads - 1
  prelude.settle()
end
