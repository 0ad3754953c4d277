//! The structs that Plait defines itself: colours and matrices.
//!
//! A runtime declares one only when a declaration uses it. Until then its name is free for the engine and for scripts.

use super::{Field, FieldType, Layout, StructType, TypeNumber, lay_out};

/// The numbers are those of `PLAIT_TYPE_COLOR` and the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum StandardStruct {
    Color = 1,
    Color32,
    Matrix3,
    Matrix4,
}

impl StandardStruct {
    pub const ALL: [Self; 4] = [Self::Color, Self::Color32, Self::Matrix3, Self::Matrix4];

    /// As a declaration spells it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Color => "color",
            Self::Color32 => "color32",
            Self::Matrix3 => "mat3",
            Self::Matrix4 => "mat4",
        }
    }

    pub fn named(keyword: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|standard| standard.keyword() == keyword)
    }

    pub fn get(self) -> &'static StructType {
        TypeNumber(self as u32).as_struct().expect("the table begins with the standard structs")
    }

    /// Its name in scripts, its size and its fields. Those of a matrix are its columns.
    pub(super) fn describe(self) -> (&'static str, usize, Vec<Field>) {
        let (name, ty, field_names): (_, _, &[&str]) = match self {
            Self::Color => ("Color", FieldType::F32, &["R", "G", "B", "A"]),
            Self::Color32 => ("Color32", FieldType::U8, &["R", "G", "B", "A"]),
            Self::Matrix3 => ("Matrix3", FieldType::Vec3, &["X", "Y", "Z"]),
            Self::Matrix4 => ("Matrix4", FieldType::Vec4, &["X", "Y", "Z", "W"]),
        };
        let field = |name: &&str| Field {
            name: (*name).to_owned(),
            layout: Layout::Scalar(ty),
            offset: 0,
            read_only: false,
        };
        let mut fields: Vec<_> = field_names.iter().map(field).collect();
        (name, lay_out(&mut fields), fields)
    }
}

impl StructType {
    pub fn as_standard(&self) -> Option<StandardStruct> {
        StandardStruct::ALL.into_iter().find(|standard| *standard as u32 == self.number.0)
    }

    /// As a declaration spells it.
    pub fn spelling(&self) -> &str {
        self.as_standard().map_or(&self.name, |standard| standard.keyword())
    }
}
