//! Compiles the managed side of the C# runtime.

pub fn build() {}
