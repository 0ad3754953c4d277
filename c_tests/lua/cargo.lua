-- The example of docs/lua-rollback.md, which determinism.c runs.
local cargo = { ore = 1, gold = 2, "first" }
cargo.ore = nil
cargo.water = 3
cargo.ore = 4

local keys = {}
for key in pairs(cargo) do
  keys[#keys + 1] = key
end
assert(table.concat(keys, " ") == "1 gold water ore")
