//! Parses assembly, a line at a time.

use bumpalo::Bump;
use foldhash::HashSet;

use super::listing::{Argument, Form, Line, Listing, Origin, Routine, Term, Variable};
use crate::snake::bytecode::limits::{MAX_LITERAL_DEPTH, MAX_PRIORITY, MAX_STACK_SIZE};
use crate::snake::bytecode::{Constant, Literal, Opcode, Position};
use crate::snake::syntax::ast::Name;
use crate::snake::syntax::{Cursor, Diagnostics, Dialect, Keyword, Kind, Parsed, did_you_mean};

const DIRECTIVES: [&str; 7] = ["Func", "Var", "Const", "Host", "File", "SetStackSize", "SetPriority"];
const PRIORITIES: [(&str, u32); 3] = [("Low", 20), ("Med", 40), ("High", 80)];

/// Parses what it can of a file. Gives `None` if it had to stop early.
pub(super) fn parse<'a>(
    (file, text): (&'a str, &'a str),
    ignore_case: bool,
    arena: &'a Bump,
    errors: &mut Diagnostics,
) -> Option<Listing<'a>> {
    let cursor = Cursor::new(text, Dialect { assembly: true, ignore_case }, arena, errors);
    let mut parser = Parser { cursor, listing: Listing::default(), file, source_position: None };
    while !parser.cursor.at(Kind::End) {
        parser.line(Parser::directive);
    }
    (!parser.cursor.is_abandoned()).then_some(parser.listing)
}

struct Parser<'a, 'e> {
    cursor: Cursor<'a, 'e>,
    listing: Listing<'a>,
    file: &'a str,
    /// After a `File` directive, the last `@line:column+length`.
    source_position: Option<Position>,
}

impl<'a> Parser<'a, '_> {
    fn at_line_end(&self) -> bool {
        matches!(self.cursor.token.kind, Kind::Newline | Kind::End)
    }

    /// Parses one line unless it is blank, and skips what is left of it after an error.
    fn line(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<()>) {
        if !self.at_line_end() && parse(self).is_ok() && !self.at_line_end() {
            self.cursor.expected("the end of the line");
        }
        while !self.at_line_end() {
            self.cursor.advance();
        }
        self.cursor.eat(Kind::Newline);
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.cursor.at_word(word) && self.cursor.eat(Kind::Name)
    }

    fn directive(&mut self) -> Parsed<()> {
        let first = self.cursor.token;
        if first.kind != Kind::Name {
            return Err(self.cursor.expected("a directive or a function"));
        }
        if self.cursor.peek(1).kind == Kind::OpenParen || self.eat_word("Func") {
            self.routine()?;
        } else if self.eat_word("Var") {
            self.variable(false)?;
        } else if self.eat_word("Const") {
            self.variable(true)?;
        } else if self.eat_word("SetStackSize") {
            let size = self.whole_number("the stack size", 1, MAX_STACK_SIZE)?;
            self.listing.stack_sizes.push((size, first.position));
        } else if self.eat_word("SetPriority") {
            let priority = match PRIORITIES.into_iter().find(|(word, _)| self.eat_word(word)) {
                Some((_, priority)) => priority,
                None => {
                    self.whole_number("a priority that is not `Low`, `Med` or `High`", 1, MAX_PRIORITY)?
                }
            };
            self.listing.priorities.push((priority, first.position));
        } else if self.eat_word("File") {
            self.file = self.cursor.string()?;
            self.source_position = Some(Position { line: 1, column: 1, length: 1 });
        } else if self.eat_word("Host") {
            let name = self.cursor.dotted_name("a name that the engine declares")?.text;
            let is_function = self.empty_parentheses()?;
            if is_function { &mut self.listing.host_functions } else { &mut self.listing.host_constants }
                .push(name);
        } else if opcode_named(first.text).is_some() || self.cursor.at_word("Param") {
            return Err(self
                .cursor
                .error(first.position, format!("`{}` must be inside a function", first.text)));
        } else {
            let hint = did_you_mean(first.text, DIRECTIVES);
            return Err(self
                .cursor
                .error(first.position, format!("unknown directive `{}`{hint}", first.text)));
        }
        Ok(())
    }

    fn empty_parentheses(&mut self) -> Parsed<bool> {
        if !self.cursor.eat(Kind::OpenParen) {
            return Ok(false);
        }
        self.cursor.expect(Kind::CloseParen, "`)` (parameters are declared with `Param`)").map(|_| true)
    }

    fn whole_number(&mut self, what: &str, least: u32, most: u32) -> Parsed<u32> {
        match self.cursor.token.kind {
            Kind::Int(number) if (i64::from(least)..=i64::from(most)).contains(&number) => {
                self.cursor.advance();
                Ok(number as u32)
            }
            _ => {
                let message = format!("{what} must be a whole number from {least} to {most}");
                Err(self.cursor.error(self.cursor.token.position, message))
            }
        }
    }

    /// Takes any `@line:column+length`, and gives the origin of the thing written at `here`.
    fn origin(&mut self, here: Position) -> Parsed<Origin<'a>> {
        if self.cursor.eat(Kind::At) {
            if self.source_position.is_none() {
                return Err(self
                    .cursor
                    .error(self.cursor.previous.position, "a position needs a `File` before it"));
            }
            let mut position =
                Position { line: self.whole_number("a line", 0, u32::MAX)?, column: 1, length: 1 };
            if self.cursor.eat(Kind::Colon) {
                position.column = self.whole_number("a column", 0, u32::MAX)?;
            }
            if self.cursor.eat(Kind::PLUS) {
                position.length = self.whole_number("a length", 0, u32::MAX)?;
            }
            self.source_position = Some(position);
        }
        Ok(Origin { file: self.file, position: self.source_position.unwrap_or(here) })
    }

    fn array_length(&mut self) -> Parsed<Option<u32>> {
        if !self.cursor.eat(Kind::OpenBracket) {
            return Ok(None);
        }
        let length = self.whole_number("an array's length", 0, u32::MAX)?;
        self.cursor.expect(Kind::CloseBracket, "`]`").map(|_| Some(length))
    }

    fn variable(&mut self, constant: bool) -> Parsed<()> {
        let name = self.cursor.name("a name to declare")?;
        let (mut literal, mut initialiser) = (self.array_length()?.map(Literal::Zeros), None);
        if literal.is_none() && self.cursor.eat(Kind::Assign(None)) {
            if self.eat_word("Call") {
                initialiser = Some(self.cursor.name("a function's name")?);
            } else {
                literal = Some(self::literal(&mut self.cursor, 1)?);
            }
        }
        let annotations = self.cursor.annotations()?;
        let unset = if annotations.entity { Constant::Null } else { Constant::Int(0) };
        let (literal, origin) = (literal.unwrap_or(Literal::Constant(unset)), self.origin(name.position)?);
        self.listing.variables.push(Variable { name, constant, literal, initialiser, annotations, origin });
        Ok(())
    }

    fn routine(&mut self) -> Parsed<()> {
        let name = self.cursor.name("the function's name")?;
        self.empty_parentheses()?;
        let origin = self.origin(name.position)?;
        while self.cursor.eat(Kind::Newline) {}
        let open = self.cursor.expect(Kind::OpenBrace, "`{`")?.position;
        let mut routine =
            Routine { name, origin, parameters: vec![], locals: vec![], body: vec![], end: open };
        while !self.cursor.at(Kind::CloseBrace) && !self.at_next_routine() {
            self.line(|parser| parser.statement(&mut routine));
        }
        routine.end = self.source_position.unwrap_or(self.cursor.token.position);
        self.listing.routines.push(routine);
        if !self.cursor.eat(Kind::CloseBrace) {
            self.cursor.error(open, "this `{` is never closed");
            return Err(self.cursor.abandon());
        }
        Ok(())
    }

    fn at_next_routine(&mut self) -> bool {
        self.cursor.at(Kind::End) || (self.cursor.at_word("Func") && self.cursor.peek(1).kind == Kind::Name)
    }

    fn statement(&mut self, routine: &mut Routine<'a>) -> Parsed<()> {
        let mut word = self.cursor.name("an instruction or a label")?;
        while self.cursor.eat(Kind::Colon) {
            routine.body.push(Line::Label(word));
            if self.at_line_end() {
                return Ok(());
            }
            word = self.cursor.name("an instruction")?;
        }
        if word.text.eq_ignore_ascii_case("Param") {
            routine.parameters.push(self.cursor.name("a name to declare")?);
        } else if word.text.eq_ignore_ascii_case("Var") {
            routine.locals.push((self.cursor.name("a name to declare")?, self.array_length()?));
        } else {
            routine.body.push(self.instruction(word)?);
        }
        Ok(())
    }

    fn instruction(&mut self, mnemonic: Name<'a>) -> Parsed<Line<'a>> {
        let Some(opcode) = opcode_named(mnemonic.text) else {
            let known = Opcode::ALL.iter().map(|opcode| opcode.mnemonic()).chain(["Param", "Var"]);
            let message =
                format!("unknown instruction `{}`{}", mnemonic.text, did_you_mean(mnemonic.text, known));
            return Err(self.cursor.error(mnemonic.position, message));
        };
        let mut arguments = Vec::new();
        while !self.at_line_end() && !self.cursor.at(Kind::At) {
            if !arguments.is_empty() {
                self.cursor.expect(Kind::Comma, "`,` or the end of the line")?;
            }
            let start = self.cursor.token.position;
            arguments.push(Argument { form: self.form()?, position: self.cursor.since(start) });
        }
        let position = self.cursor.since(mnemonic.position);
        Ok(Line::Instruction { opcode, arguments, position, origin: self.origin(position)?.position })
    }

    fn form(&mut self) -> Parsed<Form<'a>> {
        if self.cursor.eat(Kind::OpenBrace) {
            let mut seen = HashSet::default();
            return self.cursor.list(Kind::CloseBrace, |cursor| new_key(cursor, &mut seen)).map(Form::Keys);
        }
        match self.term()? {
            Term::Name(base) if self.cursor.eat(Kind::OpenBracket) => {
                let index = self.term()?;
                self.cursor.expect(Kind::CloseBracket, "`]`").map(|_| Form::Element(base, index))
            }
            term => Ok(Form::Term(term)),
        }
    }

    fn term(&mut self) -> Parsed<Term<'a>> {
        if self.cursor.eat(Kind::Keyword(Keyword::SelfEntity)) {
            Ok(Term::SelfEntity)
        } else if self.cursor.at(Kind::Name) {
            self.cursor.dotted_name("an operand").map(Term::Name)
        } else {
            self.cursor.constant("an operand").map(Term::Constant)
        }
    }
}

fn opcode_named(word: &str) -> Option<Opcode> {
    Opcode::ALL.iter().copied().find(|opcode| opcode.mnemonic().eq_ignore_ascii_case(word))
}

fn new_key(cursor: &mut Cursor, seen: &mut HashSet<Constant>) -> Parsed<Constant> {
    let (position, key) = (cursor.token.position, cursor.key()?);
    if seen.insert(key.clone()) {
        Ok(key)
    } else {
        Err(cursor.error(position, format!("the key {key} is given twice")))
    }
}

fn literal(cursor: &mut Cursor, depth: usize) -> Parsed<Literal> {
    let first = cursor.token;
    if depth > MAX_LITERAL_DEPTH {
        let message = format!("this value is nested too deeply: the limit is {MAX_LITERAL_DEPTH} levels");
        Err(cursor.error(first.position, message))
    } else if cursor.eat(Kind::OpenBracket) {
        cursor.list(Kind::CloseBracket, |cursor| literal(cursor, depth + 1)).map(Literal::Array)
    } else if cursor.eat(Kind::OpenBrace) {
        let mut seen = HashSet::default();
        let entries = cursor.list(Kind::CloseBrace, |cursor| {
            let key = new_key(cursor, &mut seen)?;
            cursor.expect(Kind::Colon, "`:` after the key")?;
            Ok((key, literal(cursor, depth + 1)?))
        });
        entries.map(Literal::Map)
    } else if cursor.at(Kind::Name) && cursor.peek(1).kind == Kind::OpenParen {
        cursor.advance();
        cursor.advance();
        let numbers = cursor.list(Kind::CloseParen, Cursor::number)?;
        Literal::vector(first.text, &numbers).ok_or_else(|| {
            cursor.error(
                cursor.since(first.position),
                "expected `vec2`, `vec3`, `vec4` or `quat` with a float for each part",
            )
        })
    } else {
        cursor.constant("a value").map(Literal::Constant)
    }
}
