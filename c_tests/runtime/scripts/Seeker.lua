local Seeker = {}

function Seeker:SumMasses()
  local sum = 0
  for _, body, glow in plait.each("Body", "Glow") do
    sum = sum + body.Mass * glow.Power
  end
  return sum
end

function Seeker:CountPairs()
  local count = 0
  for first, glow in plait.each("Glow") do
    for second in plait.each("Glow") do
      if second == first then break end
      count = count + 1
    end
    glow.Power = glow.Power + 1
  end
  return count
end

function Seeker:VisitSlowly()
  plait.start(function()
    for entity in plait.each("Glow", "Body") do
      Test.Note(entity, "seen")
      plait.wait()
    end
  end)
end

function Seeker:ListUnlisted()
  for _ in plait.each("Tag") do
  end
end

return Seeker
