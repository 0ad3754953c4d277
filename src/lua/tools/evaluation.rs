//! Runs code as if it were in a frame.
//!
//! The code becomes a function whose upvalues have the names of the frame's variables. Those for captures are joined to
//! the frame's own. Those for locals get copies, which go back afterwards if the code has changed them. So a closure that
//! the code makes may safely outlive the frame.

use crate::lua::ffi;
use crate::lua::scripts::load_chunk;
use crate::lua::scripts::tokens::code_tokens;
use crate::lua::state::Lua;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::tools::parts::{Key, captures_of, locals_of, push_variable, set_variable, varargs_of};
use crate::runtime::{EVALUATED_FILE, Error, Evaluated, FrameRef, Result, Status};
use std::collections::BTreeMap;
use std::ffi::c_int;

/// Where the function that is made of the code lies.
const FUNCTION: StackIndex = 1;

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Expression,
    ExpressionOrStatements,
}

/// A local variable of the frame that the code has a copy of.
struct CopiedLocal {
    key: Key,
    upvalue: c_int,
    /// Where the value that it had beforehand lies.
    first_value: StackIndex,
}

/// Pushes the code as a function that has those of these names as upvalues which it uses.
fn push_function_of(stack: LuaStack, code: &str, names: &[&str], syntax: Syntax) -> Result<()> {
    let locals = if names.is_empty() { String::new() } else { format!("local {}; ", names.join(", ")) };
    let load = |body: &str| {
        stack.set_top(0);
        load_chunk(stack, EVALUATED_FILE, &format!("{locals}return function(...) {body}\nend"))
    };
    let is_compile_error =
        |outcome: &Result<()>| outcome.as_ref().is_err_and(|error| error.status == Status::Compile);

    let expression = format!("return {code}");
    // The variable to close keeps a call from being a tail call, whose error would have no line.
    let mut outcome = load(&format!("local _no_tail_call <close> = nil; {expression}"));
    if is_compile_error(&outcome) && syntax == Syntax::ExpressionOrStatements {
        outcome = load(code);
    }
    if is_compile_error(&outcome) {
        // By itself, the code gives an error that mentions nothing of what was put around it.
        let is_statement = syntax == Syntax::ExpressionOrStatements && looks_like_statement(code);
        load_chunk(stack, EVALUATED_FILE, if is_statement { code } else { &expression })?;
    }
    outcome?;
    stack.call(0, 1)?;
    if stack.definition_of(FUNCTION).is_none() {
        return Err(Error::compile("this has an 'end' too many"));
    }
    Ok(())
}

fn looks_like_statement(code: &str) -> bool {
    const BEGINNINGS: [&str; 7] = ["do", "for", "if", "local", "repeat", "return", "while"];
    let tokens = code_tokens(code);
    let mut before_any_table = tokens.iter().take_while(|token| **token != "{");
    tokens.first().is_some_and(|first| BEGINNINGS.contains(first))
        || before_any_table.any(|token| *token == "=")
}

impl Lua {
    pub(super) fn evaluate_at(
        &self,
        stack: LuaStack,
        frame: Option<FrameRef>,
        code: &str,
    ) -> Result<Evaluated> {
        let first = self.run_in_frame(stack, frame, code, Syntax::ExpressionOrStatements)?;
        let last = stack.top();
        if last < first {
            return Ok(Evaluated::default());
        }
        self.unnoticed(|| {
            self.make_room_on(stack, 0)?;
            let mut variable = self.show_value(stack, first, frame, None)?;
            for index in first + 1..=last {
                variable.value += &format!(", {}", self.text_of(stack, index)?);
            }
            let text = (first == last && stack.is_string(first)).then(|| stack.lossy_text(first));
            Ok(Evaluated { variable, is_true: stack.is_true(first), text })
        })
    }

    /// Pushes the first value of an expression. The stack is empty.
    pub(super) fn push_value_of(
        &self,
        stack: LuaStack,
        frame: Option<FrameRef>,
        expression: &str,
    ) -> Result<()> {
        let first = self.run_in_frame(stack, frame, expression, Syntax::Expression)?;
        stack.set_top(first);
        self.make_room_on(stack, 0)
    }

    /// Takes an empty stack, and gives the index from which the results lie on it.
    fn run_in_frame(
        &self,
        stack: LuaStack,
        frame: Option<FrameRef>,
        code: &str,
        syntax: Syntax,
    ) -> Result<StackIndex> {
        let (copies, first_result) = self.unnoticed(|| {
            let copies = self.prepare_function(stack, frame, code, syntax)?;
            stack.push_copy(FUNCTION);
            let first_result = stack.top();
            self.push_varargs(stack, frame).map(|()| (copies, first_result))
        })?;
        let outcome = stack.call(stack.top() - first_result, ffi::LUA_MULTRET);

        // What was assigned before an error stays, as it would in the script.
        if let Some(call) = self.script_call_at(frame) {
            self.unnoticed(|| self.make_room_on(stack, 0))?;
            for copy in copies {
                stack.push_upvalue(FUNCTION, copy.upvalue);
                if stack.are_same(-1, copy.first_value) {
                    stack.pop(1);
                } else {
                    set_variable(stack, &call, &copy.key);
                }
            }
        }
        outcome.map(|()| first_result)
    }

    /// Pushes the function, and then the first value of each local that it has a copy of.
    fn prepare_function(
        &self,
        stack: LuaStack,
        frame: Option<FrameRef>,
        code: &str,
        syntax: Syntax,
    ) -> Result<Vec<CopiedLocal>> {
        let Some((frame, call)) = frame.zip(self.script_call_at(frame)) else {
            return push_function_of(stack, code, &[], syntax).map(|()| Vec::new());
        };
        // A function may have only so many variables, so the code gets just those that it mentions.
        let tokens = code_tokens(code);
        let variables: BTreeMap<String, Key> = (captures_of(stack, &call).into_iter())
            .chain(locals_of(stack, &call))
            .filter(|variable| variable.name == "_ENV" || tokens.contains(&variable.name.as_str()))
            .map(|variable| (variable.name, variable.key))
            .collect();
        let mut names: Vec<&str> = variables.keys().map(String::as_str).collect();
        // A helper has no `self`, but a condition in it may still ask for the instance that has called it.
        let borrows_self = tokens.contains(&"self") && !names.contains(&"self");
        if borrows_self {
            names.push("self");
        }
        push_function_of(stack, code, &names, syntax)?;
        self.make_room_on(stack, names.len())?;

        let mut copies = Vec::new();
        for (upvalue, name) in stack.upvalue_names(FUNCTION) {
            match variables.get(&name) {
                Some(Key::Capture(number)) => {
                    call.push_function(stack);
                    stack.join_upvalue((FUNCTION, upvalue), (-1, *number));
                    stack.pop(1);
                }
                Some(key) => {
                    push_variable(stack, &call, key);
                    copies.push(CopiedLocal { key: key.clone(), upvalue, first_value: stack.top() });
                    stack.push_copy(-1);
                    stack.set_upvalue(FUNCTION, upvalue);
                }
                None if name == "self" && self.push_instance_of(stack, frame) => {
                    stack.set_upvalue(FUNCTION, upvalue)
                }
                None => {}
            }
        }
        Ok(copies)
    }

    fn push_varargs(&self, stack: LuaStack, frame: Option<FrameRef>) -> Result<()> {
        let Some(call) = self.script_call_at(frame) else { return Ok(()) };
        let varargs = varargs_of(stack, &call);
        self.make_room_on(stack, varargs.len())?;
        for vararg in varargs {
            push_variable(stack, &call, &vararg.key);
        }
        Ok(())
    }
}
