local Caster = { kept = Contact(), total = 0.0, index = 5 }

function Caster:Cast()
  local hit = Physics.Cast(2)
  Test.Check(hit.Point == vec3(1, 2, 3) and hit.Distance == 2 and hit.Other == 3 and hit.IsSolid)
  Test.Check(Physics.SecretOf(hit) == 77 and plait.type(hit) == "Hit")
  local copy = Hit(hit)
  copy.Distance = 5
  Test.Check(hit.Distance == 2 and hit ~= copy and hit == Physics.Cast(2))

  Test.Check(Physics.TryCast(-1) == nil and Physics.TryCast(4).Distance == 4)
  Test.Check(Physics.SecretOf(Hit(vec3(), 1)) == 0)
  Test.Check(Physics.Sum({ hit, copy, { Distance = 10 } }) == 17)
end

function Caster:Build()
  local contact = Contact({ First = Physics.Cast(6), Kind = Shape.Capsule })
  contact.Mask = Layers.Ground | Layers.Enemy
  contact.Weights[3] = 0.5
  contact.First.Point = vec3(1, 9, 3)
  return contact
end

function Caster:OnContact(contact, times)
  self.total = self.total + (contact.First.Distance + contact.Weights[2]) * times
  if contact.Kind == Shape.Ball then self.kept = contact end
end

function Caster:Forward()
  plait.send(2, "OnContact", self.kept, 10)
end

function Caster:Hold()
  plait.start(function()
    local hit = Physics.Cast(8)
    plait.wait()
    for i = 1, 5000 do
      Test.Check(Physics.Cast(i).Distance == i)
    end
    Test.Note(self.ID, "held", hit.Distance)
  end)
end

function Caster:WriteParts()
  local light = self:GetComponent("Light")
  light.Cascades[1] = 9
  light.Cascades[4] = light.Cascades[4] + 2
  Test.Check(#light.Cascades == 4 and light.Cascades[4] == 2)
  light.History[2].Distance = 4
  light.History[2].Other = self.ID
  light.Last = self:Build()
  light.Tint = Color(1, 0.5, 0, 1)
  light.View.W = vec4(5, 6, 7, 1)
  light.Kind = Shape.Ball
  Test.Check(light.Target == nil and light.Last.Weights[3] == 0.5 and light.View.W.y == 6)
  light.Target = self.ID
end

function Caster:WritePastEnd()
  self:GetComponent("Light").Cascades[self.index] = 1
end

function Caster:WriteBadEnum()
  self:GetComponent("Light").Kind = 3
end

function Caster:WriteWideEntity()
  self:GetComponent("Light").Target = 1 << 40
end

function Caster:GetWrongStruct()
  Physics.Wrong()
end

function Caster:WriteReadOnlyPart()
  self:GetComponent("Light").Fixed.Distance = 1
end

function Caster:Misspell()
  return Physics.Cast(1).Distanse
end

function Caster:PassWrongStruct()
  Physics.SecretOf(self.kept)
end

function Caster:WriteShortArray()
  self:GetComponent("Light").Cascades = { 1, 2 }
end

return Caster
