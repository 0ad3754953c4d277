//! Receives ScriptCore's requests, and gives each to its handler in `service_handlers`.

use super::shared_state::{GameThreadAccess, SharedState};
use crate::csharp::protocol::{self, ServiceKind, ServiceOutcome, ServiceRequest, SharedWords};
use crate::runtime::{ControlBlock, Result};
use std::ffi::c_void;

/// A service that any thread may ask for. It cannot reach the runtime, and cannot fail.
pub(super) trait AnyThreadService: ServiceRequest {
    fn answer(&self, control: &ControlBlock) -> Self::Reply;
}

/// A service that only the game's thread may ask for.
pub(super) trait GameThreadService: ServiceRequest {
    fn answer(&self, access: &GameThreadAccess) -> Result<Self::Reply>;
}

/// Makes the entry point, which has one arm for each request of the description.
macro_rules! service_requests {
    ($(
        $(#[$group_doc:meta])*
        $group:ident, $answer:ident {
            $($(#[$doc:meta])* $name:ident $(<$lifetime:lifetime>)? { $($fields:tt)* } $(-> $reply:ty)?;)*
        }
    )*) => {
        /// # Safety
        /// Managed code is calling, and waits for this to return. `words` is the pointer that it was started with.
        /// `request` leads to a request of that kind, and `reply` to room for its reply.
        pub(super) unsafe extern "C" fn serve(
            words: *const SharedWords,
            kind: ServiceKind,
            request: *const c_void,
            reply: *mut c_void,
        ) -> ServiceOutcome {
            // SAFETY: the caller's promise. What a request points to is on ScriptCore's scratch stack, below all that
            // a nested call adds.
            unsafe {
                let shared = SharedState::from_words(words);
                match kind {
                    $($(ServiceKind::$name => $answer::<protocol::$name>(shared, request.cast(), reply.cast()),)*)*
                }
            }
        }
    };
}

include!("../protocol/description/service_requests.rs");

/// # Safety
/// As for [`serve`]. Either pointer may be null if what it leads to has no size.
unsafe fn from_any_thread<R: AnyThreadService>(
    shared: &SharedState,
    request: *const R,
    reply: *mut R::Reply,
) -> ServiceOutcome {
    // SAFETY: the caller's promise.
    unsafe { reply.write(request.read().answer(&shared.control)) };
    ServiceOutcome::Answered
}

/// # Safety
/// As for [`from_any_thread`].
#[inline(never)]
unsafe fn from_game_thread<R: GameThreadService>(
    shared: &SharedState,
    request: *const R,
    reply: *mut R::Reply,
) -> ServiceOutcome {
    // SAFETY: the managed code that is calling waits for this, so a thread that has entered is still inside.
    let Some(access) = (unsafe { shared.game_thread_access() }) else {
        return ServiceOutcome::WrongThread;
    };
    // SAFETY: the caller's promise.
    let request = unsafe { request.read() };

    let Some(answer) = access.attempt(|| request.answer(&access)) else {
        return ServiceOutcome::Failed;
    };
    // SAFETY: the caller's promise.
    unsafe { reply.write(answer) };
    ServiceOutcome::Answered
}
