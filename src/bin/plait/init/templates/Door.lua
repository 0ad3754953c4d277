-- A script is the table that its file returns. Each entity that has the script gets its own fields.

---@class Door: plait.Script
local Door = { speed = 0.5, height = 0.0 }

function Door:OnCreate()
  print("The door is entity " .. self.ID)
end

---@param dt number
function Door:OnUpdate(dt)
  self.height = math.min(self.height + self.speed * dt, 2)
end

return Door
