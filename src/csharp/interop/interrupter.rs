//! Ends a wait of the game's thread that has outlasted the time limit.
//!
//! Code that waits comes to no check, so another thread has to wake it; see `Waits.cs`. That thread exists only while
//! a call is overdue.

use super::shared_state::SharedState;
use crate::csharp::threads;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

/// Time enough for code that is not waiting to come to a check, and to end by itself.
const PAUSE: Duration = Duration::from_millis(2);

/// Has the watchdog start the thread when it is needed.
pub fn arm(shared: &Arc<SharedState>) {
    let weak_shared = Arc::downgrade(shared);
    let is_running = Arc::new(AtomicBool::new(false));
    shared.control.when_overdue(move || {
        if let Some(shared) = weak_shared.upgrade()
            && shared.is_entered()
        {
            start_unless_running(shared, &is_running);
        }
    });
}

fn start_unless_running(shared: Arc<SharedState>, is_running: &Arc<AtomicBool>) {
    let was_running = is_running.swap(true, Acquire);
    if was_running {
        return;
    }

    let still_running = is_running.clone();
    let started = threads::builder("plait-interrupt").spawn(move || {
        interrupt_while_overdue(&shared);
        still_running.store(false, Release);
    });
    if started.is_err() {
        // The watchdog's next tick tries again.
        is_running.store(false, Release);
    }
}

/// One interrupt is not enough, since a `finally` block or the class library may wait anew.
fn interrupt_while_overdue(shared: &SharedState) {
    loop {
        std::thread::sleep(PAUSE);
        if !shared.is_entered() || !shared.control.is_overdue() {
            return;
        }
        shared.interrupt_waits();
    }
}
