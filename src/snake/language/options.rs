//! What the engine, or a test, can set for Snake.

use crate::snake::vm::machine::Stress;

#[derive(Clone)]
pub struct SnakeOptions {
    pub jit: JitMode,
    /// For tests: makes Snake work in a way that brings out its bugs. It is read once, when Snake starts.
    pub stress: Option<Stress>,
    /// For tests: has the JIT check its own work and count it. It too is read when Snake starts.
    #[cfg(feature = "jit")]
    pub jit_probe: Option<std::sync::Arc<crate::snake::jit::JitProbe>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JitMode {
    Off,
    On,
    /// Compiles every function at its first call, and waits for the code: for tests.
    Forced,
}

impl Default for SnakeOptions {
    fn default() -> Self {
        let jit = match std::env::var("PLAIT_JIT").as_deref() {
            Ok("off") => JitMode::Off,
            Ok("forced") => JitMode::Forced,
            _ => JitMode::On,
        };
        Self {
            jit,
            stress: None,
            #[cfg(feature = "jit")]
            jit_probe: None,
        }
    }
}
