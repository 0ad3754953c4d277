//! What is known of a value before it exists, and whether such a value can fit a written type.

use super::declarations::{Class, Declarations};
use super::findings::Severity;
use crate::runtime::{Component, ObjectType, StructType};
use crate::snake::bytecode::ValueType;
use crate::snake::syntax::ast::FunctionDeclaration;
use crate::support::plural::with_article;

/// A set of the kinds of value, with a bit for each.
pub(super) type Kinds = u16;

pub(super) mod kind {
    use super::Kinds;

    pub const NULL: Kinds = 1 << 0;
    pub const BOOL: Kinds = 1 << 1;
    pub const INT: Kinds = 1 << 2;
    pub const FLOAT: Kinds = 1 << 3;
    pub const STRING: Kinds = 1 << 4;
    pub const ARRAY: Kinds = 1 << 5;
    pub const MAP: Kinds = 1 << 6;
    pub const VEC2: Kinds = 1 << 7;
    pub const VEC3: Kinds = 1 << 8;
    pub const VEC4: Kinds = 1 << 9;
    pub const QUAT: Kinds = 1 << 10;
    pub const ENTITY: Kinds = 1 << 11;
    pub const HANDLE: Kinds = 1 << 12;
    pub const FUNCTION: Kinds = 1 << 13;
    /// An object of a script's class.
    pub const OBJECT: Kinds = 1 << 14;
    /// A component, a struct, an object or a query.
    pub const ENGINE: Kinds = 1 << 15;

    pub const NUMBER: Kinds = INT | FLOAT;
    pub const VECTOR: Kinds = VEC2 | VEC3 | VEC4 | QUAT;
    pub const ANY: Kinds = Kinds::MAX;

    /// Each group comes before its parts, so that a message can use the shorter name.
    pub const NAMES: [(Kinds, &str); 18] = [
        (NUMBER, "number"),
        (VECTOR, "vector"),
        (BOOL, "bool"),
        (INT, "int"),
        (FLOAT, "float"),
        (STRING, "string"),
        (ARRAY, "array"),
        (MAP, "map"),
        (VEC2, "vec2"),
        (VEC3, "vec3"),
        (VEC4, "vec4"),
        (QUAT, "quat"),
        (ENTITY, "entity"),
        (HANDLE, "handle"),
        (FUNCTION, "function"),
        (OBJECT, "class's object"),
        (ENGINE, "value of the engine's"),
        (NULL, "null"),
    ];

    /// Those of a basic type.
    pub fn named(name: &str) -> Kinds {
        NAMES.into_iter().find(|(_, known)| *known == name).map_or(ANY, |(kinds, _)| kinds)
    }
}

/// What is known of a value that is not null, besides its kind.
#[derive(Clone, Copy)]
pub(super) enum Detail<'a> {
    None,
    /// An object of just this class.
    Exactly(Class<'a>),
    /// An object of this class or of a subclass.
    Within(Class<'a>),
    Closure(&'a FunctionDeclaration<'a>),
    Component(&'a Component),
    Struct(&'static StructType),
    EngineObject(&'static ObjectType),
}

impl<'a> Detail<'a> {
    fn type_name(self) -> Option<&'a str> {
        match self {
            Self::None | Self::Closure(_) => None,
            Self::Exactly(class) | Self::Within(class) => Some(class.name),
            Self::Component(component) => Some(&component.name),
            Self::Struct(declared) => Some(&declared.name),
            Self::EngineObject(declared) => Some(&declared.name),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Evident<'a> {
    /// It is never empty.
    pub kinds: Kinds,
    pub detail: Detail<'a>,
    /// Whether this rests on the result of a method, which a subclass in some other file may override.
    pub is_presumed: bool,
}

impl<'a> Evident<'a> {
    pub const UNKNOWN: Self = Self::of(kind::ANY);

    /// An operation that has no possible result fails by itself, so nothing is said of what follows.
    pub const fn of(kinds: Kinds) -> Self {
        Self::detailed(if kinds == 0 { kind::ANY } else { kinds }, Detail::None)
    }

    pub const fn detailed(kinds: Kinds, detail: Detail<'a>) -> Self {
        Self { kinds, detail, is_presumed: false }
    }

    pub fn is_only(self, kinds: Kinds) -> bool {
        self.kinds & !kinds == 0
    }

    pub fn presumed_if(self, is_presumed: bool) -> Self {
        Self { is_presumed: self.is_presumed || is_presumed, ..self }
    }

    /// The most that a finding which rests on it may be.
    pub fn severity(self) -> Severity {
        if self.is_presumed { Severity::Presumed } else { Severity::Error }
    }

    /// A value that is this or the other.
    pub fn or(self, other: Self) -> Self {
        let detail = match (self.kinds, other.kinds) {
            (kind::NULL, _) => other.detail,
            (_, kind::NULL) => self.detail,
            _ => Detail::None,
        };
        Self { kinds: self.kinds | other.kinds, detail, is_presumed: self.is_presumed || other.is_presumed }
    }

    pub fn without_null(self) -> Self {
        if self.kinds == kind::NULL {
            Self::UNKNOWN
        } else {
            Self { kinds: self.kinds & !kind::NULL, ..self }
        }
    }

    /// What a name with this value is taken to hold. One that is null stands for a value to come, and its uses are guarded.
    pub fn as_name(self) -> Self {
        if self.kinds == kind::NULL { Self::UNKNOWN } else { self }
    }

    /// As a message has it: `an int`, `a Creep`, `a number or a vector`.
    pub fn described(self) -> String {
        if let Some(name) = self.detail.type_name() {
            return with_article(name);
        }
        let mut left = self.kinds;
        let mut names = Vec::new();
        for (kinds, name) in kind::NAMES {
            if left & kinds == kinds {
                left &= !kinds;
                names.push(with_article(name));
            }
        }
        names.join(" or ")
    }
}

pub(super) enum Fit {
    Possible,
    /// The value may be null, which would do, and nothing else that it may be would.
    OnlyIfNull,
    Never,
}

/// A written type.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub written: &'a ValueType,
    /// What a variable of the type holds.
    pub holds: Evident<'a>,
    pub declarations: &'a Declarations<'a>,
}

impl Wanted<'_> {
    /// The same for a parameter, for which `null` asks for the default.
    pub fn taking_null_if(mut self, has_default: bool) -> Self {
        if has_default {
            self.holds.kinds |= kind::NULL;
        }
        self
    }

    pub fn fit(self, value: Evident) -> Fit {
        let converted = if self.holds.kinds & kind::FLOAT == 0 { 0 } else { kind::INT };
        let shared = value.kinds & (self.holds.kinds | converted);
        if shared & !kind::NULL != 0 && self.may_have(value.detail) {
            Fit::Possible
        } else if shared & kind::NULL == 0 {
            Fit::Never
        } else if value.kinds == kind::NULL {
            Fit::Possible
        } else {
            Fit::OnlyIfNull
        }
    }

    fn may_have(self, given: Detail) -> bool {
        let descends = |class, base| self.declarations.may_descend_from(class, base);
        match (self.holds.detail, given) {
            (Detail::None, _) | (_, Detail::None) => true,
            (Detail::Within(wanted), Detail::Exactly(class)) => descends(class, wanted),
            (Detail::Within(wanted), Detail::Within(class)) => {
                descends(class, wanted) || descends(wanted, class)
            }
            (Detail::EngineObject(wanted), Detail::EngineObject(class)) => {
                class.is_a(wanted) || wanted.is_a(class)
            }
            (wanted, given) => wanted.type_name() == given.type_name(),
        }
    }

    pub fn described(self) -> String {
        self.written.described()
    }
}
