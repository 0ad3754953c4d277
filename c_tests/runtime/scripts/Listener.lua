local Said = plait.event("Said")
local Listener = { echoes = 0 }

function Listener.ListenForAll()
  plait.subscribe(Game.Scored, function(who, points)
    Test.Note(who, "all", points)
  end)
end

function Listener:OnCreate()
  self:Listen()
end

function Listener:OnReload()
  self:Listen()
end

function Listener:Listen()
  plait.subscribe(Game.Scored, "OnScored")
  plait.subscribe(Said, function(text)
    Test.Note(self.ID, text .. "!")
  end)
end

function Listener:OnScored(who, points)
  Test.Check(Engine.Caller() == self.ID)
  if points < 0 and who == self.ID then Test.Fail() end
  while points == 0 and who == self.ID do
  end
  Test.Note(self.ID, "scored", points)
end

function Listener:Leave()
  return plait.unsubscribe(Game.Scored, "OnScored")
end

function Listener:Score(who, points)
  plait.emit(Game.Scored, who, points)
end

function Listener:Say(text)
  plait.emit(Said, text)
end

function Listener:Echo()
  local echo = plait.event("Echo")
  plait.subscribe(echo, function()
    self.echoes = self.echoes + 1
    plait.emit(echo)
  end)
  plait.emit(echo)
end

function Listener:Chatter()
  local noise = plait.event("Noise")
  plait.subscribe(noise, function()
    self.echoes = self.echoes + 1
  end)
  while true do
    plait.emit(noise)
  end
end

function Listener:Misspell()
  plait.emit("Game.Score")
end

function Listener:Mistype()
  plait.emit(Game.Scored, self.ID, "many")
end

return Listener
