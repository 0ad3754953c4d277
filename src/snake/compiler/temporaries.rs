//! Finds assignments that can have no effect, since they write to part of a value that nothing holds: `position().x = 5`.
//!
//! They are warnings and not errors. The same call may give a map, and then the assignment is a good one.

use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, Builtin, Opcode};
use crate::snake::linker::{ExternalFunction, FilePosition, LinkWarning, TopLevelKind, position_of};
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{Expression, ExpressionKind};

impl FunctionGenerator<'_, '_> {
    /// Warns if `target` is a part, at any depth, of a value that is plainly new. Gives whether it has.
    pub(super) fn warn_if_part_of_copy(&mut self, target: &Expression) -> bool {
        let mut whole = target;
        while let ExpressionKind::Member { base, .. } | ExpressionKind::Element { base, .. } = whole.kind {
            whole = base;
        }
        let is_new = match whole.kind {
            ExpressionKind::Arithmetic(..) | ExpressionKind::Unary(..) => true,
            ExpressionKind::Call { callee, .. } => match self.resolution.meaning_of(callee) {
                // All that comes from outside the instance is a copy, but for the engine's objects.
                Some(Meaning::External(ExternalFunction::Host(function))) => {
                    !self.linker.engine().may_give_object(function)
                }
                Some(Meaning::External(ExternalFunction::Builtin(Builtin::Call))) => {
                    !self.linker.engine().has_objects
                }
                Some(Meaning::External(ExternalFunction::Builtin(builtin))) => {
                    builtin.makes_vector() || matches!(builtin, Builtin::Keys | Builtin::Split)
                }
                _ => false,
            },
            _ => false,
        };
        if is_new {
            self.linker.warnings.push((self.place_of(target), LinkWarning::WriteToCopy));
        }
        is_new
    }

    /// For a write to a member of `base` that may be a vector's part, where `base` is no variable, member or element.
    /// Only the running script can be sure that it is a vector. `value` is the local that holds it.
    pub(super) fn check_for_temporary_vector(&mut self, target: &Expression, base: &Expression, value: Atom) {
        if let ExpressionKind::Call { callee, .. } = base.kind
            && let Some(Meaning::TopLevel(function)) = self.resolution.meaning_of(callee)
            && function.kind == TopLevelKind::Function
        {
            self.linker.warnings.push((self.place_of(target), LinkWarning::WriteToResultOf(function.index)));
        }
        self.emit_for(target, Opcode::Push, &[value.into()]);
        self.emit_builtin(Builtin::CheckTemporary, 1);
    }

    fn place_of(&self, node: &Expression) -> FilePosition {
        FilePosition { file: self.file, position: position_of(node.focus, self.errors.lines()) }
    }
}
