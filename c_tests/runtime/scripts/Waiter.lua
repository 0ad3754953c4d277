local Waiter = { lastDt = 0.0 }

function Waiter:OnUpdate(dt)
  self.lastDt = dt
end

function Waiter:WaitForTime()
  plait.start(function()
    plait.wait(0.5)
    Test.Note(self.ID, "scaled")
  end)
  plait.start(function()
    plait.wait_unscaled(0.5)
    Test.Check(plait.unscaled_time() > plait.time())
    Test.Note(self.ID, "unscaled")
  end)
end

function Waiter:WaitForEvent()
  plait.start(function()
    Test.Note(self.ID, "rang", plait.wait_for(Game.Rang))
  end)
end

function Waiter:WaitForTask()
  local leader = plait.start(function()
    plait.wait_for(Game.Rang)
    Test.Note(self.ID, "led")
  end)
  plait.start(function()
    Test.Check(plait.wait_for(leader))
    Test.Check(plait.wait_for(leader))
    Test.Note(self.ID, "followed")
  end)
end

function Waiter:WaitForResult()
  local size = Files.Size("a")
  plait.start(function()
    Test.Note(self.ID, "size", plait.wait_for(size))
    plait.wait_for(Files.Flush())
    Test.Note(self.ID, "flushed")
  end)
end

function Waiter:Ignore()
  Files.Flush()
end

function Waiter:WaitOutsideTask()
  plait.wait_for(Game.Rang)
end

return Waiter
