---@order -10
local Early = {}

function Early:OnCreate()
  Test.Note(self.ID, "early create")
end

function Early:OnDraw()
  Test.Note(self.ID, "early draw")
end

return Early
