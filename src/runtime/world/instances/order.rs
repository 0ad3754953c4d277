//! The order in which instances get their callbacks: by their script's order, then by when that script was first
//! attached, and then by when they were. On one entity, scripts of the same order go as they were attached.

use super::roster::LentRoster;
use super::{InstanceList, InstanceTable, Instances, Placement};
use crate::runtime::base::{Entity, InstanceId, ScriptId};

/// By `ScriptId`, up to the last script that has ever had an order but 0.
#[derive(Default)]
pub(super) struct Orders(Vec<ScriptOrder>);

#[derive(Clone, Copy, Default, PartialEq)]
struct ScriptOrder {
    own: i32,
    /// It takes the place of the script's own.
    engines: Option<i32>,
}

impl Orders {
    /// Until they are, nothing needs sorting.
    pub fn are_used(&self) -> bool {
        !self.0.is_empty()
    }

    fn of(&self, script: ScriptId) -> i32 {
        self.0.get(script.index()).map_or(0, |order| order.engines.unwrap_or(order.own))
    }
}

impl InstanceTable {
    fn sort_by_order(&self, ids: &mut [InstanceId]) {
        if self.orders.are_used() {
            ids.sort_by_key(|id| self.orders.of(self.record(*id).info.script));
        }
    }

    fn edit_order(&mut self, script: ScriptId, edit: impl FnOnce(&mut ScriptOrder)) {
        let orders = &mut self.orders.0;
        let old = orders.get(script.index()).copied().unwrap_or_default();
        let mut new = old;
        edit(&mut new);
        if new != old {
            orders.resize(orders.len().max(script.index() + 1), ScriptOrder::default());
            orders[script.index()] = new;
            self.is_frame_order_stale = true;
        }
    }
}

impl Instances {
    pub fn set_own_order(&self, script: ScriptId, order: i32) {
        self.0.borrow_mut().edit_order(script, |orders| orders.own = order);
    }

    pub fn set_engines_order(&self, script: ScriptId, order: i32) {
        self.0.borrow_mut().edit_order(script, |orders| orders.engines = Some(order));
    }

    pub fn order_of(&self, script: ScriptId) -> i32 {
        self.0.borrow().orders.of(script)
    }

    /// Lets changes of order count. Nothing may be going through the frame's order.
    pub fn sort_frame_order(&self) {
        let InstanceTable { frame_order, by_script, orders, is_frame_order_stale, .. } =
            &mut *self.0.borrow_mut();
        if std::mem::take(is_frame_order_stale) {
            frame_order.sort_unstable_by_key(|script| {
                (orders.of(*script), by_script[script.index()].first_attached)
            });
        }
    }

    /// How many scripts have ever been attached.
    pub fn frame_order_length(&self) -> usize {
        self.0.borrow().frame_order.len()
    }

    pub fn script_in_frame_order(&self, position: usize) -> ScriptId {
        self.0.borrow().frame_order[position]
    }

    /// `None` if the script has no instance.
    pub fn roster_of(&self, script: ScriptId) -> Option<LentRoster> {
        let table = self.0.borrow();
        let of_script = table.by_script.get(script.index())?;
        (of_script.count > 0).then(|| of_script.roster.lend())
    }

    /// A copy of the script's roster, skipped instances too.
    pub fn enrolled_in(&self, script: ScriptId) -> Vec<InstanceId> {
        let table = self.0.borrow();
        table.by_script[script.index()].roster.slots().map(|slot| table.id_at(slot)).collect()
    }

    pub fn newcomers_in_order(&self) -> Vec<InstanceId> {
        let table = self.0.borrow();
        let mut ids: Vec<_> = table.newcomers.slots().map(|slot| table.id_at(slot)).collect();
        table.sort_by_order(&mut ids);
        ids
    }

    pub fn is_newcomer(&self, id: InstanceId) -> bool {
        matches!(self.0.borrow().record(id).placement, Placement::Newcomer(_))
    }

    pub fn in_order_on(&self, entity: Entity) -> InstanceList {
        let mut ids = self.on_entity(entity);
        self.0.borrow().sort_by_order(&mut ids);
        ids
    }
}
