-- Rises when it gets the message Open, and tells everyone.
local Door = { height = 2.5 }

function Door:Open()
  self:GetComponent("Transform").Position = vec3(0, self.height, 0)
  Game.Say(self.ID, "Creak.")
  plait.broadcast("OnDoorOpened")
end

return Door
