local Hero = { gold = 10, title = "squire" }
local deeds = 0

function Hero:OnCreate()
  Test.Note(self.ID, "created")
  self._bag = {}
  local tallied = 0
  function self._tally()
    tallied = tallied + 1
    return tallied
  end
end

function Hero:OnDestroy()
  Test.Note(self.ID, "destroyed")
end

function Hero:OnRestore()
  Test.Note(self.ID, "restored", self.gold)
end

function Hero:Earn()
  self.gold = self.gold + 1
  table.insert(self._bag, self.gold)
  deeds = deeds + 1
  self._tally()
end

function Hero:Summary()
  return ("%d gold, %d items, %d deeds"):format(self.gold, #self._bag, deeds)
end

function Hero:Roll()
  return math.random(1000000)
end

function Hero:Tally()
  return self._tally
end

function Hero:Listen()
  plait.subscribe(Game.Rang, "OnRang")
end

function Hero:OnRang(times)
  Test.Note(self.ID, "rang", times)
end

function Hero:Stumble()
  Test.Fail()
end

local function say(self, line)
  Test.Note(self.ID, "line", line)
  plait.wait(0.5)
end

local function cutscene(self)
  for line = 1, 3 do
    say(self, line)
  end
  Test.Note(self.ID, "the end")
end

function Hero:Perform()
  plait.start(cutscene, self)
end

function Hero.Deeds()
  return deeds
end

function Hero.Idle()
  while true do
    plait.wait()
  end
end

function Hero:Wield(sword)
  self._sword = sword
end

function Hero:Swing()
  return self._sword:Length()
end

function Hero:Order()
  self._parcel = Shop.Order()
  plait.start(function()
    Test.Note(self.ID, "parcel", plait.wait_for(self._parcel))
  end)
end

return Hero
