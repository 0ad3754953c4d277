//! Method names as small numbers, so that languages can cache what they find by index.

use super::{Defer, Runtime};
use foldhash::HashMap;
use std::rc::Rc;

/// A script can make names up without end, so the table takes in only this many bytes of those that are merely
/// sent or called: some thousands of names. Later ones work too, but are looked up each time.
const ROOM_FOR_ASKED_NAMES: usize = 256 << 10;
/// What a name costs in the table, besides its text.
const BYTES_PER_ENTRY: usize = 64;
/// The bit of a symbol that stands for its name only during one `Runtime::with_symbol`.
const PASSING: u32 = 1 << 31;

/// Good for the life of the runtime if it `is_lasting`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(u32);

impl Symbol {
    pub const ON_CREATE: Self = Self(0);
    pub const ON_DESTROY: Self = Self(1);
    pub const ON_RELOAD: Self = Self(2);

    /// If not, nothing may be cached under it.
    pub fn is_lasting(self) -> bool {
        self.0 & PASSING == 0
    }
}

pub(super) struct Symbols {
    names: Vec<Rc<str>>,
    by_name: HashMap<Rc<str>, Symbol>,
    /// The names of passing symbols, innermost last.
    passing: Vec<Rc<str>>,
    room: usize,
}

impl Default for Symbols {
    fn default() -> Self {
        let names = Vec::from(["OnCreate", "OnDestroy", "OnReload"].map(Rc::from));
        let by_name = names.iter().cloned().zip((0..).map(Symbol)).collect();
        Self { names, by_name, passing: Vec::new(), room: ROOM_FOR_ASKED_NAMES }
    }
}

impl Runtime {
    /// A lasting symbol, for the name of a method that some code defines.
    pub fn symbol(&self, name: &str) -> Symbol {
        if let Some(symbol) = self.known_symbol(name) {
            return symbol;
        }
        let symbols = &mut *self.symbols.borrow_mut();
        let (symbol, name) = (Symbol(symbols.names.len() as u32), Rc::<str>::from(name));
        symbols.names.push(name.clone());
        symbols.by_name.insert(name, symbol);
        symbol
    }

    /// The lasting symbol of a name, if it has one.
    pub fn known_symbol(&self, name: &str) -> Option<Symbol> {
        self.symbols.borrow().by_name.get(name).copied()
    }

    /// A lasting symbol for a name that is sent or called, unless it is new and the table has no room.
    pub(super) fn asked_symbol(&self, name: &str) -> Option<Symbol> {
        self.known_symbol(name).or_else(|| {
            let room = self.symbols.borrow().room.checked_sub(name.len() + BYTES_PER_ENTRY)?;
            self.symbols.borrow_mut().room = room;
            Some(self.symbol(name))
        })
    }

    /// Runs `work` with a symbol for a name that is sent or called.
    pub(super) fn with_symbol<R>(&self, name: &str, work: impl FnOnce(Symbol) -> R) -> R {
        if let Some(symbol) = self.asked_symbol(name) {
            return work(symbol);
        }
        let position = self.symbols.borrow().passing.len();
        self.symbols.borrow_mut().passing.push(name.into());
        let _forget = Defer(|| self.symbols.borrow_mut().passing.truncate(position));
        work(Symbol(PASSING | position as u32))
    }

    pub fn symbol_name(&self, symbol: Symbol) -> Rc<str> {
        let symbols = self.symbols.borrow();
        let names = if symbol.is_lasting() { &symbols.names } else { &symbols.passing };
        names[(symbol.0 & !PASSING) as usize].clone()
    }
}
