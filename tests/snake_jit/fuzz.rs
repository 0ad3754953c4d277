//! Random programs under stress: pauses and collections at safepoints, with reloads in between. `fuzz/execute` runs
//! these under AddressSanitizer and with debug assertions, for as many seeds as it is asked to.

use crate::engine::Engine;
use crate::features;
use crate::fuel::play_with_edits;
use crate::generator::Generator;
use crate::random::seeds;
use fastrand::Rng;
use plait::runtime::{Budget, Entity, Error, Result, Runtime, Status, Value, Values};
use plait::snake::{Collection, JitMode, Stress};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// So much fuel that a frame ends only when every task waits.
const WHOLE_FRAME: u64 = 1 << 40;

/// A quarter of the seeds pause and collect fully at every safepoint. The others mix the settings, since compiled
/// code that is never left alone for more than one turn of a loop would be tested little.
fn stress_for(seed: u64) -> Stress {
    let mut rng = Rng::with_seed(seed);
    if seed.is_multiple_of(4) {
        return Stress {
            period: 1,
            pauses: true,
            collection: Collection::Full,
            separate_objects: true,
            seed,
        };
    }
    let collections = [
        Collection::Usual,
        Collection::Creeping,
        Collection::Creeping,
        Collection::Full,
        Collection::Constant,
    ];
    Stress {
        period: rng.choice([1, 2, 5, 20, 200]).unwrap(),
        pauses: rng.bool(),
        collection: rng.choice(collections).unwrap(),
        separate_objects: rng.u8(..4) > 0,
        seed,
    }
}

/// One task at a time, so that the interpreter with no stress says what the transcript must be. A reload inside a
/// task changes only a comment, since a stress that pauses tasks moves the place where it falls.
#[test]
fn stress_changes_no_result() {
    for seed in seeds(0..3) {
        let stress = stress_for(seed);
        eprintln!("comparing {stress:?}");
        let versions = [Generator::program(seed), Generator::program(!seed)];
        let play = |mode, stress| {
            let engine = Engine::new(mode, stress);
            let mut rng = Rng::with_seed(seed);
            for program in &versions {
                engine.load(program);
                engine.call("Run", 0);
                let mut frames = 0;
                let reload_at = 1 << rng.u32(..9);
                for round in 1..3 {
                    engine.run_task("Task", round, WHOLE_FRAME, || {
                        frames += 1;
                        if frames == reload_at {
                            engine.load(&format!("{program}// edited"));
                        }
                    });
                    engine.call("Dump", 0);
                }
            }
            engine.finish()
        };

        let about = format!("{}{}{stress:?}", versions[0], versions[1]);
        let expected = play(JitMode::Off, None);
        let transcript = &expected.transcript;
        assert!(!transcript.iter().any(|line| line.contains("corrupted")), "{about}\n{transcript:?}");
        for mode in [JitMode::Off, JitMode::Forced, JitMode::On] {
            expected.assert_same_but_for_pauses(
                &play(mode, Some(stress)),
                &about,
                &format!("{mode:?}, under stress"),
            );
        }
    }
}

/// Small budgets, and a real edit in the middle of a task.
#[test]
fn stress_moves_no_pause() {
    for seed in seeds(0..3) {
        let stress = Stress { pauses: false, ..stress_for(seed) };
        eprintln!("pausing {stress:?}");
        let versions = [Generator::program(seed), Generator::program(!seed)];
        let mut rng = Rng::with_seed(seed);
        let budgets = [rng.u64(1..50), rng.u64(1..4), rng.u64(50..2000)];
        let play = |mode, stress| {
            let engine = Engine::new(mode, stress);
            play_with_edits(&engine, &versions, &budgets);
            engine.finish()
        };

        let about = format!("{}{}{stress:?} with the budgets {budgets:?}", versions[0], versions[1]);
        let expected = play(JitMode::Off, None);
        for mode in [JitMode::Forced, JitMode::On] {
            expected.assert_same(&play(mode, Some(stress)), &about, &format!("{mode:?}, under stress"));
        }
    }
}

/// What makes a random program a script for entities. Whatever it prints makes the engine call back in.
const CALLBACKS: &str = r#"
var leaked = [], made = rest_below(2, ["made " $ tick]), friend = null;
func _Main() { while (true) { Task(tick & 7); nap(); } }
func briefly(n) { var was = may_wait; may_wait = false; deadline = tick + 6; see(f3_(n, 0.5)); may_wait = was; }
func OnUpdate(dt) { if (tick % 4 == 0) briefly(1); else if (friend) see(friend([tick])); }
func OnReload() { briefly(2); }
func OnDestroy() { briefly(3); }
func echo(list) { return [list, words]; }
func Befriend(other) { friend = other; return records; }
func Visit(n) { see(call(entity(n), "Befriend", echo)); }
func Mail(n) { send(entity(n), "Befriend", echo); print("sent"); }
func Fail(n) { return rest_below(n, made)[1]; }
func LeakSlowly(n) { push(leaked, array(9000, "leaked " $ n)); }
func Leak(n) { while (true) push(leaked, array(2000, "leaked " $ n)); }
func leak_in_locals() { for (var kept = null;; nap()) kept = [kept, array(8000, 0)]; }
func LeakInTask(n) { start(leak_in_locals); }
"#;
const METHODS: [&str; 9] =
    ["Visit", "Visit", "Mail", "Mail", "Fail", "LeakSlowly", "LeakSlowly", "Leak", "LeakInTask"];

/// It holds little, so nothing that the others do may stop it or change its data.
const BYSTANDER: &str = r#"
var frames = 0, last = {text: "frame 0", turn: quat(0, 0, 0, 0)};
func OnUpdate(dt) {
    assert(last.text == "frame " $ frames && last.turn.x == frames, "corrupted");
    frames++;
    last = {text: "frame " $ frames, turn: quat(frames, 0, 0, 0), filler: array(100, frames)};
}
"#;
const BYSTANDER_ENTITY: Entity = 100;
const ENTITIES: Entity = 4;
const MEMORY_LIMIT: usize = 1 << 20;
const FRAMES: i64 = 80;
/// Each makes a forced JIT compile everything again, which is most of a seed's time.
const MOST_RELOADS: u32 = 6;

/// An engine that does things at random, between frames and from inside its handlers.
struct Game {
    engine: Engine,
    rng: RefCell<Rng>,
    reloads: Cell<u32>,
    is_in_handler: Cell<bool>,
}

/// Any error may come of what the game does, other than these.
fn check(error: &Error) {
    assert!(error.status != Status::Internal && !error.message.contains("corrupted"), "{error}");
}

impl Game {
    fn new(mode: JitMode, stress: Stress) -> Rc<Game> {
        let game = Rc::new(Game {
            engine: Engine::new(mode, Some(stress)),
            rng: Rng::with_seed(stress.seed).into(),
            reloads: 0.into(),
            is_in_handler: false.into(),
        });
        let rt = &game.engine.rt;
        rt.set_limits(|limits| limits.memory_bytes = MEMORY_LIMIT);

        let on_log = Rc::downgrade(&game);
        let on_error = Rc::downgrade(&game);
        rt.set_log_handler(Some(Rc::new(move |_, _| {
            if let Some(game) = on_log.upgrade() {
                game.act_in_handler();
            }
        })));
        rt.set_error_handler(Some(Rc::new(move |error| {
            check(error);
            assert_ne!(error.entity, BYSTANDER_ENTITY, "{error}");
            if let Some(game) = on_error.upgrade() {
                game.act_in_handler();
            }
        })));
        game
    }

    fn pick(&self, count: u64) -> u64 {
        self.rng.borrow_mut().u64(..count)
    }

    fn serve(&self, work: impl FnOnce(&Runtime) -> Result<()>) {
        if let Err(error) = self.engine.rt.serve(|| work(&self.engine.rt)) {
            check(&error);
        }
    }

    /// A new program with more or fewer variables. One in four has a default that fails.
    fn load(&self, rt: &Runtime) -> Result<()> {
        let mut text = Generator::program(self.pick(u64::MAX)) + CALLBACKS;
        for _ in 0..self.pick(4) {
            text += &format!("var extra{} = [twice(1)];\n", self.pick(u64::MAX));
        }
        let is_reload = self.reloads.get() > 0;
        self.reloads.set(self.reloads.get() + 1);
        if is_reload && self.pick(4) == 0 {
            text += "var refused = [start(errand, 1, \"a\"), Fail(1)];\n";
        }
        rt.load_source("Test.snk", text.as_bytes(), false).map(drop)
    }

    /// The base of the script's classes gets another field before its others, and a closure gets other code.
    fn edit_module(&self, rt: &Runtime) -> Result<()> {
        self.reloads.set(self.reloads.get() + 1);
        let number = self.pick(3);
        let text = features::MODULE
            .replace("class Animal {", &format!("class Animal {{ var extra{number} = [{number}];"))
            .replace("x * by", &format!("x * by + {number}"));
        rt.load_source("Shared.snk", text.as_bytes(), false).map(drop)
    }

    fn act_in_handler(&self) {
        if !self.is_in_handler.get() {
            self.is_in_handler.set(true);
            self.act();
            self.is_in_handler.set(false);
        }
    }

    fn act(&self) {
        let entity = self.pick(ENTITIES);
        let args = [Value::Int(self.pick(ENTITIES) as i64)];
        let method = METHODS[self.pick(METHODS.len() as u64) as usize];
        let by_name = |rt: &Runtime| rt.function_named(&format!("Test.{method}"));
        self.serve(|rt| match self.pick(24) {
            0 | 1 if self.reloads.get() <= MOST_RELOADS => self.load(rt),
            2..=6 => {
                rt.detach_all(entity);
                rt.attach(entity, rt.find_script("Test")?).map(drop)
            }
            7..=9 => rt.send(entity, method, &args),
            10 => rt.broadcast(method, &args),
            11 | 12 => rt.call_method(entity, method, &args, &mut Values::default()),
            13 => rt.invoke(by_name(rt)?, &args, &mut Values::default()),
            14 => rt.start_task(by_name(rt)?, &args, 0).map(drop),
            15 => rt.set_field(rt.find_instance(entity, "Test")?, "ga", Value::Quat([1.0; 4])),
            16 => rt.get_field(rt.find_instance(entity, "Test")?, "records", &mut Values::default()),
            17 => {
                let tasks = rt.list_tasks();
                let task = self.rng.borrow_mut().choice(&tasks).map(|task| task.id);
                task.map_or(Ok(()), |task| rt.stop_task(task))
            }
            18 if self.reloads.get() <= MOST_RELOADS => self.edit_module(rt),
            _ => Ok(()),
        });
    }

    fn play(&self) {
        let rt = &self.engine.rt;
        self.engine.load_as("Bystander.snk", BYSTANDER);
        let bystander = rt.attach(BYSTANDER_ENTITY, rt.find_script("Bystander").unwrap()).unwrap();
        self.load(rt).unwrap();
        let script = rt.find_script("Test").unwrap();
        for entity in 0..ENTITIES {
            rt.attach(entity, script).unwrap();
        }
        for _ in 0..FRAMES {
            self.act();
            self.serve(|rt| rt.update(0.5, Budget::Fuel(WHOLE_FRAME)));
        }

        let mut frames = Values::default();
        rt.get_field(bystander, "frames", &mut frames).unwrap();
        assert_eq!(frames.first(), Value::Int(FRAMES));

        // Only if all that the script held has come back is there room for this.
        self.is_in_handler.set(true);
        rt.serve(|| rt.unload(script)).unwrap();
        let filler = format!("var all[{}];", MEMORY_LIMIT * 3 / 4 / 16);
        self.engine.load_as("Filler.snk", &filler);
        let filled = rt.attach(0, rt.find_script("Filler").unwrap());
        assert!(filled.is_ok(), "{filled:?}, with {} bytes in use", rt.memory_used(plait::languages::SNAKE));
    }
}

/// Instances, tasks, messages, errors, leaks and real edits all at once. No transcript can be foretold, but Plait
/// must find no fault in itself, and an innocent script must run in every frame.
#[test]
fn a_game_survives_anything() {
    for seed in seeds(0..3) {
        let stress = stress_for(seed);
        eprintln!("playing {stress:?}");
        for mode in [JitMode::Off, JitMode::Forced] {
            let game = Game::new(mode, stress);
            game.play();
            game.engine.assert_jit_worked();
        }
    }
}
