//! Writes the bindings assembly. Its classes, enums and constants are here, and their methods in the files beside.

mod components;
mod fixed_arrays;
mod functions;
mod host_calls;
mod memory;
mod methods;
mod references;
mod snippets;
mod structs;

use super::classes::{BindingClass, BindingClassKind, classes_of, last_part, prefix};
use super::layouts::{self, Layouts};
use super::types::CSharpType;
use crate::csharp::ecma::{
    AssemblyBuilder, CallingConvention, IlCode, IlConstant, IlOp, IlType, MetadataToken, flags,
};
use crate::csharp::embedded;
use crate::csharp::interop::SharedState;
use crate::csharp::interop::host_call::HostCallSite;
use crate::csharp::options::CSharpRuntime;
use crate::runtime::{Api, DeclaredConstant, Enum, Layout, Value};
use host_calls::Receiver;
use methods::Signature;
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
    /// The same for the fixed arrays, by the names of their layouts.
    array_tokens: HashMap<String, MetadataToken>,
    /// The same for the subclasses of `Elements<T>`.
    elements_tokens: HashMap<String, MetadataToken>,
    host_call_sites: Vec<Arc<HostCallSite>>,
}

/// With no target, the assembly is only for a compiler to read.
pub fn emit(api: &Api, namespace: &str, target: Option<BindingsTarget>) -> EmittedBindings {
    let classes = classes_of(api);
    let arrays = layouts::fixed_arrays(api);
    let elements = layouts::element_layouts(api);
    let mut assembly = AssemblyBuilder::new(embedded::BINDINGS_NAME);
    let referenced = ReferencedAssemblies::add_to(&mut assembly);

    // The types are defined below in this order.
    let mut tokens = (0..).map(|position| assembly.upcoming_type(position));
    let class_tokens = classes.keys().cloned().zip(&mut tokens).collect();
    let array_tokens = arrays.keys().cloned().zip(&mut tokens).collect();
    let elements_tokens = elements.keys().cloned().zip(&mut tokens).collect();

    let mut emitter = BindingsEmitter {
        assembly,
        namespace,
        target,
        referenced,
        class_tokens,
        array_tokens,
        elements_tokens,
        host_call_sites: Vec::new(),
    };
    for (name, class) in &classes {
        emitter.define_class(name, class);
    }
    for (name, layout) in &arrays {
        emitter.define_fixed_array(name, layout);
    }
    for (name, layout) in &elements {
        emitter.define_elements(name, layout);
    }
    for (index, component) in api.components.iter().enumerate() {
        emitter.define_component_source(index, component);
    }
    emitter.define_type_list(api, &elements);
    EmittedBindings { image: emitter.assembly.finish(), host_call_sites: emitter.host_call_sites }
}

fn il_constant(value: Value, ty: &CSharpType) -> IlConstant {
    match value {
        Value::Bool(flag) => IlConstant::Bool(flag),
        Value::Int(number) if *ty == CSharpType::Int => IlConstant::I32(number as i32),
        Value::Int(number) => IlConstant::I64(number),
        Value::Float(number) if *ty == CSharpType::Float => IlConstant::F32(number as f32),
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
            BindingClassKind::Struct => (flags::STRUCT, self.system_type("ValueType")),
            BindingClassKind::Attribute => (flags::SEALED_CLASS, self.core_type("EngineAttribute")),
            BindingClassKind::EngineClass(None) => (flags::PUBLIC_CLASS, self.core_type("EngineObject")),
            BindingClassKind::EngineClass(Some(base)) | BindingClassKind::Derived(base) => {
                (flags::PUBLIC_CLASS, self.class_tokens[base])
            }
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
        if let Some(declared) = class.structure {
            self.define_struct_members(class, declared);
        }
        if let Some(attribute) = &class.attribute {
            self.define_attribute_constructor(base, attribute);
        }
        self.define_static_members(class);
        if let Some(declared) = class.own_engine_class() {
            self.define_instance_members(Receiver::Object, &declared.properties, &declared.methods);
        }
        if let Some(component) = class.own_component() {
            self.define_component_members(component);
        }
        if class.component.is_some() {
            self.define_constructor(base);
        }
    }

    fn define_static_members(&mut self, class: &BindingClass) {
        for constant in &class.constants {
            self.define_constant(&class.member_name(&constant.name), constant);
        }
        for property in &class.properties {
            self.define_property(&class.member_name(&property.name), Receiver::None, property);
        }
        for event in &class.events {
            self.define_event(&class.member_name(&event.name), event);
        }
        for function in &class.functions {
            self.define_function(&class.member_name(&function.name), Receiver::None, function);
        }
    }

    /// The method that tells ScriptCore's `EngineTypes` of each struct, fixed array and class, if there are any.
    fn define_type_list(&mut self, api: &Api, elements: &Layouts) {
        const NO_NUMBER: u32 = 0;
        let values: Vec<_> = elements.iter().filter(|(_, layout)| layout.has_parts()).collect();
        if values.is_empty() && api.classes.is_empty() {
            return;
        }

        let mut code = IlCode::default();
        for (name, layout) in values {
            code.int(if let Layout::Struct(declared) = layout { declared.number.0 } else { NO_NUMBER } as i32);
            self.new_elements(&mut code, name);
            let parameters = [IlType::U32, IlType::Class(self.core_type("Hosting.Elements"))];
            self.call_core(&mut code, "EngineTypes.AddValue", &IlType::Void, &parameters);
        }
        for class in &api.classes {
            code.int(class.ty.number.0 as i32).op_with(IlOp::Ldtoken, self.class_tokens[&class.ty.name]);
            let parameters = [IlType::U32, IlType::Struct(self.system_type("RuntimeTypeHandle"))];
            self.call_core(&mut code, "EngineTypes.AddClass", &IlType::Void, &parameters);
        }

        let object = self.system_type("Object");
        self.assembly.define_type("", "$Types", flags::INTERNAL_CLASS, Some(object));
        self.define_method("AddAll", flags::PUBLIC_METHOD, Signature::of_static(&IlType::Void), code);
    }

    fn define_enum_members(&mut self, enumeration: &Enum) {
        let token = self.class_tokens[&enumeration.name];
        if enumeration.is_flags {
            let attribute = self.system_type("FlagsAttribute");
            self.mark(token, attribute);
        }
        self.assembly.define_field("value__", flags::ENUM_STORAGE, &IlType::I64, None);
        let ty = IlType::Struct(token);
        for (name, number) in &enumeration.members {
            self.assembly.define_field(name, flags::CONSTANT_FIELD, &ty, Some(&IlConstant::I64(*number)));
        }
    }

    /// A `const` where C# has one for the type, and otherwise a property.
    fn define_constant(&mut self, name: &str, constant: &DeclaredConstant) {
        let value = constant.value.value();
        let declared = CSharpType::of_constant(value);
        let ty = self.il_type(&declared);
        match value {
            Value::Vec2(parts) => self.define_vector_constant(name, &ty, &parts),
            Value::Vec3(parts) => self.define_vector_constant(name, &ty, &parts),
            Value::Vec4(parts) | Value::Quat(parts) => self.define_vector_constant(name, &ty, &parts),
            _ => {
                _ = self.assembly.define_field(
                    name,
                    flags::CONSTANT_FIELD,
                    &ty,
                    Some(&il_constant(value, &declared)),
                )
            }
        }
    }

    fn define_vector_constant(&mut self, name: &str, ty: &IlType, parts: &[f32]) {
        let vector = self.assembly.token_of(ty);
        let constructor = self.assembly.refer_to_constructor(vector, &vec![IlType::F32; parts.len()]);
        let mut code = IlCode::default();
        for part in parts {
            code.float(*part);
        }
        code.op_with(IlOp::Newobj, constructor);
        self.define_accessors(name, CallingConvention::Static, ty, code, None);
    }
}
