//! Evaluating code in an instance, for a console. The code becomes a function of the instance's script that has no name.

use super::Snake;
use super::calls::push_result;
use super::prepare::bind;
use crate::runtime::{EVALUATED_FILE, Result, ScriptId, Source, Values};
use crate::snake::bytecode::{Atom, Instruction};
use crate::snake::driver::{
    CompiledConsole, CompiledScript, EngineNames, ModuleGraph, compile_console, find_imports,
};
use crate::snake::vm::interpreter::call_to_end;
use crate::snake::vm::loader::{LinkPlan, link_by_plan};
use crate::snake::vm::state::{Instance, Script, ScriptVersion};
use crate::snake::vm::values::tag;
use foldhash::HashMap;
use std::rc::Rc;

/// Code that has closures is kept while they live. To find out whether they do takes a walk of the heap, so that is done
/// only for this many versions at once.
const VERSIONS_PER_WALK: usize = 32;

/// A console's code that has been linked for a script.
pub struct ConsoleCode {
    pub version: Rc<ScriptVersion>,
    /// The index of the function that is the code.
    pub entry: usize,
    /// Whether it ends in an expression.
    pub has_value: bool,
    /// Whether it names each of the locals that it may.
    pub uses_local: Vec<bool>,
}

impl Snake {
    /// Its function takes a box for each of `locals`, which hide the script's names.
    pub(super) fn link_console_code(
        &self,
        script: &Script,
        code: &str,
        locals: &[&str],
    ) -> Result<ConsoleCode> {
        let vm = &self.vm;
        let api = vm.services.api();
        let (prepared, entry, has_value) = vm.services.in_engine(|| -> Result<_> {
            let (mut graph, names) = (self.running_files(script.id), EngineNames::from(&*api));
            graph.read_interfaces(Some(&names));
            let CompiledConsole { mut program, entry, has_value } =
                compile_console(EVALUATED_FILE, code, locals, &graph, &names)?;
            program.stack_size = Some(script.stack_size() as u32);
            let compiled = CompiledScript { program, constants: Default::default(), warnings: Vec::new() };
            Ok((bind(&api, compiled, EVALUATED_FILE)?, entry, has_value))
        })?;

        let plan = LinkPlan {
            checks_stores: true,
            borrows_classes: true,
            ..LinkPlan::new(script, &prepared.script)
        };
        let linked = link_by_plan(vm, script, &prepared.script, &script.current().imports, plan);
        let linked = linked.map_err(|fault| fault.into_error(&vm.services))?;

        let instructions = &prepared.script.script.program.functions[entry].code;
        let is_used = |local| {
            instructions.iter().flat_map(Instruction::read_atoms).any(|atom| atom == Atom::Local(local))
        };
        Ok(ConsoleCode {
            // A reload matches no closure of a console's.
            version: Rc::new(ScriptVersion { closures: Vec::new(), ..linked }),
            entry,
            has_value,
            uses_local: (0..locals.len() as u32).map(is_used).collect(),
        })
    }

    /// Appends the value of the expression that the code ends in, or what it returns unless that is null.
    pub(super) fn evaluate_in(&self, instance: &Instance, code: &str, out: &mut Values) -> Result<()> {
        let (vm, script) = (&self.vm, &instance.script);
        let ConsoleCode { version, entry, has_value, .. } = self.link_console_code(script, code, &[])?;
        let versions_before = script.old_versions().len();
        let outcome = script.with_console_code(&vm.classes, version, entry, |function| {
            vm.note_frames_of(script);
            // SAFETY: no value is kept here.
            let result = unsafe { call_to_end(vm, instance, function.into(), &[]) }?;
            if !has_value && result.is(tag::NULL) {
                return Ok(());
            }
            push_result(vm, instance.owner, function, result, out)
        });

        if script.old_versions().len() / VERSIONS_PER_WALK > versions_before / VERSIONS_PER_WALK {
            self.drop_unused_code(script);
        }
        outcome
    }

    /// The versions in use of the script's file, which comes first, and of all that it imports.
    fn running_files(&self, script: ScriptId) -> ModuleGraph {
        let mut scripts = HashMap::default();
        let first = self.relinkable.file_of(script).expect("it has an instance, and so code");
        scripts.insert(first.id, script);

        let mut find = |asker: &Source, path: &str| {
            let version = self.script(scripts[&asker.id]).ok()?.current();
            let &(_, module) = version.imports.iter().find(|(import, _)| import == path)?;
            let file = self.relinkable.file_of(module)?;
            scripts.insert(file.id, module);
            Some(file)
        };
        let mut graph = ModuleGraph::with_cache(self.interfaces.borrow().clone());
        graph.add_all([first], |asker| {
            find_imports(asker, |path| find(asker, path).ok_or_else(|| format!("{path:?} is not loaded")))
        });
        graph
    }
}
