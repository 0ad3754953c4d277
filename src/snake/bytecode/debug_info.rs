//! What ties a function's code back to its source: positions, and the names and scopes of its locals.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::{Constant, Function, FunctionKind, ValueType};
use crate::snake::names::{GENERATED_MARK, generated};

/// A stretch of one line of a source file. Lines and columns count from 1; columns and lengths are in characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
    pub length: u32,
}

/// One declaration of a parameter or a local variable, for a debugger to show.
///
/// Declarations whose scopes do not overlap may share a local, as successive loops over `i` do. Where two of one name
/// are in scope together, the later one in the table hides the earlier. Temporaries have no entry.
#[derive(Clone, Debug, PartialEq)]
pub struct DebugLocal {
    /// As the source spells it: `n`, where [`Function::locals`] may have `n%1`.
    pub name: String,
    pub storage: LocalStorage,
    pub role: LocalRole,
    /// Whether the source may not assign to it.
    pub is_constant: bool,
    /// The type that is written after its name.
    pub ty: Option<Box<ValueType>>,
    /// The indices of the instructions at which it is in scope. They start after those that give it its first value.
    pub scope: Range<u32>,
    /// Those at which its local holds a part of its next value, as it holds `a * 2` in `x = a * 2 + f()`.
    pub half_assigned: Vec<Range<u32>>,
}

/// Where the value of a [`DebugLocal`] is.
#[derive(Clone, Debug, PartialEq)]
pub enum LocalStorage {
    /// With the number in its [`Atom::Local`](super::Atom::Local).
    Local(u32),
    /// The same for a local that holds the variable's box.
    Box(u32),
    /// The compiler has put it straight into the instructions that use it.
    Constant(Constant),
    /// The same, for what [`Program::host_constants`](super::Program::host_constants) would call by this name.
    HostConstant(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalRole {
    /// A method's `this` is one too.
    Parameter,
    /// It is declared in a function around this one.
    Capture,
    Variable,
}

impl DebugLocal {
    /// A variable of which only the name is known.
    pub fn new(name: &str, storage: LocalStorage, role: LocalRole, scope: Range<u32>) -> Self {
        let name = name.to_owned();
        Self { name, storage, role, is_constant: false, ty: None, scope, half_assigned: Vec::new() }
    }

    /// The local that has its value or its box.
    pub fn local(&self) -> Option<u32> {
        match self.storage {
            LocalStorage::Local(local) | LocalStorage::Box(local) => Some(local),
            LocalStorage::Constant(_) | LocalStorage::HostConstant(_) => None,
        }
    }
}

impl Function {
    /// The table for a function whose scopes are unknown, as in assembly and in an `.sbc` file, which have names only.
    ///
    /// Every named local is in scope throughout. A name such as `n%1` loses its suffix, unless the function has
    /// another `n`, since without scopes only the suffix tells the two apart.
    pub fn debug_locals_from_names(&self) -> Vec<DebugLocal> {
        // A variable that has a box has a plain local too, which only holds its first value.
        let boxed: HashSet<&str> = self.locals.iter().filter_map(|name| generated::boxed_in(name)).collect();
        let variables = || (0..).zip(&self.locals).filter(|(_, name)| !boxed.contains(name.as_str()));
        let mut uses_of_name: HashMap<&str, u32> = HashMap::default();
        for (_, name) in variables() {
            *uses_of_name.entry(without_suffix(generated::boxed_in(name).unwrap_or(name))).or_default() += 1;
        }

        let mut table = Vec::new();
        for (local, name) in variables() {
            let (full_name, storage) = match generated::boxed_in(name) {
                Some(variable) => (variable, LocalStorage::Box(local)),
                None => (name.as_str(), LocalStorage::Local(local)),
            };
            let source_name = without_suffix(full_name);
            let is_temporary = source_name.is_empty();
            if is_temporary {
                continue;
            }

            let name = if uses_of_name[source_name] == 1 { source_name } else { full_name };
            table.push(DebugLocal::new(name, storage, self.role_of(local), 0..self.code.len() as u32));
        }
        table
    }

    fn role_of(&self, local: u32) -> LocalRole {
        match (local.checked_sub(self.parameters), self.form.kind) {
            (None, _) | (Some(0), FunctionKind::Method) => LocalRole::Parameter,
            (Some(given), FunctionKind::Closure(captures)) if given < captures => LocalRole::Capture,
            _ => LocalRole::Variable,
        }
    }
}

/// `n` for `n%1`, and nothing for the temporary `%0`.
fn without_suffix(name: &str) -> &str {
    match name.rsplit_once(GENERATED_MARK) {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}
