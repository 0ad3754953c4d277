//! What the compiler knows of the engine: names and argument counts.

use std::ops::RangeInclusive;

use super::name_table::NameTable;
use crate::snake::bytecode::Builtin;
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::syntax::counted;

/// The engine's declarations, as far as compiling needs them. It can be sent to another thread.
#[derive(Clone, Debug, Default)]
pub struct Api {
    functions: NameTable<Signature>,
    constants: NameTable<()>,
    /// `Game` for `Game.Add`, and `Gravity` for `Gravity`.
    roots: NameTable<()>,
}

impl Api {
    /// Declares a host function. `most` is `None` if it is variadic; `declaration` is quoted in errors.
    pub fn add_function(&mut self, name: &str, fewest: u32, most: Option<u32>, declaration: &str) {
        let counts = fewest..=most.unwrap_or(MAX_ARGUMENTS as u32);
        let signature =
            Signature { name: name.to_owned(), counts, usage: declaration.to_owned(), builtin: None };
        self.functions.insert(name, signature);
        self.add_root(name);
    }

    /// Declares a constant or an enum's member, such as `Key.Space`.
    pub fn add_constant(&mut self, name: &str) {
        self.constants.insert(name, ());
        self.add_root(name);
    }

    fn add_root(&mut self, name: &str) {
        self.roots.insert(name.split_once('.').map_or(name, |(root, _)| root), ());
    }

    /// The host function of this name, or else the built-in.
    pub fn function(&self, name: &str, ignore_case: bool) -> Option<Signature> {
        match self.functions.get(name, ignore_case) {
            Some((_, signature)) => Some(signature.clone()),
            None => Builtin::named(&super::key_of(name, ignore_case)).map(Signature::from),
        }
    }

    /// The constant of this name, as the engine spells it.
    pub fn constant(&self, name: &str, ignore_case: bool) -> Option<&str> {
        self.constants.get(name, ignore_case).map(|(name, ())| name)
    }

    /// Whether any declared name is, or starts with, this word.
    pub fn has_root(&self, word: &str, ignore_case: bool) -> bool {
        self.roots.get(word, ignore_case).is_some()
    }

    /// Every name, built-ins included, for suggestions.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let builtins = Builtin::ALL.iter().map(|builtin| builtin.name());
        self.functions.names().chain(self.constants.names()).chain(builtins)
    }
}

/// How a host function or built-in may be called.
#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub counts: RangeInclusive<u32>,
    pub builtin: Option<Builtin>,
    usage: String,
}

impl From<Builtin> for Signature {
    fn from(builtin: Builtin) -> Self {
        let (name, usage) = (builtin.name().to_owned(), builtin.usage().to_owned());
        Self { name, counts: builtin.arity(), usage, builtin: Some(builtin) }
    }
}

impl Signature {
    pub fn accepts(&self, count: u32) -> bool {
        self.builtin.map_or(self.counts.contains(&count), |builtin| builtin.accepts(count))
    }

    /// Gives the error message if it cannot take this many arguments.
    pub fn check(&self, count: u32) -> Result<(), String> {
        if self.accepts(count) {
            return Ok(());
        }
        let (fewest, most) = (*self.counts.start() as usize, *self.counts.end() as usize);
        let takes = if fewest == most {
            counted(most, "argument")
        } else if most == MAX_ARGUMENTS {
            format!("at least {}", counted(fewest, "argument"))
        } else if fewest + 1 == most || self.counts.contains(&count) {
            format!("{fewest} or {most} arguments")
        } else {
            format!("{fewest} to {most} arguments")
        };
        Err(format!("`{}` takes {takes} but is given {count}: {}", self.name, self.usage))
    }
}
