//! Parses assembly, a line at a time.

mod declarations;

use std::ops::RangeInclusive;

use bumpalo::Bump;

use super::listing::{
    BodyLine, ListedFunction, ListedInstruction, ListedLocal, ListedOperand, ListedSetting, ListedVariable,
    Listing, OperandForm, ReportedPlace, Term,
};
use crate::snake::bytecode::limits::{MAX_PRIORITY, MAX_STACK_SIZE};
use crate::snake::bytecode::{Constant, Literal, Opcode, Position};
use crate::snake::linker::{ScriptSetting, position_of};
use crate::snake::names::did_you_mean;
use crate::snake::syntax::ast::Name;
use crate::snake::syntax::{Diagnostics, Dialect, Keyword, Parsed, Reported, Span, TokenCursor, TokenKind};

const DIRECTIVES: [&str; 13] = [
    "Func",
    "Var",
    "Const",
    "Class",
    "Enum",
    "Host",
    "Import",
    "Extern",
    "Module",
    "File",
    "SetStackSize",
    "SetPriority",
    "SetOrder",
];
const NAMED_PRIORITIES: [(&str, u32); 3] = [("Low", 20), ("Med", 40), ("High", 80)];
const ANY_NUMBER: RangeInclusive<u32> = 0..=u32::MAX;

/// Parses what it can of a file. Gives `None` if it had to stop early.
pub(super) fn parse<'a>(
    file: &'a str,
    text: &'a str,
    ignore_case: bool,
    arena: &'a Bump,
    errors: &mut Diagnostics,
) -> Option<Listing<'a>> {
    let tokens = TokenCursor::new(text, Dialect { assembly: true, ignore_case }, arena, errors);
    let mut parser = AssemblyParser {
        tokens,
        listing: Listing::default(),
        finished: Vec::new(),
        file,
        source_position: None,
    };
    while !parser.tokens.at(TokenKind::End) {
        parser.line(AssemblyParser::directive);
    }
    if parser.tokens.is_abandoned() { None } else { Some(parser.into_listing()) }
}

struct AssemblyParser<'a, 'e> {
    tokens: TokenCursor<'a, 'e>,
    listing: Listing<'a>,
    /// What came before each `Module` directive, with the path in that and its span.
    finished: Vec<(Listing<'a>, &'a str, Span)>,
    /// The assembly file's own name, or the one in the last `File` directive.
    file: &'a str,
    /// After a `File` directive, the last `@line:column+length`.
    source_position: Option<Position>,
}

impl<'a> AssemblyParser<'a, '_> {
    fn at_line_end(&self) -> bool {
        matches!(self.tokens.token.kind, TokenKind::Newline | TokenKind::End)
    }

    /// Parses one line unless it is blank, and skips what is left of it after an error.
    fn line(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<()>) {
        if !self.at_line_end() {
            let parsed = parse(self);
            if parsed.is_ok() && !self.at_line_end() {
                self.tokens.expected("the end of the line");
            }
        }

        while !self.at_line_end() {
            self.tokens.advance();
        }
        self.tokens.eat(TokenKind::Newline);
    }

    /// Takes the next token if it is this word, in any case, and says whether it was.
    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.tokens.at_word(word);
        if found {
            self.tokens.advance();
        }
        found
    }

    fn directive(&mut self) -> Parsed<()> {
        let first = self.tokens.token;
        if first.kind != TokenKind::Name {
            return Err(self.tokens.expected("a directive or a function"));
        }
        // `name()` starts a function too.
        if self.tokens.peek(1).kind == TokenKind::OpenParen {
            return self.function();
        }

        if self.eat_word("Func") {
            self.function()
        } else if self.eat_word("Var") {
            self.variable(false).map(|variable| self.listing.variables.push(variable))
        } else if self.eat_word("Const") {
            self.variable(true).map(|variable| self.listing.variables.push(variable))
        } else if self.eat_word("Class") {
            self.class()
        } else if self.eat_word("Enum") {
            self.enumeration()
        } else if self.eat_word("Import") {
            self.import()
        } else if self.eat_word("Extern") {
            self.external()
        } else if self.eat_word("Module") {
            self.begin_module()
        } else if self.eat_word("SetStackSize") {
            let value = self.whole_number("the stack size", 1..=MAX_STACK_SIZE)?;
            self.add_setting(ScriptSetting::StackSize, value.into(), first.span)
        } else if self.eat_word("SetPriority") {
            let value = self.priority()?;
            self.add_setting(ScriptSetting::Priority, value.into(), first.span)
        } else if self.eat_word("SetOrder") {
            let value = self.tokens.script_order()?;
            self.add_setting(ScriptSetting::Order, value.into(), first.span)
        } else if self.eat_word("File") {
            self.file = self.tokens.string()?;
            self.source_position = Some(Position { line: 1, column: 1, length: 1 });
            Ok(())
        } else if self.eat_word("Host") {
            self.host()
        } else {
            Err(self.unknown_directive())
        }
    }

    fn add_setting(&mut self, setting: ScriptSetting, value: i64, span: Span) -> Parsed<()> {
        self.listing.settings.push(ListedSetting { setting, value, span });
        Ok(())
    }

    fn unknown_directive(&mut self) -> Reported {
        let word = self.tokens.token;
        let message = if Opcode::named(word.text).is_some() || self.tokens.at_word("Param") {
            format!("`{}` must be inside a function", word.text)
        } else {
            format!("unknown directive `{}`{}", word.text, did_you_mean(word.text, DIRECTIVES))
        };
        self.tokens.error(word.span, message)
    }

    fn priority(&mut self) -> Parsed<u32> {
        for (word, priority) in NAMED_PRIORITIES {
            if self.eat_word(word) {
                return Ok(priority);
            }
        }
        self.whole_number("a priority that is not `Low`, `Med` or `High`", 1..=MAX_PRIORITY)
    }

    fn host(&mut self) -> Parsed<()> {
        let name = self.tokens.dotted_name("a name that the engine declares")?;
        let is_function = self.empty_parentheses()?;
        if is_function {
            self.listing.host_functions.push(name.text);
        } else {
            self.listing.host_constants.push(name.text);
        }
        Ok(())
    }

    /// Takes a `()` if there is one, and says whether there was.
    fn empty_parentheses(&mut self) -> Parsed<bool> {
        if !self.tokens.eat(TokenKind::OpenParen) {
            return Ok(false);
        }
        self.tokens.expect(TokenKind::CloseParen, "`)` (parameters are declared with `Param`)")?;
        Ok(true)
    }

    fn whole_number(&mut self, what: &str, allowed: RangeInclusive<u32>) -> Parsed<u32> {
        if let TokenKind::Int(number) = self.tokens.token.kind
            && let Ok(number) = u32::try_from(number)
            && allowed.contains(&number)
        {
            self.tokens.advance();
            return Ok(number);
        }

        let message = format!("{what} must be a whole number from {} to {}", allowed.start(), allowed.end());
        Err(self.tokens.error(self.tokens.token.span, message))
    }

    /// Takes any `@line:column+length`, and gives the place that run-time errors report for what is written at `span`.
    fn reported_place(&mut self, span: Span) -> Parsed<ReportedPlace<'a>> {
        if self.tokens.at(TokenKind::At) {
            self.source_position = Some(self.written_position()?);
        }
        Ok(ReportedPlace { file: self.file, position: self.reported_position(span) })
    }

    fn reported_position(&self, span: Span) -> Position {
        self.source_position.unwrap_or_else(|| position_of(span, self.tokens.lines()))
    }

    /// `@line`, and perhaps `:column` and `+length`.
    fn written_position(&mut self) -> Parsed<Position> {
        let at_sign = self.tokens.advance();
        if self.source_position.is_none() {
            return Err(self.tokens.error(at_sign.span, "a position needs a `File` before it"));
        }

        let line = self.whole_number("a line", ANY_NUMBER)?;
        let mut position = Position { line, column: 1, length: 1 };
        if self.tokens.eat(TokenKind::Colon) {
            position.column = self.whole_number("a column", ANY_NUMBER)?;
        }
        if self.tokens.eat(TokenKind::PLUS) {
            position.length = self.whole_number("a length", ANY_NUMBER)?;
        }
        Ok(position)
    }

    /// The `[10]` after a variable's name, if there is one.
    fn array_length(&mut self) -> Parsed<Option<u32>> {
        if !self.tokens.eat(TokenKind::OpenBracket) {
            return Ok(None);
        }
        let length = self.whole_number("an array's length", ANY_NUMBER)?;
        self.tokens.expect(TokenKind::CloseBracket, "`]`")?;
        Ok(Some(length))
    }

    fn variable(&mut self, is_constant: bool) -> Parsed<ListedVariable<'a>> {
        let name = self.tokens.name("a name to declare")?;

        let mut literal = None;
        let mut initializer = None;
        if let Some(length) = self.array_length()? {
            literal = Some(Literal::Zeros(length));
        } else if self.tokens.eat(TokenKind::Assign(None)) {
            if self.eat_word("Call") {
                initializer = Some(self.tokens.name("a function's name")?);
            } else {
                literal = Some(self.tokens.default_literal()?.into());
            }
        }

        let annotations = self.tokens.annotations()?;
        let place = self.reported_place(name.span)?;
        Ok(ListedVariable { name, is_constant, literal, initializer, annotations, place })
    }

    /// The `{` of a function or a class, which may be on a later line.
    fn open_brace(&mut self) -> Parsed<Span> {
        while self.tokens.at(TokenKind::Newline) {
            self.tokens.advance();
        }
        Ok(self.tokens.expect(TokenKind::OpenBrace, "`{`")?.span)
    }

    fn close_brace(&mut self, open: Span) -> Parsed<()> {
        if !self.tokens.eat(TokenKind::CloseBrace) {
            self.tokens.error(open, "this `{` is never closed");
            return Err(self.tokens.abandon());
        }
        Ok(())
    }

    fn function(&mut self) -> Parsed<()> {
        let name = self.tokens.name("the function's name")?;
        self.empty_parentheses()?;
        let place = self.reported_place(name.span)?;
        let open = self.open_brace()?;

        let mut function = ListedFunction {
            name,
            place,
            parameters: Vec::new(),
            optional: 0,
            has_rest: false,
            given: Vec::new(),
            is_method: false,
            locals: Vec::new(),
            body: Vec::new(),
            end: place.position,
        };
        while !self.at_function_end() {
            self.line(|parser| parser.body_line(&mut function));
        }
        function.end = self.reported_position(self.tokens.token.span);
        self.listing.functions.push(function);
        self.close_brace(open)
    }

    /// Whether the function's `}` is next, or something that shows that it is missing.
    fn at_function_end(&mut self) -> bool {
        matches!(self.tokens.token.kind, TokenKind::CloseBrace | TokenKind::End)
            || (self.tokens.at_word("Func") && self.tokens.peek(1).kind == TokenKind::Name)
    }

    /// Any number of labels, and then perhaps a declaration or an instruction.
    fn body_line(&mut self, function: &mut ListedFunction<'a>) -> Parsed<()> {
        let mut word = self.tokens.name("an instruction or a label")?;
        while self.tokens.eat(TokenKind::Colon) {
            function.body.push(BodyLine::Label(word));
            if self.at_line_end() {
                return Ok(());
            }
            word = self.tokens.name("an instruction")?;
        }

        if word.text.eq_ignore_ascii_case("Param") {
            self.parameter(function)?;
        } else if word.text.eq_ignore_ascii_case("This") || word.text.eq_ignore_ascii_case("Capture") {
            let is_this = word.text.eq_ignore_ascii_case("This");
            if function.is_method || (is_this && !function.given.is_empty()) {
                return Err(self
                    .tokens
                    .error(word.span, "a function has either one `This`, or any number of `Capture`s"));
            }
            function.given.push(self.tokens.name("a name to declare")?);
            function.is_method = is_this;
        } else if word.text.eq_ignore_ascii_case("Var") {
            let name = self.tokens.name("a name to declare")?;
            let array_length = self.array_length()?;
            function.locals.push(ListedLocal { name, array_length });
        } else {
            let instruction = self.instruction(word)?;
            function.body.push(BodyLine::Instruction(instruction));
        }
        Ok(())
    }

    /// `Param name`, `Param name?` or `Param ...name`, from after the first word.
    fn parameter(&mut self, function: &mut ListedFunction<'a>) -> Parsed<()> {
        let is_rest = self.tokens.eat(TokenKind::Dot);
        if is_rest {
            self.tokens.expect(TokenKind::Dot, "`...`")?;
            self.tokens.expect(TokenKind::Dot, "`...`")?;
        }
        let name = self.tokens.name("a name to declare")?;
        let is_optional = !is_rest && self.tokens.eat(TokenKind::Question);

        let required = function.parameters.len() as u32 - function.optional - u32::from(function.has_rest);
        if (is_rest && !function.parameters.is_empty()) || (is_optional && required > 0) {
            return Err(self.tokens.error(
                name.span,
                "the `Param` for the rest comes first, then those with `?`, then the others",
            ));
        }
        function.parameters.push(name);
        function.has_rest |= is_rest;
        function.optional += u32::from(is_optional);
        Ok(())
    }

    fn instruction(&mut self, mnemonic: Name<'a>) -> Parsed<ListedInstruction<'a>> {
        let Some(opcode) = Opcode::named(mnemonic.text) else {
            let known =
                Opcode::ALL.iter().map(|opcode| opcode.mnemonic()).chain(["Param", "Var", "This", "Capture"]);
            let message =
                format!("unknown instruction `{}`{}", mnemonic.text, did_you_mean(mnemonic.text, known));
            return Err(self.tokens.error(mnemonic.span, message));
        };

        let mut operands = Vec::new();
        while !self.at_line_end() && !self.tokens.at(TokenKind::At) {
            if !operands.is_empty() {
                self.tokens.expect(TokenKind::Comma, "`,` or the end of the line")?;
            }
            let first = self.tokens.token.span;
            let form = self.operand_form()?;
            operands.push(ListedOperand { form, span: self.tokens.span_from(first) });
        }

        let span = self.tokens.span_from(mnemonic.span);
        let place = self.reported_place(span)?;
        Ok(ListedInstruction { opcode, operands, span, position: place.position })
    }

    fn operand_form(&mut self) -> Parsed<OperandForm<'a>> {
        if self.tokens.eat(TokenKind::OpenBrace) {
            return Ok(OperandForm::Keys(self.tokens.map_keys()?.into_iter().map(Constant::from).collect()));
        }

        match self.term()? {
            Term::Name(base) if self.tokens.at(TokenKind::OpenBracket) => {
                self.tokens.advance();
                let index = self.term()?;
                self.tokens.expect(TokenKind::CloseBracket, "`]`")?;
                Ok(OperandForm::Element(base, index))
            }
            term => Ok(OperandForm::Term(term)),
        }
    }

    fn term(&mut self) -> Parsed<Term<'a>> {
        if self.tokens.eat(TokenKind::Keyword(Keyword::SelfEntity)) {
            Ok(Term::SelfEntity)
        } else if self.tokens.at(TokenKind::Name) {
            self.tokens.dotted_name("an operand").map(Term::Name)
        } else {
            let scalar = self.tokens.scalar("an operand")?;
            Ok(Term::Constant(scalar.into()))
        }
    }
}
