//! Ends a wait of the game's thread that has outlasted the time limit.
//!
//! Code that waits comes to no check, so another thread has to wake it; see `Waits.cs`. That thread exists only while
//! a call is overdue.

use super::link::Link;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

/// Time enough for code that is not waiting to come to a check, and to end by itself.
const PAUSE: Duration = Duration::from_millis(2);

/// Has the watchdog start the thread when it is needed.
pub fn arm(link: &Arc<Link>) {
    let weak_link = Arc::downgrade(link);
    let is_running = Arc::new(AtomicBool::new(false));
    link.control.when_overdue(move || {
        let Some(link) = weak_link.upgrade().filter(|link| link.is_entered()) else { return };
        if is_running.swap(true, Acquire) {
            return;
        }
        let flag = is_running.clone();
        let started = super::thread("plait-interrupt").spawn(move || {
            interrupt_while_overdue(&link);
            flag.store(false, Release);
        });
        if started.is_err() {
            // The watchdog's next tick tries again.
            is_running.store(false, Release);
        }
    });
}

/// Again and again, since a `finally` block or the class library may wait anew.
fn interrupt_while_overdue(link: &Link) {
    loop {
        std::thread::sleep(PAUSE);
        if !link.is_entered() || !link.control.is_overdue() {
            return;
        }
        // During a reload there are two, and either may be running.
        for world in link.worlds.lock().iter() {
            world.interrupt();
        }
    }
}
