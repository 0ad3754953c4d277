//! Snapshots: the VM's, with the little that is kept outside it.

use super::Snake;
use super::modules::ReadyModules;
use crate::runtime::{LanguageSnapshot, LanguageToken, Result, ScriptId, Symbol};
use crate::snake::vm::machine::VmSnapshot;
use foldhash::HashMap;
use std::any::Any;

struct SnakeSnapshot {
    vm: VmSnapshot,
    ready: ReadyModules,
    resolved: HashMap<LanguageToken, (ScriptId, Symbol)>,
}

impl Snake {
    pub(super) fn take_snapshot_into(&self, place: &mut Option<LanguageSnapshot>) -> Result<()> {
        let vm = &self.vm;
        let new = || SnakeSnapshot {
            vm: vm.new_snapshot(),
            ready: Default::default(),
            resolved: Default::default(),
        };
        let snapshot: &mut SnakeSnapshot =
            place.get_or_insert_with(|| Box::new(new())).downcast_mut().expect("Snake has made it");
        snapshot.ready.copy_from(&self.ready);
        snapshot.resolved.clone_from(&self.resolved.borrow());
        vm.take_snapshot(&snapshot.vm).map_err(|fault| fault.into_error(&vm.services))
    }

    pub(super) fn restore_from(&self, snapshot: &dyn Any) {
        let vm = &self.vm;
        let snapshot: &SnakeSnapshot = snapshot.downcast_ref().expect("Snake has made it");
        self.ready.copy_from(&snapshot.ready);
        self.resolved.borrow_mut().clone_from(&snapshot.resolved);
        // SAFETY: the runtime drops its snapshots before any code is swapped, and no value is kept here.
        if let Err(fault) = unsafe { vm.restore_snapshot(&snapshot.vm) } {
            let error = fault.into_error(&vm.services);
            vm.services.report(&error.about("some of a snapshot could not be restored".to_owned()));
        }
    }
}
