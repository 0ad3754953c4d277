//! The kernel's way to the languages that have started.

use crate::runtime::base::LanguageId;
use crate::runtime::language::Language;
use std::cell::{Cell, OnceCell};
use std::rc::{Rc, Weak};

/// Each language holds the kernel, so these references are weak. The `Runtime` holds the strong ones.
pub struct StartedLanguages {
    /// By `LanguageId`.
    languages: Box<[OnceCell<Weak<dyn Language>>]>,
    /// The languages that have asked for `Language::reclaim`, as one bit for each id.
    reclaim_requests: Cell<u32>,
}

impl StartedLanguages {
    pub(super) fn new(count: usize) -> Self {
        assert!(count <= u32::BITS as usize, "too many languages");
        Self { languages: (0..count).map(|_| OnceCell::new()).collect(), reclaim_requests: Cell::new(0) }
    }

    pub fn add(&self, id: LanguageId, language: &Rc<dyn Language>) {
        self.languages[id.index()].get_or_init(|| Rc::downgrade(language));
    }

    #[inline]
    pub fn find(&self, id: LanguageId) -> Option<Rc<dyn Language>> {
        self.languages[id.index()].get()?.upgrade()
    }

    #[inline]
    pub fn get(&self, id: LanguageId) -> Rc<dyn Language> {
        self.find(id).expect("a language that has scripts has started")
    }

    /// Each is looked at only when its turn comes, so one that starts meanwhile may be included.
    pub fn ids(&self) -> impl Iterator<Item = LanguageId> {
        (0..self.languages.len() as u32)
            .map(LanguageId)
            .filter(|id| self.languages[id.index()].get().is_some())
    }

    /// The bytes in use on a language's heap.
    pub fn memory_used(&self, id: LanguageId) -> usize {
        self.find(id).map_or(0, |language| language.memory_used())
    }

    pub fn request_reclaim(&self, id: LanguageId) {
        self.reclaim_requests.set(self.reclaim_requests.get() | 1 << id.0);
    }

    #[inline]
    pub(super) fn has_reclaim_requests(&self) -> bool {
        self.reclaim_requests.get() != 0
    }

    /// Withdraws the language's request, and returns whether it had made one.
    pub(super) fn take_reclaim_request(&self, id: LanguageId) -> bool {
        let requests = self.reclaim_requests.get();
        self.reclaim_requests.set(requests & !(1 << id.0));
        requests & 1 << id.0 != 0
    }
}
