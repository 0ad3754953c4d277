-- The monkey's script, with the words in capitals to be filled in. See scripts.h.
local M = { count = 0, label = "NAME vVERSION", _life = 0, spot = Spot() }
M.rules = plait.shared({ { id = "vVERSION" }, { id = "always" } })
-- EXTRA
local function dive(n)
  return string.gsub("x", ".", dive)
end

local function act(self)
  local action = Game.Poke()
  if action == 1 then
    error("told to")
  elseif action == 2 then
    dive()
  elseif action == 3 then
    plait.send(Game.Anyone(), "Touch", self.label)
  elseif action == 4 then
    plait.call(Game.Anyone(), "Touch", { self.count })
  elseif action == 5 then
    plait.start(function()
      local guard <close> = setmetatable({}, {
        __close = function()
          Game.Poke()
        end,
      })
      act(self)
      plait.wait()
      plait.atomic(act, self)
    end)
  elseif action == 6 then
    Game.Keep(function()
      act(self)
    end)
  elseif action == 7 then
    local body = self:GetComponent("Body")
    if body then body.Mass = body.Mass + 1 end
  elseif action == 8 then
    print(setmetatable({}, {
      __gc = function()
        Game.Finalize()
      end,
    }))
  elseif action == 9 then
    while true do
      self._hoard = { self._hoard, ("x"):rep(100):rep(200) }
    end
  elseif action == 10 then
    for i = 1, 1500 do
      plait.send(self.ID, "Missing")
    end
  elseif action == 11 then
    (Game.Toss() and plait.subscribe or plait.unsubscribe)(Game.Rang, "OnPhase")
  elseif action == 12 then
    plait.emit(Game.Rang, Spot({ Steps = { 0, 7 } }))
  elseif action == 13 then
    plait.set_enabled(Game.Anyone(), Game.Toss())
  elseif action == 14 then
    self._prop, self._cells = Game.Take(), Game.Cells()
  elseif action == 15 then
    if self._cells then self._cells[4] = self._cells[4] + 1 end
    if self._prop then self._prop:Use() end
  elseif action == 16 then
    plait.start(function()
      self._prop = plait.wait_for(Game.Promise())
      Game.Alive(self._life)
      self:OnPhase(plait.wait_for(Game.Rang))
    end)
  elseif action == 17 then
    for _, body in plait.each("Body") do
      body.Mass = Game.Poke()
    end
  end
end
if Game.Poke() == 1 then error("told to") end

function M:OnCreate()
  self._life = Game.Born()
  act(self)
end

function M:OnUpdate()
  Game.Alive(self._life)
  self.count = self.count + 1
  act(self)
end

function M:OnPhase(given)
  Game.Alive(self._life)
  self.spot = given
  act(self)
end

function M:OnEnable()
  self:Touch()
end

function M:OnDisable()
  self:Touch()
end

function M:OnReload()
  act(self)
end

function M:OnRestore()
  Game.Restored()
  self:Touch()
end

function M:OnDestroy()
  Game.Died(self._life)
  act(self)
end

function M:Touch(value)
  Game.Alive(self._life)
  act(self)
  return value
end

function M.Echo(value)
  Game.Poke()
  return value
end

function M.Errand()
  Game.Poke()
  plait.wait()
  Game.Poke()
end

return M
