//! The debugger's server, which speaks the Debug Adapter Protocol on a port of the loopback address.
//!
//! Threads of its own do all the reading and writing, so that no client can hold the game up. The game's thread answers
//! the requests: between frames, at polls, and in a loop while it is stopped.
//!
//! | | |
//! |---|---|
//! | `wire` | messages as bytes. `plait dap` uses it too |
//! | `listener`, `client` | the port, the connections, and their threads |
//! | `sources` | which of the game's files is which of the client's |
//! | `breakpoints`, `hit_counts`, `log_points` | where to stop, and whether |
//! | `goal` | the step or the pause that is under way |
//! | `threads`, `stack`, `variables` | what the client sees of a game that is stopped |
//! | `session`, `requests` | one client's state, and the answers that it gets |
//! | `server` | what the runtime calls |

mod breakpoints;
mod client;
mod goal;
mod hit_counts;
mod listener;
mod log_points;
mod requests;
mod server;
mod session;
mod sources;
mod stack;
mod threads;
mod variables;
pub mod wire;

pub use requests::capabilities;
pub use server::{Launcher, listen};
