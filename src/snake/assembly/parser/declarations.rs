//! Parses assembly's directives for classes, enums and modules.

use foldhash::HashSet;

use super::AssemblyParser;
use crate::snake::assembly::listing::{ListedClass, ListedExtern, ListedImport, Listing};
use crate::snake::bytecode::{Enumeration, Extern, ValueType};
use crate::snake::names::is_name;
use crate::snake::syntax::ast::Scalar;
use crate::snake::syntax::{Parsed, Span, TokenCursor, TokenKind};

fn add_member_name<'a>(
    tokens: &mut TokenCursor,
    names: &mut HashSet<&'a str>,
    name: &'a str,
    span: Span,
) -> Parsed<()> {
    if !is_name(name) {
        Err(tokens.error(span, format!("{name:?} cannot be the name of a member")))
    } else if names.insert(name) {
        Ok(())
    } else {
        Err(tokens.error(span, format!("`{name}` is already a member")))
    }
}

impl<'a> AssemblyParser<'a, '_> {
    /// `Class Creep : "Unit"`, and its members in braces.
    pub(super) fn class(&mut self) -> Parsed<()> {
        let name = self.tokens.name("the class's name")?;
        let base = if self.tokens.eat(TokenKind::Colon) { Some(self.tokens.string()?) } else { None };
        let place = self.reported_place(name.span)?;
        let open = self.open_brace()?;

        let mut member_names = HashSet::default();
        let mut class = ListedClass { name, base, place, fields: Vec::new(), methods: Vec::new() };
        while !self.at_function_end() {
            self.line(|parser| parser.class_member(&mut class, &mut member_names));
        }
        self.listing.classes.push(class);
        self.close_brace(open)
    }

    /// `Var hp = 10` or `Method "hurt" = function`.
    fn class_member(&mut self, class: &mut ListedClass<'a>, names: &mut HashSet<&'a str>) -> Parsed<()> {
        if self.eat_word("Var") {
            let field = self.variable(false)?;
            add_member_name(&mut self.tokens, names, field.name.text, field.name.span)?;
            class.fields.push(field);
        } else if self.eat_word("Method") {
            let span = self.tokens.token.span;
            let name = self.tokens.string()?;
            add_member_name(&mut self.tokens, names, name, span)?;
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
        if !ValueType::parse(&name).is_some_and(|ty| ty.basic().is_none() && !ty.is_nullable) {
            return Err(self.tokens.error(span, format!("{name:?} cannot be the name of an enum")));
        }
        self.tokens.expect(TokenKind::OpenBrace, "`{`")?;
        let mut names = HashSet::default();
        let members = self.tokens.list(TokenKind::CloseBrace, |tokens| {
            let member = tokens.name("a member's name")?;
            add_member_name(tokens, &mut names, member.text, member.span)?;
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
        if self.finished.iter().any(|(_, known, _)| *known == path) {
            self.tokens.error(span, format!("there is already a `Module {path:?}`"));
        }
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
