//! Compiles the way to the target of an assignment.
//!
//! Vectors and structs are values, and a property gives a copy. So `body.at.x = 5` has to read `body.at`, change what
//! it got, and put that back. Only the running script knows which steps need this, so each step gets a `PutBack`, and
//! the optimizer sees to it that they cost arrays and maps nothing.

use super::generator::{FunctionGenerator, LocalValue, PLACEHOLDER};
use crate::snake::bytecode::{Atom, Initial, Opcode, Operand};
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{Expression, ExpressionKind, Name};

/// Somewhere to store, with everything that leads to it evaluated.
pub(super) struct Destination {
    pub operand: Operand,
    /// One for each step on the way, the outermost first.
    write_backs: Vec<WriteBack>,
    /// Whether it is an `x`, `y`, `z` or `w`.
    may_be_lane: bool,
}

#[derive(Clone, Copy)]
struct WriteBack {
    holder: Operand,
    /// The temporary with the holder's value.
    copy: Atom,
}

/// The root of a target such as `a.b[i].c`, and the members and elements after it, the outermost first.
struct AccessChain<'e, 'a> {
    root: &'e Expression<'a>,
    steps: Vec<&'e Expression<'a>>,
}

impl FunctionGenerator<'_, '_> {
    /// Evaluates the way to `target`, so that it still leads there after `later` has been evaluated.
    pub(super) fn destination(&mut self, target: &Expression, later: &[&Expression]) -> Destination {
        let is_known_to_be_lost = self.warn_if_part_of_copy(target);
        let chain = self.chain_of(target);
        let mut write_backs = Vec::new();
        if chain.steps.is_empty() {
            return Destination { operand: self.whole_target(target), write_backs, may_be_lane: false };
        }

        let after = [&self.indices_with_effects(&chain), later].concat();

        let may_be_lane = is_lane(target);
        let mut base = self.root_variable(&chain, &after, is_known_to_be_lost, &mut write_backs);
        let (_, holders) = chain.steps.split_last().expect("there is a step");
        for step in holders {
            let holder = self.step(base, step, &after);
            base = self.locals.temporary();
            self.emit_for(step, Opcode::Mov, &[base.into(), holder]);
            write_backs.push(WriteBack { holder, copy: base });
        }
        Destination { operand: self.step(base, target, later), write_backs, may_be_lane }
    }

    pub(super) fn put_back(&mut self, destination: &Destination) {
        for WriteBack { holder, copy } in destination.write_backs.iter().rev() {
            self.emit(Opcode::PutBack, &[*holder, (*copy).into()]);
        }
    }

    /// A value that is assigned to a part of a vector may have changed the other parts, as a host function may move an
    /// entity. This reads the vector again, and the structs around it.
    pub(super) fn refresh_vector(&mut self, destination: &Destination) {
        for WriteBack { holder, copy } in &destination.write_backs {
            if destination.may_be_lane && (!matches!(holder, Operand::Element(..)) || self.is_box(*holder)) {
                self.emit(Opcode::PutBack, &[(*copy).into(), *holder]);
            }
        }
    }

    fn is_box(&self, holder: Operand) -> bool {
        let is_its_box = |value: &LocalValue| {
            value.is_boxed && matches!(holder, Operand::Element(base, _) if base == value.atom)
        };
        self.local_values.values().any(is_its_box)
    }

    /// Where the value of a name is, if that is a static property or in a box.
    fn holder_of(&mut self, name: &Expression, scratch: Atom) -> Option<Operand> {
        match self.resolution.meaning_of(name)? {
            Meaning::Local(id) if self.local_values[&id].is_boxed => Some(self.local_operand(id)),
            _ => self.static_property(name, scratch),
        }
    }

    /// Lets the destination be read after a store to it.
    pub(super) fn read_holders_again(&mut self, destination: &Destination) {
        for WriteBack { holder, copy } in &destination.write_backs {
            self.emit(Opcode::Mov, &[(*copy).into(), *holder]);
        }
    }

    fn chain_of<'e, 'a>(&self, target: &'e Expression<'a>) -> AccessChain<'e, 'a> {
        let mut chain = AccessChain { root: target, steps: Vec::new() };
        while self.resolution.meaning_of(chain.root).is_none()
            && let ExpressionKind::Member { base, .. } | ExpressionKind::Element { base, .. } =
                chain.root.kind
        {
            chain.steps.push(chain.root);
            chain.root = base;
        }
        chain.steps.reverse();
        chain
    }

    /// One index of the chain for each way in which evaluating them may change a variable. The others add nothing, and
    /// leaving them out keeps a long chain linear.
    fn indices_with_effects<'a>(&self, chain: &AccessChain<'_, 'a>) -> Vec<&'a Expression<'a>> {
        let indices = || chain.steps.iter().filter_map(|step| index_of(step));
        let found = [
            indices().find(|index| index.contains_assignment),
            indices().find(|index| index.contains_call),
            indices().find(|index| self.has_effects(index)),
        ];
        found.into_iter().flatten().collect()
    }

    /// A target that is no part of anything.
    fn whole_target(&mut self, target: &Expression) -> Operand {
        match self.resolution.meaning_of(target) {
            Some(Meaning::HostConstant(_)) => {
                let scratch = self.locals.temporary();
                self.static_property(target, scratch).unwrap_or(PLACEHOLDER.into())
            }
            // The resolver has made every name that cannot be assigned to invalid.
            Some(meaning) => self.named_value(target, meaning, PLACEHOLDER),
            None => self.error(target, "only a variable, a member or an element can be assigned to").into(),
        }
    }

    /// Evaluates the chain's root to a variable, which stays good after `later` has been evaluated.
    fn root_variable(
        &mut self,
        chain: &AccessChain,
        later: &[&Expression],
        is_known_to_be_lost: bool,
        write_backs: &mut Vec<WriteBack>,
    ) -> Atom {
        let root = chain.root;
        let copy = self.locals.temporary();
        if let Some(holder) = self.holder_of(root, copy) {
            let copy = self.locals.temporary();
            self.emit_for(root, Opcode::Mov, &[copy.into(), holder]);
            write_backs.push(WriteBack { holder, copy });
            return copy;
        }

        let lane_of_root = if let [only] = chain.steps[..]
            && is_lane(only)
        {
            Some(only)
        } else {
            None
        };
        let name = match (root.kind, self.resolution.meaning_of(root)) {
            (ExpressionKind::Name(name), _)
            | (ExpressionKind::Member { name, .. }, Some(Meaning::TopLevel(_))) => Some(name),
            _ => None,
        };
        match (name, lane_of_root) {
            (Some(name), Some(_)) => {
                if self.is_constant_vector(name) {
                    self.error(root, format!("`{}` is a constant, and cannot be changed", name.text));
                }
                // The lane is set in the vector that the variable holds by then.
                self.base(root, copy, &[])
            }
            (Some(_), None) => {
                let variable = self.base(root, copy, &[]);
                if self.survives(variable, later) {
                    return variable;
                }
                self.copy(copy, variable);
                write_backs.push(WriteBack { holder: variable.into(), copy });
                copy
            }
            (_, lane) => {
                self.value_into(root, copy);
                if let Some(target) = lane.filter(|_| !is_known_to_be_lost) {
                    self.check_for_temporary_vector(target, root, copy);
                }
                copy
            }
        }
    }

    /// The operand for one member or element of `base`, which stays good after `later` has been evaluated.
    fn step(&mut self, base: Atom, step: &Expression, later: &[&Expression]) -> Operand {
        match step.kind {
            ExpressionKind::Member { name, .. } => self.member(base, name),
            ExpressionKind::Element { index, .. } => {
                let scratch = self.locals.temporary();
                Operand::Element(base, self.lasting_value(index, scratch, later))
            }
            _ => PLACEHOLDER.into(),
        }
    }

    fn is_constant_vector(&self, name: Name) -> bool {
        let atom = match self.resolution.meaning_of_name(name) {
            Some(Meaning::Local(id)) => return self.local_values[&id].is_constant_vector,
            Some(Meaning::TopLevel(top_level)) => top_level.atom(),
            _ => return false,
        };
        let Some(Atom::Global(index)) = atom else { return false };
        let global = &self.linker.program.globals[index as usize];
        global.constant && matches!(&global.initial, Initial::Literal(value) if value.as_vector().is_some())
    }
}

fn index_of<'a>(step: &Expression<'a>) -> Option<&'a Expression<'a>> {
    if let ExpressionKind::Element { index, .. } = step.kind { Some(index) } else { None }
}

fn is_lane(step: &Expression) -> bool {
    matches!(step.kind, ExpressionKind::Member { name, .. } if name.is_vector_part())
}
