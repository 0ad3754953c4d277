//! Asking about instances, and reporting their faults.

use super::Services;
use crate::runtime::base::{Entity, Error, InstanceId, Result, ScriptId, Slot};
use crate::runtime::kernel::{InstanceState, faults, lifecycle, runaways, switches};
use crate::runtime::world::{Author, EntryPoint, InstanceInfo, LifeStage};

impl Services {
    #[inline]
    pub(super) fn instance_at(&self, slot: Slot) -> InstanceId {
        self.kernel.world.instances.id_at(slot)
    }

    #[inline]
    pub fn instance(&self, slot: Slot) -> InstanceInfo {
        self.kernel.world.instances.info(self.instance_at(slot))
    }

    /// The instance on whose behalf script code is running. It may be another language's.
    #[inline]
    pub fn current_instance(&self) -> Option<Slot> {
        self.kernel.execution.current_slot()
    }

    /// The instance of the script with this name on an entity. It may be another language's.
    pub fn find_instance(&self, entity: Entity, script: &str) -> Result<Slot> {
        lifecycle::find(&self.kernel, entity, script).map(|instance| instance.slot)
    }

    /// False from the moment that detaching begins.
    pub fn is_attached(&self, slot: Slot) -> bool {
        self.kernel.world.instances.is_attached(self.instance_at(slot))
    }

    /// Whether the instance can be called: it is attached, and not disabled. It may be switched off.
    pub fn is_live(&self, slot: Slot) -> bool {
        self.kernel.world.instances.is_live(self.instance_at(slot))
    }

    pub fn state(&self, slot: Slot) -> InstanceState {
        switches::state_of(&self.kernel, self.instance_at(slot))
    }

    /// The state of an entity's script in any language, or with no name of the one that is nearest to running.
    pub fn state_on(&self, entity: Entity, script: Option<&str>) -> Result<InstanceState> {
        switches::state_on(&self.kernel, entity, script).map_err(Error::for_script)
    }

    /// Switches an instance on or off. Its `OnEnable` or `OnDisable` runs now, and a fault there is its own. A task
    /// that has switched its own instance off should poll next, and is told to yield.
    pub fn set_enabled(&self, slot: Slot, is_enabled: bool) {
        switches::set_enabled(&self.kernel, self.instance_at(slot), is_enabled);
    }

    /// The same for an entity's script in any language, or with no name for all of them.
    pub fn set_enabled_on(&self, entity: Entity, script: Option<&str>, is_enabled: bool) -> Result<()> {
        switches::set_enabled_on(&self.kernel, entity, script, is_enabled).map_err(Error::for_script)
    }

    /// Runs the instance's `OnCreate` if that is due, as a call of one of its methods would. Returns whether it has
    /// begun, now or earlier.
    pub fn create_if_due(&self, slot: Slot) -> bool {
        let instance = self.instance_at(slot);
        lifecycle::create_if_due(&self.kernel, instance);
        self.kernel.world.instances.with(instance, |record| record.stage == LifeStage::Created)
    }

    /// For `Language::revive`: whether the instance will start afresh, with `OnCreate`.
    pub fn must_create_again(&self, slot: Slot) -> bool {
        self.kernel.world.instances.with(self.instance_at(slot), |record| record.must_create_again)
    }

    /// Runs an instance's constructor again as a callback, for a reload that makes each object anew.
    pub fn construct(&self, slot: Slot, run: impl FnOnce() -> Result<()>) -> Result<()> {
        runaways::call_unless_barred(&self.kernel, self.instance_at(slot), EntryPoint::Constructor, run)
    }

    /// Reports the instance's error unless it is disabled already, and disables it unless the engine's policy lets it
    /// go on. The error handler runs, and may call back in.
    pub fn fault(&self, slot: Slot, error: Error) {
        faults::fault(&self.kernel, self.instance_at(slot), error);
    }

    /// The same whatever the policy is, for an instance that has nothing to go on with.
    pub fn disable(&self, slot: Slot, error: Error) {
        faults::disable_all(&self.kernel, &[self.instance_at(slot)], EntryPoint::Callback, error);
    }

    /// The same as `fault` for instances of one script that share a cause. The error is reported once.
    pub fn fault_together(&self, slots: &[Slot], error: Error) {
        let instances: Vec<_> = slots.iter().map(|slot| self.instance_at(*slot)).collect();
        faults::fault_all(&self.kernel, &instances, EntryPoint::Callback, error);
    }

    /// The same for all of a script's instances.
    pub fn fault_script(&self, script: ScriptId, error: Error) {
        let instances = self.kernel.world.instances.of_script(script);
        faults::fault_all(&self.kernel, &instances, EntryPoint::Callback, error);
    }

    /// Whether the script has run away so often that all its instances are disabled until it is reloaded.
    pub fn is_stopped(&self, script: ScriptId) -> bool {
        self.kernel.world.runaways.is_stopped(script)
    }

    /// Who is charged for what the running code does.
    pub fn current_author(&self) -> Author {
        self.kernel.current_author()
    }

    pub fn author_at(&self, slot: Slot) -> Author {
        self.kernel.author_of(self.instance_at(slot))
    }

    /// The slot of an author that is an instance, and is still attached.
    pub fn slot_of(&self, author: Author) -> Option<Slot> {
        self.kernel.attached_instance(author).map(|instance| instance.slot)
    }
}
