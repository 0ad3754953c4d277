//! Joins the VM to the JIT, which it knows only as a `Tier`.

use super::options::{JitMode, SnakeOptions};
use crate::runtime::LogLevel;
use crate::snake::jit::Jit;
use crate::snake::vm::machine::{Tier, Vm};
use std::any::Any;

pub fn new(options: &SnakeOptions) -> Option<Box<dyn Tier>> {
    Some(Box::new(Jit::new(options.jit_probe.clone())))
}

fn jit_of(vm: &Vm) -> &Jit {
    let tier: &dyn Any = vm.tier().expect("the VM was made with a tier");
    tier.downcast_ref().expect("that tier is the JIT")
}

pub fn configure(vm: &Vm, options: &SnakeOptions) {
    match options.jit {
        JitMode::Off => jit_of(vm).disable(vm),
        JitMode::On => jit_of(vm).enable(vm),
        JitMode::Forced => jit_of(vm).force(vm),
    }
}

/// Installs the code that is ready, and hands the JIT's warnings to the engine. Its log handler may call back in, so
/// no script may be running.
pub fn tick(vm: &Vm) {
    let jit = jit_of(vm);
    jit.install_finished(vm);
    for warning in jit.take_warnings() {
        vm.services.log(LogLevel::Warning, &warning);
    }
}
