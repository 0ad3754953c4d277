-- Puts a saved world in the place of the running one. src/lua/worlds/load/ has built its objects.
--
-- A world has these parts, and the notes that `NOTES` lists:
--   files         for each file that it has: its `value`, `slots`, `origins` by name, `is_self_storing` and
--                 `has_had_instances`; and if it has been patched, its `initializers`
--   added         the set of the files that it lacks and that stay; `dropped`, those that do not
--   literals      for each patched or added file, the set of the names that it sets only to literals
--   built_ins     the changes to each built-in table
--   owners        the file that made each table and function
--   defaults      those of each such table, or true if they are its entries
--   captures      for each such function, a closure whose upvalue is each of its cells, by name
--   cells         for each such closure, the `file`, `name` and default `value` of a file's cell
--   stand_ins     for each function whose code is gone, the upvalue that is to have its successor
--   new_captures  the closure for each `file`, `name` and `index` of a local that edited code has come to use
local prelude = ...

local next, type, rawget, rawset = next, type, rawget, rawset
local set_metatable = debug.setmetatable
local set_upvalue = debug.setupvalue
local join_upvalues = debug.upvaluejoin
local loaded = package.loaded
local module_names = prelude.module_names
local module_origins = prelude.module_origins
local records = prelude.records

-- The prelude's tables that say more about an object, each with the type of what it says.
local NOTES =
  { marked_shared = "boolean", amended = "table", constructed = "table", structs_as_left = "userdata" }

local PARTS = {
  "files",
  "added",
  "dropped",
  "literals",
  "built_ins",
  "owners",
  "defaults",
  "captures",
  "cells",
  "stand_ins",
  "new_captures",
}

function prelude.empty_world()
  local world = {}
  for _, part in next, PARTS do
    world[part] = {}
  end
  for part in next, NOTES do
    world[part] = {}
  end
  return world
end

local function install_notes(world)
  for part, note_type in next, NOTES do
    for item, note in next, world[part] do
      if type(note) == note_type then prelude[part][item] = note end
    end
  end

  -- A damaged world must not have its code run when these are read.
  for _, entries in next, world.amended do
    if type(entries) == "table" then set_metatable(entries, nil) end
  end
end

local function set_record(file, record)
  local old = records[file]
  if old then prelude.set_owner(old, nil) end
  if old and prelude.records_by_name[old.name] == old then prelude.records_by_name[old.name] = record end
  records[file] = record
  if record then prelude.set_owner(record, record) end
end

local function replace_origins(world)
  for name, origin in next, module_origins do
    if not world.added[origin.file] then module_origins[name] = nil end
  end
  for file in next, world.dropped do
    module_names[file], prelude.self_storing[file] = nil, nil
  end
  for file, saved in next, world.files do
    module_names[file], prelude.self_storing[file] = {}, saved.is_self_storing
    for name, origin in next, saved.origins do
      module_names[file][name] = true
      module_origins[name] = origin
    end
  end
end

-- As its first run would, but what the saved world has stays.
local function add_file(file)
  local record = records[file]
  for holder, entries in next, record.slots do
    if holder ~= prelude.LISTENERS then prelude.merge_entries(holder, {}, entries) end
  end
  for name in next, module_names[file] or {} do
    local origin = module_origins[name]
    if origin and origin.file == file and rawget(loaded, name) == nil then
      rawset(loaded, name, origin.value)
    end
  end
end

local function merge_patch(file, new, initializers)
  local merged = prelude.merge(records[file], new, initializers, {}, prelude.changes)
  merged.file, merged.name, merged.chunk_name = file, new.name, new.chunk_name
  set_record(file, merged)
  prelude.update_module(file, merged.value == nil or merged.value)
end

local function mend_functions(world)
  for stand_in, index in next, world.stand_ins do
    set_upvalue(stand_in, index, prelude.changes.replaced[stand_in])
  end
  for capture, closure in next, world.new_captures do
    local cell = prelude.find_file_local(capture.file, capture.name)
    if cell then join_upvalues(closure, capture.index, cell.holder, cell.index) end
  end
end

-- This process's records of the files that are patched or new.
local function find_new_code(world)
  local new_code = {}
  for file, record in next, records do
    if world.added[file] or (world.files[file] and world.files[file].initializers) then
      new_code[file] = record
    end
  end
  return new_code
end

-- The engine may still hold functions of the old world's files.
local function holds_old_functions()
  for _, held in next, prelude.functions do
    if held and prelude.owners[held] then return true end
  end
  return false
end

-- Gives the set of what the new code owns.
local function carry_over(world, old, saved, new_code)
  local find = prelude.match_worlds(old, saved, world)
  for token, held in next, prelude.functions do
    if held then prelude.functions[token] = find(held) or held end
  end

  local staying = prelude.carry_effects_over(new_code, find)
  for _, record in next, new_code do
    prelude.carry_record_over(record, find)
  end
  return staying
end

-- Gives a list of warnings.
function prelude.install_world(world)
  local new_code = find_new_code(world)
  local must_carry_over = next(new_code) or next(prelude.effects) or holds_old_functions()
  prelude.restore_built_ins(world.built_ins)
  install_notes(world)
  replace_origins(world)
  for class in next, prelude.snapshots do
    prelude.forget_class(class)
  end

  local old, saved = prelude.copy_entries(records), prelude.make_saved_records(world)
  for file in next, world.dropped do
    set_record(file, nil)
    prelude.forget_effects(file)
  end
  for file, record in next, saved do
    set_record(file, record)
  end
  for file, record in next, saved do
    local is_class = world.files[file].has_had_instances and type(record.value) == "table"
    if is_class then prelude.prepare_class(record.value, file) end
  end

  local staying = must_carry_over and carry_over(world, old, saved, new_code)
  for file, saved_file in next, world.files do
    if saved_file.initializers then merge_patch(file, old[file], saved_file.initializers) end
  end
  for file in next, world.added do
    add_file(file)
  end
  local warnings = prelude.apply_missed_effects(world, new_code, saved, staying)
  mend_functions(world)
  prelude.settle()
  return warnings
end
