//! The lexer's numbers and strings.

use super::Lexer;
use crate::snake::names::{continues_name, starts_name};
use crate::snake::syntax::{Diagnostics, TokenKind};

pub const INT_TOO_LARGE: &str = "this number is too large for an int; add `.0` to make it a float";

const HEXADECIMAL: u32 = 16;
const BYTE_ESCAPE: &str = "\\x";

impl<'a> Lexer<'a> {
    pub(super) fn number(&mut self, errors: &mut Diagnostics) -> TokenKind<'a> {
        let start = self.offset();
        if strip_hexadecimal_prefix(self.rest).is_none() {
            self.skip_decimal();
        }
        // Letters that follow belong to the token, so that `1.5f` is one error and not a number and a name.
        self.take_while(continues_name);

        let span = self.span_from(start);
        let text = span.text(self.text);
        let number = match strip_hexadecimal_prefix(text) {
            Some(digits) => hexadecimal_value(digits),
            None => decimal_value(text),
        };
        match number {
            Ok(kind) => kind,
            Err(problem) => {
                errors.report(span, problem);
                TokenKind::Invalid
            }
        }
    }

    /// Skips up to the digits of the exponent, if there is one.
    fn skip_decimal(&mut self) {
        let is_digit = |character: char| character.is_ascii_digit();
        self.take_while(is_digit);

        // In `1.x` the dot starts a member, but in `1.e3` it is a decimal point.
        if let Some(after) = self.rest.strip_prefix('.')
            && (!after.starts_with(starts_name) || strip_exponent_prefix(after).is_some())
        {
            self.advance();
            self.take_while(is_digit);
        }

        if let Some(digits) = strip_exponent_prefix(self.rest) {
            self.rest = digits;
        }
    }

    pub(super) fn string(&mut self, errors: &mut Diagnostics) -> TokenKind<'a> {
        let is_plain = |character| !matches!(character, '"' | '\\');
        let start = self.offset();
        self.advance();

        // A string with no escapes needs no copy.
        let plain = self.take_while(is_plain);
        if self.eat('"') {
            return TokenKind::String(plain);
        }

        let mut text = plain.to_owned();
        while self.peek() == Some('\\') {
            let escape_start = self.offset();
            if let Err(problem) = self.escape(&mut text) {
                errors.report(self.span_from(escape_start), problem);
            }
            let plain = self.take_while(is_plain);
            text.push_str(plain);
        }
        if self.eat('"') {
            return TokenKind::String(self.arena.alloc_str(&text));
        }

        let message = "this string is not closed: it needs a `\"` before the end of the line";
        errors.report(self.span_from(start), message);
        TokenKind::Invalid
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

fn strip_hexadecimal_prefix(text: &str) -> Option<&str> {
    text.strip_prefix('0')?.strip_prefix(['x', 'X'])
}

/// What follows the `e`, `e+` or `e-` that starts `text`, if it begins with a digit.
fn strip_exponent_prefix(text: &str) -> Option<&str> {
    let signed = text.strip_prefix(['e', 'E'])?;
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    digits.starts_with(|first: char| first.is_ascii_digit()).then_some(digits)
}

fn hexadecimal_value(digits: &str) -> Result<TokenKind<'static>, &'static str> {
    if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Err("`0x` must be followed by hexadecimal digits only");
    }
    match u64::from_str_radix(digits, HEXADECIMAL) {
        Ok(bits) => Ok(TokenKind::Int(bits as i64)),
        Err(_) => Err("this number has more than 64 bits"),
    }
}

fn decimal_value(text: &str) -> Result<TokenKind<'static>, &'static str> {
    if text.bytes().all(|digit| digit.is_ascii_digit()) {
        return match text.parse::<u64>() {
            Ok(value) if value == i64::MIN.unsigned_abs() => Ok(TokenKind::IntMinMagnitude),
            Ok(value) if value < i64::MIN.unsigned_abs() => Ok(TokenKind::Int(value as i64)),
            _ => Err(INT_TOO_LARGE),
        };
    }
    match text.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(TokenKind::Float(value)),
        Ok(_) => Err("this number is too large for a float"),
        Err(_) => Err("a number takes no suffix, and a name cannot start with a digit"),
    }
}
