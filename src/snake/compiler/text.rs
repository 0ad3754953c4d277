//! Compiles strings that have values in them.

use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, Builtin, Opcode, check_format};
use crate::snake::syntax::ast::{Expression, ExpressionKind, Scalar};

impl FunctionGenerator<'_, '_> {
    /// The parts are joined as by `$`.
    pub(super) fn joined_text(&mut self, node: &Expression, parts: &[&Expression], scratch: Atom) -> Atom {
        let is_empty = |part: &&Expression| matches!(part.kind, ExpressionKind::Scalar(Scalar::String("")));
        let mut wanted: Vec<_> = parts.iter().copied().filter(|part| !is_empty(part)).collect();
        // A lone value becomes text by being joined to the empty piece before it.
        if wanted.len() < 2 {
            wanted = parts.to_vec();
        }

        self.value_into(wanted[0], scratch);
        for part in &wanted[1..] {
            self.descend(|this| {
                let part = this.atom(part);
                this.emit_for(node, Opcode::Concat, &[scratch.into(), part.into()]);
            });
        }
        scratch
    }

    pub(super) fn formatted(&mut self, node: &Expression, value: &Expression, format: &str) -> Atom {
        if let Err(problem) = check_format(format) {
            self.error(node, problem);
        }
        self.push(value);
        let format = self.text(format);
        self.emit_for(node, Opcode::Push, &[format]);
        self.emit_unhidden(Builtin::Format, 2);
        Atom::RetVal
    }
}
