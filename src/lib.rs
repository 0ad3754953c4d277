//! Plait, a scripting runtime for game engines.
//!
//! The stable interface is the C API in `include/plait.h`. The Rust modules are public only so that the
//! `plait` command and the tests can reach them; they may change in any release.

mod capi;

#[cfg(feature = "csharp")]
#[doc(hidden)]
pub mod csharp;
#[cfg(feature = "lua")]
#[doc(hidden)]
pub mod lua;
#[cfg(feature = "snake")]
#[doc(hidden)]
pub mod snake;

#[doc(hidden)]
pub mod dap;
#[doc(hidden)]
pub mod languages;
#[doc(hidden)]
pub mod platform;
#[doc(hidden)]
pub mod runtime;
#[doc(hidden)]
pub mod support;
