//! The two halves of a load: the job that builds a new domain, and the swap that puts it in the old one's place.

use super::CSharp;
use super::active_domain::ActiveDomain;
use super::carry_over::CarryOver;
use crate::csharp::compile::{BuildInputs, BuiltDomain, DiscoveredClass};
use crate::csharp::protocol::{ListStaticConstructors, RunStaticConstructor};
use crate::csharp::{domain, threads};
use crate::runtime::{
    Change, CodeSwap, CompileJob, CompiledUnit, LogLevel, Result, ScriptChange, ScriptDefinition, ScriptId,
    ScriptName, Source, SourceId, UnitCode,
};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Duration;

/// What a compile job hands to the swap.
struct PreparedDomain {
    built: BuiltDomain,
    files: BTreeMap<SourceId, Arc<Source>>,
    /// The thread that ran the job.
    job_thread: ThreadId,
}

/// All C# files are one unit, so any change builds a whole new domain.
pub fn compile_job(csharp: &CSharp, change: &Change) -> CompileJob {
    let mut files = csharp.files.borrow().clone();
    files.retain(|id, _| !change.removed.contains(id));
    files.extend(change.sources.iter().map(|source| (source.id, source.clone())));

    let mut changed_files: Vec<_> = change.sources.iter().map(|source| source.id).collect();
    changed_files.extend(&change.removed);

    let inputs = BuildInputs::gather(&csharp.services, csharp.clr, files.values());
    let shared = csharp.connection.shared().clone();
    // Without watching, the game's thread waits for the job, and running the JIT ahead would save it nothing.
    let pre_jit = csharp.services.is_watching();

    Box::new(move || {
        let job_thread = std::thread::current().id();
        let built = threads::with_full_stack(|| inputs.build_domain(&shared, pre_jit));
        let scripts = built.as_ref().map(script_names).unwrap_or_default();
        let code = built.map(|built| Box::new(PreparedDomain { built, files, job_thread }) as UnitCode);
        vec![CompiledUnit { files: changed_files, scripts, code }]
    })
}

fn script_names(built: &BuiltDomain) -> Vec<ScriptName> {
    built.classes.iter().map(|class| ScriptName { name: class.name.clone(), source: class.source }).collect()
}

/// Replaces the current domain with the one that a compile job has built.
pub struct DomainSwap<'a> {
    csharp: &'a CSharp,
    /// Set once there is an old domain whose state has yet to be carried over.
    carry_over: Option<CarryOver<'a>>,
    /// Whether the job ran on this thread, so that the engine has waited for it.
    was_compiled_here: bool,
    /// The compiler's warnings that the old code did not have.
    new_warnings: Vec<String>,
}

impl<'a> DomainSwap<'a> {
    pub fn new(csharp: &'a CSharp) -> Self {
        Self { csharp, carry_over: None, was_compiled_here: false, new_warnings: Vec::new() }
    }
}

impl CodeSwap for DomainSwap<'_> {
    fn apply(&mut self, code: UnitCode, scripts: &[ScriptId]) -> Result<Vec<ScriptChange>> {
        let csharp = self.csharp;
        let PreparedDomain { mut built, files, job_thread } =
            *code.downcast().expect("a compile job's result");
        self.was_compiled_here = job_thread == std::thread::current().id();

        let definitions = built.classes.iter().map(definition_of);
        let mut changes: Vec<_> = std::iter::zip(scripts, definitions)
            .map(|(script, definition)| ScriptChange::Defined(*script, definition))
            .collect();
        let warnings = std::mem::take(&mut built.warnings);
        let events = std::mem::take(&mut built.events);
        let new = Rc::new(ActiveDomain::new(built, scripts, csharp.connection.clone()));

        if let Ok(old) = csharp.domain() {
            changes.extend(retired_scripts(&old, &new));
            // This is the last thing that can fail, and it leaves the old domain as it was.
            self.carry_over = Some(CarryOver::begin(csharp, old, new.clone())?);
        }
        csharp.current.replace(Some(new));
        csharp.files.replace(files);
        for declaration in events {
            // A bad one fails again, with its line, when its static constructor runs.
            let _ = csharp.services.declare_event(&declaration);
        }
        self.new_warnings = warnings.added_since(&csharp.compiler_warnings.borrow());
        csharp.compiler_warnings.replace(warnings);
        Ok(changes)
    }

    /// The constructors that run here may have the engine attach a class that is new.
    fn finish(self: Box<Self>) -> Vec<ScriptChange> {
        /// An unload that has nothing in its way takes a tenth of this.
        const UNLOAD_TIMEOUT: Duration = Duration::from_millis(600);
        let is_reload = self.carry_over.is_some();
        if let Some(carry_over) = self.carry_over {
            let shared = self.csharp.connection.shared();
            shared.set_carrying_over(true);
            scopeguard::defer! { shared.set_carrying_over(false) }
            carry_over.finish();
        }
        if self.csharp.services.is_deterministic() {
            run_static_constructors(self.csharp);
        }
        for warning in &self.new_warnings {
            self.csharp.services.log(LogLevel::Warning, warning);
        }

        // An engine that waited for the compiler can wait for this too, and then hears at once if old code stays.
        if is_reload && self.was_compiled_here {
            self.csharp.services.in_engine(|| domain::wait_for_unloads(UNLOAD_TIMEOUT));
            self.csharp.log_warnings();
        }
        Vec::new()
    }
}

/// A class whose constructor fails also fails whoever uses it.
fn run_static_constructors(csharp: &CSharp) {
    let Ok(domain) = csharp.domain() else { return };
    for index in 0..domain.send(&ListStaticConstructors {}).unwrap_or_default() {
        if let Err(error) = csharp.services.callback(None, || domain.send(&RunStaticConstructor { index })) {
            csharp.services.report(&error.for_script());
        }
    }
}

fn definition_of(class: &DiscoveredClass) -> ScriptDefinition {
    ScriptDefinition {
        source: class.source,
        unattachable: class.is_static.then_some("it is a static class"),
        has_update: class.has_update,
        order: class.order,
    }
}

fn retired_scripts(old: &ActiveDomain, new: &ActiveDomain) -> Vec<ScriptChange> {
    const REASON: &str = "its class is gone, is abstract or no longer extends Entity";
    let lost = old.scripts.iter().filter(|(name, _)| !new.scripts.contains_key(*name));
    lost.map(|(_, script)| ScriptChange::Retired(*script, REASON)).collect()
}
