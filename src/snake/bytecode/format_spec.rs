//! The second argument of `format`, which is also what follows the colon in `"\(dps:.2f)"`.
//!
//! It is Python's mini-language: `[[fill]align][sign][#][0][width][,][.precision][type]`.

use std::iter::Peekable;
use std::str::Chars;

/// No screen has this many columns and no float this many digits, so a larger width or precision is a mistake.
const MAX_SIZE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    Left,
    Right,
    Center,
    /// The padding goes between a number's sign and its digits.
    AfterSign,
}

/// The letter that ends a spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Text,
    Decimal,
    Binary,
    LowerHex,
    UpperHex,
    Fixed,
    Exponent,
    Percent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FormatSpec {
    pub fill: Option<char>,
    pub alignment: Option<Alignment>,
    /// What goes before a number that is not negative, if the spec has a sign.
    pub positive_sign: Option<&'static str>,
    /// Whether `0x` or `0b` goes before the digits.
    pub shows_base: bool,
    pub pads_with_zeros: bool,
    pub width: usize,
    pub groups_thousands: bool,
    pub precision: Option<usize>,
    pub notation: Option<Notation>,
}

/// Gives the error message for a spec that `format` would refuse whatever the value.
pub fn check_format(spec: &str) -> Result<(), String> {
    FormatSpec::parse(spec).map(drop)
}

impl Alignment {
    fn of(symbol: char) -> Option<Alignment> {
        match symbol {
            '<' => Some(Alignment::Left),
            '>' => Some(Alignment::Right),
            '^' => Some(Alignment::Center),
            '=' => Some(Alignment::AfterSign),
            _ => None,
        }
    }
}

impl Notation {
    fn of(letter: char) -> Option<Notation> {
        match letter {
            's' => Some(Notation::Text),
            'd' => Some(Notation::Decimal),
            'b' => Some(Notation::Binary),
            'x' => Some(Notation::LowerHex),
            'X' => Some(Notation::UpperHex),
            'f' => Some(Notation::Fixed),
            'e' => Some(Notation::Exponent),
            '%' => Some(Notation::Percent),
            _ => None,
        }
    }

    /// Whether it writes ints in a base other than ten.
    fn has_other_base(self) -> bool {
        matches!(self, Notation::Binary | Notation::LowerHex | Notation::UpperHex)
    }

    pub fn is_for_ints(self) -> bool {
        self == Notation::Decimal || self.has_other_base()
    }
}

impl FormatSpec {
    #[inline(always)]
    pub fn parse(text: &str) -> Result<FormatSpec, String> {
        let mut spec = FormatSpec::default();
        let mut rest = text.chars().peekable();

        if let Some(alignment) = text.chars().nth(1).and_then(Alignment::of) {
            spec.fill = rest.next();
            spec.alignment = Some(alignment);
        } else {
            spec.alignment = text.chars().next().and_then(Alignment::of);
        }
        if spec.alignment.is_some() {
            rest.next();
        }

        spec.positive_sign = rest.next_if(|sign| matches!(sign, '+' | '-' | ' ')).map(|sign| match sign {
            '+' => "+",
            ' ' => " ",
            _ => "",
        });
        spec.shows_base = rest.next_if_eq(&'#').is_some();
        spec.pads_with_zeros = rest.next_if_eq(&'0').is_some();
        spec.width = read_size(&mut rest, "width")?.unwrap_or(0);
        spec.groups_thousands = rest.next_if_eq(&',').is_some();
        if rest.next_if_eq(&'.').is_some() {
            let precision = read_size(&mut rest, "precision")?;
            spec.precision = Some(precision.ok_or("a format needs a precision after its '.', as in .2f")?);
        }
        spec.notation = rest.peek().copied().and_then(Notation::of);
        if spec.notation.is_some() {
            rest.next();
        }

        if let Some(unexpected) = rest.next() {
            return Err(format!(
                "unexpected {unexpected:?} in a format, which is [[fill]align][sign][#][0][width][,][.precision][type] \
                 with a type of d, f, e, x, X, b, % or s"
            ));
        }
        spec.check_combination()?;
        Ok(spec)
    }

    /// Whether it has a part that makes no sense for text.
    pub fn needs_number(&self) -> bool {
        self.notation.is_some_and(|notation| notation != Notation::Text)
            || self.positive_sign.is_some()
            || self.groups_thousands
            || self.alignment == Some(Alignment::AfterSign)
    }

    fn check_combination(&self) -> Result<(), &'static str> {
        let has_other_base = self.notation.is_some_and(Notation::has_other_base);
        if self.precision.is_some() && self.notation.is_some_and(Notation::is_for_ints) {
            Err("a format of type d, x, X or b cannot have a precision")
        } else if self.groups_thousands && has_other_base {
            Err("a format of type x, X or b cannot have a ','")
        } else if self.shows_base && !has_other_base {
            Err("only a format of type x, X or b can have a '#'")
        } else if self.notation == Some(Notation::Text) && self.needs_number() {
            Err("a format of type s cannot have a sign, a ',' or the alignment '='")
        } else {
            Ok(())
        }
    }
}

/// Reads a width or a precision, if there are digits.
#[inline(always)]
fn read_size(rest: &mut Peekable<Chars>, what: &str) -> Result<Option<usize>, String> {
    let mut size = None;
    while let Some(digit) = rest.peek().and_then(|digit| digit.to_digit(10)) {
        rest.next();
        let longer = size.unwrap_or(0) * 10 + digit as usize;
        if longer > MAX_SIZE {
            return Err(format!("a format's {what} can be at most {MAX_SIZE}"));
        }
        size = Some(longer);
    }
    Ok(size)
}
