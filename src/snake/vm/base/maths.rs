//! The functions on floats whose last digit depends on who wrote them. Every other operation is exact by IEEE 754.

/// Where they come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Maths {
    /// The system's C library.
    System,
    /// The `libm` crate, which gives the same bits on every machine.
    Portable,
}

/// Each line has a method of `f64`, and then the same function's name in `libm`.
macro_rules! functions {
    ($($name:ident($($argument:ident),*) $portable:ident;)*) => {
        impl Maths {
            $(
                #[inline(always)]
                pub fn $name(self, $($argument: f64),*) -> f64 {
                    match self {
                        Maths::System => f64::$name($($argument),*),
                        Maths::Portable => libm::$portable($($argument),*),
                    }
                }
            )*
        }
    };
}

functions! {
    sin(x) sin;
    cos(x) cos;
    tan(x) tan;
    asin(x) asin;
    acos(x) acos;
    atan(x) atan;
    atan2(y, x) atan2;
    exp(x) exp;
    ln(x) log;
    log2(x) log2;
    log10(x) log10;
    powf(base, exponent) pow;
}
