//! The hints for a member that an array, a string, a map or a vector lacks. The checker and the VM both give them.

use super::Builtin;
use crate::snake::names::{closest, method_for_foreign_name};

impl Builtin {
    /// The built-in of this name, if some call of it can be written as a method's.
    pub fn with_method_name(name: &str) -> Option<Builtin> {
        const MOST_ARGUMENTS: u32 = 4;
        (0..=MOST_ARGUMENTS).find_map(|count| Self::method_named(name, count))
    }

    /// The method that is most likely meant by a member of this name. It may be that very name.
    pub fn method_meant_by(name: &str, is_of_vector: bool) -> Option<&'static str> {
        let methods = Self::ALL
            .iter()
            .map(|builtin| builtin.name())
            .filter(|name| Self::with_method_name(name).is_some());
        let meant = method_for_foreign_name(name)
            .or_else(|| methods.clone().find(|method| *method == name))
            .or_else(|| closest(name, methods))?;
        Some(match meant {
            "len" | "length" if is_of_vector => "length",
            "len" | "length" => "len",
            _ => meant,
        })
    }
}
