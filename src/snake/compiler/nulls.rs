//! Compiles `??` and `?.`.

use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, Constant, Opcode};
use crate::snake::syntax::ast::Expression;

impl FunctionGenerator<'_, '_> {
    pub(super) fn coalesce(&mut self, value: &Expression, fallback: &Expression, scratch: Atom) -> Atom {
        let (end, null) = (self.code.new_label(), self.constant(Constant::Null));
        self.value_into(value, scratch);
        self.emit(Opcode::JNE, &[scratch.into(), null.into(), end.into()]);
        self.value_into(fallback, scratch);
        self.code.place(end);
        scratch
    }

    pub(super) fn optional_chain(&mut self, chain: &Expression, scratch: Atom) -> Atom {
        let (if_null, end) = (self.code.new_label(), self.code.new_label());
        let outer = self.null_to.replace(if_null);
        self.value_into(chain, scratch);
        self.null_to = outer;
        self.jump(end);

        self.code.place(if_null);
        let null = self.constant(Constant::Null);
        self.copy(scratch, null);
        self.code.place(end);
        scratch
    }

    /// Nothing has been pushed since the chain began, since a call's arguments come after what is called.
    pub(super) fn null_guard(&mut self, guarded: &Expression, scratch: Atom) -> Atom {
        let (value, null) = (self.value(guarded, scratch), self.constant(Constant::Null));
        let if_null = self.null_to.expect("the parser puts each guard in a chain");
        self.emit(Opcode::JE, &[value.into(), null.into(), if_null.into()]);
        value
    }
}
