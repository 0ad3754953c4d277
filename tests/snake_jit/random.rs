//! Random programs on both tiers. `PLAIT_TEST_SEEDS=FROM..TO` tries others.

use crate::generator::Generator;
use crate::on_every_tier;
use std::ops::Range;

const ROUNDS: i64 = 8;

pub fn seeds(usual: Range<u64>) -> Range<u64> {
    std::env::var("PLAIT_TEST_SEEDS").map_or(usual, |range| {
        let (from, to) = range.split_once("..").expect("PLAIT_TEST_SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    })
}

#[test]
fn calls_give_the_same_results_and_errors() {
    let mut calls = 0;
    let mut failures = 0;
    for seed in seeds(0..12) {
        let program = Generator::program(seed);
        let transcript = on_every_tier(&format!("{program}seed {seed}"), |engine| {
            engine.load(&program);
            for round in 0..ROUNDS {
                engine.call("Run", round);
                engine.call("Dump", 0);
            }
        });
        calls += ROUNDS as usize;
        failures += transcript.iter().filter(|line| line.starts_with("Script at")).count();
    }
    assert!(
        (1..calls / 2).contains(&failures),
        "{failures} of {calls} calls failed: the programs test too little"
    );
}

#[test]
fn tasks_survive_preemption_and_reloads() {
    for seed in seeds(100..104) {
        let versions = [Generator::program(seed), Generator::program(seed + 1000)];
        on_every_tier(&format!("{}{}seed {seed}", versions[0], versions[1]), |engine| {
            let mut rng = fastrand::Rng::with_seed(seed);
            for round in 0..ROUNDS {
                let program = &versions[usize::from(round >= ROUNDS / 2)];
                let fuel = rng.u64(1..500);
                let reload_at = rng.u32(1..16);
                let mut frames = 0;
                engine.load(program);
                engine.run_task("Task", round, fuel, || {
                    frames += 1;
                    if frames == reload_at {
                        engine.load(&format!("{program}// {round}"));
                    }
                });
                engine.call("Dump", 0);
            }
        });
    }
}
