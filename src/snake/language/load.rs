//! Loading and removing a script. `reload` deals with one that has instances.

use super::Snake;
use super::modules::{LoadedFile, PlannedUnit};
use super::prepare::PreparedSource;
use crate::runtime::{
    CodeSwap, CompiledUnit, LogLevel, Result, ScriptChange, ScriptDefinition, ScriptId, Source, SourceId,
    UnitCode,
};
use crate::snake::vm::base::Owner;
use crate::snake::vm::loader::{PreparedScript, link_script};
use crate::snake::vm::state::{Script, ScriptVersion};
use foldhash::HashSet;
use std::rc::Rc;
use std::sync::Arc;

/// A file with imports has its error only once it is swapped in. The runtime then asks whether it is worth another try
/// whenever any file has changed.
pub fn compiled_unit(unit: PlannedUnit) -> CompiledUnit {
    let source = unit.source.clone();
    match unit {
        PlannedUnit { prepared: Err(error), ref needs, .. } if needs.is_empty() => {
            CompiledUnit::of_file::<PlannedUnit>(&source, Err(error))
        }
        _ => CompiledUnit::of_file(&source, Ok(unit)),
    }
}

/// Each file is swapped in by itself, after those that it imports.
pub struct SnakeSwap<'a> {
    snake: &'a Snake,
    /// The files that have compiled, and that could not be swapped in.
    refused: HashSet<SourceId>,
}

impl<'a> SnakeSwap<'a> {
    pub fn new(snake: &'a Snake) -> Self {
        Self { snake, refused: HashSet::default() }
    }
}

impl CodeSwap for SnakeSwap<'_> {
    fn apply(&mut self, code: UnitCode, scripts: &[ScriptId]) -> Result<Vec<ScriptChange>> {
        let mut unit = *code.downcast::<PlannedUnit>().expect("Snake prepared it");
        let (snake, file) = (self.snake, unit.source.id);
        let has_compiled = unit.prepared.is_ok();
        if let Some(error) = unit.refusal_for(|module| self.refused.contains(&module)) {
            if unit.is_unchanged {
                // Its old code fits the module's, which stays.
                self.refused.insert(file);
                return Ok(Vec::new());
            }
            unit.prepared = Err(error);
        }

        let PlannedUnit { source, prepared, imports, needs, is_unchanged } = unit;
        match prepared.and_then(|prepared| snake.load(scripts[0], source, prepared, &imports, is_unchanged)) {
            Ok(definition) => Ok(vec![ScriptChange::Defined(scripts[0], definition)]),
            Err(error) => {
                self.refused.extend(has_compiled.then_some(file));
                snake.note_failure(file, needs.sites());
                Err(error)
            }
        }
    }
}

impl Snake {
    fn load(
        &self,
        id: ScriptId,
        source: Arc<Source>,
        mut prepared: PreparedSource,
        imports: &[(String, Arc<Source>)],
        is_unchanged: bool,
    ) -> Result<ScriptDefinition> {
        if !is_unchanged {
            // These come first, since they may explain why a default fails.
            self.log_warnings(&prepared.warnings);
        }
        let program = &prepared.script.script.program;
        let definition = ScriptDefinition {
            source: source.id,
            unattachable: None,
            has_update: program.function_named("OnUpdate").is_some(),
            order: program.order.unwrap_or(0),
        };

        let imported_scripts = self.share_imports(imports)?;
        // A script whose file was gone for a while is still known if it has instances.
        let script = self.script_or_new(id);
        if !imports.is_empty() {
            self.vm.share_code(&script, false);
        }
        self.ready.forget_imports();

        let mut warnings = Vec::new();
        let is_new = !script.has_code();
        if !is_new {
            self.relinkable.with_newest(&script, |earlier| prepared.keep_prelude_of(earlier));
            warnings.extend(self.replace(&script, &prepared, &imported_scripts)?);
            warnings.extend(self.relinkable.update(&self.vm, &script, &prepared));
        } else {
            let version = self.link(&script, &prepared.script, &imported_scripts)?;
            self.vm.make_current(&script, version);
            self.scripts.borrow_mut().insert(id, script.clone());
        }
        self.relinkable.add(&script, prepared, source.clone());
        if is_new {
            self.place_breakpoints_of(&script);
        }

        if !is_unchanged {
            self.vm.services.accept_module(&source);
            self.failed.borrow_mut().remove(&source.id);
        }
        let imports = imports.iter().map(|(path, module)| (path.clone(), module.id)).collect();
        self.files.borrow_mut().insert(source.id, LoadedFile { script: id, source, imports });
        self.log_warnings(&warnings);
        Ok(definition)
    }

    pub(super) fn log_warnings(&self, warnings: &[impl ToString]) {
        for warning in warnings {
            self.vm.services.log(LogLevel::Warning, &warning.to_string());
        }
    }

    /// The file is gone. Attached instances keep their fields, and so their script, in case it comes back. A module goes
    /// on serving those that have imported it.
    pub(super) fn remove(&self, source: SourceId) {
        self.failed.borrow_mut().remove(&source);
        let Some(LoadedFile { script: id, .. }) = self.files.borrow_mut().remove(&source) else { return };
        let Ok(script) = self.script(id) else { return };
        if !script.is_module() {
            self.vm.instances.remove(Owner::Shared(id));
        }
        if !script.shares_code() && self.vm.instances.of(&script).is_empty() {
            self.scripts.borrow_mut().remove(&id);
            self.relinkable.forget(id);
        }
    }

    fn link(
        &self,
        script: &Script,
        prepared: &PreparedScript,
        imports: &[(String, ScriptId)],
    ) -> Result<Rc<ScriptVersion>> {
        link_script(&self.vm, script, prepared, imports)
            .map(Rc::new)
            .map_err(|fault| fault.into_error(&self.vm.services))
    }
}
