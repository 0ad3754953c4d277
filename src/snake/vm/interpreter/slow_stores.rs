//! The slow path of stores into members and elements, and the warning for one that changes only a copy.

use super::slow_path::SlowPath;
use crate::runtime::LogLevel;
use crate::snake::bytecode::Position;
use crate::snake::optimizer::{IrOp, PathRole, StoreRoot};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::code::flag;
use crate::snake::vm::library::{access, stores};
use crate::snake::vm::values::{ValueList, VmValue, tag};

impl SlowPath<'_, '_> {
    /// Gives the container, which is a new one if a lane of it has been set.
    #[inline(always)]
    pub(super) fn store(self) -> VmResult<VmValue> {
        let owner = self.activation.owner.get();
        let (container, value) = (self.operand(0), self.operand(2));
        match (self.ir.path, self.ir.op) {
            (PathRole::Store(root), _) if container.is(tag::STRUCT | tag::COPY) => {
                self.store_along_path(root)?
            }
            (_, IrOp::SetField) => {
                return access::set_member(self.vm, owner, self.instruction, container, self.name(), value);
            }
            _ => access::set_index(self.vm, owner, container, self.operand(1), value)?,
        }
        Ok(container)
    }

    #[inline(never)]
    fn store_along_path(self, root: StoreRoot) -> VmResult<()> {
        let SlowPath { vm, activation, ir, registers, .. } = self;
        let global_at = |index: u32| activation.globals.get().wrapping_add(index as usize);
        let shared = |variable: u32| &self.instruction.function().module().tables.shared[variable as usize];
        let old_root = match root {
            // SAFETY: the linker has made the index one of the instance's variables.
            StoreRoot::Global(index) => unsafe { global_at(index).read() },
            StoreRoot::Shared(variable) => vm.shared_value(shared(variable))?,
            StoreRoot::Local | StoreRoot::Temporary => self.operand(ir.root_operand()),
        };
        let keys: ValueList =
            ir.path_keys().iter().chain([&ir.operands[1]]).map(|key| registers.read(key)).collect();

        let changed = stores::store_along(vm, activation.owner.get(), old_root, &keys, self.operand(2))?;
        let Some(new_root) = changed else { return Ok(()) };
        match (root, ir.root_register()) {
            (StoreRoot::Global(index), _) => {
                // SAFETY: as above. The variables do not move while their script runs.
                unsafe { global_at(index).write(new_root) };
                vm.memory.heap.barrier(new_root);
            }
            (StoreRoot::Shared(variable), _) => vm.set_shared_value(shared(variable), new_root)?,
            (_, Some(register)) => registers.set(register, new_root),
            (_, None) => self.warn_of_lost_store(new_root),
        }
        Ok(())
    }

    /// The instruction changes a vector or a struct that nothing keeps. It says so only the first time.
    pub(super) fn warn_of_lost_store(self, copy: VmValue) {
        if self.instruction.has(flag::HAS_WARNED) {
            return;
        }
        self.instruction.raise(flag::HAS_WARNED);

        let file = self.instruction.function().file.as_deref().unwrap_or_default();
        let Position { line, column, .. } = self.ir.position;
        let what = if copy.is(tag::VECTOR) { "a vector".to_owned() } else { copy.described() };
        let problem =
            format!("this assignment has no effect: it changes a copy of {what}, which nothing keeps");
        self.vm.services.log(LogLevel::Warning, &format!("{file}:{line}:{column}: {problem}"));
    }
}
