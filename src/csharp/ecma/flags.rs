//! The attribute bits of types, methods, fields and parameters, and the combinations of them that are in use.

mod of_type {
    pub const VISIBILITY_MASK: u32 = 0x7;
    pub const PUBLIC: u32 = 0x1;
    pub const NESTED_PUBLIC: u32 = 0x2;
    pub const EXPLICIT_LAYOUT: u32 = 0x10;
    pub const ABSTRACT: u32 = 0x80;
    pub const SEALED: u32 = 0x100;
    pub const BEFORE_FIELD_INIT: u32 = 0x10_0000;
}

pub const PUBLIC_CLASS: u32 = of_type::PUBLIC | of_type::BEFORE_FIELD_INIT;
pub const STATIC_CLASS: u32 = PUBLIC_CLASS | of_type::ABSTRACT | of_type::SEALED;
pub const INTERNAL_CLASS: u32 = of_type::SEALED | of_type::BEFORE_FIELD_INIT;
pub const SEALED_CLASS: u32 = PUBLIC_CLASS | of_type::SEALED;
pub const STRUCT: u32 = SEALED_CLASS | of_type::EXPLICIT_LAYOUT;
pub const ENUM: u32 = of_type::PUBLIC | of_type::SEALED;

/// The same flags, for a public type inside another.
pub(super) fn nested_public(type_flags: u32) -> u32 {
    (type_flags & !of_type::VISIBILITY_MASK) | of_type::NESTED_PUBLIC
}

mod of_method {
    pub const PRIVATE: u16 = 0x1;
    pub const PUBLIC: u16 = 0x6;
    pub const FINAL: u16 = 0x20;
    pub const VIRTUAL: u16 = 0x40;
    pub const HIDE_BY_SIG: u16 = 0x80;
    pub const NEW_SLOT: u16 = 0x100;
    pub const SPECIAL_NAME: u16 = 0x800;
    pub const RT_SPECIAL_NAME: u16 = 0x1000;
}

pub const PUBLIC_METHOD: u16 = of_method::PUBLIC | of_method::HIDE_BY_SIG;
pub const PRIVATE_METHOD: u16 = of_method::PRIVATE | of_method::HIDE_BY_SIG;
/// That of a property, or an operator.
pub const ACCESSOR: u16 = PUBLIC_METHOD | of_method::SPECIAL_NAME;
pub const CONSTRUCTOR: u16 = ACCESSOR | of_method::RT_SPECIAL_NAME;
pub const OVERRIDE: u16 = PUBLIC_METHOD | of_method::VIRTUAL;
/// What a method has besides, if it implements one of an interface.
pub const IMPLEMENTS: u16 = of_method::VIRTUAL | of_method::FINAL | of_method::NEW_SLOT;
pub(super) const STATIC_METHOD: u16 = 0x10;

/// This one is among a method's implementation flags.
pub(super) const AGGRESSIVE_INLINING: u16 = 0x100;

mod of_field {
    pub const PRIVATE: u16 = 0x1;
    pub const PUBLIC: u16 = 0x6;
    pub const STATIC: u16 = 0x10;
    pub const LITERAL: u16 = 0x40;
    pub const NOT_SERIALIZED: u16 = 0x80;
    pub const SPECIAL_NAME: u16 = 0x200;
    pub const RT_SPECIAL_NAME: u16 = 0x400;
    pub const HAS_DEFAULT: u16 = 0x8000;
}

pub const PUBLIC_FIELD: u16 = of_field::PUBLIC;
pub const PRIVATE_FIELD: u16 = of_field::PRIVATE;
/// A field whose value can be made again.
pub const CACHE_FIELD: u16 = of_field::PRIVATE | of_field::NOT_SERIALIZED;
pub const STATIC_CACHE_FIELD: u16 = of_field::PRIVATE | of_field::STATIC;
pub const CONSTANT_FIELD: u16 =
    of_field::PUBLIC | of_field::STATIC | of_field::LITERAL | of_field::HAS_DEFAULT;
/// The field that holds an enum's number.
pub const ENUM_STORAGE: u16 = of_field::PUBLIC | of_field::SPECIAL_NAME | of_field::RT_SPECIAL_NAME;

mod of_parameter {
    pub const OPTIONAL: u16 = 0x10;
    pub const HAS_DEFAULT: u16 = 0x1000;
}

pub(super) const OPTIONAL_PARAMETER: u16 = of_parameter::OPTIONAL;
pub(super) const PARAMETER_WITH_DEFAULT: u16 = of_parameter::OPTIONAL | of_parameter::HAS_DEFAULT;
