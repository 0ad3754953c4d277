//! The engine's functions, enums and constants as Lua globals.

use super::components::ComponentBinding;
use super::ffi::{self, Thread};
use super::hooks::{lua_function, run_native};
use super::native::{
    self, MOST_PARAMETERS, MOST_RESULTS, NativeFunction, Parameter, Signature, TAG_COMPONENT, TAG_ENUM,
};
use super::stack::Stack;
use super::state::Vm;
use crate::runtime::{Api, Error, HOST_CALL_FUEL, HostContext, HostFunction, Result, Text, Type, Value};
use crate::support::suggestion;
use std::ffi::c_int;
use std::rc::Rc;
use std::sync::Arc;

const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in", "local",
    "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

/// How Lua code can spell a declared name: a keyword gets an underscore.
pub fn spelling(name: &str) -> String {
    if KEYWORDS.contains(&name) { format!("{name}_") } else { name.to_owned() }
}

/// What Lua has been told of so far.
#[derive(Default)]
pub struct Declared {
    pub api: Arc<Api>,
    /// Lua's closures point at these.
    bindings: Vec<Rc<HostBinding>>,
}

#[repr(C)]
struct HostBinding {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    signature: Signature,
    function: Arc<HostFunction>,
    /// For a method.
    component: Option<Rc<ComponentBinding>>,
    /// What the signature's enum parameters point at.
    _members: Vec<Vec<i64>>,
}

impl HostBinding {
    fn new(function: &Arc<HostFunction>, component: Option<&Rc<ComponentBinding>>) -> Self {
        let (mut parameters, mut results) = ([Parameter::default(); MOST_PARAMETERS], [0; MOST_RESULTS]);
        let mut members = Vec::new();
        for (parameter, declared) in parameters.iter_mut().zip(&function.params) {
            parameter.tag = match &declared.ty {
                Type::String => Value::String(Text::terminated("\0")).tag(),
                Type::Enum(declared) => {
                    let mut values: Vec<i64> = declared.members.iter().map(|(_, value)| *value).collect();
                    values.sort_unstable();
                    (parameter.detail, parameter.member_count) =
                        (values.as_ptr().cast(), values.len() as u32);
                    members.push(values);
                    TAG_ENUM
                }
                other => other.plain_tag().unwrap_or(0),
            };
        }
        if let Some(component) = component {
            parameters[0] =
                Parameter { tag: TAG_COMPONENT, member_count: 0, detail: Rc::as_ptr(component).cast() };
        }
        for (tag, ty) in results.iter_mut().zip(&function.results) {
            *tag = ty.plain_tag().unwrap_or(0);
        }
        let fits = function.params.len() <= MOST_PARAMETERS && function.results.len() <= MOST_RESULTS;
        let (callback, user) = function.closure.parts();
        let signature = Signature {
            function: callback,
            user,
            parameter_count: if fits { function.params.len() as c_int } else { -1 },
            result_count: function.results.len() as c_int,
            parameters,
            results,
            slow: call_slowly,
        };
        Self { signature, function: function.clone(), component: component.cloned(), _members: members }
    }

    fn call(&self, vm: &Vm, stack: Stack) -> Result<c_int> {
        let rt = vm.runtime();
        let (mut args, mut results) = (rt.scratch(), rt.scratch());
        if let Some(component) = &self.component {
            args.push(Value::Entity(component.receiver(stack, &self.function)?));
        }
        vm.read_values(stack, args.len() as c_int + 1, &mut args)
            .map_err(|error| error.about(&self.function.name))?;
        rt.control().spend_fuel(HOST_CALL_FUEL);
        rt.call_host(&self.function, args.as_slice(), &mut results)?;
        vm.push_values(stack, results.as_slice())
    }
}

unsafe extern "C-unwind" fn call_slowly(
    thread: Thread,
    signature: *const Signature,
    made: *mut HostContext,
) -> c_int {
    // SAFETY: `host.c` passes the signature of a binding that the `Vm` keeps, and null or the context of the
    // call that it has just made.
    unsafe {
        let binding = &*signature.cast::<HostBinding>();
        run_native(thread, |vm, stack| {
            let Some(context) = made.as_mut() else { return binding.call(vm, stack) };
            let mut results = vm.runtime().scratch();
            binding.function.finish(context, &mut results)?;
            vm.push_values(stack, results.as_slice())
        })
    }
}

/// The `__index` of an enum's table, whose upvalue is the enum's name.
fn no_such_member(vm: &Vm, stack: Stack) -> Result<c_int> {
    let Some(member) = stack.text(2) else { return Ok(0) };
    let (name, api) = (stack.lossy_text(Stack::upvalue(1)), vm.declared.borrow().api.clone());
    let members = api.enumeration(&name).into_iter().flat_map(|declared| &declared.members);
    let hint = suggestion(&member, members.map(|(name, _)| name.as_str()));
    Err(Error::script(format!("{name} has no member '{member}'{hint}")))
}

/// Pops a value into the table below it, under its name and, if that is a keyword, its spelling.
pub fn set_declared(stack: Stack, name: &str) -> Result<()> {
    if KEYWORDS.contains(&name) {
        stack.push_text(name)?;
        stack.push_text("_")?;
        stack.concat(2)?;
        stack.push_copy(-1);
        if stack.raw_get(-4) == ffi::LUA_TNIL {
            stack.pop(1);
            stack.push_copy(-2);
        }
        stack.raw_set(-4)?;
    }
    stack.set_field(-2, name)
}

/// Pushes the table at a dotted path below the globals, making what is missing.
fn push_namespace(stack: Stack, path: &str) -> Result<()> {
    stack.push_globals();
    for name in path.split('.').filter(|name| !name.is_empty()) {
        if stack.get_field(-1, name)? != ffi::LUA_TTABLE {
            stack.pop(1);
            stack.push_table(0, 0)?;
            stack.push_copy(-2);
            stack.push_copy(-2);
            set_declared(stack, name)?;
            stack.pop(1);
        }
        stack.remove(-2);
        stack.push_copy(-1);
        stack.call_core("share", 1, 0)?;
    }
    Ok(())
}

/// Pops a value into a dotted name.
fn define(stack: Stack, name: &str) -> Result<()> {
    let (prefix, last) = name.rsplit_once('.').unwrap_or(("", name));
    push_namespace(stack, prefix)?;
    stack.insert(-2);
    set_declared(stack, last)?;
    stack.pop(1);
    Ok(())
}

impl Vm {
    pub(super) fn push_host_function(
        &self,
        stack: Stack,
        function: &Arc<HostFunction>,
        component: Option<&Rc<ComponentBinding>>,
    ) -> Result<()> {
        let binding = Rc::new(HostBinding::new(function, component));
        stack.push_pointer(Rc::as_ptr(&binding).cast());
        self.declared.borrow_mut().bindings.push(binding);
        // SAFETY: its upvalue is the binding, which the `Vm` keeps for as long as the state lives.
        stack.push_closure(unsafe { NativeFunction::new(native::plait_lua_call_host) })
    }

    /// Adds the declarations that are new.
    pub fn take_declarations(&self, api: &Arc<Api>) -> Result<()> {
        let known = std::mem::replace(&mut self.declared.borrow_mut().api, api.clone());
        self.bookkeeping(|stack| {
            for function in &api.functions[known.functions.len()..] {
                self.push_host_function(stack, function, None)?;
                define(stack, &function.name)?;
            }
            for constant in &api.constants[known.constants.len()..] {
                self.push_value(stack, constant.value.value())?;
                define(stack, &constant.name)?;
            }
            for declared in &api.enums[known.enums.len()..] {
                push_namespace(stack, &declared.name)?;
                for (name, value) in &declared.members {
                    stack.push_integer(*value);
                    set_declared(stack, name)?;
                }
                stack.push_table(0, 1)?;
                stack.push_text(&declared.name)?;
                stack.push_closure(lua_function!(no_such_member))?;
                stack.set_field(-2, "__index")?;
                stack.set_metatable(-2);
                stack.pop(1);
            }
            for (index, component) in api.components.iter().enumerate() {
                if known.components.get(index).is_none_or(|old| !Arc::ptr_eq(old, component)) {
                    self.bind_component(stack, index, component)?;
                }
            }
            Ok(())
        })
    }
}
