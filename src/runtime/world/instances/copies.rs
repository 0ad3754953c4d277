//! What a snapshot and a saved world do to the instances. The order that scripts have been given comes from their code
//! and from the engine, so it stays as it is.

use super::{InstanceTable, Instances};
use crate::runtime::base::{InstanceId, ScriptId};

impl Instances {
    pub(in crate::runtime::world) fn copy_from(&self, source: &Self) {
        let table = &mut *self.0.borrow_mut();
        let InstanceTable {
            records,
            free_slots,
            awaiting_destruction,
            destroyed_slots,
            by_entity,
            by_script,
            frame_order,
            orders: _,
            is_frame_order_stale: _,
            newcomers,
            last_serial,
            attached_count,
        } = &*source.0.borrow();
        table.records.clone_from(records);
        table.free_slots.clone_from(free_slots);
        table.awaiting_destruction.clone_from(awaiting_destruction);
        table.destroyed_slots.clone_from(destroyed_slots);
        table.by_entity.clone_from(by_entity);
        table.by_script.clone_from(by_script);
        table.frame_order.clone_from(frame_order);
        table.is_frame_order_stale = table.orders.are_used();
        table.newcomers.clone_from(newcomers);
        table.last_serial = *last_serial;
        table.attached_count = *attached_count;
    }

    /// The scripts that have ever been attached, in the order in which they first were.
    pub fn scripts_by_first_attach(&self) -> Vec<ScriptId> {
        let table = self.0.borrow();
        let mut scripts = table.frame_order.clone();
        scripts.sort_by_key(|script| table.by_script[script.index()].first_attached);
        scripts
    }

    /// In the order in which they came.
    pub fn newcomers(&self) -> Vec<InstanceId> {
        let table = self.0.borrow();
        table.newcomers.slots().map(|slot| table.id_at(slot)).collect()
    }

    /// Forgets every instance without a word to its language, as if only these scripts had ever been attached. The next
    /// ones get the slots from 0 up.
    pub fn start_again(&self, scripts_by_first_attach: &[ScriptId]) {
        let table = &mut *self.0.borrow_mut();
        *table = InstanceTable { orders: std::mem::take(&mut table.orders), ..InstanceTable::default() };
        for script in scripts_by_first_attach {
            table.add_to_frame_order(*script);
        }
    }
}
