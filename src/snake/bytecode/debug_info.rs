//! What ties a function's code back to its source: positions, and the names and scopes of its locals.

use std::ops::Range;

use foldhash::HashMap;

use super::Function;
use crate::snake::names::GENERATED_MARK;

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
/// are in scope together, the later one in the table hides the earlier. Temporaries have no entry, and nor has a
/// `const` whose value the compiler put straight into the instructions that use it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugLocal {
    /// As the source spells it: `n`, where [`Function::locals`] may have `n%1`.
    pub name: String,
    /// The number in its [`Atom::Local`](super::Atom::Local).
    pub local: u32,
    /// The indices of the instructions at which it is in scope. They start after those that give it its first value.
    pub scope: Range<u32>,
}

impl Function {
    /// The table for a function whose scopes are unknown, as in assembly and in an `.sbc` file, which have names only.
    ///
    /// Every named local is in scope throughout. A name such as `n%1` loses its suffix, unless the function has
    /// another `n`, since without scopes only the suffix tells the two apart.
    pub fn debug_locals_from_names(&self) -> Vec<DebugLocal> {
        let mut uses_of_name: HashMap<&str, u32> = HashMap::default();
        for name in &self.locals {
            *uses_of_name.entry(without_suffix(name)).or_default() += 1;
        }

        let mut table = Vec::new();
        for (local, full_name) in self.locals.iter().enumerate() {
            let source_name = without_suffix(full_name);
            let is_temporary = source_name.is_empty();
            if is_temporary {
                continue;
            }

            let name = if uses_of_name[source_name] == 1 { source_name } else { full_name };
            table.push(DebugLocal {
                name: name.to_owned(),
                local: local as u32,
                scope: 0..self.code.len() as u32,
            });
        }
        table
    }
}

/// `n` for `n%1`, and nothing for the temporary `%0`.
fn without_suffix(name: &str) -> &str {
    match name.rsplit_once(GENERATED_MARK) {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}
