//! A function's variables, scopes and temporaries.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::snake::assembly::key_of;
use crate::snake::bytecode::{Atom, Instruction};

/// What a name in scope stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub atom: Atom,
    pub kind: BindingKind,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BindingKind {
    Variable,
    Constant,
    /// A constant that is plainly a vector, so that its parts are constant too.
    ConstantVector,
}

/// All the declarations of one name.
#[derive(Default)]
struct Shadows {
    /// Those now in scope, outermost first, each with its scope's depth.
    bindings: Vec<(Binding, usize)>,
    /// The local that each level of shadowing uses. Successive loops over `i` share one.
    slots: Vec<u32>,
}

pub(super) struct Locals<'a> {
    ignore_case: bool,
    names: Vec<String>,
    by_name: HashMap<Cow<'a, str>, Shadows>,
    /// The names declared in each open scope.
    scopes: Vec<Vec<Cow<'a, str>>>,
    temporaries: Vec<u32>,
    temporaries_in_use: usize,
}

impl<'a> Locals<'a> {
    pub(super) fn new(ignore_case: bool) -> Self {
        let (names, by_name, temporaries) = Default::default();
        Self { ignore_case, names, by_name, scopes: vec![Vec::new()], temporaries, temporaries_in_use: 0 }
    }

    pub(super) fn open_scope(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub(super) fn close_scope(&mut self) {
        for key in self.scopes.pop().unwrap_or_default() {
            self.by_name.entry(key).or_default().bindings.pop();
        }
    }

    fn innermost(&self, name: &str) -> Option<(Binding, usize)> {
        self.by_name.get(key_of(name, self.ignore_case).as_ref())?.bindings.last().copied()
    }

    pub(super) fn find(&self, name: &str) -> Option<Binding> {
        self.innermost(name).map(|(binding, _)| binding)
    }

    pub(super) fn find_in_this_scope(&self, name: &str) -> Option<Binding> {
        self.innermost(name).filter(|&(_, depth)| depth == self.scopes.len()).map(|(binding, _)| binding)
    }

    /// The names in scope, for suggestions.
    pub(super) fn visible(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().flatten().map(Cow::as_ref)
    }

    /// Whether the name was declared in a block that has ended.
    pub(super) fn has_gone(&self, name: &str) -> bool {
        self.by_name.contains_key(key_of(name, self.ignore_case).as_ref()) && self.find(name).is_none()
    }

    /// The local for the next declaration of `name`. Assembly has one scope a function, so a local that hides
    /// another, or `hides_outer` name, is called `name%1` there.
    pub(super) fn slot(&mut self, name: &'a str, hides_outer: bool) -> Atom {
        let shadows = self.by_name.entry(key_of(name, self.ignore_case)).or_default();
        let level = shadows.bindings.len();
        while shadows.slots.len() <= level {
            let suffix = shadows.slots.len() + usize::from(hides_outer);
            shadows.slots.push(self.names.len() as u32);
            self.names.push(if suffix == 0 { name.to_owned() } else { format!("{name}%{suffix}") });
        }
        Atom::Local(shadows.slots[level])
    }

    pub(super) fn bind(&mut self, name: &'a str, binding: Binding) {
        let (key, depth) = (key_of(name, self.ignore_case), self.scopes.len());
        self.by_name.entry(key.clone()).or_default().bindings.push((binding, depth));
        self.scopes[depth - 1].push(key);
    }

    /// A temporary that is the caller's until the enclosing [`release`](Self::release).
    pub(super) fn temporary(&mut self) -> Atom {
        if self.temporaries_in_use == self.temporaries.len() {
            self.temporaries.push(self.names.len() as u32);
            self.names.push(String::new());
        }
        self.temporaries_in_use += 1;
        Atom::Local(self.temporaries[self.temporaries_in_use - 1])
    }

    pub(super) fn mark(&self) -> usize {
        self.temporaries_in_use
    }

    pub(super) fn release(&mut self, mark: usize) {
        self.temporaries_in_use = mark;
    }

    /// Numbers the variables first and then the temporaries that the code uses, and gives their names.
    pub(super) fn finish(self, code: &mut [Instruction]) -> Vec<String> {
        let mut names = Vec::new();
        let mut moved_to: Vec<Option<u32>> = Vec::new();
        for name in self.names {
            moved_to.push((!name.is_empty()).then_some(names.len() as u32));
            names.extend((!name.is_empty()).then_some(name));
        }
        let variables = names.len();
        for operand in code.iter_mut().flat_map(|instruction| &mut instruction.operands) {
            operand.for_each_atom(|atom| {
                if let Atom::Local(index) = atom {
                    *index = *moved_to[*index as usize].get_or_insert_with(|| {
                        names.push(format!("%{}", names.len() - variables));
                        names.len() as u32 - 1
                    });
                }
            });
        }
        names
    }
}
