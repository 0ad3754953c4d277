//! The C types that structs and arrays are made of.

/// The numbers are those of `plait_field_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum FieldType {
    Bool,
    I32,
    F32,
    Vec3,
    I8,
    U8,
    I16,
    U16,
    U32,
    I64,
    /// Scripts see the same 64 bits as an int.
    U64,
    F64,
    Vec2,
    Vec4,
    Quat,
    Entity,
    Handle,
    /// An entity in 32 bits, all of which are set for none.
    Entity32,
}

impl FieldType {
    /// Each type with its name in a declaration, in the order of their numbers.
    pub const ALL: [(Self, &str); 18] = [
        (Self::Bool, "bool"),
        (Self::I32, "i32"),
        (Self::F32, "f32"),
        (Self::Vec3, "vec3"),
        (Self::I8, "i8"),
        (Self::U8, "u8"),
        (Self::I16, "i16"),
        (Self::U16, "u16"),
        (Self::U32, "u32"),
        (Self::I64, "i64"),
        (Self::U64, "u64"),
        (Self::F64, "f64"),
        (Self::Vec2, "vec2"),
        (Self::Vec4, "vec4"),
        (Self::Quat, "quat"),
        (Self::Entity, "entity"),
        (Self::Handle, "handle"),
        (Self::Entity32, "entity32"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|(_, known)| *known == name).map(|(ty, _)| ty)
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 | Self::Entity32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Vec2 | Self::Entity | Self::Handle => 8,
            Self::Vec3 => 12,
            Self::Vec4 | Self::Quat => 16,
        }
    }

    pub(super) fn alignment(self) -> usize {
        match self {
            Self::Vec2 | Self::Vec3 | Self::Vec4 | Self::Quat => size_of::<f32>(),
            _ => self.size(),
        }
    }

    /// For an integer type, the ints that scripts may store in it.
    #[inline]
    pub fn integer_range(self) -> Option<std::ops::RangeInclusive<i64>> {
        Some(match self {
            Self::I8 => i8::MIN.into()..=i8::MAX.into(),
            Self::U8 => 0..=u8::MAX.into(),
            Self::I16 => i16::MIN.into()..=i16::MAX.into(),
            Self::U16 => 0..=u16::MAX.into(),
            Self::I32 => i32::MIN.into()..=i32::MAX.into(),
            Self::U32 => 0..=u32::MAX.into(),
            Self::I64 | Self::U64 => i64::MIN..=i64::MAX,
            _ => return None,
        })
    }
}
