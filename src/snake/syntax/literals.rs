//! The lexer's numbers and strings.

use super::lexer::Lexer;
use super::{Diagnostics, Kind};
use crate::snake::bytecode::names::{continues_name, starts_name};

impl<'a> Lexer<'a> {
    pub(super) fn number(&mut self, errors: &mut Diagnostics) -> Kind<'a> {
        let (start, position) = (self.rest, self.here());
        let hexadecimal = start.starts_with("0x") || start.starts_with("0X");
        if !hexadecimal {
            self.skip_decimal();
        }
        self.take_while(continues_name);
        let text = &start[..start.len() - self.rest.len()];
        let number = if hexadecimal { hexadecimal_value(&text[2..]) } else { decimal_value(text) };
        number.unwrap_or_else(|problem| {
            errors.report(self.since(position), problem);
            Kind::Invalid
        })
    }

    fn skip_decimal(&mut self) {
        let is_digit = |character: char| character.is_ascii_digit();
        self.take_while(is_digit);
        if let Some(after) = self.rest.strip_prefix('.')
            && (!after.starts_with(starts_name) || exponent_prefix(after).is_some())
        {
            self.advance();
            self.take_while(is_digit);
        }
        for _ in 0..exponent_prefix(self.rest).unwrap_or(0) {
            self.advance();
        }
    }

    pub(super) fn string(&mut self, errors: &mut Diagnostics) -> Kind<'a> {
        let start = self.here();
        let is_plain = |character| !matches!(character, '"' | '\\' | '\n');
        self.advance();
        let plain = self.take_while(is_plain);
        if self.eat('"') {
            return Kind::String(plain);
        }
        let mut text = plain.to_owned();
        while self.peek() == Some('\\') {
            let escape = self.here();
            if let Err(problem) = self.escape(&mut text) {
                errors.report(self.since(escape), problem);
            }
            text.push_str(self.take_while(is_plain));
        }
        if self.eat('"') {
            return Kind::String(self.arena.alloc_str(&text));
        }
        errors.report(
            self.since(start),
            "this string is not closed: it needs a `\"` before the end of the line",
        );
        Kind::Invalid
    }

    fn escape(&mut self, text: &mut String) -> Result<(), String> {
        if self.rest.starts_with("\\x") {
            return self.byte_escapes(text);
        }
        self.advance();
        let Some(letter) = self.peek().filter(|&letter| letter != '\n') else { return Ok(()) };
        self.advance();
        text.push(match letter {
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
        });
        Ok(())
    }

    /// A run of `\xHH` is read as UTF-8 where it is valid, as in C. Any other byte is the character of that number.
    fn byte_escapes(&mut self, text: &mut String) -> Result<(), String> {
        let mut bytes = Vec::new();
        while self.rest.starts_with("\\x") {
            self.advance();
            self.advance();
            let mut digit = || self.peek()?.to_digit(16).filter(|_| self.advance().is_some());
            let (high, low) =
                digit().zip(digit()).ok_or("`\\x` needs two hexadecimal digits, as in `\\x41`")?;
            bytes.push((high * 16 + low) as u8);
        }
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().copied().map(char::from));
        }
        Ok(())
    }

    fn unicode_escape(&mut self) -> Option<char> {
        self.eat('{').then_some(())?;
        let digits = self.take_while(|character| character.is_ascii_hexdigit());
        self.eat('}').then_some(())?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }
}

/// The length of the `e`, `e+` or `e-` that starts `text`, if digits follow it.
fn exponent_prefix(text: &str) -> Option<usize> {
    let signed = text.strip_prefix(['e', 'E'])?;
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    digits.starts_with(|first: char| first.is_ascii_digit()).then_some(text.len() - digits.len())
}

fn hexadecimal_value(digits: &str) -> Result<Kind<'static>, &'static str> {
    if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Err("`0x` must be followed by hexadecimal digits only");
    }
    u64::from_str_radix(digits, 16)
        .map(|bits| Kind::Int(bits as i64))
        .or(Err("this number has more than 64 bits"))
}

fn decimal_value(text: &str) -> Result<Kind<'static>, &'static str> {
    if text.bytes().all(|digit| digit.is_ascii_digit()) {
        return match text.parse::<u64>() {
            Ok(value) if value == i64::MIN.unsigned_abs() => Ok(Kind::IntMinMagnitude),
            Ok(value) if value < i64::MIN.unsigned_abs() => Ok(Kind::Int(value as i64)),
            _ => Err(INT_TOO_LARGE),
        };
    }
    match text.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(Kind::Float(value)),
        Ok(_) => Err("this number is too large for a float"),
        Err(_) => Err("a number takes no suffix, and a name cannot start with a digit"),
    }
}

pub(super) const INT_TOO_LARGE: &str = "this number is too large for an int; add `.0` to make it a float";
