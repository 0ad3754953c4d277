//! The order in which instances get their callbacks: by their script's order, then by when that script was first
//! attached, and then by when they were. On one entity, scripts of the same order go as they were attached.

use super::roster::LentRoster;
use super::{InstanceList, InstanceTable, Instances, Placement, ScriptInstances};
use crate::runtime::base::{Entity, InstanceId, ScriptId};

impl ScriptInstances {
    fn order(&self) -> i32 {
        self.engines_order.unwrap_or(self.own_order)
    }
}

impl InstanceTable {
    fn sort_by_order(&self, ids: &mut [InstanceId]) {
        if self.has_orders {
            ids.sort_by_key(|id| self.by_script[self.record(*id).info.script.index()].order());
        }
    }

    fn edit_order(&mut self, script: ScriptId, edit: impl FnOnce(&mut ScriptInstances)) {
        let of_script = self.of_script(script);
        let old = of_script.order();
        edit(of_script);
        if of_script.order() != old {
            self.has_orders = true;
            self.is_frame_order_stale = true;
        }
    }
}

impl Instances {
    pub fn set_own_order(&self, script: ScriptId, order: i32) {
        self.0.borrow_mut().edit_order(script, |of_script| of_script.own_order = order);
    }

    pub fn set_engines_order(&self, script: ScriptId, order: i32) {
        self.0.borrow_mut().edit_order(script, |of_script| of_script.engines_order = Some(order));
    }

    pub fn order_of(&self, script: ScriptId) -> i32 {
        self.0.borrow().by_script.get(script.index()).map_or(0, ScriptInstances::order)
    }

    /// Lets changes of order count. Nothing may be going through the frame's order.
    pub fn sort_frame_order(&self) {
        let InstanceTable { frame_order, by_script, is_frame_order_stale, .. } = &mut *self.0.borrow_mut();
        if std::mem::take(is_frame_order_stale) {
            frame_order.sort_by_key(|script| {
                let of_script = &by_script[script.index()];
                (of_script.order(), of_script.first_attached)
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
