local Declared = {}

function Declared:Use()
  local step = vec3(4, 0, 0) * Time.DeltaTime
  Test.Check(step.x == 1 and Game.Count(2) == 3)
  Time.Scale = 2
  Time.Scale = Time.Scale + 1
  Test.Check(Time.Scale == 3)

  Test.Check(Game.Kind(1) == "int" and Game.Kind(1.5) == "float" and Game.Kind("a") == "string")
  Test.Check(Game.Kind(vec3(), 2) == "vec3")
  Test.Check(Game.Find("") == nil and Game.Find("abc") == 3)
  Test.Check(Game.Greet(nil) == "nobody" and Game.Greet("you") == "you")
  Test.Check(Game.Mask(Layers.Ground | Layers.Enemy) == 257 and Game.Mask(0) == 0)

  local halves = Game.Halves({ 1, 4.0 })
  Test.Check(#halves == 2 and halves[1] == 0.5 and halves[2] == 2)
end

function Declared:WriteIntoProperty()
  self:GetComponent("Label").Widths[1] = 9
end

function Declared:WriteIntoStaticProperty()
  Time.Marks[2] = 8
end

function Declared:GetTooMuch()
  Game.Count(2147483647)
end

function Declared:PassWrongLayer()
  Game.Mask(4)
end

function Declared:UseLaterOverload()
  return "not yet"
end

function Declared:PassTooMuch()
  Game.Count(1 << 31)
end

function Declared:PassWrongItem()
  Game.Halves({ 1, "two" })
end

function Declared:MatchNoOverload()
  Game.Kind(true)
end

function Declared:SetReadOnly()
  Time.DeltaTime = 1
end

return Declared
