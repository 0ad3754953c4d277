//! What a name may be made of, in source, assembly and bytecode alike.

/// Characters in a name in source. Keeps messages readable and spelling suggestions quick.
pub const MAX_NAME_LENGTH: usize = 255;

pub fn starts_name(character: char) -> bool {
    character == '_' || unicode_ident::is_xid_start(character)
}

pub fn continues_name(character: char) -> bool {
    unicode_ident::is_xid_continue(character)
}

/// Whether assembly can spell it as one word. A `%` marks a name that the compiler made.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|first| first == '%' || starts_name(first))
        && text.chars().all(|character| character == '%' || continues_name(character))
}

/// Whether assembly gives the word a meaning of its own as an operand.
pub fn is_reserved(name: &str) -> bool {
    matches!(name, "true" | "false" | "null" | "self") || name.eq_ignore_ascii_case("_RetVal")
}
