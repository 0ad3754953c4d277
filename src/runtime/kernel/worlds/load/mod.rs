//! Loading a saved world.
//!
//! All that can fail comes first: `references` and `parts` read the runtime's own part, and each language checks its
//! own. Only then does `install` touch the running world.

mod install;
mod parts;
mod references;

use super::scheduling;
use crate::runtime::base::{Callable, Error, Holder, InstanceId, LanguageId, Result, Status};
use crate::runtime::graph::{Item, Node, TextId, damaged, file};
use crate::runtime::kernel::{Kernel, cleanup, events};
use crate::runtime::language::{SavedFunction, SavedInstance, SavedState, SavedTask};
use crate::runtime::values::Value;
use crate::runtime::worlds::{WorldReader, kinds};
use bumpalo::Bump;
use foldhash::HashMap;
use references::{LoadedFunction, LoadedInstance};
use std::cell::RefCell;
use std::sync::Arc;

/// A file that is being read, and what its nodes have come to stand for.
pub(super) struct Loader<'a> {
    pub kernel: &'a Kernel,
    pub reader: WorldReader<'a>,
    /// By slot.
    pub instances: Vec<LoadedInstance<'a>>,
    functions: Vec<LoadedFunction>,
    /// Each has one reference, which lasts until the load is over.
    handles: Vec<Callable>,
    names: RefCell<HashMap<TextId, Arc<str>>>,
    /// They are given only if the load succeeds.
    warnings: RefCell<Vec<String>>,
}

pub fn load(kernel: &Kernel, bytes: &[u8]) -> Result<()> {
    let (graph, roots) = file::read(bytes)?;
    let &[world, extras] = roots.as_slice() else { return Err(damaged("it does not have two roots")) };
    let world = graph.node_of_kind(world, kinds::WORLD)?;
    let extras = graph.node_of_kind(extras, kinds::EXTRAS)?;

    cleanup::forget_all_that_has_ended(kernel);
    let frozen = kernel.freeze();
    let api = kernel.api.borrow().clone();
    let mut loader = Loader {
        kernel,
        reader: WorldReader::new(&graph, api, room_for_values(kernel, bytes.len())),
        instances: Vec::new(),
        functions: Vec::new(),
        handles: Vec::new(),
        names: RefCell::default(),
        warnings: RefCell::default(),
    };
    loader.resolve_references(world)?;
    declare_events(&loader, extras)?;
    let tasks = scheduling::read_tasks(&loader, world)?;
    let states = loader.states_of_languages(world, &tasks)?;

    let languages: Vec<_> = states.iter().map(|(id, _)| kernel.languages.get(*id)).collect();
    let mut loads = Vec::new();
    for (language, (id, saved)) in languages.iter().zip(&states) {
        let load = kernel.untimed_callback(|| language.state().begin_load(saved, &loader.reader))?;
        loads.push((*id, load));
    }
    // This comes second, since the languages may have loaded modules that it names.
    let parts = parts::read(&loader, world, extras)?;
    if kernel.is_closed.get() {
        return Err(Error::argument("the runtime has been freed"));
    }

    let aftermath = install::replace_world(&loader, parts, tasks, &mut loads);
    drop(frozen);
    for (_, load) in loads {
        kernel.execution.callback_at_any_depth(|| kernel.execution.off_the_clock(|| load.finish()));
    }
    for warning in loader.warnings.take() {
        kernel.reports.queue_warning(warning);
    }
    install::resume(kernel, aftermath);
    Ok(())
}

/// A file has each text once, so its values may take far more than it does. They did fit the memory limit once.
fn room_for_values(kernel: &Kernel, file_bytes: usize) -> usize {
    /// An item of one byte, as a value and then as a copy of that.
    const MOST_GROWTH: usize = 64;
    const WITH_NO_LIMIT: usize = u32::MAX as usize;
    kernel.limits.get().memory_bytes.min(WITH_NO_LIMIT).saturating_add(file_bytes.saturating_mul(MOST_GROWTH))
}

/// An event stays declared whatever becomes of the load. One that the loaded scripts have declared keeps its parameters.
fn declare_events(loader: &Loader, extras: Node) -> Result<()> {
    for item in extras.list("events")? {
        let declaration = loader.reader.str_at(*item)?;
        let name = declaration.split('(').next().unwrap_or_default();
        if events::find(loader.kernel, name).is_err() {
            // A type in its parameters may be gone from the engine.
            events::declare(loader.kernel, declaration).or_else(|_| events::declare(loader.kernel, name))?;
        }
    }
    Ok(())
}

impl Loader<'_> {
    /// It has started.
    pub fn language(&self, name: &str) -> Result<LanguageId> {
        let found = self.kernel.languages.ids().find(|id| self.kernel.files.types.info(*id).name == name);
        found.ok_or_else(|| {
            Error::not_found(format!("the saved world has {name} in it, and no {name} script is loaded"))
        })
    }

    /// A text that many may share.
    pub fn name(&self, item: Item) -> Result<Arc<str>> {
        let Item::Text(id) = item else { return Err(damaged("a name is missing")) };
        if let Some(name) = self.names.borrow().get(&id) {
            return Ok(name.clone());
        }
        let name = Arc::<str>::from(self.reader.str_at(item)?);
        self.names.borrow_mut().insert(id, name.clone());
        Ok(name)
    }

    /// The id that an instance will have.
    pub fn instance(&self, item: Item) -> Result<InstanceId> {
        let slot = self.reader.instance(item).ok_or_else(|| damaged("an instance is missing"))?;
        Ok(InstanceId { slot, generation: 0 })
    }

    pub fn optional_instance(&self, item: Item) -> Result<Option<InstanceId>> {
        if item == Item::Nil { Ok(None) } else { self.instance(item).map(Some) }
    }

    /// Those of a message or an event. One that the engine's declarations no longer have room for is nil, with a warning.
    pub fn arguments<'b>(&self, list: Item, arena: &'b Bump) -> Result<&'b [Value<'b>]> {
        let read = |item: &Item| match self.reader.value(*item, arena) {
            Err(error) if error.status == Status::Script => {
                self.warn(format!("an argument in the saved world is nil now: {error}"));
                Ok(Value::Nil)
            }
            other => other,
        };
        let items = self.reader.node_of_kind(list, kinds::LIST)?.items;
        self.reader.take_room(size_of_val(items))?;
        Ok(arena.alloc_slice_copy(&items.iter().map(read).collect::<Result<Vec<_>>>()?))
    }

    fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.last() != Some(&warning) {
            warnings.push(warning);
        }
    }

    /// What each language that has started is to load.
    fn states_of_languages(
        &self,
        world: Node,
        tasks: &scheduling::LoadedTasks,
    ) -> Result<Vec<(LanguageId, SavedState)>> {
        let mut states: Vec<_> = self.kernel.languages.ids().map(|id| (id, SavedState::default())).collect();
        fn state_of(states: &mut [(LanguageId, SavedState)], language: LanguageId) -> &mut SavedState {
            &mut states.iter_mut().find(|(id, _)| *id == language).expect("the language has started").1
        }

        for (name, shared) in world.node("shared")?.entries {
            state_of(&mut states, self.language(self.reader.str_at(*name)?)?).shared = *shared;
        }
        for (slot, instance) in (0..).zip(&self.instances) {
            let LoadedInstance { script, entity, node, .. } = *instance;
            let saved = SavedInstance { slot, script, entity, state: node.get("state") };
            state_of(&mut states, self.kernel.scripts.language(script)).instances.push(saved);
        }
        for ((_, task), state) in tasks.tasks.live.iter().zip(&tasks.states) {
            if self.loss_in(*state).is_none() {
                let saved = SavedTask { owner: task.owner.map(|owner| owner.slot), state: *state };
                state_of(&mut states, task.language).tasks.push(saved);
            }
        }
        for function in &self.functions {
            let owner = function.owner.map(|owner| owner.slot);
            let saved = SavedFunction { handle: function.handle, owner, state: function.state };
            state_of(&mut states, function.language).functions.push(saved);
        }
        Ok(states)
    }

    /// What an item stands for, if that could not be saved.
    fn loss_in(&self, item: Item) -> Option<&str> {
        self.reader.node_of_kind(item, kinds::LOST).ok().map(|node| node.str("$what").unwrap_or("lost"))
    }
}

impl Drop for Loader<'_> {
    fn drop(&mut self) {
        for handle in &self.handles {
            // An engine that releases a handle once too often has used this reference up.
            let _ = self.kernel.world.callables.release(*handle, Holder::Other);
        }
    }
}
