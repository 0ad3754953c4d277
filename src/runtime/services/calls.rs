//! What a script does to reach beyond itself: host functions, messages, methods and function handles.
//!
//! An error from one of these has no place unless the callee gave it one. The language then adds the caller's.

use super::Services;
use crate::runtime::api::HostFunction;
use crate::runtime::base::{Callable, Entity, LanguageToken, Result, Slot};
use crate::runtime::kernel::{calls, functions, messages};
use crate::runtime::values::{Value, Values};

impl Services {
    /// Chooses the overload, checks and converts the arguments, fills in defaults, calls the engine and appends its checked results.
    pub fn call_host(&self, function: &HostFunction, args: &[Value], out: &mut Values) -> Result<()> {
        function.call(self.control(), &self.kernel.scratch, args, out)
    }

    /// The fast path, for arguments that already have the declared count and types (see `Type::accept`).
    /// `read_results` gets the results in place, and they too are as declared.
    #[inline(always)]
    pub fn call_host_exact<R>(
        &self,
        function: &HostFunction,
        args: &[Value],
        read_results: impl FnOnce(&[Value]) -> R,
    ) -> Result<R> {
        function.call_exact(self.control(), &self.kernel.scratch, args, read_results)
    }

    /// The same for a function that has a `struct_result`, which is written to `room`. Returns false for nil.
    ///
    /// # Safety
    /// `room` has the size of that struct, and stays where it is whatever the engine does.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub unsafe fn call_host_for_struct(
        &self,
        function: &HostFunction,
        args: &[Value],
        room: *mut u8,
    ) -> Result<bool> {
        // SAFETY: the caller's promise.
        unsafe { function.call_for_struct(self.control(), &self.kernel.scratch, args, room) }
    }

    /// Queues a message for the entity's scripts. One to no entity goes nowhere.
    pub fn send(&self, entity: Entity, method: &str, args: &[Value]) -> Result<()> {
        messages::send(&self.kernel, entity, method, args)
    }

    /// Queues a message for every instance.
    pub fn broadcast(&self, method: &str, args: &[Value]) -> Result<()> {
        messages::broadcast(&self.kernel, method, args)
    }

    /// Calls the method on the first of the entity's scripts that has it, and appends its results. The call shares
    /// the caller's time limit, and the callee's error becomes the caller's.
    pub fn call_method(&self, entity: Entity, method: &str, args: &[Value], out: &mut Values) -> Result<()> {
        calls::call_from_script(&self.kernel, entity, method, args, out)
    }

    /// The same for a function that a script holds a handle to.
    pub fn invoke(&self, function: Callable, args: &[Value], out: &mut Values) -> Result<()> {
        functions::invoke_from_script(&self.kernel, function, args, out)
    }

    /// A handle for one of this language's function values. It lasts through this call from the engine and the next,
    /// and whoever wants it for longer retains it. With an `owner`, calling it fails once that one is detached.
    ///
    /// The same token gives the same handle. Each call here is answered by one `Language::release_function`.
    pub fn wrap_function(&self, token: LanguageToken, owner: Option<Slot>) -> Callable {
        functions::wrap(&self.kernel, self.language, token, owner.map(|slot| self.instance_at(slot)))
    }

    /// The token behind a handle that this language has wrapped, so that a function comes back as itself.
    pub fn unwrap_function(&self, function: Callable) -> Option<LanguageToken> {
        self.kernel.world.callables.token_in(self.language, function)
    }

    /// Makes a handle that a script passes on last as long as one from `wrap_function` does.
    pub fn lend_function(&self, function: Callable) -> Result<()> {
        self.kernel.world.callables.lend(function)
    }

    pub fn retain_function(&self, function: Callable) -> Result<()> {
        self.kernel.world.callables.retain(function, self.holder)
    }

    /// This runs no code of a script or a language, so a finalizer may call it.
    pub fn release_function(&self, function: Callable) -> Result<()> {
        self.kernel.world.callables.release(function, self.holder)
    }
}
