//! The runtime's part in the engine's objects and pending results, which `managed/Types` holds.

use super::CSharp;
use super::active_domain::ActiveDomain;
use crate::csharp::protocol::{ReleaseAllObjects, SettlePendingResult};

impl CSharp {
    /// Completes the tasks of the results that the engine has settled. What awaits them is then posted work.
    pub(super) fn settle_pending_results(&self) {
        for id in self.services.take_settled() {
            let mut results = self.services.scratch();
            let Some(outcome) = self.services.read_pending(id, &mut results) else { continue };
            let request = SettlePendingResult {
                id: id.bits(),
                result: results.first(),
                has_failed: outcome.is_err(),
                failure: outcome.as_ref().err().map_or("", |error| &error.message).into(),
            };
            // A script may have asked for a continuation that runs at once.
            if let Err(error) = self.services.callback(None, || self.domain()?.send(&request)) {
                self.services.report(&error.for_script());
            }
        }
    }
}

impl Drop for ActiveDomain {
    /// By now the next domain holds all that a reload has carried.
    fn drop(&mut self) {
        // If this fails for lack of memory, the engine gets the objects back when the runtime is freed.
        let _ = self.send(&ReleaseAllObjects {});
    }
}
