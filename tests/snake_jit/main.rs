//! The JIT must change nothing but speed: each test runs scripts on both tiers and compares all that they do, down to
//! the fuel that they spend.

#![cfg(feature = "jit")]

#[path = "../common/altered.rs"]
mod altered;
mod cases;
mod debugger;
mod engine;
mod features;
mod fuel;
mod fuzz;
mod generator;
mod library;
mod objects;
mod profiled;
mod random;
mod rollback;
mod sensors;

use engine::{Engine, Recording};
use plait::snake::JitMode;

/// `expected` is from the plain interpreter, and `found` from the way of running which `way` names.
fn assert_same_lines(expected: &[String], found: &[String], about: &str, way: &str) {
    let length = expected.len().max(found.len());
    if let Some(line) = (0..length).find(|&line| expected.get(line) != found.get(line)) {
        panic!(
            "{about}\nline {line} with the JIT off:\n{:?}\n{way}:\n{:?}",
            expected.get(line),
            found.get(line)
        );
    }
}

/// Plays a scene with the JIT off, forced and on, and gives its transcript. `compare` is given the first recording
/// and each of the others.
fn compare_tiers(scene: impl Fn(&Engine), compare: impl Fn(&Recording, &Recording, &str)) -> Vec<String> {
    let play = |mode| {
        let engine = Engine::new(mode, None);
        scene(&engine);
        engine.finish()
    };
    let expected = play(JitMode::Off);
    for mode in [JitMode::Forced, JitMode::On] {
        compare(&expected, &play(mode), &format!("{mode:?}"));
    }
    expected.transcript
}

/// The scene must give the same transcript, spend the same fuel and pause in the same places on every tier.
fn on_every_tier(about: &str, scene: impl Fn(&Engine)) -> Vec<String> {
    compare_tiers(scene, |expected, found, way| expected.assert_same(found, about, way))
}

/// For a scene that runs into the limit of time or memory, which it need not do after the same amount of fuel.
fn on_every_tier_to_a_limit(about: &str, scene: impl Fn(&Engine)) -> Vec<String> {
    compare_tiers(scene, |expected, found, way| {
        assert_same_lines(&expected.transcript, &found.transcript, about, way)
    })
}
