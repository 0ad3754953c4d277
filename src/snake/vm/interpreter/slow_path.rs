//! The definition of each instruction. The interpreter and compiled code both come here for every case that they have
//! no fast path for.

use super::catching::caught_error;
use crate::runtime::{StructType, TypeNumber};
use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::{IrInstruction, IrOp, PathRole};
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::boundary::{host, parts};
use crate::snake::vm::code::{Registers, VmInstruction, flag};
use crate::snake::vm::library::{access, builtins, operators, sequences, stores, strings};
use crate::snake::vm::machine::{Activation, Event, Vm};
use crate::snake::vm::state::stack_overflow;
use crate::snake::vm::values::{
    Array, ClassObject, Closure, HomeId, Map, NO_HOME, Number, Str, ValueList, VmValue, tag,
};

const MILLISECONDS_PER_SECOND: f64 = 1000.0;

/// Runs the instruction in the frame at `base`, and collects if it needs room.
///
/// # Safety
/// That is the innermost frame of the activation's stack, and the caller keeps no value of its own.
#[inline(never)]
pub unsafe fn run_slow_path(
    vm: &Vm,
    activation: &Activation,
    instruction: &VmInstruction,
    base: usize,
) -> Event {
    // SAFETY: the caller's promise.
    unsafe { run_slow_path_as(vm, activation, instruction, instruction.ir(), base) }
}

/// The same with other register code, which a debugger has given other values to read.
///
/// # Safety
/// As for `run_slow_path`, and something keeps those values alive.
#[inline(never)]
pub(super) unsafe fn run_slow_path_as(
    vm: &Vm,
    activation: &Activation,
    instruction: &VmInstruction,
    ir: &IrInstruction<VmValue>,
    base: usize,
) -> Event {
    let stack = activation.stack;
    let registers = stack.registers_at(base, instruction.function());
    // SAFETY: the frame is the top of its stack, and an instruction that needs room has kept nothing of its own.
    unsafe {
        stack.set_under_way(instruction, base);
        if vm.memory.heap.is_stressed() && vm.memory.heap.wants_work() {
            vm.collect();
        }
        let attempt = || {
            let outcome = SlowPath { vm, activation, instruction, ir, registers }.attempt();
            if outcome.as_ref().is_err_and(|fault| fault.can_be_retried()) {
                stack.clear_dead_registers();
            }
            outcome
        };
        vm.with_room(activation.owner.get(), attempt).unwrap_or_else(Event::Failed)
    }
}

/// Runs the instruction without collecting, unless it calls the engine. If it needs room, it has spent no fuel.
#[inline(always)]
pub fn try_slow_path(
    vm: &Vm,
    activation: &Activation,
    instruction: &VmInstruction,
    registers: Registers,
) -> VmResult<Event> {
    SlowPath { vm, activation, instruction, ir: instruction.ir(), registers }.attempt()
}

/// The home of what an instruction makes. A module's code makes nothing that needs an instance.
#[inline(always)]
pub(super) fn home_for(instruction: &VmInstruction, activation: &Activation) -> HomeId {
    if instruction.function().needs_instance { activation.home() } else { NO_HOME }
}

/// Runs a `NewClosure`.
///
/// # Safety
/// The instruction is one, and the home is what `home_for` gives.
#[inline(never)]
pub(super) unsafe fn new_closure(
    vm: &Vm,
    ir: &IrInstruction<VmValue>,
    registers: Registers,
    home: HomeId,
) -> VmResult<Closure> {
    let operands = &ir.operands[..];
    // SAFETY: the first operand is the function, and the others are as many as it captures.
    unsafe {
        Closure::new(&vm.memory.heap, operands.len() - 1, |index| match registers.read(&operands[index]) {
            function if index == 0 => function.at_home(home),
            capture => capture,
        })
    }
}

/// One run of one instruction.
#[derive(Clone, Copy)]
pub(super) struct SlowPath<'a, 'run> {
    pub vm: &'a Vm,
    pub activation: &'a Activation<'run>,
    pub instruction: &'a VmInstruction,
    pub ir: &'a IrInstruction<VmValue>,
    pub registers: Registers<'a>,
}

/// The type that a `NewStruct` makes.
fn struct_type(number: u32) -> &'static StructType {
    TypeNumber(number).as_struct().expect("the loader numbers a constructor by its type")
}

fn jump_if(is_taken: bool) -> Event {
    if is_taken { Event::Jump } else { Event::Next }
}

impl SlowPath<'_, '_> {
    #[inline(always)]
    pub(super) fn operand(self, index: usize) -> VmValue {
        self.registers.read(&self.ir.operands[index])
    }

    #[inline(always)]
    fn operands(self) -> ValueList {
        self.registers.read_all(&self.ir.operands)
    }

    /// The member that the instruction names.
    #[inline(always)]
    pub(super) fn name(self) -> Str {
        access::name_of(self.operand(1))
    }

    #[inline(always)]
    pub(super) fn finish(self, result: VmValue) -> Event {
        if let Some(register) = self.ir.result {
            self.instruction.record_result(result);
            self.registers.set(register, result);
        }
        if self.activation.is_paused(self.vm) { Event::Wait(0.0) } else { Event::Next }
    }

    /// See `try_slow_path`.
    #[inline(always)]
    fn attempt(self) -> VmResult<Event> {
        let spent_before = self.vm.control.fuel_spent();
        let outcome = self.run();
        if outcome.as_ref().is_err_and(|fault| fault.can_be_retried()) {
            self.vm.refund_fuel(spent_before);
        }
        outcome
    }

    #[inline(always)]
    fn run(self) -> VmResult<Event> {
        let SlowPath { vm, instruction, ir, registers, .. } = self;
        let heap = &vm.memory.heap;
        let owner = self.activation.owner.get();
        let operand = |index| self.operand(index);
        let tables = || &instruction.function().module().tables;
        let home = || home_for(instruction, self.activation);

        instruction.record_operands(registers);
        if matches!(ir.op, IrOp::GetChar | IrOp::GetIndex)
            && operand(0).as_str().is_some_and(|text| !text.is_ascii())
        {
            instruction.raise(flag::IRREGULAR);
        }

        let result = match ir.op {
            IrOp::Move => operand(0),
            IrOp::Arithmetic(kind) => operators::arithmetic(vm, kind, operand(0), operand(1))?,
            IrOp::Negate => operators::negate(heap, operand(0))?,
            IrOp::Complement => operators::complement(operand(0))?,
            IrOp::Concat => match strings::try_concat(vm, registers, &ir.operands) {
                Some(text) => text.into(),
                None => strings::concat(vm, &self.operands())?,
            },
            IrOp::GetChar => strings::get_char(vm, operand(0), operand(1))?,
            IrOp::SetChar => strings::set_char(vm, operand(0), operand(1), operand(2))?,
            IrOp::GetIndex => self.as_read(access::get_index(vm, owner, operand(0), operand(1))?),
            IrOp::GetField => {
                self.as_read(access::get_member(vm, owner, instruction, operand(0), self.name())?)
            }
            IrOp::SetIndex | IrOp::SetField => self.store()?,
            IrOp::NewStruct(number) => parts::new_struct(vm, owner, struct_type(number), &self.operands())?,
            IrOp::NewStructByName(number) => {
                let count = ir.operands.len() / 2;
                let fields = (0..count).map(|index| (operand(index), operand(count + index)));
                parts::new_struct_by_name(vm, owner, struct_type(number), fields)?
            }
            IrOp::NewArray => Array::from_fn(heap, ir.operands.len(), operand)?.into(),
            // SAFETY: the linker chose the shape for these operands.
            IrOp::NewRecord(shape) => unsafe { Map::record(heap, shape, ir.operands.len(), operand) }?.into(),
            IrOp::NewMap => access::new_dictionary(vm, &self.operands())?,
            IrOp::NewObject(class) => {
                let layout = vm.classes.layout_of(&vm.memory, &tables().classes[class as usize])?;
                // SAFETY: the VM keeps every layout.
                unsafe { ClassObject::new(heap, layout, home()) }?.into()
            }
            // SAFETY: it is such an instruction.
            IrOp::NewClosure => unsafe { new_closure(vm, ir, registers, home()) }?.into(),
            // SAFETY: the function is of this code's own script.
            IrOp::BindFunction => unsafe { operand(0).at_home(home()) },
            IrOp::GetCapture(index) => {
                operand(0).as_closure().expect("the call has passed it").capture(index as usize)
            }
            IrOp::SetCheckedGlobal(place) => {
                vm.set_checked_variable(owner, place, operand(0))?;
                VmValue::NULL
            }
            IrOp::GetShared(variable) => vm.shared_value(&tables().shared[variable as usize])?,
            IrOp::SetShared(variable) => {
                vm.set_shared_value(&tables().shared[variable as usize], operand(0))?;
                VmValue::NULL
            }
            IrOp::Check(ty) => match tables().types[ty as usize].admit(operand(0)) {
                Some(admitted) => admitted,
                None => fail!("{}", tables().types[ty as usize].refusal(self.name().text(), operand(0))),
            },
            IrOp::Catch => VmValue::NULL,
            IrOp::Zeros => builtins::run(vm, owner, Builtin::Array, &[operand(0), VmValue::int(0)])?,
            IrOp::Items => access::items(vm, operand(0))?,

            IrOp::Jump => return Ok(Event::Jump),
            IrOp::Compare(kind, expected) => {
                return Ok(jump_if(operators::compare(kind, operand(0), operand(1))? == expected));
            }
            IrOp::Test(expected) => return Ok(jump_if(operand(0).is_true() == expected)),
            IrOp::UnlessCopy => return Ok(jump_if(!operand(0).is(tag::PUT_BACK))),
            IrOp::Is(ty, expected) => {
                return Ok(jump_if(tables().types[ty as usize].matches(operand(0)) == expected));
            }
            IrOp::IfOwnMethod => return Ok(jump_if(access::has_own_method(vm, operand(0), self.name()))),
            IrOp::Next => return self.next_item(),

            IrOp::Call(index) => return self.call_by_name(index),
            IrOp::CallValue => return self.call_value(operand(0)),
            IrOp::CallMethod => return self.call_method(),
            IrOp::CallSuper(class) => return self.call_super(class),
            IrOp::CallHost(index) => {
                let import = &instruction.function().module().hosts[index as usize];
                host::call(vm, owner, import, registers, &ir.operands)?
            }
            IrOp::Builtin(Builtin::Wait) if ir.operands.is_empty() => {
                return self.wait("wait", VmValue::int(0), 1.0);
            }
            IrOp::Builtin(Builtin::Wait) => return self.wait("wait", operand(0), 1.0),
            IrOp::Builtin(Builtin::WaitUnscaled) => {
                let wait = self.wait("wait_unscaled", operand(0), 1.0)?;
                vm.services.use_unscaled_time()?;
                return Ok(wait);
            }
            IrOp::Builtin(Builtin::BeginWait) => {
                self.check_can_wait("wait_for")?;
                let must_wait = builtins::begin_wait(vm, operand(0))?;
                return Ok(if must_wait { Event::Wait(0.0) } else { Event::Next });
            }
            IrOp::Builtin(Builtin::Stop) => return self.stop_task(),
            IrOp::Builtin(Builtin::Error) if let Some(error) = caught_error(vm, operand(0)) => {
                return Err(error.into());
            }
            IrOp::Builtin(Builtin::BeginAtomic) => self.begin_atomic(),
            IrOp::Builtin(Builtin::EndAtomic) => self.end_atomic()?,
            IrOp::Builtin(Builtin::CheckTemporary) => self.check_temporary(),
            IrOp::Builtin(builtin) => builtins::run(vm, owner, builtin, &self.operands())?,
            IrOp::Pause => return self.wait("Pause", operand(0), MILLISECONDS_PER_SECOND),
            IrOp::Exit => match Number::of(operand(0)).and_then(Number::whole) {
                Some(code) => return Ok(Event::Exit(code)),
                None => fail!("Exit needs a whole number, not {}", operand(0).described()),
            },

            IrOp::StackPush => self.push_on_stack_array()?,
            IrOp::StackPop => match operand(0).as_array().and_then(Array::pop) {
                Some(value) => value,
                None => fail!("stack underflow: there is nothing to pop"),
            },
            IrOp::GetSelf | IrOp::GetGlobal(_) | IrOp::SetGlobal(_) | IrOp::Safepoint | IrOp::Return => {
                unreachable!("its fast path covers every case")
            }
        };
        Ok(self.finish(result))
    }

    /// A part of the first operand, as the instruction gives it.
    #[inline(always)]
    fn as_read(self, part: VmValue) -> VmValue {
        if self.ir.path == PathRole::Read { stores::on_the_way(self.operand(0), part) } else { part }
    }

    #[inline(always)]
    fn next_item(self) -> VmResult<Event> {
        let sequence = self.operand(0);
        let index = self.operand(1);
        let next = match (sequence.as_array(), index.as_int()) {
            (Some(array), Some(index @ 0..)) => {
                array.get(index as usize).map(|item| (item, index as usize + 1))
            }
            (None, Some(index @ 0..)) if sequences::length(sequence)?.is_some() => {
                sequences::next(self.vm, self.activation.owner.get(), sequence, index as usize)?
            }
            _ => {
                self.instruction.raise(flag::IRREGULAR);
                fail!(
                    "Next needs an array and an int from 0 up, not {} and {}",
                    sequence.described(),
                    index.described()
                );
            }
        };
        let Some((item, next_index)) = next else { return Ok(Event::Next) };
        self.instruction.record_result(item);
        if let Some(counter) = self.ir.operands[1].register() {
            self.registers.set(counter, VmValue::int(next_index as i64));
        }
        self.registers.set_result(self.ir, item);
        Ok(Event::Jump)
    }

    #[inline(always)]
    fn push_on_stack_array(self) -> VmResult<VmValue> {
        let limit = self.activation.stack_size;
        match self.operand(0).as_array() {
            Some(values) if values.len() < limit => values.push(&self.vm.memory.heap, self.operand(1))?,
            _ => return Err(stack_overflow(limit)),
        }
        Ok(VmValue::NULL)
    }

    /// A task that has stopped itself goes no further.
    #[inline(always)]
    fn stop_task(self) -> VmResult<Event> {
        let task = self.operand(0);
        let result = builtins::run(self.vm, self.activation.owner.get(), Builtin::Stop, &[task])?;
        let next = self.finish(result);
        let is_own_task = self.activation.is_task && self.vm.services.current_task() == Some(task.bits());
        Ok(if is_own_task && self.activation.accept_preemption() { Event::Wait(0.0) } else { next })
    }

    #[inline(always)]
    fn begin_atomic(self) -> VmValue {
        self.activation.atomic.depth.update(|depth| depth + 1);
        VmValue::NULL
    }

    #[inline(always)]
    fn end_atomic(self) -> VmResult<VmValue> {
        let atomic = &self.activation.atomic;
        let Some(depth) = atomic.depth.get().checked_sub(1) else {
            fail!("atomic%end has no atomic%begin before it");
        };
        atomic.depth.set(depth);
        // Otherwise every poll might fall inside such a block, and the task would never be preempted.
        if depth == 0 && atomic.is_overdue.take() {
            self.vm.end_ration();
        }
        Ok(VmValue::NULL)
    }

    #[inline(always)]
    fn check_temporary(self) -> VmValue {
        if self.operand(0).is(tag::VECTOR | tag::STRUCT) {
            self.warn_of_lost_store(self.operand(0));
        }
        VmValue::NULL
    }

    /// `name` is how the script spelt the instruction.
    #[inline(always)]
    fn check_can_wait(self, name: &str) -> VmResult<()> {
        if !self.activation.is_task {
            fail!("{name} works only in a task; begin one with start(function)");
        }
        if !self.activation.can_be_suspended() {
            fail!("{name} cannot be used inside an atomic block");
        }
        Ok(())
    }

    /// `per_second` says in what unit the time is.
    #[inline(always)]
    fn wait(self, name: &str, time: VmValue, per_second: f64) -> VmResult<Event> {
        self.check_can_wait(name)?;
        let Some(amount) = Number::of(time).map(Number::float).filter(|amount| !amount.is_nan()) else {
            let given = if time.is(tag::FLOAT) { "NaN".into() } else { time.described() };
            fail!("{name} needs a number, not {given}");
        };
        self.registers.set_result(self.ir, VmValue::NULL);
        Ok(Event::Wait(amount.max(0.0) / per_second))
    }
}
