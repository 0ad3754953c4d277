//! The engine's functions, enums and constants as Lua globals, and the slow path of calls to those functions.
//! The fast path is in `native/host.c`.

use crate::lua::boundary::components::ComponentBinding;
use crate::lua::boundary::names::{define_global, push_namespace, set_declared};
use crate::lua::ffi::Thread;
use crate::lua::ffi::hooks::{lua_function, run_native};
use crate::lua::ffi::native::{
    self, HostParameter, HostSignature, MOST_PARAMETERS, MOST_RESULTS, NativeFunction, TYPE_COMPONENT,
    TYPE_ENUM, TYPE_WITHOUT_FAST_PATH,
};
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{
    Api, Enum, Error, HOST_CALL_FUEL, HostContext, HostFunction, Result, Text, Type, Value,
};
use crate::support::suggestion;
use std::ffi::c_int;
use std::rc::Rc;
use std::sync::Arc;

/// What Lua has been told of so far.
#[derive(Default)]
pub struct BoundDeclarations {
    pub api: Arc<Api>,
    /// Lua's closures point at these.
    bindings: Vec<Rc<HostBinding>>,
}

#[repr(C)]
struct HostBinding {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    signature: HostSignature,
    function: Arc<HostFunction>,
    /// For a method.
    component: Option<Rc<ComponentBinding>>,
    /// What the signature's enum parameters point at.
    _enum_values: Vec<Vec<i64>>,
}

impl HostBinding {
    fn new(function: &Arc<HostFunction>, component: Option<&Rc<ComponentBinding>>) -> Self {
        let mut parameters = [HostParameter::default(); MOST_PARAMETERS];
        let mut enum_values = Vec::new();
        for (parameter, declared) in parameters.iter_mut().zip(&function.params) {
            match &declared.ty {
                Type::String => parameter.r#type = Value::String(Text::terminated("\0")).tag(),
                Type::Enum(declared) => {
                    let mut values: Vec<i64> = declared.members.iter().map(|(_, value)| *value).collect();
                    values.sort_unstable();
                    parameter.r#type = TYPE_ENUM;
                    parameter.member_count = values.len() as u32;
                    parameter.detail = values.as_ptr().cast();
                    enum_values.push(values);
                }
                other => parameter.r#type = other.plain_tag().unwrap_or(TYPE_WITHOUT_FAST_PATH),
            }
        }
        if let Some(component) = component {
            let detail = Rc::as_ptr(component).cast();
            parameters[0] = HostParameter { r#type: TYPE_COMPONENT, member_count: 0, detail };
        }

        let mut result_types = [TYPE_WITHOUT_FAST_PATH; MOST_RESULTS];
        for (result_type, declared) in result_types.iter_mut().zip(&function.results) {
            *result_type = declared.plain_tag().unwrap_or(TYPE_WITHOUT_FAST_PATH);
        }

        let has_fast_path =
            function.params.len() <= MOST_PARAMETERS && function.results.len() <= MOST_RESULTS;
        let (callback, user) = function.closure.parts();
        let signature = HostSignature {
            function: callback,
            user,
            parameter_count: if has_fast_path { function.params.len() as c_int } else { -1 },
            result_count: function.results.len() as c_int,
            parameters,
            result_types,
            slow_path,
        };
        Self {
            signature,
            function: function.clone(),
            component: component.cloned(),
            _enum_values: enum_values,
        }
    }

    /// Makes the whole call, with arguments that need converting or checking.
    fn call(&self, lua: &Lua, stack: LuaStack) -> Result<c_int> {
        let mut args = lua.services.scratch();
        let mut results = lua.services.scratch();
        if let Some(component) = &self.component {
            args.push(Value::Entity(component.receiver(stack, &self.function)?));
        }
        let first_unread = args.len() as c_int + 1;
        lua.read_values(stack, first_unread, &mut args).map_err(|error| error.about(&self.function.name))?;

        lua.spend_fuel(HOST_CALL_FUEL);
        lua.services.call_host(&self.function, args.as_slice(), &mut results)?;
        lua.push_values(stack, results.as_slice())
    }
}

/// Makes the whole call; or if the fast path has made it and spent its fuel, takes its results.
unsafe extern "C-unwind" fn slow_path(
    thread: Thread,
    signature: *const HostSignature,
    finished_call: *mut HostContext,
) -> c_int {
    // SAFETY: `host.c` passes the signature of a binding that the `Lua` keeps, and null or the context of the
    // call that it has just made.
    unsafe {
        let binding = &*signature.cast::<HostBinding>();
        run_native(thread, |lua, stack| {
            let Some(context) = finished_call.as_mut() else { return binding.call(lua, stack) };
            let mut results = lua.services.scratch();
            binding.function.finish(context, &mut results)?;
            lua.push_values(stack, results.as_slice())
        })
    }
}

/// The `__index` of an enum's table, whose upvalue is the enum's name.
fn no_such_member(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let Some(member) = stack.text(2) else { return Ok(0) };
    let name = stack.lossy_text(LuaStack::upvalue(1));
    let api = lua.declarations.borrow().api.clone();

    let members = api.enumeration(&name).into_iter().flat_map(|declared| &declared.members);
    let hint = suggestion(&member, members.map(|(name, _)| name.as_str()));
    Err(Error::script(format!("{name} has no member '{member}'{hint}")))
}

fn define_enum(stack: LuaStack, declared: &Enum) -> Result<()> {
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
    Ok(())
}

impl Lua {
    /// Calls a property's getter or setter, whose arguments are as declared.
    #[inline(always)]
    pub(crate) fn call_accessor<R>(
        &self,
        accessor: &HostFunction,
        args: &[Value],
        read_results: impl FnOnce(&[Value]) -> R,
    ) -> Result<R> {
        self.spend_fuel(HOST_CALL_FUEL);
        self.services.call_host_exact(accessor, args, read_results)
    }

    /// Pushes the Lua function for one of the engine's. A method has the component that it belongs to.
    pub(crate) fn push_host_function(
        &self,
        stack: LuaStack,
        function: &Arc<HostFunction>,
        component: Option<&Rc<ComponentBinding>>,
    ) -> Result<()> {
        let binding = Rc::new(HostBinding::new(function, component));
        stack.push_pointer(Rc::as_ptr(&binding).cast());
        self.declarations.borrow_mut().bindings.push(binding);
        // SAFETY: its upvalue is the binding, which the `Lua` keeps for as long as the state lives.
        stack.push_closure(unsafe { NativeFunction::new(native::plait_lua_call_host) })
    }

    /// Adds the declarations that are new.
    pub(crate) fn add_declarations(&self, api: &Arc<Api>) -> Result<()> {
        let known = std::mem::replace(&mut self.declarations.borrow_mut().api, api.clone());
        self.protected_without_limits(|stack| {
            for function in &api.functions[known.functions.len()..] {
                self.push_host_function(stack, function, None)?;
                define_global(stack, &function.name)?;
            }
            for constant in &api.constants[known.constants.len()..] {
                self.push_value(stack, constant.value.value())?;
                define_global(stack, &constant.name)?;
            }
            for declared in &api.enums[known.enums.len()..] {
                define_enum(stack, declared)?;
            }
            for (index, component) in api.components.iter().enumerate() {
                let is_new_or_changed =
                    known.components.get(index).is_none_or(|old| !Arc::ptr_eq(old, component));
                if is_new_or_changed {
                    self.bind_component(stack, index, component)?;
                }
            }
            Ok(())
        })
    }
}
