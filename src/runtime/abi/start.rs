//! Starting a language. Each keeps the runtime's address, since a script comes back through C with no reference to it.

use crate::runtime::{Error, Language, LanguageId, NO_SLOT, Provider, Result, Runtime, Status};

/// # Safety
/// The runtime stays where it is, and outlives the result.
pub type StartFn = unsafe fn(&Runtime) -> Result<Box<dyn Language>>;

impl Runtime {
    /// The language, started if need be.
    pub fn start(&self, id: LanguageId) -> Result<&dyn Language> {
        let place = &self.languages[id as usize];
        if place.get().is_none() {
            let Provider { name, start, .. } = self.provider(id);
            let left_out =
                || Error::new(Status::Unavailable, format!("this build of Plait leaves {name} out"));
            let start = start.ok_or_else(left_out)?;
            // SAFETY: a runtime is pinned from the moment it is made. It owns the language, only lends it out, and
            // drops it before the rest of itself.
            let language = unsafe { start(self) }?;
            let language = place.get_or_init(|| language);
            self.undeclared[id as usize].set(false);
            let declared = self.callback(NO_SLOT, || language.declare(self, &self.api()));
            declared.inspect_err(|_| self.undeclared[id as usize].set(true))?;
        }
        Ok(self.language(id))
    }
}
