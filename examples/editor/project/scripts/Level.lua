-- Builds the level from its map, and keeps the score.

---@class Reward
---@field laps integer
---@range 0 100
---@field points integer

local Level = {
  ---@header Rules
  ---@tooltip What the flag gives after so many laps
  ---@type Reward[]
  rewards = { { laps = 1, points = 20 }, { laps = 3, points = 50 } },
  ---@range 0 3
  cheer_seconds = 0.5,
  ---@header State
  score = 0,
  laps = 0,
  ---@hide
  banner = "",
}

local MAP = {
  "                                                        ",
  "                          o o o                         ",
  "                         #######                        ",
  "              o o                                       ",
  "                                                        ",
  "  P   o o   #####     L      w     o     G     o o    F ",
  "#########  #######################~~~~~~################",
  "#########  #############################################",
}

local SCRIPTS = { P = "Player", o = "Coin", w = "Walker", L = "Lift", F = "Flag" }
local WHITE, GOLD = Color(1, 1, 1, 1), Color(1, 0.85, 0.3, 1)

-- Gives the middle and the size of each run of a letter in a row of the map.
local function runs(row, letter)
  local next_run = MAP[row]:gmatch("()" .. letter .. "+()")
  return function()
    local first, past_last = next_run()
    if first then return vec2((first + past_last) / 2 - 1, #MAP - row + 0.5), vec2(past_last - first, 1) end
  end
end

local function add_ground(position, size, texture)
  local ground = Scene.Create()
  Physics.AddBody(ground, position, size, Motion.Fixed, Layers.Ground)
  plait.start(function()
    plait.get_component(ground, "Sprite").Texture = plait.wait_for(Assets.LoadTexture(texture))
  end)
end

function Level:OnCreate()
  for row = #MAP, 1, -1 do
    for position, size in runs(row, "#") do
      add_ground(position, size, row == #MAP and "soil" or "grass")
    end
    for letter in ("oLwFP"):gmatch(".") do
      for position in runs(row, letter) do
        Scene.Spawn(SCRIPTS[letter], position)
      end
    end
    for position in runs(row, "G") do
      Scene.SpawnPrefab("gate", position)
    end
    for position, size in runs(row, "~") do
      plait.send(Scene.Spawn("Water", position), "Fill", size)
    end
  end
  Scene.Spawn("Follow", vec2(0, 0))

  plait.subscribe(Game.Scored, "OnScored")
  plait.subscribe(Game.Finished, "OnFinished")
end

function Level:OnScored(_, points)
  self.score = self.score + points
end

-- Holds the game for a moment, as a pause menu would, and puts the coins back.
function Level:OnFinished()
  self.laps = self.laps + 1
  for _, reward in ipairs(self.rewards) do
    if reward.laps == self.laps then plait.emit(Game.Scored, self.ID, reward.points) end
  end

  plait.start(function()
    self.banner, Time.Scale = "Well done!", 0
    plait.wait_unscaled(self.cheer_seconds)
    self.banner, Time.Scale = "", 1
    for entity, body in plait.each("Body") do
      if body.Layer == Layers.Pickup and plait.is_alive(entity, "Coin") then
        plait.set_enabled(entity, true)
      end
    end
  end)
end

function Level:OnDraw()
  Draw.Text(("score %d   laps %d"):format(self.score, self.laps), vec2(16, 12), WHITE)
  Draw.Text(self.banner, vec2(320, 140), GOLD)
end

return Level
