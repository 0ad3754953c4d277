//! Loading and removing a script. `reload` deals with one that has instances.

use super::Snake;
use super::prepare::PreparedSource;
use crate::runtime::{
    CodeSwap, LogLevel, Result, ScriptChange, ScriptDefinition, ScriptId, SourceId, UnitCode,
};
use crate::snake::vm::base::Owner;
use crate::snake::vm::loader::{PreparedScript, link_script};
use crate::snake::vm::state::{Script, ScriptVersion};
use std::rc::Rc;

/// Each file is swapped in by itself, and needs nothing done afterwards.
pub struct SnakeSwap<'a>(pub &'a Snake);

impl CodeSwap for SnakeSwap<'_> {
    fn apply(&mut self, code: UnitCode, scripts: &[ScriptId]) -> Result<Vec<ScriptChange>> {
        let (source, prepared) = *code.downcast::<(SourceId, PreparedSource)>().expect("Snake prepared it");
        let program = &prepared.script.script.program;
        let has_update = program.function_named("OnUpdate").is_some();
        let order = program.order.unwrap_or(0);
        self.0.load(scripts[0], source, prepared)?;
        Ok(vec![ScriptChange::Defined(
            scripts[0],
            ScriptDefinition { source, unattachable: None, has_update, order },
        )])
    }
}

impl Snake {
    fn load(&self, id: ScriptId, source: SourceId, prepared: PreparedSource) -> Result<()> {
        // These come first, since they may explain why a default fails.
        self.log_warnings(&prepared.warnings);

        // A script whose file was gone for a while is still known if it has instances.
        let mut warnings = Vec::new();
        let script = if let Ok(script) = self.script(id) {
            warnings.extend(self.replace(&script, &prepared.script)?);
            warnings.extend(self.relinkable.update(&self.vm, &script, &prepared));
            script
        } else {
            let script = Rc::new(Script::new(id));
            let version = self.link(&script, &prepared.script)?;
            self.vm.make_current(&script, version);
            self.scripts.borrow_mut().insert(id, script.clone());
            script
        };
        self.relinkable.add(&script, prepared);
        self.sources.borrow_mut().insert(source, id);
        self.log_warnings(&warnings);
        Ok(())
    }

    pub(super) fn log_warnings(&self, warnings: &[String]) {
        for warning in warnings {
            self.vm.services.log(LogLevel::Warning, warning);
        }
    }

    /// The file is gone. Attached instances keep their fields, and so their script, in case it comes back.
    pub(super) fn remove(&self, source: SourceId) {
        let Some(id) = self.sources.borrow_mut().remove(&source) else { return };
        self.vm.instances.remove(Owner::Shared(id));
        if self.script(id).is_ok_and(|script| self.vm.instances.of(&script).is_empty()) {
            self.scripts.borrow_mut().remove(&id);
            self.relinkable.forget(id);
        }
    }

    pub(super) fn link(&self, script: &Script, prepared: &PreparedScript) -> Result<Rc<ScriptVersion>> {
        link_script(&self.vm, script, prepared)
            .map(Rc::new)
            .map_err(|fault| fault.into_error(&self.vm.services))
    }
}
