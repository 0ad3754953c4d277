//! Code that an editor's console runs in an instance.

use crate::lua::ffi;
use crate::lua::scripts::instances::push_instance;
use crate::lua::scripts::load_chunk;
use crate::lua::state::Lua;
use crate::runtime::{EVALUATED_FILE, Result, Slot, Status, Values};

impl Lua {
    /// Appends the values of an expression, or what some statements return.
    pub(crate) fn evaluate_in(&self, slot: Slot, code: &str, out: &mut Values) -> Result<()> {
        self.protected(|stack| {
            // The variable to close keeps a call from being a tail call, whose error would have no line.
            match load_chunk(
                stack,
                EVALUATED_FILE,
                &format!("local _no_tail_call <close> = nil; return {code}"),
            ) {
                Err(error) if error.status == Status::Compile => {
                    stack.set_top(0);
                    load_chunk(stack, EVALUATED_FILE, code)?;
                }
                outcome => outcome?,
            }

            push_instance(stack, slot)?;
            stack.push_table(0, 0)?;
            for name in self.field_types(slot).typed_fields() {
                stack.push_bool(true);
                stack.set_field(-2, &name)?;
            }
            stack.call_prelude("console_environment", 2, 1)?;
            stack.set_environment(1);
            stack.call(0, ffi::LUA_MULTRET)?;

            for index in 1..=stack.top() {
                // A console can still show what cannot leave Lua, such as a component.
                if out.push_with(|arena| self.read_value(stack, index, arena)).is_err() {
                    stack.push_as_text(index)?;
                    out.push_text(&stack.lossy_text(-1));
                    stack.pop(1);
                }
            }
            Ok(())
        })
    }
}
