//! Parses assembly's directives for classes, enums and modules.

use super::AssemblyParser;
use crate::snake::assembly::listing::{ListedClass, ListedExtern, ListedImport, Listing};
use crate::snake::bytecode::{Enumeration, Extern};
use crate::snake::syntax::ast::Scalar;
use crate::snake::syntax::{Parsed, TokenKind};

impl<'a> AssemblyParser<'a, '_> {
    /// `Class Creep : "Unit"`, and its members in braces.
    pub(super) fn class(&mut self) -> Parsed<()> {
        let name = self.tokens.name("the class's name")?;
        let base = if self.tokens.eat(TokenKind::Colon) { Some(self.tokens.string()?) } else { None };
        let place = self.reported_place(name.span)?;
        let open = self.open_brace()?;

        let mut class = ListedClass { name, base, place, fields: Vec::new(), methods: Vec::new() };
        while !self.at_function_end() {
            self.line(|parser| parser.class_member(&mut class));
        }
        self.listing.classes.push(class);
        self.close_brace(open)
    }

    /// `Var hp = 10` or `Method "hurt" = function`.
    fn class_member(&mut self, class: &mut ListedClass<'a>) -> Parsed<()> {
        if self.eat_word("Var") {
            class.fields.push(self.variable(false)?);
        } else if self.eat_word("Method") {
            let name = self.tokens.string()?;
            self.tokens.expect(TokenKind::Assign(None), "`=`")?;
            class.methods.push((name, self.tokens.name("a function's name")?));
        } else {
            return Err(self.tokens.expected("`Var` or `Method`"));
        }
        Ok(())
    }

    /// `Enum "State" {Idle = 0, Chase = 4}`
    pub(super) fn enumeration(&mut self) -> Parsed<()> {
        let span = self.tokens.token.span;
        let name = self.tokens.string()?.to_owned();
        self.tokens.expect(TokenKind::OpenBrace, "`{`")?;
        let members = self.tokens.list(TokenKind::CloseBrace, |tokens| {
            let member = tokens.name("a member's name")?;
            tokens.expect(TokenKind::Assign(None), "`=`")?;
            match tokens.scalar("an int")? {
                Scalar::Int(number) => Ok((member.text.to_owned(), number)),
                _ => Err(tokens.error(member.span, "a member's value must be an int")),
            }
        })?;
        self.listing.enums.push((Enumeration { name, members }, span));
        Ok(())
    }

    pub(super) fn import(&mut self) -> Parsed<()> {
        let span = self.tokens.token.span;
        let path = self.tokens.string()?;
        let place = self.reported_place(span)?;
        self.listing.imports.push(ListedImport { path, span, place });
        Ok(())
    }

    pub(super) fn external(&mut self) -> Parsed<()> {
        let is_variable = self.eat_word("Var");
        if !is_variable && !self.eat_word("Func") {
            return Err(self.tokens.expected("`Var` or `Func`"));
        }
        let name = self.tokens.name("a name to declare")?;
        self.tokens.expect(TokenKind::Assign(None), "`=`")?;
        let module = self.tokens.string()?.to_owned();
        self.tokens.expect(TokenKind::Dot, "`.`")?;
        let target = Extern { module, name: self.tokens.name("a name of the module")?.text.to_owned() };
        self.listing.externs.push(ListedExtern { name, is_variable, target });
        Ok(())
    }

    /// `Module "lib/util"`. All that follows, up to the next, is a copy of that module.
    pub(super) fn begin_module(&mut self) -> Parsed<()> {
        let span = self.tokens.token.span;
        let path = self.tokens.string()?;
        self.finished.push((std::mem::take(&mut self.listing), path, span));
        Ok(())
    }

    /// The script's own listing, with those of its modules in it.
    pub(super) fn into_listing(self) -> Listing<'a> {
        let mut modules = Vec::new();
        let mut later = self.listing;
        for (earlier, path, span) in self.finished.into_iter().rev() {
            modules.push((path, span, std::mem::replace(&mut later, earlier)));
        }
        modules.reverse();
        Listing { modules, ..later }
    }
}
