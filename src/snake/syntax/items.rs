//! Parses the top level of a source file.

use bumpalo::Bump;

use super::ast::{File, Function};
use super::{Cursor, Diagnostics, Dialect, Keyword, Kind, Parsed, closest};
use crate::snake::bytecode::Annotations;

/// Parses what it can of a file. Gives `None` if it had to stop early, when names would seem to be missing.
pub fn parse<'a>(
    text: &'a str,
    ignore_case: bool,
    arena: &'a Bump,
    errors: &mut Diagnostics,
) -> Option<File<'a>> {
    let mut cursor = Cursor::new(text, Dialect { assembly: false, ignore_case }, arena, errors);
    let mut file = File::default();
    while !cursor.at(Kind::End) {
        let start = cursor.token.position;
        if cursor.item(&mut file).is_err() {
            cursor.recover(start);
        }
    }
    (!cursor.is_abandoned()).then_some(file)
}

impl<'a> Cursor<'a, '_> {
    fn item(&mut self, file: &mut File<'a>) -> Parsed<()> {
        let annotations = self.annotations()?;
        if annotations != Annotations::default() && !self.at(Kind::Keyword(Keyword::Var)) {
            self.expected("`var` after an annotation");
        }
        let (first, second) = (self.token, self.peek(1));
        match first.kind {
            Kind::Keyword(Keyword::Var | Keyword::Const) => {
                let declarations = self.declarations()?;
                file.variables.extend(declarations.iter().map(|&variable| (variable, annotations.clone())));
                Ok(())
            }
            Kind::Keyword(Keyword::Func) => {
                self.advance();
                self.function(file)
            }
            Kind::Semicolon => self.semicolon(),
            Kind::Name if self.at_word("host") && second.kind == Kind::Name => {
                self.advance();
                file.hosts.push(self.dotted_name("a host function's name")?);
                self.expect(Kind::OpenParen, "`(`")?;
                self.list(Kind::CloseParen, |cursor| cursor.name("a parameter's name"))?;
                self.semicolon()
            }
            Kind::Name if second.kind == Kind::Name => {
                let is_function = self.peek(2).kind == Kind::OpenParen;
                let meant = if is_function { "func" } else { closest(first.text, ["const"]).unwrap_or("var") };
                self.error(first.position, format!("`{}` is not a keyword; did you mean `{meant}`?", first.text));
                self.token.kind = Kind::Keyword(if is_function { Keyword::Func } else { Keyword::Var });
                self.item(file)
            }
            Kind::Name if self.at_function_heading() => self.function(file),
            Kind::CloseBrace => Err(self.error(first.position, "this `}` closes nothing")),
            Kind::Name | Kind::Keyword(_) => Err(self.error(
                first.position,
                "a statement must be inside a function, such as `_Main`; the top level holds `var`, `const` and `func`",
            )),
            _ => Err(self.expected("`var`, `const` or `func`")),
        }
    }

    /// Tells `name(a, b) {` from a call.
    fn at_function_heading(&mut self) -> bool {
        if self.peek(1).kind != Kind::OpenParen {
            return false;
        }
        let mut distance = 2;
        while matches!(self.peek(distance).kind, Kind::Name | Kind::Comma) {
            distance += 1;
        }
        self.peek(distance).kind == Kind::CloseParen && self.peek(distance + 1).kind == Kind::OpenBrace
    }

    fn function(&mut self, file: &mut File<'a>) -> Parsed<()> {
        let name = self.name("the function's name")?;
        let mut function = Function { name, parameters: None, body: &[], end: name.position };
        let parsed = self.function_after_name(&mut function);
        file.functions.push(function);
        parsed
    }

    fn function_after_name(&mut self, function: &mut Function<'a>) -> Parsed<()> {
        self.expect(Kind::OpenParen, "`(`")?;
        function.parameters = Some(self.list(Kind::CloseParen, |cursor| cursor.name("a parameter's name"))?);
        function.body = self.block()?;
        function.end = self.previous.position;
        Ok(())
    }
}
