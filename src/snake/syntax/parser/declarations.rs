//! Parses `var` and `const`, which are the same at the top level and inside a function.

use super::SourceParser;
use crate::snake::syntax::ast::{Declarator, Expression, ExpressionKind, StatementKind, VariableList};
use crate::snake::syntax::{Keyword, TokenKind};

impl<'a> SourceParser<'a, '_> {
    /// From the keyword to the `;`. It recovers from its own errors, so that the names stay declared.
    pub(super) fn variable_list(&mut self) -> VariableList<'a> {
        let keyword = self.tokens.advance();
        let is_constant = keyword.kind == TokenKind::Keyword(Keyword::Const);

        let mut declarators = Vec::new();
        while let Some(declarator) = self.declarator(is_constant) {
            declarators.push(declarator);
            if !self.tokens.eat(TokenKind::Comma) {
                self.semicolon();
                break;
            }
        }

        let skipped = if self.has_failed() { Some(self.recover(keyword.span)) } else { None };
        VariableList { is_constant, declarators: self.arena.alloc_slice_copy(&declarators), skipped }
    }

    /// The same inside a function, where `var [a, b] = pair;` may stand too.
    pub(super) fn local_variables(&mut self) -> StatementKind<'a> {
        if self.tokens.peek(1).kind != TokenKind::OpenBracket {
            return StatementKind::Variables(self.variable_list());
        }
        let is_constant = self.tokens.advance().kind == TokenKind::Keyword(Keyword::Const);
        self.tokens.advance();
        let names = self.list(TokenKind::CloseBracket, |parser| parser.name("a name to declare"));
        self.expect(TokenKind::Assign(None), "`=` and an array");
        let value = self.expression();
        self.semicolon();
        StatementKind::Unpack { is_constant, names, value }
    }

    fn declarator(&mut self, is_constant: bool) -> Option<Declarator<'a>> {
        if self.tokens.at(TokenKind::OpenBracket) {
            self.fail(
                self.tokens.token.span,
                "`var [a, b] = ...` works only in a function, as a statement of its own",
            );
        }
        let name = self.name("a name to declare")?;
        let ty = self.declared_type();

        let mut value = self.declared_value(is_constant);
        if self.has_failed() {
            let span = value.map_or(self.tokens.gap(), |partial| partial.outer_span);
            value = Some(self.error_expression(value, span));
        }
        Some(Declarator { name, ty, value, span: self.tokens.span_from(name.span) })
    }

    fn declared_value(&mut self, is_constant: bool) -> Option<&'a Expression<'a>> {
        if self.tokens.at(TokenKind::OpenBracket) {
            return Some(self.array_of_zeros());
        }
        if self.tokens.eat(TokenKind::Assign(None)) {
            return Some(self.expression());
        }
        if is_constant {
            self.fail_expecting("`=` and the constant's value");
        }
        None
    }

    /// The `[length]` after a declared name.
    fn array_of_zeros(&mut self) -> &'a Expression<'a> {
        let name = self.tokens.previous;
        self.tokens.advance();
        let length = self.expression();
        self.expect(TokenKind::CloseBracket, "`]`");

        if self.tokens.at(TokenKind::Assign(None)) {
            let message = "an array has either a length, `var a[2]`, or items, `var a = [1, 2]`";
            self.fail(self.tokens.token.span, message);
        }
        self.finish_expression(ExpressionKind::Zeros { length }, name, name.span)
    }
}
