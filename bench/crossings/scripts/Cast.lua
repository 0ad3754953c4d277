local Cast = { total = 0.0 }

function Cast:OnUpdate(dt)
  for _ = 1, 4 do
    self.total = self.total + Game.Cast(dt).Distance
  end
end

return Cast
