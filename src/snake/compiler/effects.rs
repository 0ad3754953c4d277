//! Decides which operands have to be copied to keep evaluation left to right.
//!
//! An instruction reads a variable when it runs, which is after all its operands have been evaluated. So in `a + f()`,
//! `a` is copied first if `f` might change it.

use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, Builtin};
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{Expression, ExpressionKind};

/// How many nodes a search looks at before it assumes the worst. It keeps compile time linear.
const SEARCH_BUDGET: u32 = 24;

/// A search through expressions that gives up after [`SEARCH_BUDGET`] nodes in all.
struct BoundedSearch<F> {
    is_wanted: F,
    budget: u32,
}

impl<F: Fn(&Expression) -> bool> BoundedSearch<F> {
    fn new(is_wanted: F) -> Self {
        Self { is_wanted, budget: SEARCH_BUDGET }
    }

    /// Whether a wanted node is in the tree, or might be.
    fn may_find_in(&mut self, node: &Expression) -> bool {
        if self.budget == 0 || (self.is_wanted)(node) {
            return true;
        }
        self.budget -= 1;

        for child in node.kind.children() {
            if self.may_find_in(child) {
                return true;
            }
        }
        false
    }
}

impl FunctionGenerator<'_, '_> {
    /// Whether evaluating it may change a top-level variable, a collection or a component.
    pub(super) fn has_effects(&self, node: &Expression) -> bool {
        let is_impure_call = |node: &Expression| {
            matches!(node.kind, ExpressionKind::Call { .. })
                && !self.called_builtin(node).is_some_and(Builtin::is_pure)
        };
        node.contains_assignment
            || (node.contains_call && BoundedSearch::new(is_impure_call).may_find_in(node))
    }

    /// Whether `atom` will have the same value once all of `later` has been evaluated.
    pub(super) fn survives(&self, atom: Atom, later: &[&Expression]) -> bool {
        match atom {
            Atom::Local(_) => !later.iter().any(|node| node.contains_assignment),
            Atom::Global(index) if self.linker.program.globals[index as usize].constant => true,
            Atom::Global(_) | Atom::ExternVariable(_) => !later.iter().any(|node| self.has_effects(node)),
            Atom::RetVal => !later.iter().any(|node| node.contains_call),
            Atom::Constant(_)
            | Atom::HostConstant(_)
            | Atom::Function(_)
            | Atom::ExternFunction(_)
            | Atom::SelfEntity => true,
        }
    }

    /// Like [`Self::value`], but the result is still good after `later` has been evaluated.
    pub(super) fn lasting_value(&mut self, node: &Expression, scratch: Atom, later: &[&Expression]) -> Atom {
        let atom = self.value(node, scratch);
        if self.survives(atom, later) {
            return atom;
        }
        self.copy(scratch, atom);
        scratch
    }

    /// Whether `variable = value` can be worked out in the variable itself. That is so if nothing but the leftmost
    /// operand mentions the variable, as in `a = a + b * 2`, and no `catch` could see it half done.
    pub(super) fn can_build_in(&self, variable: Meaning, value: &Expression) -> bool {
        if self.try_depth > 0 {
            return false;
        }

        let is_the_variable = |node: &Expression| self.resolution.meaning_of(node) == Some(variable);
        let mut search = BoundedSearch::new(is_the_variable);

        let mut leftmost = value;
        while let ExpressionKind::Arithmetic(_, left, right) = leftmost.kind {
            if search.may_find_in(right) {
                return false;
            }
            leftmost = left;
        }
        is_the_variable(leftmost) || !search.may_find_in(leftmost)
    }
}
