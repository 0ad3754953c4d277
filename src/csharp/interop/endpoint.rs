//! Sends one request to the ScriptCore of one domain.

use crate::csharp::clr::Clr;
use crate::csharp::protocol::{CoreEntryFn, CoreRequest};
use crate::runtime::Result;
use std::mem::MaybeUninit;

/// The way into a domain, which is good until that is unloaded.
#[derive(Clone, Copy)]
pub struct CoreEndpoint {
    pub clr: &'static dyn Clr,
    pub entry: CoreEntryFn,
}

impl CoreEndpoint {
    /// # Safety
    /// The domain is loaded, and no other thread is in a request to it, unless this one is `InterruptWait`. The reply
    /// is not used after the domain's next request has begun.
    #[inline]
    pub unsafe fn send<'reply, R: CoreRequest>(&self, request: &R) -> Result<R::Reply<'reply>> {
        self.clr.attach_thread();
        let mut reply = MaybeUninit::<R::Reply<'reply>>::uninit();

        // SAFETY: the caller's promise, and that of `CoreRequest`. ScriptCore catches every exception, and either
        // writes a well-formed reply or returns an error that lasts as long as a reply does.
        unsafe {
            let failure =
                (self.entry)(R::KIND, std::ptr::from_ref(request).cast(), reply.as_mut_ptr().cast());
            match failure.as_ref() {
                None => Ok(reply.assume_init()),
                Some(failure) => Err(failure.to_error()),
            }
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        std::ptr::fn_addr_eq(self.entry, other.entry)
    }
}
