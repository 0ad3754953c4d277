//! The scripts that share code, and the variables of modules.
//!
//! Through a module's variables, one script's functions and objects can reach another, and its frames can be on the
//! other's stacks. So such scripts are kept for good, and a reload of one concerns the compiled code of all.

use super::Vm;
use crate::runtime::{Error, NO_ENTITY, ScriptId};
use crate::snake::vm::base::{Owner, VmResult, fail};
use crate::snake::vm::code::SharedVariable;
use crate::snake::vm::state::{GlobalVariable, Instance, Script};
use crate::snake::vm::values::VmValue;
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// Gives one variable of a module its default, which may run the module's code.
pub type DefaultGiver = fn(&Vm, &Instance, &GlobalVariable) -> Result<(), Error>;

#[derive(Default)]
pub struct Modules {
    sharing: RefCell<HashMap<ScriptId, Rc<Script>>>,
    /// No function of those has ever had more registers than this.
    largest_frame: Cell<usize>,
    /// Whoever loads scripts sets this, since the VM does not know how defaults are given.
    pub give_default: Cell<Option<DefaultGiver>>,
    /// The variables whose defaults are being computed, the outermost first.
    initializing: RefCell<Vec<(ScriptId, u32)>>,
}

impl Modules {
    /// One of the scripts that share code.
    pub fn script(&self, id: ScriptId) -> Option<Rc<Script>> {
        self.sharing.borrow().get(&id).cloned()
    }

    pub fn scripts(&self) -> Vec<Rc<Script>> {
        self.sharing.borrow().values().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.sharing.borrow().is_empty()
    }

    pub fn is_initializing(&self, script: ScriptId, variable: u32) -> bool {
        self.initializing.borrow().contains(&(script, variable))
    }

    /// Runs what computes the default of a module's variable.
    pub fn initializing<R>(&self, script: ScriptId, variable: u32, compute: impl FnOnce() -> R) -> R {
        self.initializing.borrow_mut().push((script, variable));
        scopeguard::defer! { self.initializing.borrow_mut().pop(); }
        compute()
    }
}

impl Vm {
    /// From now on the script's code may be anywhere. A module gets its variables, which have no values yet.
    pub fn share_code(&self, script: &Rc<Script>, is_module: bool) {
        script.begin_sharing(is_module);
        self.modules.sharing.borrow_mut().insert(script.id, script.clone());
        self.note_frames_of(script);

        let owner = Owner::Shared(script.id);
        if is_module && self.instances.get(owner).is_none() {
            self.instances.add(owner, script.clone(), NO_ENTITY);
        }
    }

    /// Must be called when the script has got more code.
    pub fn note_frames_of(&self, script: &Script) {
        if script.shares_code() {
            self.modules.largest_frame.update(|largest| largest.max(script.largest_frame()));
        }
    }

    /// No function that may be on a stack of this script has more registers than this.
    pub fn largest_frame_for(&self, script: &Script) -> usize {
        script.largest_frame().max(if script.shares_code() { self.modules.largest_frame.get() } else { 0 })
    }

    /// The value of a module's variable, which gets its default first if it has none. That may run scripts.
    pub fn shared_value(&self, variable: &SharedVariable) -> VmResult<VmValue> {
        let instance = self.instance_of_module(variable);
        if instance.get(variable.index).is_none() {
            let version = instance.script.has_code().then(|| instance.script.current());
            let Some(declared) = version.as_ref().and_then(|version| version.variable(&variable.name)) else {
                fail!(
                    "the module {} has no variable '{}' now",
                    self.module_name(instance.script.id),
                    variable.name
                );
            };
            self.check_for_cycle((instance.script.id, variable.index))?;

            let give_default =
                self.modules.give_default.get().expect("it is set before any script is loaded");
            self.services.direct_call(None, || give_default(self, &instance, declared))?;
        }
        Ok(instance.get(variable.index))
    }

    pub fn set_shared_value(&self, variable: &SharedVariable, mut value: VmValue) -> VmResult<()> {
        let instance = self.instance_of_module(variable);
        // Its default may have effects, and a reload asks whether it still holds that.
        if variable.is_imported || !self.modules.is_initializing(instance.script.id, variable.index) {
            self.shared_value(variable)?;
        }
        if variable.is_imported
            && let Some(declared) = instance.script.current().variable(&variable.name)
        {
            if declared.global.constant {
                fail!("'{}' is a constant, and cannot be changed", variable.name);
            }
            if let Some(ty) = &declared.check {
                let Some(admitted) = ty.admit(value) else {
                    fail!("{}", ty.refusal(&format!("'{}'", variable.name), value))
                };
                value = admitted;
            }
        }
        instance.set(&self.memory.heap, variable.index, value);
        Ok(())
    }

    fn instance_of_module(&self, variable: &SharedVariable) -> Rc<Instance> {
        self.instances
            .get(Owner::Shared(variable.storage.script))
            .expect("a module has its instance for good")
    }

    fn module_name(&self, script: ScriptId) -> String {
        format!("{:?}", &*self.services.script(script).name)
    }

    fn check_for_cycle(&self, wanted: (ScriptId, u32)) -> VmResult<()> {
        let initializing = self.modules.initializing.borrow();
        let Some(first) = initializing.iter().position(|&other| other == wanted) else { return Ok(()) };
        let describe = |&(script, index): &(ScriptId, u32)| {
            let name = self
                .modules
                .script(script)
                .and_then(|script| script.with_variable(index, |variable| variable.global.name.clone()));
            format!("{}.{}", self.services.script(script).name, name.unwrap_or_default())
        };
        let cycle: Vec<_> = initializing[first..].iter().chain([&wanted]).map(describe).collect();
        fail!("the defaults of these variables need each other in a cycle: {}", cycle.join(" -> "))
    }
}
