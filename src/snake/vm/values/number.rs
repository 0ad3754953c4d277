//! Numbers, and the values that count as one.

use super::{VmValue, tag};
use std::cmp::Ordering;

#[derive(Clone, Copy)]
pub enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    /// A number, a bool as 0 or 1, or the number that a string spells.
    #[inline(always)]
    pub fn of(value: VmValue) -> Option<Number> {
        if value.is(tag::INT | tag::BOOL) {
            Some(Number::Int(value.bits() as i64))
        } else if let Some(float) = value.as_float() {
            Some(Number::Float(float))
        } else {
            Number::parse(value.as_text()?)
        }
    }

    #[cold]
    fn parse(text: &str) -> Option<Number> {
        let text = text.trim_ascii();
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        if let Some(hex) = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"))
            && !hex.starts_with('+')
        {
            let int = u64::from_str_radix(hex, 16).ok()? as i64;
            return Some(Number::Int(if text.starts_with('-') { int.wrapping_neg() } else { int }));
        }

        // Rust would also read "inf" and "nan", which in a game are more likely names.
        if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return None;
        }
        text.parse().map(Number::Int).ok().or_else(|| text.parse().map(Number::Float).ok())
    }

    #[inline]
    pub fn float(self) -> f64 {
        match self {
            Number::Int(int) => int as f64,
            Number::Float(float) => float,
        }
    }

    /// The number, if it is whole.
    #[inline]
    pub fn whole(self) -> Option<i64> {
        match self {
            Number::Int(int) => Some(int),
            Number::Float(float) => truncate_to_int(float).filter(|&int| int as f64 == float),
        }
    }

    #[inline]
    pub fn compare(self, other: Number) -> Option<Ordering> {
        match (self, other) {
            (Number::Int(x), Number::Int(y)) => Some(x.cmp(&y)),
            _ => self.float().partial_cmp(&other.float()),
        }
    }
}

impl From<Number> for VmValue {
    #[inline]
    fn from(number: Number) -> VmValue {
        match number {
            Number::Int(int) => VmValue::int(int),
            Number::Float(float) => VmValue::float(float),
        }
    }
}

/// `None` for NaN and for what does not fit.
#[inline(always)]
pub fn truncate_to_int(float: f64) -> Option<i64> {
    (i64::MIN as f64..i64::MAX as f64).contains(&float).then_some(float as i64)
}

#[inline(always)]
pub fn floor_to_int(float: f64) -> Option<i64> {
    truncate_to_int(float).map(|int| int - i64::from(int as f64 > float))
}
