-- Calls into two modules, their variables, and a protected call in the loop. The modules are tables in
-- this one file.
local N = 1500000

local dice = { seed = 1, rolls = 0 }
function dice.roll(sides)
  dice.seed = (dice.seed * 1309 + 13849) % 65536
  dice.rolls = dice.rolls + 1
  return dice.seed % (sides or 6) + 1
end

local bank = { fees = 0, rate = 3 }
function bank.pay(from, to, amount)
  if from.gold < amount + bank.rate then return false end
  from.gold = from.gold - amount - bank.rate
  to.gold = to.gold + amount
  from.partner = to
  bank.fees = bank.fees + bank.rate
  return true
end

local accounts, refused = {}, 0
for i = 1, 50 do
  accounts[i] = { gold = 1000, partner = false }
end

local function trade(turn, from, to)
  if turn % 100000 == 0 then error("the market is closed") end
  if not bank.pay(from, to, dice.roll() * 10) then refused = refused + 1 end
end

for turn = 0, N - 1 do
  local from = accounts[dice.roll(50)]
  local to = accounts[dice.roll(49) + 1]
  if not pcall(trade, turn, from, to) then bank.rate = dice.roll(4) end
  if bank.fees > 500 then
    to.gold = to.gold + bank.fees
    bank.fees = 0
  end
end
print(refused .. " " .. dice.rolls .. " " .. accounts[8].gold)
