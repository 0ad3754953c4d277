local Painter = { texture = false }

function Painter:Load()
  local texture = Texture.Load(0)
  self.texture = texture
  Test.Check(texture.Width == 16 and texture:Name() == "grass" and plait.is_valid(texture))
  texture.Width = 32
  texture:Grow(2)
  Test.Check(texture.Width == 64)

  local asset = Assets.Same(texture)
  Test.Check(asset == texture and plait.type(asset) == "Texture" and texture ~= Texture.Load(1))
  Test.Check(({ [texture] = true })[Texture.Load(0)])
  Test.Check(Texture.Load(9) == nil)
end

function Painter:Measure()
  Test.Note(self.ID, "width", self.texture.Width)
end

function Painter:HasValidTexture()
  return plait.is_valid(self.texture)
end

function Painter:PassOn()
  Assets.Same(self.texture)
end

function Painter:Share()
  plait.send(2, "Take", self.texture)
end

function Painter:Take(other)
  self.texture = other
end

function Painter:Drop()
  self.texture = false
end

function Painter:LoadLater()
  local pending = Assets.LoadLater()
  plait.start(function()
    self.texture = plait.wait_for(pending)
  end)
end

function Painter:Dig()
  local heights = Terrain.Heights()
  self._heights = heights
  heights[2] = heights[1] + #heights
  local sum = 0
  for _, height in ipairs(heights) do
    sum = sum + height
  end
  Test.Check(sum == 13 and Terrain.CountOf(heights) == 4)

  local hits = Terrain.Hits()
  Test.Check(#hits == 2 and hits[2].Distance == 5)
end

function Painter:DigPastEnd()
  self._heights[5] = 1
end

function Painter:DigBeforeStart()
  self._heights[0] = 1
end

function Painter:ReadHeight()
  return self._heights[1]
end

function Painter:WriteReadOnly()
  Terrain.Hits()[1].Distance = 1
end

function Painter:Misspell()
  return self.texture.Wdth
end

function Painter:PassWrongObject()
  Terrain.CountOf(self.texture)
end

return Painter
