//! The names of the functions and locals that the compiler makes, and what messages call those.

use super::GENERATED_MARK;

const DEFAULT: &str = "%init";
const METHOD: &str = "%method";
const WRAPPER: &str = "%value";
const CLASS_DEFAULTS: &str = "%defaults";
const ANONYMOUS: &str = "%func";
const BOX: &str = "%box";

/// The function that computes the default of a variable, or of what [`member`] gives.
pub fn default_of(variable: &str) -> String {
    format!("{variable}{DEFAULT}")
}

pub fn is_default(name: &str) -> bool {
    name.ends_with(DEFAULT)
}

pub fn member(class: &str, name: &str) -> String {
    format!("{class}{GENERATED_MARK}{name}")
}

pub fn method(class: &str, name: &str) -> String {
    member(class, name) + METHOD
}

/// The method that computes all the defaults of a class.
pub fn class_defaults(class: &str) -> String {
    format!("{class}{CLASS_DEFAULTS}")
}

/// The function that stands for a built-in or a host function as a value.
pub fn wrapper(wrapped: &str) -> String {
    wrapped.replace('.', "%") + WRAPPER
}

pub fn is_wrapper(name: &str) -> bool {
    name.ends_with(WRAPPER)
}

/// A function that is written inside another. They are numbered from 1 in each.
pub fn anonymous(parent: &str, number: u32) -> String {
    format!("{parent}{ANONYMOUS}{number}")
}

/// The function that an anonymous one is written in.
pub fn parent_of(name: &str) -> Option<&str> {
    let (parent, number) = name.rsplit_once(ANONYMOUS)?;
    number.parse::<u32>().is_ok().then_some(parent)
}

/// The local that holds a variable which closures share. It is an array of one item.
pub fn box_of(local: &str) -> String {
    format!("{local}{BOX}")
}

/// The local that [`box_of`] has made this name from.
pub fn boxed_in(name: &str) -> Option<&str> {
    name.strip_suffix(BOX)
}

/// What a traceback or an error calls a function: `Creep.hurt`, `the default of speed`, `a function in _Main`.
pub fn describe(name: &str) -> String {
    let dotted = |name: &str| name.trim_start_matches(GENERATED_MARK).replace(GENERATED_MARK, ".");
    if let Some(outermost) = std::iter::successors(parent_of(name), |inner| parent_of(inner)).last() {
        format!("a function in {}", describe(outermost))
    } else if let Some(variable) = name.strip_suffix(DEFAULT) {
        format!("the default of {}", dotted(variable))
    } else {
        dotted(
            [METHOD, WRAPPER, CLASS_DEFAULTS]
                .into_iter()
                .find_map(|end| name.strip_suffix(end))
                .unwrap_or(name),
        )
    }
}
