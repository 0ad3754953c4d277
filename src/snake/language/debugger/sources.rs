//! Tells the VM what its code was made from, and which lines of that have breakpoints.

use crate::runtime::{DeclaredValue, EVALUATED_FILE};
use crate::snake::bytecode::{Function, LocalStorage};
use crate::snake::language::Snake;
use crate::snake::language::prepare::{PreparedSource, declared_value};
use crate::snake::language::schema::engine_constant;
use crate::snake::vm::code::{SourceMap, VmFunction};
use crate::snake::vm::loader::{VersionSource, map_to_source};
use crate::snake::vm::machine::SourceMapper;
use crate::snake::vm::state::{Script, ScriptVersion};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

impl SourceMapper for Snake {
    fn map_to_source(&self, function: &VmFunction) -> Option<SourceMap> {
        if function.file.as_deref() == Some(EVALUATED_FILE) {
            return None;
        }
        let script = self.script(function.cell().script).ok()?;
        let version = self.relinkable.version_with(script.id, function.module())?;
        self.relinkable.with_source(script.id, &version, |source, code| {
            self.map_function(&script, &version, source, &|index| code.function(index), function)
        })
    }
}

impl Snake {
    fn map_function(
        &self,
        script: &Script,
        version: &ScriptVersion,
        source: &PreparedSource,
        bytecode: &dyn Fn(usize) -> Function,
        function: &VmFunction,
    ) -> Option<SourceMap> {
        let folded_value = &|storage: &LocalStorage| self.folded_value(source, storage);
        let (prepared, targets) = (&source.script, &source.targets);
        map_to_source(
            &self.vm,
            VersionSource { script, version, prepared, targets, bytecode, folded_value },
            function,
        )
    }

    fn folded_value(&self, source: &PreparedSource, storage: &LocalStorage) -> Option<DeclaredValue> {
        match storage {
            LocalStorage::Constant(constant) => Some(declared_value(constant)),
            LocalStorage::HostConstant(name) => match source.constants.find(name) {
                Some((_, constant)) => Some(declared_value(constant)),
                None => engine_constant(&self.vm.api.borrow(), name).map(|(value, _)| value),
            },
            LocalStorage::Local(_) | LocalStorage::Box(_) => None,
        }
    }

    /// A reload has just made this the script's newest version. Its defaults run before it is known whether it is kept, and
    /// so before `relinkable` has it.
    pub(in crate::snake::language) fn trace_reloaded_code(&self, script: &Script, source: &PreparedSource) {
        if !self.vm.tracer.is_on() {
            return;
        }
        let (version, program) = (script.current(), &source.script.script.program);
        let bytecode = |index: usize| program.functions[index].clone();
        for function in version.functions().filter(|function| function.file.is_some()) {
            if let Some(map) = self.map_function(script, &version, source, &bytecode, function) {
                function.source_map.get_or_init(|| Box::new(map));
            }
        }
        self.place_breakpoints_of(script);
    }

    /// The script has another newest version.
    pub(in crate::snake::language) fn place_breakpoints_of(&self, script: &Script) {
        if self.vm.tracer.is_on() && script.has_code() {
            files_of(&script.current()).iter().for_each(|file| self.place_breakpoints_in(file));
        }
    }

    /// The client's lines are those of the newest version. Older code stops at the lines that have the same numbers.
    pub(super) fn place_breakpoints_in(&self, file: &str) {
        let mut lines = BTreeSet::new();
        let mut is_own_file = false;
        if self.vm.services.has_breakpoints_in(file) {
            for version in self.newest_versions() {
                let functions = version.module.functions.iter();
                for function in functions.filter(|function| function.file.as_deref() == Some(file)) {
                    is_own_file = true;
                    lines.extend(self.vm.source_map(function).into_iter().flat_map(SourceMap::lines));
                }
            }
        }

        let mut placed = Vec::new();
        if is_own_file {
            placed = self.vm.services.place_breakpoints(file, &Vec::from_iter(lines));
            placed.sort_unstable();
        }
        self.vm.tracer.breakpoints_of(file).replace(placed);
        self.forget_breakpoints_of(|function| function.file.as_deref() == Some(file));
    }

    pub(super) fn forget_breakpoints_of(&self, is_affected: impl Fn(&VmFunction) -> bool) {
        for script in self.scripts.borrow().values() {
            script.visit_functions(|function| {
                if is_affected(function) {
                    function.forget_breakpoints();
                }
            });
        }
    }

    fn newest_versions(&self) -> Vec<Rc<ScriptVersion>> {
        let scripts = self.scripts.borrow();
        scripts.values().filter(|script| script.has_code()).map(|script| script.current()).collect()
    }

    /// The files that there is code from. A compiled file names those that it was compiled from.
    pub(super) fn files_with_code(&self) -> BTreeSet<Arc<str>> {
        self.newest_versions().iter().flat_map(|version| files_of(version)).collect()
    }
}

fn files_of(version: &ScriptVersion) -> BTreeSet<Arc<str>> {
    version.module.functions.iter().filter_map(|function| function.file.clone()).collect()
}
