local Tick = { elapsed = 0.0 }

function Tick:OnUpdate(dt)
  self.elapsed = self.elapsed + dt
end

return Tick
