//! Defines the struct that stands for an array inside a struct or a buffer.

use super::BindingsEmitter;
use super::memory::Destination;
use super::methods::Signature;
use crate::csharp::ecma::{CallingConvention, IlCode, IlOp, IlType, MetadataToken, NewProperty, flags};
use crate::csharp::generator::layouts::ARRAYS_NAMESPACE;
use crate::runtime::Layout;

struct FixedArray<'a> {
    token: MetadataToken,
    element: &'a Layout,
    element_type: IlType,
    length: i32,
}

impl BindingsEmitter<'_> {
    pub(super) fn define_fixed_array(&mut self, name: &str, layout: &Layout) {
        let Layout::Array(element, length) = layout else { unreachable!("a fixed array is an array") };
        let base = self.system_type("ValueType");
        let token = self.assembly.define_type(ARRAYS_NAMESPACE, name, flags::STRUCT, Some(base));
        self.assembly.set_size(token, layout.size());
        let first_byte = self.assembly.define_field("<Bytes>", flags::PRIVATE_FIELD, &IlType::U8, None);
        self.assembly.set_offset(first_byte, 0);

        let array =
            FixedArray { token, element, element_type: self.part_type(element), length: *length as i32 };
        let setter = self.define_indexer(&array);
        self.define_conversion_from_array(&array, setter);
        self.define_length(&array);
        self.define_enumerators(&array);
        self.define_value_methods(token, layout);
    }

    /// Adds a generic interface of `System.Collections.Generic` to the array, and gives it.
    fn add_list_interface(&mut self, array: &FixedArray, name: &str) -> MetadataToken {
        let name = format!("Collections.Generic.{name}");
        let interface = self.generic_system_class(&name, vec![array.element_type.clone()]);
        let interface = self.assembly.token_of(&interface);
        self.assembly.add_interface(array.token, interface);
        interface
    }

    /// Gives the setter.
    fn define_indexer(&mut self, array: &FixedArray) -> MetadataToken {
        const NAME: &str = "Item";
        let ty = &array.element_type;
        self.add_list_interface(array, "IReadOnlyList");

        let mut get = self.code_that_loads_element_address(array);
        self.load_part(&mut get, array.element);
        let signature = Signature::of_instance(ty).taking("index", &IlType::I32);
        let getter = self.define_inline("get_Item", flags::ACCESSOR | flags::IMPLEMENTS, signature, get);

        let mut set = self.code_that_loads_element_address(array);
        set.load_argument(2);
        self.store_part(&mut set, array.element, Destination::Script);
        let signature =
            Signature::of_instance(&IlType::Void).taking("index", &IlType::I32).taking("value", ty);
        let setter = self.define_inline("set_Item", flags::ACCESSOR, signature, set);

        let property = self.assembly.define_property(NewProperty {
            name: NAME,
            convention: CallingConvention::Instance,
            ty,
            indices: &[IlType::I32],
            getter,
            setter: Some(setter),
        });
        self.mark_if_entity(property, array.element);
        let default_member = self.system_type("Reflection.DefaultMemberAttribute");
        let default_member = self.assembly.refer_to_constructor(default_member, &[IlType::String]);
        self.assembly.add_attribute(array.token, default_member, Some(NAME));
        setter
    }

    fn code_that_loads_element_address(&mut self, array: &FixedArray) -> IlCode {
        let mut code = IlCode::default();
        code.load_this().load_argument(1).int(array.length);
        self.call_core(&mut code, "Parts.CheckIndex", &IlType::I32, &[IlType::I32, IlType::I32]);
        code.int(array.element.size() as i32).op(IlOp::Mul).op(IlOp::Add);
        code
    }

    fn define_conversion_from_array(&mut self, array: &FixedArray, setter: MetadataToken) {
        let ty = IlType::Struct(array.token);
        let element = self.boxed_type(&array.element_type);
        let any_array = self.system_class("Array");

        let mut code = IlCode::default();
        let result = code.new_local(ty.clone());
        let index = code.new_local(IlType::I32);
        code.load_argument(0).int(array.length);
        self.call_core(&mut code, "Parts.CheckLength", &IlType::Void, &[any_array, IlType::I32]);
        code.load_address_of(result).op_with(IlOp::Initobj, array.token);
        code.count(index, 1, array.length as usize, |code| {
            code.load_address_of(result).load(index);
            code.load_argument(0).load(index).op_with(IlOp::Ldelem, element).op_with(IlOp::Call, setter);
        });
        code.load(result);

        let items = IlType::Array(Box::new(array.element_type.clone()));
        self.define_method(
            "op_Implicit",
            flags::ACCESSOR,
            Signature::of_static(&ty).taking("items", &items),
            code,
        );
    }

    fn define_length(&mut self, array: &FixedArray) {
        let code_that_loads_length = || {
            let mut code = IlCode::default();
            code.int(array.length);
            code
        };
        self.define_accessors(
            "Length",
            CallingConvention::Instance,
            &IlType::I32,
            code_that_loads_length(),
            None,
        );
        let collection = self.add_list_interface(array, "IReadOnlyCollection");
        self.implement(array, collection, "get_Count", [&IlType::I32; 2], code_that_loads_length());
    }

    /// `foreach` uses the first, which is a struct and so makes no garbage.
    fn define_enumerators(&mut self, array: &FixedArray) {
        const NAME: &str = "GetEnumerator";
        let open = IlType::Struct(self.core_type("ElementEnumerator`2"));
        let enumerator =
            IlType::Generic(Box::new(open), vec![IlType::Struct(array.token), array.element_type.clone()]);
        let enumerator_token = self.assembly.token_of(&enumerator);
        let constructor = self.assembly.refer_to_constructor(enumerator_token, &[IlType::Parameter(0)]);

        let mut code = IlCode::default();
        code.load_this().op_with(IlOp::Ldobj, array.token).op_with(IlOp::Newobj, constructor);
        let unboxed =
            self.define_inline(NAME, flags::PUBLIC_METHOD, Signature::of_instance(&enumerator), code);
        let code_that_boxes_it = || {
            let mut code = IlCode::default();
            code.load_this().op_with(IlOp::Call, unboxed).op_with(IlOp::Box, enumerator_token);
            code
        };

        let sequence = self.add_list_interface(array, "IEnumerable");
        let [declared, given] = [IlType::Parameter(0), array.element_type.clone()]
            .map(|item| self.generic_system_class("Collections.Generic.IEnumerator", vec![item]));
        self.implement(array, sequence, NAME, [&declared, &given], code_that_boxes_it());

        let untyped_sequence = self.system_type("Collections.IEnumerable");
        self.assembly.add_interface(array.token, untyped_sequence);
        let untyped = self.system_class("Collections.IEnumerator");
        self.implement(array, untyped_sequence, NAME, [&untyped; 2], code_that_boxes_it());
    }

    /// Implements a method that takes nothing, and keeps it private. Its result is first as the interface has it.
    fn implement(
        &mut self,
        array: &FixedArray,
        interface: MetadataToken,
        name: &str,
        results: [&IlType; 2],
        code: IlCode,
    ) {
        let [declared, given] = results;
        let declared =
            self.assembly.refer_to_method(interface, name, CallingConvention::Instance, declared, &[]);
        let flags = flags::PRIVATE_METHOD | flags::IMPLEMENTS;
        let method = self.define_method(&format!("<{name}>"), flags, Signature::of_instance(given), code);
        self.assembly.add_implementation(array.token, method, declared);
    }
}
