//! Method names as small numbers, so that languages can cache what they find by index.

use super::Runtime;
use foldhash::HashMap;
use std::rc::Rc;

/// Dense, from 0, and good for the life of the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(pub u32);

impl Symbol {
    pub const ON_CREATE: Self = Self(0);
    pub const ON_DESTROY: Self = Self(1);
    pub const ON_RELOAD: Self = Self(2);
}

pub(super) struct Symbols {
    names: Vec<Rc<str>>,
    by_name: HashMap<Rc<str>, Symbol>,
}

impl Default for Symbols {
    fn default() -> Self {
        let names = Vec::from(["OnCreate", "OnDestroy", "OnReload"].map(Rc::from));
        Self { by_name: names.iter().cloned().zip((0..).map(Symbol)).collect(), names }
    }
}

impl Runtime {
    pub fn symbol(&self, name: &str) -> Symbol {
        let symbols = &mut *self.symbols.borrow_mut();
        if let Some(symbol) = symbols.by_name.get(name) {
            return *symbol;
        }
        let (symbol, name) = (Symbol(symbols.names.len() as u32), Rc::<str>::from(name));
        symbols.names.push(name.clone());
        symbols.by_name.insert(name, symbol);
        symbol
    }

    pub fn symbol_name(&self, symbol: Symbol) -> Rc<str> {
        self.symbols.borrow().names[symbol.0 as usize].clone()
    }
}
