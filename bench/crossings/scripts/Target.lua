local Target = { elapsed = 0.0 }

function Target:OnCreate()
  plait.subscribe(Game.Shaken, "OnHit")
end

function Target:OnFixedUpdate(dt)
  self.elapsed = self.elapsed + dt
end

function Target:OnHit(amount)
  self.elapsed = self.elapsed + amount
end

function Target:OnContact(hit)
  self.elapsed = self.elapsed + hit.Distance
end

return Target
