//! The engine's side of a pending result, which any thread may settle.

use super::{Ownership, Type};
use crate::runtime::base::Result;
use crate::runtime::layout::ObjectType;
use crate::runtime::values::{ObjectId, Values};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

/// What the engine has settled a pending result with.
pub enum Answer {
    /// One value.
    Value(Values),
    /// An object that has yet to be wrapped, since only the game's thread can do that.
    Object { ty: &'static ObjectType, address: usize, ownership: Ownership },
}

/// The host function that has promised a result.
pub struct Promise {
    pub function: String,
    /// `None` if it only says when it has finished.
    pub result: Option<Arc<Type>>,
}

/// It is filled in as the function returns, since a call's context does not know whose it is.
pub type PromiseCell = Arc<OnceLock<Promise>>;

/// The answers that the game's thread has yet to see.
#[derive(Default)]
pub struct Inbox {
    answers: Mutex<Vec<(ObjectId, Result<Answer>)>>,
    /// Saves taking the lock in each frame.
    has_answers: AtomicBool,
}

impl Inbox {
    #[inline]
    pub fn take(&self) -> Vec<(ObjectId, Result<Answer>)> {
        if !self.has_answers.load(Relaxed) {
            return Vec::new();
        }
        let mut answers = self.answers.lock();
        self.has_answers.store(false, Relaxed);
        std::mem::take(&mut answers)
    }
}

/// What the engine holds. It may outlive its runtime.
pub struct PendingResult {
    pub id: ObjectId,
    pub inbox: Weak<Inbox>,
}

impl PendingResult {
    pub fn settle(self, answer: Result<Answer>) {
        let Some(inbox) = self.inbox.upgrade() else { return };
        let mut answers = inbox.answers.lock();
        answers.push((self.id, answer));
        inbox.has_answers.store(true, Relaxed);
    }
}
