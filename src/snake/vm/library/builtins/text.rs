//! The built-ins for strings.

use super::arguments::BuiltinCall;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::library::{ValuePrinter, strings};
use crate::snake::vm::machine::{SCANNED_BYTES_PER_FUEL, Vm};
use crate::snake::vm::values::{Str, VmValue};

/// Searching a text of up to this many bytes takes less time than the library needs to prepare its search.
const SHORT_TEXT: usize = 32;

/// The first argument, once the fuel for going through it has been spent.
fn scanned_string(vm: &Vm, call: BuiltinCall) -> VmResult<Str> {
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
