//! Defines the methods and properties that stand for host functions. `host_calls` writes their bodies.

use super::host_calls::{HostCallWriter, fits_in_frame};
use super::{BindingsEmitter, il_constant};
use crate::csharp::ecma::{CallingConvention, MetadataToken, NewMethod, NewParameter, flags};
use crate::csharp::generator::types::{BindingParameter, CSharpType, overloads};
use crate::runtime::{HostFunction, Property};
use std::sync::Arc;

/// One C# method that calls a host function.
pub struct HostMethod<'a> {
    pub function: &'a Arc<HostFunction>,
    /// Whether it is a member of a component, whose entity is then the function's first argument.
    pub is_on_component: bool,
    /// Those that follow that entity.
    pub parameters: &'a [BindingParameter<'a>],
}

impl BindingsEmitter<'_> {
    pub(super) fn define_function(&mut self, function: &Arc<HostFunction>) {
        for parameters in &overloads(function) {
            let method = HostMethod { function, is_on_component: function.is_method(), parameters };
            self.define_host_method(function.short_name(), flags::PUBLIC_METHOD, &method);
        }
    }

    pub(super) fn define_property(&mut self, property: &Property) {
        let name = &property.name;
        let ty = CSharpType::of_result(&property.ty);

        let get = HostMethod { function: &property.get, is_on_component: true, parameters: &[] };
        let getter = self.define_host_method(&format!("get_{name}"), flags::ACCESSOR, &get);

        let mut setter = None;
        if let Some(function) = &property.set {
            let value = BindingParameter {
                declared: &function.params[1],
                ty: ty.clone(),
                default: None,
                is_params: false,
            };
            let set = HostMethod { function, is_on_component: true, parameters: &[value] };
            setter = Some(self.define_host_method(&format!("set_{name}"), flags::ACCESSOR, &set));
        }

        let ty = self.il_type(&ty);
        self.assembly.define_property(name, CallingConvention::Instance, &ty, getter, setter);
    }

    fn define_host_method(&mut self, name: &str, flags: u16, method: &HostMethod) -> MetadataToken {
        let params_attribute = self.system_type("ParamArrayAttribute");
        let params_attribute = self.assembly.refer_to_constructor(params_attribute, &[]);
        let mut parameters = Vec::new();
        for parameter in method.parameters {
            parameters.push(NewParameter {
                name: &parameter.declared.name,
                ty: self.il_type(&parameter.ty),
                default: parameter.default.map(il_constant),
                attribute: parameter.is_params.then_some(params_attribute),
            });
        }

        let convention =
            if method.is_on_component { CallingConvention::Instance } else { CallingConvention::Static };
        let result = self.il_type(&CSharpType::returned_by(method.function));
        let code = HostCallWriter::write(self, method);
        let is_inline = fits_in_frame(method);
        self.assembly.define_method(NewMethod {
            name,
            flags,
            is_inline,
            convention,
            result,
            parameters,
            code,
        })
    }
}
