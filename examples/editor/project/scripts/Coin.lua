-- Gives points to the hero, and is switched off until the next lap.
local Coin = {
  ---@range 1 10
  points = 1,
  ---@TextureName
  look = "coin",
}

local FRAMES, FRAMES_A_SECOND = 4, 8

function Coin:OnCreate()
  Physics.AddBody(self.ID, Scene.Origin(self.ID), vec2(0.7, 0.7), Motion.Fixed, Layers.Pickup)
  self._sprite = self:GetComponent("Sprite")
  plait.start(function()
    self._sprite.Texture = plait.wait_for(Assets.LoadTexture(self.look))
  end)
end

-- The texture has the frames of the coin's spin side by side.
function Coin:OnUpdate()
  local frame = math.floor(plait.time() * FRAMES_A_SECOND) % FRAMES
  self._sprite.Window[1] = frame / FRAMES
  self._sprite.Window[3] = (frame + 1) / FRAMES
end

function Coin:OnContact(contact)
  if contact.Hit.Layer == Layers.Hero then
    plait.emit(Game.Scored, contact.Hit.Other, self.points)
    plait.set_enabled(self, false)
  end
end

function Coin:OnEnable()
  self._sprite.Tint.A = 1
end

function Coin:OnDisable()
  self._sprite.Tint.A = 0.15
end

return Coin
