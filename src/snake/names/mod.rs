//! What a name may be made of, and how names are compared, in source, assembly and bytecode alike.

mod foreign;
pub mod generated;
mod spelling;
mod table;

pub use foreign::{hint_for_foreign_name, method_for_foreign_name};
pub use spelling::{closest, did_you_mean};
pub use table::{NameTable, key_of};

/// The most characters in a name in source. It keeps messages readable and spelling suggestions quick.
pub const MAX_NAME_LENGTH: usize = 255;

/// Marks a name that the compiler made, such as `%0` or `speed%init`. Source cannot spell it, so no such name
/// collides with a script's own.
pub const GENERATED_MARK: char = '%';

/// What assembly calls the variable that holds the result of a call.
pub const RETURN_VALUE: &str = "_RetVal";

pub fn starts_name(character: char) -> bool {
    character == '_' || unicode_ident::is_xid_start(character)
}

pub fn continues_name(character: char) -> bool {
    unicode_ident::is_xid_continue(character)
}

/// Whether assembly can spell the text as one word.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|first| first == GENERATED_MARK || starts_name(first))
        && text.chars().all(|character| character == GENERATED_MARK || continues_name(character))
}

/// Whether assembly gives the word a meaning of its own as an operand.
pub fn is_reserved(name: &str) -> bool {
    matches!(name, "true" | "false" | "null" | "self") || name.eq_ignore_ascii_case(RETURN_VALUE)
}

/// The part of a dotted name before its first dot: `Game` for `Game.Add`, and `Gravity` for `Gravity`.
pub fn root_of(path: &str) -> &str {
    path.split_once('.').map_or(path, |(root, _)| root)
}
