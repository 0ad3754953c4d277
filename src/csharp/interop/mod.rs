//! The native side of the calls between Rust and running C#.
//!
//! Rust calls C# through a domain's [`CoreEndpoint`], from inside [`Connection::enter`]. C# calls back through
//! `services` and [`host_call`], which find the runtime by way of the [`SharedState`].

mod connection;
mod endpoint;
pub mod host_call;
mod interrupter;
mod object_services;
mod service_handlers;
mod services;
mod shared_state;

pub use connection::Connection;
pub use endpoint::CoreEndpoint;
pub use object_services::layout_name;
pub use shared_state::SharedState;
