//! Tasks of all three languages in one frame, under a budget of fuel.
#![cfg(all(feature = "csharp", feature = "lua", feature = "snake"))]

use plait::languages::PROVIDERS;
use plait::runtime::{Budget, Runtime, TaskId, TaskState, Value, Values};
use std::cell::RefCell;
use std::rc::Rc;

const LUA: &str = "
local count = 0
return {
  Spin = function() while true do count = count + 1 if count % 5000 == 0 then print('lua', count) end end end,
  Count = function() return count end,
  Roll = function() return math.random(1, 1000000) end,
}";

const SNAKE: &str = r#"
var count = 0;
func Spin() { while (true) { count++; if (count % 5000 == 0) print("snake", count); } }
func Count() { return count; }
func Roll() { return random(1, 1000000); }
"#;

const CSHARP: &str = r#"
public static class Sharp {
    public static System.Collections.IEnumerator Spin() {
        for (int count = 1; ; count++) { Plait.Log.Info("csharp " + count); yield return null; }
    }
}"#;

struct Game {
    rt: Runtime,
    printed: Rc<RefCell<Vec<String>>>,
}

impl Game {
    fn new() -> Self {
        let rt = Runtime::new(&PROVIDERS).unwrap();
        rt.set_step_fuel(0);
        let printed = Rc::<RefCell<Vec<String>>>::default();
        let for_handler = printed.clone();
        rt.set_log_handler(Some(Rc::new(move |_, line| for_handler.borrow_mut().push(line.to_owned()))));
        rt.set_error_handler(Some(Rc::new(|error| panic!("{error}"))));
        rt.load_source("Moon.lua", LUA.as_bytes(), false).unwrap();
        rt.load_source("Adder.snk", SNAKE.as_bytes(), false).unwrap();
        Self { rt, printed }
    }

    fn start(&self, function: &str, priority: u32) -> TaskId {
        self.rt.start_task(self.rt.function_named(function).unwrap(), &[], priority).unwrap()
    }

    fn call(&self, function: &str) -> i64 {
        let mut results = Values::default();
        self.rt.invoke(self.rt.function_named(function).unwrap(), &[], &mut results).unwrap();
        let Value::Int(result) = results.first() else { panic!("{function} gave {results:?}") };
        result
    }

    /// Runs a frame, and returns the fuel that it took.
    fn frame(&self, budget: u64) -> u64 {
        let before = self.rt.fuel_spent();
        self.rt.serve(|| self.rt.update(0.1, Budget::Fuel(budget))).unwrap();
        self.rt.fuel_spent() - before
    }
}

#[test]
fn three_languages_take_the_same_turns_in_every_run() {
    let play = || {
        let game = Game::new();
        game.rt.load_source("Sharp.cs", CSHARP.as_bytes(), false).unwrap();
        for function in ["Moon.Spin", "Adder.Spin", "Sharp.Spin"] {
            game.start(function, 0);
        }
        let fuel: Vec<_> = (0..40).map(|_| game.frame(100_000)).collect();
        (fuel, game.printed.take())
    };
    let (fuel, printed) = play();
    for language in ["lua", "snake", "csharp"] {
        assert!(
            printed.iter().filter(|line| line.starts_with(language)).count() >= 30,
            "{language} was starved"
        );
    }
    assert!(fuel.iter().all(|spent| (99_900..100_100).contains(spent)), "{fuel:?}");
    assert_eq!(play(), (fuel, printed));
}

#[test]
fn priorities_share_the_fuel() {
    for spin in ["Moon.Spin", "Adder.Spin"] {
        let alone = Game::new();
        alone.start(spin, 0);
        alone.frame(4_000_000);

        let shared = Game::new();
        shared.start(spin, 75);
        shared.start(if spin == "Moon.Spin" { "Adder.Spin" } else { "Moon.Spin" }, 25);
        shared.frame(4_000_000);

        let count = spin.replace("Spin", "Count");
        let share = shared.call(&count) as f64 / alone.call(&count) as f64;
        assert!((0.73..0.77).contains(&share), "{spin} had {share} of the budget");
    }
}

#[test]
fn nothing_but_scripts_spends_fuel() {
    let game = Game::new();
    let task = game.start("Adder.Spin", 0);
    assert_eq!(game.frame(0), 0);

    game.rt.set_task_paused(task, true).unwrap();
    let before = game.rt.fuel_spent();
    game.rt.set_limits(|limits| limits.call_ms = 500);
    game.rt.broadcast("Unheard", &[]).unwrap();
    game.frame(1000);
    assert_eq!(game.rt.fuel_spent(), before);
    assert_eq!(game.rt.task_state(task), Ok(TaskState::Paused));
}

#[test]
fn setting_a_seed_again_starts_its_sequence_again() {
    let game = Game::new();
    let roll = || {
        game.rt.set_random_seed(42);
        ["Moon.Roll", "Moon.Roll", "Adder.Roll", "Adder.Roll"].map(|function| game.call(function))
    };
    let first = roll();
    assert!(first[0] != first[1] && first[2] != first[3]);
    assert_eq!(roll(), first);
}
