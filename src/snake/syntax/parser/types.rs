//! Parses types.

use super::SourceParser;
use crate::snake::syntax::ast::{ArithmeticOperator, ComparisonOperator, TypeNode};
use crate::snake::syntax::hints::ARRAY_TYPE;
use crate::snake::syntax::{MAX_LITERAL_DEPTH, TokenKind};

const OPEN: TokenKind = TokenKind::Comparison(ComparisonOperator::Less);
const CLOSE: TokenKind = TokenKind::Comparison(ComparisonOperator::Greater);

impl<'a> SourceParser<'a, '_> {
    /// The `: type` after a declared name, if there is one.
    pub(super) fn declared_type(&mut self) -> Option<&'a TypeNode<'a>> {
        if self.tokens.eat(TokenKind::Colon) { self.value_type(1) } else { None }
    }

    /// The `-> type` after a function's parameters, if there is one.
    pub(super) fn result_type(&mut self) -> Option<&'a TypeNode<'a>> {
        if !self.tokens.at(TokenKind::MINUS) || self.tokens.peek(1).kind != CLOSE {
            return None;
        }
        self.tokens.advance();
        self.tokens.advance();
        self.value_type(1)
    }

    /// The type after `is`. It is only a name, since a `<` or a `?` after that is an operator.
    pub(super) fn type_name(&mut self) -> Option<&'a TypeNode<'a>> {
        let name = self.attempt(|tokens| tokens.dotted_name("a type"))?;
        Some(self.arena.alloc(TypeNode { name, item: None, is_nullable: false, span: name.span }))
    }

    /// The outermost type has a depth of 1.
    fn value_type(&mut self, depth: usize) -> Option<&'a TypeNode<'a>> {
        let name = self.type_name()?.name;
        let mut item = None;
        if self.tokens.at(OPEN) {
            if depth == MAX_LITERAL_DEPTH {
                self.fail(
                    name.span,
                    format!("this type is nested too deeply: the limit is {MAX_LITERAL_DEPTH} levels"),
                );
                return None;
            }
            self.tokens.advance();
            item = Some(self.value_type(depth + 1)?);
            if self.tokens.at(TokenKind::Comma) {
                self.fail(
                    self.tokens.token.span,
                    "only `array` takes the type of its items; a map's type is `map`",
                );
                return None;
            }
            self.close_angle_bracket();
        }

        if self.tokens.at(TokenKind::OpenBracket) {
            self.fail(self.tokens.token.span, ARRAY_TYPE);
        }
        let is_nullable = self.tokens.eat(TokenKind::Question);
        Some(self.arena.alloc(TypeNode { name, item, is_nullable, span: self.tokens.span_from(name.span) }))
    }

    /// The lexer has joined the `>` to a `>` or a `=` that follows it.
    fn close_angle_bracket(&mut self) {
        use ComparisonOperator::GreaterOrEqual;
        let rest = match self.tokens.token.kind {
            TokenKind::Arithmetic(ArithmeticOperator::ShiftRight) => CLOSE,
            TokenKind::Assign(Some(ArithmeticOperator::ShiftRight)) => TokenKind::Comparison(GreaterOrEqual),
            TokenKind::Comparison(GreaterOrEqual) => TokenKind::Assign(None),
            _ => return self.expect(CLOSE, "`>`"),
        };
        self.tokens.split_token(CLOSE, rest);
    }
}
