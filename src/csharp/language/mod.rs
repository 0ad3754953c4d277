//! C# as the runtime sees it. Nearly every method of [`Language`] becomes one request to the current domain.

mod active_domain;
mod calls;
mod carry_over;
mod console;
mod frames;
mod objects;
mod paths;
mod posted_work;
mod saves;
mod schema;
mod snapshots;
mod state;
mod swap;
mod tools;
mod worlds;

use super::clr::Clr;
use super::compile::{self, BuildInputs, Warnings};
use super::domain;
use super::interop::Connection;
use super::options::{CSharpOptions, Defines};
use super::protocol::{self, CoroutineDescription, FunctionNumber, HasPlainReply, ResumeOutcome};
use crate::runtime::{
    Api, CallList, Change, CodeSwap, CompileJob, Declared, Entity, Error, FieldPath, Language, LanguageState,
    LanguageToken, LanguageTools, LogLevel, Misfit, MisfitKind, NewTask, PathEdit, Result, RosterCall,
    SavedGraph, Schema, ScriptId, Services, SliceEnd, Slot, Source, SourceId, Status, Symbol, Value, Values,
};
use active_domain::ActiveDomain;
use carry_over::{Outgoing, StrandedInstance};
use foldhash::HashMap;
use posted_work::PostedWork;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};
use swap::DomainSwap;

pub struct CSharp {
    services: Services,
    clr: &'static dyn Clr,
    connection: Rc<Connection>,
    /// The files that the current domain was built from.
    files: RefCell<BTreeMap<SourceId, Arc<Source>>>,
    current: RefCell<Option<Rc<ActiveDomain>>>,
    /// The compiler's warnings about the current domain, which have all been logged.
    compiler_warnings: RefCell<Warnings>,
    /// As they were at the last call of `declare`.
    defines: RefCell<Defines>,
    /// The script of the instance in each slot.
    scripts_by_slot: RefCell<Vec<Option<ScriptId>>>,
    /// The instances that have no object in the current domain.
    stranded: RefCell<HashMap<Slot, StrandedInstance>>,
    /// The domain that a reload has yet to accept, while its static constructors run.
    incoming: RefCell<Option<Rc<ActiveDomain>>>,
    /// The domain that a reload is leaving, for as long as it has the instances' fields.
    outgoing: RefCell<Option<Outgoing>>,
    /// For each delegate, how many releases are owed to a domain that a reload has refused.
    abandoned_holds: RefCell<HashMap<LanguageToken, usize>>,
    posted_work: PostedWork,
}

impl CSharp {
    pub fn new(services: Services, clr: &'static dyn Clr) -> Self {
        if !compile::has_weaver() {
            let warning = "this Plait was built without Mono.Cecil, so a C# script can hang or end the game";
            services.log(LogLevel::Warning, warning);
        }
        Self {
            connection: Rc::new(Connection::new(services.clone())),
            services,
            clr,
            files: RefCell::default(),
            current: RefCell::default(),
            compiler_warnings: RefCell::default(),
            defines: RefCell::default(),
            scripts_by_slot: RefCell::default(),
            stranded: RefCell::default(),
            incoming: RefCell::default(),
            outgoing: RefCell::default(),
            abandoned_holds: RefCell::default(),
            posted_work: PostedWork::default(),
        }
    }

    fn domain(&self) -> Result<Rc<ActiveDomain>> {
        self.current.borrow().clone().ok_or_else(|| Error::not_found("no C# is loaded"))
    }

    /// The domain that has an instance's object. A stranded instance has none.
    fn domain_of(&self, slot: Slot) -> Result<Rc<ActiveDomain>> {
        if self.stranded.borrow().contains_key(&slot) {
            Err(StrandedInstance::refusal())
        } else {
            self.domain()
        }
    }

    fn incoming_domain(&self) -> Option<Rc<ActiveDomain>> {
        self.incoming.borrow().clone()
    }

    fn outgoing_domain_of(&self, slot: Slot) -> Option<Rc<ActiveDomain>> {
        self.outgoing.borrow().as_ref()?.domain_of(slot)
    }

    fn set_script_of(&self, slot: Slot, script: ScriptId) {
        let mut scripts_by_slot = self.scripts_by_slot.borrow_mut();
        let index = slot as usize;
        if scripts_by_slot.len() <= index {
            scripts_by_slot.resize(index + 1, None);
        }
        scripts_by_slot[index] = Some(script);
    }

    /// Sends a request that has no reply, and no way to fail. With no domain, there is nobody to tell.
    fn notify(&self, request: &impl HasPlainReply<()>) {
        if let Ok(domain) = self.domain() {
            let _ = domain.send(request);
        }
    }

    /// Logs what the threads that unload old code have had to say.
    fn log_warnings(&self) {
        for warning in self.connection.shared().take_warnings() {
            self.services.log(LogLevel::Warning, &warning);
        }
    }
}

fn task_of(coroutine: &CoroutineDescription) -> NewTask {
    NewTask { token: coroutine.token, name: coroutine.name.get().into(), priority: 0 }
}

impl Language for CSharp {
    fn declare(&self, _: &Arc<Api>) -> Result<Declared> {
        let defines = self.services.options::<CSharpOptions>().defines;
        let has_other_defines = self.defines.replace(defines.clone()) != defines;

        // Source that compiled cannot use a new declaration until it is edited. A prebuilt assembly can.
        let is_outdated = |file: &Arc<Source>| has_other_defines || compile::is_library(file);
        let must_be_rebuilt = self.files.borrow().values().any(is_outdated);
        Ok(if must_be_rebuilt { Declared::CodeMustBeRebuilt } else { Declared::CodeStays })
    }

    fn configure(&self) {
        self.connection.shared().set_limits(self.services.limits());
    }

    fn prepare(&self, change: &Change) -> CompileJob {
        swap::compile_job(self, change)
    }

    fn begin_swap(&self, _: &Change) -> Box<dyn CodeSwap + '_> {
        Box::new(DomainSwap::new(self))
    }

    fn can_add_code_now(&self) -> bool {
        !self.connection.shared().is_entered()
    }

    fn check(&self, sources: &[Arc<Source>], _: &mut Vec<Error>) -> Vec<Error> {
        let inputs = BuildInputs::gather(&self.services, self.clr, sources);
        match inputs.check(&self.services) {
            Ok(()) => Vec::new(),
            Err(errors) => errors.into_list(),
        }
    }

    fn create(&self, slot: Slot, script: ScriptId, entity: Entity) -> Result<()> {
        let domain = self.domain()?;
        let class_index = domain.class_index(script)?;
        domain.send(&protocol::CreateInstance { slot, class_index, entity })?;
        self.set_script_of(slot, script);
        Ok(())
    }

    fn deactivate(&self, slot: Slot) {
        if let Some(old) = self.outgoing_domain_of(slot) {
            // This cannot fail.
            let _ = old.send(&protocol::DeactivateInstance { slot });
        }
        self.notify(&protocol::DeactivateInstance { slot });
    }

    fn destroy(&self, slot: Slot) {
        self.scripts_by_slot.borrow_mut()[slot as usize] = None;
        self.stranded.borrow_mut().remove(&slot);
        self.forget_held_work(slot);
        self.notify(&protocol::DestroyInstance { slot });
    }

    fn release_memory(&self, slot: Slot) {
        self.notify(&protocol::ReleaseInstanceMemory { slot });
    }

    fn update(&self, script: ScriptId, roster: &[Cell<Slot>], dt: f32) {
        self.update_roster(script, roster, dt);
    }

    fn may_have_method(&self, script: ScriptId, method: Symbol) -> bool {
        self.domain().is_ok_and(|domain| matches!(domain.method(&self.services, script, method), Ok(Some(_))))
    }

    fn run_roster(&self, script: ScriptId, call: &RosterCall) {
        if self.takes_callbacks() {
            self.call_roster(script, call);
        }
    }

    fn run_calls(&self, list: &CallList) -> Result<()> {
        if !self.takes_callbacks() {
            return Ok(());
        }
        self.domain()?.send(&protocol::RunCalls {
            calls: list.calls.as_ptr().cast(),
            extra_arguments: list.extra_arguments,
            progress: std::ptr::from_ref(list.progress).cast(),
        })
    }

    fn revive(&self, slot: Slot) -> Result<()> {
        if let Some(stranded) = self.stranded.borrow().get(&slot) {
            return Err(stranded.call_error());
        }
        let starts_afresh = self.services.must_create_again(slot);
        self.domain()?.send(&protocol::ReviveInstance { slot, starts_afresh })
    }

    fn tick(&self) {
        self.connection.forget_fault_signals();
        self.settle_pending_results();
        self.release_held_work();

        let has_posted_work = self.connection.shared().take_posted_flag();
        if has_posted_work {
            self.log_warnings();
            // Each item's own failure has been reported. What is left is that no C# is loaded.
            let _ = self.run_posted_work();
        }
    }

    fn place_of_script(&self, script: ScriptId) -> Option<(String, u32)> {
        let script = self.services.script(script);
        let files = self.files.borrow();
        let source = files.values().find(|source| source.path == script.file)?;
        Some((script.file, compile::line_of_class(source, &script.name)?))
    }

    fn has_method(&self, slot: Slot, method: Symbol) -> bool {
        match self.domain_for_call(slot, method) {
            Some(domain) => matches!(self.find_method(&domain, slot, method), Ok(Some(_))),
            None => self.stranded.borrow().get(&slot).is_some_and(|stranded| stranded.has_method(method)),
        }
    }

    fn call_method(&self, slot: Slot, method: Symbol, args: &[Value], out: &mut Values) -> Result<bool> {
        let Some(domain) = self.domain_for_call(slot, method) else {
            return self.call_stranded(slot, method);
        };
        let Some(method) = self.find_method(&domain, slot, method)? else { return Ok(false) };

        let request = protocol::CallInstanceMethod { method, slot, arguments: args.into() };
        domain.send_and_read(&request, |results| out.extend(results.get())).map(|()| true)
    }

    fn get_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        if let Some(stranded) = self.stranded.borrow().get(&slot) {
            out.push(stranded.field(name)?);
            return Ok(());
        }
        self.domain()?.send_and_read(&protocol::GetField { slot, name: name.into() }, |value| out.push(value))
    }

    fn set_field(&self, slot: Slot, name: &str, value: Value) -> Result<()> {
        self.domain_of(slot)?.send(&protocol::SetField { slot, name: name.into(), value })
    }

    fn get_path(&self, slot: Slot, path: &FieldPath, out: &mut Values) -> Result<()> {
        self.domain_of(slot)?.get_path(slot, path, out)
    }

    fn edit_path(&self, slot: Slot, path: &FieldPath, edit: PathEdit) -> Result<()> {
        self.domain_of(slot)?.edit_path(slot, path, edit)
    }

    fn evaluate(&self, slot: Slot, code: &str, out: &mut Values) -> Result<()> {
        self.evaluate_in(&*self.domain_of(slot)?, slot, code, out)
    }

    fn fields(&self, script: ScriptId) -> Result<Schema> {
        self.schema(script)
    }

    fn save_fields(&self, slot: Slot) -> Result<SavedGraph> {
        if let Some(stranded) = self.stranded.borrow().get(&slot) {
            return Ok(stranded.saved_fields());
        }
        self.domain()?.save_fields(slot)
    }

    fn restore_fields(&self, slot: Slot, graph: &SavedGraph) -> Result<Vec<Misfit>> {
        if self.stranded.borrow().contains_key(&slot) {
            // The runtime keeps them, and tries again once a reload has brought the class back.
            return Ok(graph.fields.iter().map(|(name, _)| Misfit::new(name, MisfitKind::Unknown)).collect());
        }
        self.domain()?.restore_fields(slot, graph)
    }

    fn resolve(&self, script: Option<ScriptId>, name: &str) -> Option<LanguageToken> {
        let domain = self.domain().ok()?;
        let full_name = match script {
            Some(script) => format!("{}.{name}", self.services.script(script).name),
            None => {
                // The runtime has passed such a class over because it is unloaded, or because its name fits two
                // scripts.
                let (class, _) = name.rsplit_once('.')?;
                if domain.scripts.contains_key(class) {
                    return None;
                }
                name.to_owned()
            }
        };

        let function = domain.send(&protocol::FindFunction { full_name: full_name.as_str().into() }).ok()?;
        function.found().map(FunctionNumber::token)
    }

    fn call(&self, function: LanguageToken, args: &[Value], out: &mut Values) -> Result<()> {
        let function = FunctionNumber::from_token(function);
        let request = protocol::CallFunction { function, arguments: args.into() };
        let outcome = self.domain()?.send_and_read(&request, |results| out.extend(results.get()));

        // A static constructor of the incoming domain may have handed the engine a delegate to call.
        if outcome.as_ref().is_err_and(|error| error.status == Status::NotFound)
            && function.is_delegate()
            && let Some(incoming) = self.incoming_domain()
        {
            return incoming.send_and_read(&request, |results| out.extend(results.get()));
        }
        outcome
    }

    fn release_function(&self, function: LanguageToken) {
        if let Entry::Occupied(mut owed) = self.abandoned_holds.borrow_mut().entry(function) {
            *owed.get_mut() -= 1;
            if *owed.get() == 0 {
                owed.remove();
            }
            return;
        }
        self.notify(&protocol::ForgetFunction { function: FunctionNumber::from_token(function) });
    }

    fn new_task(&self, function: LanguageToken, args: &[Value]) -> Result<NewTask> {
        let function = FunctionNumber::from_token(function);
        let request = protocol::NewCoroutine { function, arguments: args.into() };
        self.domain()?.send_and_read(&request, |coroutine| task_of(&coroutine))
    }

    fn entry_tasks(&self, _: &[Arc<Source>]) -> Result<Vec<NewTask>> {
        let tasks: Vec<_> = self.domain()?.send_and_read(&protocol::NewMainCoroutines {}, |coroutines| {
            coroutines.get().iter().map(task_of).collect()
        })?;

        if let [first, second, ..] = tasks.as_slice() {
            let message = format!("there is more than one Main: {} and {}", first.name, second.name);
            return Err(Error::argument(message));
        }
        Ok(tasks)
    }

    fn resume(&self, task: LanguageToken) -> SliceEnd {
        let request = protocol::ResumeCoroutine { coroutine: task };
        let reply = match self.domain().and_then(|domain| domain.send(&request)) {
            Ok(reply) => reply,
            Err(error) => return SliceEnd::Failed(error.for_script()),
        };
        match reply.outcome {
            ResumeOutcome::Wait => SliceEnd::Wait(reply.seconds),
            ResumeOutcome::Done => SliceEnd::Done,
            ResumeOutcome::Exit => SliceEnd::Exit(reply.exit_code.into()),
        }
    }

    fn drop_task(&self, task: LanguageToken) {
        self.notify(&protocol::DropCoroutine { coroutine: task });
    }

    fn state(&self) -> &dyn LanguageState {
        self
    }

    fn tools(&self) -> &dyn LanguageTools {
        self
    }

    fn memory_used(&self) -> usize {
        let Ok(domain) = self.domain() else { return 0 };
        domain.send(&protocol::MeasureHeap {}).unwrap_or_default()
    }

    fn collect(&self, deadline: Option<Instant>) {
        let Ok(domain) = self.domain() else { return };
        self.services.begin_collection();
        let outcome = match deadline {
            Some(deadline) => {
                let seconds = deadline.saturating_duration_since(Instant::now()).as_secs_f64();
                domain.send(&protocol::CollectInSpareTime { seconds })
            }
            None => domain.send(&protocol::CollectAll {}),
        };
        self.services.end_collection();
        // The next sample must not count these pauses again.
        self.connection.shared().take_collector_pauses();
        if let Err(error) = outcome {
            self.services.report(&error.about("C# could not finish a collection"));
        }
    }

    fn shut_down(&self) {
        /// Far more than an unload takes, unless a script's thread is blocked; that one is left to end by itself.
        const UNLOAD_TIMEOUT: Duration = Duration::from_secs(1);
        self.current.take();
        domain::wait_for_unloads(UNLOAD_TIMEOUT);
    }
}
