//! C#'s part in snapshots and saved worlds.

use super::snapshots::Snapshot;
use super::{CSharp, worlds};
use crate::runtime::{
    LanguageSnapshot, LanguageState, LiveState, Result, SavedState, WorldLoad, WorldReader, WorldWriter,
    WrittenState,
};
use std::any::Any;

impl LanguageState for CSharp {
    fn take_snapshot(&self, snapshot: &mut Option<LanguageSnapshot>) -> Result<usize> {
        let snapshot = snapshot.get_or_insert_with(|| Box::new(Snapshot::new()));
        snapshot.downcast_mut::<Snapshot>().expect("a snapshot of C#'s own").take(self)
    }

    fn restore_snapshot(&self, snapshot: &dyn Any) {
        snapshot.downcast_ref::<Snapshot>().expect("a snapshot of C#'s own").restore(self);
    }

    fn save_world(&self, live: &LiveState, writer: &mut WorldWriter) -> Result<WrittenState> {
        worlds::save(self, live, writer)
    }

    fn begin_load<'a>(
        &'a self,
        saved: &'a SavedState,
        reader: &'a WorldReader<'a>,
    ) -> Result<Box<dyn WorldLoad + 'a>> {
        worlds::begin_load(self, saved, reader)
    }
}
