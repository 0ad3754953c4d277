//! The engine's objects, buffers and pending results, and its entities.

use super::Services;
use crate::runtime::api::EngineObject;
use crate::runtime::base::{Entity, Error, Result};
use crate::runtime::kernel::{pending, queries};
use crate::runtime::values::{ObjectId, Values};
use std::rc::Rc;

impl Services {
    /// Takes hold of an object that has come in a value. Each call is answered by one [`Self::release_object`], and
    /// until then the record stays at its address even if the `Rc` is dropped.
    pub fn retain_object(&self, id: ObjectId) -> Result<Rc<EngineObject>> {
        self.kernel.objects.retain(id, self.holder).map_err(Error::for_script)
    }

    /// This runs no code of a script, a language or the engine, so a collector may call it. The engine gets the object
    /// back at the end of the frame, unless something has taken hold of it again.
    pub fn release_object(&self, id: ObjectId) {
        self.kernel.objects.release(id, self.holder);
    }

    /// `None` until the engine has settled a pending result that the language holds. Then it appends the result if the
    /// function has one, or gives the engine's error.
    pub fn read_pending(&self, id: ObjectId, out: &mut Values) -> Option<Result<()>> {
        pending::read(&self.kernel, id, out)
    }

    /// For code that waits for a pending result outside any task: has [`Self::take_settled`] name it in time.
    pub fn watch_pending(&self, id: ObjectId) {
        pending::watch(&self.kernel, self.language, id);
    }

    /// The watched results that the engine has settled since the last call, oldest first. Ask in `Language::tick`.
    pub fn take_settled(&self) -> Vec<ObjectId> {
        pending::take_settled(&self.kernel, self.language)
    }

    /// Fills `found` with the entities that have all of these components now, which are indices into
    /// `Api::components`. No script runs, and the host epoch stays the same. Whoever visits them later passes over
    /// those that have lost one meanwhile.
    pub fn entities_with(&self, components: &[usize], found: &mut Vec<Entity>) -> Result<()> {
        queries::entities_with(&self.kernel, components, found)
    }
}
