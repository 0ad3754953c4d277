//! The game's time.

/// In seconds.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// The sum of every frame's `dt`, each times the scale that it had.
    pub game: f64,
    /// The same with no scale.
    pub unscaled: f64,
    pub scale: f32,
}

impl Default for Clock {
    fn default() -> Self {
        Self { game: 0.0, unscaled: 0.0, scale: 1.0 }
    }
}
