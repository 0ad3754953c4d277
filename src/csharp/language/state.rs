//! C#'s part in snapshots and saved worlds.

use super::CSharp;
use super::snapshots::Snapshot;
use crate::runtime::{
    Error, LanguageSnapshot, LanguageState, LiveState, Result, SavedState, WorldLoad, WorldReader, WorldWriter,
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

    fn save_world(&self, _: &LiveState, _: &mut WorldWriter) -> Result<WrittenState> {
        Err(Error::unavailable("this language has no saved worlds"))
    }

    fn begin_load<'a>(&'a self, _: &'a SavedState, _: &'a WorldReader<'a>) -> Result<Box<dyn WorldLoad + 'a>> {
        Err(Error::unavailable("this language has no saved worlds"))
    }
}
