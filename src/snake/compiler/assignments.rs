//! Compiles `=`, compound assignments, `++` and `--`, with write-through for the parts of vectors.

use super::expressions::opcode_of;
use super::generator::{Generator, Node};
use super::locals::BindingKind;
use crate::snake::bytecode::{Atom, Initial, Opcode, Operand};
use crate::snake::syntax::ast::ExpressionKind;

/// Somewhere to store, with everything that leads to it evaluated.
#[derive(Clone, Copy)]
struct Place {
    operand: Operand,
    /// For `holder.x`: the holder, and the temporary with its value. If that is a vector, it is a copy, and has to
    /// be put back.
    holder: Option<(Operand, Atom)>,
}

impl<'a> Generator<'a, '_, '_> {
    /// Evaluates an expression whose value nobody wants.
    pub(super) fn effect(&mut self, node: Node<'a>) {
        self.descend(|this| match node.kind {
            ExpressionKind::Assign(..) | ExpressionKind::Step { .. } => this.assignment(node, None),
            _ => this.atom(node),
        });
    }

    /// Compiles an assignment or a step. `wanted` is the scratch for its value, if that is used.
    pub(super) fn assignment(&mut self, node: Node<'a>, wanted: Option<Atom>) -> Atom {
        let scratch = wanted.unwrap_or_else(|| self.locals.temporary());
        match node.kind {
            ExpressionKind::Assign(None, target, source) => self.assign(target, source, scratch),
            ExpressionKind::Assign(Some(operator), target, source) => {
                let place = self.place(target, &[source]);
                let is_stable = match place.operand {
                    Operand::Atom(variable) => self.survives(variable, &[source]),
                    _ => wanted.is_none() && !self.has_effects(source),
                };
                if is_stable {
                    let source = self.atom(source);
                    self.emit_at(node.position, opcode_of(operator), &[place.operand, source.into()]);
                    self.put_back(place);
                    return if let Operand::Atom(variable) = place.operand { variable } else { scratch };
                }
                self.emit_at(target.position, Opcode::Mov, &[scratch.into(), place.operand]);
                let atom = self.atom(source);
                self.emit_at(node.position, opcode_of(operator), &[scratch.into(), atom.into()]);
                self.store(place, target, source, scratch);
                scratch
            }
            ExpressionKind::Step { target, up, gives_old } => {
                let (place, opcode) = (self.place(target, &[]), if up { Opcode::Inc } else { Opcode::Dec });
                let read = [scratch.into(), place.operand];
                self.position = node.position;
                if wanted.is_some() && gives_old {
                    self.emit(Opcode::Mov, &read);
                }
                self.emit(opcode, &[place.operand]);
                if wanted.is_some() && !gives_old {
                    self.emit(Opcode::Mov, &read);
                }
                self.put_back(place);
                scratch
            }
            _ => self.value(node, scratch),
        }
    }

    fn assign(&mut self, target: Node<'a>, source: Node<'a>, scratch: Atom) -> Atom {
        let place = self.place(target, &[source]);
        if let (Operand::Atom(local @ Atom::Local(_)), ExpressionKind::Name(name)) =
            (place.operand, target.kind)
            && self.can_build_in(name, source)
        {
            self.value_into(source, local);
            return local;
        }
        let atom = self.value(source, scratch);
        self.store(place, target, source, atom);
        atom
    }

    fn store(&mut self, place: Place, target: Node<'a>, source: Node<'a>, value: Atom) {
        self.position = target.position;
        // The source may have moved the vector's other parts, as a host function may move an entity.
        if let Some((holder @ Operand::Member(..), copy)) = place.holder
            && self.has_effects(source)
        {
            self.emit(Opcode::PutBack, &[copy.into(), holder]);
        }
        self.emit(Opcode::Mov, &[place.operand, value.into()]);
        self.put_back(place);
    }

    fn put_back(&mut self, place: Place) {
        if let Some((holder, copy)) = place.holder {
            self.emit(Opcode::PutBack, &[holder, copy.into()]);
        }
    }

    /// Evaluates the way to `target`, so that it still leads there after `later` has been evaluated.
    fn place(&mut self, target: Node<'a>, later: &[Node<'a>]) -> Place {
        let operand = match target.kind {
            ExpressionKind::Name(name) => self.assignable(name, target).into(),
            ExpressionKind::Member(..) if self.outside_path(target).is_some() => {
                self.not_a_variable(target).into()
            }
            ExpressionKind::Member(base, part @ ("x" | "y" | "z" | "w")) => {
                return self.part(base, part, later);
            }
            ExpressionKind::Member(..) | ExpressionKind::Element(..) => self.access(target, later),
            _ => self
                .error(target.position, "only a variable, a member or an element can be assigned to")
                .into(),
        };
        Place { operand, holder: None }
    }

    /// A member that might be a vector's.
    fn part(&mut self, base: Node<'a>, part: &str, later: &[Node<'a>]) -> Place {
        let copy = self.locals.temporary();
        let (variable, holder) = if let ExpressionKind::Member(..) | ExpressionKind::Element(..) = base.kind {
            let holder = self.access(base, later);
            self.emit_at(base.position, Opcode::Mov, &[copy.into(), holder]);
            (copy, Some((holder, copy)))
        } else if let ExpressionKind::Name(name) = base.kind {
            // A variable is itself the place: a copy would lose the write if it held a vector.
            let variable = self.base(base, copy, &[]);
            if self.is_constant_vector(name, variable) {
                self.error(base.position, format!("`{name}` is a constant, and cannot be changed"));
            }
            (variable, None)
        } else {
            (self.base(base, copy, later), None)
        };
        Place { operand: self.member(variable, part), holder }
    }

    fn access(&mut self, target: Node<'a>, later: &[Node<'a>]) -> Operand {
        let scratch = self.locals.temporary();
        match target.kind {
            ExpressionKind::Member(base, name) => {
                let base = self.base(base, scratch, later);
                self.member(base, name)
            }
            ExpressionKind::Element(base, index) => {
                let base = self.base(base, scratch, &[&[index], later].concat());
                let scratch = self.locals.temporary();
                Operand::Element(base, self.lasting_value(index, scratch, later))
            }
            _ => self.base(target, scratch, later).into(),
        }
    }

    fn is_constant_vector(&self, name: &str, variable: Atom) -> bool {
        let Atom::Global(index) = variable else {
            return self.locals.find(name).is_some_and(|binding| binding.kind == BindingKind::ConstantVector);
        };
        let global = &self.linker.program.globals[index as usize];
        global.constant && matches!(&global.initial, Initial::Literal(value) if value.as_vector().is_some())
    }

    fn assignable(&mut self, name: &str, target: Node<'a>) -> Atom {
        let Some(atom) = self.own(name) else { return self.not_a_variable(target) };
        let what = match atom {
            Atom::Local(_)
                if self.locals.find(name).is_some_and(|local| local.kind == BindingKind::Variable) =>
            {
                return atom;
            }
            Atom::Global(index) if !self.linker.program.globals[index as usize].constant => return atom,
            Atom::Function(_) => "a function",
            _ => "a constant (`const`)",
        };
        self.error(target.position, format!("`{name}` is {what}, and cannot be assigned to"))
    }

    /// Reports a target that is none of the script's own names.
    fn not_a_variable(&mut self, target: Node<'a>) -> Atom {
        let (path, api) = (self.outside_path(target).unwrap_or_default(), self.linker.api());
        let what = if api.constant(&path, self.ignore_case).is_some() || self.starts_with_constant(&path) {
            "a constant of the engine"
        } else if let Some(signature) = api.function(&path, self.ignore_case) {
            if signature.builtin.is_some() { "a built-in function" } else { "a host function" }
        } else {
            return self.undeclared(&path, target);
        };
        self.error(target.position, format!("`{path}` is {what}, and cannot be assigned to"))
    }
}
