//! The engine's functions, and the slow path of calls to them. The fast path is in `native/host.c`.

use crate::lua::boundary::components::ComponentBinding;
use crate::lua::boundary::objects::object_at;
use crate::lua::ffi::Thread;
use crate::lua::ffi::handles;
use crate::lua::ffi::hooks::run_native;
use crate::lua::ffi::native::{
    self, HostParameter, HostSignature, MOST_PARAMETERS, MOST_RESULTS, MOST_STRUCT_BYTES, NativeFunction,
    TYPE_COMPONENT, TYPE_ENUM, TYPE_INT32, TYPE_WITHOUT_FAST_PATH,
};
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::runtime::{Error, HOST_CALL_FUEL, HostContext, HostFunction, RawValue, Result, Text, Type, Value};
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::sync::Arc;

/// The `parameter_count` of a function that has no fast path.
const NO_COUNT: c_int = -1;

#[repr(C)]
pub struct HostBinding {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    signature: HostSignature,
    /// Replaced when the engine adds an overload.
    function: RefCell<Arc<HostFunction>>,
    /// For a method of one.
    component: Option<Rc<ComponentBinding>>,
    /// What the signature's enum parameters point at.
    _enum_values: Vec<Vec<i64>>,
}

/// Nil is left to the slow path.
fn fast_type(ty: &Type) -> u32 {
    match ty {
        Type::Optional(inner) => fast_type(inner),
        Type::Int32 => TYPE_INT32,
        _ => ty.plain_tag().unwrap_or(TYPE_WITHOUT_FAST_PATH),
    }
}

fn fast_parameter(ty: &Type, enum_values: &mut Vec<Vec<i64>>) -> HostParameter {
    let parameter = |r#type, number| HostParameter { r#type, number, detail: std::ptr::null() };
    match ty {
        Type::Optional(inner) => fast_parameter(inner, enum_values),
        Type::String => parameter(Value::String(Text::terminated("\0")).tag(), 0),
        Type::Struct(declared) => parameter(RawValue::STRUCT, declared.number.0),
        Type::Object(declared) => parameter(RawValue::OBJECT, declared.number.0),
        Type::Enum(declared) => {
            let mut values: Vec<i64> = declared.members.iter().map(|(_, value)| *value).collect();
            values.sort_unstable();
            let parameter =
                HostParameter { detail: values.as_ptr().cast(), ..parameter(TYPE_ENUM, values.len() as u32) };
            enum_values.push(values);
            parameter
        }
        _ => parameter(fast_type(ty), 0),
    }
}

impl HostBinding {
    fn new(lua: &Lua, function: &Arc<HostFunction>, component: Option<&Rc<ComponentBinding>>) -> Self {
        let mut parameters = [HostParameter::default(); MOST_PARAMETERS];
        let mut enum_values = Vec::new();
        for (parameter, declared) in parameters.iter_mut().zip(&function.params) {
            *parameter = fast_parameter(&declared.ty, &mut enum_values);
        }
        if let Some(component) = component {
            let detail = Rc::as_ptr(component).cast();
            parameters[0] = HostParameter { r#type: TYPE_COMPONENT, number: 0, detail };
        }

        let mut result_types = [TYPE_WITHOUT_FAST_PATH; MOST_RESULTS];
        for (result_type, declared) in result_types.iter_mut().zip(&function.results) {
            *result_type = fast_type(declared);
        }
        let small_struct = function.struct_result().filter(|declared| declared.size <= MOST_STRUCT_BYTES);
        let struct_result = small_struct.and_then(|declared| lua.struct_binding(declared).ok());

        let has_fast_path =
            function.params.len() <= MOST_PARAMETERS && function.results.len() <= MOST_RESULTS;
        let (callback, user) = function.closure.parts();
        let signature = HostSignature {
            function: callback,
            user,
            parameter_count: Cell::new(if has_fast_path { function.params.len() as c_int } else { NO_COUNT }),
            result_count: function.results.len() as c_int,
            parameters,
            result_types,
            struct_result: struct_result.map_or(std::ptr::null(), |binding| &binding.native),
            is_result_optional: matches!(function.results[..], [Type::Optional(_)]),
            slow_path,
        };
        Self {
            signature,
            function: RefCell::new(function.clone()),
            component: component.cloned(),
            _enum_values: enum_values,
        }
    }

    /// Makes the whole call, with arguments that need converting or checking.
    fn call(&self, lua: &Lua, stack: LuaStack) -> Result<c_int> {
        let function = self.function.borrow().clone();
        let mut args = lua.services.scratch();
        let mut results = lua.services.scratch();
        if let Some(component) = &self.component {
            let entity = component.receiver(stack).ok_or_else(|| needs_colon(&function, "component"))?;
            args.push(Value::Entity(entity?));
        } else if function.is_method() && object_at(stack, 1).is_none() {
            return Err(needs_colon(&function, "object"));
        }
        let first_unread = args.len() as c_int + 1;
        lua.read_values(stack, first_unread, &mut args).map_err(|error| error.about(&function.name))?;

        lua.spend_fuel(HOST_CALL_FUEL);
        lua.services.call_host(&function, args.as_slice(), &mut results)?;
        if let [Value::Struct(result)] = results.as_slice()
            // SAFETY: the thread is running this function.
            && unsafe { handles::plait_lua_is_result_assigned_to(stack.thread()) }
        {
            let (name, ty) = (&function.name, &result.ty().name);
            lua.warn_here(stack, &format!("{name} gives a copy of its {ty}, so this change is lost"));
        }
        lua.push_values(stack, results.as_slice())
    }
}

fn needs_colon(method: &HostFunction, receiver: &str) -> Error {
    let (owner, name) = (method.prefix().unwrap_or_default(), method.short_name());
    Error::script(format!(
        "{} must be called on a {owner} with a colon, as in {receiver}:{name}(...)",
        method.name
    ))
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
            binding.function.borrow().finish(context, &mut results)?;
            lua.push_values(stack, results.as_slice())
        })
    }
}

impl Lua {
    /// Pushes the Lua function for one of the engine's. A component's method has that component.
    pub(super) fn push_host_function(
        &self,
        stack: LuaStack,
        function: &Arc<HostFunction>,
        component: Option<&Rc<ComponentBinding>>,
    ) -> Result<()> {
        let known = self.declarations.borrow().functions.get(&function.name).cloned();
        let binding = known.unwrap_or_else(|| Rc::new(HostBinding::new(self, function, component)));
        self.declarations.borrow_mut().functions.insert(function.name.clone(), binding);
        self.note_overloads(function);
        self.push_bound_function(stack, &function.name)
    }

    /// The same for one that has been pushed before, by its whole name. It pushes nil if there is none.
    pub(crate) fn push_bound_function(&self, stack: LuaStack, name: &str) -> Result<()> {
        let Some(binding) = self.declarations.borrow().functions.get(name).map(Rc::as_ptr) else {
            stack.push_nil();
            return Ok(());
        };
        stack.push_pointer(binding.cast());
        // SAFETY: its upvalue is the binding, which the `Lua` keeps for as long as the state lives.
        stack.push_closure(unsafe { NativeFunction::new(native::plait_lua_call_host) })
    }

    /// # Safety
    /// `binding` is the upvalue of such a function.
    pub(crate) unsafe fn name_of_binding(&self, binding: *const c_void) -> String {
        // SAFETY: the caller's promise.
        unsafe { &*binding.cast::<HostBinding>() }.function.borrow().name.clone()
    }

    /// The Lua functions that scripts hold already get the overloads too.
    pub(super) fn note_overloads(&self, function: &Arc<HostFunction>) {
        if !function.overloads.is_empty()
            && let Some(binding) = self.declarations.borrow().functions.get(&function.name)
        {
            binding.signature.parameter_count.set(NO_COUNT);
            binding.function.replace(function.clone());
        }
    }
}
