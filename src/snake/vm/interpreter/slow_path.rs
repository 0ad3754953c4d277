//! The definition of each instruction. The interpreter and compiled code both come here for every case that they have
//! no fast path for.

use crate::runtime::LogLevel;
use crate::snake::bytecode::{Builtin, Position};
use crate::snake::optimizer::{IrInstruction, IrOp};
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::boundary::{component, host};
use crate::snake::vm::code::{Registers, VmInstruction, flag, function_of};
use crate::snake::vm::library::{access, builtins, operators, strings};
use crate::snake::vm::machine::{Activation, Event, Vm};
use crate::snake::vm::state::stack_overflow;
use crate::snake::vm::values::{Array, Map, Number, Str, ValueList, VmValue, tag};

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
    let stack = activation.stack;
    let registers = stack.registers_at(base, instruction.function());
    // SAFETY: the frame is the top of its stack, and an instruction that needs room has kept nothing of its own.
    unsafe {
        if vm.memory.heap.is_stressed() && vm.memory.heap.wants_work() {
            vm.collect();
        }
        let attempt = || {
            let outcome = try_slow_path(vm, activation, instruction, registers);
            if outcome.as_ref().is_err_and(|fault| fault.can_be_retried()) {
                stack.set_position(instruction, base);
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
    let spent_before = vm.control.fuel_spent();
    let outcome = SlowPath { vm, activation, instruction, ir: instruction.ir(), registers }.run();
    if outcome.as_ref().is_err_and(|fault| fault.can_be_retried()) {
        vm.refund_fuel(spent_before);
    }
    outcome
}

/// One run of one instruction.
#[derive(Clone, Copy)]
struct SlowPath<'a, 'run> {
    vm: &'a Vm,
    activation: &'a Activation<'run>,
    instruction: &'a VmInstruction,
    ir: &'a IrInstruction<VmValue>,
    registers: Registers<'a>,
}

fn jump_if(is_taken: bool) -> Event {
    if is_taken { Event::Jump } else { Event::Next }
}

impl SlowPath<'_, '_> {
    #[inline(always)]
    fn operand(self, index: usize) -> VmValue {
        self.registers.read(&self.ir.operands[index])
    }

    #[inline(always)]
    fn operands(self) -> ValueList {
        self.registers.read_all(&self.ir.operands)
    }

    /// The member that the instruction names.
    #[inline(always)]
    fn name(self) -> Str {
        access::name_of(self.operand(1))
    }

    /// The arguments of a call.
    #[inline(always)]
    fn arguments(self) -> ValueList {
        self.ir.arguments.clone().unwrap_or(0..0).map(|register| self.registers.get(register)).collect()
    }

    #[inline(always)]
    fn finish(self, result: VmValue) -> Event {
        if let Some(register) = self.ir.result {
            self.instruction.record_result(result);
            self.registers.set(register, result);
        }
        if self.activation.is_paused(self.vm) { Event::Wait(0.0) } else { Event::Next }
    }

    #[inline(always)]
    fn run(self) -> VmResult<Event> {
        let SlowPath { vm, instruction, ir, registers, .. } = self;
        let heap = &vm.memory.heap;
        let owner = self.activation.owner.get();
        let operand = |index| self.operand(index);

        instruction.record_operands(registers);
        if matches!(ir.op, IrOp::GetChar | IrOp::GetIndex)
            && operand(0).as_str().is_some_and(|text| !text.is_ascii())
        {
            instruction.raise(flag::IRREGULAR);
        }

        let result = match ir.op {
            IrOp::Move => operand(0),
            IrOp::Arithmetic(kind) => operators::arithmetic(heap, kind, operand(0), operand(1))?,
            IrOp::Negate => operators::negate(heap, operand(0))?,
            IrOp::Complement => operators::complement(operand(0))?,
            IrOp::Concat => match strings::try_concat(vm, registers, &ir.operands) {
                Some(text) => text.into(),
                None => strings::concat(vm, &self.operands())?,
            },
            IrOp::GetChar => strings::get_char(vm, operand(0), operand(1))?,
            IrOp::SetChar => strings::set_char(vm, operand(0), operand(1), operand(2))?,
            IrOp::GetIndex => access::get_index(vm, owner, operand(0), operand(1))?,
            IrOp::GetField => access::get_member(vm, owner, instruction, operand(0), self.name())?,
            IrOp::SetIndex => {
                access::set_index(vm, owner, operand(0), operand(1), operand(2))?;
                VmValue::NULL
            }
            IrOp::SetField => {
                access::set_member(vm, owner, instruction, operand(0), self.name(), operand(2))?
            }
            IrOp::NewArray => Array::from_fn(heap, ir.operands.len(), operand)?.into(),
            // SAFETY: the linker chose the shape for these operands.
            IrOp::NewRecord(shape) => unsafe { Map::record(heap, shape, ir.operands.len(), operand) }?.into(),
            IrOp::NewMap => access::new_dictionary(vm, &self.operands())?,
            IrOp::Zeros => builtins::run(vm, owner, Builtin::Array, &[operand(0), VmValue::int(0)])?,
            IrOp::Items => access::items(vm, operand(0))?,

            IrOp::Jump => return Ok(Event::Jump),
            IrOp::Compare(kind, expected) => {
                return Ok(jump_if(operators::compare(kind, operand(0), operand(1))? == expected));
            }
            IrOp::Test(expected) => return Ok(jump_if(operand(0).is_true() == expected)),
            IrOp::UnlessVector => return Ok(jump_if(!operand(0).is(tag::VECTOR))),
            IrOp::Next => return self.next_item(),

            IrOp::Call(index) => return Ok(Event::Call(instruction.function().callee(index))),
            IrOp::CallValue => return self.call_value(operand(0)),
            IrOp::CallMethod if operand(0).is(tag::COMPONENT) => {
                component::call_method(vm, owner, operand(0), self.name(), &self.arguments())?
            }
            IrOp::CallMethod => {
                return self.call_value(access::get_method(vm, instruction, operand(0), self.name())?);
            }
            IrOp::CallHost(index) => {
                let import = &instruction.function().module().hosts[index as usize];
                host::call(vm, owner, import, registers, &ir.operands)?
            }
            IrOp::Builtin(Builtin::Wait) if ir.operands.is_empty() => {
                return self.wait("wait", VmValue::int(0), 1.0);
            }
            IrOp::Builtin(Builtin::Wait) => return self.wait("wait", operand(0), 1.0),
            IrOp::Builtin(Builtin::Stop) => return self.stop_task(),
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

    #[inline(always)]
    fn call_value(self, callee: VmValue) -> VmResult<Event> {
        self.instruction.record_exact_operand(callee);
        let arguments = self.arguments();
        match callee.as_foreign() {
            Some(handle) => {
                let result = host::call_foreign(self.vm, self.activation.owner.get(), handle, &arguments)?;
                Ok(self.finish(result))
            }
            None => Ok(Event::Call(function_of(callee, arguments.len())?)),
        }
    }

    #[inline(always)]
    fn next_item(self) -> VmResult<Event> {
        let array = self.operand(0);
        let index = self.operand(1);
        let (Some(array), Some(index @ 0..)) = (array.as_array(), index.as_int()) else {
            self.instruction.raise(flag::IRREGULAR);
            fail!(
                "Next needs an array and an int from 0 up, not {} and {}",
                array.described(),
                index.described()
            );
        };
        let Some(item) = array.get(index as usize) else { return Ok(Event::Next) };

        self.instruction.record_result(item);
        if let Some(counter) = self.ir.operands[1].register() {
            self.registers.set(counter, VmValue::int(index + 1));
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
        if self.operand(0).is(tag::VECTOR) && !self.instruction.has(flag::HAS_WARNED) {
            self.instruction.raise(flag::HAS_WARNED);
            let file = self.instruction.function().file.as_deref().unwrap_or_default();
            let Position { line, column, .. } = self.ir.position;
            let problem = "this assignment has no effect: it changes a copy of a vector, which nothing keeps";
            self.vm.services.log(LogLevel::Warning, &format!("{file}:{line}:{column}: {problem}"));
        }
        VmValue::NULL
    }

    /// `name` is how the script spelt the instruction, and `per_second` says in what unit the time is.
    #[inline(always)]
    fn wait(self, name: &str, time: VmValue, per_second: f64) -> VmResult<Event> {
        if !self.activation.is_task {
            fail!("{name} works only in a task; begin one with start(function)");
        }
        if !self.activation.can_be_suspended() {
            fail!("{name} cannot be used inside an atomic block");
        }
        let Some(amount) = Number::of(time).map(Number::float).filter(|amount| !amount.is_nan()) else {
            let given = if time.is(tag::FLOAT) { "NaN".into() } else { time.described() };
            fail!("{name} needs a number, not {given}");
        };
        self.registers.set_result(self.ir, VmValue::NULL);
        Ok(Event::Wait(amount.max(0.0) / per_second))
    }
}
