//! Writes the bindings assembly. Its classes, enums and constants are here, and their methods in the files beside.

mod components;
mod functions;
mod host_calls;
mod references;
mod snippets;

use super::classes::{BindingClass, BindingClassKind, classes_of, last_part, prefix};
use super::types::CSharpType;
use crate::csharp::ecma::{
    AssemblyBuilder, CallingConvention, IlCode, IlConstant, IlOp, IlType, MetadataToken, NewMethod, flags,
};
use crate::csharp::embedded;
use crate::csharp::interop::SharedState;
use crate::csharp::interop::host_call::HostCallSite;
use crate::csharp::options::CSharpRuntime;
use crate::runtime::{Api, DeclaredConstant, Enum, Value};
use references::ReferencedAssemblies;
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

struct BindingsEmitter<'a> {
    assembly: AssemblyBuilder,
    namespace: &'a str,
    target: Option<BindingsTarget<'a>>,
    referenced: ReferencedAssemblies,
    /// The token of each class by its dotted name, whether or not it has been defined yet.
    class_tokens: HashMap<String, MetadataToken>,
    host_call_sites: Vec<Arc<HostCallSite>>,
}

/// With no target, the assembly is only for a compiler to read.
pub fn emit(api: &Api, namespace: &str, target: Option<BindingsTarget>) -> EmittedBindings {
    let classes = classes_of(api);
    let mut assembly = AssemblyBuilder::new(embedded::BINDINGS_NAME);
    let referenced = ReferencedAssemblies::add_to(&mut assembly);
    let names = classes.keys().enumerate();
    let class_tokens =
        names.map(|(position, name)| (name.clone(), assembly.upcoming_type(position))).collect();

    let mut emitter = BindingsEmitter {
        assembly,
        namespace,
        target,
        referenced,
        class_tokens,
        host_call_sites: Vec::new(),
    };
    for (name, class) in &classes {
        emitter.define_class(name, class);
    }
    for component in &api.components {
        emitter.define_component_source(component);
    }
    EmittedBindings { image: emitter.assembly.finish(), host_call_sites: emitter.host_call_sites }
}

fn il_constant(value: Value) -> IlConstant {
    match value {
        Value::Bool(flag) => IlConstant::Bool(flag),
        Value::Int(number) => IlConstant::I64(number),
        Value::Float(number) => IlConstant::F64(number),
        Value::String(text) => IlConstant::String(text.as_str().into()),
        Value::Entity(id) | Value::Handle(id) => IlConstant::U64(id),
        _ => IlConstant::Null,
    }
}

impl BindingsEmitter<'_> {
    fn define_class(&mut self, full_name: &str, class: &BindingClass) {
        let (flags, base) = match class.kind() {
            BindingClassKind::Enum => (flags::ENUM, self.system_type("Enum")),
            BindingClassKind::Derived(base) => (flags::PUBLIC_CLASS, self.class_tokens[base]),
            BindingClassKind::Component => (flags::PUBLIC_CLASS, self.core_type("Component")),
            BindingClassKind::Base => (flags::PUBLIC_CLASS, self.system_type("Object")),
            BindingClassKind::Static => (flags::STATIC_CLASS, self.system_type("Object")),
        };
        let name = last_part(full_name);
        match prefix(full_name) {
            Some(outer) => {
                self.assembly.define_nested_type(self.class_tokens[outer], name, flags, Some(base))
            }
            None => self.assembly.define_type(self.namespace, name, flags, Some(base)),
        };

        if let Some(enumeration) = &class.enumeration {
            self.define_enum_members(enumeration);
        }
        for constant in &class.constants {
            self.define_constant(constant);
        }
        for function in &class.functions {
            self.define_function(function);
        }
        if let Some(component) = class.own_component() {
            self.define_component_members(component);
        }
        if class.component.is_some() {
            self.define_constructor(base);
        }
    }

    fn define_enum_members(&mut self, enumeration: &Enum) {
        self.assembly.define_field("value__", flags::ENUM_STORAGE, &IlType::I64, None);
        let ty = IlType::Struct(self.class_tokens[&enumeration.name]);
        for (name, number) in &enumeration.members {
            self.assembly.define_field(name, flags::CONSTANT_FIELD, &ty, Some(&IlConstant::I64(*number)));
        }
    }

    /// A `const` where C# has one for the type, and otherwise a property.
    fn define_constant(&mut self, constant: &DeclaredConstant) {
        let name = last_part(&constant.name);
        let value = constant.value.value();
        let ty = self.il_type(&CSharpType::of_constant(value));
        match value {
            Value::Vec2(parts) => self.define_vector_constant(name, &ty, &parts),
            Value::Vec3(parts) => self.define_vector_constant(name, &ty, &parts),
            Value::Vec4(parts) | Value::Quat(parts) => self.define_vector_constant(name, &ty, &parts),
            _ => self.assembly.define_field(name, flags::CONSTANT_FIELD, &ty, Some(&il_constant(value))),
        }
    }

    fn define_vector_constant(&mut self, name: &str, ty: &IlType, parts: &[f32]) {
        let vector = self.assembly.token_of(ty);
        let constructor = self.assembly.refer_to_constructor(vector, &vec![IlType::F32; parts.len()]);
        let mut code = IlCode::default();
        for part in parts {
            code.float(*part);
        }
        code.op_with(IlOp::Newobj, constructor).op(IlOp::Ret);

        let getter = self.assembly.define_method(NewMethod {
            name: &format!("get_{name}"),
            flags: flags::ACCESSOR,
            is_inline: true,
            convention: CallingConvention::Static,
            result: ty.clone(),
            parameters: Vec::new(),
            code,
        });
        self.assembly.define_property(name, CallingConvention::Static, ty, getter, None);
    }
}
