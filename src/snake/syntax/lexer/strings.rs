//! The lexer's strings. One with values in it, such as `"HP \(hp)"`, becomes several tokens, with those of each value
//! between them.

use super::Lexer;
use super::numbers::HEXADECIMAL;
use crate::snake::syntax::{Diagnostics, Span, TokenKind};

const BYTE_ESCAPE: &str = "\\x";
const VALUE_START: &str = "\\(";
const LONG_QUOTES: &str = "\"\"\"";

/// A string in one of whose values the lexer is.
pub(super) struct OpenString<'a> {
    quotes: Quotes<'a>,
    /// How many brackets of the value are open.
    depth: u32,
    /// How many `?` outside those still lack their `:`. Any other `:` there starts a format.
    open_conditionals: u32,
}

#[derive(Clone, Copy)]
struct Quotes<'a> {
    opening: Span,
    /// For a long string: the blanks before its closing quotes, which are taken off each line.
    indent: Option<&'a str>,
}

/// Where the text of a string has stopped.
enum TextEnd {
    Value,
    Closed,
    NeverClosed,
}

impl<'a> Lexer<'a> {
    pub(super) fn string(&mut self, errors: &mut Diagnostics) -> TokenKind<'a> {
        let start = self.offset();
        let long_text = self.rest.strip_prefix(LONG_QUOTES).filter(|_| !self.dialect.assembly);
        self.rest = long_text.unwrap_or(&self.rest[1..]);
        let quotes = Quotes { opening: self.span_from(start), indent: long_text.map(closing_indent) };

        // The line of the opening quotes is no part of the text, if nothing else is on it.
        if let Some(indent) = quotes.indent
            && self.rest.trim_start_matches(is_blank).starts_with('\n')
        {
            self.take_while(is_blank);
            self.start_line(indent);
        }
        match self.text_of_string(quotes, errors) {
            (text, TextEnd::Value) => TokenKind::StringStart(text),
            (text, TextEnd::Closed) => TokenKind::String(text),
            (_, TextEnd::NeverClosed) => TokenKind::Invalid,
        }
    }

    pub(super) fn is_in_short_string(&self) -> bool {
        self.open_strings.last().is_some_and(|open| open.quotes.indent.is_none())
    }

    /// The next token, if it is a value's format or the text after a value.
    pub(super) fn end_of_inserted_value(&mut self, errors: &mut Diagnostics) -> Option<TokenKind<'a>> {
        let &OpenString { quotes, depth, open_conditionals } = self.open_strings.last()?;
        match self.peek() {
            Some(':') if depth == 0 && open_conditionals == 0 => {
                self.advance();
                Some(TokenKind::Format(self.take_while(|next| !matches!(next, ')' | '"'))))
            }
            Some(')' | '）') if depth == 0 => {
                self.advance();
                self.open_strings.pop();
                Some(match self.text_of_string(quotes, errors) {
                    (text, TextEnd::Value) => TokenKind::StringMiddle(text),
                    (text, TextEnd::Closed) => TokenKind::StringEnd(text),
                    (_, TextEnd::NeverClosed) => TokenKind::Invalid,
                })
            }
            None | Some('\n') => {
                errors.report(quotes.opening, "a `\\(` in this string is not closed: it needs a `)`");
                self.open_strings.clear();
                None
            }
            _ => None,
        }
    }

    /// Follows the tokens of a value, so that its end can be told.
    pub(super) fn count_brackets(&mut self, kind: TokenKind) {
        let Some(open) = self.open_strings.last_mut() else { return };
        match kind {
            TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace => open.depth += 1,
            TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace => {
                open.depth = open.depth.saturating_sub(1);
            }
            TokenKind::Question if open.depth == 0 => open.open_conditionals += 1,
            TokenKind::Colon if open.depth == 0 => {
                open.open_conditionals = open.open_conditionals.saturating_sub(1)
            }
            _ => {}
        }
    }

    /// Reads up to and with the closing quotes, or the next `\(`.
    fn text_of_string(&mut self, quotes: Quotes<'a>, errors: &mut Diagnostics) -> (&'a str, TextEnd) {
        let is_plain = |character| !matches!(character, '"' | '\\');
        let plain = self.take_while(is_plain);
        // A string with no escapes needs no copy.
        if quotes.indent.is_none() && self.eat('"') {
            return (plain, TextEnd::Closed);
        }

        let mut text = plain.to_owned();
        let end = loop {
            if let Some(end) = self.special_part(quotes, &mut text, errors) {
                break end;
            }
            text.push_str(self.take_while(is_plain));
        };
        (self.arena.alloc_str(&text), end)
    }

    /// Reads what a quote, a backslash or the end of a line begins.
    fn special_part(
        &mut self,
        quotes: Quotes<'a>,
        text: &mut String,
        errors: &mut Diagnostics,
    ) -> Option<TextEnd> {
        let start = self.offset();
        match (self.peek(), quotes.indent) {
            (Some('\\'), _) if !self.dialect.assembly && self.eat_all(VALUE_START) => {
                self.open_strings.push(OpenString { quotes, depth: 0, open_conditionals: 0 });
                return Some(TextEnd::Value);
            }
            (Some('\\'), _) => {
                if let Err(problem) = self.escape(text) {
                    errors.report(self.span_from(start), problem);
                }
            }
            (Some('"'), Some(_)) if self.eat_all(LONG_QUOTES) => return Some(TextEnd::Closed),
            (Some('"'), Some(_)) => {
                self.advance();
                text.push('"');
            }
            (Some('"'), None) => {
                self.advance();
                return Some(TextEnd::Closed);
            }
            (Some(_), Some(indent)) => {
                if self.text[..start].ends_with('\r') {
                    text.pop();
                }
                self.start_line(indent);
                // Nor is the line of the closing quotes.
                if !self.rest.starts_with(LONG_QUOTES) {
                    text.push('\n');
                }
            }
            (_, indent) => {
                let (span, needs) = match indent {
                    Some(_) => (quotes.opening, "a `\"\"\"`"),
                    None => {
                        (Span { end: start as u32, ..quotes.opening }, "a `\"` before the end of the line")
                    }
                };
                errors.report(span, format!("this string is not closed: it needs {needs}"));
                self.open_strings.clear();
                return Some(TextEnd::NeverClosed);
            }
        }
        None
    }

    fn eat_all(&mut self, wanted: &str) -> bool {
        let rest = self.rest.strip_prefix(wanted);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Takes the end of a line, and as much of the indent as the next has.
    fn start_line(&mut self, indent: &str) {
        self.advance();
        let shared = self.rest.bytes().zip(indent.bytes()).take_while(|(here, there)| here == there).count();
        self.rest = &self.rest[shared..];
    }

    /// Reads the escape that starts at a backslash, and adds what it stands for to `text`.
    fn escape(&mut self, text: &mut String) -> Result<(), String> {
        if self.rest.starts_with(BYTE_ESCAPE) {
            return self.byte_escapes(text);
        }

        self.advance();
        let letter = match self.peek() {
            // The caller reports that the string is not closed.
            None | Some('\n') => return Ok(()),
            Some(letter) => letter,
        };
        self.advance();

        let character = match letter {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            '0' => '\0',
            '\\' | '"' | '\'' => letter,
            'u' => self
                .unicode_escape()
                .ok_or("`\\u` needs a character's number in braces, as in `\\u{4e2d}`")?,
            _ => {
                let letter = letter.escape_debug();
                return Err(format!("unknown escape `\\{letter}` in a string; write `\\\\` for a backslash"));
            }
        };
        text.push(character);
        Ok(())
    }

    /// A run of `\xHH` is read as UTF-8 where it is valid, as in C. Any other byte is the character of that number.
    fn byte_escapes(&mut self, text: &mut String) -> Result<(), String> {
        const PROBLEM: &str = "`\\x` needs two hexadecimal digits, as in `\\x41`";

        let mut bytes = Vec::new();
        while let Some(digits) = self.rest.strip_prefix(BYTE_ESCAPE) {
            self.rest = digits;
            let high = self.hexadecimal_digit().ok_or(PROBLEM)?;
            let low = self.hexadecimal_digit().ok_or(PROBLEM)?;
            bytes.push((high * HEXADECIMAL + low) as u8);
        }

        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().copied().map(char::from));
        }
        Ok(())
    }

    fn hexadecimal_digit(&mut self) -> Option<u32> {
        let digit = self.peek()?.to_digit(HEXADECIMAL)?;
        self.advance();
        Some(digit)
    }

    /// The `{4e2d}` of `\u{4e2d}`.
    fn unicode_escape(&mut self) -> Option<char> {
        if !self.eat('{') {
            return None;
        }
        let digits = self.take_while(|character| character.is_ascii_hexdigit());
        if !self.eat('}') {
            return None;
        }

        let code = u32::from_str_radix(digits, HEXADECIMAL).ok()?;
        char::from_u32(code)
    }
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r')
}

/// The blanks before the quotes that close a long string, if nothing else is before them on their line.
fn closing_indent(text: &str) -> &str {
    let before_quotes = text.split_once(LONG_QUOTES).map_or("", |(before, _)| before);
    let last_line = before_quotes.rsplit_once('\n').map(|(_, line)| line);
    last_line.filter(|line| line.chars().all(is_blank)).unwrap_or_default()
}
