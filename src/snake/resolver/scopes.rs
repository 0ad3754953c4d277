//! The locals that are in scope at the resolver's place in a function.

use std::borrow::Cow;

use foldhash::HashMap;

use super::{DefinitionId, ScopeId};
use crate::snake::names::key_of;

/// All the locals of one name in the current function.
struct NameGroup<'a> {
    key: Cow<'a, str>,
    innermost: Option<DefinitionId>,
    in_scope_count: u32,
    /// Whether a declaration has been met outside error nodes.
    was_declared: bool,
}

/// A local that is in scope, with what its name meant before it.
struct LocalBinding {
    group: u32,
    hidden: Option<DefinitionId>,
}

/// What [`LocalScopes::leave`] needs to restore the scope around the one entered.
pub(super) struct OuterScope {
    scope: ScopeId,
    binding_count: usize,
}

pub(super) struct LocalScopes<'a> {
    ignore_case: bool,
    current: ScopeId,
    groups: Vec<NameGroup<'a>>,
    group_numbers: HashMap<Cow<'a, str>, u32>,
    /// From the outermost to the innermost.
    bindings: Vec<LocalBinding>,
}

impl<'a> LocalScopes<'a> {
    pub(super) fn new(ignore_case: bool) -> Self {
        Self {
            ignore_case,
            current: ScopeId::FILE,
            groups: Vec::new(),
            group_numbers: HashMap::default(),
            bindings: Vec::new(),
        }
    }

    pub(super) fn current(&self) -> ScopeId {
        self.current
    }

    pub(super) fn enter(&mut self, scope: ScopeId) -> OuterScope {
        let outer = OuterScope { scope: self.current, binding_count: self.bindings.len() };
        self.current = scope;
        outer
    }

    pub(super) fn leave(&mut self, outer: OuterScope) {
        for binding in self.bindings.drain(outer.binding_count..).rev() {
            let group = &mut self.groups[binding.group as usize];
            group.innermost = binding.hidden;
            group.in_scope_count -= 1;
        }
        self.current = outer.scope;
    }

    /// The number of the group for a name that is about to be declared. The name is not yet in scope.
    pub(super) fn announce(&mut self, name: &'a str) -> u32 {
        let key = key_of(name, self.ignore_case);
        let unused_number = self.groups.len() as u32;
        let number = *self.group_numbers.entry(key.clone()).or_insert(unused_number);
        if number == unused_number {
            self.groups.push(NameGroup { key, innermost: None, in_scope_count: 0, was_declared: false });
        }
        number
    }

    /// Brings a local into the current scope.
    pub(super) fn bind(&mut self, group_number: u32, definition: DefinitionId, is_in_error_node: bool) {
        let group = &mut self.groups[group_number as usize];
        self.bindings.push(LocalBinding { group: group_number, hidden: group.innermost });
        group.innermost = Some(definition);
        group.in_scope_count += 1;
        group.was_declared |= !is_in_error_node;
    }

    pub(super) fn innermost_of(&self, group: u32) -> Option<DefinitionId> {
        self.groups[group as usize].innermost
    }

    pub(super) fn in_scope_count(&self, group: u32) -> u32 {
        self.groups[group as usize].in_scope_count
    }

    pub(super) fn find(&self, name: &str) -> Option<DefinitionId> {
        self.group_named(name)?.innermost
    }

    /// Whether the function has declared the name, but has none in scope here.
    pub(super) fn is_out_of_scope(&self, name: &str) -> bool {
        self.group_named(name).is_some_and(|group| group.was_declared && group.innermost.is_none())
    }

    /// The names in scope, for suggestions.
    pub(super) fn visible_names(&self) -> impl Iterator<Item = &str> {
        self.bindings.iter().map(|binding| self.groups[binding.group as usize].key.as_ref())
    }

    fn group_named(&self, name: &str) -> Option<&NameGroup<'a>> {
        let number = self.group_numbers.get(key_of(name, self.ignore_case).as_ref())?;
        Some(&self.groups[*number as usize])
    }
}
