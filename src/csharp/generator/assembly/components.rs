//! Defines the members of components, whose fields read and write the engine's memory in place.

use super::BindingsEmitter;
use super::snippets::NativeBehaviour;
use crate::csharp::ecma::{
    CallingConvention, IlCode, IlOp, IlType, MetadataToken, NewMethod, NewParameter, flags,
};
use crate::csharp::generator::types::CSharpType;
use crate::runtime::{Component, Field};

impl BindingsEmitter<'_> {
    /// A field of ScriptCore's class `Component`.
    fn component_field(&mut self, name: &str, ty: &IlType) -> MetadataToken {
        let component = self.core_type("Component");
        self.assembly.refer_to_field(component, name, ty)
    }

    /// The field that holds the id of a component's entity.
    pub(super) fn owner_field(&mut self) -> MetadataToken {
        self.component_field("owner", &IlType::U64)
    }

    /// Defines a method that is to be inlined, and that has at most one parameter.
    fn define_instance_method(
        &mut self,
        name: &str,
        flags: u16,
        result: IlType,
        parameter: Option<IlType>,
        code: IlCode,
    ) -> MetadataToken {
        let parameter =
            parameter.map(|ty| NewParameter { name: "value", ty, default: None, attribute: None });
        self.assembly.define_method(NewMethod {
            name,
            flags,
            is_inline: true,
            convention: CallingConvention::Instance,
            result,
            parameters: parameter.into_iter().collect(),
            code,
        })
    }

    pub(super) fn define_constructor(&mut self, base: MetadataToken) {
        let base_constructor = self.assembly.refer_to_constructor(base, &[]);
        let mut code = IlCode::default();
        code.load_this().op_with(IlOp::Call, base_constructor).op(IlOp::Ret);
        self.define_instance_method(".ctor", flags::CONSTRUCTOR, IlType::Void, None, code);
    }

    pub(super) fn define_component_members(&mut self, component: &Component) {
        let address_method = self.define_address_method(component);
        for field in &component.fields {
            self.define_field_accessors(field, address_method);
        }
        for property in &component.properties {
            self.define_property(property);
        }
        for method in &component.methods {
            self.define_function(method);
        }
    }

    /// Replaces an entity's id with the address of its component, or null.
    fn call_locator(&mut self, code: &mut IlCode, component: &Component) {
        let (locate, user_data) = component.locator.parts();
        code.native(user_data.addr()).native(locate as usize);
        self.call_native(code, &IlType::Native, &[IlType::U64, IlType::Native], NativeBehaviour::Brief);
    }

    /// The method that gives the struct's address: the last one, unless the engine has had control since.
    fn define_address_method(&mut self, component: &Component) -> MetadataToken {
        let host_epoch = self.host_epoch_address();
        let known_address = self.component_field("address", &IlType::Native);
        let known_epoch = self.component_field("hostEpoch", &IlType::I64);
        let owner = self.owner_field();
        let component_class = IlType::Class(self.core_type("Component"));

        let mut code = IlCode::default();
        let address = code.new_local(IlType::Native);
        let found = code.new_label();
        let done = code.new_label();

        // The fast path: the known address is still good.
        self.require_game_thread(&mut code);
        code.load_this().op_with(IlOp::Ldfld, known_address).store(address);
        code.load_this().op_with(IlOp::Ldfld, known_epoch);
        code.native(host_epoch).op(IlOp::LdindI8).branch(IlOp::Beq, done);

        // Ask the engine, and throw if the entity has lost the component.
        code.load_this().op_with(IlOp::Ldfld, owner);
        self.call_locator(&mut code, component);
        code.store(address);
        code.load(address).branch(IlOp::Brtrue, found);
        code.load_this();
        self.call_thrower(&mut code, "Engine.ThrowMissing", &[component_class]);

        code.place(found);
        code.load_this().load(address).op_with(IlOp::Stfld, known_address);
        code.load_this().native(host_epoch).op(IlOp::LdindI8).op_with(IlOp::Stfld, known_epoch);

        code.place(done);
        code.load(address).op(IlOp::Ret);
        self.define_instance_method("<Address>", flags::PRIVATE_METHOD, IlType::Native, None, code)
    }

    /// A field of the engine's struct is a property in C#.
    fn define_field_accessors(&mut self, field: &Field, address_method: MetadataToken) {
        let name = &field.name;
        let ty = CSharpType::of_field(field.layout.scalar().expect("STAGING"));
        let il_type = self.il_type(&ty);
        let code_that_loads_address = || {
            let mut code = IlCode::default();
            code.load_this().op_with(IlOp::Call, address_method).offset(field.offset);
            code
        };

        let mut code = code_that_loads_address();
        self.load_plain(&mut code, &ty);
        code.op(IlOp::Ret);
        let getter =
            self.define_instance_method(&format!("get_{name}"), flags::ACCESSOR, il_type.clone(), None, code);

        let mut setter = None;
        if !field.read_only {
            let mut code = code_that_loads_address();
            code.load_argument(1);
            self.store_plain(&mut code, &ty);
            code.op(IlOp::Ret);
            let value = Some(il_type.clone());
            setter = Some(self.define_instance_method(
                &format!("set_{name}"),
                flags::ACCESSOR,
                IlType::Void,
                value,
                code,
            ));
        }
        self.assembly.define_property(name, CallingConvention::Instance, &il_type, getter, setter);
    }

    /// The subclass of `ComponentSource` through which `GetComponent` finds and makes this component.
    pub(super) fn define_component_source(&mut self, component: &Component) {
        let base = self.core_type("Hosting.ComponentSource");
        let name = format!("{}$Source", component.name);
        self.assembly.define_type(self.namespace, &name, flags::INTERNAL_CLASS, Some(base));

        let mut locate = IlCode::default();
        locate.load_argument(1);
        self.call_locator(&mut locate, component);
        locate.op(IlOp::Ret);
        self.define_instance_method("Locate", flags::OVERRIDE, IlType::Native, Some(IlType::U64), locate);

        let component_class = IlType::Class(self.core_type("Component"));
        let constructor = self.assembly.refer_to_constructor(self.class_tokens[&component.name], &[]);
        let mut make = IlCode::default();
        make.op_with(IlOp::Newobj, constructor).op(IlOp::Ret);
        self.define_instance_method("Make", flags::OVERRIDE, component_class, None, make);
    }
}
