//! What every other part of the VM uses.

mod fault;
mod maths;
mod owner;

pub(in crate::snake::vm) use fault::fail;
pub use fault::{Eviction, Fault, VmResult};
pub use maths::Maths;
pub use owner::Owner;

/// For the hashes that saved worlds have, which must be the same in every process and every release.
pub type StableHasher = xxhash_rust::xxh64::Xxh64;
