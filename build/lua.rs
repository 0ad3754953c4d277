//! Compiles Lua.

pub fn build() {}
