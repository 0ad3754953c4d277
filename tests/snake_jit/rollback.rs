//! Random programs that are rolled back, saved and loaded wherever their tasks happen to pause. Each way of playing must
//! print the same, spend the same fuel and have the same checksum after every frame.

use crate::altered::altered;
use crate::assert_same_lines;
use crate::engine::Engine;
use crate::generator::Generator;
use crate::random::seeds;
use fastrand::Rng;
use plait::runtime::{Status, Value};
use plait::snake::{Collection, JitMode, Stress};

/// Each round starts a task, and gives it this many frames.
const ROUNDS: u64 = 3;
const FRAMES_OF_A_ROUND: u64 = 40;

/// What is done between some of the frames.
#[derive(Clone, Copy, Debug)]
enum Detour {
    None,
    /// A snapshot, some frames, and a restore.
    Rewind,
    /// The same with a saved world.
    Load,
    /// The game goes on in a new runtime.
    Move,
}

struct Game<'a> {
    engine: Engine,
    new_engine: &'a dyn Fn() -> Engine,
    seed: u64,
}

impl Game<'_> {
    /// Plays the frame with this number, and gives all that can be seen of it.
    fn play(&self, frame: u64) -> Vec<String> {
        let (engine, rt) = (&self.engine, &self.engine.rt);
        let spent_before = rt.fuel_spent();
        let round = frame / FRAMES_OF_A_ROUND;
        if frame.is_multiple_of(FRAMES_OF_A_ROUND) {
            engine.call("Dump", 0);
            rt.start_task(rt.function_named("Test.Task").unwrap(), &[Value::Int(round as i64)], 0).unwrap();
        }
        let mut rng = Rng::with_seed(self.seed << 16 | frame);
        let most_fuel = 2 << rng.u32(..8);
        engine.frame(rng.u64(1..most_fuel));

        let mut seen = engine.take_transcript();
        let (fuel, checksum) = (rt.fuel_spent() - spent_before, rt.checksum().unwrap());
        seen.push(format!("frame {frame} took {fuel} of fuel, and its checksum is {checksum:x}"));
        seen
    }

    /// Comes back to where the game is, before this frame.
    fn take(&mut self, detour: Detour, frame: u64, rng: &mut Rng) {
        let (rt, own_state) = (&self.engine.rt, self.engine.own_state());
        let world = rt.save_world().unwrap();
        let mut play_on = || (frame..frame + rng.u64(1..5)).for_each(|frame| drop(self.play(frame)));
        match detour {
            Detour::None => return,
            Detour::Rewind => {
                let [earlier, later] = [rt.new_snapshot(), rt.new_snapshot()];
                rt.take_snapshot(&earlier).unwrap();
                play_on();
                rt.take_snapshot(&later).unwrap();
                let (later_checksum, later_state) = (rt.checksum().unwrap(), self.engine.own_state());
                rt.restore_snapshot(&earlier).unwrap();
                self.engine.set_own_state(&own_state);
                play_on();
                rt.restore_snapshot(&later).unwrap();
                self.engine.set_own_state(&later_state);
                assert_eq!(rt.checksum().unwrap(), later_checksum);
                play_on();
                rt.restore_snapshot(&earlier).unwrap();
            }
            Detour::Load => {
                play_on();
                rt.load_world(&world).unwrap();
            }
            Detour::Move => {
                self.engine = (self.new_engine)();
                self.engine.rt.load_world(&world).unwrap();
            }
        }
        self.engine.set_own_state(&own_state);
        assert!(
            self.engine.rt.save_world().unwrap() == world,
            "{detour:?} has changed the world at frame {frame}"
        );
    }
}

fn play(seed: u64, mode: JitMode, stress: Option<Stress>, detour: Detour) -> Vec<String> {
    let program = Generator::program(seed);
    let new_engine = || {
        let engine = Engine::deterministic(mode, stress);
        engine.load(&program);
        engine.take_transcript();
        engine
    };
    let mut game = Game { engine: new_engine(), new_engine: &new_engine, seed };
    let mut rng = Rng::with_seed(seed);
    // A new runtime has to compile the program again.
    let odds = if matches!(detour, Detour::Move) { 30 } else { 3 };
    let mut seen = Vec::new();
    for frame in 0..ROUNDS * FRAMES_OF_A_ROUND {
        if rng.u32(..odds) == 0 {
            game.take(detour, frame, &mut rng);
        }
        seen.extend(game.play(frame));
    }
    seen
}

#[test]
fn no_detour_changes_the_game() {
    for seed in seeds(300..303) {
        eprintln!("rolling back seed {seed}");
        let about = format!("{}seed {seed}", Generator::program(seed));
        let stress = Stress {
            period: 5,
            pauses: false,
            collection: if seed.is_multiple_of(3) { Collection::Full } else { Collection::Creeping },
            separate_objects: seed.is_multiple_of(2),
            seed,
        };
        let expected = play(seed, JitMode::Off, None, Detour::None);
        assert!(!expected.iter().any(|line| line.contains("cannot capture") || line.contains("corrupted")));
        for (mode, stress, detour) in [
            (JitMode::Off, Some(stress), Detour::Rewind),
            (JitMode::Off, Some(stress), Detour::Load),
            (JitMode::Forced, None, Detour::Rewind),
            (JitMode::Forced, None, Detour::Load),
            (JitMode::On, None, Detour::Move),
        ] {
            let way = format!("{mode:?} with {detour:?} and {stress:?}");
            assert_same_lines(&expected, &play(seed, mode, stress, detour), &about, &way);
        }
    }
}

/// A file may put any value anywhere.
#[test]
fn an_altered_world_is_refused_or_is_safe_to_play() {
    const TRIES: u32 = 150;
    let mut accepted = 0;
    for seed in seeds(310..312) {
        let program = Generator::program(seed);
        let new_engine =
            || Engine::deterministic(if seed % 2 == 0 { JitMode::Off } else { JitMode::Forced }, None);
        let game = Game { engine: new_engine(), new_engine: &new_engine, seed };
        let rt = &game.engine.rt;
        game.engine.load(&program);
        rt.set_limits(|limits| (limits.call_ms, limits.memory_bytes) = (2, 16 << 20));
        let mut rng = Rng::with_seed(seed);
        let worlds = Vec::from_iter((0..FRAMES_OF_A_ROUND).map(|frame| {
            game.play(frame);
            rt.save_world().unwrap()
        }));

        for _ in 0..TRIES {
            let world = altered(rng.choice(&worlds).unwrap(), "snake:", &mut rng);
            let before = rt.checksum().unwrap();
            match rt.load_world(&world) {
                Ok(()) => {
                    accepted += 1;
                    (0..3).for_each(|frame| drop(game.play(frame)));
                }
                Err(error) => {
                    assert_ne!(error.status, Status::Internal, "{error}");
                    assert_eq!(rt.checksum().unwrap(), before, "{error}");
                }
            }
        }
    }
    assert!(accepted > TRIES / 10, "only {accepted} altered worlds got as far as being played");
}
