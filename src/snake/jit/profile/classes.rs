//! What a job is told about classes, types and the variables of modules.
//!
//! A layout never changes, and no other gets its shape. So what is known of a shape stays true when a script that is
//! loaded later brings classes of its own.

use super::Profiler;
use crate::snake::optimizer::IrOp;
use crate::snake::vm::code::{
    CachedMember, ClassCell, MOST_SIGHTINGS, SharedVariable, Sighting, SightingCounts, VmInstruction, flag,
};
use crate::snake::vm::library::objects;
use crate::snake::vm::values::{ClassId, ClassLayout, Refinement, ShapeId, Tags, TypeCheck, VmValue};
use smallvec::SmallVec;
use std::rc::Rc;

/// The shapes of some layouts, in order.
#[derive(Clone, Default, PartialEq)]
pub struct ShapeSet(SmallVec<[ShapeId; 4]>);

impl FromIterator<ShapeId> for ShapeSet {
    fn from_iter<T: IntoIterator<Item = ShapeId>>(shapes: T) -> ShapeSet {
        let mut shapes = SmallVec::from_iter(shapes);
        shapes.sort_unstable();
        ShapeSet(shapes)
    }
}

impl ShapeSet {
    pub fn shapes(&self) -> &[ShapeId] {
        &self.0
    }

    fn contains(&self, shape: &ShapeId) -> bool {
        self.0.binary_search(shape).is_ok()
    }

    pub fn is_within(&self, other: &ShapeSet) -> bool {
        self.0.iter().all(|shape| other.contains(shape))
    }

    pub fn overlaps(&self, other: &ShapeSet) -> bool {
        self.0.iter().any(|shape| other.contains(shape))
    }

    pub fn shared_with(&self, other: &ShapeSet) -> ShapeSet {
        self.0.iter().copied().filter(|shape| other.contains(shape)).collect()
    }
}

/// The field that an instruction names, in the classes that it has met.
pub struct ClassFields {
    pub shapes: ShapeSet,
    /// Its position if that is the same in all, as it is in those that inherit it from one base.
    pub position: Option<u32>,
    pub rule: StoreRule,
}

/// What may be stored in a field or a variable.
pub enum StoreRule {
    Anything,
    Typed(KnownType),
    /// Only the slow path can tell.
    Unknown,
}

/// See `TypeCheck`.
pub struct KnownType {
    pub tags: Tags,
    pub takes_null: bool,
    pub refinement: KnownRefinement,
}

pub enum KnownRefinement {
    None,
    /// The layouts that are of the class, among those whose shapes are below `end`.
    Class {
        shapes: ShapeSet,
        end: ShapeId,
    },
    /// One of the engine's types, which is left to the slow path.
    Engine,
}

/// What a `NewObject` makes.
pub struct KnownClass {
    /// The address of the layout.
    pub layout: usize,
    pub shape: ShapeId,
    /// What each field starts as.
    pub values: Vec<VmValue>,
}

pub struct KnownVariable {
    /// Where the address of its module's variables is. They move when another script imports a new one of them.
    pub storage: usize,
    pub index: u32,
    pub rule: StoreRule,
}

impl Profiler<'_> {
    pub(super) fn layout_with(&self, shape: ShapeId) -> Option<Rc<ClassLayout>> {
        let position = self.layouts.binary_search_by_key(&shape, |layout| layout.shape).ok()?;
        Some(self.layouts[position].clone())
    }

    /// Those of the class and of all that inherit from it.
    pub(super) fn shapes_of(&mut self, class: ClassId) -> ShapeSet {
        // Code that meets a later layout deoptimizes, and is worth compiling again.
        self.feedback_bits += self.layouts.len() as u32;
        self.layouts.iter().filter(|layout| layout.is_a(class)).map(|layout| layout.shape).collect()
    }

    pub(super) fn class_fields(
        &mut self,
        instruction: &VmInstruction,
        name: &str,
        sightings: &SightingCounts,
    ) -> Option<ClassFields> {
        let op = instruction.ir().op;
        let class_of = |&(sighting, _): &(Sighting, u32)| match sighting {
            Sighting::Class(shape) => Some(shape),
            Sighting::Callee(_) => None,
        };
        let shapes: ShapeSet = match instruction.cached_member() {
            CachedMember::Record { shape, .. } if !instruction.has(flag::POLYMORPHIC) => {
                [shape].into_iter().collect()
            }
            _ if sightings.len() < MOST_SIGHTINGS => sightings.iter().filter_map(class_of).collect(),
            _ => return None,
        };

        let mut places = Vec::new();
        for &shape in shapes.shapes() {
            let layout = self.layout_with(shape)?;
            let position = layout.fields.iter().position(|field| field.name.text() == name)?;
            let field = &layout.fields[position];
            if op == IrOp::CallMethod && objects::find_method(self.vm, &layout, field.name).is_some() {
                return None;
            }
            places.push((position as u32, field.ty.clone()));
        }

        let (position, ty) = places.first()?;
        let rule = match ty {
            _ if op != IrOp::SetField || places.iter().any(|(_, other)| other != ty) => StoreRule::Unknown,
            Some(ty) => StoreRule::Typed(self.known_type(ty)),
            None => StoreRule::Anything,
        };
        let position = places.iter().all(|(other, _)| other == position).then_some(*position);
        Some(ClassFields { shapes, position, rule })
    }

    pub(super) fn known_type(&mut self, ty: &TypeCheck) -> KnownType {
        let refinement = match ty.refinement {
            Refinement::None => KnownRefinement::None,
            Refinement::Class(class) => KnownRefinement::Class {
                shapes: self.shapes_of(class),
                end: self.layouts.last().map_or(1, |last| last.shape + 1),
            },
            Refinement::Struct(_) | Refinement::EngineClass(_) | Refinement::Component(_) => {
                KnownRefinement::Engine
            }
        };
        KnownType { tags: ty.tags, takes_null: ty.takes_null, refinement }
    }

    pub(super) fn known_class(&self, class: &ClassCell) -> Option<KnownClass> {
        let layout = self.vm.classes.layout_of(&self.vm.memory, class).ok()?;
        let values = layout.fields.iter().map(|field| field.start).collect();
        Some(KnownClass { layout: std::ptr::from_ref(layout) as usize, shape: layout.shape, values })
    }

    pub(super) fn known_variable(&mut self, variable: &SharedVariable) -> KnownVariable {
        let rule =
            if variable.is_imported { self.rule_of_import(variable) } else { Some(StoreRule::Anything) };
        KnownVariable {
            storage: variable.storage.variables.as_ptr() as usize,
            index: variable.index,
            rule: rule.unwrap_or(StoreRule::Unknown),
        }
    }

    /// `None` if no store into it can succeed.
    fn rule_of_import(&mut self, variable: &SharedVariable) -> Option<StoreRule> {
        let module = self.vm.modules.script(variable.storage.script).filter(|module| module.has_code())?;
        let version = module.current();
        let declared = version.variable(&variable.name).filter(|declared| !declared.global.constant)?;
        Some(declared.check.as_ref().map_or(StoreRule::Anything, |ty| StoreRule::Typed(self.known_type(ty))))
    }
}
