//! Parses classes and enums.

use super::SourceParser;
use crate::snake::syntax::ast::{
    ClassDeclaration, Declarator, EnumDeclaration, FieldList, FunctionDeclaration, TopLevelItemKind,
};
use crate::snake::syntax::{Keyword, TokenKind};

#[derive(Default)]
struct Members<'a> {
    fields: Vec<FieldList<'a>>,
    methods: Vec<FunctionDeclaration<'a>>,
}

impl<'a> SourceParser<'a, '_> {
    /// From the word `class`.
    pub(super) fn class(&mut self) -> Option<TopLevelItemKind<'a>> {
        self.tokens.advance();
        let name = self.name("the class's name")?;
        if self.tokens.at_word("extends") {
            self.tokens
                .error(self.tokens.token.span, "a class's base follows a `:`, as in `class Creep : Unit`");
            self.tokens.token.kind = TokenKind::Colon;
        }
        let has_base = self.tokens.eat(TokenKind::Colon);
        let base =
            if has_base { self.attempt(|tokens| tokens.dotted_name("the name of a class")) } else { None };

        if self.tokens.at(TokenKind::Comma) {
            self.fail(self.tokens.token.span, "a class has at most one base");
        } else if self.tokens.at(TokenKind::OpenParen) {
            self.fail(
                self.tokens.token.span,
                "a class's base follows a `:`, and its parameters are those of `init`",
            );
        }

        let open = self.tokens.token.span;
        self.expect(TokenKind::OpenBrace, "`{`");
        let mut members = Members::default();
        while !matches!(self.tokens.token.kind, TokenKind::CloseBrace | TokenKind::End) {
            let first = self.tokens.token.span;
            self.class_member(&mut members);
            if self.has_failed() {
                self.recover(first);
            }
        }
        self.close_brace(open);

        let fields = self.arena.alloc_slice_copy(&members.fields);
        let methods = self.arena.alloc_slice_copy(&members.methods);
        Some(TopLevelItemKind::Class(ClassDeclaration { name, base, fields, methods }))
    }

    fn class_member(&mut self, members: &mut Members<'a>) {
        let Some(annotations) = self.attempt(|tokens| tokens.annotations()) else { return };
        self.eat_modifier();
        if matches!(self.tokens.token.text, "class" | "enum") && self.tokens.peek(1).kind == TokenKind::Name {
            let word = self.tokens.token;
            return self
                .fail(word.span, format!("`{}` belongs at the top level, outside any class", word.text));
        }
        if self.tokens.at(TokenKind::Name) && self.tokens.peek(1).kind == TokenKind::Name {
            self.correct_keyword();
        }
        let first = self.tokens.token;
        match first.kind {
            TokenKind::Keyword(Keyword::Var) => {
                members.fields.push(FieldList { annotations, variables: self.variable_list() });
            }
            _ if !annotations.is_empty() => self.fail_expecting("`var` after an annotation"),
            TokenKind::Keyword(Keyword::Func) => members.methods.extend(self.method()),
            TokenKind::Name if self.tokens.peek(1).kind == TokenKind::OpenParen => {
                members.methods.extend(self.method());
            }
            TokenKind::Semicolon => drop(self.tokens.advance()),
            TokenKind::Keyword(Keyword::Const) => self.fail(first.span, "a `const` goes outside the class"),
            _ => self.fail_expecting("`var` or `func`"),
        }
    }

    /// As at the top level, the word `func` may be left out. The name may be a keyword, as any member's may.
    fn method(&mut self) -> Option<FunctionDeclaration<'a>> {
        let first = self.tokens.token.span;
        self.tokens.eat(TokenKind::Keyword(Keyword::Func));
        if self.tokens.token.is_word() {
            self.tokens.token.kind = TokenKind::Name;
        }
        let method = self.named_function(first)?;
        Some(FunctionDeclaration { this: Some(self.tokens.new_name("this", method.name.span)), ..method })
    }

    /// From the word `enum`.
    pub(super) fn enumeration(&mut self) -> Option<TopLevelItemKind<'a>> {
        self.tokens.advance();
        let name = self.name("the enum's name")?;
        self.expect(TokenKind::OpenBrace, "`{`");
        let members = self.list(TokenKind::CloseBrace, |parser| {
            let name = parser.name("a member's name")?;
            let value = parser.tokens.eat(TokenKind::Assign(None)).then(|| parser.expression());
            Some(Declarator { name, ty: None, value, span: parser.tokens.span_from(name.span) })
        });
        if self.has_failed() {
            self.skip_rest_of_map();
        }
        Some(TopLevelItemKind::Enum(EnumDeclaration { name, members }))
    }
}
