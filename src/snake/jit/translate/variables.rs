//! The top-level variables of the running instance, and those of modules.

use super::Translator;
use super::state::{Fact, offset_of_cell};
use super::value::JitValue;
use crate::snake::jit::entry::CompiledRun;
use crate::snake::jit::profile::{KnownVariable, Subject};
use crate::snake::vm::code::REGISTER_BYTES;
use crate::snake::vm::state::HOME_VARIABLE;
use crate::snake::vm::values::{NO_HOME, VmValue, tag};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Ssa};
use std::mem::offset_of;

impl Translator<'_> {
    pub(super) fn get_global(&mut self, global: u32) -> JitValue {
        self.known_or(Fact::Global(global), |this| {
            let globals = this.emit.run_field(offset_of!(CompiledRun, globals));
            this.load_speculating(globals, (global * REGISTER_BYTES) as i32, this.feedback().results)
        })
    }

    pub(super) fn set_global(&mut self, global: u32) -> JitValue {
        let value = self.operand(0);
        let globals = self.emit.run_field(offset_of!(CompiledRun, globals));
        self.assign(Fact::Global(global), value, globals, (global * REGISTER_BYTES) as i32);
        value
    }

    /// That of the running instance.
    pub(super) fn running_home(&mut self) -> Ssa {
        let globals = self.emit.run_field(offset_of!(CompiledRun, globals));
        let offset = offset_of_cell(HOME_VARIABLE as usize) + VmValue::BITS_OFFSET as i32;
        self.ins().load(I64, MemFlagsData::trusted().with_readonly().with_can_move(), globals, offset)
    }

    /// The home of what the current instruction makes.
    pub(super) fn home_of_new_value(&mut self) -> Ssa {
        if self.body().needs_instance { self.running_home() } else { self.emit.word(NO_HOME as usize) }
    }

    fn variables_of_module(&mut self, variable: &KnownVariable) -> Ssa {
        self.known_word_or(Fact::Storage(variable.storage), |this| this.emit.load_at(I64, variable.storage))
    }

    /// A variable that has no value yet is left to the slow path, which computes its default.
    pub(super) fn get_shared(&mut self) -> Option<JitValue> {
        let Subject::Variable(variable) = &self.feedback().subject else { return None };
        Some(self.known_or(Fact::Shared(variable.storage, variable.index), |this| {
            let variables = this.variables_of_module(variable);
            let offset = offset_of_cell(variable.index as usize);
            let value = this.load_speculating(variables, offset, this.feedback().results);
            if value.tags() == tag::ANY {
                let head = this.emit.head(value);
                this.guard(head);
            }
            value
        }))
    }

    pub(super) fn set_shared(&mut self) -> Option<JitValue> {
        let Subject::Variable(variable) = &self.feedback().subject else { return None };
        let value = self.operand_to_store(0, &variable.rule)?;
        let place = Fact::Shared(variable.storage, variable.index);
        let variables = self.variables_of_module(variable);
        let offset = offset_of_cell(variable.index as usize);
        if self.state.known(place).is_none() {
            let old_head = self.emit.load(I64, variables, offset + VmValue::HEAD_OFFSET as i32);
            self.guard(old_head);
        }
        self.assign(place, value, variables, offset);
        Some(JitValue::NULL)
    }
}
