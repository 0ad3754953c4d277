local Unit = {
  x = 0.0,
  y = 0.0,
  speed = 1.5,
  health = 100,
  ammo = 30,
  target = 0,
  alert = false,
  name = "unit",
  route = { 1, 2, 3, 4 },
}

function Unit:OnCreate()
  plait.start(function()
    while true do
      plait.wait(0.1 + self.ID % 20 / 20)
      self.target = self.target % 4 + 1
      self.route[self.target] = self.ammo
      self.alert = not self.alert
    end
  end)
end

function Unit:OnUpdate(dt)
  self.x = self.x + self.speed * dt
  self.y = math.sin(self.x)
  self.ammo = (self.ammo + 1) % 30
end

return Unit
