//! Method names as small numbers, so that a language can cache by number what it has looked up by name.

use foldhash::HashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// A script can make names up without end. So of the names that are only sent or called, and that no code defines,
/// the table keeps this many bytes: some thousands of names. Later ones get temporary symbols.
const ROOM_FOR_CALLED_NAMES: usize = 256 << 10;
/// What a name costs in the table, besides its text.
const BYTES_PER_ENTRY: usize = 64;
/// The bit that marks a temporary symbol.
const TEMPORARY: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(u32);

impl Symbol {
    pub const ON_CREATE: Self = Self(0);
    pub const ON_DESTROY: Self = Self(1);
    pub const ON_RELOAD: Self = Self(2);
    pub const ON_ENABLE: Self = Self(3);
    pub const ON_DISABLE: Self = Self(4);
    /// No name has this one.
    pub const NONE: Self = Self(u32::MAX);

    /// Permanent symbols count from 0, so a language may index an array by this.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is good for the life of the runtime. If not, it lasts for one call, and nothing may be cached
    /// under it.
    pub fn is_permanent(self) -> bool {
        self.0 & TEMPORARY == 0
    }
}

pub struct Symbols(RefCell<SymbolTable>);

struct SymbolTable {
    names: Vec<Rc<str>>,
    /// By bytes, so that a known name from the engine needs no check that it is UTF-8.
    by_name: HashMap<Rc<[u8]>, Symbol>,
    /// The names of the temporary symbols, innermost call last.
    temporary_names: Vec<Rc<str>>,
    /// What is left of `ROOM_FOR_CALLED_NAMES`.
    room: usize,
}

impl Default for Symbols {
    fn default() -> Self {
        let symbols = Self(RefCell::new(SymbolTable {
            names: Vec::new(),
            by_name: HashMap::default(),
            temporary_names: Vec::new(),
            room: ROOM_FOR_CALLED_NAMES,
        }));
        // In the order of the constants of `Symbol`.
        for name in ["OnCreate", "OnDestroy", "OnReload", "OnEnable", "OnDisable"] {
            symbols.intern(name);
        }
        symbols
    }
}

impl Symbols {
    /// A permanent symbol, for the name of a method that some code defines.
    pub fn intern(&self, name: &str) -> Symbol {
        if let Some(symbol) = self.find(name) {
            return symbol;
        }
        let table = &mut *self.0.borrow_mut();
        let symbol = Symbol(table.names.len() as u32);
        let name = Rc::<str>::from(name);
        table.names.push(name.clone());
        table.by_name.insert(name.into(), symbol);
        symbol
    }

    /// The permanent symbol of a name, if it has one.
    #[inline(always)]
    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<Symbol> {
        self.0.borrow().by_name.get(name.as_ref()).copied()
    }

    /// The permanent symbol that has this index, if there is one.
    #[inline]
    pub fn at(&self, index: usize) -> Option<Symbol> {
        (index < self.0.borrow().names.len()).then_some(Symbol(index as u32))
    }

    /// A permanent symbol for a name that is sent or called, unless it is new and there is no room for it.
    #[inline]
    pub fn intern_if_room(&self, name: &str) -> Option<Symbol> {
        if let Some(symbol) = self.find(name) {
            return Some(symbol);
        }
        let room_left = self.0.borrow().room.checked_sub(name.len() + BYTES_PER_ENTRY)?;
        self.0.borrow_mut().room = room_left;
        Some(self.intern(name))
    }

    /// Runs `work` with a symbol for a name that is sent or called.
    #[inline]
    pub fn with_symbol<R>(&self, name: &str, work: impl FnOnce(Symbol) -> R) -> R {
        if let Some(symbol) = self.intern_if_room(name) {
            return work(symbol);
        }
        let position = self.0.borrow().temporary_names.len();
        self.0.borrow_mut().temporary_names.push(name.into());
        scopeguard::defer! { self.0.borrow_mut().temporary_names.truncate(position) }
        work(Symbol(TEMPORARY | position as u32))
    }

    pub fn name(&self, symbol: Symbol) -> Rc<str> {
        let table = self.0.borrow();
        let names = if symbol.is_permanent() { &table.names } else { &table.temporary_names };
        names[(symbol.0 & !TEMPORARY) as usize].clone()
    }
}
