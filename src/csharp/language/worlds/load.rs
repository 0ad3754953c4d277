//! The three steps of loading a saved world.

use super::incoming::IncomingGraph;
use crate::csharp::language::CSharp;
use crate::csharp::language::active_domain::ActiveDomain;
use crate::csharp::protocol::{
    BeginLoad, EndLoad, FunctionNumber, InstallWorld, InstalledCoroutine, LoadedInstance, MakeDefaults,
};
use crate::runtime::{
    Error, Installed, LanguageToken, LogLevel, Result, SavedInstance, SavedState, Slot, Status, WorldLoad,
    WorldReader,
};
use bumpalo::Bump;
use std::rc::Rc;

struct Load<'a> {
    csharp: &'a CSharp,
    saved: &'a SavedState,
    /// `None` if no C# is loaded. Then the saved world has no instances of it.
    domain: Option<Rc<ActiveDomain>>,
    /// The objects that need their constructors, each with its slot if it is an instance.
    unfinished: Vec<Option<Slot>>,
    warnings: Vec<String>,
}

pub fn begin_load<'a>(
    csharp: &'a CSharp,
    saved: &'a SavedState,
    reader: &'a WorldReader<'a>,
) -> Result<Box<dyn WorldLoad + 'a>> {
    let domain = csharp.current.borrow().clone();
    if let Some(domain) = &domain {
        make_objects(csharp, domain, saved, reader)?;
    }
    Ok(Box::new(Load { csharp, saved, domain, unfinished: Vec::new(), warnings: Vec::new() }))
}

fn make_objects(
    csharp: &CSharp,
    domain: &ActiveDomain,
    saved: &SavedState,
    reader: &WorldReader,
) -> Result<()> {
    let mut roots = vec![saved.shared];
    roots.extend(saved.instances.iter().map(|instance| instance.state));
    roots.extend(saved.tasks.iter().map(|task| task.state));
    roots.extend(saved.functions.iter().map(|function| function.state));
    let arena = Bump::new();
    let graph = IncomingGraph::gather(reader, &arena, &roots)?;

    let describe = |&SavedInstance { slot, script, entity, .. }| {
        Ok(LoadedInstance { slot, class_index: domain.class_index(script)?, entity })
    };
    let instances: Vec<_> = saved.instances.iter().map(describe).collect::<Result<_>>()?;
    let request = BeginLoad {
        graph: graph.records(),
        instances: instances[..].into(),
        coroutine_count: saved.tasks.len() as u32,
    };

    // Static constructors and the methods by which keys are compared may run, so this has a time limit.
    csharp.services.callback(None, || domain.send(&request)).map_err(|mut error| {
        if matches!(error.status, Status::Argument | Status::Memory) {
            return Error::new(error.status, &error.message);
        }
        error.status = Status::Argument;
        error.about("C# cannot load the saved world")
    })
}

impl WorldLoad for Load<'_> {
    fn install(&mut self) -> Installed {
        let Some(domain) = &self.domain else { return self.nothing_installed("no C# is loaded") };
        self.csharp.stranded.borrow_mut().clear();
        self.csharp.forget_all_held_work();
        self.csharp.scripts_by_slot.borrow_mut().clear();
        for instance in &self.saved.instances {
            self.csharp.set_script_of(instance.slot, instance.script);
        }

        let installed = domain.send_and_read(&InstallWorld {}, |world| {
            self.unfinished = world.unfinished.get().iter().map(|slot| slot.get()).collect();
            self.warnings = world.warnings.to_strings();
            let token_of = |function: &FunctionNumber| function.found().map(FunctionNumber::token);
            Installed {
                tasks: world.coroutines.get().iter().map(token_or_loss).collect(),
                functions: world.functions.get().iter().map(token_of).collect(),
            }
        });
        // It fails only for lack of memory.
        installed.unwrap_or_else(|error| {
            self.warnings = vec![format!("all of it ({})", error.message)];
            self.nothing_installed(&error.message)
        })
    }

    fn finish(self: Box<Self>) {
        let Some(domain) = &self.domain else { return };
        let services = &self.csharp.services;
        let mut failures = Vec::new();
        for (index, slot) in (0..).zip(&self.unfinished) {
            let construct = || domain.send(&MakeDefaults { index });
            let outcome = match slot {
                Some(slot) => services.construct(*slot, construct),
                // The rest would most likely fail too, and each might take the whole time limit.
                None if failures.iter().any(|(slot, _): &(Option<Slot>, _)| slot.is_none()) => continue,
                None => services.callback(None, construct),
            };
            failures.extend(outcome.err().map(|error| (*slot, error.for_script())));
        }

        // The handlers may call scripts, so they wait until the constructors' doings have been undone.
        let _ = domain.send(&EndLoad {});
        for (slot, error) in failures {
            match slot {
                Some(slot) => services.fault(slot, error),
                None => services.report(&error.about("an object of the saved world lacks some defaults")),
            }
        }
        if !self.warnings.is_empty() {
            let names = self.warnings.join(", ");
            services
                .log(LogLevel::Warning, &format!("C# could not load these from the saved world: {names}"));
        }
    }
}

impl Load<'_> {
    fn nothing_installed(&self, cause: &str) -> Installed {
        Installed {
            tasks: vec![Err(cause.to_owned()); self.saved.tasks.len()],
            functions: vec![None; self.saved.functions.len()],
        }
    }
}

fn token_or_loss(coroutine: &InstalledCoroutine) -> Result<LanguageToken, String> {
    match coroutine.loss.get() {
        "" => Ok(coroutine.token),
        loss => Err(loss.to_owned()),
    }
}

impl Drop for Load<'_> {
    fn drop(&mut self) {
        if let Some(domain) = &self.domain {
            // This cannot fail, and does nothing the second time.
            let _ = domain.send(&EndLoad {});
        }
    }
}
