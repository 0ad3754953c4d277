//! Which operands have to be copied to keep evaluation left to right.

use super::generator::{Generator, Node};
use crate::snake::assembly::key_of;
use crate::snake::bytecode::{Atom, Builtin};
use crate::snake::syntax::ast::ExpressionKind;

/// Nodes looked at before assuming the worst, which keeps compile time linear.
const SEARCH_BUDGET: u32 = 24;

/// Whether `found` may hold for any node of the tree.
fn may_contain<'a>(node: Node<'a>, budget: &mut u32, found: &impl Fn(Node<'a>) -> bool) -> bool {
    let Some(left) = budget.checked_sub(1) else { return true };
    *budget = left;
    found(node) || node.kind.any_child(|child| may_contain(child, budget, found))
}

impl<'a> Generator<'a, '_, '_> {
    /// Whether evaluating it may change a top-level variable, a collection or a component.
    pub(super) fn has_effects(&self, node: Node<'a>) -> bool {
        let runs_code =
            |node: Node<'a>| matches!(node.kind, ExpressionKind::Call(callee, _) if !self.is_pure(callee));
        node.assigns || (node.calls && may_contain(node, &mut { SEARCH_BUDGET }, &runs_code))
    }

    fn is_pure(&self, callee: Node<'a>) -> bool {
        use Builtin::*;
        matches!(
            self.builtin(callee),
            Some(
                Len | Int
                    | Float
                    | Abs
                    | Min
                    | Max
                    | Sqrt
                    | Sin
                    | Cos
                    | Atan2
                    | Floor
                    | Ceil
                    | Vec2
                    | Vec3
                    | Vec4
                    | Quat
            )
        )
    }

    /// Whether `atom` will have the same value once all of `later` has been evaluated.
    pub(super) fn survives(&self, atom: Atom, later: &[Node<'a>]) -> bool {
        match atom {
            Atom::Local(_) => !later.iter().any(|node| node.assigns),
            Atom::Global(index) if self.linker.program.globals[index as usize].constant => true,
            Atom::Global(_) => !later.iter().any(|node| self.has_effects(node)),
            Atom::RetVal => !later.iter().any(|node| node.calls),
            Atom::Constant(_) | Atom::HostConstant(_) | Atom::Function(_) | Atom::SelfEntity => true,
        }
    }

    /// Like [`value`](Self::value), but the result is still good after `later` has been evaluated.
    pub(super) fn lasting_value(&mut self, node: Node<'a>, scratch: Atom, later: &[Node<'a>]) -> Atom {
        let atom = self.value(node, scratch);
        if self.survives(atom, later) { atom } else { self.copy(scratch, atom) }
    }

    /// Whether `name = node` can be worked out in the variable itself, because at most its first step reads it.
    pub(super) fn can_build_in(&self, name: &str, mut node: Node<'a>) -> bool {
        let key = key_of(name, self.ignore_case);
        let names_it = |node: Node<'a>| matches!(node.kind, ExpressionKind::Name(other) if key_of(other, self.ignore_case) == key);
        let mut budget = SEARCH_BUDGET;
        while let ExpressionKind::Arithmetic(_, left, right) = node.kind {
            if may_contain(right, &mut budget, &names_it) {
                return false;
            }
            node = left;
        }
        names_it(node) || !may_contain(node, &mut budget, &names_it)
    }
}
