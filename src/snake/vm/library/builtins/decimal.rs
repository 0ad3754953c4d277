//! The formats that a game uses in every frame, such as `3d`, `02d` and `.2f`, written with no allocation.

use crate::snake::bytecode::{FormatSpec, Notation};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::library::ValuePrinter;
use crate::snake::vm::values::VmValue;

/// Ten to this power, times a float's mantissa, fits 128 bits with room to spare.
const MOST_PLACES: usize = 9;
/// The widest text, which has room for any 64 bits, a point and a sign.
const WIDEST: usize = 32;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// A float is its mantissa over two to the power of this, less its exponent's field.
const SHIFT_OF_LEAST_FLOAT: u32 = 1075;

/// A number that has been rounded to some places after the point.
pub struct Decimal {
    is_negative: bool,
    /// Its digits, without the point.
    digits: u64,
    places: usize,
}

impl Decimal {
    /// `None` if the value or the format needs the general way.
    pub fn of(value: VmValue, spec: &FormatSpec) -> Option<Decimal> {
        let has_extras = spec.fill.is_some()
            || spec.alignment.is_some()
            || spec.positive_sign.is_some()
            || spec.groups_thousands;
        match (spec.notation, spec.precision) {
            _ if has_extras || spec.width > WIDEST => None,
            (None | Some(Notation::Decimal), None) => value.as_int().map(|int| Decimal {
                is_negative: int < 0,
                digits: int.unsigned_abs(),
                places: 0,
            }),
            (Some(Notation::Fixed), Some(places @ ..=MOST_PLACES)) => {
                Decimal::rounded(value.as_number()?, places)
            }
            _ => None,
        }
    }

    /// It rounds the float's exact value, and a tie to even. `None` if the float is very large or not finite.
    fn rounded(float: f64, places: usize) -> Option<Decimal> {
        let bits = float.abs().to_bits();
        let shift =
            SHIFT_OF_LEAST_FLOAT.checked_sub((bits >> FRACTION_BITS) as u32).filter(|&shift| shift > 0)?;
        // Anything that is shifted further rounds to zero, which covers the floats that have no leading one.
        let shift = shift.min(u128::BITS - 1);
        let mantissa = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;

        let scaled = u128::from(mantissa) * u128::from(10u64.pow(places as u32));
        let whole = scaled >> shift;
        let remainder = scaled - (whole << shift);
        let half = 1 << (shift - 1);
        let rounds_up = remainder > half || (remainder == half && whole % 2 == 1);
        let digits = u64::try_from(whole + u128::from(rounds_up)).ok()?;
        Some(Decimal { is_negative: float.is_sign_negative(), digits, places })
    }

    pub fn print(&self, printer: &mut ValuePrinter, spec: &FormatSpec) -> VmResult<()> {
        printer.push(self.write(&mut [0; WIDEST], spec))
    }

    /// Fills the buffer from its end.
    fn write<'a>(&self, buffer: &'a mut [u8; WIDEST], spec: &FormatSpec) -> &'a str {
        buffer.fill(if spec.pads_with_zeros { b'0' } else { b' ' });
        let mut start = WIDEST;
        let mut rest = self.digits;
        for place in 0.. {
            if place == self.places && place > 0 {
                start -= 1;
                buffer[start] = b'.';
            }
            start -= 1;
            buffer[start] = b'0' + (rest % 10) as u8;
            rest /= 10;
            if rest == 0 && place >= self.places {
                break;
            }
        }

        let padded = WIDEST - spec.width;
        if self.is_negative {
            start = if spec.pads_with_zeros { padded.min(start - 1) } else { start - 1 };
            buffer[start] = b'-';
        }
        // SAFETY: every byte is ASCII.
        unsafe { str::from_utf8_unchecked(&buffer[start.min(padded)..]) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of(value: VmValue, spec: &str) -> Option<String> {
        let spec = FormatSpec::parse(spec).unwrap();
        Decimal::of(value, &spec).map(|decimal| decimal.write(&mut [0; WIDEST], &spec).to_owned())
    }

    #[test]
    fn floats_are_rounded_as_the_library_rounds_them() {
        let mut random = fastrand::Rng::with_seed(1);
        let ties = (-4000..4000).map(|eighths| f64::from(eighths) / 8.0);
        let others: Vec<_> =
            (0..20_000).map(|_| (random.f64() - 0.5) * 10f64.powi(random.i32(-12..10))).collect();
        for float in ties.chain(others).chain([-0.0, 5e-324, 1e-300, 0.995, 2.675]) {
            for places in 0..=MOST_PLACES {
                let text = |spec: String| text_of(VmValue::float(float), &spec).unwrap();
                assert_eq!(text(format!("9.{places}f")), format!("{float:9.places$}"));
                assert_eq!(text(format!("09.{places}f")), format!("{float:09.places$}"));
            }
        }
        for float in [1e300, f64::INFINITY, f64::NAN] {
            assert_eq!(text_of(VmValue::float(float), ".2f"), None);
        }
    }

    #[test]
    fn ints_are_padded_as_the_library_pads_them() {
        for int in (-1100..1100).chain([i64::MIN, i64::MAX]) {
            assert_eq!(text_of(VmValue::int(int), "3d").unwrap(), format!("{int:3}"));
            assert_eq!(text_of(VmValue::int(int), "04").unwrap(), format!("{int:04}"));
            assert_eq!(text_of(VmValue::int(int), "032d").unwrap(), format!("{int:032}"));
        }
    }
}
