//! The kinds of value that the built-ins give. One that is not listed may give any.

use super::evident::{Evident, Kinds, kind};
use crate::snake::bytecode::Builtin;

/// A method's receiver is the first of the arguments.
pub(super) fn result_of(builtin: Builtin, arguments: &[Evident]) -> Kinds {
    use Builtin as B;

    // Those that keep their arguments' kind take a bool or a string as a number too.
    let given = arguments.iter().fold(0, |kinds, argument| kinds | argument.kinds);
    let same_number = if given == kind::INT || given == kind::FLOAT { given } else { kind::NUMBER };
    let same_vector = arguments.first().map_or(0, |first| first.kinds & kind::VECTOR);
    match builtin {
        B::Print | B::Push | B::Shuffle => kind::NULL,
        B::Has | B::IsEmpty | B::Contains | B::Any | B::All | B::StartsWith | B::EndsWith => kind::BOOL,
        B::IsNan | B::IsFinite | B::IsValid | B::IsEnabled | B::IsAlive => kind::BOOL,
        B::Len | B::Count | B::Int | B::Floor | B::Ceil | B::Round | B::Ord => kind::INT,
        B::Random if arguments.is_empty() => kind::FLOAT,
        B::Random => kind::INT,
        B::Float | B::Sqrt | B::Exp | B::Log | B::Infinity | B::RandomFloat => kind::FLOAT,
        B::Sin | B::Cos | B::Tan | B::Asin | B::Acos | B::Atan | B::Atan2 | B::Radians | B::Degrees => {
            kind::FLOAT
        }
        B::InverseLerp | B::Remap | B::Smoothstep | B::Time | B::UnscaledTime => kind::FLOAT,
        B::Length | B::LengthSquared | B::Dot | B::Distance | B::Angle => kind::FLOAT,
        B::Pow => kind::NUMBER,
        B::Abs | B::Sign | B::Min | B::Max | B::Wrap => same_number,
        B::Clamp => same_number | same_vector,
        B::Lerp | B::MoveTowards => kind::FLOAT | same_vector,
        B::ParseInt => kind::INT | kind::NULL,
        B::ParseFloat => kind::FLOAT | kind::NULL,
        B::Type | B::Str | B::Substr | B::Join | B::Upper | B::Lower | B::Capitalize | B::Chr => kind::STRING,
        B::Trim | B::TrimStart | B::TrimEnd | B::Replace | B::Repeat | B::PadStart | B::PadEnd => {
            kind::STRING
        }
        B::ToJson | B::Format | B::TaskState => kind::STRING,
        B::Array | B::Keys | B::Values | B::Range | B::Split | B::Unpack => kind::ARRAY,
        B::Vec2 | B::Xy | B::Rotated => kind::VEC2,
        B::Vec3 | B::Xyz | B::Cross => kind::VEC3,
        B::Vec4 => kind::VEC4,
        B::Quat | B::QuatAxisAngle | B::QuatFromTo | B::QuatFromEuler | B::Inverse | B::Slerp => kind::QUAT,
        B::Normalized | B::Reflect | B::MinParts | B::MaxParts | B::ClampLength => same_vector,
        B::Entity => kind::ENTITY | kind::NULL,
        B::Start => kind::HANDLE,
        _ => kind::ANY,
    }
}

/// Whether its result is all that a call of it is good for.
pub(super) fn only_gives_a_result(builtin: Builtin) -> bool {
    use Builtin as B;
    builtin.is_pure()
        || matches!(builtin, B::Keys | B::Has | B::Str | B::Substr | B::Split | B::Join | B::Upper | B::Lower)
        || builtin == B::Filter
}
