local Grow = {}

function Grow:OnCreate()
  self._texture = Game.LoadTexture()
end

function Grow:OnUpdate()
  for i = 0, 3 do
    self._texture:Grow(i)
  end
end

return Grow
