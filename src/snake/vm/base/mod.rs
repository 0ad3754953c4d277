//! What every other part of the VM uses.

mod fault;
mod owner;

pub(in crate::snake::vm) use fault::fail;
pub use fault::{Eviction, Fault, VmResult};
pub use owner::Owner;
