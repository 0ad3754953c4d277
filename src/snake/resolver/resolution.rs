//! The resolver's result for one file: its definitions, the uses of names, and its scopes.

use foldhash::HashMap;

use crate::snake::bytecode::{Initial, ValueType};
use crate::snake::linker::{
    ExternalFunction, HostConstantId, Linker, TopLevelId, TopLevelKind, TopLevelName,
};
use crate::snake::syntax::Span;
use crate::snake::syntax::ast::{
    Expression, ExpressionKind, FunctionDeclaration, Name, NameId, SyntaxTree, TypeNode,
};

/// What a name, or a dotted name of the engine's, stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Local(DefinitionId),
    /// It may be declared in any file of the script.
    TopLevel(TopLevelName),
    External(ExternalFunction),
    HostConstant(HostConstantId),
    /// One such as `PI`.
    BuiltinConstant,
    /// The `super` of `super.name()`, with the `this` that it is called on.
    Super(DefinitionId),
    /// It is undeclared, or cannot be used as it is here.
    Invalid,
}

/// An index into [`Resolution::definitions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DefinitionId(pub u32);

/// A place where the file declares a name. A second declaration in the same scope is an error, and defines nothing.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    pub name: Name<'a>,
    pub kind: DefinitionKind,
    pub scope: ScopeId,
    /// The offset from which the name can be used. A local's own value comes before it, so `var n = n;` reads an outer
    /// `n`. It is 0 for a top-level name.
    pub visible_from: u32,
    /// It is `None` for a top-level name.
    pub shadowing: Option<Shadowing>,
    /// The type that is written for a local.
    pub ty: Option<&'a TypeNode<'a>>,
    /// How many functions a local is in.
    pub function_depth: u32,
    /// Whether a function inside a local's own uses it.
    pub is_captured: bool,
    /// Whether a local, or a part of it, is assigned to after its declaration. The update of the `for` that declares
    /// it does not count, since that belongs to the next round's variable.
    pub is_changed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Function,
    Class,
    Enum,
    Module,
    /// A method's `this`.
    This,
    Parameter,
    Variable,
    Constant,
}

impl<'a> Definition<'a> {
    pub(super) fn new(name: Name<'a>, kind: DefinitionKind, scope: ScopeId) -> Self {
        Self {
            name,
            kind,
            scope,
            visible_from: 0,
            shadowing: None,
            ty: None,
            function_depth: 0,
            is_captured: false,
            is_changed: false,
        }
    }

    /// Whether closures have to share it. Any other local is copied into them.
    pub fn is_boxed(&self) -> bool {
        self.is_captured && self.is_changed
    }
}

/// How a local stands to other things of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shadowing {
    /// The locals of one function that have the same name have the same number.
    pub name_group: u32,
    /// How many of those it hides.
    pub hidden_locals: u32,
    /// Whether the name also means something outside the function: to the script, to the engine or in assembly.
    pub hides_outer_name: bool,
}

/// A place where the file uses a name.
#[derive(Clone, Copy, Debug)]
pub struct NameUse {
    /// The name, or all of a dotted name such as `Game.Add`.
    pub span: Span,
    /// It is [`Meaning::Invalid`] only for an undeclared name. An assignment to a constant still means that constant.
    pub meaning: Meaning,
    /// Whether it is the target of an assignment, `++` or `--`.
    pub is_assigned: bool,
}

/// An index into [`Resolution::scopes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScopeId(pub u32);

impl ScopeId {
    /// The scope of the top-level names.
    pub const FILE: Self = Self(0);
}

/// The file, a function, a block, or a statement that can declare names of its own.
#[derive(Clone, Copy, Debug)]
pub struct LexicalScope {
    pub span: Span,
    /// It is `None` for the file's scope.
    pub parent: Option<ScopeId>,
}

#[derive(Debug)]
pub struct Resolution<'a> {
    pub definitions: Vec<Definition<'a>>,
    /// In the order in which they are compiled, which puts a loop's condition after its body.
    pub uses: Vec<NameUse>,
    /// A scope comes after its parent.
    pub scopes: Vec<LexicalScope>,
    /// What the code generator is to make of each name of the tree, indexed by the name's id.
    meanings: Vec<Option<Meaning>>,
    /// This file's top-level definitions, in order of their ids.
    top_level: Vec<(TopLevelId, DefinitionId)>,
    /// What each written type means, by the id of its name. One that is an error has no entry.
    pub(super) types: HashMap<NameId, ValueType>,
    /// The locals of the functions around it that each function uses, by the id of its name.
    pub(super) captures: HashMap<NameId, Vec<DefinitionId>>,
}

impl<'a> Resolution<'a> {
    pub(super) fn new(tree: &SyntaxTree<'a>) -> Self {
        let whole_file = Span { start: 0, end: u32::MAX };
        Self {
            definitions: Vec::new(),
            uses: Vec::new(),
            scopes: vec![LexicalScope { span: whole_file, parent: None }],
            meanings: vec![None; tree.name_count as usize],
            top_level: Vec::new(),
            types: HashMap::default(),
            captures: HashMap::default(),
        }
    }

    pub fn definition(&self, id: DefinitionId) -> &Definition<'a> {
        &self.definitions[id.0 as usize]
    }

    /// Where this file defines it, if it does. The meaning may come from any file of the same link.
    pub fn definition_of(&self, meaning: Meaning) -> Option<&Definition<'a>> {
        let id = match meaning {
            Meaning::Local(id) | Meaning::Super(id) => id,
            Meaning::TopLevel(name) => {
                let index = self.top_level.binary_search_by_key(&name.id, |&(id, _)| id).ok()?;
                self.top_level[index].1
            }
            Meaning::External(_) | Meaning::HostConstant(_) | Meaning::BuiltinConstant | Meaning::Invalid => {
                return None;
            }
        };
        Some(self.definition(id))
    }

    pub fn type_of(&self, written: &TypeNode) -> Option<&ValueType> {
        self.types.get(&written.name.id)
    }

    /// In the order of their first uses.
    pub fn captures_of(&self, function: &FunctionDeclaration) -> &[DefinitionId] {
        self.captures.get(&function.name.id).map_or(&[], Vec::as_slice)
    }

    /// What a declaration declares, or what a use stands for.
    pub fn meaning_of_name(&self, name: Name) -> Option<Meaning> {
        self.meanings[name.id.0 as usize]
    }

    /// What a name or a dotted name of the engine's stands for. Any other expression, such as a member that is looked
    /// up at run time, gives `None`.
    pub fn meaning_of(&self, expression: &Expression) -> Option<Meaning> {
        match expression.kind {
            // The meaning of a dotted name is kept with its last word.
            ExpressionKind::Name(name) | ExpressionKind::Member { name, .. } => self.meaning_of_name(name),
            _ => None,
        }
    }

    /// The index in the program of what a top-level declaration declares, if that is of this kind and was no error.
    pub fn declared_index(&self, declared: Name, kind: TopLevelKind) -> Option<u32> {
        match self.meaning_of_name(declared)? {
            Meaning::TopLevel(name) if name.kind == kind => Some(name.index),
            _ => None,
        }
    }

    /// The index of the function that computes a top-level variable's default, if one has to.
    pub fn initializer_of(&self, declared: Name, linker: &Linker) -> Option<u32> {
        let global = self.declared_index(declared, TopLevelKind::Global)?;
        match linker.program.globals[global as usize].initial {
            Initial::Computed(function) => Some(function),
            Initial::Literal(_) => None,
        }
    }

    /// The use that an editor's caret at `offset` is on.
    pub fn use_at(&self, offset: u32) -> Option<&NameUse> {
        self.uses.iter().find(|name_use| name_use.span.touches(offset))
    }

    /// This file's definitions that are in scope at `offset`. One that hides another comes after it.
    pub fn visible_at(&self, offset: u32) -> impl Iterator<Item = &Definition<'a>> {
        self.definitions.iter().filter(move |definition| {
            let scope = self.scopes[definition.scope.0 as usize];
            scope.span.touches(offset) && definition.visible_from <= offset
        })
    }

    pub(super) fn set_meaning(&mut self, name: Name, meaning: Meaning) {
        self.meanings[name.id.0 as usize] = Some(meaning);
    }

    pub(super) fn add_definition(&mut self, definition: Definition<'a>) -> DefinitionId {
        let id = DefinitionId(self.definitions.len() as u32);
        self.definitions.push(definition);
        id
    }

    pub(super) fn add_top_level(&mut self, name: Name<'a>, kind: DefinitionKind, declared: TopLevelName) {
        let id = self.add_definition(Definition::new(name, kind, ScopeId::FILE));
        let place = self.top_level.partition_point(|&(other, _)| other < declared.id);
        self.top_level.insert(place, (declared.id, id));
        self.set_meaning(name, Meaning::TopLevel(declared));
    }

    /// A method is in no scope, since only an object leads to it.
    pub(super) fn add_member(&mut self, name: Name<'a>, function: TopLevelName) {
        self.set_meaning(name, Meaning::TopLevel(function));
    }

    pub(super) fn add_scope(&mut self, span: Span, parent: ScopeId) -> ScopeId {
        let id = ScopeId(self.scopes.len() as u32);
        self.scopes.push(LexicalScope { span, parent: Some(parent) });
        id
    }
}
