//! The lexer's numbers.

use std::borrow::Cow;

use super::Lexer;
use crate::snake::names::{continues_name, starts_name};
use crate::snake::syntax::{Diagnostics, TokenKind};

pub const INT_TOO_LARGE: &str = "this number is too large for an int; add `.0` to make it a float";

pub(super) const HEXADECIMAL: u32 = 16;
/// It may stand between two digits, as in `1_000`.
const SEPARATOR: char = '_';

impl<'a> Lexer<'a> {
    pub(super) fn number(&mut self, errors: &mut Diagnostics) -> TokenKind<'a> {
        let start = self.offset();
        if strip_hexadecimal_prefix(self.rest).is_none() {
            self.skip_decimal();
        }
        // Letters that follow belong to the token, so that `1.5f` is one error and not a number and a name.
        self.take_while(continues_name);

        let span = self.span_from(start);
        let Some(text) = &without_separators(span.text(self.text)) else {
            errors.report(span, "a `_` in a number goes between two digits, as in `1_000`");
            return TokenKind::Invalid;
        };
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
        let is_digit = |character: char| character.is_ascii_digit() || character == SEPARATOR;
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
}

/// `None` if one is misplaced.
fn without_separators(number: &str) -> Option<Cow<'_, str>> {
    if !number.contains(SEPARATOR) {
        return Some(number.into());
    }
    let radix = if strip_hexadecimal_prefix(number).is_some() { HEXADECIMAL } else { 10 };
    let is_digit = |character: char| character.is_digit(radix);
    let is_between_digits =
        |(at, _)| number[..at].ends_with(is_digit) && number[at + 1..].starts_with(is_digit);
    number.match_indices(SEPARATOR).all(is_between_digits).then(|| number.replace(SEPARATOR, "").into())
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
