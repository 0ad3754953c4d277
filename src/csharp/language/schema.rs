//! Turns ScriptCore's description of a script's fields into the runtime's.

use super::CSharp;
use super::active_domain::ActiveDomain;
use crate::csharp::compile;
use crate::csharp::protocol::{AttributeDescription, ClassIndex, FieldDescription, ListFields};
use crate::runtime::{
    Api, Attribute, ClassInfo, Enum, Error, FieldInfo, LogLevel, Result, Schema, ScriptId, Services, Type,
    TypeNumber, Values,
};
use bumpalo::Bump;
use smallvec::SmallVec;
use std::sync::Arc;

/// An attribute that has no effect where it is, or whose arguments the engine's declaration refuses.
pub struct Misuse {
    class: String,
    member: String,
    cause: String,
}

impl CSharp {
    pub(super) fn schema(&self, script: ScriptId) -> Result<Schema> {
        let domain = self.domain()?;
        let mut misuses = Vec::new();
        let schema = domain.schema(script, |class_index| {
            let schema;
            (schema, misuses) = domain.describe_fields(&self.services, class_index)?;
            Ok(schema)
        })?;
        for misuse in misuses {
            self.services.log(LogLevel::Warning, &self.warning_of(script, &misuse));
        }
        Ok(schema)
    }

    fn warning_of(&self, script: ScriptId, Misuse { class, member, cause }: &Misuse) -> String {
        let files = self.files.borrow();
        let place = files.values().filter(|file| !compile::is_library(file)).find_map(|source| {
            compile::line_of_member(source, class, member).map(|line| (source.path.clone(), line))
        });
        let (file, line) = place.unwrap_or_else(|| (self.services.script(script).file, 0));
        Error::compile(format!("{class}.{member}: {cause}")).at(file, line, 0).to_string()
    }
}

impl ActiveDomain {
    pub fn describe_fields(
        &self,
        services: &Services,
        class_index: ClassIndex,
    ) -> Result<(Schema, Vec<Misuse>)> {
        let api = services.api();
        self.send_and_read(&ListFields { class_index }, |described| {
            let misuses = described.misuses.get().iter().map(|misuse| Misuse {
                class: misuse.class_name.get().into(),
                member: misuse.member.get().into(),
                cause: misuse.cause.get().into(),
            });
            let mut reader = SchemaReader { api: &api, misuses: misuses.collect() };

            let fields = reader.fields(described.fields.get());
            let classes = described.classes.get().iter().map(|class| ClassInfo {
                name: class.name.get().into(),
                fields: reader.fields(class.fields.get()),
            });
            (Schema { fields, classes: classes.collect() }, reader.misuses)
        })
    }
}

struct SchemaReader<'a> {
    api: &'a Api,
    misuses: Vec<Misuse>,
}

impl SchemaReader<'_> {
    fn fields(&mut self, fields: &[FieldDescription]) -> Vec<FieldInfo> {
        fields.iter().filter_map(|field| self.field(field)).collect()
    }

    /// Gives `None` for a field whose type the runtime does not know.
    fn field(&mut self, field: &FieldDescription) -> Option<FieldInfo> {
        Some(FieldInfo {
            name: field.name.get().into(),
            ty: type_of(field)?,
            default: Values::one(field.default),
            range: field.has_range.then_some((field.range_min, field.range_max)),
            tooltip: field.tooltip.get().into(),
            header: field.header.get().into(),
            attributes: self.attributes(field),
            element: self.fields(field.element.get()).pop().map(Box::new),
            key: self.fields(field.key.get()).pop().map(Box::new),
            class: field.is_record.then_some(field.record_index as usize),
        })
    }

    fn attributes(&mut self, field: &FieldDescription) -> Vec<Attribute> {
        let mut attributes = Vec::new();
        for described in field.attributes.get() {
            match self.attribute(described) {
                Ok(attribute) => attributes.push(attribute),
                Err(error) => self.misuses.push(Misuse {
                    class: field.class_name.get().into(),
                    member: field.name.get().into(),
                    cause: error.message.clone(),
                }),
            }
        }
        attributes
    }

    fn attribute(&self, described: &AttributeDescription) -> Result<Attribute> {
        let name = described.name.get();
        let undeclared = || Error::not_found(format!("the engine has declared no attribute '{name}'"));
        let declared = self.api.attribute(name).ok_or_else(undeclared)?;

        let arena = Bump::new();
        let mut exact = SmallVec::new();
        declared.conform_arguments(described.arguments.get(), &arena, &mut exact)?;
        let mut args = Values::default();
        args.extend(&exact);
        Ok(Attribute { name: name.into(), args })
    }
}

fn type_of(field: &FieldDescription) -> Option<Type> {
    let name = field.type_name.get();
    if field.type_number != 0 {
        let number = TypeNumber(field.type_number);
        return number.as_struct().map(Type::Struct).or_else(|| number.as_object().map(Type::Object));
    }
    if !field.is_enum {
        return Type::BUILT_IN.into_iter().find(|ty| ty.name() == name);
    }

    let members = field.enum_members.get().iter().map(|member| (member.name.get().into(), member.number));
    Some(Type::Enum(Arc::new(Enum {
        name: name.into(),
        members: members.collect(),
        is_flags: field.is_flags,
    })))
}
