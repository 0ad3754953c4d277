//! What every other part of the VM uses.

mod fault;
mod maths;
mod owner;

pub(in crate::snake::vm) use fault::fail;
pub use fault::{Eviction, Fault, VmResult};
pub use maths::Maths;
pub use owner::Owner;
