//! Runs code that sees a frame's variables.
//!
//! It is compiled as a console's code is, into a function that takes a box for each local that it may name. What the boxes
//! hold afterwards goes back into the frame.

use super::frames::{Local, Surroundings, admit};
use crate::runtime::{Api, Error, FrameRef, Result, ScriptId};
use crate::snake::language::Snake;
use crate::snake::language::console::ConsoleCode;
use crate::snake::names::GENERATED_MARK;
use crate::snake::vm::base::{Fault, Owner};
use crate::snake::vm::interpreter::call_with_values;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{Instance, Script, ScriptVersion};
use crate::snake::vm::values::{Array, VmValue, tag};
use foldhash::HashMap;
use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::Arc;

/// More pieces of code than any client has as conditions and watches. With that many, the cache begins afresh.
const MOST_CACHED: usize = 256;

/// A condition is evaluated at each hit, and compiling it takes as long as declaring its whole script.
#[derive(Default)]
pub struct CodeCache {
    entries: RefCell<HashMap<CodeKey, CachedCode>>,
    /// Code that waits to be freed until no script is running.
    retired: RefCell<Vec<CachedCode>>,
}

#[derive(PartialEq, Eq, Hash)]
struct CodeKey {
    script: ScriptId,
    is_of_module: bool,
    locals: Vec<String>,
    text: String,
}

struct CachedCode {
    /// What it was compiled against.
    version: Weak<ScriptVersion>,
    api: Arc<Api>,
    code: Result<Rc<ConsoleCode>>,
}

impl CodeCache {
    pub fn retire_all(&self) {
        self.retired.borrow_mut().extend(self.entries.take().into_values());
    }

    pub fn free_retired(&self, vm: &Vm) {
        if !vm.is_running() {
            self.retired.take();
        }
    }
}

/// A local that the code names.
struct Lent {
    local: Local,
    holder: Array,
    before: VmValue,
}

impl Snake {
    /// Gives the value unless the code is statements that return none, and the instance that it ran for. The value is good
    /// until the collector next runs.
    pub(super) fn evaluate_at(
        &self,
        frame: Option<FrameRef>,
        text: &str,
    ) -> Result<Option<(VmValue, Owner)>> {
        let vm = &self.vm;
        let around = frame.map_or_else(|| self.global_surroundings(), |frame| self.surroundings_of(frame))?;
        let locals = frame.map_or(Ok(Vec::new()), |frame| self.locals_named_in(frame, text))?;
        let code = self.compiled(&around, &locals, text)?;

        let Surroundings { script, is_of_module, running } = &around;
        let form = code.version.as_module.get().filter(|_| *is_of_module).unwrap_or(&code.version.module);
        let function = script.ready_console_code(&vm.classes, &code.version, form, code.entry);
        vm.note_frames_of(script);
        let has_own_instance =
            around.home(vm).is_some() && (frame.is_some() || running.owner.slot().is_none());
        if !running.is_alive() || (function.needs_instance && !has_own_instance) {
            return Err(Error::script("the code needs an instance of its script, and none is at hand here"));
        }

        let kept = vm.keep_values();
        let (mut arguments, mut all_lent) = (Vec::new(), Vec::new());
        for (local, &is_used) in locals.into_iter().zip(&code.uses_local) {
            let lent = is_used.then(|| lend(vm, local)).transpose()?;
            arguments.push(lent.as_ref().map_or(VmValue::NULL, |lent| kept.keep(lent.holder.into())));
            all_lent.extend(lent.inspect(|lent| _ = kept.keep(lent.before)));
        }

        let _running = script.runs.enter();
        // SAFETY: the boxes and the values that they had are kept.
        let outcome = unsafe { call_with_values(vm, running, function.into(), &arguments) };
        // What it has assigned before an error stays assigned, as in a script.
        let mut taken_back = Ok(());
        for lent in &all_lent {
            taken_back = taken_back.and(self.take_back(frame.expect("only a frame has locals"), lent));
        }
        let result = outcome?;
        taken_back?;
        Ok((code.has_value || !result.is(tag::NULL)).then_some((result, running.owner)))
    }

    /// Snake has no names that are global to a game. So code with no frame sees those of the first script that runs with no
    /// entity, as the command's do, or else the functions and the constants of the first script that runs at all.
    fn global_surroundings(&self) -> Result<Surroundings> {
        let instances = self.vm.instances.matching(|instance| instance.script.has_code());
        let rank = |instance: &Rc<Instance>| {
            (instance.is_module(), instance.owner.slot().is_some(), instance.script.id.0)
        };
        let running = instances
            .into_iter()
            .min_by_key(rank)
            .ok_or_else(|| Error::not_found("no Snake script is running"))?;
        Ok(Surroundings { script: running.script.clone(), is_of_module: running.is_module(), running })
    }

    /// Those that no other hides, and whose names are anywhere in the text.
    fn locals_named_in(&self, frame: FrameRef, text: &str) -> Result<Vec<Local>> {
        let mut visible: Vec<Local> = Vec::new();
        for local in self.locals_of(frame, |variable| {
            text.contains(&variable.name) && !variable.name.contains(GENERATED_MARK)
        })? {
            visible.retain(|other| other.variable.name != local.variable.name);
            visible.push(local);
        }
        Ok(visible)
    }

    fn compiled(&self, around: &Surroundings, locals: &[Local], text: &str) -> Result<Rc<ConsoleCode>> {
        let (cache, script): (_, &Script) = (&self.debugger.code, &around.script);
        let (version, api) = (Rc::downgrade(&script.current()), self.vm.api.borrow().clone());
        let key = CodeKey {
            script: script.id,
            is_of_module: around.is_of_module,
            locals: locals.iter().map(|local| local.variable.name.clone()).collect(),
            text: text.to_owned(),
        };
        if let Some(cached) = cache.entries.borrow().get(&key)
            && cached.version.ptr_eq(&version)
            && Arc::ptr_eq(&cached.api, &api)
        {
            return cached.code.clone();
        }

        let names: Vec<_> = key.locals.iter().map(String::as_str).collect();
        let code = self.link_console_code(script, text, &names).map(Rc::new);
        if cache.entries.borrow().len() >= MOST_CACHED {
            cache.retire_all();
        }
        let outdated =
            cache.entries.borrow_mut().insert(key, CachedCode { version, api, code: code.clone() });
        cache.retired.borrow_mut().extend(outdated);
        code
    }

    /// Gives the variable what the code has assigned to it. One that cannot have that keeps its value.
    fn take_back(&self, frame: FrameRef, Lent { local, holder, before }: &Lent) -> Result<()> {
        let after = holder.get(0).unwrap_or(*before);
        if (after.head(), after.bits()) == (before.head(), before.bits()) {
            return Ok(());
        }
        if local.shared_box.is_none() {
            return self.set_local(frame, &local.variable, after);
        }
        let admitted = admit(&local.variable, after);
        holder.set(&self.vm.memory.heap, 0, *admitted.as_ref().unwrap_or(before));
        admitted.map(drop)
    }
}

/// A variable that closures share is lent in its own box, since the code may call one of them.
fn lend(vm: &Vm, local: Local) -> Result<Lent> {
    let name = &local.variable.name;
    let before = local.value.clone().map_err(|absence| Error::script(format!("'{name}' is {absence}")))?;
    let holder = match local.shared_box {
        Some(shared) => shared,
        None => Array::from_slice(&vm.memory.heap, &[before])
            .map_err(|fault: Box<Fault>| fault.into_error(&vm.services))?,
    };
    Ok(Lent { local, holder, before })
}
