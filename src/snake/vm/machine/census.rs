//! Who holds the heap. Arrays and maps are copied on their way between instances, so each belongs to one instance or
//! else is shared through a module. A full collection that marks one root at a time, the modules first, weighs each.

use super::Vm;
use crate::runtime::{LanguageToken, ScriptId};
use crate::snake::vm::base::Owner;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::VmValue;
use foldhash::{HashMap, HashSet};
use std::cell::Cell;
use std::cmp::Reverse;
use std::hash::Hash;

/// A member is the only holder in its group if it has over half of the group's memory, and this many times as much
/// as the next. Of two equal leakers one may have twice the other's, since its array has just doubled.
const CLEAR_LEAD: usize = 3;
/// A container that grows asks for up to this many times its size.
const LARGEST_GROWTH: usize = 4;
/// Growth by less than this part of the heap says nothing.
const LEAST_GROWTH_DIVISOR: usize = 32;

/// A group that leaves the others less than this part of the heap is the suspect, whoever has grown.
const OTHERS_ROOM_DIVISOR: usize = 8;

/// What holds some of an instance's memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum HoldingRoot {
    Variable(u32),
    /// A task between two slices.
    Task(LanguageToken),
    /// The closures that the engine, another script or a listener holds.
    Closures,
    /// Code that is running: its frames, or the old values that a reload keeps.
    Running,
    /// The allocation that does not fit.
    Request,
}

#[derive(Clone, Copy)]
pub struct Holding {
    pub script: ScriptId,
    pub owner: Owner,
    pub root: HoldingRoot,
    pub bytes: usize,
}

/// The holders of one script that may be blamed together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    /// Its attached instances, each with its tasks.
    Instances,
    /// The variables of its shared instance.
    SharedVariables,
    /// The tasks and calls of its shared instance, which fail one by one.
    UnownedTasks,
}

impl Holding {
    fn group(&self) -> Group {
        match (self.owner, self.root) {
            (Owner::Attached(_), _) => Group::Instances,
            (Owner::Shared(_), HoldingRoot::Variable(_) | HoldingRoot::Closures) => Group::SharedVariables,
            (Owner::Shared(_), _) => Group::UnownedTasks,
        }
    }

    /// What tells the members of a group apart.
    fn member(&self) -> (Owner, Option<LanguageToken>) {
        match (self.owner, self.root) {
            (Owner::Shared(_), HoldingRoot::Task(token)) => (self.owner, Some(token)),
            _ => (self.owner, None),
        }
    }

    fn is_permanent(&self) -> bool {
        matches!(self.root, HoldingRoot::Variable(_) | HoldingRoot::Task(_) | HoldingRoot::Closures)
    }
}

/// The group that has filled the heap.
pub struct Suspect {
    pub script: ScriptId,
    pub group: Group,
    /// `None` if most of the memory is running code's, and comes back when that fails.
    pub retained: Option<RetainedMemory>,
}

/// Memory that stays until it is taken away.
pub struct RetainedMemory {
    /// Whether it is spread over the group's members. If not, the one that has `largest` holds it.
    pub is_spread: bool,
    /// The largest holding in the variable that holds the most, or in tasks and closures if they do.
    pub largest: Holding,
    /// The bytes in that variable or in those, over all the members that are blamed.
    pub bytes: usize,
}

/// What each group held at an earlier census, when the heap still had room.
pub struct Baseline(HashMap<(ScriptId, Group), usize>);

impl Baseline {
    pub fn of(holdings: &[Holding]) -> Self {
        Self(group_sizes(holdings).into_iter().collect())
    }

    /// The group that has grown the most since, if any has by `least` bytes.
    fn most_grown(&self, sizes: &[((ScriptId, Group), usize)], least: usize) -> Option<(ScriptId, Group)> {
        let growth = |&(group, bytes): &(_, usize)| {
            (group, bytes.saturating_sub(self.0.get(&group).copied().unwrap_or_default()))
        };
        let (group, bytes) = sizes.iter().map(growth).max_by_key(|&(_, bytes)| bytes)?;
        (bytes >= least).then_some(group)
    }
}

fn group_sizes(holdings: &[Holding]) -> Vec<((ScriptId, Group), usize)> {
    ranking(holdings, |holding| (holding.script, holding.group()))
}

/// The group that has grown the most, or else the largest: a game's biggest data is seldom its leak. `None` if most
/// of the heap, which has `heap_bytes`, is held by no script.
pub fn find_suspect(
    mut holdings: Vec<Holding>,
    baseline: Option<&Baseline>,
    heap_bytes: usize,
) -> Option<Suspect> {
    if total(&holdings, |_| true) < heap_bytes / 2 {
        return None;
    }
    let sizes = group_sizes(&holdings);
    let &(largest, largest_bytes) = sizes.first()?;
    let leaves_others_no_room = largest_bytes >= heap_bytes - heap_bytes / OTHERS_ROOM_DIVISOR;
    let baseline = baseline.filter(|_| !leaves_others_no_room);
    let grown = baseline.and_then(|baseline| baseline.most_grown(&sizes, heap_bytes / LEAST_GROWTH_DIVISOR));
    let (script, group) = grown.unwrap_or(largest);
    holdings.retain(|holding| holding.script == script && holding.group() == group);
    Some(Suspect { script, group, retained: retained_by(holdings) })
}

/// What one group holds for good. `None` if more belongs to running code.
fn retained_by(mut holdings: Vec<Holding>) -> Option<RetainedMemory> {
    let running = total(&holdings, |holding| holding.root == HoldingRoot::Running);
    let request = total(&holdings, |holding| holding.root == HoldingRoot::Request);
    holdings.retain(Holding::is_permanent);
    let lasting = total(&holdings, |_| true);
    if running + request / LARGEST_GROWTH >= lasting {
        return None;
    }

    let members = ranking(&holdings, Holding::member);
    let (leader, most) = *members.first()?;
    let next = members.get(1).map_or(0, |&(_, bytes)| bytes);
    let is_spread = most <= lasting / 2 || most / CLEAR_LEAD < next;
    if !is_spread {
        holdings.retain(|holding| holding.member() == leader);
    }

    let variable_of =
        |holding: &Holding| if let HoldingRoot::Variable(index) = holding.root { Some(index) } else { None };
    let (variable, bytes) = *ranking(&holdings, variable_of).first()?;
    holdings.retain(|holding| variable_of(holding) == variable);
    let largest = holdings.into_iter().max_by_key(|holding| holding.bytes)?;
    Some(RetainedMemory { is_spread, largest, bytes })
}

fn total(holdings: &[Holding], counts: impl Fn(&Holding) -> bool) -> usize {
    holdings.iter().filter(|holding| counts(holding)).map(|holding| holding.bytes).sum()
}

/// The bytes under each key, the most first.
fn ranking<K: Hash + Eq>(holdings: &[Holding], key: impl Fn(&Holding) -> K) -> Vec<(K, usize)> {
    let mut totals = HashMap::<K, usize>::default();
    for holding in holdings {
        *totals.entry(key(holding)).or_default() += holding.bytes;
    }
    let mut ranking: Vec<_> = totals.into_iter().collect();
    ranking.sort_unstable_by_key(|&(_, bytes)| Reverse(bytes));
    ranking
}

impl Vm {
    /// The bytes that each script holds, its instances' own among them.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn memory_by_script(&self) -> Vec<(ScriptId, usize)> {
        // SAFETY: the caller's promise.
        let holdings = unsafe { self.take_census() };
        let mut sizes: HashMap<_, _> = ranking(&holdings, |holding| holding.script).into_iter().collect();
        for instance in self.instances.matching(|_| true) {
            let own_bytes = size_of::<Instance>() + size_of_val(&*instance.variables());
            *sizes.entry(instance.script.id).or_default() += own_bytes;
        }
        sizes.into_iter().collect()
    }

    /// A full collection that gives what each root holds.
    ///
    /// # Safety
    /// As for `collect`.
    pub(super) unsafe fn take_census(&self) -> Vec<Holding> {
        let heap = &self.memory.heap;
        // The runtime drops ended tasks only between callbacks, and their memory is needed now.
        for (_, task) in self.tasks.borrow().iter().filter(|(_, task)| !task.can_resume()) {
            task.discard(heap);
        }
        let running: HashSet<Owner> = self.running.borrow().iter().map(|run| run.owner()).collect();
        let mut holdings = Vec::new();
        let weigh_all = || {
            self.weigh_instances(&mut holdings, Instance::is_module);
            self.weigh_instances(&mut holdings, |instance| {
                !instance.is_module() && !running.contains(&instance.owner)
            });
            // Where there are modules, running code may well be using what another instance holds.
            if self.modules.is_empty() {
                self.clear_stale_registers();
            }
            self.weigh_instances(&mut holdings, |instance| {
                !instance.is_module() && running.contains(&instance.owner)
            });
            for run in self.running.borrow().iter() {
                let stack = run.stack();
                let bytes = heap.weigh(stack.used().iter().map(Cell::get)) + size_of_val(stack.cells());
                holdings.extend(self.holding(run.owner(), HoldingRoot::Running, bytes));
            }
            self.weigh_snapshots();
        };
        // SAFETY: the caller's promise.
        unsafe { heap.collect(self, weigh_all) };
        self.release_dead_references();
        holdings
    }

    /// What only snapshots hold is the engine's choice, so the limit makes room for it. This comes after all other roots.
    fn weigh_snapshots(&self) {
        let heap = &self.memory.heap;
        heap.weigh(self.kept_values.borrow().iter().map(Cell::get));
        heap.exempt(self.snapshots.weigh(heap));
    }

    /// `None` if the instance is gone.
    pub(super) fn holding(&self, owner: Owner, root: HoldingRoot, bytes: usize) -> Option<Holding> {
        let script = match owner {
            Owner::Attached(_) => self.instances.get(owner)?.script.id,
            Owner::Shared(script) => script,
        };
        Some(Holding { script, owner, root, bytes })
    }

    /// Variables come first, so that an object which a task refers to as well is found under a name.
    fn weigh_instances(&self, holdings: &mut Vec<Holding>, is_wanted: impl Fn(&Instance) -> bool) {
        let heap = &self.memory.heap;
        let mut add = |instance: &Instance, root, bytes| {
            if bytes > 0 {
                holdings.push(Holding { script: instance.script.id, owner: instance.owner, root, bytes });
            }
        };
        for instance in self.instances.matching(&is_wanted) {
            for variable in 0..instance.variable_count() as u32 {
                add(&instance, HoldingRoot::Variable(variable), heap.weigh([instance.get(variable)]));
            }
            add(&instance, HoldingRoot::Running, heap.weigh([instance.backup.get()]));
        }
        for (token, task) in self.tasks.borrow().iter() {
            if task.can_resume() && is_wanted(&task.instance) {
                let bytes = task.bytes() + heap.weigh(task.stack.used().iter().map(Cell::get));
                add(&task.instance, HoldingRoot::Task(token as LanguageToken), bytes);
            }
        }
        for held in self.functions.borrow().values() {
            if is_wanted(&held.instance) {
                add(&held.instance, HoldingRoot::Closures, heap.weigh(held.function()));
            }
        }
    }

    /// Does what it can of `Stack::clear_dead_registers` for code that is in a call to the engine, whose position
    /// is not known. Only instances that are not running have been marked so far, so a register that refers to a
    /// marked object is left over from one of their calls.
    fn clear_stale_registers(&self) {
        for run in self.running.borrow().iter() {
            for cell in run.stack().used().iter().filter(|cell| self.memory.heap.has_reached(cell.get())) {
                cell.set(VmValue::NONE);
            }
        }
    }
}
