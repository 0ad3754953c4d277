//! The built-ins for strings.

use super::arguments::BuiltinCall;
use super::search;
use crate::snake::vm::base::{Fault, VmResult, fail};
use crate::snake::vm::library::{ValuePrinter, strings};
use crate::snake::vm::machine::{BYTES_PER_FUEL, SCANNED_BYTES_PER_FUEL, Vm};
use crate::snake::vm::values::{Number, Str, VmValue};
use std::ops::RangeInclusive;

/// Searching a text of up to this many bytes takes less time than the library needs to prepare its search.
const SHORT_TEXT: usize = 32;

/// The bases that ten digits and 26 letters can spell.
const BASES: RangeInclusive<i64> = 2..=36;

#[derive(Clone, Copy)]
pub enum Side {
    Start,
    End,
}

/// The first argument, once the fuel for going through it has been spent.
pub fn scanned_string(vm: &Vm, call: BuiltinCall) -> VmResult<Str> {
    let string = call.string(0)?;
    vm.spend_fuel_within_time(string.len() / SCANNED_BYTES_PER_FUEL)?;
    Ok(string)
}

pub fn substr(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let text = call.string(0)?;
    let (Ok(start), Ok(count)) = (usize::try_from(call.int(1)?), usize::try_from(call.int(2)?)) else {
        fail!("substr(text, start, count): start and count cannot be negative");
    };
    strings::substring(vm, text, start, count)
}

pub fn find(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let string = scanned_string(vm, call)?;
    let text = string.text();
    let part = call.text(1)?;
    let found = match part.as_bytes() {
        &[byte] => text.find(char::from(byte)),
        bytes if text.len() <= SHORT_TEXT && !bytes.is_empty() => {
            text.as_bytes().windows(bytes.len()).position(|window| window.iter().eq(bytes))
        }
        _ => text.find(part),
    };

    let Some(byte) = found else { return Ok(VmValue::int(-1)) };
    let index = if string.is_ascii() { byte } else { text[..byte].chars().count() };
    Ok(VmValue::int(index as i64))
}

pub fn split(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let string = scanned_string(vm, call)?;
    let separator = call.text(1)?;
    match *separator.as_bytes() {
        [] => strings::characters(vm, string),
        [byte] => strings::array_of_strings(vm, string.text().split(char::from(byte))),
        _ => strings::array_of_strings(vm, string.text().split(separator)),
    }
}

pub fn join(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let array = call.array(0)?;
    let separator = call.text(1)?;
    let mut printer = ValuePrinter::new(vm);
    printer.separated(array.iter(), separator)?;
    printer.finish()
}

pub fn convert_case(vm: &Vm, call: BuiltinCall, convert: fn(&str) -> String) -> VmResult<VmValue> {
    let string = scanned_string(vm, call)?;
    vm.memory.string(&convert(string.text()))
}

pub fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    let first: String = characters.next().into_iter().flat_map(char::to_uppercase).collect();
    first + characters.as_str()
}

pub fn trim(vm: &Vm, call: BuiltinCall, trim: fn(&str) -> &str) -> VmResult<VmValue> {
    let string = scanned_string(vm, call)?;
    let trimmed = trim(string.text());
    if trimmed.len() == string.len() { Ok(string.into()) } else { vm.memory.string(trimmed) }
}

pub fn has_at(vm: &Vm, call: BuiltinCall, side: Side) -> VmResult<VmValue> {
    let text = call.text(0)?;
    let part = call.text(1)?;
    vm.spend_fuel_within_time(part.len() / BYTES_PER_FUEL)?;
    Ok(VmValue::bool(match side {
        Side::Start => text.starts_with(part),
        Side::End => text.ends_with(part),
    }))
}

/// Room for a result whose size a script chose, once the limits allow it and it has been paid for.
fn buffer_for(vm: &Vm, bytes: usize) -> VmResult<String> {
    Str::check_size(bytes)?;
    vm.memory.heap.admit(bytes)?;
    vm.spend_fuel_within_time(bytes / BYTES_PER_FUEL)?;
    let mut buffer = String::new();
    buffer.try_reserve_exact(bytes).map_err(|_| Fault::system_memory())?;
    Ok(buffer)
}

/// It doubles what it has added, which is much quicker than adding a short part many times.
fn push_repeated(buffer: &mut String, part: &str, count: usize) {
    let start = buffer.len();
    let end = start + part.len() * count;
    if count > 0 {
        buffer.push_str(part);
    }
    while buffer.len() < end {
        let more = (buffer.len() - start).min(end - buffer.len());
        buffer.extend_from_within(start..start + more);
    }
}

pub fn replace(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let (text, old, new) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let count = search::count_parts(vm, call)?;
    if count == 0 {
        return Ok(call.values[0]);
    }

    let kept_bytes = text.len() - count * old.len();
    let mut result = buffer_for(vm, kept_bytes.saturating_add(count.saturating_mul(new.len())))?;
    for (index, kept) in text.split(old).enumerate() {
        vm.check_time_after(1)?;
        result.push_str(if index == 0 { "" } else { new });
        result.push_str(kept);
    }
    vm.memory.string(&result)
}

pub fn repeat(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let text = call.text(0)?;
    let count = call.size(1)?;
    let mut result = buffer_for(vm, text.len().saturating_mul(count))?;
    push_repeated(&mut result, text, count);
    vm.memory.string(&result)
}

pub fn pad(vm: &Vm, call: BuiltinCall, side: Side) -> VmResult<VmValue> {
    let width = call.size(1)?;
    let fill = if call.values.len() > 2 { call.character(2)? } else { ' ' }.to_string();
    let mut printer = ValuePrinter::new(vm);
    printer.value(call.values[0])?;
    let text = &printer.text;
    let missing = width.saturating_sub(text.chars().count());

    let mut result = buffer_for(vm, text.len().saturating_add(missing.saturating_mul(fill.len())))?;
    let (before, after) = match side {
        Side::Start => (missing, 0),
        Side::End => (0, missing),
    };
    push_repeated(&mut result, &fill, before);
    result.push_str(text);
    push_repeated(&mut result, &fill, after);
    vm.memory.string(&result)
}

pub fn character_of_code(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let code = call.int(0)?;
    let Some(character) = u32::try_from(code).ok().and_then(char::from_u32) else {
        fail!("chr(code): {code} is not the code of a character");
    };
    vm.memory.string(character.encode_utf8(&mut [0; 4]))
}

pub fn parse_int(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let string = scanned_string(vm, call)?;
    let base = if call.values.len() > 1 { call.int(1)? } else { 10 };
    if !BASES.contains(&base) {
        fail!("parse_int: the base must be from {} to {}, not {base}", BASES.start(), BASES.end());
    }
    Ok(i64::from_str_radix(string.text().trim_ascii(), base as u32).map_or(VmValue::NULL, VmValue::int))
}

pub fn parse_float(vm: &Vm, call: BuiltinCall) -> VmResult<VmValue> {
    let float = Number::of(scanned_string(vm, call)?.into()).map(Number::float);
    Ok(float.filter(|float| float.is_finite()).map_or(VmValue::NULL, VmValue::float))
}
