//! What a paused frame of register code is in terms of the bytecode, which is how a saved world has it.
//!
//! Nothing is noted while a script is loaded. When a function's frame is first saved or loaded, the function is
//! optimized again, with a [`Trace`] of what each pass did. A place in the final code is followed back through the
//! passes to one in the lowered code, whose registers are the bytecode's variables.

use super::CallTargets;
use super::flow::{ControlFlow, RegisterSet};
use super::ir::{IrConstant, IrFunction, IrInstruction, IrOp, IrOperand, Register};
use super::lower::{Landmarks, lower};
use super::simplify::simplify;
use super::trace::Trace;
use crate::snake::bytecode::{Builtin, Function, Program};
use foldhash::HashMap;

/// A place in a function's bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodePlace {
    /// `None` before the function has given its locals their first values.
    pub instruction: Option<u32>,
    pub part: InstructionPart,
}

/// What comes next within an instruction, or is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstructionPart {
    Start,
    /// Its call of one of the scripts' functions.
    Call,
    /// Its call of a built-in that is written in Snake.
    LibraryCall,
    /// The end of its `wait_for`.
    WaitFor,
    /// It has done this many of its reads, operations and stores. Only the engine pauses a task there.
    Step(u32),
}

/// Where a frame is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FramePlace {
    pub code: CodePlace,
    /// Whether it has called the frame above it.
    pub is_calling: bool,
    /// Whether it has yet to spend the fuel of a safepoint there.
    pub owes_fuel: bool,
}

/// What a frame has at one place.
pub struct Stop {
    pub place: FramePlace,
    /// Each variable whose value still matters, and where that is. Several may be in one register, and each register
    /// that will be read is among them.
    pub variables: Vec<(String, IrOperand<IrConstant>)>,
}

/// The name of the variable that has a closure until its captures have been read.
pub const CLOSURE_VARIABLE: &str = "$closure";

/// For one function. "Simplified" code is the final code without its safepoints.
pub struct StopMap {
    trace: Trace,
    /// Of the code between the passes that remove instructions, and of the simplified code.
    middle_flow: ControlFlow,
    simplified: IrFunction<IrConstant>,
    simplified_flow: ControlFlow,
    /// By the registers of the lowered code.
    names: Vec<String>,
    /// By an index in the simplified code and whether the frame is calling: its index in the middle code, and its place.
    places: HashMap<(usize, bool), (usize, CodePlace)>,
    indices: HashMap<(CodePlace, bool), usize>,
}

impl StopMap {
    /// `targets` are those that the program was optimized with.
    pub fn of(program: &Program, targets: &CallTargets, function: &Function) -> Self {
        let (lowered, landmarks) = lower(program, targets, function);
        let mut simplified = lowered.clone();
        let mut trace = Trace::default();
        simplify(program, &mut simplified, Some(&mut trace));

        let finder = PlaceFinder { program, lowered: &lowered, landmarks: &landmarks, trace: &trace };
        let mut places = HashMap::default();
        for (index, instruction) in simplified.instructions.iter().enumerate() {
            places.extend(finder.before(index).map(|found| ((index, false), found)));
            if instruction.is_call() {
                places.insert((index, true), finder.of_call(index));
            }
        }
        Self {
            indices: places
                .iter()
                .map(|(&(index, is_calling), &(_, place))| ((place, is_calling), index))
                .collect(),
            places,
            names: (0..lowered.registers).map(|register| landmarks.name_of(function, register)).collect(),
            middle_flow: ControlFlow::of(trace.middle()),
            simplified_flow: ControlFlow::of(&simplified),
            simplified,
            trace,
        }
    }

    /// For a frame at this index of `code`, which is the function's final code. `None` if no state of the bytecode is
    /// like that, since a pass has put off some of the work before it.
    pub fn stop_at<C>(&self, code: &IrFunction<C>, index: usize, is_calling: bool) -> Option<Stop> {
        let owes_fuel = is_safepoint(&code.instructions[index]);
        let index = code.instructions[..index].iter().filter(|other| !is_safepoint(other)).count();
        let &(middle_index, place) = self.places.get(&(index, is_calling))?;

        let middle = self.trace.middle();
        let wanted = live_at(middle, &self.middle_flow, middle_index, is_calling);
        let present = live_at(&self.simplified, &self.simplified_flow, index, is_calling);
        let find = |register| self.trace.final_register(register).filter(|&found| present.contains(found));
        let locate = |register| match (find(register), self.trace.original_of(middle_index, register)) {
            (Some(own), _) => Some(IrOperand::Register(own)),
            (None, Some(IrOperand::Register(original))) => find(original).map(IrOperand::Register),
            // With no constant either, its value only goes to variables that are never read.
            (None, constant) => constant,
        };
        let variables = (0..middle.registers)
            .filter(|&register| wanted.contains(register))
            .filter_map(|register| Some((self.names[register as usize].clone(), locate(register)?)))
            .collect::<Vec<_>>();

        debug_assert!(
            (0..code.registers).filter(|&register| present.contains(register)).all(|register| {
                variables.iter().any(|(_, place)| *place == IrOperand::Register(register))
            })
        );
        Some(Stop { place: FramePlace { code: place, is_calling, owes_fuel }, variables })
    }

    /// The index in `code` for a frame at this place, if one can be there.
    pub fn index_of<C>(&self, code: &IrFunction<C>, place: FramePlace) -> Option<usize> {
        let simplified = *self.indices.get(&(place.code, place.is_calling))?;
        let mut others = code.instructions.iter().enumerate().filter(|(_, other)| !is_safepoint(other));
        let (index, _) = others.nth(simplified)?;
        let follows_safepoint = index > 0 && is_safepoint(&code.instructions[index - 1]);
        Some(index - usize::from(place.owes_fuel && !place.is_calling && follows_safepoint))
    }
}

fn is_safepoint<C>(instruction: &IrInstruction<C>) -> bool {
    instruction.op == IrOp::Safepoint
}

/// What is live before an instruction, or else while it is calling.
pub(super) fn live_at<C>(
    function: &IrFunction<C>,
    flow: &ControlFlow,
    index: usize,
    is_calling: bool,
) -> RegisterSet {
    if !is_calling {
        return flow.live_before(function, index);
    }
    let call = &function.instructions[index];
    let mut live = flow.live_before(function, index + 1);
    if let Some(result) = call.result {
        live.remove(result);
    }
    if let Some(caught) = flow.live_in_handler(call) {
        live.add_all(caught);
    }
    live
}

/// Each answer is an index in the middle code, and the place in the bytecode.
struct PlaceFinder<'a> {
    program: &'a Program,
    lowered: &'a IrFunction<IrConstant>,
    landmarks: &'a Landmarks,
    trace: &'a Trace,
}

impl PlaceFinder<'_> {
    /// For a frame that runs this instruction of the simplified code next.
    fn before(&self, index: usize) -> Option<(usize, CodePlace)> {
        let middle = self.trace.second_removal.gap_before(self.trace.gap_before_sinking(index)?)?;
        let mut lowered = self.trace.first_removal.gap_before(middle)?;
        // What is left of an instruction may do nothing that matters, as when `wait` has a result.
        while lowered > 0 && self.step_at(lowered).1 > 0 && self.trace.first_removal.was_useless(lowered) {
            lowered += 1;
        }
        let (instruction, step) = self.step_at(lowered);
        let part = if step == 0 { InstructionPart::Start } else { self.part_at(lowered, step) };
        Some((middle, CodePlace { instruction, part }))
    }

    fn of_call(&self, index: usize) -> (usize, CodePlace) {
        let middle = self.trace.second_removal.origin_of(self.trace.index_before_sinking(index));
        let lowered = self.trace.first_removal.origin_of(middle);
        let (instruction, step) = self.step_at(lowered);
        (middle, CodePlace { instruction, part: self.part_at(lowered, step) })
    }

    /// The instruction of bytecode that has made a lowered one, and how many it has made before that.
    fn step_at(&self, lowered: usize) -> (Option<u32>, u32) {
        let starts = &self.landmarks.starts;
        let instruction = starts.partition_point(|&start| start as usize <= lowered).checked_sub(1);
        (instruction.map(|index| index as u32), lowered as u32 - instruction.map_or(0, |index| starts[index]))
    }

    fn part_at(&self, lowered: usize, step: u32) -> InstructionPart {
        let instruction = &self.lowered.instructions[lowered];
        match instruction.op {
            IrOp::Call(callee) if callee as usize >= self.program.functions.len() => {
                InstructionPart::LibraryCall
            }
            IrOp::Builtin(Builtin::WaitFor) => InstructionPart::WaitFor,
            _ if instruction.is_call() => InstructionPart::Call,
            _ => InstructionPart::Step(step),
        }
    }
}

impl Landmarks {
    /// What a saved world calls a register of the lowered code.
    fn name_of(&self, function: &Function, register: Register) -> String {
        if register >= self.first_stack_register {
            format!("$stack{}", register - self.first_stack_register)
        } else if register >= self.first_scratch {
            format!("$read{}", register - self.first_scratch)
        } else if register == self.stack_array {
            "$stack".to_owned()
        } else if register == self.return_value {
            "$result".to_owned()
        } else {
            // The one other register is the return address, which is never live.
            let local = super::lower::local_in(register, function);
            local.map_or(CLOSURE_VARIABLE, |local| &function.locals[local as usize]).to_owned()
        }
    }
}
