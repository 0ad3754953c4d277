---@class Wave
---@range 1 9
---@tooltip How many
---@field count integer
---@field kind Shape

local Spawner = {
  ---@header Waves
  ---@type Wave[]
  waves = {},
  ---@type Wave
  boss = { count = 1, kind = Shape.Box },
  ---@type table<string, integer>
  prices = { rat = 2 },
  ---@type Layers
  mask = Layers.Ground,
  aim = Hit(),
  ---@Asset("texture")
  icon = "",
  ---@hide
  seed = 7,
  ---@serialize
  _speed = 2.0,
  _secret = 40,
}

function Spawner:OnCreate()
  self._favourite = self.boss
end

function Spawner:CountOfFavourite()
  return self._favourite.count
end

function Spawner:Twice(number)
  return number * 2
end

return Spawner
