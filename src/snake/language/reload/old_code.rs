//! Gives live closures their new code, and keeps the old for those that cannot have it.
//!
//! No closure is changed for this. Each points to a cell, and a reload decides which function the cell gets.

use super::closure_matching::match_closures;
use super::reach::Reach;
use crate::snake::names::GENERATED_MARK;
use crate::snake::vm::code::VmFunction;
use crate::snake::vm::loader::{LinkPlan, PreparedScript};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{CellKey, LinkedClosure, SELF_VARIABLE, Script, ScriptVersion};
use foldhash::HashSet;
use std::cell::LazyCell;
use std::rc::Rc;

/// Most reloads need no walk of the heap.
type LazyReach<F> = LazyCell<Reach, F>;

/// Finds the cells that each closure of a new version takes over.
pub fn plan_link(vm: &Vm, script: &Rc<Script>, prepared: &PreparedScript) -> LinkPlan {
    let mut plan = LinkPlan::new(script, prepared);
    let reach = LazyCell::new(|| Reach::of(vm, script));
    let is_live = |key: &CellKey| {
        let in_form = |is_of_module| script.find_cell(&CellKey { is_of_module, ..key.clone() });
        [false, true].into_iter().filter_map(in_form).any(|cell| reach.has_function(&cell))
    };

    let mut taken = HashSet::default();
    let mut has_old_key = vec![false; plan.closures.len()];
    // An older version has those that an earlier edit has left behind, which this one may bring back.
    for version in [script.current()].into_iter().chain(script.old_versions().into_iter().rev()) {
        for (old, new) in match_closures(&version.closures, &plan.closures) {
            let (old, closure) = (&version.closures[old], &mut plan.closures[new]);
            for key in old.keys() {
                // The version's code may still make values with its own key.
                let is_wanted = || *key == old.key || is_live(key);
                if !has_captures_of(key, closure) || !is_wanted() || !taken.insert(key.clone()) {
                    continue;
                }
                if key.captures == closure.outline.captures && !std::mem::replace(&mut has_old_key[new], true)
                {
                    closure.key = key.clone();
                } else {
                    closure.adopted.push(key.clone());
                }
            }
        }
    }
    plan
}

fn has_captures_of(key: &CellKey, closure: &LinkedClosure) -> bool {
    closure.outline.captures.iter().all(|capture| key.captures.contains(capture))
}

/// Whether the values of a function of an old version run that, and no newer one.
fn is_left_behind(function: &VmFunction) -> bool {
    function.cell().current() == Some(function.into())
}

/// A warning for each live closure that the newest version has no code for, and that `old` had.
pub fn warnings_of_closures(
    old: &ScriptVersion,
    new: &ScriptVersion,
    reach: &LazyReach<impl FnOnce() -> Reach>,
) -> Vec<String> {
    let pairs = LazyCell::new(|| match_closures(&old.closures, &new.closures));
    let missing_capture = |function: &VmFunction| {
        let is_its_own = |position: usize| {
            let original = &function.module().functions[old.closures[position].outline.function];
            original.position == function.position
        };
        let &(before, after) = pairs.iter().find(|&&(before, _)| is_its_own(before))?;
        let had = &old.closures[before].key.captures;
        let missing = new.closures[after].outline.captures.iter().find(|capture| !had.contains(capture))?;
        missing.split(GENERATED_MARK).next()
    };
    let describe = |function: &VmFunction| {
        let cause = match missing_capture(function) {
            Some(name) => format!("the new code needs `{name}`, which they did not capture that way"),
            None => "the new version has no function that is plainly the same".to_owned(),
        };
        let (file, line) = (function.file.as_deref().unwrap_or_default(), function.position.line);
        format!(
            "{file}:{line}: the closures that were made of {} keep their old code, since {cause}",
            function.cell().described()
        )
    };

    let is_closure = |function: &&VmFunction| function.file.is_some() && function.cell().is_closure();
    let left = old.functions().filter(is_closure).filter(|function| is_left_behind(function));
    left.filter(|function| reach.has_function(function.cell())).map(describe).collect()
}

/// A warning for each class that the newest version lacks, and that has live objects.
pub fn warnings_of_classes(
    file: &str,
    old: &ScriptVersion,
    new: &ScriptVersion,
    reach: &LazyReach<impl FnOnce() -> Reach>,
) -> Vec<String> {
    let classes = old.module.classes.iter().map(|(class, _)| class).filter(|class| !class.key.is_builtin);
    let gone = classes.filter(|class| new.module.classes.iter().all(|(other, _)| other.id != class.id));
    let live = gone.filter(|class| reach.objects.iter().any(|object| object.layout().lineage[0] == class.id));
    live.map(|class| {
        format!(
            "{file}: the class {} is gone, so its objects keep their fields but have lost their methods",
            class.key.name
        )
    })
    .collect()
}

/// Frees the old code that no task is in and no closure needs, and the values of variables that no code has any more.
/// Nothing is kept for the closures of a `refused` version. It does nothing while that code may be running.
pub fn drop_leftovers(
    vm: &Vm,
    script: &Rc<Script>,
    refused: Option<&Rc<ScriptVersion>>,
    reach: &LazyReach<impl FnOnce() -> Reach>,
) {
    if may_be_running(vm, script) {
        return;
    }
    let mut unused = script.versions_without_tasks(&vm.tasks.borrow());
    // No snapshot outlives a reload, so this is for the code that has come from a console.
    let in_snapshots = LazyCell::new(|| vm.snapshots.addresses_of_code());
    let is_in_snapshot = |function: &VmFunction| {
        let code = function.code().as_ptr_range();
        in_snapshots.range(code.start.addr()..code.end.addr()).next().is_some()
            || (is_left_behind(function) && in_snapshots.contains(&Rc::as_ptr(function.cell()).addr()))
    };
    unused.retain(|version| !version.functions().any(is_in_snapshot));
    unused.retain(|version| {
        let is_needed =
            |function: &VmFunction| is_left_behind(function) && reach.has_function(function.cell());
        refused.is_some_and(|refused| Rc::ptr_eq(refused, version)) || !version.functions().any(is_needed)
    });
    if unused.is_empty() {
        return;
    }
    vm.discard_compiled_code(script);
    // SAFETY: each of its conditions has just been seen to.
    unsafe { script.drop_versions(&unused) };

    let used = script.variables_in_use();
    let instances = vm.instances.of(script);
    for variable in
        (SELF_VARIABLE + 1..script.variable_count() as u32).filter(|variable| !used.contains(variable))
    {
        for instance in &instances {
            instance.set(&vm.memory.heap, variable, instance.unset_value());
        }
    }
}

pub fn may_be_running(vm: &Vm, script: &Script) -> bool {
    !script.runs.is_idle() || (script.shares_code() && vm.is_running())
}
