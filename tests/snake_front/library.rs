//! What the front end knows of the library: its methods, its constants and its formats.

use plait::snake::bytecode::{Builtin, Constant, check_format};

#[test]
fn a_method_counts_its_receiver_as_an_argument() {
    assert_eq!(Builtin::method_named("push", 1), Some(Builtin::Push));
    assert_eq!(Builtin::method_named("push", 2), None);
    assert_eq!(Builtin::method_named("sort", 1), Some(Builtin::Sort));
    assert_eq!(Builtin::method_named("min", 0), Some(Builtin::MinItem));
    assert_eq!(Builtin::method_named("max", 1), Some(Builtin::MaxParts));
    assert_eq!(Builtin::method_named("print", 0), None);
}

#[test]
fn every_constant_is_documented() {
    assert_eq!(Builtin::constant_named("PI"), Some(Constant::Float(std::f64::consts::PI)));
    assert_eq!(Builtin::constant_named("pi"), None);
    for name in Builtin::constant_names() {
        assert!(include_str!("../../docs/snake-library.md").contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn a_format_is_checked_without_a_value() {
    for spec in ["", ".2f", "*^+#010x", "<<", "1000,.1000%"] {
        assert_eq!(check_format(spec), Ok(()), "{spec}");
    }
    for spec in ["ff", ".", "1001", ".2x", "=s"] {
        assert!(check_format(spec).is_err(), "{spec}");
    }
}
