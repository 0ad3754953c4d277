//! C# as the runtime sees it: each request is relayed to the current world.

use super::clr::Clr;
use super::link::Link;
use super::protocol::{Order, int, text};
use super::swap::{DomainSwap, Loaded, Parked};
use super::unit::Unit;
use super::world::{self, Reply};
use super::{diagnostics, interrupter, weaver};
use crate::platform::FaultSignals;
use crate::runtime::{
    Api, Change, CodeSwap, CompileJob, Declared, Entity, Enum, Error, FieldInfo, Language, LogLevel, NewTask,
    Result, SKIP, ScriptId, Services, SliceEnd, Slot, Source, SourceId, Symbol, Token, Type, Value, Values,
};
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

pub struct CSharp {
    /// Boxed, since the link keeps its address.
    pub(super) services: Box<Services>,
    pub(super) clr: &'static dyn Clr,
    pub(super) link: Arc<Link>,
    /// The files that the current world was built from.
    pub(super) files: RefCell<BTreeMap<SourceId, Arc<Source>>>,
    pub(super) current: RefCell<Option<Rc<Loaded>>>,
    /// The script of the instance in each slot.
    pub(super) slots: RefCell<Vec<Option<ScriptId>>>,
    /// The instances that have no object in the current world.
    pub(super) parked: RefCell<HashMap<Slot, Parked>>,
    /// Reclaiming the fault signals costs a system call. It is done once for a frame's `OnUpdate`s and messages,
    /// and once for its tasks.
    frame_reclaimed: Cell<bool>,
    tasks_reclaimed: Cell<bool>,
}

impl CSharp {
    pub fn new(services: Services, clr: &'static dyn Clr) -> Self {
        let services = Box::new(services);
        let rt = &*services;
        if !weaver::is_present() {
            rt.log(
                LogLevel::Warning,
                "this Plait was built without Mono.Cecil, so a C# script can hang or end the game",
            );
        }
        let link = Link::new(rt);
        interrupter::arm(&link);
        Self {
            services,
            clr,
            link,
            files: RefCell::default(),
            current: RefCell::default(),
            slots: RefCell::default(),
            parked: RefCell::default(),
            frame_reclaimed: Cell::new(false),
            tasks_reclaimed: Cell::new(false),
        }
    }

    fn loaded(&self) -> Result<Rc<Loaded>> {
        self.current.borrow().clone().ok_or_else(|| Error::not_found("no C# is loaded"))
    }

    /// Asks something that may run scripts.
    pub(super) fn ask_of<R>(
        &self,
        loaded: &Loaded,
        order: Order,
        numbers: [i64; 2],
        values: &[Value],
        read: impl FnOnce(Reply) -> R,
    ) -> Result<R> {
        assert!(!order.takes_address());
        // SAFETY: there is no address.
        unsafe { self.ask_unchecked(loaded, order, numbers, values, read) }
    }

    /// # Safety
    /// Any address among the numbers and values is as the order says, until this returns.
    pub(super) unsafe fn ask_unchecked<R>(
        &self,
        loaded: &Loaded,
        order: Order,
        numbers: [i64; 2],
        values: &[Value],
        read: impl FnOnce(Reply) -> R,
    ) -> Result<R> {
        let reclaimed = match order {
            Order::Update => self.frame_reclaimed.replace(true),
            Order::Resume => self.tasks_reclaimed.replace(true),
            // These run no script.
            Order::Deactivate
            | Order::Destroy
            | Order::FindMethod
            | Order::DropTask
            | Order::ReleaseFunction => true,
            _ => self.link.is_entered() || self.frame_reclaimed.get(),
        };
        if !reclaimed {
            FaultSignals::reinstall();
        }
        // SAFETY: the caller's promise, and `self` holds the services that the link was made for.
        let answer = unsafe {
            self.link.enter(|| loaded.world.ask_unchecked(order, numbers[0], numbers[1], values, read))
        };
        answer.map_err(|mut error| {
            // Where there is no weaver, symbols still have the names that the compiler saw.
            error.file = diagnostics::restore_paths(&error.file, &loaded.documents);
            error.traceback = diagnostics::restore_paths(&error.traceback, &loaded.documents);
            error
        })
    }

    fn ask<R>(
        &self,
        order: Order,
        numbers: [i64; 2],
        values: &[Value],
        read: impl FnOnce(Reply) -> R,
    ) -> Result<R> {
        self.ask_of(&*self.loaded()?, order, numbers, values, read)
    }

    /// For an order that has one number, no reply and no way to fail.
    fn tell(&self, order: Order, number: i64) {
        let _ = self.ask(order, [number, 0], &[], |_| ());
    }

    fn class_of(&self, script: ScriptId) -> Result<i64> {
        self.loaded()?.classes.get(&script).copied().ok_or_else(|| Error::not_found("its class is gone"))
    }

    /// ScriptCore's number for an instance's method, or 0.
    fn method(&self, rt: &Services, slot: Slot, method: Symbol) -> Result<i64> {
        let script = self.slots.borrow().get(slot as usize).copied().flatten();
        let (Some(script), loaded) = (script, self.loaded()?) else { return Ok(0) };
        let lasting =
            if method.is_permanent() { Some(method) } else { rt.known_symbol(&rt.symbol_name(method)) };
        if let Some(known) =
            lasting.and_then(|method| loaded.methods.borrow().get(&(script, method)).copied())
        {
            return Ok(known);
        }
        let name = rt.symbol_name(method);
        let class = self.class_of(script)?;
        let found = self.ask(Order::FindMethod, [class, 0], named(rt, &name).as_slice(), |reply| reply.a)?;
        // ScriptCore keeps a record for each find, so a real method must be found only once.
        if lasting.is_some() || found != 0 {
            loaded.methods.borrow_mut().insert((script, rt.symbol(&name)), found);
        }
        Ok(found)
    }

    pub(super) fn fields_of(&self, loaded: &Loaded, class: i64) -> Result<Vec<FieldInfo>> {
        self.ask_of(loaded, Order::ListFields, [class, 0], &[], |reply| {
            reply.values.iter().filter_map(field_info).collect()
        })
    }

    /// Runs what `await` and other threads have left for the game's thread.
    fn deliver_mail(&self, rt: &Services) -> Result<()> {
        let mut owners = rt.scratch();
        self.ask(Order::TakeMail, [0, 0], &[], |reply| owners.extend(reply.values))?;
        for (position, owner) in (0..).zip(owners.as_slice()) {
            let owner = Slot::try_from(int(owner)).ok();
            let wanted = owner.is_none_or(|slot| rt.is_live(slot));
            let delivered =
                rt.callback(owner, || self.ask(Order::Deliver, [position, wanted.into()], &[], |_| ()));
            match (delivered, owner) {
                (Ok(()), _) => {}
                (Err(error), Some(slot)) => rt.fault(slot, error.for_script()),
                (Err(error), None) => rt.report(&error.for_script()),
            }
        }
        Ok(())
    }

    pub(super) fn log_warnings(&self, rt: &Services) {
        let warnings = std::mem::take(&mut *self.link.warnings.lock());
        warnings.iter().for_each(|warning| rt.log(LogLevel::Warning, warning));
    }
}

/// Values that start with a name.
pub(super) fn named<'rt>(rt: &'rt Services, name: &str) -> crate::runtime::Scratch<'rt> {
    let mut values = rt.scratch();
    values.push_text(name);
    values
}

fn field_info(described: &Value) -> Option<FieldInfo> {
    let Value::List(described) = described else { return None };
    let [name, ty, members, default, range, tooltip] = described.get() else { return None };
    let ty = match members {
        Value::Map(members) => {
            let members =
                members.iter().map(|member| (text(&member.key).into(), int(&member.value))).collect();
            Type::Enum(Arc::new(Enum { name: text(ty).into(), members }))
        }
        _ => Type::BUILT_IN.into_iter().find(|known| known.name() == text(ty))?,
    };
    let range = match range {
        Value::List(ends) if let [Value::Float(least), Value::Float(most)] = ends.get() => {
            Some((*least, *most))
        }
        _ => None,
    };
    Some(FieldInfo {
        name: text(name).into(),
        ty,
        default: Values::one(*default),
        range,
        tooltip: text(tooltip).into(),
    })
}

fn new_tasks(reply: Reply) -> Vec<NewTask> {
    reply
        .values
        .chunks(2)
        .map(|task| NewTask { token: int(&task[0]) as Token, name: text(&task[1]).into(), priority: 0 })
        .collect()
}

impl Language for CSharp {
    fn declare(&self, _: &Arc<Api>) -> Result<Declared> {
        // Source that compiled cannot use a new declaration until it is edited. A prebuilt assembly can.
        let has_assembly = self.files.borrow().values().any(|source| source.extension == "dll");
        Ok(if has_assembly { Declared::CodeMustBeRebuilt } else { Declared::CodeStays })
    }

    fn configure(&self) {
        let rt = &*self.services;
        self.link.memory_limit.store(rt.limits().memory_bytes as u64, Relaxed);
        self.link.call_limit_ms.store(rt.limits().call_ms, Relaxed);
    }

    fn prepare(&self, change: &Change) -> CompileJob {
        self.plan(&self.services, change)
    }

    fn begin_swap(&self, _: &Change) -> Box<dyn CodeSwap + '_> {
        Box::new(DomainSwap::new(self))
    }

    fn can_add_code_now(&self) -> bool {
        !self.link.is_entered()
    }

    fn check(&self, sources: &[Arc<Source>]) -> Vec<Error> {
        let rt = &*self.services;
        let unit = Unit::gather(rt, self.clr, sources);
        rt.in_engine(|| unit.check()).err().map(Error::into_list).unwrap_or_default()
    }

    fn create(&self, slot: Slot, script: ScriptId, entity: Entity) -> Result<()> {
        self.ask(Order::Create, [slot.into(), self.class_of(script)?], &[Value::Entity(entity)], |_| ())?;
        let mut slots = self.slots.borrow_mut();
        if slots.len() <= slot as usize {
            slots.resize(slot as usize + 1, None);
        }
        slots[slot as usize] = Some(script);
        Ok(())
    }

    fn deactivate(&self, slot: Slot) {
        self.tell(Order::Deactivate, slot.into());
    }

    fn destroy(&self, slot: Slot) {
        self.slots.borrow_mut()[slot as usize] = None;
        self.parked.borrow_mut().remove(&slot);
        self.tell(Order::Destroy, slot.into());
    }

    fn release_memory(&self, slot: Slot) {
        self.tell(Order::ReleaseMemory, slot.into());
    }

    fn update(&self, script: ScriptId, mut roster: &[Cell<Slot>], dt: f32) {
        let rt = &*self.services;
        let (Ok(class), Ok(loaded)) = (self.class_of(script), self.loaded()) else { return };
        while let Some(first) = roster.iter().position(|entry| entry.get() & SKIP == 0) {
            roster = &roster[first..];
            // The first instance takes the blame if the method cannot even be compiled.
            rt.control().instance.store(roster[0].get(), Relaxed);
            self.link.cursor.store(roster[1..].as_ptr().addr(), Relaxed);
            let values = [Value::Int(roster.as_ptr().addr() as i64), Value::Float(dt.into())];
            let numbers = [class, roster.len() as i64];
            // SAFETY: the address and length are those of the roster.
            let Err(error) =
                (unsafe { self.ask_unchecked(&loaded, Order::Update, numbers, &values, |_| ()) })
            else {
                return;
            };
            let slot = rt.control().instance.load(Relaxed);
            roster = &roster[(self.link.cursor.load(Relaxed) - roster.as_ptr().addr()) / size_of::<Slot>()..];
            rt.fault(slot, error.for_script());
        }
    }

    fn tick(&self) {
        let rt = &*self.services;
        self.frame_reclaimed.set(false);
        self.tasks_reclaimed.set(false);
        if self.link.has_mail.load(Relaxed) != 0 && self.link.has_mail.swap(0, SeqCst) != 0 {
            self.log_warnings(rt);
            let _ = self.deliver_mail(rt);
        }
    }

    fn has_method(&self, slot: Slot, method: Symbol) -> bool {
        let rt = &*self.services;
        if let Some(parked) = self.parked.borrow().get(&slot) {
            // These are how an instance whose constructor failed in a reload comes to be disabled.
            return parked.failure.is_some() && matches!(method, Symbol::ON_CREATE | Symbol::ON_RELOAD);
        }
        self.method(rt, slot, method).is_ok_and(|number| number != 0)
    }

    fn call_method(&self, slot: Slot, method: Symbol, args: &[Value], out: &mut Values) -> Result<()> {
        let rt = &*self.services;
        if let Some(parked) = self.parked.borrow().get(&slot) {
            return Err(parked.failure.clone().unwrap_or_else(Parked::refusal));
        }
        match self.method(rt, slot, method)? {
            0 => Ok(()),
            number => self.ask(Order::Call, [number, slot.into()], args, |reply| out.extend(reply.values)),
        }
    }

    fn get_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()> {
        let rt = &*self.services;
        if let Some(parked) = self.parked.borrow().get(&slot) {
            return parked.field(name).map(|value| out.push(value));
        }
        self.ask(Order::GetField, [slot.into(), 0], named(rt, name).as_slice(), |reply| {
            out.extend(reply.values)
        })
    }

    fn set_field(&self, slot: Slot, name: &str, value: Value) -> Result<()> {
        let rt = &*self.services;
        if self.parked.borrow().contains_key(&slot) {
            return Err(Parked::refusal());
        }
        let mut values = named(rt, name);
        values.push(value);
        self.ask(Order::SetField, [slot.into(), 0], values.as_slice(), |_| ())
    }

    fn fields(&self, script: ScriptId) -> Result<Vec<FieldInfo>> {
        let loaded = self.loaded()?;
        if let Some(known) = loaded.fields.borrow().get(&script) {
            return Ok(known.clone());
        }
        let Some(class) = loaded.classes.get(&script) else { return Ok(Vec::new()) };
        let fields = self.fields_of(&loaded, *class)?;
        loaded.fields.borrow_mut().insert(script, fields.clone());
        Ok(fields)
    }

    fn resolve(&self, script: Option<ScriptId>, name: &str) -> Option<Token> {
        let rt = &*self.services;
        // The runtime has passed such a class over because it is unloaded, or because its name fits two scripts.
        if script.is_none() && self.loaded().ok()?.scripts.contains_key(name.rsplit_once('.')?.0) {
            return None;
        }
        let name =
            named(rt, &script.map_or(name.into(), |script| format!("{}.{name}", rt.script(script).name)));
        let found = self.ask(Order::FindFunction, [0, 0], name.as_slice(), |reply| reply.a).ok()?;
        (found != 0).then_some(found as Token)
    }

    fn call(&self, function: Token, args: &[Value], out: &mut Values) -> Result<()> {
        self.ask(Order::Call, [function as i64, -1], args, |reply| out.extend(reply.values))
    }

    fn release_function(&self, function: Token) {
        self.tell(Order::ReleaseFunction, function as i64);
    }

    fn new_task(&self, function: Token, args: &[Value]) -> Result<NewTask> {
        Ok(self.ask(Order::NewTask, [function as i64, 0], args, new_tasks)?.remove(0))
    }

    fn entry_tasks(&self, _: &[Arc<Source>]) -> Result<Vec<NewTask>> {
        let tasks = self.ask(Order::NewMain, [0, 0], &[], new_tasks)?;
        match tasks.as_slice() {
            [first, second, ..] => Err(Error::argument(format!(
                "there is more than one Main: {} and {}",
                first.name, second.name
            ))),
            _ => Ok(tasks),
        }
    }

    fn resume(&self, task: Token) -> SliceEnd {
        match self.ask(Order::Resume, [task as i64, 0], &[], |reply| (reply.a, reply.b)) {
            Ok((0, seconds)) => SliceEnd::Wait(f64::from_bits(seconds as u64)),
            Ok((1, _)) => SliceEnd::Done,
            Ok((_, code)) => SliceEnd::Exit(code),
            Err(error) => SliceEnd::Failed(error.for_script()),
        }
    }

    fn drop_task(&self, task: Token) {
        self.tell(Order::DropTask, task as i64);
    }

    fn memory_used(&self) -> usize {
        self.ask(Order::MemoryUsed, [0, 0], &[], |reply| reply.a as usize).unwrap_or_default()
    }

    fn shut_down(&self) {
        /// Far more than an unload takes, unless a script's thread is blocked; that one is left to end by itself.
        const PATIENCE: Duration = Duration::from_secs(1);
        self.current.take();
        world::await_unloads(PATIENCE);
    }
}
