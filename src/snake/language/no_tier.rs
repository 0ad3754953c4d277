//! Stands in for `tier` in a build with no JIT.

use super::options::SnakeOptions;
use crate::snake::vm::machine::{Tier, Vm};

pub fn new(_: &SnakeOptions) -> Option<Box<dyn Tier>> {
    None
}

pub fn configure(_: &Vm, _: &SnakeOptions) {}

pub fn tick(_: &Vm) {}
