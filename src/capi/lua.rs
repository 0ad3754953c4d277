//! What only Lua has.
