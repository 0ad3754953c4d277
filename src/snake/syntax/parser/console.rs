//! Parses what is typed into a console, as the body of one function.

use bumpalo::Bump;

use super::SourceParser;
use super::statements::Enclosure;
use crate::snake::syntax::ast::{
    ExpressionKind, FunctionDeclaration, Parameter, Statement, StatementKind, SyntaxTree, TopLevelItem,
    TopLevelItemKind,
};
use crate::snake::syntax::{Diagnostics, Dialect, Span, TokenCursor, TokenKind};

/// The name of that function, which no script can spell.
pub const CONSOLE_FUNCTION: &str = "console%code";

/// How to read the text. It takes both, since `{` may begin a map or a block.
#[derive(Clone, Copy)]
pub enum ConsoleForm {
    Expression,
    Statements,
}

/// Gives a tree with one function, which has these parameters, and whether that ends by returning the value of an expression.
pub fn parse_console<'a>(
    text: &'a str,
    parameters: &[&'a str],
    form: ConsoleForm,
    arena: &'a Bump,
    errors: &mut Diagnostics,
) -> (SyntaxTree<'a>, bool) {
    let tokens = TokenCursor::new(text, Dialect { assembly: false, ignore_case: false }, arena, errors);
    let mut parser = SourceParser { tokens, arena, depth: 0, is_console: true };
    let first = parser.tokens.token.span;
    let mut body = match form {
        ConsoleForm::Expression => vec![parser.lone_expression(first)],
        ConsoleForm::Statements => parser.statements(Enclosure::Block).to_vec(),
    };
    if !parser.tokens.at(TokenKind::End) {
        parser.tokens.expected("the end of the code");
    }

    let has_value = body.last_mut().is_some_and(return_its_value);
    let parameters = arena.alloc_slice_fill_iter(parameters.iter().map(|name| Parameter {
        name: parser.tokens.new_name(name, first),
        ty: None,
        default: None,
        is_rest: false,
    }));
    let function = FunctionDeclaration {
        name: parser.tokens.new_name(CONSOLE_FUNCTION, first),
        parameters,
        has_all_parameters: true,
        result: None,
        this: None,
        span: parser.tokens.span_from(first),
        body: arena.alloc_slice_copy(&body),
        last_token: parser.tokens.previous.span,
    };
    let span = function.span;
    let item = TopLevelItem { kind: TopLevelItemKind::Function(function), annotations: &[], span };
    (parser.tree_of(arena.alloc_slice_copy(&[item])), has_value)
}

/// Makes a `return` of a statement that is an expression but no assignment. Gives whether it has.
fn return_its_value(statement: &mut Statement) -> bool {
    let StatementKind::Expressions(&[expression]) = statement.kind else { return false };
    if matches!(expression.kind, ExpressionKind::Assign { .. }) {
        return false;
    }
    statement.kind = StatementKind::Return(Some(expression));
    true
}

impl<'a> SourceParser<'a, '_> {
    fn lone_expression(&mut self, first: Span) -> Statement<'a> {
        let expression = self.expression();
        self.semicolon();
        let kind = StatementKind::Expressions(self.arena.alloc_slice_copy(&[expression]));
        Statement { kind, span: self.tokens.span_from(first), first_token: first }
    }
}
