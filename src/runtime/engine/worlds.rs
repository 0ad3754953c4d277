//! Snapshots, the checksum, and saved worlds.

use super::Runtime;
use crate::runtime::base::{Callable, Result};
use crate::runtime::kernel::profiling::Zone;
use crate::runtime::kernel::{Kernel, ObjectHooks, Snapshot, snapshots, worlds};
use std::rc::Rc;

impl Runtime {
    /// One to pass to [`Self::take_snapshot`].
    pub fn new_snapshot(&self) -> Snapshot {
        snapshots::new(&self.kernel)
    }

    /// Copies all that scripts own into the snapshot, in the place of what that had.
    pub fn take_snapshot(&self, snapshot: &Snapshot) -> Result<()> {
        let _zone = self.kernel.zone(Zone::World("snapshot"));
        self.while_frozen("a snapshot cannot be taken", |kernel| snapshots::take(kernel, snapshot))
    }

    pub fn restore_snapshot(&self, snapshot: &Snapshot) -> Result<()> {
        let _zone = self.kernel.zone(Zone::World("restore"));
        self.while_frozen("a snapshot cannot be restored", |kernel| snapshots::restore(kernel, snapshot))
    }

    pub fn checksum(&self) -> Result<u64> {
        let _zone = self.kernel.zone(Zone::World("checksum"));
        self.while_frozen("a checksum cannot be made", worlds::checksum)
    }

    pub fn save_world(&self) -> Result<Vec<u8>> {
        let _zone = self.kernel.zone(Zone::World("save world"));
        self.while_frozen("a world cannot be saved", worlds::save)
    }

    pub fn load_world(&self, bytes: &[u8]) -> Result<()> {
        let _zone = self.kernel.zone(Zone::World("load world"));
        self.between_frames("a world cannot be loaded", |kernel| worlds::load(kernel, bytes))
    }

    /// From a load until the next frame: the handle for what a handle of the engine's stood for when the world was saved.
    /// The caller must release it.
    pub fn loaded_function(&self, saved: Callable) -> Result<Callable> {
        worlds::loaded_function(&self.kernel, saved)
    }

    pub fn set_object_hooks(&self, hooks: Option<Rc<dyn ObjectHooks>>) {
        self.kernel.worlds.object_hooks.replace(hooks);
    }

    fn between_frames<R>(&self, refusal: &str, work: impl FnOnce(&Kernel) -> Result<R>) -> Result<R> {
        self.permit_between_frames(refusal)?;
        self.kernel.execution.check_room()?;
        self.gate.shut_during(|| work(&self.kernel))
    }

    pub(super) fn while_frozen<R>(
        &self,
        refusal: &str,
        work: impl FnOnce(&Kernel) -> Result<R>,
    ) -> Result<R> {
        self.between_frames(refusal, |kernel| {
            let _frozen = kernel.freeze();
            work(kernel)
        })
    }
}
