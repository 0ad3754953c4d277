//! A type that a script has written, as running code tests it.

use super::{ClassId, Tags, VmValue, tag};
use crate::runtime::{ObjectType, StructType};
use std::sync::Arc;

#[derive(Clone, PartialEq)]
pub struct TypeCheck {
    /// What a value that `is` of the type may be.
    pub tags: Tags,
    pub refinement: Refinement,
    /// Whether a variable of the type may also hold `null`.
    pub takes_null: bool,
    /// As messages quote it.
    pub name: Arc<str>,
}

/// What a value must be besides having the right tag.
#[derive(Clone, Copy, PartialEq)]
pub enum Refinement {
    None,
    Class(ClassId),
    Struct(&'static StructType),
    EngineClass(&'static ObjectType),
    /// With its kind.
    Component(u32),
}

impl TypeCheck {
    /// What `is` says.
    #[inline(always)]
    pub fn matches(&self, value: VmValue) -> bool {
        value.is(self.tags) && (self.refinement == Refinement::None || self.is_refined(value))
    }

    #[inline]
    fn is_refined(&self, value: VmValue) -> bool {
        match self.refinement {
            Refinement::None => true,
            Refinement::Class(id) => value.as_class_object().is_some_and(|object| object.layout().is_a(id)),
            Refinement::Struct(ty) => value.as_struct().and_then(|whole| whole.declared()) == Some(ty),
            Refinement::EngineClass(ty) => {
                value.as_engine_object().is_some_and(|object| object.ty().is_a(ty))
            }
            Refinement::Component(kind) => value.aux() == kind,
        }
    }

    /// The value as a variable of the type holds it, or `None` if it cannot.
    #[inline(always)]
    pub fn admit(&self, value: VmValue) -> Option<VmValue> {
        if self.matches(value) || (self.takes_null && value.is(tag::NULL)) {
            return Some(value);
        }
        value.as_int().filter(|_| self.tags == tag::FLOAT).map(|int| VmValue::float(int as f64))
    }

    /// The error for a value that `admit` has refused. `what` is the place that it was for.
    #[cold]
    pub fn refusal(&self, what: &str, value: VmValue) -> String {
        let wanted = crate::support::plural::with_article(self.name.trim_end_matches('?'));
        let or_null = if self.name.ends_with('?') { " or null" } else { "" };
        format!("{what} must be {wanted}{or_null}, not {}", value.described())
    }
}
