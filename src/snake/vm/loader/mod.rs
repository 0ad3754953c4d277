//! From the optimizer's output to a version of a script, and from the bytecode's literals to values.

mod link;
mod literals;

pub use link::{HostConstant, OptimizedProgram, PreparedScript, link_script};
pub use literals::literal_value;
