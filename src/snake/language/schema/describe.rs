//! A script's fields as an inspector gets them.

use super::annotated::attribute;
use super::{conform, in_detail};
use crate::runtime::{ClassInfo, FieldInfo, Result, Schema, Type, Values};
use crate::snake::bytecode::{AnnotationMeaning, Global};
use crate::snake::language::fields::refusal;
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::boundary::export_for_engine;
use crate::snake::vm::code::FieldSchema;
use crate::snake::vm::loader::literal_value;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Script;

/// The listed fields. This runs no code, so a default that would need that shows as nil.
pub fn describe(vm: &Vm, script: &Script) -> Result<Schema> {
    let mut describer =
        Describer { vm, owner: Owner::Shared(script.id), classes: Vec::new(), named: Vec::new() };
    let api = vm.services.api();
    let mut fields = Vec::new();
    for variable in script.current().variables.iter().filter(|variable| variable.global.is_listed()) {
        fields.push(describer.declared(&variable.global, &in_detail(&api, variable))?);
    }

    let mut next = 0;
    while let Some(&(class, index)) = describer.named.get(next) {
        describer.classes[index].fields = describer.fields_of(class)?;
        next += 1;
    }
    Ok(Schema { fields, classes: describer.classes })
}

struct Describer<'a> {
    vm: &'a Vm,
    owner: Owner,
    classes: Vec<ClassInfo>,
    /// Each of the scripts' classes that has been met: its place in the VM's table, and its index in `classes`.
    named: Vec<(u32, usize)>,
}

impl Describer<'_> {
    /// Those of the bases come first.
    fn fields_of(&mut self, class: u32) -> Result<Vec<FieldInfo>> {
        let vm = self.vm;
        let lineage =
            vm.classes.lineage_of(&vm.classes.at(class)).map_err(|fault| fault.into_error(&vm.services))?;
        let fields = lineage.iter().rev().flat_map(|(_, definition)| &definition.fields);
        let unknown = FieldSchema::new(Type::Any);
        let listed = fields.filter(|field| field.declaration.is_listed());
        listed
            .map(|field| self.declared(&field.declaration, field.schema.as_deref().unwrap_or(&unknown)))
            .collect()
    }

    /// The index of a class, whose fields are filled in later.
    fn index_of(&mut self, class: u32) -> usize {
        if let Some(&(_, index)) = self.named.iter().find(|(other, _)| *other == class) {
            return index;
        }
        self.named.push((class, self.classes.len()));
        self.classes
            .push(ClassInfo { name: self.vm.classes.at(class).key.name.to_string(), fields: Vec::new() });
        self.classes.len() - 1
    }

    /// For a top-level variable, or a field of a class.
    fn declared(&mut self, variable: &Global, schema: &FieldSchema) -> Result<FieldInfo> {
        self.annotated(variable, schema).map_err(|fault| refusal(self.vm, &variable.name, *fault))
    }

    fn annotated(&mut self, variable: &Global, schema: &FieldSchema) -> VmResult<FieldInfo> {
        let api = self.vm.services.api();
        let annotations = &variable.annotations;
        let mut info = self.field(&variable.name, schema)?;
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
            class: schema.class.map(|class| self.index_of(class)),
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
