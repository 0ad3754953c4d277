-- Which variables and fields keep their defaults through a reload, although top-level code has given them
-- others: those such as `seed = math.random(100)`, whose initializers are computed and have not been edited.
--
-- scripts/initializers/ works that out from the source. It gives what it has found of each initializer by the
-- name that is set, and then by the name of the table that has it.
local prelude = ...

local next, type = next, type
local owners = prelude.owners
local shared = prelude.shared

-- In place of a table's name: for a local or a global, and for a field of whichever variable.
prelude.VARIABLE = ""
prelude.ANY_VARIABLE = "*"

-- What is found of an initializer, besides "other".
local COMPUTED = "computed" -- its old result stays, unless that is a table of the file's
local COMPUTED_WHOLE = "computed whole" -- even then
prelude.EDITED_LITERAL = "edited literal"

function prelude.initializer_of(initializers, name, holder, other_holder)
  local by_holder = initializers[name]
  return by_holder and (by_holder[holder] or by_holder[other_holder])
end

function prelude.has_computed_fields(initializers)
  for _, by_holder in next, initializers do
    for holder, initializer in next, by_holder do
      local is_computed = initializer == COMPUTED or initializer == COMPUTED_WHOLE
      if is_computed and holder ~= prelude.VARIABLE then return true end
    end
  end
  return false
end

-- Whether a new table leads to no function of its file's. One that does has to be merged.
local function is_free_of_code(match, start)
  local record = match.new
  local seen = { [start] = true }
  local pending = { start }
  local index = 1
  while pending[index] do
    local item = pending[index]
    if record.classes[item] and record.code[item] then return false end
    for _, value in next, record.branches[item] and record.tables[item] or {} do
      if record.functions[value] then return false end
      if record.tables[value] and not seen[value] and not match.free_of_code[value] then
        seen[value] = true
        pending[#pending + 1] = value
      end
    end
    index = index + 1
  end

  for item in next, seen do
    match.free_of_code[item] = true
  end
  return true
end

-- Whether a default is to stay `before`, where the new version has made `after`.
function prelude.keeps_result(match, initializer, before, after)
  if initializer ~= COMPUTED and initializer ~= COMPUTED_WHOLE then return false end
  if before == nil or after == nil or type(before) == "function" or type(after) == "function" then
    return false
  end
  if type(before) ~= "table" and type(after) ~= "table" then return true end

  if match.old.tables[before] and match.new.tables[after] then
    local has_survived = match.old.tables[after] or match.new.tables[before]
    return initializer == COMPUTED_WHOLE and not has_survived and is_free_of_code(match, after)
  end

  -- One of another file's things, picked at random, say.
  local is_foreign = owners[before] and not match.old.tables[before] and not match.new.tables[after]
  return is_foreign and not shared[before] or false
end
