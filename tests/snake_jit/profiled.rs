//! Taking a profile changes nothing that scripts do, on either tier.

use crate::engine::{Engine, Recording};
use crate::generator::Generator;
use crate::random::seeds;
use plait::snake::JitMode;

const SAMPLES_PER_SECOND: u32 = 10_000;
/// It runs for long enough to be interrupted, in calls of every kind.
const BUSY_CODE: &str = "
    func _busy_leaf(x) { return (x * 31 + 7) % 1009; }
    func _busy_tree(n) { return n < 2 ? _busy_leaf(n) : _busy_tree(n - 1) + Add(_busy_tree(n - 2), 1000); }
    func Busy(n) { return range(40).map(i => _busy_tree(9) + len(str(i))).sum(); }
";

fn play(mode: JitMode, is_profiled: bool, program: &str) -> Recording {
    let engine = Engine::deterministic(mode, None);
    engine.load(program);
    for round in 0..6 {
        // The profile also begins and ends while a task is under way.
        let mut frames = 0;
        engine.run_task("Task", round, 200, || {
            frames += 1;
            match frames {
                1 if is_profiled => engine.rt.start_profile(SAMPLES_PER_SECOND).unwrap(),
                8 => engine.rt.stop_profile(),
                _ => {}
            }
        });
        if is_profiled {
            engine.rt.start_profile(SAMPLES_PER_SECOND).unwrap();
        }
        engine.run_task("Busy", round, 30_000, || {});
        engine.call("Run", round);
        engine.call("Dump", 0);
    }
    engine.finish()
}

#[test]
fn a_profiled_run_gives_the_same_output_and_fuel() {
    for seed in seeds(200..203) {
        let program = Generator::program(seed) + BUSY_CODE;
        let expected = play(JitMode::Off, false, &program);
        for mode in [JitMode::Off, JitMode::Forced, JitMode::On] {
            let about = format!("{program}seed {seed}");
            expected.assert_same(&play(mode, true, &program), &about, &format!("profiled, {mode:?}"));
        }
    }
}
