//! What the engine can do with instances, functions, messages and tasks.

use super::Runtime;
use crate::runtime::base::{
    Callable, Entity, Error, Holder, InstanceId, NO_ENTITY, Result, ScriptId, TaskId,
};
use crate::runtime::kernel::{
    InstanceState, TaskInfo, calls, fields, functions, lifecycle, messages, saves, switches, tasks,
};
use crate::runtime::registry::Symbol;
use crate::runtime::values::{Value, Values};
use crate::runtime::world::TaskState;

/// One of the scripts on an entity.
pub struct Attachment {
    pub script: ScriptId,
    pub is_live: bool,
    pub is_switched_on: bool,
}

/// On whose behalf script code is running.
pub struct Caller {
    pub entity: Entity,
    pub script: Option<ScriptId>,
    pub task: Option<TaskId>,
}

/// Instances. An `InstanceId` may be passed back only within the call from the engine that gave it.
impl Runtime {
    /// Makes an instance with its default fields, or with those that were kept for it from a saved scene.
    pub fn attach(&self, entity: Entity, script: ScriptId) -> Result<InstanceId> {
        saves::attach(&self.kernel, entity, script)
    }

    /// The instance of the script with this name on an entity. That of a retired script is found too.
    pub fn find_instance(&self, entity: Entity, script: &str) -> Result<InstanceId> {
        lifecycle::find(&self.kernel, entity, script)
    }

    /// The scripts on an entity, in attach order.
    pub fn attachments(&self, entity: Entity) -> Vec<Attachment> {
        let instances = &self.kernel.world.instances;
        let describe = |id| Attachment {
            script: instances.info(id).script,
            is_live: instances.is_live(id),
            is_switched_on: instances.is_switched_on(id),
        };
        instances.on_entity(entity).into_iter().map(describe).collect()
    }

    /// Detaches the script with this name, or forgets it if it is a saved one that waits to be attached.
    pub fn detach_named(&self, entity: Entity, script: &str) -> Result<()> {
        let waiting = self.kernel.world.unrestored.take(entity, |name| name == script);
        match self.find_instance(entity, script) {
            Ok(instance) => self.detach(instance),
            Err(error) if waiting.is_none() => return Err(error),
            Err(_) => {}
        }
        Ok(())
    }

    /// Runs `OnDestroy` and removes the instance, even while it is running.
    pub fn detach(&self, instance: InstanceId) {
        lifecycle::detach(&self.kernel, instance);
    }

    /// Detaches all of an entity's scripts, and forgets what was kept for it from a saved scene.
    pub fn detach_all(&self, entity: Entity) {
        let world = &self.kernel.world;
        lifecycle::detach_each(&self.kernel, &world.instances.on_entity(entity));
        world.unrestored.forget(entity);
    }

    /// With no script's name, it switches all of the entity's scripts.
    pub fn set_enabled(&self, entity: Entity, script: Option<&str>, is_enabled: bool) -> Result<()> {
        switches::set_enabled_on(&self.kernel, entity, script, is_enabled)
    }

    pub fn state_on(&self, entity: Entity, script: Option<&str>) -> Result<InstanceState> {
        switches::state_on(&self.kernel, entity, script)
    }

    /// One that cannot be revived does not keep the entity's others from it.
    pub fn revive(&self, entity: Entity, script: Option<&str>) -> Result<()> {
        let instances = switches::select(&self.kernel, entity, script)?;
        let errors =
            instances.into_iter().filter_map(|instance| switches::revive(&self.kernel, instance).err());
        Error::collect(errors)
    }

    /// The innermost script code that is running. A task counts only for its own code.
    pub fn caller(&self) -> Caller {
        let kernel = &*self.kernel;
        let instance = kernel.current_instance().map(|instance| kernel.world.instances.info(instance));
        let task = kernel.execution.current_task().filter(|_| kernel.execution.is_in_task());
        let script_of_task = || kernel.world.tasks.with(task?, |task| task.script)?;
        Caller {
            entity: instance.map_or(NO_ENTITY, |info| info.entity),
            script: instance.map(|info| info.script).or_else(script_of_task),
            task,
        }
    }

    /// Appends the value of a field, or of the part of one that a path leads to.
    pub fn get_field(&self, instance: InstanceId, name: &str, out: &mut Values) -> Result<()> {
        fields::get(&self.kernel, instance, name, out)
    }

    pub fn set_field(&self, instance: InstanceId, name: &str, value: Value) -> Result<()> {
        fields::set(&self.kernel, instance, name, value)
    }

    pub fn remove_item(&self, instance: InstanceId, path: &str) -> Result<()> {
        fields::remove(&self.kernel, instance, path)
    }

    /// Appends the code's values.
    pub fn evaluate(&self, instance: InstanceId, code: &str, out: &mut Values) -> Result<()> {
        fields::evaluate(&self.kernel, instance, code, out)
    }

    pub fn save_entities(&self, entities: &[Entity]) -> Result<String> {
        saves::save_entities(&self.kernel, entities)
    }

    pub fn restore_entities(&self, entities: &[Entity], bytes: &[u8]) -> Result<()> {
        saves::restore_entities(&self.kernel, entities, bytes)
    }

    pub fn save_entity(&self, entity: Entity) -> Result<String> {
        saves::save_entity(&self.kernel, entity)
    }

    pub fn restore_entity(&self, entity: Entity, bytes: &[u8]) -> Result<()> {
        saves::restore_entity(&self.kernel, entity, bytes)
    }

    /// Calls the method on the first of the entity's scripts that has it, and appends its results.
    #[inline]
    pub fn call_method(&self, entity: Entity, method: &str, args: &[Value], out: &mut Values) -> Result<()> {
        self.kernel.symbols.with_symbol(method, |method| self.invoke_method(entity, method, args, out))
    }

    /// The same with no lookup of the name.
    #[inline]
    pub fn invoke_method(
        &self,
        entity: Entity,
        method: Symbol,
        args: &[Value],
        out: &mut Values,
    ) -> Result<()> {
        saves::retry_due(&self.kernel);
        calls::call_from_engine(&self.kernel, entity, method, args, out)
    }

    /// A symbol that is good for the life of the runtime.
    pub fn method_named(&self, name: &str) -> Symbol {
        self.kernel.symbols.intern(name)
    }

    /// The symbol of a name that has been defined or used before.
    #[inline(always)]
    pub fn known_method(&self, name: &[u8]) -> Option<Symbol> {
        self.kernel.symbols.find(name)
    }

    /// The symbol that has this `Symbol::index`, if there is one.
    #[inline]
    pub fn method_at(&self, index: usize) -> Option<Symbol> {
        self.kernel.symbols.at(index)
    }

    /// Queues a message for the entity's scripts.
    #[inline]
    pub fn send(&self, entity: Entity, method: &str, args: &[Value]) -> Result<()> {
        messages::send(&self.kernel, entity, method, args)
    }

    /// Queues a message for every instance.
    #[inline(always)]
    pub fn send_known(&self, entity: Entity, method: Symbol, args: &[Value]) -> Result<()> {
        messages::send_known(&self.kernel, entity, method, args)
    }

    pub fn broadcast(&self, method: &str, args: &[Value]) -> Result<()> {
        messages::broadcast(&self.kernel, method, args)
    }
}

/// Functions.
impl Runtime {
    /// A handle for `Script.Function` or a global's name, which the caller must release. It follows reloads.
    pub fn resolve(&self, name: &str) -> Result<Callable> {
        functions::resolve(&self.kernel, name)
    }

    /// The same, but the runtime holds it: for calls by name.
    pub fn function_named(&self, name: &str) -> Result<Callable> {
        functions::resolve_cached(&self.kernel, name)
    }

    /// Calls the function, and appends its results.
    pub fn invoke(&self, function: Callable, args: &[Value], out: &mut Values) -> Result<()> {
        saves::retry_due(&self.kernel);
        functions::invoke_from_engine(&self.kernel, function, args, out)
    }

    pub fn retain_function(&self, function: Callable) -> Result<()> {
        self.kernel.world.callables.retain(function, Holder::Engine)
    }

    pub fn release_function(&self, function: Callable) -> Result<()> {
        self.kernel.world.callables.release(function, Holder::Engine)
    }
}

/// Tasks.
impl Runtime {
    /// Starts the function as a task. Priority 0 is the script's own.
    pub fn start_task(&self, function: Callable, args: &[Value], priority: u32) -> Result<TaskId> {
        functions::start_as_task(&self.kernel, function, args, priority)
    }

    pub fn set_task_paused(&self, task: TaskId, is_paused: bool) -> Result<()> {
        tasks::set_paused(&self.kernel, task, is_paused)
    }

    pub fn stop_task(&self, task: TaskId) -> Result<()> {
        tasks::stop(&self.kernel, task)
    }

    pub fn set_task_priority(&self, task: TaskId, priority: u32) -> Result<()> {
        tasks::set_priority(&self.kernel, task, priority)
    }

    pub fn task_state(&self, task: TaskId) -> Result<TaskState> {
        self.kernel.world.tasks.state(task)
    }

    /// The tasks that have not ended, oldest first.
    pub fn list_tasks(&self) -> Vec<TaskInfo> {
        tasks::list(&self.kernel)
    }

    /// The busiest state of any task: ready before waiting before paused. `None` if there are no tasks.
    pub fn busiest_task_state(&self) -> Option<TaskState> {
        self.kernel.world.tasks.busiest_state()
    }

    /// The code of the last task that ended the program.
    pub fn exit_code(&self) -> Option<i64> {
        self.kernel.world.exit_code.get()
    }

    /// All the fuel that scripts have spent: a measure of their work that does not depend on the machine.
    pub fn fuel_spent(&self) -> u64 {
        self.kernel.execution.control().fuel_spent()
    }
}
