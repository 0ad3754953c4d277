//! Defines the members that stand for host functions, events and attributes. `host_calls` writes the calls.

use super::host_calls::{HostCallWriter, HostMethod, Receiver};
use super::methods::Signature;
use super::{BindingsEmitter, il_constant};
use crate::csharp::ecma::{
    CallingConvention, IlCode, IlOp, IlType, MetadataToken, NewParameter, NewProperty, flags,
};
use crate::csharp::generator::types::{BindingParameter, CSharpType, overloads};
use crate::runtime::{HostFunction, Property};
use std::sync::Arc;

impl BindingsEmitter<'_> {
    /// The properties and the methods of a component or a class.
    pub(super) fn define_instance_members(
        &mut self,
        receiver: Receiver,
        properties: &[Property],
        methods: &[Arc<HostFunction>],
    ) {
        for property in properties {
            self.define_property(&property.name, receiver, property);
        }
        for method in methods {
            self.define_function(method.short_name(), receiver, method);
        }
    }

    pub(super) fn define_function(&mut self, name: &str, receiver: Receiver, declared: &HostFunction) {
        for function in declared.with_overloads() {
            for parameters in &overloads(function) {
                self.define_host_method(
                    name,
                    flags::PUBLIC_METHOD,
                    &HostMethod { function, receiver, parameters },
                );
            }
        }
    }

    pub(super) fn define_property(&mut self, name: &str, receiver: Receiver, property: &Property) {
        let ty = CSharpType::of_result(&property.ty);
        let get = HostMethod { function: &property.get, receiver, parameters: &[] };
        let getter = self.define_host_method(&format!("get_{name}"), flags::ACCESSOR, &get);

        let setter = property.set.as_ref().map(|function| {
            let declared = function.params.last().expect("a setter takes the value");
            let value = BindingParameter { declared, ty: ty.clone(), default: None, is_params: false };
            let set = HostMethod { function, receiver, parameters: &[value] };
            self.define_host_method(&format!("set_{name}"), flags::ACCESSOR, &set)
        });

        let ty = &self.il_type(&ty);
        let convention = receiver.convention();
        self.assembly.define_property(NewProperty { name, convention, ty, indices: &[], getter, setter });
    }

    fn define_host_method(&mut self, name: &str, flags: u16, method: &HostMethod) -> MetadataToken {
        // Mono inlines no method that has a `calli`, and would copy a struct twice on its way out of one.
        let code = if method.function.struct_result().is_some() {
            let code = HostCallWriter::write_caller(self, method);
            let caller = self.define_body(
                &format!("<{name}>Call"),
                flags::PRIVATE_METHOD,
                method,
                &IlType::Native,
                code,
            );
            HostCallWriter::write_reader(self, method, caller)
        } else {
            HostCallWriter::write(self, method)
        };
        let result = self.il_type(&CSharpType::returned_by(method.function));
        self.define_body(name, flags, method, &result, code)
    }

    fn define_body(
        &mut self,
        name: &str,
        flags: u16,
        method: &HostMethod,
        result: &IlType,
        code: IlCode,
    ) -> MetadataToken {
        let parameters = self.il_parameters(method.parameters);
        let signature = Signature::new(method.receiver.convention(), result).taking_all(parameters);
        self.assembly.define_method(signature.into_method(name, flags, method.fits_in_frame(), code))
    }

    fn il_parameters<'a>(&mut self, parameters: &[BindingParameter<'a>]) -> Vec<NewParameter<'a>> {
        let params_attribute = self.system_type("ParamArrayAttribute");
        let params_attribute = self.assembly.refer_to_constructor(params_attribute, &[]);
        let convert = |parameter: &BindingParameter<'a>| NewParameter {
            default: parameter.default.map(|value| il_constant(value, &parameter.ty)),
            attribute: parameter.is_params.then_some(params_attribute),
            ..NewParameter::new(&parameter.declared.name, self.il_type(&parameter.ty))
        };
        parameters.iter().map(convert).collect()
    }

    /// A static property, which makes its `ScriptEvent` when it is first read.
    pub(super) fn define_event(&mut self, name: &str, event: &HostFunction) {
        let ty = self.il_type(&CSharpType::of_event(event));
        let class = self.assembly.token_of(&ty);
        let constructor = self.assembly.refer_to_constructor(class, &[IlType::String]);
        let made =
            self.assembly.define_field(&format!("<{name}>Event"), flags::STATIC_CACHE_FIELD, &ty, None);

        let mut code = IlCode::default();
        let done = code.new_label();
        code.op_with(IlOp::Ldsfld, made).branch(IlOp::Brtrue, done);
        self.assembly.load_string(&mut code, &event.name);
        code.op_with(IlOp::Newobj, constructor).op_with(IlOp::Stsfld, made).place(done);
        code.op_with(IlOp::Ldsfld, made);
        self.define_accessors(name, CallingConvention::Static, &ty, code, None);
    }

    /// It gives `EngineAttribute` the declared name, and its arguments in an array.
    pub(super) fn define_attribute_constructor(&mut self, base: MetadataToken, attribute: &HostFunction) {
        let parameters = self.il_parameters(&overloads(attribute)[0]);
        let object = self.system_type("Object");
        let objects = IlType::Array(Box::new(IlType::Object));

        let mut code = IlCode::default();
        code.load_this();
        self.assembly.load_string(&mut code, &attribute.name);
        code.int(parameters.len() as i32).op_with(IlOp::Newarr, object);
        for (index, parameter) in parameters.iter().enumerate() {
            code.op(IlOp::Dup).int(index as i32).load_argument(index + 1);
            if !matches!(parameter.ty, IlType::String | IlType::Array(_)) {
                code.op_with(IlOp::Box, self.boxed_type(&parameter.ty));
            }
            code.op(IlOp::StelemRef);
        }
        if attribute.variadic {
            self.call_core(&mut code, "Outgoing.SpreadLast", &objects, std::slice::from_ref(&objects));
        }
        code.op_with(IlOp::Call, self.assembly.refer_to_constructor(base, &[IlType::String, objects]));

        let signature = Signature::of_instance(&IlType::Void).taking_all(parameters);
        self.define_method(".ctor", flags::CONSTRUCTOR, signature, code);
    }
}
