//! Saved worlds and the checksum. `docs/world-format.md` lists the nodes.
//!
//! A file has two roots. The first is the game's state, and the checksum is the hash of all that it leads to. The second
//! has what only a load needs, and what may differ between two runtimes that are in step.

mod load;
mod objects;
mod save;
mod scheduling;

pub use load::load;
pub use objects::ObjectHooks;

use super::{Kernel, pending};
use crate::runtime::base::{Callable, Error, Holder, Result};
use crate::runtime::graph::file;
use crate::runtime::worlds::describe_losses;
use foldhash::HashMap;
use save::Purpose;
use std::cell::RefCell;
use std::rc::Rc;

/// How many losses one warning names.
const MOST_NAMED: usize = 20;

#[derive(Default)]
pub struct SavedWorlds {
    pub object_hooks: RefCell<Option<Rc<dyn ObjectHooks>>>,
    /// From a load until the next frame: the handles that the engine held when the world was saved, each with the handle
    /// that its function has now. The latter have one reference each.
    loaded_functions: RefCell<HashMap<Callable, Callable>>,
}

pub fn checksum(kernel: &Kernel) -> Result<u64> {
    let written = save::write(kernel, Purpose::Checksum)?;
    Ok(file::checksum(&written.writer, written.world))
}

pub fn save(kernel: &Kernel) -> Result<Vec<u8>> {
    pending::take_in_without_waking(kernel);
    let written = save::write(kernel, Purpose::File)?;
    if written.writer.has_losses() {
        let losses = describe_losses(&written.writer, written.world, true)?;
        warn_of_losses(kernel, "the world is saved without some things", &losses);
    }
    file::write(&written.writer, &[written.world, written.extras])
}

/// What the languages cannot capture.
pub(super) fn find_losses(kernel: &Kernel) -> Result<Vec<String>> {
    let written = save::write(kernel, Purpose::Checksum)?;
    describe_losses(&written.writer, written.world, false)
}

pub(super) fn warn_of_losses(kernel: &Kernel, opening: &str, losses: &[String]) {
    if let Some(warning) = list_losses(opening, losses) {
        kernel.reports.queue_warning(warning);
    }
}

fn list_losses(opening: &str, losses: &[String]) -> Option<String> {
    let (named, others) = losses.split_at(losses.len().min(MOST_NAMED));
    let more = if others.is_empty() { String::new() } else { format!("; and {} more", others.len()) };
    (!named.is_empty()).then(|| format!("{opening}: {}{more}", named.join("; ")))
}

/// The handle for the function that `saved` stood for when the world was saved. The caller must release it.
pub fn loaded_function(kernel: &Kernel, saved: Callable) -> Result<Callable> {
    let Some(handle) = kernel.worlds.loaded_functions.borrow().get(&saved).copied() else {
        return Err(Error::not_found(
            "the engine held no such function when the world was saved, or a frame has run since the load",
        ));
    };
    kernel.world.callables.retain(handle, Holder::Engine)?;
    Ok(handle)
}

#[inline]
pub fn forget_loaded_functions(kernel: &Kernel) {
    if !kernel.worlds.loaded_functions.borrow().is_empty() {
        for handle in kernel.worlds.loaded_functions.take().into_values() {
            // An engine that releases a handle once too often has used this reference up.
            let _ = kernel.world.callables.release(handle, Holder::Other);
        }
    }
}
