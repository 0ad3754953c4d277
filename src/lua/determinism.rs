//! What a deterministic runtime needs from Rust. The rest is in the patches, and in `native/bundled/ordered_tables.c`.

use crate::lua::ffi::native::PortableMaths;
use crate::runtime::{Error, Result, Services};

/// The function of this name in `libm`, for C to call.
macro_rules! portable {
    ($name:ident($($parameter:ident),+)) => {{
        extern "C" fn function($($parameter: f64),+) -> f64 {
            libm::$name($($parameter),+)
        }
        function
    }};
}

pub static PORTABLE_MATHS: PortableMaths = PortableMaths {
    sin: portable!(sin(x)),
    cos: portable!(cos(x)),
    tan: portable!(tan(x)),
    asin: portable!(asin(x)),
    acos: portable!(acos(x)),
    sinh: portable!(sinh(x)),
    cosh: portable!(cosh(x)),
    tanh: portable!(tanh(x)),
    exp: portable!(exp(x)),
    log: portable!(log(x)),
    log2: portable!(log2(x)),
    log10: portable!(log10(x)),
    atan2: portable!(atan2(y, x)),
    pow: portable!(pow(x, y)),
};

/// Only the patched Lua can be deterministic.
pub fn check_available(services: &Services) -> Result<()> {
    if cfg!(feature = "lua-external") && services.is_deterministic() {
        return Err(Error::unavailable(
            "the engine's own Lua cannot be deterministic: build Plait with its bundled Lua",
        ));
    }
    Ok(())
}
