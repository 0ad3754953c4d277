//! A script's fields in the form that an inspector reads.

use super::arguments::{c_string, required, text};
use super::declare::plait_enum_member;
use super::entry::{plait_runtime, run};
use super::errors::plait_status;
use super::values::{plait_type_id, plait_value};
use crate::runtime::{FieldInfo, Layout, Schema, StructType, Type, Value};
use bumpalo::Bump;
use std::ffi::{c_char, c_void};

/// One use of an attribute from `plait_bind_attribute`.
#[repr(C)]
pub struct plait_attribute {
    /// As it was declared.
    pub name: *const c_char,
    /// `count` values of the declared types, with defaults filled in.
    pub args: *const plait_value,
    /// How many there are.
    pub count: usize,
}

/// A script's public field, or a part of one. Only Plait allocates one, and later releases may add fields at the end.
#[repr(C)]
pub struct plait_field_info {
    /// As `plait_get_field` takes it; "" for an `element` or a `key`.
    pub name: *const c_char,
    /// As a declaration spells it: "float", "entity", "list", "any" and so on, or the name of an enum, a struct or a
    /// class of the engine. An object of a script's own class is a "map".
    pub r#type: *const c_char,
    /// What a new instance or a new object has, where that is known.
    pub default_value: plait_value,
    /// The script's description of it, or "".
    pub tooltip: *const c_char,
    /// Whether `minimum` and `maximum` are set. They are a hint for a slider; Plait does not enforce them.
    pub has_range: bool,
    /// The low end of the range.
    pub minimum: f64,
    /// The high end of the range.
    pub maximum: f64,
    /// For an enum, whose values are ints: `member_count` members.
    pub members: *const plait_enum_member,
    /// 0 for any other type.
    pub member_count: usize,
    /// Whether the enum's members may be combined.
    pub is_flags: bool,
    /// The title of a section that begins with this field, or "".
    pub header: *const c_char,
    /// `attribute_count` attributes of the engine's own.
    pub attributes: *const plait_attribute,
    /// How many there are.
    pub attribute_count: usize,
    /// What a list's items or a map's values are, even while it has none; NULL if that is unknown.
    pub element: *const plait_field_info,
    /// The same for a map's keys.
    pub key: *const plait_field_info,
    /// For an object or a struct: the name of its class, or "".
    pub class_name: *const c_char,
    /// For an object or a struct: `field_count` fields. Those of a class that contains itself lead back here, so follow
    /// them only as deep as the values go.
    pub fields: *const *const plait_field_info,
    /// 0 for any other type.
    pub field_count: usize,
    /// For a struct or a class of the engine: its id. Otherwise 0.
    pub type_id: plait_type_id,
}

/// Gets a field, which lives with all that it points to until the function returns.
pub type plait_field_visitor =
    Option<unsafe extern "C" fn(field: *const plait_field_info, user: *mut c_void)>;

/// Turns a schema into C structs, all of which are in one arena.
struct SchemaWriter<'a> {
    arena: &'a Bump,
    schema: &'a Schema,
    /// The `fields` of each class. They exist before any is filled in, since classes may refer to each other.
    fields_by_class: Vec<*mut *const plait_field_info>,
}

impl<'a> SchemaWriter<'a> {
    fn new(arena: &'a Bump, schema: &'a Schema) -> Self {
        let blank =
            |count| arena.alloc_slice_fill_copy(count, std::ptr::null::<plait_field_info>()).as_mut_ptr();
        let fields_by_class = schema.classes.iter().map(|class| blank(class.fields.len())).collect();
        let writer = Self { arena, schema, fields_by_class };

        for (class, places) in schema.classes.iter().zip(&writer.fields_by_class) {
            for (index, field) in class.fields.iter().enumerate() {
                // SAFETY: there is a place for each of the class's fields.
                unsafe { places.add(index).write(writer.field(field)) };
            }
        }
        writer
    }

    fn text(&self, text: &str) -> *const c_char {
        self.arena.alloc_slice_copy(c_string(text).as_bytes_with_nul()).as_ptr().cast()
    }

    fn value(&self, value: Value) -> plait_value {
        value.copy_into(self.arena).into()
    }

    fn part(&self, part: Option<&FieldInfo>) -> *const plait_field_info {
        part.map_or(std::ptr::null(), |part| self.field(part))
    }

    fn field(&self, field: &FieldInfo) -> *const plait_field_info {
        let declared_enum = if let Type::Enum(declared) = &field.ty { Some(declared) } else { None };
        let members = declared_enum.map_or(&[][..], |declared| &declared.members);
        let members =
            members.iter().map(|(name, value)| plait_enum_member { name: self.text(name), value: *value });
        let members = self.arena.alloc_slice_fill_iter(members);

        let attributes = self.arena.alloc_slice_fill_iter(field.attributes.iter().map(|attribute| {
            let args = self
                .arena
                .alloc_slice_fill_iter(attribute.args.as_slice().iter().map(|arg| self.value(*arg)));
            plait_attribute { name: self.text(&attribute.name), args: args.as_ptr(), count: args.len() }
        }));

        let declared_element = match &field.ty {
            Type::ListOf(element) => Some(FieldInfo::new("", Type::clone(element))),
            _ => None,
        };
        let (class_name, fields, field_count) = self.members_of(field);
        let (minimum, maximum) = field.range.unwrap_or_default();
        self.arena.alloc(plait_field_info {
            name: self.text(&field.name),
            r#type: self.text(field.ty.name()),
            default_value: self.value(field.default.first()),
            tooltip: self.text(&field.tooltip),
            has_range: field.range.is_some(),
            minimum,
            maximum,
            members: members.as_ptr(),
            member_count: members.len(),
            is_flags: declared_enum.is_some_and(|declared| declared.is_flags),
            header: self.text(&field.header),
            attributes: attributes.as_ptr(),
            attribute_count: attributes.len(),
            element: self.part(field.element.as_deref().or(declared_element.as_ref())),
            key: self.part(field.key.as_deref()),
            class_name: self.text(class_name),
            fields,
            field_count,
            type_id: match field.ty {
                Type::Struct(declared) => declared.number.0,
                Type::Object(declared) => declared.number.0,
                _ => 0,
            },
        })
    }

    /// The name of an object's class or of a struct, with its fields and their count.
    fn members_of(&self, field: &FieldInfo) -> (&'a str, *const *const plait_field_info, usize) {
        if let Type::Struct(declared) = field.ty {
            let fields = self.struct_fields(declared);
            return (&declared.name, fields.as_ptr(), fields.len());
        }
        let Some(index) = field.class else { return ("", std::ptr::null(), 0) };
        let class = &self.schema.classes[index];
        (&class.name, self.fields_by_class[index], class.fields.len())
    }

    fn struct_fields(&self, declared: &StructType) -> &'a [*const plait_field_info] {
        let describe =
            |name: &str, layout: &Layout| self.field(&FieldInfo::new(name, Type::of_layout(layout)));
        self.arena
            .alloc_slice_fill_iter(declared.fields.iter().map(|field| describe(&field.name, &field.layout)))
    }
}

/// Visits a script's public fields, but for those that it hides. No callback runs and nothing is attached, though the
/// code that gives the defaults may run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_list_fields(
    runtime: *mut plait_runtime,
    script: *const c_char,
    visit: plait_field_visitor,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run(runtime, |rt| {
            let visit = required(visit, "the visitor")?;
            let schema = rt.fields(rt.find_script(text(script, "the script's name")?)?)?;
            let arena = Bump::new();
            let writer = SchemaWriter::new(&arena, &schema);
            for field in &schema.fields {
                visit(writer.field(field), user);
            }
            Ok(())
        })
    }
}
