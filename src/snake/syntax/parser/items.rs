//! Parses the top level of a source file.

use super::SourceParser;
use crate::snake::names::closest;
use crate::snake::syntax::ast::{ImportDeclaration, TopLevelItem, TopLevelItemKind};
use crate::snake::syntax::{Keyword, Span, TokenKind};

const STATEMENT_AT_TOP_LEVEL: &str =
    "a statement must be inside a function, such as `_Main`; the top level holds only declarations";

/// How many tokens the parameters of a function may have if it leaves out its `func`.
const LONGEST_BARE_HEADING: usize = 4096;

fn error_item<'a>(span: Span) -> TopLevelItem<'a> {
    TopLevelItem { kind: TopLevelItemKind::Error, annotations: &[], span }
}

impl<'a> SourceParser<'a, '_> {
    pub(super) fn items(&mut self, text_length: usize) -> &'a [TopLevelItem<'a>] {
        let mut items = Vec::new();
        while !self.tokens.at(TokenKind::End) {
            let first = self.tokens.token.span;
            let item = self.item();
            items.extend(item);

            if self.has_failed() {
                let skipped = self.recover(first);
                let span = if item.is_some() { skipped } else { self.tokens.span_from(first) };
                items.push(error_item(span));
            }
        }

        if self.tokens.is_abandoned() {
            items.push(error_item(Span { end: text_length as u32, ..self.tokens.gap() }));
        }
        self.arena.alloc_slice_copy(&items)
    }

    /// Gives `None` if the item failed before it declared anything.
    fn item(&mut self) -> Option<TopLevelItem<'a>> {
        let first = self.tokens.token.span;
        if self.at_order() {
            let kind = self.order()?;
            return Some(TopLevelItem { kind, annotations: &[], span: self.tokens.span_from(first) });
        }

        let annotations = self.attempt(|tokens| tokens.annotations())?;
        if !annotations.is_empty() && !self.tokens.at(TokenKind::Keyword(Keyword::Var)) {
            self.tokens.expected("`var` after an annotation");
        }

        let kind = self.item_kind()?;
        Some(TopLevelItem { kind, annotations, span: self.tokens.span_from(first) })
    }

    fn item_kind(&mut self) -> Option<TopLevelItemKind<'a>> {
        let first = self.tokens.token;
        let name_follows = self.tokens.peek(1).kind == TokenKind::Name;
        match first.kind {
            TokenKind::Keyword(Keyword::Var | Keyword::Const) => {
                return Some(TopLevelItemKind::Variables(self.variable_list()));
            }
            TokenKind::Keyword(Keyword::Func) => {
                self.tokens.advance();
                return self.named_function(first.span).map(TopLevelItemKind::Function);
            }
            TokenKind::Semicolon => {
                self.tokens.advance();
                return Some(TopLevelItemKind::Empty);
            }
            TokenKind::Name if name_follows && self.tokens.at_word("host") => return self.host(),
            TokenKind::Name if name_follows && self.tokens.at_word("class") => return self.class(),
            TokenKind::Name if name_follows && self.tokens.at_word("enum") => return self.enumeration(),
            TokenKind::Name
                if self.tokens.at_word("import") && self.tokens.peek(1).kind != TokenKind::OpenParen =>
            {
                return self.import();
            }
            TokenKind::Name if let Some(problem) = self.foreign_declaration() => {
                self.fail(first.span, problem)
            }
            TokenKind::Name if self.eat_modifier() => return self.item_kind(),
            TokenKind::Name if name_follows && self.at_type_declaration() => {
                return self.correct_class_or_enum();
            }
            TokenKind::Name if name_follows => {
                self.correct_keyword();
                return self.item_kind();
            }
            TokenKind::Name if self.at_function_heading() => {
                return self.named_function(first.span).map(TopLevelItemKind::Function);
            }
            TokenKind::CloseBrace => self.fail(first.span, "this `}` closes nothing"),
            TokenKind::Name | TokenKind::Keyword(_) => self.fail(first.span, STATEMENT_AT_TOP_LEVEL),
            _ => self.fail_expecting("`var`, `const`, `func`, `class`, `enum` or `import`"),
        }
        None
    }

    /// The error for a line that imports or declares as only another language does.
    fn foreign_declaration(&mut self) -> Option<&'static str> {
        match (self.tokens.token.text, self.tokens.peek(1).kind) {
            ("using" | "use" | "from" | "include" | "require", TokenKind::Name | TokenKind::String(_)) => {
                Some("a module is imported with `import \"lib/util\";`")
            }
            ("class" | "enum", TokenKind::OpenBrace) => Some("a name must come before the `{`"),
            _ => None,
        }
    }

    /// Reports and takes words such as `public`, and says whether there were any.
    pub(super) fn eat_modifier(&mut self) -> bool {
        let first = self.tokens.token;
        while self.tokens.at(TokenKind::Name) && self.tokens.peek(1).is_word() {
            let word = self.tokens.token;
            let advice = match word.text {
                "public" | "private" | "protected" | "export" | "pub" => {
                    "a top-level name is private if it starts with `_`, and all else is public"
                }
                "static" => "what belongs to no object goes at the top level",
                "virtual" | "override" | "abstract" => "any method can be overridden",
                "async" => "any function can wait, in a task",
                _ => break,
            };
            self.tokens.error(word.span, format!("there is no `{}`; {advice}", word.text));
            self.tokens.advance();
        }
        self.tokens.token.span != first.span
    }

    /// Whether `struct Name {` or `clas Name : Base {` is next.
    fn at_type_declaration(&mut self) -> bool {
        let has_base = self.tokens.peek(2).kind == TokenKind::Colon;
        self.tokens.peek(if has_base { 4 } else { 2 }).kind == TokenKind::OpenBrace
    }

    fn correct_class_or_enum(&mut self) -> Option<TopLevelItemKind<'a>> {
        let word = self.tokens.token;
        let meant = closest(word.text, ["enum"]).unwrap_or("class");
        self.tokens.error(word.span, format!("`{}` is not a keyword; did you mean `{meant}`?", word.text));
        if meant == "enum" { self.enumeration() } else { self.class() }
    }

    /// Reports the first word of `function f()` or `int x`, and lets it stand for the keyword that was meant, so that
    /// the name is still declared.
    pub(super) fn correct_keyword(&mut self) {
        let word = self.tokens.token;
        let is_function = self.tokens.peek(2).kind == TokenKind::OpenParen;

        let meant = if is_function { "func" } else { closest(word.text, ["const"]).unwrap_or("var") };
        self.tokens.error(word.span, format!("`{}` is not a keyword; did you mean `{meant}`?", word.text));

        let keyword = if is_function { Keyword::Func } else { Keyword::Var };
        self.tokens.token.kind = TokenKind::Keyword(keyword);
    }

    /// Tells `name(a, b) {`, a function without its `func`, from a call.
    fn at_function_heading(&mut self) -> bool {
        if self.tokens.peek(1).kind != TokenKind::OpenParen {
            return false;
        }

        let Some(distance) = self.distance_past_parameters(1, LONGEST_BARE_HEADING) else { return false };
        matches!(self.tokens.peek(distance).kind, TokenKind::OpenBrace | TokenKind::MINUS | TokenKind::Colon)
    }

    /// Whether `word(a, b) {` is next, which is never an expression.
    pub(super) fn at_function_heading_before_block(&mut self) -> bool {
        /// Such a word may stand at each level of nested calls, so the search is short.
        const MOST_TOKENS: usize = 64;
        self.tokens.peek(1).kind == TokenKind::OpenParen
            && self
                .distance_past_parameters(1, MOST_TOKENS)
                .is_some_and(|distance| self.tokens.peek(distance).kind == TokenKind::OpenBrace)
    }

    fn at_order(&mut self) -> bool {
        if !self.tokens.at(TokenKind::At) {
            return false;
        }
        let word = self.tokens.peek(1);
        self.tokens.is_word(word, "order")
    }

    /// `@order(-10);`
    fn order(&mut self) -> Option<TopLevelItemKind<'a>> {
        self.tokens.advance();
        self.tokens.advance();
        self.expect(TokenKind::OpenParen, "`(`");
        let order = self.attempt(|tokens| tokens.script_order())?;
        self.expect(TokenKind::CloseParen, "`)`");
        self.semicolon();
        Some(TopLevelItemKind::Order(order))
    }

    fn host(&mut self) -> Option<TopLevelItemKind<'a>> {
        self.tokens.advance();
        let name = self.attempt(|tokens| tokens.dotted_name("a host function's name"))?;
        let parameters = self.parameters();
        self.semicolon();
        Some(TopLevelItemKind::Host { name, parameters })
    }

    fn import(&mut self) -> Option<TopLevelItemKind<'a>> {
        self.tokens.advance();
        let TokenKind::String(path) = self.tokens.token.kind else {
            self.fail_expecting("a module's path in quotes, as in `import \"lib/util\";`");
            return None;
        };
        let path_span = self.tokens.advance().span;
        let alias = if self.eat_word("as") { self.name("a name for the module") } else { None };
        self.semicolon();
        Some(TopLevelItemKind::Import(ImportDeclaration { path, path_span, alias }))
    }
}
