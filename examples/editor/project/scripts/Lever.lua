-- Half of the prefab "gate". In each copy, `gate` is that copy's own gate.
local Lever = {
  ---@type plait.Entity
  gate = nil,
  offset = vec2(1, 0),
  ---@type Layers
  pulled_by = Layers.Hero,
}

local Pulled = plait.event("Pulled(entity gate)")

function Lever:OnCreate()
  Physics.AddBody(self.ID, Scene.Origin(self.ID) + self.offset, vec2(0.8, 1), Motion.Fixed, Layers.Pickup)
  plait.start(function()
    self:GetComponent("Sprite").Texture = plait.wait_for(Assets.LoadTexture("lever"))
  end)
end

function Lever:OnContact(contact)
  if self.gate and contact.Hit.Layer & self.pulled_by ~= 0 then plait.emit(Pulled, self.gate) end
end

function Lever:OnDrawSelected()
  local gate = self.gate and plait.get_component(self.gate, "Body")
  if gate then Draw.Line({ self:GetComponent("Body").Position, gate.Position }, Color(1, 0.8, 0.2, 1)) end
end

return Lever
