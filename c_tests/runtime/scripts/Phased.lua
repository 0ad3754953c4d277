local Phased = {
  steps = 0,
  ---@entity
  victim = false,
}

function Phased:OnCreate()
  Test.Note(self.ID, "create")
end

function Phased:OnFixedUpdate(dt)
  Test.Note(self.ID, "fixed", dt)
end

function Phased:OnDraw()
  Test.Note(self.ID, "draw")
end

function Phased:OnStep(amount)
  self.steps = self.steps + amount
  if self.victim then Test.Detach(self.victim) end
end

function Phased:OnTouch(other, how)
  Test.Note(other, how, self.ID)
end

function Phased:OnTrip()
  if self.ID == 2 then Test.Fail() end
  self.steps = self.steps + 1
end

function Phased:OnSpin()
  while self.ID == 2 do
  end
  self.steps = self.steps + 1
end

function Phased:OnNest()
  if self.ID == 1 then Engine.Draw() end
  Test.Note(self.ID, "nested")
end

function Phased:Double(number)
  return number * 2
end

return Phased
