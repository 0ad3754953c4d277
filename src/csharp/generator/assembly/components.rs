//! Defines the members of components, whose fields read and write the engine's memory in place.

use super::BindingsEmitter;
use super::host_calls::Receiver;
use super::memory::Destination;
use super::methods::Signature;
use super::snippets::NativeBehaviour;
use crate::csharp::ecma::{CallingConvention, IlCode, IlOp, IlType, MetadataToken, flags};
use crate::csharp::generator::layouts::holds_entity;
use crate::csharp::generator::types::CSharpType;
use crate::csharp::interop::layout_name;
use crate::runtime::{Component, Field, Layout};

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

    pub(super) fn define_component_members(&mut self, component: &Component) {
        let address_method = self.define_address_method(component);
        for field in &component.fields {
            match field.layout {
                Layout::Array(..) => self.define_array_view(component, field),
                _ => self.define_field_accessors(field, address_method),
            }
        }
        self.define_instance_members(Receiver::Component, &component.properties, &component.methods);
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
        code.load(address);
        self.define_inline("<Address>", flags::PRIVATE_METHOD, Signature::of_instance(&IlType::Native), code)
    }

    /// A field of the engine's struct is a property in C#.
    fn define_field_accessors(&mut self, field: &Field, address_method: MetadataToken) {
        let code_that_loads_address = || {
            let mut code = IlCode::default();
            code.load_this().op_with(IlOp::Call, address_method).offset(field.offset);
            code
        };

        let mut get = code_that_loads_address();
        self.load_part(&mut get, &field.layout);
        if holds_entity(&field.layout) {
            self.id_to_entity(&mut get);
        }

        let set = (!field.read_only).then(|| {
            let mut set = code_that_loads_address();
            set.load_argument(1);
            if holds_entity(&field.layout) {
                self.entity_to_id(&mut set);
            }
            self.store_part(&mut set, &field.layout, Destination::Engine);
            set
        });
        let ty = self.il_type(&CSharpType::of_field(&field.layout));
        self.define_accessors(&field.name, CallingConvention::Instance, &ty, get, set);
    }

    /// An array is an `EngineArray`, which the component makes when it is first asked for.
    fn define_array_view(&mut self, component: &Component, field: &Field) {
        let ty = self.il_type(&CSharpType::of_field(&field.layout));
        let made =
            self.assembly.define_field(&format!("<{}>View", field.name), flags::CACHE_FIELD, &ty, None);

        let mut code = IlCode::default();
        let done = code.new_label();
        code.load_this().op_with(IlOp::Ldfld, made).branch(IlOp::Brtrue, done);
        code.load_this();
        self.make_view(&mut code, component, field, &field.layout);
        code.op_with(IlOp::Stfld, made).place(done);
        code.load_this().op_with(IlOp::Ldfld, made);
        self.define_accessors(&field.name, CallingConvention::Instance, &ty, code, None);
    }

    /// Loads a view of a whole field, whose elements are those of `array`. That is the field, or an array inside it.
    fn make_view(&mut self, code: &mut IlCode, component: &Component, field: &Field, array: &Layout) {
        let Layout::Array(element, _) = array else { unreachable!("only an array has a view") };
        let (class, item, parameters) = if let Layout::Array(_, row_length) = **element {
            self.make_view(code, component, field, element);
            code.int(row_length as i32);
            let item = CSharpType::of_field(element).type_arguments()[0].clone();
            let items = self.generic_core_class("EngineArray", vec![IlType::Parameter(0)]);
            ("Hosting.ComponentRows", item, vec![items, IlType::I32])
        } else {
            code.load_this();
            self.assembly.load_string(code, &format!("{}.{}", component.name, field.name));
            self.new_elements(code, &layout_name(element));
            code.int(field.offset as i32)
                .int((field.layout.size() / element.size()) as i32)
                .int(field.read_only.into());
            let owner = IlType::Class(self.core_type("Component"));
            let elements = self.generic_core_class("Hosting.Elements", vec![IlType::Parameter(0)]);
            let parameters = vec![owner, IlType::String, elements, IlType::I32, IlType::I32, IlType::Bool];
            ("Hosting.ComponentArray", CSharpType::of_part(element), parameters)
        };

        let item = self.il_type(&item);
        let class = self.generic_core_class(class, vec![item]);
        let class = self.assembly.token_of(&class);
        code.op_with(IlOp::Newobj, self.assembly.refer_to_constructor(class, &parameters));
    }

    /// The subclass of `ComponentSource` through which `GetComponent` and queries find and make this component.
    pub(super) fn define_component_source(&mut self, index: usize, component: &Component) {
        let base = self.core_type("Hosting.ComponentSource");
        let name = format!("{}$Source", component.name);
        self.assembly.define_type(self.namespace, &name, flags::INTERNAL_CLASS, Some(base));

        let mut locate = IlCode::default();
        locate.load_argument(1);
        self.call_locator(&mut locate, component);
        let signature = Signature::of_instance(&IlType::Native).taking("entity", &IlType::U64);
        self.define_inline("Locate", flags::OVERRIDE, signature, locate);

        let component_class = IlType::Class(self.core_type("Component"));
        let constructor = self.assembly.refer_to_constructor(self.class_tokens[&component.name], &[]);
        let mut make = IlCode::default();
        make.op_with(IlOp::Newobj, constructor);
        self.define_inline("Make", flags::OVERRIDE, Signature::of_instance(&component_class), make);

        let mut give_index = IlCode::default();
        give_index.int(index as i32);
        self.define_inline("Index", flags::OVERRIDE, Signature::of_instance(&IlType::I32), give_index);
    }
}
