//! The JIT must change nothing but speed: each test runs scripts on both tiers and compares all that they do.

#![cfg(feature = "jit")]

mod cases;
mod engine;
mod fuzz;
mod generator;
mod random;

use plait::snake::JitMode;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Reads the JIT's log, so that a test cannot pass because nothing was compiled.
struct Witness {
    compiled: AtomicUsize,
    refused: AtomicUsize,
}

static WITNESS: Witness = Witness { compiled: AtomicUsize::new(0), refused: AtomicUsize::new(0) };

impl log::Log for Witness {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("plait::snake::jit")
    }

    fn log(&self, record: &log::Record) {
        if !self.enabled(record.metadata()) {
        } else if record.level() == log::Level::Debug {
            self.compiled.fetch_add(1, Relaxed);
        } else {
            eprintln!("{}", record.args());
            self.refused.fetch_add(1, Relaxed);
        }
    }

    fn flush(&self) {}
}

/// Starts to read the JIT's log, and gives the number of functions and loops compiled so far.
fn watch_the_jit() -> usize {
    static LISTEN: Once = Once::new();
    LISTEN.call_once(|| {
        log::set_logger(&WITNESS).unwrap();
        // At this level Cranelift also verifies its input.
        log::set_max_level(log::LevelFilter::Trace);
    });
    WITNESS.compiled.load(Relaxed)
}

fn assert_compiled_since(compiled: usize, about: &str) {
    if cfg!(target_arch = "x86_64") {
        assert!(WITNESS.compiled.load(Relaxed) > compiled, "{about}\nnothing was compiled");
        assert_eq!(WITNESS.refused.load(Relaxed), 0, "{about}\nthe compiler failed");
    }
}

/// `expected` is the interpreter's transcript, and `found` that of the way of running which `way` names.
fn assert_same_transcript(expected: &[String], found: &[String], about: &str, way: &str) {
    let length = expected.len().max(found.len());
    if let Some(line) = (0..length).find(|&line| expected.get(line) != found.get(line)) {
        panic!(
            "{about}\nline {line} with the JIT off:\n{:?}\n{way}:\n{:?}",
            expected.get(line),
            found.get(line)
        );
    }
}

/// Plays a scene with the JIT off, forced and on, and gives its transcript, which must be the same each time.
fn on_every_tier(about: &str, scene: impl Fn(&engine::Engine)) -> Vec<String> {
    let play = |mode| {
        let engine = engine::Engine::new(mode);
        scene(&engine);
        engine.finish()
    };
    let (compiled, expected) = (watch_the_jit(), play(JitMode::Off));
    for mode in [JitMode::Forced, JitMode::On] {
        assert_same_transcript(&expected, &play(mode), about, &format!("{mode:?}"));
    }
    assert_compiled_since(compiled, about);
    expected
}
