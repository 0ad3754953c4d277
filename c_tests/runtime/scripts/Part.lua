---@class Joint
---@field other plait.Entity?
---@field stiffness integer

local Part = {
  ---@entity
  parent = false,
  ---@type plait.Entity[]
  children = {},
  ---@type Joint
  joint = { stiffness = 0 },
  aim = Hit(),
  number = 0,
}

function Part:Link(parent, child)
  self.parent = parent
  table.insert(self.children, child)
  self.joint.other = child
  self.aim.Other = child
  self.number = 2
end

function Part:OnCreate()
  if #self.children > 0 then Test.Note(self.children[1], "is a child") end
end

return Part
