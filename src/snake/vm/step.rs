//! The full meaning of each step. The interpreter and compiled code both come here for every case that
//! they have no shortcut for.

use super::Vm;
use super::access::name_of;
use super::array::Array;
use super::code::{Function, Instruction, flag};
use super::fault::{Fault, Outcome, fail};
use super::map::Map;
use super::operators::{self, Number};
use super::run::{Activation, Event};
use super::stack::{self, Frame};
use super::value::{Value, tag};
use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::{Operation, Step};
use smallvec::SmallVec;
use std::ptr::NonNull;

pub type Arguments = SmallVec<[Value; 8]>;

impl Vm {
    /// Runs the instruction's step in the frame at `base`, as a safepoint.
    ///
    /// # Safety
    /// That is the innermost frame of the activation's stack, and the caller keeps no value of its own.
    #[inline(never)]
    pub(super) unsafe fn step(
        &self,
        activation: &Activation,
        instruction: &Instruction,
        base: usize,
    ) -> Event {
        let frame = activation.stack.frame(base, instruction.function());
        // SAFETY: the frame is the top of its stack, and a step that needs room has kept nothing of its own.
        unsafe {
            if self.memory.heap.is_stressed() && self.memory.heap.wants_work() {
                self.collect();
            }
            let attempt = || {
                self.try_step(activation, instruction, frame).inspect_err(|fault| {
                    if matches!(**fault, Fault::NeedsRoom(_)) {
                        activation.stack.set_position(instruction, base);
                        activation.stack.clear_dead_registers();
                    }
                })
            };
            self.with_room(activation.owner.get(), attempt).unwrap_or_else(Event::Failed)
        }
    }

    /// Runs a step without collecting, unless it calls the engine.
    #[inline(always)]
    pub(in crate::snake) fn try_step(
        &self,
        activation: &Activation,
        instruction: &Instruction,
        frame: Frame,
    ) -> Outcome<Event> {
        let (step, heap, owner) = (instruction.step(), &self.memory.heap, activation.owner.get());
        let source = |index: usize| frame.read(&step.sources[index]);
        let all = || step.sources.iter().map(|source| frame.read(source)).collect::<Arguments>();
        let jump_if = |taken| Ok(if taken { Event::Jump } else { Event::Next });
        instruction.saw_sources(frame);

        if matches!(step.operation, Operation::GetChar | Operation::GetIndex)
            && source(0).as_str().is_some_and(|text| !text.is_ascii())
        {
            instruction.raise(flag::IRREGULAR);
        }

        let result = match step.operation {
            Operation::Move => source(0),
            Operation::Arithmetic(kind) => operators::arithmetic(heap, kind, source(0), source(1))?,
            Operation::Negate => operators::negate(heap, source(0))?,
            Operation::Complement => operators::complement(source(0))?,
            Operation::Concat => self.concat(&all())?,
            Operation::GetChar => self.get_char(source(0), source(1))?,
            Operation::SetChar => self.set_char(source(0), source(1), source(2))?,
            Operation::GetIndex => self.get_index(owner, source(0), source(1))?,
            Operation::GetField => self.get_member(owner, instruction, source(0), source(1))?,
            Operation::SetIndex => {
                self.set_index(owner, source(0), source(1), source(2)).map(|()| Value::NULL)?
            }
            Operation::SetField => self.set_member(owner, instruction, source(0), source(1), source(2))?,
            Operation::NewArray => Array::from_fn(heap, step.sources.len(), source)?.into(),
            Operation::NewRecord(shape) => {
                // SAFETY: the linker chose the shape for these sources.
                unsafe { Map::record(heap, shape, step.sources.len(), source) }?.into()
            }
            Operation::NewMap => self.new_dictionary(&all())?,
            Operation::Zeros => self.builtin(owner, Builtin::Array, &[source(0), Value::int(0)])?,
            Operation::Items => self.items(source(0))?,

            Operation::Jump => return Ok(Event::Jump),
            Operation::Compare(kind, expected) => {
                return jump_if(operators::compare(kind, source(0), source(1))? == expected);
            }
            Operation::Test(expected) => return jump_if(source(0).is_true() == expected),
            Operation::UnlessVector => return jump_if(!source(0).is(tag::VECTOR)),
            Operation::Next => return jump_if(next_item(instruction, frame)?),

            Operation::Call(index) => return Ok(Event::Call(instruction.function().callee(index))),
            Operation::CallMethod if source(0).is(tag::COMPONENT) => {
                self.call_component(owner, source(0), name_of(source(1)), &passed(step, frame))?
            }
            Operation::CallValue | Operation::CallMethod => {
                let callee = if step.operation == Operation::CallValue {
                    source(0)
                } else {
                    self.method(instruction, source(0), source(1))?
                };
                instruction.saw_operand(callee);
                match callee.as_foreign() {
                    Some(handle) => self.call_foreign(owner, handle, &passed(step, frame))?,
                    None => return Ok(Event::Call(function_of(callee, passed(step, frame).len())?)),
                }
            }
            Operation::CallHost(host) => self.call_host(
                owner,
                &instruction.function().module().hosts[host as usize],
                frame,
                &step.sources,
            )?,
            Operation::Builtin(Builtin::Wait) => {
                return wait(
                    activation,
                    step,
                    frame,
                    step.sources.first().map_or(Value::int(0), |_| source(0)),
                    1.0,
                );
            }
            Operation::Builtin(builtin @ (Builtin::Pause | Builtin::Stop)) => {
                // A task that has paused or stopped itself goes no further.
                let result = self.builtin(owner, builtin, &all())?;
                if activation.is_task && self.rt().current_task() == Some(source(0).bits()) {
                    step.result.inspect(|&register| frame.set(register, result));
                    return Ok(Event::Wait(0.0));
                }
                result
            }
            Operation::Builtin(builtin) => self.builtin(owner, builtin, &all())?,
            Operation::Pause => return wait(activation, step, frame, source(0), 1000.0),
            Operation::Exit => match Number::of(source(0)).and_then(Number::whole) {
                Some(code) => return Ok(Event::Exit(code)),
                None => fail!("Exit needs a whole number, not {}", source(0).described()),
            },

            Operation::StackPush => {
                match source(0).as_array().filter(|values| values.len() < activation.stack_size) {
                    Some(values) => values.push(heap, source(1)).map(|()| Value::NULL)?,
                    None => return Err(stack::overflow(activation.stack_size)),
                }
            }
            Operation::StackPop => match source(0).as_array().and_then(Array::pop) {
                Some(value) => value,
                None => fail!("stack underflow: there is nothing to pop"),
            },
            Operation::GetSelf | Operation::GetGlobal(_) | Operation::SetGlobal(_) | Operation::Return => {
                unreachable!("its shortcut covers every case")
            }
        };
        if let Some(register) = step.result {
            instruction.saw_result(result);
            frame.set(register, result);
        }
        Ok(Event::Next)
    }
}

/// The arguments of a call.
fn passed(step: &Step<Value>, frame: Frame) -> Arguments {
    step.arguments.clone().unwrap_or(0..0).map(|register| frame.get(register)).collect()
}

/// The function that a value stands for, if it takes this many arguments. It is good until its script is reloaded.
pub fn function_of(value: Value, arguments: usize) -> Outcome<NonNull<Function>> {
    let Some(cell) = value.as_function() else { fail!("cannot call {}", value.described()) };
    let Some(pointer) = cell.current() else { fail!("the function {} was removed by a reload", cell.name) };
    // SAFETY: nothing is reloaded here.
    let function = unsafe { pointer.as_ref() };
    if function.parameters() != arguments {
        let (name, wanted) = (function.name.split('%').next().unwrap_or_default(), function.parameters());
        fail!("{name} takes {wanted} argument{}, got {arguments}", if wanted == 1 { "" } else { "s" });
    }
    Ok(pointer)
}

fn next_item(instruction: &Instruction, frame: Frame) -> Outcome<bool> {
    let step = instruction.step();
    let (array, index) = (frame.read(&step.sources[0]), frame.read(&step.sources[1]));
    let (Some(array), Some(index @ 0..)) = (array.as_array(), index.as_int()) else {
        instruction.raise(flag::IRREGULAR);
        fail!(
            "Next needs an array and an int from 0 up, not {} and {}",
            array.described(),
            index.described()
        );
    };
    let Some(item) = array.get(index as usize) else { return Ok(false) };
    instruction.saw_result(item);
    step.sources[1].register().inspect(|&register| frame.set(register, Value::int(index + 1)));
    step.result.inspect(|&register| frame.set(register, item));
    Ok(true)
}

fn wait(
    activation: &Activation,
    step: &Step<Value>,
    frame: Frame,
    time: Value,
    per_second: f64,
) -> Outcome<Event> {
    let name = if step.operation == Operation::Pause { "Pause" } else { "wait" };
    if !activation.is_task {
        fail!("{name} works only in a task; begin one with start(function)");
    }
    let Some(time) = Number::of(time).map(Number::float).filter(|time| !time.is_nan()) else {
        fail!(
            "{name} needs a number, not {}",
            if time.is(tag::FLOAT) { "NaN".into() } else { time.described() }
        );
    };
    step.result.inspect(|&register| frame.set(register, Value::NULL));
    Ok(Event::Wait(time.max(0.0) / per_second))
}
