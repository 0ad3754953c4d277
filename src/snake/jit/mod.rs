//! Where the interpreter hands hot code over. Nothing is compiled yet.

use super::vm::Vm;
use super::vm::code::{Function, Instruction};
use super::vm::run::{Activation, Event};

#[derive(Default)]
pub struct Jit;
#[derive(Default)]
pub struct Tier;

impl Tier {
    pub fn arrive(&self, _: &Instruction) -> bool {
        false
    }
}

impl Jit {
    pub fn is_watching(&self) -> bool {
        false
    }
    pub fn start(&self, vm: &Vm, activation: &Activation, _: &Function) -> Event {
        vm.interpret(activation)
    }
    pub fn enter(&self, vm: &Vm, activation: &Activation) -> Event {
        vm.interpret(activation)
    }
    pub fn note_work(&self) {}
    pub fn tend(&self) {}
    pub fn forget(&self, _: &Function) {}
    pub fn configure(&self, _: crate::runtime::Jit) {}
}
