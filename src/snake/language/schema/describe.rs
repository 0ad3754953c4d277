//! A script's fields as an inspector gets them.

use super::annotated::attribute;
use super::{conform, in_detail};
use crate::runtime::{ClassInfo, FieldInfo, Result, Schema, Values};
use crate::snake::bytecode::AnnotationMeaning;
use crate::snake::language::fields::refusal;
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::boundary::export_for_engine;
use crate::snake::vm::loader::literal_value;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{FieldSchema, GlobalVariable, Script};

/// The listed fields. This runs no code, so a default that would need that shows as nil.
pub fn describe(vm: &Vm, script: &Script) -> Result<Schema> {
    let mut describer = Describer { vm, owner: Owner::Shared(script.id), classes: Vec::new() };
    let mut fields = Vec::new();
    for variable in script.current().variables.iter().filter(|variable| variable.global.is_listed()) {
        fields
            .push(describer.variable(variable).map_err(|fault| refusal(vm, &variable.global.name, *fault))?);
    }
    Ok(Schema { fields, classes: describer.classes })
}

struct Describer<'a> {
    vm: &'a Vm,
    owner: Owner,
    classes: Vec<ClassInfo>,
}

impl Describer<'_> {
    fn variable(&mut self, variable: &GlobalVariable) -> VmResult<FieldInfo> {
        let api = self.vm.services.api();
        let annotations = &variable.global.annotations;
        let mut info = self.field(&variable.global.name, &in_detail(&api, variable))?;
        info.range = annotations.range;
        info.tooltip = annotations.tooltip.clone().unwrap_or_default();
        for annotation in &annotations.others {
            match annotation.meaning() {
                Ok(AnnotationMeaning::Header(title)) => info.header = title.to_owned(),
                Ok(AnnotationMeaning::Attribute) => {
                    info.attributes.push(attribute(&api, annotation).map_err(Fault::script)?);
                }
                _ => {}
            }
        }
        Ok(info)
    }

    fn field(&mut self, name: &str, schema: &FieldSchema) -> VmResult<FieldInfo> {
        let mut info = FieldInfo {
            default: self.default_of(schema)?,
            range: schema.range,
            tooltip: schema.tooltip.clone(),
            key: schema.key.clone().map(|ty| Box::new(FieldInfo::new("", ty))),
            ..FieldInfo::new(name, schema.ty.clone())
        };
        if let Some(element) = &schema.element {
            info.element = Some(Box::new(self.field("", element)?));
        }
        if !schema.members.is_empty() {
            let fields = schema.members.iter().map(|(name, member)| self.field(name, member));
            let class = ClassInfo { name: String::new(), fields: fields.collect::<VmResult<_>>()? };
            info.class = Some(self.classes.len());
            self.classes.push(class);
        }
        Ok(info)
    }

    fn default_of(&self, schema: &FieldSchema) -> VmResult<Values> {
        let Describer { vm, owner, .. } = *self;
        // SAFETY: each default is exported before the next is made.
        let value = unsafe { vm.with_room(owner, || literal_value(&vm.memory, &schema.sample)) }?;

        let mut default = Values::default();
        default.push_with(|arena| -> VmResult<_> {
            let exported = export_for_engine(vm, owner, value, arena)?;
            Ok(conform(schema, exported, arena).unwrap_or(exported))
        })?;
        Ok(default)
    }
}
