//! The engine's functions, as code refers to them.

use crate::runtime::{HostFunction, Type};
use crate::snake::vm::values::{Tags, tag};
use smallvec::SmallVec;
use std::sync::Arc;

/// The most arguments that the direct path takes.
pub const MAX_DIRECT_ARGUMENTS: usize = 8;

/// A function of the engine, as called with one number of arguments.
pub struct HostImport {
    pub declared: Arc<HostFunction>,
    /// If no argument needs a default, a copy or a check beyond its type: the type of each.
    pub direct: Option<SmallVec<[Tags; MAX_DIRECT_ARGUMENTS]>>,
}

/// The one tag that a declared type's values have, if they can be passed as they are.
pub fn direct_tag(declared: &Type) -> Option<Tags> {
    Some(match declared {
        Type::Bool => tag::BOOL,
        Type::Int => tag::INT,
        Type::Float => tag::FLOAT,
        Type::String => tag::STRING,
        Type::Vec2 => tag::VEC2,
        Type::Vec3 => tag::VEC3,
        Type::Vec4 => tag::VEC4,
        Type::Quat => tag::QUAT,
        Type::Entity => tag::ENTITY,
        Type::Handle => tag::HANDLE,
        _ => return None,
    })
}

impl HostImport {
    pub fn new(declared: Arc<HostFunction>, arguments: usize) -> HostImport {
        let params = &declared.params;
        let fixed = params.len() - usize::from(declared.variadic);
        let is_exact = arguments == fixed || (declared.variadic && arguments > fixed);
        let tags = (0..arguments).map(|index| direct_tag(&params[index.min(params.len() - 1)].ty));
        let direct = if is_exact && arguments <= MAX_DIRECT_ARGUMENTS { tags.collect() } else { None };
        HostImport { declared, direct }
    }
}
