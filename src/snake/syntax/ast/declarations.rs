//! The nodes of the syntax tree for functions, classes, enums, imports and types.

use super::{AnnotationNode, Declarator, Expression, Name, Statement, VariableList};
use crate::snake::syntax::Span;

/// A function of the top level, a method, or a function inside another.
#[derive(Clone, Copy, Debug)]
pub struct FunctionDeclaration<'a> {
    /// That of an anonymous function has no text, and stands at its first token.
    pub name: Name<'a>,
    pub parameters: &'a [Parameter<'a>],
    /// It is false if a syntax error cut the list short, so that the number of parameters is unknown.
    pub has_all_parameters: bool,
    /// The type after `->`.
    pub result: Option<&'a TypeNode<'a>>,
    /// A method's `this`, which the text does not declare. It stands at the method's name.
    pub this: Option<Name<'a>>,
    /// That of `x => x + 1` is a `return`.
    pub body: &'a [Statement<'a>],
    /// The closing brace, unless that is missing.
    pub last_token: Span,
    pub span: Span,
}

/// `name`, `name: type = default` or `...name`.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub name: Name<'a>,
    /// For the rest, it is the type of the array.
    pub ty: Option<&'a TypeNode<'a>>,
    pub default: Option<&'a Expression<'a>>,
    pub is_rest: bool,
}

impl<'a> From<Name<'a>> for Parameter<'a> {
    fn from(name: Name<'a>) -> Self {
        Self { name, ty: None, default: None, is_rest: false }
    }
}

/// `int`, `units.Creep`, `string?` or `array<Creep>`.
#[derive(Clone, Copy, Debug)]
pub struct TypeNode<'a> {
    /// With its dots.
    pub name: Name<'a>,
    pub item: Option<&'a TypeNode<'a>>,
    pub is_nullable: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct ClassDeclaration<'a> {
    pub name: Name<'a>,
    /// With its dots.
    pub base: Option<Name<'a>>,
    pub fields: &'a [FieldList<'a>],
    pub methods: &'a [FunctionDeclaration<'a>],
}

impl<'a> ClassDeclaration<'a> {
    pub fn field_declarators(&self) -> impl Iterator<Item = &'a Declarator<'a>> + use<'a> {
        self.fields.iter().flat_map(|list| list.variables.declarators)
    }
}

/// One `var` of a class.
#[derive(Clone, Copy, Debug)]
pub struct FieldList<'a> {
    pub annotations: &'a [AnnotationNode<'a>],
    pub variables: VariableList<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct EnumDeclaration<'a> {
    pub name: Name<'a>,
    pub members: &'a [Declarator<'a>],
}

/// `import "lib/util";` or `import "lib/util" as util;`
#[derive(Clone, Copy, Debug)]
pub struct ImportDeclaration<'a> {
    pub path: &'a str,
    pub path_span: Span,
    pub alias: Option<Name<'a>>,
}
