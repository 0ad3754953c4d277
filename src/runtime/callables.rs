//! Handles to script functions, for the engine and for other languages.

use super::runaways::Entry;
use super::{
    Error, LanguageId, NO_SLOT, NewTask, Result, Runtime, ScriptId, Slot, TaskId, Token, Value, Values,
};
use foldhash::HashMap;
use std::rc::Rc;

/// `plait_callable`: a generation in the high half, so that a stale one is noticed. Never 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Callable(pub u64);

#[derive(Clone, Copy)]
struct Target {
    language: LanguageId,
    token: Token,
    script: Option<ScriptId>,
    /// The instance that the function cannot outlive, with its serial.
    owner: Option<(Slot, u64)>,
}

#[derive(Default)]
struct Record {
    generation: u32,
    references: u32,
    /// For one that is found by name, again after each load.
    name: Option<Rc<str>>,
    target: Option<Target>,
}

#[derive(Default)]
pub(super) struct Callables {
    records: Vec<Record>,
    free: Vec<u32>,
    /// For calls by name; each holds a reference.
    by_name: HashMap<Rc<str>, Callable>,
    /// References that end by themselves: those made in this call from the engine, and in the one before it.
    borrowed: [Vec<Callable>; 2],
    /// Waiting for their language to be told.
    unused: Vec<Target>,
}

impl Callables {
    fn add(&mut self, name: Option<Rc<str>>, target: Target) -> Callable {
        let index = self.free.pop().unwrap_or_else(|| {
            self.records.push(Record::default());
            self.records.len() as u32 - 1
        });
        let record = &mut self.records[index as usize];
        let generation = record.generation.checked_add(1).unwrap_or(1);
        *record = Record { generation, references: 1, name, target: Some(target) };
        Callable(u64::from(generation) << 32 | u64::from(index))
    }

    fn record(&mut self, handle: Callable) -> Result<&mut Record> {
        self.records
            .get_mut(handle.0 as u32 as usize)
            .filter(|record| record.references > 0 && u64::from(record.generation) == handle.0 >> 32)
            .ok_or_else(|| {
                Error::not_found("the function handle is stale: it was released, or never retained")
            })
    }

    fn release(&mut self, handle: Callable) -> Result<()> {
        let record = self.record(handle)?;
        record.references -= 1;
        if record.references == 0 {
            record.name = None;
            let target = record.target.take();
            self.unused.extend(target);
            self.free.push(handle.0 as u32);
        }
        Ok(())
    }
}

impl Runtime {
    /// A handle for a script's function value. It lasts through this call from the engine and the next; whoever
    /// wants it longer retains it. With an `owner`, calling it fails once that instance is detached.
    pub fn wrap_function(&self, language: LanguageId, token: Token, owner: Option<Slot>) -> Callable {
        let info = owner.map(|slot| self.instance(slot));
        let owner = owner.zip(info.map(|info| info.serial));
        let callables = &mut *self.callables.borrow_mut();
        let handle =
            callables.add(None, Target { language, token, script: info.map(|info| info.script), owner });
        callables.borrowed[0].push(handle);
        handle
    }

    /// The token behind a handle that this language wrapped, so that a function comes home as itself.
    pub fn unwrap_function(&self, handle: Callable, language: LanguageId) -> Option<Token> {
        let mut callables = self.callables.borrow_mut();
        let record = callables.record(handle).ok().filter(|record| record.name.is_none())?;
        record.target.filter(|target| target.language == language).map(|target| target.token)
    }

    pub fn retain_function(&self, handle: Callable) -> Result<()> {
        self.callables.borrow_mut().record(handle).map(|record| record.references += 1)
    }

    /// Runs no script and no language code, so a finalizer may call it. The handle still works until this call
    /// from the engine ends, if something else holds it or it is borrowed.
    pub fn release_function(&self, handle: Callable) -> Result<()> {
        self.callables.borrow_mut().release(handle)
    }

    /// A retained handle for `Script.Function` or a global's name. It survives reloads.
    pub fn resolve(&self, name: &str) -> Result<Callable> {
        let target = self.look_up(name)?;
        Ok(self.callables.borrow_mut().add(Some(name.into()), target))
    }

    /// The same, but held by the runtime: for calls by name.
    pub fn function_named(&self, name: &str) -> Result<Callable> {
        if let Some(handle) = self.callables.borrow().by_name.get(name) {
            return Ok(*handle);
        }
        let handle = self.resolve(name)?;
        self.callables.borrow_mut().by_name.insert(name.into(), handle);
        Ok(handle)
    }

    fn look_up(&self, name: &str) -> Result<Target> {
        let in_language = |language, script, name| {
            let token = self.callback(NO_SLOT, || Ok(self.language(language).resolve(self, script, name)))?;
            Ok(token.map(|token| Target { language, token, script, owner: None }))
        };
        let mut failure = Error::not_found(format!("no function is named '{name}'"));
        if let Some((script, function)) = name.rsplit_once('.') {
            match self.find_script(script) {
                Ok(id) => {
                    let language = self.scripts.borrow()[id].language;
                    if let Some(target) = in_language(language, Some(id), function)? {
                        return Ok(target);
                    }
                    failure = Error::not_found(format!(
                        "cannot find '{name}': '{script}' has no function '{function}'"
                    ));
                }
                Err(error) => failure = error.about(format!("cannot find '{name}'")),
            }
        }
        self.started()
            .find_map(|(language, _)| in_language(language, None, name).transpose())
            .unwrap_or(Err(failure))
    }

    fn target(&self, handle: Callable) -> Result<Target> {
        let name = match self.callables.borrow_mut().record(handle)? {
            Record { target: Some(target), .. } => {
                let gone = |(slot, serial)| self.instance(slot).serial != serial || !self.is_attached(slot);
                if target.owner.is_some_and(gone) {
                    return Err(Error::not_found(
                        "the function belongs to an instance that has been detached",
                    ));
                }
                return Ok(*target);
            }
            record => record.name.clone().unwrap_or_default(),
        };
        let target = self.look_up(&name)?;
        self.callables.borrow_mut().record(handle)?.target = Some(target);
        Ok(target)
    }

    /// For the engine: calls the function as a callback of its own, and appends its results.
    pub fn invoke(&self, handle: Callable, args: &[Value], out: &mut Values) -> Result<()> {
        let target = self.target(handle)?;
        let run = || self.run_function(target, args, out);
        match target.owner {
            Some((slot, _)) => self.enter_instance(slot, Entry::Function, run),
            None => self.callback(NO_SLOT, run),
        }
    }

    /// For a script that holds another language's function; see `call_method_from_script`.
    pub fn invoke_from_script(&self, handle: Callable, args: &[Value], out: &mut Values) -> Result<()> {
        let target = self.target(handle).map_err(Error::for_script)?;
        self.direct_call(target.slot(), || self.run_function(target, args, out)).map_err(Error::for_script)
    }

    fn run_function(&self, target: Target, args: &[Value], out: &mut Values) -> Result<()> {
        let _timer = target.script.map(|script| self.time_script(script, 1));
        self.language(target.language).call(self, target.token, args, out).map_err(|mut error| {
            if let Some((slot, _)) = target.owner {
                return self.blame(slot, error);
            } else if let Some(script) = target.script.filter(|_| error.script.is_empty()) {
                error.script = self.scripts.borrow()[script].name.to_string();
            }
            error
        })
    }

    /// Starts the function as a task. Priority 0 is the script's own.
    pub fn start_task(&self, handle: Callable, args: &[Value], priority: u32) -> Result<TaskId> {
        super::tasks::check_priority(priority)?;
        let target = self.target(handle)?;
        let task = self
            .callback(target.slot(), || self.language(target.language).new_task(self, target.token, args))?;
        let task = NewTask { priority: if priority == 0 { task.priority } else { priority }, ..task };
        let id = self.schedule(target.language, task, target.owner.map(|(slot, _)| slot));
        self.credit_task(id, target.script);
        Ok(id)
    }

    /// Code has been loaded, so a name may now mean another function.
    pub(super) fn forget_resolved_functions(&self) {
        let callables = &mut *self.callables.borrow_mut();
        let named = callables.records.iter_mut().filter(|record| record.name.is_some());
        callables.unused.extend(named.filter_map(|record| record.target.take()));
    }

    pub(super) fn release_borrowed_functions(&self) {
        {
            let callables = &mut *self.callables.borrow_mut();
            while let Some(handle) = callables.borrowed[1].pop() {
                let _ = callables.release(handle);
            }
            callables.borrowed.swap(0, 1);
        }
        while let Some(target) = { self.callables.borrow_mut().unused.pop() } {
            self.housekeep(target.language, |language| language.release_function(self, target.token));
        }
    }

    pub(super) fn release_all_functions(&self) {
        let callables = self.callables.take();
        let targets = callables.records.into_iter().filter_map(|record| record.target);
        self.callables.borrow_mut().unused = targets.chain(callables.unused).collect();
        self.release_borrowed_functions();
    }
}

impl Target {
    fn slot(&self) -> Slot {
        self.owner.map_or(NO_SLOT, |(slot, _)| slot)
    }
}
