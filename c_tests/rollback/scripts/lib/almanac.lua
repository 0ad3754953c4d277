-- It is first required in mid-game, so a rollback may undo that.
local day = 0

plait.subscribe(Game.Bell, function()
  day = day + 100
end)

return {
  next_day = function()
    day = day + 1
    return day
  end,
}
