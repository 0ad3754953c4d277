//! The instructions that work on strings.

use super::{ValuePrinter, access};
use crate::snake::optimizer::IrOperand;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::code::Registers;
use crate::snake::vm::machine::{BYTES_PER_FUEL, SCANNED_BYTES_PER_FUEL, Vm};
use crate::snake::vm::values::{Array, CHUNK, MAX_CELL, Str, VmValue, copy_bytes};
use std::mem::MaybeUninit;
use std::ops::Range;

/// The ints that `digits_of` takes.
const EIGHT_DIGITS: Range<i64> = 0..100_000_000;
/// The longest string that `try_concat` makes.
const LONGEST_QUICK_CONCAT: usize = MAX_CELL / 2;

/// The digits of a number that has at most eight, with the first one lowest, and how many there are.
///
/// Unlike `itoa`, it leaves them in a register, where a short string such as a key is put together.
#[inline(always)]
fn digits_of(number: u32) -> (u64, usize) {
    // Each pair of lines splits every field of the word in two. The products divide by 100 and by 10.
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (twos - tens * 10) << 8;
    let leading_zeros = (digits.trailing_zeros() / 8).min(7);
    ((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * leading_zeros), 8 - leading_zeros as usize)
}

/// The fast path of `concat`: strings and ints that together fit a small object. It costs no fuel, so it must be
/// tried first wherever `$` is run.
#[inline(never)]
pub fn try_concat(vm: &Vm, registers: Registers, operands: &[IrOperand<VmValue>]) -> Option<Str> {
    let mut chunk = 0;
    let mut bytes = 0;
    let mut chars = 0;
    for operand in operands {
        let part = registers.read(operand);
        let (part_chunk, part_bytes, part_chars) = match (part.as_str(), part.as_int()) {
            (Some(text), _) => (text.chunk(), text.len(), text.chars()),
            (_, Some(int)) if EIGHT_DIGITS.contains(&int) => {
                let (digits, count) = digits_of(int as u32);
                (digits.into(), count, count)
            }
            _ => return try_concat_in_buffer(vm, registers, operands),
        };
        if bytes + part_bytes >= CHUNK {
            return try_concat_in_buffer(vm, registers, operands);
        }
        chunk |= part_chunk << (8 * bytes);
        bytes += part_bytes;
        chars += part_chars;
    }
    // SAFETY: the chunk is made of whole strings and digits, which were counted and leave room for a zero.
    unsafe { Str::short(&vm.memory.heap, chunk, bytes, chars) }.ok()
}

/// The same, for what does not fit one chunk.
#[inline(never)]
fn try_concat_in_buffer(vm: &Vm, registers: Registers, operands: &[IrOperand<VmValue>]) -> Option<Str> {
    let mut buffer = [MaybeUninit::<u8>::uninit(); LONGEST_QUICK_CONCAT];
    let mut digits = itoa::Buffer::new();
    let mut bytes = 0;
    let mut chars = 0;
    for operand in operands {
        let part = registers.read(operand);
        let string = part.as_str();
        let text = match &string {
            Some(string) => string.text(),
            None => digits.format(part.as_int()?),
        };
        let room = buffer.get_mut(bytes..bytes + text.len())?;
        // SAFETY: `room` is as long as the text.
        unsafe { copy_bytes(text.as_bytes(), room.as_mut_ptr().cast()) };
        bytes += text.len();
        chars += string.map_or(text.len(), Str::chars);
    }
    // SAFETY: that many bytes were just copied, from whole strings whose characters were counted.
    unsafe {
        let text = str::from_utf8_unchecked(buffer[..bytes].assume_init_ref());
        Str::joined(&vm.memory.heap, &[text], chars).ok()
    }
}

/// The parts as one string, each as `print` shows it.
pub fn concat(vm: &Vm, parts: &[VmValue]) -> VmResult<VmValue> {
    // A long string is usually being added to, so it is copied at most once.
    let head = parts[0].as_str();
    let mut tail = ValuePrinter::new(vm);
    for &part in &parts[usize::from(head.is_some())..] {
        tail.value(part)?;
    }
    let Some(head) = head else { return tail.finish() };

    if head.is_worth_sharing(tail.text.len()) {
        // Whether the head is copied depends on a capacity, so that costs no fuel.
        return head.append(&vm.memory.heap, &tail.text).map(VmValue::from);
    }
    vm.memory.heap.admit(head.len() + tail.text.len())?;
    vm.spend_fuel(head.len() / BYTES_PER_FUEL);
    let chars = head.chars() + tail.text.chars().count();
    // SAFETY: that is the count of both parts.
    unsafe { Str::joined(&vm.memory.heap, &[head.text(), &tail.text], chars) }.map(VmValue::from)
}

pub fn get_char(vm: &Vm, text: VmValue, index: VmValue) -> VmResult<VmValue> {
    let Some(text) = text.as_str() else { fail!("GetChar needs a string, not {}", text.described()) };
    let index = access::position_of(index, text.chars(), "a string")?;
    vm.memory.string(vm.memory.slice(&text, index, index + 1))
}

pub fn set_char(vm: &Vm, text: VmValue, index: VmValue, replacement: VmValue) -> VmResult<VmValue> {
    let (Some(text), Some(replacement)) = (text.as_str(), replacement.as_str()) else {
        fail!("SetChar needs two strings, not {} and {}", text.described(), replacement.described());
    };
    if replacement.is_empty() {
        fail!("SetChar needs a character, not an empty string");
    }
    let index = access::position_of(index, text.chars(), "a string")?;

    let before = vm.memory.slice(&text, 0, index);
    let character = vm.memory.slice(&replacement, 0, 1);
    let after = vm.memory.slice(&text, index + 1, usize::MAX);
    vm.memory.heap.admit(text.len())?;
    vm.spend_fuel(text.len() / BYTES_PER_FUEL);
    // SAFETY: one character has taken the place of another.
    unsafe { Str::joined(&vm.memory.heap, &[before, character, after], text.chars()) }.map(VmValue::from)
}

/// At most `count` characters from `start` on. If it fails, it has spent no fuel.
#[inline]
pub fn substring(vm: &Vm, text: Str, start: usize, count: usize) -> VmResult<VmValue> {
    let part = vm.memory.slice(&text, start, start.saturating_add(count));
    let string = vm.memory.string(part)?;
    if part.len() >= BYTES_PER_FUEL {
        vm.spend_fuel(part.len() / BYTES_PER_FUEL);
    }
    Ok(string)
}

/// An array with a string for each character.
pub fn characters(vm: &Vm, text: Str) -> VmResult<VmValue> {
    array_of_strings(vm, text.text().split_inclusive(|_| true))
}

pub fn array_of_strings<'a>(vm: &Vm, parts: impl Iterator<Item = &'a str>) -> VmResult<VmValue> {
    /// For making a string and appending it.
    const FUEL_PER_PART: usize = 2;
    let array = Array::from_slice(&vm.memory.heap, &[])?;
    for part in parts {
        array.push(&vm.memory.heap, vm.memory.string(part)?)?;
        vm.spend_fuel_within_time(FUEL_PER_PART + part.len() / SCANNED_BYTES_PER_FUEL)?;
    }
    Ok(array.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_those_of_the_library() {
        for number in (0..20_000).chain((0..100_000_000).step_by(997)).chain([99_999_999]) {
            let (digits, count) = super::digits_of(number);
            let mut expected = number.to_string().into_bytes();
            assert_eq!(count, expected.len());
            expected.resize(8, 0);
            assert_eq!(digits.to_le_bytes()[..], expected);
        }
    }
}
