//! Instances that the engine attaches because a script asked it to. Each script has an allowance of its own for
//! them, so that one which spawns without end takes nothing from the others.

use super::Kernel;
use super::floods::LARGEST_BATCH;
use crate::runtime::base::{Error, InstanceId, LanguageId, Result, Status};
use crate::runtime::world::{SpawnAccount, SpawnCharge};

/// About what an instance costs outside its language's heap.
const BYTES_PER_INSTANCE: usize = 256;
/// Asking a language for the size of its heap may cost far more than a spawn, so one spawn is measured for this
/// many. It is prime, so that it does not fall in step with a loop that spawns several kinds in turn.
const SPAWNS_PER_MEASUREMENT: usize = 61;

/// Runs `attach` if the running script's allowance has room, and charges the instance to it. `language` is that of
/// the new instance.
pub(super) fn charge_for(
    kernel: &Kernel,
    language: LanguageId,
    attach: impl FnOnce() -> Result<InstanceId>,
) -> Result<InstanceId> {
    let author = kernel.current_author();
    let account = kernel.world.spawns.account_of(author.script());
    let is_measured = (account.spawns + 1).is_multiple_of(SPAWNS_PER_MEASUREMENT);
    let heap_before = if is_measured { Some(kernel.languages.memory_used(language)) } else { None };

    let attached = match check_allowance(account, heap_before, kernel.limits.get().memory_bytes) {
        Ok(()) => attach(),
        Err(refusal) => Err(refusal),
    };
    if let Err(error) = &attached
        && matches!(error.status, Status::Memory | Status::Timeout)
    {
        kernel.recent.record_refusal(author);
    }
    let instance = attached?;

    let growth =
        heap_before.map_or(0, |before| kernel.languages.memory_used(language).saturating_sub(before));
    let heap_bytes = growth.saturating_mul(SPAWNS_PER_MEASUREMENT).try_into().unwrap_or(u32::MAX);
    let charge = SpawnCharge { spawner: author.script(), heap_bytes };
    kernel.world.instances.with(instance, |record| record.charge = Some(charge));
    kernel.world.spawns.charge(charge);
    kernel.recent.record_spawn(author, instance);
    Ok(instance)
}

fn check_allowance(account: SpawnAccount, heap_used: Option<usize>, limit: usize) -> Result<()> {
    // The growth that was measured may have been garbage, so it is believed only as far as the heap bears it out. A
    // quarter is kept for other scripts, since a disabled instance gives its room back only when it is detached.
    let fills_the_heap = heap_used.is_some_and(|used| account.heap_bytes.min(used) > limit / 4 * 3);
    let is_used_up = fills_the_heap || account.instances >= limit / BYTES_PER_INSTANCE;
    if is_used_up && account.instances > LARGEST_BATCH {
        let message = format!(
            "too many instances: those that one script spawns must fit the memory limit of {limit} bytes"
        );
        return Err(Error::new(Status::Memory, message));
    }
    Ok(())
}
