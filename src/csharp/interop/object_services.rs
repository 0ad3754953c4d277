//! What the runtime does for each of the `ObjectServices` in `protocol/description/service_requests.rs`.

use super::services::GameThreadService;
use super::shared_state::GameThreadAccess;
use crate::csharp::protocol::{self, ObjectRecord, ObjectTypeDescription, ObjectTypeKind};
use crate::runtime::{Entity, Error, Layout, ObjectId, ObjectKind, Result, TypeNumber};
use std::cell::Cell;
use std::rc::Rc;

/// The identifier that the bindings have for a layout, such as `f32_4` for `f32[4]`. The underscores of a declared name
/// are doubled, so that no two layouts get the same.
pub fn layout_name(layout: &Layout) -> String {
    let escape = |name: &str| name.replace('_', "__").replace('.', "_");
    let mut innermost = layout;
    let mut lengths = String::new();
    while let Layout::Array(element, length) = innermost {
        lengths += &format!("_{length}");
        innermost = element;
    }
    match innermost {
        Layout::Scalar(ty) => format!("{}{lengths}", ty.name()),
        Layout::Enum(declared, ty) => format!("{}_{}{lengths}", escape(&declared.name), ty.name()),
        // A struct may be declared by the name of a scalar, although no field can then have it as its type.
        Layout::Struct(declared) if lengths.is_empty() => format!("{}_struct", escape(&declared.name)),
        Layout::Struct(declared) => escape(&declared.name) + &lengths,
        Layout::Array(..) => unreachable!("the loop has passed every array"),
    }
}

fn object_id(bits: u64) -> Result<ObjectId> {
    ObjectId::from_bits(bits).ok_or_else(|| Error::script("an object is not one of the engine's"))
}

fn unknown_type(number: TypeNumber) -> Error {
    Error::script(format!("no type of the engine has the id {}", number.0))
}

impl GameThreadService for protocol::NameOfType {
    fn answer(&self, access: &GameThreadAccess) -> Result<Self::Reply> {
        let of_struct = self.number.as_struct().map(|declared| &declared.name);
        let name = of_struct.or_else(|| self.number.as_object().map(|declared| &declared.name));
        Ok(access.publish_text(name.ok_or_else(|| unknown_type(self.number))?.clone()))
    }
}

impl GameThreadService for protocol::DescribeObjectType {
    fn answer(&self, access: &GameThreadAccess) -> Result<ObjectTypeDescription> {
        let ty = self.number.as_object().ok_or_else(|| unknown_type(self.number))?;
        let (kind, elements) = match &ty.kind {
            ObjectKind::Class { .. } => (ObjectTypeKind::Class, String::new()),
            ObjectKind::Buffer(element) => (ObjectTypeKind::Buffer, layout_name(element)),
            ObjectKind::Pending => (ObjectTypeKind::Pending, String::new()),
        };
        let base_class = ty.lineage().nth(1).map_or(TypeNumber(0), |base| base.number);
        Ok(ObjectTypeDescription { kind, base_class, elements: access.publish_text(elements) })
    }
}

impl GameThreadService for protocol::RetainObject {
    fn answer(&self, access: &GameThreadAccess) -> Result<usize> {
        let object = access.services.retain_object(object_id(self.id)?)?;
        Ok(Rc::as_ptr(&object).expose_provenance())
    }
}

impl GameThreadService for protocol::ReleaseObject {
    fn answer(&self, access: &GameThreadAccess) -> Result<usize> {
        static WITHDRAWN: ObjectRecord = ObjectRecord { address: 0, id: 0, length: 0, is_read_only: true };
        access.services.release_object(object_id(self.id)?);
        Ok((&raw const WITHDRAWN).expose_provenance())
    }
}

impl GameThreadService for protocol::WatchPendingResult {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.watch_pending(object_id(self.id)?);
        Ok(())
    }
}

impl GameThreadService for protocol::ListEntities<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<usize> {
        thread_local! {
            /// Kept between queries, so that a steady frame allocates nothing.
            static SPARE: Cell<Vec<Entity>> = const { Cell::new(Vec::new()) };
        }
        let mut entities = SPARE.take();
        access.services.entities_with(self.components.get(), &mut entities)?;
        for (place, entity) in self.found.get().iter().zip(&entities) {
            place.set(*entity);
        }

        let count = entities.len();
        SPARE.set(entities);
        Ok(count)
    }
}
