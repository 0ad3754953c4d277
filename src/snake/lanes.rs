//! The names of a vector's parts, which the optimizer, the VM and the JIT must agree on.

/// The lane of a vector that a member's name stands for.
pub fn lane_named(name: &str) -> Option<usize> {
    ["x", "y", "z", "w"].iter().position(|lane| *lane == name)
}
