//! The C# names of the description's types and fields.

use super::description;
use std::collections::{BTreeMap, HashMap};

const PRIMITIVES: [(&str, &str); 10] = [
    ("u8", "byte"),
    ("i32", "int"),
    ("u32", "uint"),
    ("i64", "long"),
    ("u64", "ulong"),
    ("f32", "float"),
    ("f64", "double"),
    ("isize", "IntPtr"),
    ("c_void", "void"),
    // Rust keeps the name `Value` for the runtime's own type.
    ("ValueLayout", "Value"),
];

pub struct TypeTranslator {
    scalars: HashMap<&'static str, &'static str>,
    /// The slices that have been met, each with the type of its items. Mono's compiler allows no pointer to a generic
    /// struct, so each becomes a struct of its own.
    pub slices: BTreeMap<String, String>,
}

impl TypeTranslator {
    pub fn new() -> Self {
        Self { scalars: description::scalars().into_iter().collect(), slices: BTreeMap::new() }
    }

    /// A name that is not known here is kept. C#'s compiler then refuses it, unless the description has that type.
    pub fn translate(&mut self, rust_type: &str) -> String {
        if let Some(target) = rust_type.strip_prefix("*const ").or(rust_type.strip_prefix("*mut ")) {
            return self.translate(target) + "*";
        }
        match split_generic(rust_type) {
            ("Cell" | "Published", Some(inner)) => self.translate(inner),
            ("Retained", Some(target)) => self.translate(target) + "*",
            ("SharedSlice", Some(item)) => self.slice_of(item),
            ("SharedText", None) => {
                self.slices.insert("SharedText".into(), "byte".into());
                "SharedText".into()
            }
            (name, _) => self.plain_type(name).into(),
        }
    }

    fn plain_type<'a>(&self, name: &'a str) -> &'a str {
        if let Some(number) = self.scalars.get(name) {
            return self.plain_type(number);
        }
        PRIMITIVES.iter().find(|(rust, _)| *rust == name).map_or(name, |(_, csharp)| csharp)
    }

    /// A slice of `Slot` is a `SlotSlice`, and one of `u8` a `ByteSlice`.
    fn slice_of(&mut self, rust_item: &str) -> String {
        let item = self.translate(rust_item);
        let item_name = if self.scalars.contains_key(rust_item) { rust_item } else { &item };
        let name = pascal_case(item_name) + "Slice";
        self.slices.insert(name.clone(), item);
        name
    }
}

/// Splits `Name<'a, Argument>` into its name and its type argument. Either part of the list may be missing.
fn split_generic(rust_type: &str) -> (&str, Option<&str>) {
    let Some((name, list)) = rust_type.split_once('<') else { return (rust_type, None) };
    let list = list.strip_suffix('>').expect("a closing bracket");
    if !list.starts_with('\'') {
        return (name, Some(list));
    }
    (name, list.split_once(',').map(|(_, argument)| argument.trim()))
}

pub fn pascal_case(snake_case: &str) -> String {
    snake_case.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

pub fn camel_case(snake_case: &str) -> String {
    let pascal = pascal_case(snake_case);
    pascal[..1].to_lowercase() + &pascal[1..]
}
