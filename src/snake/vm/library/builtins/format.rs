//! `format(value, spec)`.

use super::arguments::BuiltinCall;
use super::decimal::Decimal;
use crate::snake::bytecode::{Alignment, FormatSpec, Notation};
use crate::snake::vm::base::{Fault, VmResult};
use crate::snake::vm::library::ValuePrinter;
use crate::snake::vm::machine::{SCANNED_BYTES_PER_FUEL, Vm};
use crate::snake::vm::values::{Number, VmValue, tag};
use std::iter::repeat_n;

/// The digits after the point where a spec of type `f`, `e` or `%` has no precision.
const DEFAULT_PRECISION: usize = 6;
/// With a precision and no type, a number whose power of ten is below this is written with an exponent.
const LEAST_PLAIN_EXPONENT: i32 = -4;
/// For working out the digits of a number.
const FUEL_PER_NUMBER: usize = 8;

/// A number as text, before it is grouped and padded.
struct Digits {
    is_negative: bool,
    base_prefix: &'static str,
    magnitude: String,
}

pub fn format(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let value = call.values[0];
    let spec_text = call.text(1)?;
    vm.spend_fuel_within_time(spec_text.len() / SCANNED_BYTES_PER_FUEL)?;
    let spec = FormatSpec::parse(spec_text).map_err(Fault::script)?;
    let is_text = spec.notation == Some(Notation::Text);
    let not_whole = || call.wrong(0, "a whole number for this format");

    let mut printer = ValuePrinter::new(vm);
    if let Some(vector) = value.as_vector().filter(|_| !is_text) {
        printer.push(value.type_name())?;
        for (index, &lane) in vector.lanes[..vector.size()].iter().enumerate() {
            let digits = float_digits(lane, &spec).ok_or_else(not_whole)?;
            printer.push(if index == 0 { "(" } else { ", " })?;
            printer.push(&padded_number(digits, &spec))?;
            vm.spend_fuel(FUEL_PER_NUMBER);
        }
        printer.push(")")?;
    } else if let Some(decimal) = Decimal::of(value, &spec) {
        decimal.print(&mut printer, &spec)?;
        vm.spend_fuel(FUEL_PER_NUMBER);
    } else if spec.needs_number() || (value.is(tag::NUMBER) && !is_text) {
        let digits = match call.number(0)? {
            Number::Int(int) => int_digits(int, &spec),
            Number::Float(float) => float_digits(float, &spec),
        };
        printer.push(&padded_number(digits.ok_or_else(not_whole)?, &spec))?;
        vm.spend_fuel(FUEL_PER_NUMBER);
    } else {
        printer.value(value)?;
        pad_text(&mut printer.text, &spec);
        vm.spend_fuel(spec.width / SCANNED_BYTES_PER_FUEL);
    }
    printer.finish()
}

fn int_digits(int: i64, spec: &FormatSpec) -> Option<Digits> {
    let size = int.unsigned_abs();
    let (base_prefix, magnitude) = match spec.notation {
        None if spec.precision.is_none() => ("", size.to_string()),
        Some(Notation::Decimal) => ("", size.to_string()),
        Some(Notation::Binary) => ("0b", format!("{size:b}")),
        Some(Notation::LowerHex) => ("0x", format!("{size:x}")),
        Some(Notation::UpperHex) => ("0X", format!("{size:X}")),
        _ => return float_digits(int as f64, spec),
    };
    Some(Digits {
        is_negative: int < 0,
        base_prefix: if spec.shows_base { base_prefix } else { "" },
        magnitude,
    })
}

/// `None` if the spec is for ints and the float is not whole. It takes either size of float, since the shortest text
/// of a vector's part is not that of the same number as a double.
fn float_digits(original: impl ryu::Float + Into<f64>, spec: &FormatSpec) -> Option<Digits> {
    let float: f64 = original.into();
    if spec.notation.is_some_and(Notation::is_for_ints) {
        return int_digits(Number::Float(float).whole()?, spec);
    }

    let is_percent = spec.notation == Some(Notation::Percent);
    let size = if is_percent { float.abs() * 100.0 } else { float.abs() };
    let places = spec.precision.unwrap_or(DEFAULT_PRECISION);
    let mut magnitude = match (spec.notation, spec.precision) {
        _ if size.is_nan() => "nan".to_owned(),
        _ if size.is_infinite() => "inf".to_owned(),
        (None, None) => ryu::Buffer::new().format(original).trim_start_matches('-').to_owned(),
        (None, Some(digits)) => with_significant_digits(size, digits.max(1)),
        (Some(Notation::Exponent), _) => {
            let (mantissa, exponent) = scientific(size, places);
            format!("{mantissa}e{exponent:+03}")
        }
        _ => format!("{size:.places$}"),
    };
    if is_percent {
        magnitude.push('%');
    }
    Some(Digits { is_negative: float.is_sign_negative() && !float.is_nan(), base_prefix: "", magnitude })
}

/// The digits of a finite number with this many after the point, and the power of ten.
fn scientific(size: f64, places: usize) -> (String, i32) {
    let text = format!("{size:.places$e}");
    let (mantissa, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (mantissa.to_owned(), exponent.parse().expect("an exponent is an int"))
}

fn with_significant_digits(size: f64, digits: usize) -> String {
    let (mantissa, exponent) = scientific(size, digits - 1);
    let places = digits as i32 - 1 - exponent;
    if exponent < LEAST_PLAIN_EXPONENT || places < 1 {
        return format!("{}e{exponent:+03}", mantissa.trim_end_matches('0').trim_end_matches('.'));
    }

    let mut text = format!("{size:.*}", places as usize);
    while text.ends_with('0') && !text.ends_with(".0") {
        text.pop();
    }
    text
}

fn fill_of(spec: &FormatSpec) -> char {
    spec.fill.unwrap_or(if spec.pads_with_zeros { '0' } else { ' ' })
}

fn padded_number(digits: Digits, spec: &FormatSpec) -> String {
    let usual = if spec.pads_with_zeros { Alignment::AfterSign } else { Alignment::Right };
    let alignment = spec.alignment.unwrap_or(usual);
    let sign = if digits.is_negative { "-" } else { spec.positive_sign.unwrap_or("") };
    let prefix = format!("{sign}{}", digits.base_prefix);
    let width_after_prefix = spec.width.saturating_sub(prefix.len());

    let mut text = digits.magnitude;
    if spec.groups_thousands {
        // Leading zeros are grouped as the digits are.
        let has_leading_zeros = alignment == Alignment::AfterSign && fill_of(spec) == '0';
        text = grouped(&text, if has_leading_zeros { width_after_prefix } else { 0 });
    }
    if alignment == Alignment::AfterSign {
        pad(&mut text, width_after_prefix, fill_of(spec), Alignment::Right);
    }
    text.insert_str(0, &prefix);
    pad(&mut text, spec.width, fill_of(spec), alignment);
    text
}

/// Puts commas in the whole part, which gets leading zeros until the text has `least_width` characters.
fn grouped(magnitude: &str, least_width: usize) -> String {
    let end = magnitude.find(|character: char| !character.is_ascii_digit()).unwrap_or(magnitude.len());
    let (whole, rest) = magnitude.split_at(end);
    if whole.is_empty() {
        return rest.to_owned();
    }

    let mut count = whole.len();
    while count + (count - 1) / 3 + rest.len() < least_width {
        count += 1;
    }
    let mut text = String::new();
    for (index, digit) in repeat_n('0', count - whole.len()).chain(whole.chars()).enumerate() {
        if index > 0 && (count - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text + rest
}

fn pad_text(text: &mut String, spec: &FormatSpec) {
    if let Some((end, _)) = spec.precision.and_then(|most| text.char_indices().nth(most)) {
        text.truncate(end);
    }
    pad(text, spec.width, fill_of(spec), spec.alignment.unwrap_or(Alignment::Left));
}

fn pad(text: &mut String, width: usize, fill: char, alignment: Alignment) {
    let missing = width - text.chars().take(width).count();
    let before = match alignment {
        Alignment::Left => 0,
        Alignment::Center => missing / 2,
        Alignment::Right | Alignment::AfterSign => missing,
    };
    if before > 0 {
        text.insert_str(0, &String::from_iter(repeat_n(fill, before)));
    }
    text.extend(repeat_n(fill, missing - before));
}
