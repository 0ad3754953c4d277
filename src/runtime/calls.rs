//! Reaching into an instance: its methods and its fields.

use super::runaways::Entry;
use super::{
    Entity, Error, FieldInfo, NO_ENTITY, NO_SLOT, Result, Runtime, ScriptId, Slot, Symbol, Value, Values,
};

impl Runtime {
    /// Runs a method as a callback of its own, if the instance has it, and drops its results.
    pub(super) fn notify(&self, slot: Slot, method: Symbol, args: &[Value]) -> Result<()> {
        self.callback(slot, || self.run_if_defined(slot, method, args))
    }

    pub(super) fn run_if_defined(&self, slot: Slot, method: Symbol, args: &[Value]) -> Result<()> {
        let info = self.instance(slot);
        let language = self.language(info.language);
        if !language.has_method(self, slot, method) {
            return Ok(());
        }
        let _timer = self.time_script(info.script, 1);
        language.call_method(self, slot, method, args, &mut self.scratch())
    }

    /// For the engine: calls the method on the first of the entity's scripts that has it.
    pub fn call_method(&self, entity: Entity, method: &str, args: &[Value], out: &mut Values) -> Result<()> {
        self.with_symbol(method, |method| {
            let slot = self.callback(NO_SLOT, || self.receiver(entity, method))?;
            self.enter_instance(slot, Entry::Method(method), || self.run_method(slot, method, args, out))
        })
    }

    /// For a script's `call`: the same, but within the caller's time limit. The callee's error is the caller's,
    /// and keeps its status and its place; one with no place needs the caller's.
    pub fn call_method_from_script(
        &self,
        entity: Entity,
        method: &str,
        args: &[Value],
        out: &mut Values,
    ) -> Result<()> {
        let called = self.with_symbol(method, |method| {
            let slot = self.receiver(entity, method)?;
            self.direct_call(slot, || self.run_method(slot, method, args, out))
        });
        called.map_err(Error::for_script)
    }

    fn receiver(&self, entity: Entity, method: Symbol) -> Result<Slot> {
        let name = || self.symbol_name(method);
        let mut disabled = None;
        for slot in self.instances_of(entity) {
            let info = self.instance(slot);
            // Looking for a method can run script code, which may be just what ran away.
            let has_method = || {
                self.bar(info.script, Entry::Method(method)).is_some()
                    || self.language(info.language).has_method(self, slot, method)
            };
            if self.is_attached(slot) && has_method() {
                if self.ensure_created(slot) {
                    return Ok(slot);
                }
                disabled = disabled.or(self.is_attached(slot).then_some(slot));
            }
        }
        Err(Error::not_found(match disabled {
            Some(slot) => {
                let script = self.script(self.instance(slot).script).name;
                format!(
                    "cannot call '{}' on entity {entity}: its script '{script}' is disabled by an error",
                    name()
                )
            }
            None if entity == NO_ENTITY => format!("cannot call '{}' on no entity", name()),
            None => format!("no script on entity {entity} has a method '{}'", name()),
        }))
    }

    fn run_method(&self, slot: Slot, method: Symbol, args: &[Value], out: &mut Values) -> Result<()> {
        let info = self.instance(slot);
        let _timer = self.time_script(info.script, 1);
        let called = self.language(info.language).call_method(self, slot, method, args, out);
        called.map_err(|error| self.blame(slot, error))
    }

    /// Appends the field's value.
    pub fn get_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        let language = self.language(self.instance(slot).language);
        self.callback(slot, || language.get_field(self, slot, name, out))
            .map_err(|error| self.blame(slot, error))
    }

    pub fn set_field(&self, slot: Slot, name: &str, value: Value) -> Result<()> {
        // A saved value that did not fit gives way to a new one.
        self.edit_instance(slot, |instance| {
            instance.unknown_fields.as_mut().map(|kept| kept.shift_remove(name))
        });
        let language = self.language(self.instance(slot).language);
        self.callback(slot, || language.set_field(self, slot, name, value))
            .map_err(|error| self.blame(slot, error))
    }

    pub fn fields(&self, script: ScriptId) -> Result<Vec<FieldInfo>> {
        let language = self.language(self.scripts.borrow()[script].language);
        self.callback(NO_SLOT, || language.fields(self, script))
    }
}
