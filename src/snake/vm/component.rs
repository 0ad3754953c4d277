//! Components. A component value is only a kind and an entity, so it can be kept for ever: the address
//! is asked for at each use.

use super::Vm;
use super::border::{export_plain, import_plain};
use super::code::{COMPONENT_KIND, Instruction, flag};
use super::fault::{Fault, Outcome, fail};
use super::instance::Owner;
use super::step::Arguments;
use super::string::Str;
use super::value::{Value, tag};
use crate::runtime::{Component, Item, Member};
use crate::support::suggestion;
use std::cell::Ref;

fn member(component: &Component, name: Str) -> Outcome<Member> {
    component.member(name.text()).ok_or_else(|| {
        let hint = suggestion(name.text(), component.member_names());
        Fault::script(format!("{} has no member '{}'{hint}", component.name, name.text()))
    })
}

/// A property or a method is used only on an entity that still has the component.
fn check_present(component: &Component, entity: u64) -> Outcome<()> {
    component.locate(entity).map(drop).ok_or_else(|| component.missing(entity).into())
}

fn remember(instruction: Option<&Instruction>, container: Value, member: Member) {
    match (instruction, member) {
        (Some(instruction), Member::Field(field)) => {
            // SAFETY: the step names this member, and the key is no shape.
            unsafe { instruction.remember(COMPONENT_KIND | container.aux(), field as u32) }
        }
        (Some(instruction), _) => instruction.raise(flag::IRREGULAR),
        (None, _) => {}
    }
}

impl Vm {
    #[inline(always)]
    fn component(&self, kind: u32) -> Ref<'_, Component> {
        Ref::map(self.api.borrow(), |api| &*api.components[kind as usize])
    }

    pub(super) fn component_name(&self, kind: u32) -> String {
        self.component(kind).name.clone()
    }

    pub(super) fn get_component(&self, entity: u64, name: &str) -> Outcome<Value> {
        let api = self.api.borrow();
        let Some(Item::Component(kind)) = api.item(name) else {
            let hint = suggestion(name, api.components.iter().map(|component| component.name.as_str()));
            fail!("the engine has no component named '{name}'{hint}");
        };
        Ok(api.components[kind].locate(entity).map_or(Value::NULL, |_| Value::component(kind as u32, entity)))
    }

    /// The component and the field that the instruction used last time, if the container is of that kind.
    #[inline(always)]
    fn cached_field(
        &self,
        instruction: &Instruction,
        container: Value,
    ) -> Option<(Ref<'_, Component>, usize)> {
        let hit = container.is(tag::COMPONENT) && instruction.cache.get() == COMPONENT_KIND | container.aux();
        hit.then(|| (self.component(container.aux()), instruction.c.get() as usize))
    }

    #[inline(always)]
    pub(super) fn read_cached_component(&self, instruction: &Instruction, container: Value) -> Option<Value> {
        let (component, field) = self.cached_field(instruction, container)?;
        import_plain(component.read(container.bits(), field).ok()?)
    }

    #[inline(always)]
    pub(super) fn write_cached_component(
        &self,
        instruction: &Instruction,
        container: Value,
        value: Value,
    ) -> bool {
        let cached = self.cached_field(instruction, container).zip(export_plain(&value));
        cached.is_some_and(|((component, field), value)| {
            component.write(container.bits(), field, value).is_ok()
        })
    }

    pub(super) fn read_component(
        &self,
        owner: Owner,
        instruction: Option<&Instruction>,
        container: Value,
        name: Str,
    ) -> Outcome<Value> {
        let (component, entity) = (self.component(container.aux()), container.bits());
        let member = member(&component, name)?;
        remember(instruction, container, member);
        match member {
            Member::Field(field) => self.import(owner, component.read(entity, field)?),
            Member::Property(property) => {
                check_present(&component, entity)?;
                self.call_declared(owner, &component.properties[property].get, &[Value::entity(entity)])
            }
            Member::Method(_) => fail!("{}.{} is a method; call it", component.name, name.text()),
        }
    }

    pub(super) fn write_component(
        &self,
        owner: Owner,
        instruction: Option<&Instruction>,
        container: Value,
        name: Str,
        value: Value,
    ) -> Outcome<()> {
        let (component, entity) = (self.component(container.aux()), container.bits());
        let member = member(&component, name)?;
        remember(instruction, container, member);
        match member {
            Member::Field(field) => {
                self.with_exported(owner, &[value], |value| Ok(component.write(entity, field, value[0])?))
            }
            Member::Property(property) if let Some(set) = &component.properties[property].set => {
                check_present(&component, entity)?;
                self.call_declared(owner, set, &[Value::entity(entity), value]).map(drop)
            }
            _ => fail!("{}.{} is read-only", component.name, name.text()),
        }
    }

    pub(super) fn call_component(
        &self,
        owner: Owner,
        object: Value,
        name: Str,
        arguments: &[Value],
    ) -> Outcome<Value> {
        let (component, entity) = (self.component(object.aux()), object.bits());
        let Member::Method(method) = member(&component, name)? else {
            fail!("{}.{} is not a method", component.name, name.text());
        };
        check_present(&component, entity)?;
        let arguments: Arguments = [Value::entity(entity)].iter().chain(arguments).copied().collect();
        self.call_declared(owner, &component.methods[method], &arguments)
    }
}
