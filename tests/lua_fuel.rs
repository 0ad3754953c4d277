//! A Lua script spends the same fuel in every run, and a budget of fuel pauses it at the same places.
//!
//! No clock has a say in any of these. The engine's own Lua counts fuel only roughly, so they are not for that.
#![cfg(all(feature = "lua", not(feature = "lua-external")))]

use plait::languages::{LUA, PROVIDERS};
use plait::lua::{Lua, LuaOptions};
use plait::runtime::{Budget, HOST_CALL_FUEL, HostClosure, HostContext, HostFn, Runtime, Value, Values};
use std::cell::Cell;
use std::ffi::c_void;
use std::rc::Rc;

/// Enough for any of these tasks to end in one frame.
const AMPLE_FUEL: u64 = 1 << 30;

/// What it costs to make a table, a function or a joined string.
const OBJECT_FUEL: u64 = 8;

/// A runtime with two host functions.
struct FuelGame {
    rt: Runtime,
    /// Whether `Poke` raises the alarm, as the watchdog might at any moment.
    pokes_raise_alarm: Cell<bool>,
}

/// `Poke(int n)`.
unsafe extern "C" fn poke(_: *mut HostContext, _: *const Value, _: usize, game: *mut c_void) {
    // SAFETY: the game is bound as the user pointer, and outlives its runtime's calls.
    let game = unsafe { &*game.cast::<FuelGame>() };
    if game.pokes_raise_alarm.get() {
        game.rt.services(LUA).control().raise_alarm();
    }
}

/// `CallBack()`, which calls the script's `Inner`.
unsafe extern "C" fn call_back(_: *mut HostContext, _: *const Value, _: usize, game: *mut c_void) {
    // SAFETY: as in `poke`.
    let game = unsafe { &*game.cast::<FuelGame>() };
    game.run("Inner()");
}

impl FuelGame {
    fn new(script: &str) -> Rc<Self> {
        let game =
            Rc::new(Self { rt: Runtime::new(&PROVIDERS).unwrap(), pokes_raise_alarm: Cell::new(false) });
        game.rt.set_limits(|limits| limits.call_ms = 0);
        game.rt.set_step_fuel(0);
        game.rt.set_options(|options: &mut LuaOptions| options.debug = true);

        for (declaration, function) in [("Poke(int n)", poke as HostFn), ("CallBack()", call_back)] {
            // SAFETY: the `Rc` keeps the game's address, and the runtime goes with it.
            let closure = unsafe { HostClosure::new(function, Rc::as_ptr(&game).cast_mut().cast()) };
            game.rt.declare(|api| api.bind(declaration, closure)).unwrap();
        }
        game.load(script);
        game
    }

    /// A game in which the script's `Work` is a task that has yet to run.
    fn with_task(script: &str) -> Rc<Self> {
        let game = Self::new(script);
        game.run("Progress = 0 Task = plait.start(Work)");
        game
    }

    fn load(&self, script: &str) {
        self.rt.load_source("Script.lua", script.as_bytes(), false).unwrap();
    }

    fn run(&self, code: &str) -> Values {
        let mut results = Values::default();
        let lua = self.rt.language_as::<Lua>(LUA).unwrap();
        lua.run_string("test", code, &mut results).unwrap_or_else(|error| panic!("{error}"));
        results
    }

    fn integer(&self, expression: &str) -> i64 {
        match self.run(&format!("return {expression}")).first() {
            Value::Int(integer) => integer,
            other => panic!("{expression} is {other:?}"),
        }
    }

    fn fuel_of(&self, work: impl FnOnce()) -> u64 {
        let before = self.rt.fuel_spent();
        work();
        self.rt.fuel_spent() - before
    }

    /// Runs a frame, and says where the task has got to.
    fn frame(&self, budget: u64) -> FrameEnd {
        let fuel = self.fuel_of(|| self.rt.update(0.0, Budget::Fuel(budget)).unwrap());
        FrameEnd { fuel, progress: self.integer("Progress") }
    }

    /// Runs frames until the task is done.
    fn finish(&self, budget: u64) -> Vec<FrameEnd> {
        let mut frames = Vec::new();
        while self.run("return plait.state(Task) == 'ready'").first() == Value::Bool(true) {
            frames.push(self.frame(budget));
        }
        self.run("assert(plait.state(Task) == 'done', plait.state(Task))");
        frames
    }
}

impl Drop for FuelGame {
    fn drop(&mut self) {
        self.rt.close();
    }
}

#[derive(Debug, PartialEq)]
struct FrameEnd {
    /// What the frame spent.
    fuel: u64,
    /// The script's global `Progress`.
    progress: i64,
}

/// The total fuel of a task, and its last progress.
fn outcome(frames: &[FrameEnd]) -> (u64, i64) {
    (frames.iter().map(|frame| frame.fuel).sum(), frames.last().unwrap().progress)
}

/// Checks that the script's task spends the same however it is sliced, and that neither the alarm nor the collector
/// moves its pauses.
fn assert_exact(script: &str, budgets: &[u64]) {
    let unsliced = FuelGame::with_task(script).finish(AMPLE_FUEL);
    for &budget in budgets {
        let calm = FuelGame::with_task(script);
        calm.run("collectgarbage('stop')");
        let frames = calm.finish(budget);
        assert!(frames.len() > 1, "a budget of {budget} pauses nothing");
        assert_eq!(outcome(&frames), outcome(&unsliced), "with a budget of {budget}");

        let disturbed = FuelGame::with_task(script);
        disturbed.pokes_raise_alarm.set(true);
        disturbed.run("collectgarbage('incremental', 100, 400)");
        assert_eq!(disturbed.finish(budget), frames, "with a budget of {budget}");
    }
}

const SMALL_BUDGETS: &[u64] = &[1, 2, 3, 7, 50];

#[test]
fn a_task_pauses_at_the_first_safepoint_past_its_budget() {
    let game = FuelGame::with_task("function Work() for i = 1, 100 do Progress = i end end");
    // The call costs 1, and so does each round. Going on costs nothing.
    assert_eq!(game.frame(10), FrameEnd { fuel: 11, progress: 10 });
    assert_eq!(game.frame(10), FrameEnd { fuel: 11, progress: 21 });
    assert_eq!(game.frame(1), FrameEnd { fuel: 2, progress: 23 });
    assert_eq!(game.frame(AMPLE_FUEL), FrameEnd { fuel: 77, progress: 100 });
}

#[test]
fn every_kind_of_call_and_loop_is_exact() {
    let script = "
        local function sum(first, ...) if first then return first + sum(...) end return 0 end
        local function count_down(n) if n > 0 then return count_down(n - 1) end end
        local lazy = setmetatable({}, { __index = function(_, key) for _ = 1, 3 do end return key end })
        function Work()
          for round = 1, 5 do
            Poke(round)
            count_down(4)
            for _, item in ipairs { 1, 2, 3 } do Progress = Progress + sum(item, lazy[round]) end
            repeat Progress = Progress + 1 until Progress % 4 == 0
            while Progress % 7 ~= 0 do Progress = Progress + #('x'):rep(3):gsub('x', function() end) end
          end
        end";
    assert_exact(script, SMALL_BUDGETS);
}

#[test]
fn a_task_pauses_inside_pcall() {
    let script = "
        local function fail_late() for i = 1, 60 do Progress = i end Poke(1) error('late', 0) end
        function Work()
          local ok, message = pcall(fail_late)
          assert(not ok and message == 'late')
          Progress = 1000
        end";
    assert_eq!(FuelGame::with_task(script).frame(10), FrameEnd { fuel: 11, progress: 9 });
    assert_exact(script, SMALL_BUDGETS);
}

#[test]
fn a_task_pauses_inside_nested_coroutines() {
    let script = "
        local function inner() for i = 1, 60 do Progress = i end Poke(1) coroutine.yield(1000) end
        local function outer() Innermost = coroutine.create(inner) return coroutine.resume(Innermost) end
        function Work() Progress = select(2, coroutine.wrap(outer)()) end";
    let game = FuelGame::with_task(script);
    assert_eq!(game.frame(10), FrameEnd { fuel: 11, progress: 8 });
    game.run("assert(coroutine.status(Innermost) == 'normal')");
    assert_eq!(outcome(&game.finish(10)).1, 1000);
    assert_exact(script, SMALL_BUDGETS);
}

#[test]
fn a_pause_waits_for_a_host_call_that_calls_back() {
    let script = "
        function Inner() for _ = 1, 100 do Progress = Progress + 1 end Poke(1) end
        function Work() for _ = 1, 5 do CallBack() end end";
    // Three calls of Lua functions, two of host functions, the inner loop, and one round of the outer.
    let fuel = 3 + 2 * HOST_CALL_FUEL as u64 + 100 + 1;
    assert_eq!(FuelGame::with_task(script).frame(50), FrameEnd { fuel, progress: 100 });
    assert_exact(script, &[1, 50, 200]);
}

#[test]
fn a_reload_between_slices_moves_no_pause() {
    let version = |amount: i64| {
        format!(
            "function Add() Progress = Progress + {amount} end
             function Work() for _ = 1, 20 do Add() end end"
        )
    };
    let game = FuelGame::with_task(&version(1));
    assert_eq!(game.frame(10), FrameEnd { fuel: 11, progress: 5 });

    // Of a reload, only the file's top-level code is the script's: one call, which makes two functions.
    assert_eq!(game.fuel_of(|| game.load(&version(100))), 1 + 2 * OBJECT_FUEL);
    assert_eq!(game.frame(9), FrameEnd { fuel: 10, progress: 505 });
    assert_eq!(game.frame(AMPLE_FUEL), FrameEnd { fuel: 20, progress: 1505 });
}

#[test]
fn a_debug_hook_sees_the_same_events_wherever_the_task_pauses() {
    let script = "
        local function leaf(n)
          return n + 1
        end
        function Work()
          debug.sethook(function() Progress = Progress + 1 end, 'crl')
          for round = 1, 10 do
            leaf(round)
            Poke(round)
          end
        end";
    assert_exact(script, SMALL_BUDGETS);
}

#[test]
fn the_collector_and_its_finalizers_spend_nothing() {
    let script = "
        local function deep(n) if n > 0 then deep(n - 1) end end
        local finalized = { __gc = function() for _ = 1, 10 do end Poke(1) end }
        function Work()
          for round = 1, 30 do
            deep(300)
            for i = 1, 200 do setmetatable({ 'text ' .. round * 1000 + i }, finalized) end
            Progress = Progress + #('x'):rep(2000)
          end
        end";
    assert_exact(script, &[333, 5000]);
}

#[test]
fn a_sort_compares_as_often_in_every_run() {
    // The first pivot is the median of the first, middle and last items. Making those the smallest gives so uneven
    // a split that stock Lua would go on with pivots from the clock.
    let script = "
        function Work()
          local items = {}
          for i = 1, 2000 do items[i] = 10 + i * 7919 % 2003 end
          items[1], items[1000], items[2000] = 1, 2, 3
          table.sort(items, function(a, b) Progress = Progress + 1 return a < b end)
        end";
    assert_exact(script, &[100, 1000]);
}

#[test]
fn a_host_call_costs_the_same_on_both_paths() {
    let game = FuelGame::new("");
    // A float that passes as an int takes the slow path.
    for call in ["Poke(1)", "Poke(1.0)"] {
        assert_eq!(game.fuel_of(|| drop(game.run(call))), 1 + HOST_CALL_FUEL as u64, "{call}");
    }
}

#[test]
fn making_an_instance_or_a_task_spends_nothing() {
    let game = FuelGame::new("return { speed = 1, stats = { 1, 2, { 3 } }, A = print, B = function() end }");
    let script = game.rt.find_script("Script").unwrap();
    assert_eq!(game.fuel_of(|| _ = game.rt.attach(1, script).unwrap()), 0);
    drop(game.run("Idle = require('Script').B"));
    assert_eq!(game.fuel_of(|| drop(game.run("plait.start(Idle)"))), 1);
}

#[test]
fn setting_the_same_seed_again_restarts_the_random_numbers() {
    let game = FuelGame::new("");
    let draw_after_seed = |seed: u64| {
        game.rt.set_random_seed(seed);
        [game.integer("math.random(0)"), game.integer("math.random(0)")]
    };
    let first = draw_after_seed(42);
    assert_ne!(first[0], first[1]);
    assert_eq!(draw_after_seed(42), first);
    assert_ne!(draw_after_seed(43), first);
}
