//! Parses functions: named ones, methods, `func(x) { ... }` and `x => ...`.

use super::SourceParser;
use crate::snake::syntax::ast::{
    ExpressionKind, FunctionDeclaration, Name, Parameter, Statement, StatementKind, TypeNode,
};
use crate::snake::syntax::{Span, TokenKind};

/// How many tokens the parameters of a `=>` may have. Each `(` is searched for its `)`, and this keeps that linear.
const LONGEST_ARROW_HEADING: usize = 256;

/// What comes between a function's name and its body.
struct Heading<'a> {
    parameters: &'a [Parameter<'a>],
    is_whole: bool,
    result: Option<&'a TypeNode<'a>>,
}

impl<'a> SourceParser<'a, '_> {
    /// A function from its name on. It began with the token at `first`.
    pub(super) fn named_function(&mut self, first: Span) -> Option<FunctionDeclaration<'a>> {
        let name = self.name("the function's name")?;
        Some(self.function_after_name(name, first))
    }

    pub(super) fn function_after_name(&mut self, name: Name<'a>, first: Span) -> FunctionDeclaration<'a> {
        let heading = self.function_heading();
        let body = self.block();
        self.finish_function(name, heading, body, first)
    }

    /// From the `func` of `func(x) { ... }`.
    pub(super) fn anonymous_function(&mut self) -> ExpressionKind<'a> {
        let first = self.tokens.advance().span;
        let name = self.tokens.new_name("", first);
        ExpressionKind::Function(self.arena.alloc(self.function_after_name(name, first)))
    }

    /// Whether `x =>` or `(x, y) =>` is next.
    pub(super) fn at_arrow_function(&mut self) -> bool {
        let after_parameters = match self.tokens.token.kind {
            TokenKind::Name => Some(1),
            TokenKind::OpenParen => self.distance_past_parameters(0, LONGEST_ARROW_HEADING),
            _ => None,
        };
        after_parameters.is_some_and(|distance| self.tokens.peek(distance).kind == TokenKind::Arrow)
    }

    /// How far ahead the token is that follows the `)` for the `(` at `open`, if parameters may be between them.
    pub(super) fn distance_past_parameters(&mut self, open: usize, most_tokens: usize) -> Option<usize> {
        use TokenKind::{Assign, CloseParen, Colon, Comma, Dot, End, Name, OpenParen};
        let starts_as_parameters = match self.tokens.peek(open + 1).kind {
            Name => matches!(self.tokens.peek(open + 2).kind, Comma | CloseParen | Colon | Assign(None)),
            first => matches!(first, CloseParen | Dot),
        };
        if !starts_as_parameters {
            return None;
        }

        let mut depth = 1;
        for distance in (open + 1..).take(most_tokens) {
            match self.tokens.peek(distance).kind {
                OpenParen => depth += 1,
                CloseParen if depth == 1 => return Some(distance + 1),
                CloseParen => depth -= 1,
                End => break,
                _ => {}
            }
        }
        None
    }

    /// As in JavaScript, a `{` after the `=>` starts a block, and not a map.
    pub(super) fn arrow_function(&mut self) -> ExpressionKind<'a> {
        let first = self.tokens.token;
        let name = self.tokens.new_name("", first.span);
        let heading = if self.tokens.eat(TokenKind::Name) {
            let only = Parameter::from(self.tokens.new_name(first.text, first.span));
            Heading { parameters: self.arena.alloc([only]), is_whole: true, result: None }
        } else {
            self.function_heading()
        };
        self.expect(TokenKind::Arrow, "`=>`");

        let body = if self.tokens.at(TokenKind::OpenBrace) { self.arrow_block() } else { self.arrow_value() };
        ExpressionKind::Function(self.arena.alloc(self.finish_function(name, heading, body, first.span)))
    }

    fn arrow_block(&mut self) -> &'a [Statement<'a>] {
        if self.tokens.peek(2).kind == TokenKind::Colon {
            self.tokens.error(
                self.tokens.token.span,
                "this `{` starts a block; to give a map, put it in parentheses",
            );
        }
        self.block()
    }

    fn arrow_value(&mut self) -> &'a [Statement<'a>] {
        let value = self.expression();
        let kind = StatementKind::Return(Some(value));
        self.arena.alloc([Statement { kind, span: value.outer_span, first_token: value.focus }])
    }

    fn finish_function(
        &self,
        name: Name<'a>,
        Heading { parameters, is_whole, result }: Heading<'a>,
        body: &'a [Statement<'a>],
        first: Span,
    ) -> FunctionDeclaration<'a> {
        FunctionDeclaration {
            name,
            parameters,
            has_all_parameters: is_whole,
            result,
            this: None,
            body,
            last_token: self.tokens.previous.span,
            span: self.tokens.span_from(first),
        }
    }

    fn function_heading(&mut self) -> Heading<'a> {
        let parameters = self.parameters();
        Heading { parameters, is_whole: !self.has_failed(), result: self.result_type() }
    }

    pub(super) fn parameters(&mut self) -> &'a [Parameter<'a>] {
        self.expect(TokenKind::OpenParen, "`(`");
        let parameters = self.list(TokenKind::CloseParen, Self::parameter);
        for pair in parameters.windows(2) {
            let (earlier, later) = (pair[0], pair[1]);
            if earlier.is_rest {
                self.tokens.error(earlier.name.span, "only the last parameter can take the rest");
            } else if earlier.default.is_some() && later.default.is_none() && !later.is_rest {
                self.tokens.error(
                    later.name.span,
                    "this parameter needs a default, since the one before it has one",
                );
            }
        }
        parameters
    }

    /// Takes a `...` if one is next, and says whether it was.
    pub(super) fn eat_ellipsis(&mut self) -> bool {
        let is_next = self.tokens.at(TokenKind::Dot) && self.tokens.peek(1).kind == TokenKind::Dot;
        if is_next {
            for _ in 0..3 {
                self.expect(TokenKind::Dot, "`...`");
            }
        }
        is_next
    }

    fn parameter(&mut self) -> Option<Parameter<'a>> {
        let is_rest = self.eat_ellipsis();
        let name = self.name("a parameter's name")?;
        let ty = self.declared_type();
        let has_default = !is_rest && self.tokens.eat(TokenKind::Assign(None));
        Some(Parameter { name, ty, default: has_default.then(|| self.expression()), is_rest })
    }
}
