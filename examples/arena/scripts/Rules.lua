-- Sends in the waves, and keeps the score.
local Rules = {
  ---@tooltip Seconds between waves
  pause = 6.0,
  ---@range 2 30
  squad_size = 12,
  most_enemies = 400,
  wave = 0,
  score = 0,
  enemies = 0,
  charges = 0,
}

function Rules:OnCreate()
  Game.Spawn("Player", Team.Player, Game.Size / 2)
  plait.start(function()
    while true do
      self:send_wave()
      plait.wait(self.pause)
    end
  end)
end

function Rules:send_wave()
  self.wave = self.wave + 1
  local wanted = 6 + self.wave * 2
  local room = (self.most_enemies - self.enemies) // self.squad_size
  for _ = 1, math.min(wanted, room) do
    self:send_squad()
  end
end

-- A squad comes in from a random place around the edge of the arena.
function Rules:send_squad()
  local angle = math.random() * 2 * math.pi
  local gate = Game.Size / 2 + vec2(math.cos(angle), math.sin(angle)) * Game.Size * 0.6

  local squad = {}
  for rank = 1, self.squad_size do
    squad[rank] = Game.Spawn("Enemy", Team.Enemy, gate)
  end
  for _, member in ipairs(squad) do
    plait.send(member, "OnJoin", squad, self.ID)
  end
  self.enemies = self.enemies + #squad
end

function Rules:OnUpdate()
  Game.ShowStatus(
    ("wave %d, score %d, %d enemies, %d charges"):format(self.wave, self.score, self.enemies, self.charges)
  )
end

function Rules:OnCharge()
  self.charges = self.charges + 1
end

function Rules:OnEnemyDown()
  self.enemies = self.enemies - 1
  self.score = self.score + 1
end

function Rules:OnPlayerDown()
  self.score = self.score // 2
  plait.start(function()
    plait.wait(1)
    Game.Spawn("Player", Team.Player, Game.Size / 2)
  end)
end

return Rules
