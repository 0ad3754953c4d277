//! What functions are called. Lua itself knows only the name by which a caller has found one, and so has none for those
//! that the runtime calls, so a script's are read from its source.

use crate::lua::ffi::lua_CFunction;
use crate::lua::scripts::function_names::FunctionNames;
use crate::lua::state::Lua;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::runtime::{Result, Source};
use foldhash::HashMap;
use std::cell::OnceCell;
use std::sync::{Arc, OnceLock, Weak};

/// The names of the functions of Lua's library and Plait's, by address. They are the same in every state.
static LIBRARY_NAMES: OnceLock<HashMap<usize, String>> = OnceLock::new();

pub fn library_name(function: lua_CFunction) -> Option<&'static str> {
    LIBRARY_NAMES.get()?.get(&(function as usize)).map(String::as_str)
}

/// For a new state, whose libraries no script has changed.
pub fn note_library_names(stack: LuaStack) -> Result<()> {
    if LIBRARY_NAMES.get().is_some() {
        return Ok(());
    }
    let mut names = HashMap::default();
    // The first has `require`, and the second what the sandbox hides.
    for globals in ["globals", "environment"] {
        stack.push_prelude_function(globals)?;
        add_names(stack, "", &mut names)?;
    }
    LIBRARY_NAMES.get_or_init(|| names);
    Ok(())
}

/// Pops a table. The globals have no prefix, and only their own tables are looked into.
fn add_names(stack: LuaStack, prefix: &str, names: &mut HashMap<usize, String>) -> Result<()> {
    let table = stack.top();
    stack.push_nil();
    while stack.next(table)? {
        let name = format!("{prefix}{}", stack.lossy_text(-2));
        if let Some(function) = stack.native_function(-1) {
            // A function may have several names. This chooses the same one in every run.
            let known = names.entry(function as usize).or_insert_with(|| name.clone());
            if (name.len(), &name) < (known.len(), known) {
                *known = name;
            }
        } else if stack.is_table(-1) && prefix.is_empty() && name != "_G" {
            stack.push_copy(-1);
            add_names(stack, &format!("{name}."), names)?;
        }
        stack.pop(1);
    }
    stack.pop(1);
    Ok(())
}

/// The versions of each file that have been run, by path, the latest last. A task may still be in an earlier one.
#[derive(Default)]
pub struct FileVersions(HashMap<String, Vec<Version>>);

struct Version {
    /// The tools keep no text alive.
    source: Weak<Source>,
    names: OnceCell<FunctionNames>,
}

impl FileVersions {
    pub fn add(&mut self, source: &Arc<Source>) {
        let source_address = Arc::as_ptr(source);
        let versions = self.0.entry(source.path.clone()).or_default();
        versions
            .retain(|version| version.source.strong_count() > 0 && version.source.as_ptr() != source_address);
        versions.push(Version { source: Arc::downgrade(source), names: OnceCell::new() });
    }

    pub fn paths(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub fn latest(&self, path: &str) -> Option<Arc<Source>> {
        self.0.get(path)?.iter().rev().find_map(|version| version.source.upgrade())
    }

    /// From the latest version that has a function with just these lines.
    fn title(&self, path: &str, first_line: u32, last_line: u32) -> Option<&str> {
        self.0.get(path)?.iter().rev().find_map(|version| {
            let source = version.source.upgrade()?;
            version.names.get_or_init(|| FunctionNames::scan(source.text())).title(first_line, last_line)
        })
    }
}

impl Lua {
    /// What to call a function that is written in Lua. `other_name` is asked if its source is not known.
    pub(super) fn title_of(
        &self,
        path: &str,
        first_line: u32,
        last_line: u32,
        other_name: impl FnOnce() -> Option<String>,
    ) -> String {
        if first_line == 0 {
            return "top level".to_owned();
        }
        let title = self.tools.versions.borrow().title(path, first_line, last_line).map(str::to_owned);
        title.or_else(other_name).unwrap_or_else(|| format!("function at line {first_line}"))
    }

    /// The name of a function of the library or the engine. It needs room for one value.
    pub(super) fn name_of_native(&self, stack: LuaStack, index: StackIndex) -> Option<String> {
        let Some(binding) = stack.host_binding(index) else {
            return stack.native_function(index).and_then(library_name).map(str::to_owned);
        };
        // SAFETY: it is the upvalue of one of the engine's functions.
        Some(unsafe { self.name_of_binding(binding) })
    }
}
