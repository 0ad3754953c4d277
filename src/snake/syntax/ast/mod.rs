//! The syntax tree of a source file. It lives in an arena, so that freeing a deep tree takes no stack.
//!
//! Any text has a tree. A child's span lies inside its parent's, and every token lies inside one of the file's
//! items. Where the parser met an error there is an `Error` node, which holds what had been parsed up to the error and
//! covers the tokens that were then skipped. A broken member of a class or an enum is only left out. Comments are listed
//! apart, with their spans.

mod declarations;
mod expression;
mod statement;

pub use declarations::{
    ClassDeclaration, EnumDeclaration, FieldList, FunctionDeclaration, ImportDeclaration, Parameter, TypeNode,
};
pub use expression::{
    ArithmeticOperator, ComparisonOperator, EntryKey, Expression, ExpressionKind, MapKey, MapLiteralEntry,
    Scalar, UnaryOperator,
};
pub use statement::{
    Declarator, ForInStatement, IfBranch, LoopStatement, Statement, StatementKind, SwitchCase, TryStatement,
    VariableList,
};

use super::Span;

#[derive(Clone, Copy, Debug)]
pub struct SyntaxTree<'a> {
    /// In the order of the text.
    pub items: &'a [TopLevelItem<'a>],
    /// In the order of the text.
    pub comments: &'a [Comment],
    /// Every [`NameId`] in the tree is less than this.
    pub name_count: u32,
    /// Whether the parser read the whole file. It gives up at too many errors or too deep a nesting, and the rest of
    /// the text is then one error item, whose comments may be missing.
    pub is_complete: bool,
}

impl<'a> SyntaxTree<'a> {
    pub fn functions(&self) -> impl Iterator<Item = &'a FunctionDeclaration<'a>> + use<'a> {
        self.items.iter().filter_map(|item| match &item.kind {
            TopLevelItemKind::Function(function) => Some(function),
            _ => None,
        })
    }

    pub fn classes(&self) -> impl Iterator<Item = &'a ClassDeclaration<'a>> + use<'a> {
        self.items.iter().filter_map(|item| match &item.kind {
            TopLevelItemKind::Class(class) => Some(class),
            _ => None,
        })
    }

    /// Each name that a top-level `var` or `const` declares.
    pub fn global_declarators(&self) -> impl Iterator<Item = &'a Declarator<'a>> + use<'a> {
        self.items.iter().flat_map(|item| match item.kind {
            TopLevelItemKind::Variables(variables) => variables.declarators,
            _ => &[],
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comment {
    pub kind: CommentKind,
    /// With its delimiters, and without the line end that follows it.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentKind {
    /// `// text`, or `; text` in assembly.
    Line,
    /// `/* text */`
    Block,
    /// `#!/usr/bin/env plait`, at the very start of a file.
    Shebang,
}

/// One occurrence of a name in the text.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
    pub id: NameId,
}

impl Name<'_> {
    /// Whether it stands where a name should have been written, as after the dot of `player.`.
    pub fn is_missing(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether, as a member's name, it may be a part of a vector or a quaternion.
    pub fn is_vector_part(&self) -> bool {
        matches!(self.text, "x" | "y" | "z" | "w")
    }
}

/// Numbers the [`Name`]s of one file, so that later passes can keep what they learn in tables beside the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameId(pub u32);

#[derive(Clone, Copy, Debug)]
pub struct TopLevelItem<'a> {
    pub kind: TopLevelItemKind<'a>,
    pub annotations: &'a [AnnotationNode<'a>],
    /// With its annotations.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum TopLevelItemKind<'a> {
    Variables(VariableList<'a>),
    Function(FunctionDeclaration<'a>),
    Class(ClassDeclaration<'a>),
    Enum(EnumDeclaration<'a>),
    Import(ImportDeclaration<'a>),
    /// `host Game.Add(a, b);`, whose name has its dots.
    Host {
        name: Name<'a>,
        parameters: &'a [Parameter<'a>],
    },
    /// `@order(-10);`
    Order(i32),
    /// A lone `;`.
    Empty,
    /// Tokens that were skipped after an error. A function or `host` that got as far as its name is an item of its
    /// own, just before this one.
    Error,
}

#[derive(Clone, Copy, Debug)]
pub struct AnnotationNode<'a> {
    pub kind: AnnotationKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AnnotationKind<'a> {
    /// `@entity`
    Entity,
    /// `@range(low, high)`
    Range { low: f64, high: f64 },
    /// `@tooltip("text")`
    Tooltip(&'a str),
    /// Any other, which may be one of the engine's attributes. Its meaning is not the parser's business.
    Other { name: &'a str, name_span: Span, arguments: &'a [LiteralNode<'a>] },
}

/// A value that is written as data: an annotation's argument, or a default in assembly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LiteralNode<'a> {
    Scalar(Scalar<'a>),
    /// The name of a vector's constructor, with a finite number for each part.
    Vector(&'a str, &'a [f64]),
    Array(&'a [LiteralNode<'a>]),
    /// The keys are distinct.
    Map(&'a [(MapKey<'a>, LiteralNode<'a>)]),
    /// `Key.Space`, in an annotation.
    EngineConstant(&'a str),
}
