//! A domain is one loaded set of assemblies with a ScriptCore of its own: an app domain on Mono, and a collectible
//! load context on .NET.

mod unloading;

pub use unloading::{count_in_use, wait_for_unloads};

use super::clr::Clr;
use super::interop::host_call::HostCallSite;
use super::interop::{CoreEndpoint, SharedState};
use super::protocol::{CoreRequest, DomainHandle, HasPlainReply, Retained, StartCore};
use crate::runtime::Result;
use std::cell::Cell;
use std::sync::Arc;

/// Dropping it starts to unload it, on another thread.
pub struct Domain {
    endpoint: CoreEndpoint,
    /// This is taken only when the domain is dropped.
    resources: Option<DomainResources>,
    /// Whether a reply is being read, which the next request would overwrite. The cell also keeps a domain from being
    /// shared between threads.
    is_reply_in_use: Cell<bool>,
}

/// What must last until a domain has been unloaded.
struct DomainResources {
    handle: DomainHandle,
    // The domain's code has the addresses of these.
    shared: Arc<SharedState>,
    /// In the order of their addresses.
    host_call_sites: Vec<Arc<HostCallSite>>,
}

impl Domain {
    /// Makes a domain that has only ScriptCore in it. `host_call_sites` are those of the bindings that it will load.
    pub fn open(
        clr: &'static dyn Clr,
        shared: &Arc<SharedState>,
        mut host_call_sites: Vec<Arc<HostCallSite>>,
        is_woven: bool,
        is_debugged: bool,
    ) -> Result<Self> {
        host_call_sites.sort_by_key(Arc::as_ptr);
        let (handle, entry) = clr.open_domain()?;
        unloading::note_opened();
        let domain = Self {
            endpoint: CoreEndpoint { clr, entry },
            resources: Some(DomainResources { handle, shared: shared.clone(), host_call_sites }),
            is_reply_in_use: Cell::new(false),
        };

        // SAFETY: the domain's resources hold the shared state until it has been unloaded.
        let words = unsafe { Retained::new(shared.words()) };
        domain.send(&StartCore { shared: words, is_woven, is_debugged })?;

        // SAFETY: dropping the domain removes it before it is unloaded.
        unsafe { shared.add_domain(domain.endpoint) };
        Ok(domain)
    }

    pub fn clr(&self) -> &'static dyn Clr {
        self.endpoint.clr
    }

    /// If so, the domain can take no request now.
    pub fn is_reply_in_use(&self) -> bool {
        self.is_reply_in_use.get()
    }

    /// The name of the host function whose `HostCallSite` is at this address, if one of this domain's is.
    pub fn host_function_at(&self, address: usize) -> Option<&str> {
        let sites = &self.resources.as_ref()?.host_call_sites;
        let index = sites.binary_search_by_key(&address, |site| Arc::as_ptr(site).addr()).ok()?;
        Some(sites[index].function_name())
    }

    /// Sends a request whose reply borrows nothing.
    pub fn send<T>(&self, request: &impl HasPlainReply<T>) -> Result<T> {
        self.send_and_read(request, |reply| reply)
    }

    /// Sends a request, and lends its reply to `read`. Panics if that sends this domain another.
    #[inline]
    pub fn send_and_read<R: CoreRequest, T>(
        &self,
        request: &R,
        read: impl FnOnce(R::Reply<'_>) -> T,
    ) -> Result<T> {
        assert!(!self.is_reply_in_use.get(), "a domain got a request while its last reply was being read");
        // SAFETY: the domain is loaded until it is dropped, and is not `Sync`. The reply cannot outlive `read`, during
        // which the assertion above lets no request begin.
        let reply = unsafe { self.endpoint.send(request) }?;

        self.is_reply_in_use.set(true);
        scopeguard::defer! { self.is_reply_in_use.set(false); }
        Ok(read(reply))
    }
}

impl Drop for Domain {
    fn drop(&mut self) {
        let resources = self.resources.take().expect("a domain is dropped once");
        resources.shared.remove_domain(&self.endpoint);
        // SAFETY: the domain is still loaded, and nothing else can reach it any more.
        unsafe { unloading::start(self.endpoint, resources) };
    }
}
