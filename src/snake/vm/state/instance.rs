//! Instances: one set of a script's top-level variables each.

use super::Script;
use crate::runtime::{Entity, Slot};
use crate::snake::vm::base::Owner;
use crate::snake::vm::code::VmFunction;
use crate::snake::vm::values::{Heap, HomeId, NO_HOME, VmValue, tag};
use foldhash::HashMap;
use std::cell::Ref;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The variable that holds the instance's `HomeId`, as an int.
pub const HOME_VARIABLE: u32 = 0;
/// The variable that holds `self`. Scripts' own come after it.
pub const SELF_VARIABLE: u32 = 1;

/// What a reload must know about a variable besides its value.
#[derive(Clone, Copy, PartialEq)]
pub enum DefaultOrigin {
    /// Its default was computed, and had this fingerprint.
    Computed(u64),
    /// It was cleared to free memory, and needs its default again.
    Lost,
}

pub struct Instance {
    pub script: Rc<Script>,
    pub owner: Owner,
    pub home: HomeId,
    variables: RefCell<Box<[Cell<VmValue>]>>,
    /// The variables that have one, each with its origin.
    pub origins: RefCell<Vec<(u32, DefaultOrigin)>>,
    /// An array of the variables as they were, while a reload may still be undone.
    pub backup: Cell<VmValue>,
    is_alive: Cell<bool>,
    /// How often it has been emptied. The tasks that it had by then have ended.
    epoch: Cell<u32>,
    /// Whether it has been emptied since this was last cleared.
    pub was_emptied: Cell<bool>,
}

impl Instance {
    pub fn is_alive(&self) -> bool {
        self.is_alive.get()
    }

    /// Code reads variables by their places, with no check, so it must be given no other instance.
    #[inline]
    pub fn assert_can_run(&self, function: &VmFunction) {
        let is_its_own = self.script.owns(function) || !function.needs_instance;
        assert!(self.is_alive() && is_its_own, "the instance cannot run {}", function.name);
    }

    /// Whether its variables are those that the users of a module share.
    pub fn is_module(&self) -> bool {
        self.owner.slot().is_none() && self.script.is_module()
    }

    /// What a variable holds until it has its default. A module's gets that as soon as it is needed.
    pub fn unset_value(&self) -> VmValue {
        if self.is_module() { VmValue::NONE } else { VmValue::NULL }
    }

    /// Where its variables are.
    pub fn address(&self) -> *mut VmValue {
        self.variables.borrow().as_ptr().cast::<VmValue>().cast_mut()
    }

    pub fn variable_count(&self) -> usize {
        self.variables.borrow().len()
    }

    pub fn variables(&self) -> Ref<'_, [Cell<VmValue>]> {
        Ref::map(self.variables.borrow(), |variables| &**variables)
    }

    /// The values have passed the barrier. Any variable that it has gained since it had them is unset.
    #[inline]
    pub(super) fn replace_variables(&self, values: &[VmValue]) {
        let variables = self.variables.borrow();
        let (old, gained) = variables.split_at(values.len());
        old.iter().zip(values).for_each(|(variable, &value)| variable.set(value));
        gained.iter().for_each(|variable| variable.set(self.unset_value()));
    }

    pub fn get(&self, variable: u32) -> VmValue {
        self.variables.borrow()[variable as usize].get()
    }

    pub fn set(&self, heap: &Heap, variable: u32, value: VmValue) {
        self.variables.borrow()[variable as usize].set(value);
        heap.barrier(value);
    }

    pub fn origin(&self, variable: u32) -> Option<DefaultOrigin> {
        self.origins.borrow().iter().find(|(other, _)| *other == variable).map(|(_, origin)| *origin)
    }

    pub fn set_origin(&self, variable: u32, origin: Option<DefaultOrigin>) {
        let mut origins = self.origins.borrow_mut();
        origins.retain(|(other, _)| *other != variable);
        if let Some(origin) = origin {
            origins.push((variable, origin));
        }
    }

    /// Lets go of the objects in its variables, of its tasks, and of the closures that the runtime holds for it. They
    /// are freed by a later collection.
    pub fn empty(&self, heap: &Heap) {
        for variable in 0..self.variable_count() as u32 {
            if self.get(variable).is(tag::HEAP) {
                self.set(heap, variable, self.unset_value());
                self.set_origin(variable, Some(DefaultOrigin::Lost));
            }
        }
        self.epoch.set(self.epoch.get().wrapping_add(1));
        self.was_emptied.set(true);
    }

    /// Makes it as it was before it got any default.
    pub fn unset_all(&self) {
        self.variables()[SELF_VARIABLE as usize + 1..]
            .iter()
            .for_each(|variable| variable.set(self.unset_value()));
        self.origins.borrow_mut().clear();
        self.was_emptied.set(false);
    }

    /// Whether any variable has been given a value. Only a module's may not have been.
    pub fn has_values(&self) -> bool {
        self.variables()[SELF_VARIABLE as usize + 1..].iter().any(|variable| !variable.get().is_none())
    }

    pub fn epoch(&self) -> u32 {
        self.epoch.get()
    }

    pub(super) fn set_epoch(&self, epoch: u32) {
        self.epoch.set(epoch);
    }

    /// Whether a reload is giving it new defaults, and may still be undone.
    pub fn is_reloading(&self) -> bool {
        self.backup.get().is(tag::ARRAY)
    }

    /// Gives the number of values.
    fn mark(&self, heap: &Heap) -> usize {
        let variables = self.variables.borrow();
        heap.mark_all(variables.iter().map(Cell::get).chain([self.backup.get()]));
        variables.len()
    }
}

#[derive(Default)]
pub struct VmInstances {
    attached: RefCell<Vec<Option<Rc<Instance>>>>,
    shared: RefCell<Vec<Option<Rc<Instance>>>>,
    /// Where each attached instance's variables are, packed for the loop over a frame's instances.
    addresses: RefCell<Vec<*mut VmValue>>,
    /// The same for its script, which the instance keeps. It is null for a free slot.
    scripts: RefCell<Vec<*const Script>>,
    by_home: RefCell<HashMap<HomeId, Owner>>,
    last_home: Cell<HomeId>,
}

/// Sets an entry of a table, which grows with `filler` if it must. Gives the old entry.
fn put<T: Clone>(table: &RefCell<Vec<T>>, index: u32, entry: T, filler: T) -> T {
    let mut table = table.borrow_mut();
    if table.len() <= index as usize {
        table.resize(index as usize + 1, filler);
    }
    std::mem::replace(&mut table[index as usize], entry)
}

impl VmInstances {
    fn table(&self, owner: Owner) -> (&RefCell<Vec<Option<Rc<Instance>>>>, u32) {
        match owner {
            Owner::Attached(slot) => (&self.attached, slot),
            Owner::Shared(script) => (&self.shared, script.0),
        }
    }

    pub fn get(&self, owner: Owner) -> Option<Rc<Instance>> {
        let (table, index) = self.table(owner);
        table.borrow().get(index as usize)?.clone()
    }

    #[inline(always)]
    fn find_address(&self, slot: Slot) -> Option<*mut VmValue> {
        // SAFETY: the table is not changed before the entry has been copied.
        unsafe { self.addresses.try_borrow_unguarded() }.ok()?.get(slot as usize).copied()
    }

    #[inline(always)]
    pub fn address(&self, slot: Slot) -> *mut VmValue {
        self.find_address(slot).expect("an instance in a roster exists")
    }

    /// The script of an attached instance.
    ///
    /// # Safety
    /// The instance is not removed while the reference is in use.
    #[inline(always)]
    pub unsafe fn script_at(&self, slot: Slot) -> Option<&Script> {
        // SAFETY: the caller's promise. The table is not changed before the entry has been copied.
        unsafe { self.scripts.try_borrow_unguarded().ok()?.get(slot as usize)?.as_ref() }
    }

    /// Starts to bring an instance's first variables into the cache. The slot may be any number.
    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        if let Some(variables) = self.find_address(slot) {
            crate::platform::prefetch(variables.wrapping_add(SELF_VARIABLE as usize + 1));
        }
    }

    /// The instance that a function value or an object belongs to, unless it is gone.
    pub fn with_home(&self, home: HomeId) -> Option<Rc<Instance>> {
        self.get(*self.by_home.borrow().get(&home)?)
    }

    /// One that no instance has. After four billion the numbers come round again, but never to one that is in use.
    pub fn new_home(&self) -> HomeId {
        loop {
            self.last_home.update(|home| home.wrapping_add(1));
            let home = self.last_home.get();
            if home != NO_HOME && !self.by_home.borrow().contains_key(&home) {
                return home;
            }
        }
    }

    /// A new instance whose variables are all unset.
    pub fn add(&self, owner: Owner, script: Rc<Script>, entity: Entity) -> Rc<Instance> {
        let instance = self.prepare(owner, script, entity);
        self.insert(instance.clone());
        instance
    }

    /// The same, but it is not alive until it is inserted, and until then the collector does not see its variables.
    pub fn prepare(&self, owner: Owner, script: Rc<Script>, entity: Entity) -> Rc<Instance> {
        let home = self.new_home();
        let unset = if owner.slot().is_none() && script.is_module() { VmValue::NONE } else { VmValue::NULL };
        let variables: Box<[_]> = vec![Cell::new(unset); script.variable_count()].into();
        variables[HOME_VARIABLE as usize].set(VmValue::int(home.into()));
        variables[SELF_VARIABLE as usize].set(VmValue::entity_or_null(entity));
        Rc::new(Instance {
            script,
            owner,
            home,
            variables: RefCell::new(variables),
            origins: RefCell::default(),
            backup: VmValue::NULL.into(),
            is_alive: false.into(),
            epoch: 0.into(),
            was_emptied: false.into(),
        })
    }

    /// Makes alive an instance that is new or has ended, and ends any other of its owner. The caller sees to it that its
    /// variables hold live values which have passed the barrier.
    pub fn insert(&self, instance: Rc<Instance>) {
        let owner = instance.owner;
        self.remove(owner);
        instance.is_alive.set(true);
        self.by_home.borrow_mut().insert(instance.home, owner);
        self.fit_variables(&instance);
        if let Owner::Attached(slot) = owner {
            put(&self.scripts, slot, Rc::as_ptr(&instance.script), std::ptr::null());
        }
        let (table, index) = self.table(owner);
        put(table, index, Some(instance), None);
    }

    /// Gives the instance a variable for each that its script has ever needed.
    pub fn fit_variables(&self, instance: &Instance) {
        let count = instance.script.variable_count();
        if instance.variable_count() < count {
            assert!(instance.script.runs.is_idle(), "an instance's variables move while its script runs");
            let old = instance.variables.take();
            let unset = instance.unset_value();
            let variables = (0..count).map(|index| old.get(index).cloned().unwrap_or(unset.into()));
            instance.variables.replace(variables.collect());
        }
        match instance.owner {
            Owner::Attached(slot) => {
                put(&self.addresses, slot, instance.address(), std::ptr::null_mut());
            }
            Owner::Shared(_) => instance.script.storage.variables.set(instance.address()),
        }
    }

    /// Ends an instance. Tokens and tasks may still refer to it, but cannot run it.
    pub fn remove(&self, owner: Owner) {
        let (table, index) = self.table(owner);
        if let Owner::Attached(slot) = owner {
            put(&self.scripts, slot, std::ptr::null(), std::ptr::null());
        }
        let removed = put(table, index, None, None);
        if let Some(instance) = removed {
            assert!(!instance.is_module(), "other scripts point to a module's variables");
            instance.is_alive.set(false);
            self.by_home.borrow_mut().remove(&instance.home);
        }
    }

    pub fn count(&self) -> usize {
        self.by_home.borrow().len()
    }

    /// Visits the attached instances by their slots, and then the shared ones by their scripts.
    #[inline]
    pub fn try_for_each<E>(&self, mut visit: impl FnMut(&Rc<Instance>) -> Result<(), E>) -> Result<(), E> {
        self.attached.borrow().iter().flatten().try_for_each(&mut visit)?;
        self.shared.borrow().iter().flatten().try_for_each(visit)
    }

    /// Asks about each instance in that order, and ends those that are not kept.
    pub fn retain(&self, mut is_kept: impl FnMut(&Rc<Instance>) -> bool) {
        for table in [&self.attached, &self.shared] {
            let count = table.borrow().len();
            for index in 0..count {
                let unwanted = table.borrow()[index].as_ref().filter(|&it| !is_kept(it)).map(|it| it.owner);
                if let Some(owner) = unwanted {
                    self.remove(owner);
                }
            }
        }
    }

    pub fn of(&self, script: &Rc<Script>) -> Vec<Rc<Instance>> {
        self.matching(|instance| Rc::ptr_eq(&instance.script, script))
    }

    pub fn matching(&self, is_wanted: impl Fn(&Instance) -> bool) -> Vec<Rc<Instance>> {
        let attached = self.attached.borrow();
        let shared = self.shared.borrow();
        attached.iter().chain(&*shared).flatten().filter(|instance| is_wanted(instance)).cloned().collect()
    }

    /// The length of the longer table.
    pub fn positions(&self) -> usize {
        self.attached.borrow().len().max(self.shared.borrow().len())
    }

    /// Marks the instances at one position of both tables. Gives the number of values.
    pub fn mark(&self, heap: &Heap, position: usize) -> usize {
        let mut values = 0;
        for table in [&self.attached, &self.shared] {
            if let Some(Some(instance)) = table.borrow().get(position) {
                values += instance.mark(heap);
            }
        }
        values
    }
}
