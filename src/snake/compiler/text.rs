//! Compiles strings that have values in them.

use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, Builtin, Opcode, check_format};
use crate::snake::syntax::ast::{Expression, ExpressionKind, Scalar};

/// Each part that waits to be joined takes a temporary.
const PARTS_AT_ONCE: usize = 16;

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
        let mut rest = &wanted[1..];
        while !rest.is_empty() {
            // A part that may change something comes only after those before it have been turned into text.
            let later = rest[1..].iter().take(PARTS_AT_ONCE - 1).take_while(|part| !self.has_effects(part));
            let run;
            (run, rest) = rest.split_at(1 + later.count());
            self.descend(|this| this.append_parts(node, run, scratch));
        }
        scratch
    }

    /// All are evaluated before any is joined, so the optimizer can make one instruction of the joins.
    fn append_parts(&mut self, node: &Expression, parts: &[&Expression], text: Atom) {
        let mut values = Vec::with_capacity(parts.len());
        for part in parts {
            let own = self.locals.temporary();
            let value = self.value(part, own);
            if value == Atom::RetVal {
                self.copy(own, value);
            }
            values.push(if value == Atom::RetVal { own } else { value });
        }
        for value in values {
            self.emit_for(node, Opcode::Concat, &[text.into(), value.into()]);
        }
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
