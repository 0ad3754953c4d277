//! Lua's part of a saved world, which is also its checksum.
//!
//! `save` walks all that scripts can reach, with what files left as their defaults. `load` builds all of that anew
//! beside the running world, and then puts it in that one's place. Only the built-in tables are changed in place.
//! `prelude/worlds/` makes the reload's records from the defaults, and merges a patched file as a reload would.
//!
//! # The nodes
//!
//! This is a stored format. A field that is nil is left out, and a list is a node that has only items.
//!
//! | Kind | Entries | Items |
//! |---|---|---|
//! | `lua:state` | `$random`, four words; `$files`, by name; each built-in table that scripts have changed, by name | |
//! | `lua:file` | `$name`; `$fingerprint`; `$computed`, a hash of each computed initializer by name; `$module`, its first argument; `$value`; `$slots` as in `records.lua`; `$origins`, what `package.loaded` was given by each name; `$selfStoring`; `$attached` once it has had an instance; `$tasks` | |
//! | `lua:table` | `$metatable`; `$finalized`; `$shape`, the size of its array part, unless that is the number of its first entries that count from 1; notes; then its entries. A key that begins with `$` gets another | |
//! | `lua:built-in` | `$name`. For a table also `$metatable` if that has changed, or false; notes; and the entries that have changed, nil for one that is gone | |
//! | `lua:function` | `$code`; `$file`; each upvalue's cell, by name | |
//! | `lua:code` | one of `$file`, `$text` and `$library`; `$name`, as in `code`; `$fingerprint` | |
//! | `lua:cell` | `$value`; `$file`; with that `$name`, and `$default`, a list of one, if it differs | |
//! | `lua:thread` | `$values` for one that has yet to start; `$failed`, what it has yet to close and its error | its calls, outermost first |
//! | `lua:call` | `$function`. For one in C, `$kind`. For one in Lua, `$fingerprint`; `$pc`; `$tail`; `$negated`; `$varargs`; `$closes`, a list of registers; its locals by name, in order, a captured one as a cell; its other live registers by number | its values, as in `reading_threads.c` |
//! | `lua:cursor` | | the two numbers of a loop's place |
//! | `lua:keys` | | in the place of `next`, the keys that a loop has yet to reach |
//! | `lua:wrap` | `$thread` | |
//! | `lua:matches` | `$text`; `$pattern`; `$position`; `$matched` | |
//! | `lua:host` | `$name` of a method of the engine's | |
//! | `lua:struct` | `$value`; `$array`, the type of one; `$holder` and `$key` for a copy that passes writes on; `$default` | |
//! | `lua:component` | `$name`; `$entity`; `$kept` if queries give it | |
//! | `lua:query` | `$components`, a list of names | the entities that it has yet to give |
//!
//! A table's *notes* are `$file`, if a file's top-level code made it, with `$defaults`, which is true if they are its
//! entries; and those that `NOTES` lists.

mod code;
mod heap;
mod load;
mod save;
mod versions;

pub use versions::CodeVersions;

use crate::lua::ffi::worlds::{CallKind, RawValue};
use crate::lua::scripts::files::FileId;
use crate::lua::state::registry::RegistryTable;
use crate::lua::state::{Lua, PRELUDE_CHUNK};
use crate::runtime::{Error, Result};
use foldhash::HashMap;
use heap::Heap;

mod kind {
    pub const BUILT_IN: &str = "lua:built-in";
    pub const CALL: &str = "lua:call";
    pub const CELL: &str = "lua:cell";
    pub const CODE: &str = "lua:code";
    pub const COMPONENT: &str = "lua:component";
    pub const CURSOR: &str = "lua:cursor";
    pub const FILE: &str = "lua:file";
    pub const FUNCTION: &str = "lua:function";
    pub const HOST: &str = "lua:host";
    pub const KEYS: &str = "lua:keys";
    pub const LIST: &str = "lua:list";
    pub const MATCHES: &str = "lua:matches";
    pub const NAMES: &str = "lua:names";
    pub const QUERY: &str = "lua:query";
    pub const STATE: &str = "lua:state";
    pub const STRUCT: &str = "lua:struct";
    pub const TABLE: &str = "lua:table";
    pub const THREAD: &str = "lua:thread";
    pub const WRAP: &str = "lua:wrap";
}

/// The `$kind` of each call of a C function.
const CALL_KINDS: [(CallKind, &str); 7] = [
    (CallKind::Yield, "yield"),
    (CallKind::Results, "results"),
    (CallKind::WaitFor, "wait_for"),
    (CallKind::Protected, "pcall"),
    (CallKind::Closing, "closing"),
    (CallKind::Resume, "resume"),
    (CallKind::Pairs, "pairs"),
];

/// What the prelude keeps about a table: each note's key, and the prelude's table that has it.
const NOTES: [(&str, &str); 3] =
    [("$shared", "marked_shared"), ("$amended", "amended"), ("$constructed", "constructed")];

/// The rest of the prelude, which only a game that saves its world needs.
const PRELUDE: [&str; 5] = [
    include_str!("../prelude/worlds/built_in_names.lua"),
    include_str!("../prelude/worlds/saved_records.lua"),
    include_str!("../prelude/worlds/patches.lua"),
    include_str!("../prelude/worlds/missed_effects.lua"),
    include_str!("../prelude/worlds/install.lua"),
];

/// Runs that, unless the heap has it.
fn complete_prelude(heap: &Heap) -> Result<()> {
    if !heap.prelude_field("install_world")?.is_nil() {
        return Ok(());
    }
    let lua = heap.lua;
    let used_before = lua.native.memory_used.get();
    let (environment, tools) = (heap.prelude_field("environment")?, heap.native_tools()?);
    for text in PRELUDE {
        heap.with_stack(|stack| {
            if !stack.load(text, PRELUDE_CHUNK)? {
                return Err(Error::compile(stack.lossy_text(-1)));
            }
            heap.push(stack, environment);
            stack.set_environment(-2);
            stack.push_registry_table(RegistryTable::Prelude);
            heap.push(stack, tools);
            lua.without_fuel(|| stack.call(2, 0))
        })?;
    }
    lua.own_bytes.set(lua.own_bytes.get() + lua.native.memory_used.get().saturating_sub(used_before));
    Ok(())
}

/// The built-in values, as `built_in_names.lua` lists them.
fn built_in_index(heap: &Heap) -> Result<RawValue> {
    complete_prelude(heap)?;
    heap.call_prelude("index_built_ins", &[heap.main_thread()])
}

impl Lua {
    /// The name by which a saved world knows each file. Namesakes in other folders are counted, the loaded ones first.
    fn names_in_worlds(&self) -> Vec<String> {
        let files = self.files.borrow();
        let mut ids: Vec<FileId> = files.ids().collect();
        ids.sort_by_key(|id| !files[*id].is_loaded());

        let mut counts: HashMap<&str, usize> = HashMap::default();
        let mut names = vec![String::new(); ids.len()];
        for id in ids {
            let name = files[id].source.name.as_str();
            let count = counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
            names[id] = if *count == 1 { name.to_owned() } else { format!("{name}#{count}") };
        }
        names
    }
}
