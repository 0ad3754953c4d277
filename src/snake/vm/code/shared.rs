//! How code reaches the variables of a module, which exist once in a runtime.

use crate::runtime::ScriptId;
use crate::snake::vm::values::VmValue;
use std::cell::Cell;
use std::rc::Rc;

/// Where a module's variables are now. They are those of its script's instance with no entity.
pub struct ModuleStorage {
    pub script: ScriptId,
    /// From the first import on, it has a value for each `SharedVariable`. One that has not been given its default is
    /// `VmValue::NONE`.
    pub variables: Cell<*mut VmValue>,
}

/// What a `GetShared` or a `SetShared` is for.
pub struct SharedVariable {
    pub storage: Rc<ModuleStorage>,
    pub index: u32,
    pub name: String,
    /// Whether the VM checks the variable's type, since the code is another file's or was compiled with another.
    pub is_imported: bool,
}

impl SharedVariable {
    /// Good until the module is reloaded.
    #[inline(always)]
    pub fn address(&self) -> *mut VmValue {
        self.storage.variables.get().wrapping_add(self.index as usize)
    }
}
