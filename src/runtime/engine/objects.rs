//! What the engine can do with its objects, buffers, pending results and events.

use super::Runtime;
use crate::runtime::api::{EngineObject, Ownership, PendingResult, PromiseCell};
use crate::runtime::base::Result;
use crate::runtime::kernel::{EngineListener, Subscription, events, objects, pending, references, saves};
use crate::runtime::layout::ObjectType;
use crate::runtime::values::{ObjectId, Value};
use std::ffi::c_void;
use std::ptr::NonNull;
use std::rc::Rc;

impl Runtime {
    /// Refuses values that have a struct or an object which this runtime does not know.
    #[inline]
    pub fn check_known(&self, values: &[Value]) -> Result<()> {
        references::check_known(&self.kernel, values)
    }

    pub fn wrap_object(
        &self,
        ty: &'static ObjectType,
        pointer: NonNull<c_void>,
        ownership: Ownership,
    ) -> Result<Value<'static>> {
        objects::wrap(&self.kernel, ty, pointer, ownership)
    }

    pub fn wrap_buffer(&self, buffer: EngineObject, ownership: Ownership) -> Value<'static> {
        self.kernel.objects.add(buffer, ownership)
    }

    /// An object's record, and the owner that it was wrapped with.
    pub fn object(&self, id: ObjectId) -> Result<(Rc<EngineObject>, *mut c_void)> {
        Ok((self.kernel.objects.get(id)?, self.kernel.objects.owner_of(id)))
    }

    pub fn withdraw(&self, address: u64) {
        self.kernel.objects.withdraw(address);
    }

    /// A new pending result: the value for the script, the cell for the call's end to fill, and the engine's handle.
    pub fn promise(&self) -> Result<(Value<'static>, PromiseCell, PendingResult)> {
        pending::promise(&self.kernel)
    }
}

impl Runtime {
    pub fn declare_event(&self, declaration: &str) -> Result<()> {
        self.declare(|api| api.bind_event(declaration))?;
        events::note_declared(&self.kernel, self.api().events.last().expect("it has just been added"))
    }

    pub fn emit(&self, event: &str, args: &[Value]) -> Result<()> {
        saves::retry_due(&self.kernel);
        self.gate.shut_during(|| events::emit(&self.kernel, event, args))
    }

    pub fn subscribe(&self, event: &str, listener: EngineListener) -> Result<Subscription> {
        Ok(self.kernel.engine_listeners.add(events::find(&self.kernel, event)?, listener))
    }

    pub fn unsubscribe(&self, subscription: Subscription) -> Result<()> {
        self.kernel.engine_listeners.remove(subscription)
    }
}
