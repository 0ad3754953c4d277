//! Short ways to define a method or a property.

use super::BindingsEmitter;
use crate::csharp::ecma::{
    CallingConvention, IlCode, IlOp, IlType, MetadataToken, NewMethod, NewParameter, NewProperty, flags,
};

/// What a method takes and gives.
pub struct Signature<'a> {
    convention: CallingConvention,
    result: IlType,
    parameters: Vec<NewParameter<'a>>,
}

impl<'a> Signature<'a> {
    pub fn new(convention: CallingConvention, result: &IlType) -> Self {
        Self { convention, result: result.clone(), parameters: Vec::new() }
    }

    pub fn of_instance(result: &IlType) -> Self {
        Self::new(CallingConvention::Instance, result)
    }

    pub fn of_static(result: &IlType) -> Self {
        Self::new(CallingConvention::Static, result)
    }

    pub fn taking(self, name: &'a str, ty: &IlType) -> Self {
        self.taking_all([NewParameter::new(name, ty.clone())])
    }

    pub fn taking_all(mut self, parameters: impl IntoIterator<Item = NewParameter<'a>>) -> Self {
        self.parameters.extend(parameters);
        self
    }

    pub fn into_method(self, name: &'a str, flags: u16, is_inline: bool, code: IlCode) -> NewMethod<'a> {
        let Self { convention, result, parameters } = self;
        NewMethod { name, flags, is_inline, convention, result, parameters, code }
    }
}

impl BindingsEmitter<'_> {
    /// Defines a method that is to be inlined. This adds the `ret` at its end.
    pub(super) fn define_inline(
        &mut self,
        name: &str,
        flags: u16,
        signature: Signature,
        mut code: IlCode,
    ) -> MetadataToken {
        code.op(IlOp::Ret);
        self.assembly.define_method(signature.into_method(name, flags, true, code))
    }

    /// The same for one that the JIT may inline or not.
    pub(super) fn define_method(
        &mut self,
        name: &str,
        flags: u16,
        signature: Signature,
        mut code: IlCode,
    ) -> MetadataToken {
        code.op(IlOp::Ret);
        self.assembly.define_method(signature.into_method(name, flags, false, code))
    }

    /// Defines a property whose accessors have this code.
    pub(super) fn define_accessors(
        &mut self,
        name: &str,
        convention: CallingConvention,
        ty: &IlType,
        get: IlCode,
        set: Option<IlCode>,
    ) -> MetadataToken {
        let getter =
            self.define_inline(&format!("get_{name}"), flags::ACCESSOR, Signature::new(convention, ty), get);
        let setter = set.map(|code| {
            let signature = Signature::new(convention, &IlType::Void).taking("value", ty);
            self.define_inline(&format!("set_{name}"), flags::ACCESSOR, signature, code)
        });
        self.assembly.define_property(NewProperty { name, convention, ty, indices: &[], getter, setter })
    }

    /// Defines a constructor that takes nothing, and only calls that of its base.
    pub(super) fn define_constructor(&mut self, base: MetadataToken) {
        let base_constructor = self.assembly.refer_to_constructor(base, &[]);
        let mut code = IlCode::default();
        code.load_this().op_with(IlOp::Call, base_constructor);
        self.define_inline(".ctor", flags::CONSTRUCTOR, Signature::of_instance(&IlType::Void), code);
    }

    /// Puts an attribute that takes no arguments on a type or a member.
    pub(super) fn mark(&mut self, owner: MetadataToken, attribute: MetadataToken) {
        let constructor = self.assembly.refer_to_constructor(attribute, &[]);
        self.assembly.add_attribute(owner, constructor, None);
    }
}
