//! The slow path of calls: of function values, of methods, and of another instance's code.

use super::call::call_with_values;
use super::slow_path::SlowPath;
use crate::runtime::Error;
use crate::snake::bytecode::DEFAULTS_METHOD;
use crate::snake::optimizer::IrInstruction;
use crate::snake::vm::base::{Owner, VmResult, fail};
use crate::snake::vm::boundary::host;
use crate::snake::vm::boundary::members::MemberUse;
use crate::snake::vm::code::{CallTarget, FunctionCell, Registers, Sighting, VmInstruction};
use crate::snake::vm::library::{access, objects};
use crate::snake::vm::machine::{Activation, Event, STORED_VALUES_PER_FUEL, Vm};
use crate::snake::vm::values::{ClassLayout, ClassObject, ValueList, VmValue, tag};

/// The arguments of a call, with the items of the last in its place if the call spreads that.
#[inline(always)]
pub(super) fn arguments_of(instruction: &VmInstruction, registers: Registers) -> VmResult<ValueList> {
    let ir = instruction.ir();
    let mut arguments: ValueList =
        ir.arguments.clone().unwrap_or(0..0).map(|register| registers.get(register)).collect();
    if ir.spreads
        && let Some(last) = arguments.pop()
    {
        let Some(items) = last.as_array() else { fail!("... needs an array, not {}", last.described()) };
        arguments.extend(items.iter());
    }
    Ok(arguments)
}

/// Runs a `CallMethod` whose object is a component or one of the engine's objects.
#[inline(never)]
pub fn call_engine_method(
    vm: &Vm,
    owner: Owner,
    instruction: &VmInstruction,
    registers: Registers,
) -> VmResult<VmValue> {
    call_engine_method_as(vm, owner, instruction, instruction.ir(), registers)
}

/// See `run_slow_path_as`.
#[inline(always)]
fn call_engine_method_as(
    vm: &Vm,
    owner: Owner,
    instruction: &VmInstruction,
    ir: &IrInstruction<VmValue>,
    registers: Registers,
) -> VmResult<VmValue> {
    instruction.expect_anything();
    let method = MemberUse {
        container: registers.read(&ir.operands[0]),
        name: access::name_of(registers.read(&ir.operands[1])),
        instruction: Some(instruction),
    };
    if ir.spreads {
        fail!("{} is the engine's, so ... cannot pass it an array's items", method.name.text());
    }
    let arguments = ir.arguments.clone().unwrap_or(0..0);
    method.call(vm, owner, arguments.len(), |index| registers.get(arguments.start + index as u32))
}

/// A short cut through `try_slow_path` for such an instruction.
#[inline(always)]
pub fn run_engine_method(
    vm: &Vm,
    activation: &Activation,
    instruction: &VmInstruction,
    registers: Registers,
) -> VmResult<Event> {
    let result = call_engine_method(vm, activation.owner.get(), instruction, registers)?;
    Ok(SlowPath { vm, activation, instruction, ir: instruction.ir(), registers }.finish(result))
}

impl SlowPath<'_, '_> {
    /// Old code may meet a callee that has come to need its instance, on a stack that is another script's.
    pub(super) fn call_by_name(self, index: u32) -> VmResult<Event> {
        let callee = self.instruction.function().callee(index);
        // SAFETY: nothing is reloaded while a script runs.
        let function = unsafe { callee.as_ref() };
        let is_at_home = || {
            self.vm.instances.get(self.activation.owner.get()).is_some_and(|own| own.script.owns(function))
        };
        if function.needs_instance && !self.instruction.function().needs_instance && !is_at_home() {
            fail!("since a reload, {} needs an instance of its script", function.cell().described());
        }
        Ok(Event::Call(callee))
    }

    #[inline(never)]
    pub(super) fn call_value(self, callee: VmValue) -> VmResult<Event> {
        if let Some(cell) = FunctionCell::of_callable(callee) {
            self.record(Sighting::Callee(cell));
        }
        match callee.as_foreign() {
            Some(handle) => {
                let arguments = self.arguments()?;
                Ok(self.finish(host::call_foreign(self.vm, self.activation.owner.get(), handle, &arguments)?))
            }
            None => self.call_target(CallTarget::of(callee)?),
        }
    }

    #[inline(always)]
    pub(super) fn call_method(self) -> VmResult<Event> {
        let SlowPath { vm, instruction, .. } = self;
        let (receiver, name) = (self.operand(0), self.name());
        if receiver.is(tag::ENGINE) {
            let owner = self.activation.owner.get();
            return Ok(self.finish(call_engine_method_as(vm, owner, instruction, self.ir, self.registers)?));
        }

        if let Some(object) = receiver.as_class_object() {
            self.record(Sighting::Class(object.shape()));
        }
        if let Some(object) = receiver.as_class_object()
            && let Some((cell, selector)) = objects::find_method(vm, object.layout(), name)
        {
            instruction.expect_class_objects(object.shape(), cell, selector);
            return self.call_on(object, cell);
        }
        instruction.expect_anything();
        match receiver.as_class_object() {
            Some(object) if let Some(field) = objects::try_get_field(vm, None, object, name) => {
                self.call_value(field)
            }
            Some(object) => self.missing_method(object.layout()),
            None => self.call_value(access::get_method(vm, instruction, receiver, name)?),
        }
    }

    /// `class` is the index of the class whose base has the method.
    #[inline(never)]
    pub(super) fn call_super(self, class: u32) -> VmResult<Event> {
        let classes = &self.vm.classes;
        let class = &self.instruction.function().module().tables.classes[class as usize];
        let is_of_class = |object: &ClassObject| object.layout().is_a(class.id);
        let Some(object) = self.operand(0).as_class_object().filter(is_of_class) else {
            fail!("super needs an object of {}, not {}", class.key.name, self.operand(0).described());
        };
        let Some(base) = class.definition().and_then(|definition| definition.base) else {
            fail!("{} has no base, so there is no super", class.key.name);
        };

        let base = classes.at(base);
        let layout = classes.layout_of(&self.vm.memory, &base)?;
        match objects::find_method(self.vm, layout, self.name()) {
            Some((cell, selector)) => {
                self.instruction.cache_base(class, &base, selector);
                self.call_on(object, cell)
            }
            None => self.missing_method(layout),
        }
    }

    /// Whether a class in another file has defaults to compute may have changed since this code was compiled.
    fn missing_method(self, layout: &ClassLayout) -> VmResult<Event> {
        if self.name().text() == DEFAULTS_METHOD {
            return Ok(self.finish(VmValue::NULL));
        }
        Err(objects::unknown_member(self.vm, layout, self.name(), "method"))
    }

    fn record(self, sighting: Sighting) {
        if self.vm.is_tier_active() {
            self.instruction.record_sighting(sighting);
        }
    }

    fn call_on(self, object: ClassObject, method: &FunctionCell) -> VmResult<Event> {
        let Some(target) = CallTarget::of_method(method, object) else { fail!("{}", method.absence()) };
        self.call_target(target)
    }

    fn arguments(self) -> VmResult<ValueList> {
        let arguments = arguments_of(self.instruction, self.registers)?;
        if self.ir.spreads {
            self.vm.spend_fuel(arguments.len() / STORED_VALUES_PER_FUEL);
        }
        Ok(arguments)
    }

    fn call_target(self, target: CallTarget) -> VmResult<Event> {
        let arguments = self.arguments()?;
        target.check_count(arguments.len())?;
        if !target.can_run_in(self.activation.home()) {
            return self.call_in_other_instance(target, &arguments);
        }
        self.vm.hidden_argument.set(target.hidden);
        Ok(Event::Call(target.function.into()))
    }

    /// The function has come through a module, and needs the instance that it belongs to. It runs on a stack of its
    /// own, and so cannot wait. Its arguments and its result are not copied.
    fn call_in_other_instance(self, target: CallTarget, arguments: &[VmValue]) -> VmResult<Event> {
        let vm = self.vm;
        let Some(instance) =
            vm.instances.with_home(target.home).filter(|home| home.script.owns(target.function))
        else {
            fail!(
                "{} needs the instance that it belongs to, which is gone",
                target.function.cell().described()
            );
        };
        // SAFETY: the arguments and the callee are in this frame, and the result goes there next.
        let call = || unsafe { call_with_values(vm, &instance, target, arguments) };
        let result = vm.services.direct_call(instance.owner.slot(), call).map_err(Error::for_script)?;
        Ok(self.finish(result))
    }
}
