//! Snake's part of a saved world.
//!
//! | | |
//! |---|---|
//! | `save`, `save_code` | writing values and instances; and the classes, functions and frames that they refer to |
//! | `load` | the steps of a load |
//! | `load_values`, `load_code`, `load_tasks` | making those things again, and checking that they are safe to run |
//! | `declarations` | what a script's variables and enums were, so that a patch can be applied by the rules of a reload |
//! | `bytecode` | what is kept of each function's bytecode, and its fingerprint |
//! | `engine_values` | components, queries, structs and fixed arrays |
//!
//! # The format
//!
//! It is stored, so it may only be added to. Each kind here begins with `snake:`. A field that is nil or false is left
//! out. *Names* are entries under the names that scripts use.
//!
//! | Kind | Contents |
//! |---|---|
//! | `shared` | each script's name, with its instance that has no entity. A module's has its variables |
//! | `instance` | `$script`; `$origins`, a `table` of the fingerprint of each computed default, with false for a variable that was cleared to free memory; `$emptied`; `$unready`, for a module that has not had all its defaults; the names of the variables that have values |
//! | `script` | `$name`; `$variables`, a `table` of `variable`s; `$enums`, a `table` of `table`s of numbers; its imports as items |
//! | `variable` | `$own` and `$full`, the hashes of its default; `$constant`; `$asks`, if that asks the game; `$literal`, the fingerprint of a literal default; `$int`, if that is an int |
//! | `array`, `map` | the items, or the entries, in order. The box of a captured variable is an array |
//! | `object` | `$class`; `$home`; the names of the fields |
//! | `class` | `$script`; `$name`; `$module`; `$library`; the names of the fields that have literal defaults, with those |
//! | `function` | `$code`; `$home`; `$this`, for a method; the names of a closure's captures |
//! | `code` | `$script`; `$name`; `$module`; for a function inside another, `$closures` and its `$index` among them |
//! | `closures` | `$old`, if the version is not the newest; a `closure` for each such function of the script, as items |
//! | `closure` | `$name`; `$label`; `$parameters`; `$hash`, its fingerprint |
//! | `gone` | nothing. It is the `$home` of what belonged to an instance that has ended. Any other is an `instance` |
//! | `held` | `$instance`; `$function`. It is a function that the runtime holds |
//! | `task` | `$instance`; its `frame`s as items, the outermost first. One that has ended has nothing |
//! | `frame` | `$at`; the names of the bytecode's locals whose values still matter; likewise `$result` for `_RetVal`, `$stack0` and so on for the stack or `$stack` for an irregular one, `$read0` and so on for the operands that an instruction has read, and `$closure` |
//! | `place` | `$code`; `$hash`, the function's fingerprint; `$old`, if the newest version has changed it; `$instruction`, unless it has not begun; `$part`, unless it is at the start of that: `call`, `library call`, `wait_for` or a count of steps; `$unpaid`, if it owes a safepoint's fuel |
//! | `constant` | `$name`. It is a local's value: a constant of the engine, or a function of a module |
//! | `component` | `$name`; `$entity` |
//! | `query` | `$components`, a list of names; the entities as items |
//! | `fixed array` | `$layout`, as the engine declares it; `$items` |
//! | `property`, `copy` | `$name` of a static property; `$value` that came from a property. Both are on the way to a store |
//!
//! Only what a script can tell apart is shared: arrays, maps, objects, closures and queries.

mod bytecode;
mod declarations;
mod engine_values;
mod load;
mod load_code;
mod load_tasks;
mod load_values;
mod save;
mod save_code;

pub use bytecode::{CodeDescriptions, KeptBytecode, ProgramCode};

use super::Snake;
use crate::runtime::{
    LanguageSnapshot, LanguageState, LiveState, Result, SavedState, WorldLoad, WorldReader, WorldWriter,
    WrittenState,
};
use std::any::Any;

mod kind {
    pub const ARRAY: &str = "snake:array";
    pub const CLASS: &str = "snake:class";
    pub const CLOSURE: &str = "snake:closure";
    pub const CLOSURES: &str = "snake:closures";
    pub const CODE: &str = "snake:code";
    pub const COMPONENT: &str = "snake:component";
    pub const CONSTANT: &str = "snake:constant";
    pub const COPY: &str = "snake:copy";
    pub const FIXED_ARRAY: &str = "snake:fixed array";
    pub const FRAME: &str = "snake:frame";
    pub const FUNCTION: &str = "snake:function";
    pub const GONE: &str = "snake:gone";
    pub const HELD: &str = "snake:held";
    pub const INSTANCE: &str = "snake:instance";
    pub const MAP: &str = "snake:map";
    pub const OBJECT: &str = "snake:object";
    pub const PLACE: &str = "snake:place";
    pub const PROPERTY: &str = "snake:property";
    pub const QUERY: &str = "snake:query";
    pub const SCRIPT: &str = "snake:script";
    pub const SHARED: &str = "snake:shared";
    pub const TABLE: &str = "snake:table";
    pub const TASK: &str = "snake:task";
    pub const VARIABLE: &str = "snake:variable";
}

impl LanguageState for Snake {
    fn take_snapshot(&self, place: &mut Option<LanguageSnapshot>) -> Result<usize> {
        // Snake has nothing that a snapshot cannot capture.
        self.take_snapshot_into(place).map(|()| 0)
    }

    fn restore_snapshot(&self, snapshot: &dyn Any) {
        self.restore_from(snapshot);
    }

    fn save_world(&self, live: &LiveState, writer: &mut WorldWriter) -> Result<WrittenState> {
        Ok(save::save_world(self, live, writer))
    }

    fn begin_load<'a>(
        &'a self,
        saved: &'a SavedState,
        reader: &'a WorldReader<'a>,
    ) -> Result<Box<dyn WorldLoad + 'a>> {
        Ok(Box::new(load::begin(self, saved, reader)?))
    }
}
