//! Compiles loops. They have their test at the bottom, so that a round takes one jump.

use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, Builtin, Constant, Opcode, Operand};
use crate::snake::linker::CodeLabel;
use crate::snake::syntax::Span;
use crate::snake::syntax::ast::{Expression, ExpressionKind, ForInStatement, LoopStatement, Statement};

/// The locals that a `for`-`in` walks with.
#[derive(Clone, Copy)]
struct Walk {
    collection: Atom,
    /// The place after that of the current step.
    index: Atom,
    /// What `Next` has given: a map's key, or else the item.
    step: Atom,
}

impl FunctionGenerator<'_, '_> {
    /// Compiles a loop's body, and gives the label that its `break`s jump to, which the caller places.
    fn loop_body(&mut self, body: &Statement) -> CodeLabel {
        let end = self.code.new_label();
        let next_round = self.code.new_label();

        let outer_break = self.break_to.replace(self.target_here(end));
        let outer_continue = self.continue_to.replace(self.target_here(next_round));
        self.body(body);
        self.break_to = outer_break;
        self.continue_to = outer_continue;

        self.code.place_if_used(next_round);
        end
    }

    pub(super) fn loop_statement(&mut self, parts: &LoopStatement, keyword: Span) {
        let top = self.code.new_label();
        let test = self.code.new_label();
        let condition = parts.condition.filter(|condition| !is_true_scalar(condition));

        if let Some(setup) = &parts.setup {
            self.statement(setup);
        }
        if parts.tests_first && condition.is_some() {
            self.jump(test);
        }

        self.code.place(top);
        let end = self.loop_body(&parts.body);
        if let Some(setup) = &parts.setup {
            self.renew_boxes(setup);
        }
        if let Some(update) = &parts.update {
            self.statement(update);
        }

        self.code.place_if_used(test);
        self.move_to(keyword);
        match condition {
            Some(condition) => self.branch(condition, true, top),
            None => self.jump(top),
        }
        self.code.place_if_used(end);
    }

    pub(super) fn for_in(&mut self, parts: &ForInStatement) {
        let items = self.locals.temporary();
        let index = self.locals.temporary();
        let mut collection = self.value(parts.collection, items);
        if parts.key.is_some() {
            let kept = self.locals.temporary();
            self.copy(kept, collection);
            collection = kept;
        }
        let zero = self.constant(Constant::Int(0));
        self.emit_for(parts.collection, Opcode::Items, &[items.into(), collection.into()]);
        self.copy(index, zero);

        let top = self.code.new_label();
        let test = self.code.new_label();
        self.jump(test);

        // The variables are in scope in the body only, since before the first `Next` they have no values.
        self.code.place(top);
        let item = self.allocate(parts.item);
        let step = if parts.key.is_some() { self.locals.temporary() } else { item };
        let end = self.in_scope(|this| {
            if let Some(name) = parts.key {
                let key = this.allocate(name);
                this.key_and_item(Walk { collection, index, step }, [key, item], test);
                this.begin_variable(name, key);
            }
            if let Some(ty) = parts.item_type.and_then(|written| this.resolution.type_of(written)) {
                this.move_to(parts.item.span);
                this.checked(item, item, ty, &format!("'{}'", parts.item.text));
            }
            this.begin_variable(parts.item, item);
            this.loop_body(&parts.body)
        });

        self.code.place(test);
        self.emit_for(parts.collection, Opcode::Next, &[step.into(), items.into(), index.into(), top.into()]);
        self.code.place_if_used(end);
    }

    /// Gives the two variables a map's key and value, or else an index and an item. It goes on to `next_round` at an
    /// entry that the loop has removed.
    fn key_and_item(
        &mut self,
        Walk { collection, index, step }: Walk,
        [key, item]: [Atom; 2],
        next_round: CodeLabel,
    ) {
        let (not_a_map, done) = (self.code.new_label(), self.code.new_label());
        let (map, null) = (self.text("map"), self.constant(Constant::Null));
        self.emit(Opcode::JNIs, &[collection.into(), map, not_a_map.into()]);

        self.copy(key, step);
        self.emit(Opcode::Mov, &[item.into(), Operand::Element(collection, step)]);
        self.emit(Opcode::JNE, &[item.into(), null.into(), done.into()]);
        self.emit(Opcode::Push, &[collection.into()]);
        self.emit(Opcode::Push, &[step.into()]);
        self.emit_unhidden(Builtin::Has, 2);
        self.emit(Opcode::JF, &[Atom::RetVal.into(), next_round.into()]);
        self.jump(done);

        self.code.place(not_a_map);
        self.copy(key, index);
        self.emit(Opcode::Dec, &[key.into()]);
        self.copy(item, step);
        self.code.place(done);
    }
}

/// Whether it is a condition such as that of `while (true)`, which needs no test.
fn is_true_scalar(condition: &Expression) -> bool {
    matches!(condition.kind, ExpressionKind::Scalar(value) if Constant::from(value).is_true())
}
