//! The members of what is the engine's: the fields, properties and methods of components and objects, and static
//! properties.

use super::component::{declaration, field_place};
use super::host::call_with;
use super::parts::Place;
use crate::runtime::{HostFunction, Member, ObjectType, Property};
use crate::snake::bytecode::PROPERTY_MEMBER;
use crate::snake::vm::base::{Fault, Owner, VmResult, fail};
use crate::snake::vm::code::{HostImport, Receiver, VmInstruction};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Str, VmValue, tag};
use crate::support::suggestion;
use std::rc::Rc;
use std::sync::Arc;

/// One use of a member.
#[derive(Clone, Copy)]
pub struct MemberUse<'a> {
    /// It has one of the types in `tag::ENGINE`.
    pub container: VmValue,
    pub name: Str,
    /// `None` where the name was computed, so that there is nothing to cache.
    pub instruction: Option<&'a VmInstruction>,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Read,
    Write,
    /// With the number of arguments that the script passes.
    Call(usize),
}

/// What a use comes to.
enum Target {
    /// With its index in the component.
    Field(usize),
    Accessor(Rc<HostImport>),
}

impl MemberUse<'_> {
    pub fn read(self, vm: &Vm, owner: Owner) -> VmResult<VmValue> {
        match self.target(vm, Action::Read)? {
            Target::Field(field) => {
                field_place(&declaration(vm, self.container.aux()), self.container.bits(), field, false)?
                    .read(vm, owner)
            }
            Target::Accessor(getter) => self.call_accessor(vm, owner, &getter, 0, |_| VmValue::NULL),
        }
    }

    /// Something must keep the value alive.
    pub fn write(self, vm: &Vm, owner: Owner, value: VmValue) -> VmResult<()> {
        match self.target(vm, Action::Write)? {
            Target::Field(field) => {
                let component = declaration(vm, self.container.aux());
                let name = || format!("{}.{}", component.name, self.name.text());
                field_place(&component, self.container.bits(), field, true)?.write(vm, owner, value, name)
            }
            Target::Accessor(setter) => self.call_accessor(vm, owner, &setter, 1, |_| value).map(drop),
        }
    }

    /// `argument` gives each of the `count` that the script passes.
    #[inline]
    pub fn call(
        self,
        vm: &Vm,
        owner: Owner,
        count: usize,
        argument: impl Fn(usize) -> VmValue,
    ) -> VmResult<VmValue> {
        match self.target(vm, Action::Call(count))? {
            Target::Accessor(method) => self.call_accessor(vm, owner, &method, count, argument),
            Target::Field(_) => unreachable!("a field is refused as a method"),
        }
    }

    /// If the member is a component's field, lets `write` write to its parts, and gives true.
    pub fn write_in_field(self, vm: &Vm, write: impl FnOnce(Place) -> VmResult<()>) -> VmResult<bool> {
        if !self.container.is(tag::COMPONENT) {
            return Ok(false);
        }
        let component = declaration(vm, self.container.aux());
        let Some(Member::Field(field)) = component.member(self.name.text()) else { return Ok(false) };
        write(field_place(&component, self.container.bits(), field, true)?).map(|()| true)
    }

    /// The engine's function gets the entity or the object before the script's arguments.
    #[inline(always)]
    fn call_accessor(
        self,
        vm: &Vm,
        owner: Owner,
        accessor: &HostImport,
        count: usize,
        argument: impl Fn(usize) -> VmValue,
    ) -> VmResult<VmValue> {
        let receiver = match self.container.tag() {
            tag::COMPONENT => {
                let (component, entity) = (declaration(vm, self.container.aux()), self.container.bits());
                component.locate(entity).ok_or_else(|| component.missing(entity))?;
                Some(VmValue::entity(entity))
            }
            tag::OBJECT => Some(self.container),
            _ => None,
        };
        let hidden = usize::from(receiver.is_some());
        call_with(vm, owner, accessor, hidden + count, |index| match receiver {
            Some(receiver) if index == 0 => receiver,
            _ => argument(index - hidden),
        })
    }

    /// `None` for a static property.
    #[inline(always)]
    fn receiver(self) -> Option<Receiver> {
        match self.container.as_engine_object() {
            Some(object) => Some(Receiver::Object(object.id().type_number())),
            None => self.container.is(tag::COMPONENT).then(|| Receiver::Component(self.container.aux())),
        }
    }

    #[inline(always)]
    fn target(self, vm: &Vm, action: Action) -> VmResult<Target> {
        if let Some((instruction, receiver)) = self.instruction.zip(self.receiver()) {
            if let Some(accessor) = instruction.cached_accessor(receiver).and_then(|at| vm.accessors.get(at))
            {
                return Ok(Target::Accessor(accessor));
            }
            if let Receiver::Component(kind) = receiver
                && let Some(field) = instruction.cached_component_field(kind)
            {
                return Ok(Target::Field(field));
            }
        }
        self.look_up(vm, action)
    }

    #[inline(never)]
    fn look_up(self, vm: &Vm, action: Action) -> VmResult<Target> {
        if let Some(object) = self.container.as_engine_object() {
            return self.look_up_in_class(vm, object.ty(), action);
        }
        if self.container.is(tag::COMPONENT) {
            return self.look_up_in_component(vm, action);
        }

        let api = vm.api.borrow();
        let property = &api.properties[self.container.bits() as usize];
        match (action, &property.set) {
            _ if self.name.text() != PROPERTY_MEMBER => Err(self.unknown(&property.name, [PROPERTY_MEMBER])),
            (Action::Read, _) => Ok(self.accessor(vm, &property.get, 0)),
            (Action::Write, Some(setter)) => Ok(self.accessor(vm, setter, 1)),
            (Action::Write, None) => fail!("{} is read-only", property.name),
            (Action::Call(_), _) => fail!("{} is not a method", property.name),
        }
    }

    fn look_up_in_component(self, vm: &Vm, action: Action) -> VmResult<Target> {
        let component = declaration(vm, self.container.aux());
        match component.member(self.name.text()) {
            None => Err(self.unknown(&component.name, component.member_names())),
            Some(Member::Field(field)) if !matches!(action, Action::Call(_)) => {
                if let Some(instruction) = self.instruction {
                    // SAFETY: the instruction names this member.
                    unsafe { instruction.cache_component_field(self.container.aux(), field) };
                }
                Ok(Target::Field(field))
            }
            Some(member) => {
                self.choose(vm, &component.name, (&component.properties, &component.methods), member, action)
            }
        }
    }

    fn look_up_in_class(self, vm: &Vm, ty: &'static ObjectType, action: Action) -> VmResult<Target> {
        let api = vm.api.borrow();
        match api.object_member(ty, self.name.text()) {
            Some((class, member)) => {
                self.choose(vm, &ty.name, (&class.properties, &class.methods), member, action)
            }
            None => Err(self.unknown(&ty.name, api.lineage(ty).flat_map(|class| class.member_names()))),
        }
    }

    /// The function that does this to a member of `whole`.
    fn choose(
        self,
        vm: &Vm,
        whole: &str,
        (properties, methods): (&[Property], &[Arc<HostFunction>]),
        member: Member,
        action: Action,
    ) -> VmResult<Target> {
        let name = self.name.text();
        match (action, member) {
            (Action::Read, Member::Property(index)) => Ok(self.accessor(vm, &properties[index].get, 1)),
            (Action::Read, _) => fail!("{whole}.{name} is a method; call it"),
            (Action::Write, Member::Property(index)) if let Some(setter) = &properties[index].set => {
                Ok(self.accessor(vm, setter, 2))
            }
            (Action::Write, _) => fail!("{whole}.{name} is read-only"),
            (Action::Call(count), Member::Method(index)) => Ok(self.accessor(vm, &methods[index], 1 + count)),
            (Action::Call(_), _) => fail!("{whole}.{name} is not a method"),
        }
    }

    /// `arguments` counts the entity or the object too.
    fn accessor(self, vm: &Vm, function: &Arc<HostFunction>, arguments: usize) -> Target {
        let (number, import) = vm.accessors.add(function, arguments);
        if let Some((instruction, receiver)) = self.instruction.zip(self.receiver()) {
            // SAFETY: the instruction names this member.
            unsafe { instruction.cache_accessor(receiver, number) };
        }
        Target::Accessor(import)
    }

    #[cold]
    fn unknown<'n>(self, whole: &str, members: impl IntoIterator<Item = &'n str>) -> Box<Fault> {
        let hint = suggestion(self.name.text(), members);
        Fault::script(format!("{whole} has no member '{}'{hint}", self.name.text()))
    }
}
