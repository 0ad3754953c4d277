local Lamp = { updates = 0, ticks = 0, creations = 0, isBroken = false }

function Lamp:OnCreate()
  self.creations = self.creations + 1
  if self.isBroken then
    Test.Fail() -- in OnCreate
  end
  plait.start(self.Tick, self)
end

function Lamp:Tick()
  while true do
    self.ticks = self.ticks + 1
    plait.wait()
  end
end

function Lamp:OnUpdate(dt)
  self.updates = self.updates + 1
  if self.isBroken then
    Test.Fail() -- in OnUpdate
  end
end

function Lamp:OnEnable()
  Test.Note(self.ID, "on")
end

function Lamp:OnDisable()
  Test.Note(self.ID, "off")
end

function Lamp:Hear()
  Test.Note(self.ID, "heard")
end

function Lamp:Spin()
  while true do
  end
end

function Lamp:SwitchOff()
  Test.Check(plait.is_enabled(self))
  plait.set_enabled(self, false)
  Test.Check(not plait.is_enabled(self) and plait.is_alive(self))
end

function Lamp:SwitchOn(other)
  Test.Check(not plait.is_enabled(other, "Lamp"))
  plait.set_enabled(other, true, "Lamp")
end

function Lamp:Lives(other)
  return plait.is_alive(other)
end

function Lamp:Flicker()
  while true do
    plait.set_enabled(2, not plait.is_enabled(2))
  end
end

return Lamp
