//! Writes the bindings assembly: its types here, their methods in `functions` and `components`.

use super::model::{self, Class, Cs};
use crate::csharp::CSharpRuntime;
use crate::csharp::ecma::{Assembly, Code, Convention, Literal, Method, Op, Token, Ty, flags};
use crate::csharp::embedded;
use crate::csharp::interop::SharedState;
use crate::csharp::interop::host_call::HostCallSite;
use crate::runtime::{Api, Constant, Enum, Value};
use std::collections::HashMap;
use std::sync::Arc;

/// Where the assembly will run.
#[derive(Clone, Copy)]
pub struct BindingsTarget<'a> {
    pub shared: &'a Arc<SharedState>,
    pub runtime: CSharpRuntime,
}

pub struct EmittedBindings {
    pub image: Vec<u8>,
    /// What its code points to.
    pub host_call_sites: Vec<Arc<HostCallSite>>,
}

pub(super) struct Emitter<'a> {
    pub assembly: Assembly,
    pub target: Option<BindingsTarget<'a>>,
    pub host_call_sites: Vec<Arc<HostCallSite>>,
    system: Token,
    /// .NET's `System.Runtime`, once something has needed it.
    system_runtime: Option<Token>,
    core: Token,
    pub declared: HashMap<String, Token>,
}

/// With no target, the assembly is only for a compiler to read.
pub fn emit(api: &Api, namespace: &str, target: Option<BindingsTarget>) -> EmittedBindings {
    const ECMA_KEY: [u8; 8] = [0xb7, 0x7a, 0x5c, 0x56, 0x19, 0x34, 0xe0, 0x89];
    let classes = model::classes(api);
    let mut assembly = Assembly::new(embedded::BINDINGS_NAME);
    // .NET has an mscorlib that forwards to its own libraries.
    let system = assembly.refer_to_assembly("mscorlib", 4, &ECMA_KEY);
    let core = assembly.refer_to_assembly(embedded::CORE_NAME, 0, &[]);
    let declared =
        classes.keys().enumerate().map(|(i, name)| (name.clone(), assembly.upcoming_type(i))).collect();
    let mut emitter = Emitter {
        assembly,
        target,
        host_call_sites: Vec::new(),
        system,
        system_runtime: None,
        core,
        declared,
    };

    classes.iter().for_each(|(name, class)| emitter.class(namespace, name, class));
    api.components.iter().for_each(|component| emitter.component_source(namespace, component));
    EmittedBindings { image: emitter.assembly.finish(), host_call_sites: emitter.host_call_sites }
}

pub(super) fn literal(value: Value) -> Literal {
    match value {
        Value::Bool(flag) => Literal::Bool(flag),
        Value::Int(number) => Literal::I64(number),
        Value::Float(number) => Literal::F64(number),
        Value::String(text) => Literal::String(text.as_str().into()),
        Value::Entity(id) | Value::Handle(id) => Literal::U64(id),
        _ => Literal::Null,
    }
}

impl Emitter<'_> {
    pub fn system_type(&mut self, name: &str) -> Token {
        self.assembly.refer_to_type(self.system, &format!("System.{name}"))
    }

    /// A type that only .NET has. Its mscorlib forwards no more than the types of the old .NET Framework.
    fn dotnet_type(&mut self, name: &str) -> Token {
        const MICROSOFT_KEY: [u8; 8] = [0xb0, 0x3f, 0x5f, 0x7f, 0x11, 0xd5, 0x0a, 0x3a];
        let library = *self
            .system_runtime
            .get_or_insert_with(|| self.assembly.refer_to_assembly("System.Runtime", 4, &MICROSOFT_KEY));
        self.assembly.refer_to_type(library, &format!("System.{name}"))
    }

    pub fn core_type(&mut self, name: &str) -> Token {
        self.assembly.refer_to_type(self.core, &format!("Plait.{name}"))
    }

    pub fn value_pointer(&mut self) -> Ty {
        Ty::Pointer(Box::new(Ty::Struct(self.core_type("Hosting.Value"))))
    }

    /// Calls `Class.Method` of ScriptCore's hosting side.
    pub fn call_core(&mut self, code: &mut Code, name: &str, result: &Ty, takes: &[Ty]) {
        let (class, method) = name.split_once('.').expect("a class and a method");
        let class = self.core_type(&format!("Hosting.{class}"));
        code.with(Op::Call, self.assembly.refer_to_method(class, method, Convention::Static, result, takes));
    }

    /// Calls the C function whose address is on top of the stack. Mono needs no transition, since it stops threads
    /// with signals. .NET needs one unless the function is `brief`: it neither blocks nor calls back.
    pub fn call_native(&mut self, code: &mut Code, result: &Ty, takes: &[Ty], brief: bool) {
        let site = if self.is_for_dotnet() {
            let modifier =
                brief.then(|| self.dotnet_type("Runtime.CompilerServices.CallConvSuppressGCTransition"));
            let result =
                modifier.map_or(result.clone(), |modifier| Ty::Modified(modifier, Box::new(result.clone())));
            self.assembly.call_site(Convention::Unmanaged, &result, takes)
        } else {
            self.assembly.call_site(Convention::Static, result, takes)
        };
        code.with(Op::Calli, site);
    }

    /// The address of one of the shared's words, or 0 in an assembly that will never run.
    pub fn shared_word(&self, address: impl FnOnce(&SharedState) -> usize) -> usize {
        self.target.map_or(0, |target| address(target.shared))
    }

    /// See `ControlBlock::host_epoch`.
    pub fn epoch_address(&self) -> usize {
        self.shared_word(|shared| shared.control.host_epoch.as_ptr().addr())
    }

    /// Calls a method of ScriptCore that always throws. .NET needs to see a `throw` to move the code aside; Mono
    /// would then lose the line of the script that this is inlined in.
    pub fn throw(&mut self, code: &mut Code, thrower: &str, takes: &[Ty]) {
        let exception = Ty::Class(self.system_type("Exception"));
        self.call_core(code, thrower, &exception, takes);
        code.op(if self.is_for_dotnet() { Op::Throw } else { Op::Pop });
    }

    fn is_for_dotnet(&self) -> bool {
        self.target.is_some_and(|target| target.runtime == CSharpRuntime::CoreClr)
    }

    /// Throws unless this is the game's thread; see `SharedWords::stack_span`.
    pub fn require_game_thread(&mut self, code: &mut Code) {
        let floor = self.shared_word(|shared| shared.guard_addresses().stack_floor);
        let span = self.shared_word(|shared| shared.guard_addresses().stack_span);
        let (here, allowed) = (code.local(Ty::Native), code.label());
        code.var(Op::Ldloca, here).op(Op::ConvU).address(floor).op(Op::LdindI).op(Op::Sub);
        code.address(span).op(Op::LdindI).branch(Op::BltUn, allowed);
        self.call_core(code, "Engine.RequireGameThread", &Ty::Void, &[]);
        code.place(allowed);
    }

    pub fn ty(&mut self, ty: &Cs) -> Ty {
        let generic = |open, arguments| Ty::Generic(Box::new(open), arguments);
        match ty {
            Cs::Void => Ty::Void,
            Cs::Keyword("bool") => Ty::Bool,
            Cs::Keyword("sbyte") => Ty::I8,
            Cs::Keyword("byte") => Ty::U8,
            Cs::Keyword("short") => Ty::I16,
            Cs::Keyword("ushort") => Ty::U16,
            Cs::Keyword("int") => Ty::I32,
            Cs::Keyword("uint") => Ty::U32,
            Cs::Keyword("long") => Ty::I64,
            Cs::Keyword("ulong") => Ty::U64,
            Cs::Keyword("float") => Ty::F32,
            Cs::Keyword("double") => Ty::F64,
            Cs::Keyword("string") => Ty::String,
            Cs::Keyword(_) => Ty::Object,
            Cs::Vector(name) => Ty::Struct(self.core_type(name)),
            Cs::Entity => Ty::Class(self.core_type("Entity")),
            Cs::Function => Ty::Class(self.core_type("Function")),
            Cs::Enum(name) => Ty::Struct(self.declared[name]),
            Cs::Enumerable => Ty::Class(self.system_type("Collections.IEnumerable")),
            Cs::Dictionary => Ty::Class(self.system_type("Collections.IDictionary")),
            Cs::Delegate => Ty::Class(self.system_type("Delegate")),
            Cs::Action => Ty::Class(self.system_type("Action")),
            Cs::ObjectList => {
                generic(Ty::Class(self.system_type("Collections.Generic.List`1")), vec![Ty::Object])
            }
            Cs::ObjectMap => {
                generic(Ty::Class(self.system_type("Collections.Generic.Dictionary`2")), vec![Ty::Object; 2])
            }
            Cs::Nullable(inner) => generic(Ty::Struct(self.system_type("Nullable`1")), vec![self.ty(inner)]),
            Cs::Array(element) => Ty::Array(Box::new(self.ty(element))),
            Cs::Tuple(items) => {
                let open = Ty::Struct(self.system_type(&format!("ValueTuple`{}", items.len())));
                generic(open, items.iter().map(|item| self.ty(item)).collect())
            }
        }
    }

    fn class(&mut self, namespace: &str, name: &str, class: &Class) {
        let (flags, base) = match class {
            Class { enumeration: Some(_), .. } => (flags::ENUM, self.system_type("Enum")),
            Class { base: Some(base), .. } => (flags::PUBLIC_CLASS, self.declared[base]),
            Class { component: Some(_), .. } => (flags::PUBLIC_CLASS, self.core_type("Component")),
            Class { is_base: true, .. } => (flags::PUBLIC_CLASS, self.system_type("Object")),
            _ => (flags::STATIC_CLASS, self.system_type("Object")),
        };
        match model::split(name) {
            (Some(outer), name) => {
                self.assembly.define_nested_type(self.declared[outer], name, flags, Some(base))
            }
            (None, name) => self.assembly.define_type(namespace, name, flags, Some(base)),
        };
        class.enumeration.iter().for_each(|enumeration| self.enum_members(enumeration));
        class.constants.iter().for_each(|constant| self.constant(constant));
        class.functions.iter().for_each(|function| self.function(function));
        class.own_component().into_iter().for_each(|component| self.component(component));
        if class.component.is_some() {
            self.constructor(base);
        }
    }

    fn enum_members(&mut self, enumeration: &Enum) {
        self.assembly.define_field("value__", flags::ENUM_STORAGE, &Ty::I64, None);
        let ty = Ty::Struct(self.declared[&enumeration.name]);
        for (name, value) in &enumeration.members {
            self.assembly.define_field(name, flags::CONSTANT_FIELD, &ty, Some(&Literal::I64(*value)));
        }
    }

    /// A `const` where C# has one for the type, else a property.
    fn constant(&mut self, constant: &Constant) {
        let (name, value) = (model::split(&constant.name).1, constant.value.value());
        let ty = self.ty(&model::constant_type(value));
        let parts = match &value {
            Value::Vec2(parts) => &parts[..],
            Value::Vec3(parts) => parts,
            Value::Vec4(parts) | Value::Quat(parts) => parts,
            _ => return self.assembly.define_field(name, flags::CONSTANT_FIELD, &ty, Some(&literal(value))),
        };
        let mut code = Code::default();
        for part in parts {
            code.float(*part);
        }
        let (vector, takes) = (self.assembly.token_of(&ty), vec![Ty::F32; parts.len()]);
        code.with(
            Op::Newobj,
            self.assembly.refer_to_method(vector, ".ctor", Convention::Instance, &Ty::Void, &takes),
        )
        .op(Op::Ret);
        let get = self.assembly.define_method(Method {
            name: &format!("get_{name}"),
            flags: flags::ACCESSOR,
            inlining: flags::INLINE,
            convention: Convention::Static,
            result: ty.clone(),
            parameters: Vec::new(),
            code,
        });
        self.assembly.define_property(name, Convention::Static, &ty, get, None);
    }
}
