//! The passes that remove what lowering leaves: moves, dead values, jumps to jumps and unused registers.

use super::flow::{ControlFlow, RegisterSet, jump_targets};
use super::ir::{IrConstant, IrFunction, IrInstruction, IrOp, IrOperand, Register};
use super::trace::{Fate, KnownCopy, Removal, Sinking, Trace};
use crate::snake::bytecode::{Constant, Program};
use crate::snake::lanes::lane_named;

/// How many copies are remembered at once, and how far a pass looks back, so that time stays linear.
const WINDOW: usize = 32;
/// How far a chain of jumps is followed. It may be a cycle.
const LONGEST_JUMP_CHAIN: usize = 4;

/// A pass that moves or removes instructions must say so in the trace, or a saved task could not be loaded.
pub fn simplify(program: &Program, function: &mut IrFunction<IrConstant>, mut trace: Option<&mut Trace>) {
    shorten_jumps(&mut function.instructions);
    // Results are aimed at their final registers first, or propagation would keep their temporaries alive.
    remove_moves(function, trace.as_mut().map(|trace| &mut trace.first_removal));
    if let Some(trace) = &mut trace {
        trace.middle = Some(function.clone());
    }
    propagate_copies(&mut function.instructions, trace.as_mut().map(|trace| &mut trace.copies));
    remove_moves(function, trace.as_mut().map(|trace| &mut trace.second_removal));
    let sinkings = sink_moves_of_own_methods(function);
    for instruction in &mut function.instructions {
        turn_constant_key_into_field(program, instruction);
    }
    compact_registers(function, trace.as_mut().map(|trace| &mut trace.final_registers));
    if let Some(trace) = trace {
        trace.sinkings = sinkings;
    }
}

/// Aims a jump to a jump at the second one's target.
fn shorten_jumps(instructions: &mut [IrInstruction<IrConstant>]) {
    for index in 0..instructions.len() {
        for _ in 0..LONGEST_JUMP_CHAIN {
            let Some(target) = instructions[index].target else { break };
            let next = &instructions[target as usize];
            if next.op != IrOp::Jump {
                break;
            }
            instructions[index].target = next.target;
        }
    }
}

/// Reads a value from where it was copied from, along each run of instructions that nothing jumps into.
fn propagate_copies(
    instructions: &mut [IrInstruction<IrConstant>],
    mut trace: Option<&mut Vec<Vec<KnownCopy>>>,
) {
    let mut copies: Vec<KnownCopy> = Vec::new();
    let targets = jump_targets(instructions);
    for (instruction, is_target) in instructions.iter_mut().zip(targets) {
        if is_target {
            copies.clear();
        }
        if let Some(trace) = &mut trace {
            trace.push(copies.clone());
        }

        let tied = instruction.tied_operand();
        for (index, operand) in instruction.operands.iter_mut().enumerate() {
            let copy = copies.iter().find(|(register, _)| operand.register() == Some(*register));
            if let Some(&(_, original)) = copy
                && tied != Some(index)
            {
                *operand = original;
            }
        }

        let is_written = |register| instruction.may_write(register);
        copies.retain(|(copy, original)| !is_written(*copy) && !original.register().is_some_and(is_written));
        if let (IrOp::Move, Some(result)) = (instruction.op, instruction.result) {
            if copies.len() == WINDOW {
                copies.remove(0);
            }
            copies.push((result, instruction.operands[0]));
        }
    }
}

/// Drops instructions whose results are dead, and merges an instruction into the one that alone uses its result.
fn remove_moves(function: &mut IrFunction<IrConstant>, trace: Option<&mut Removal>) {
    let flow = ControlFlow::of(function);
    let mut fates = vec![Fate::Kept; function.instructions.len()];
    for (block, range) in flow.blocks.iter().enumerate() {
        let mut live = flow.live_after(function, block);
        for index in range.clone().rev() {
            if fates[index] != Fate::Kept {
                continue;
            }
            let (earlier, rest) = function.instructions[range.start..].split_at_mut(index - range.start);
            let instruction = &mut rest[0];
            if is_useless(instruction, index, &live) {
                fates[index] = Fate::Useless;
                continue;
            }

            if let Some(previous) = earlier.last_mut()
                && fates[index - 1] == Fate::Kept
                && only_moves_result_of(previous, instruction, &live)
                && !is_seen_by_handler(&flow, previous, instruction.result)
            {
                previous.result = instruction.result;
                fates[index] = Fate::Merged;
                continue;
            }

            if let Some(previous) = earlier.last()
                && fates[index - 1] == Fate::Kept
                && let Some(number) = struct_made_from(previous, instruction, &live)
                && !is_seen_by_handler(&flow, instruction, previous.result)
                && previous.handler == instruction.handler
            {
                instruction.op = IrOp::NewStructByName(number);
                instruction.operands = previous.operands.clone();
                fates[index - 1] = Fate::Absorbed(index as u32);
            }

            while let Some(first) = concat_to_absorb(earlier, &fates[range.start..index], instruction, &live)
                && earlier[first..].iter().all(|other| other.handler == instruction.handler)
                && !is_seen_by_handler(&flow, instruction, earlier[first].result)
            {
                instruction.operands.remove(0);
                instruction.operands.insert_from_slice(0, &earlier[first].operands);
                fates[range.start + first] = Fate::Absorbed(index as u32);
            }
            flow.move_before(&mut live, instruction);
        }
    }
    if let Some(trace) = trace {
        *trace = Removal::new(fates.clone(), &jump_targets(&function.instructions));
    }
    retain_instructions(function, &fates);
}

/// Whether a `catch` may read the register after the instruction has failed. Compiled code keeps no old value in the
/// register for a result.
fn is_seen_by_handler(
    flow: &ControlFlow,
    instruction: &IrInstruction<IrConstant>,
    register: Option<Register>,
) -> bool {
    flow.live_in_handler(instruction).zip(register).is_some_and(|(live, register)| live.contains(register))
}

/// `live` has the registers that are live after the instruction, which has this index.
fn is_useless(instruction: &IrInstruction<IrConstant>, index: usize, live: &RegisterSet) -> bool {
    let is_dead = instruction.result.is_some_and(|result| !live.contains(result));
    match instruction.op {
        IrOp::Move => is_dead || instruction.result == instruction.operands[0].register(),
        IrOp::GetGlobal(_) | IrOp::GetSelf | IrOp::GetCapture(_) | IrOp::BindFunction => is_dead,
        IrOp::Jump => instruction.target == Some(index as u32 + 1),
        _ => false,
    }
}

/// Whether the two are `t = f(...); x = t`, and nothing else reads `t`. They can then become `x = f(...)`.
fn only_moves_result_of(
    producer: &IrInstruction<IrConstant>,
    instruction: &IrInstruction<IrConstant>,
    live: &RegisterSet,
) -> bool {
    let Some(temporary) = producer.result else { return false };
    instruction.op == IrOp::Move
        && producer.tied_operand().is_none()
        && producer.op != IrOp::Catch
        && instruction.operands[0].register() == Some(temporary)
        && !live.contains(temporary)
}

/// If the two are `t = {...}; x = Struct(t)` and nothing else reads `t`, gives the struct's number.
fn struct_made_from(
    producer: &IrInstruction<IrConstant>,
    instruction: &IrInstruction<IrConstant>,
    live: &RegisterSet,
) -> Option<u32> {
    let (IrOp::NewMap, IrOp::NewStruct(number)) = (producer.op, instruction.op) else { return None };
    let map = producer.result?;
    let is_read_later = live.contains(map) && instruction.result != Some(map);
    (instruction.operands[..] == [IrOperand::Register(map)] && !is_read_later).then_some(number)
}

/// If the instruction ends `t = a $ b; ...; x = t $ c`, which can become `x = a $ b $ c`, gives the index of the
/// first of those among `earlier`.
fn concat_to_absorb(
    earlier: &[IrInstruction<IrConstant>],
    fates: &[Fate],
    instruction: &IrInstruction<IrConstant>,
    live: &RegisterSet,
) -> Option<usize> {
    if instruction.op != IrOp::Concat || instruction.operands.len() > WINDOW {
        return None;
    }
    let partial = instruction.operands[0].register()?;
    let is_read_twice = instruction.reads().filter(|&register| register == partial).count() > 1;
    let is_read_later = live.contains(partial) && instruction.result != Some(partial);
    if is_read_twice || is_read_later {
        return None;
    }

    let mut recent = (0..earlier.len()).rev().take(WINDOW).filter(|&index| fates[index] == Fate::Kept);
    let index = recent.find(|&index| earlier[index].may_write(partial))?;
    let first = &earlier[index];
    if first.op != IrOp::Concat {
        return None;
    }

    // What lies between must not change the parts, or anything that an array among them holds.
    let is_harmless = |other: &IrInstruction<IrConstant>| {
        use IrOp::{Arithmetic, Concat, GetGlobal, GetSelf, Move, Negate};
        matches!(other.op, Move | Arithmetic(_) | Negate | Concat | GetGlobal(_) | GetSelf)
            && !other.reads().any(|register| register == partial)
            && !first.reads().any(|register| other.may_write(register))
    };
    let mut between = (index + 1..earlier.len()).filter(|&other| fates[other] == Fate::Kept);
    between.all(|other| is_harmless(&earlier[other])).then_some(index)
}

/// The built-in of `a.push(x)` reads `x` where it is, and only a method of the object's own needs it among the
/// arguments. So the moves that put it there go after the built-in, to the way that is rarely taken.
fn sink_moves_of_own_methods(function: &mut IrFunction<IrConstant>) -> Vec<Sinking> {
    if function.instructions.iter().all(|instruction| instruction.op != IrOp::IfOwnMethod) {
        return Vec::new();
    }
    let flow = ControlFlow::of(function);
    let mut sinkings = Vec::new();
    for (block, range) in flow.blocks.iter().enumerate() {
        let test = &function.instructions[range.end - 1];
        let (IrOp::IfOwnMethod, Some(call)) = (test.op, test.target) else { continue };
        let Some(arguments) = function.instructions[call as usize].arguments.clone() else { continue };
        let builtin = flow.blocks[block + 1].clone();
        if builtin.end != call as usize || function.instructions[builtin.end - 1].falls_through() {
            continue;
        }

        let live = flow.live_before(function, builtin.start);
        let is_only_for_call = |register: Register| {
            arguments.contains(&register)
                && !live.contains(register)
                && test.reads().all(|read| read != register)
        };
        let can_sink = |earlier: &&IrInstruction<IrConstant>| {
            earlier.op == IrOp::Move
                && earlier.result.is_some_and(is_only_for_call)
                && earlier.handler == test.handler
        };
        let count =
            function.instructions[range.start..range.end - 1].iter().rev().take_while(can_sink).count();
        sinkings.push(Sinking { test: range.end - 1, moves: count, call: builtin.end });
    }

    for &Sinking { test, moves, call } in &sinkings {
        function.instructions[test].target = Some((call - moves) as u32);
        function.instructions[test - moves..call].rotate_left(moves);
    }
    sinkings
}

/// Removes the instructions that are not kept. A jump to one of them goes to the next that is.
fn retain_instructions(function: &mut IrFunction<IrConstant>, fates: &[Fate]) {
    let mut new_indices = Vec::with_capacity(fates.len() + 1);
    let mut count = 0;
    for (index, &fate) in fates.iter().enumerate() {
        new_indices.push(count as u32);
        if fate == Fate::Kept {
            function.instructions.swap(count, index);
            count += 1;
        }
    }
    new_indices.push(count as u32);

    function.instructions.truncate(count);
    function.relocate(&new_indices);
}

/// Makes `m["hp"]` as fast as `m.hp`. A vector's lanes are left out, since those cannot be indexed.
fn turn_constant_key_into_field(program: &Program, instruction: &mut IrInstruction<IrConstant>) {
    let Some(&IrOperand::Constant(IrConstant::Pooled(key))) = instruction.operands.get(1) else { return };
    let Constant::String(name) = &program.constants[key as usize] else { return };
    if lane_named(name).is_none() {
        match instruction.op {
            IrOp::GetIndex => instruction.op = IrOp::GetField,
            IrOp::SetIndex => instruction.op = IrOp::SetField,
            _ => {}
        }
    }
}

/// Closes the gaps between the registers that are still used, keeping their order.
fn compact_registers(function: &mut IrFunction<IrConstant>, trace: Option<&mut Vec<Option<Register>>>) {
    let is_used = used_registers(function);
    let mut new_numbers = Vec::with_capacity(is_used.len());
    function.registers = 0;
    for &used in &is_used {
        new_numbers.push(function.registers);
        function.registers += u32::from(used);
    }

    if let Some(trace) = trace {
        trace.extend(is_used.iter().zip(&new_numbers).map(|(&used, &number)| used.then_some(number)));
    }

    let renumber = |register: Register| new_numbers[register as usize];
    for instruction in &mut function.instructions {
        instruction.result = instruction.result.map(renumber);
        if let Some(arguments) = &mut instruction.arguments {
            let start = renumber(arguments.start);
            *arguments = start..start + arguments.len() as u32;
        }
        for operand in &mut instruction.operands {
            if let IrOperand::Register(register) = operand {
                *register = renumber(*register);
            }
        }
    }
}

/// Whether each register is used. The parameters and the return address always are.
fn used_registers(function: &IrFunction<IrConstant>) -> Vec<bool> {
    let mut is_used = vec![false; function.registers as usize];
    is_used[..=function.parameters as usize].fill(true);
    for instruction in &function.instructions {
        let callee_frame = instruction.arguments.as_ref().map(|arguments| arguments.start);
        for register in instruction.reads().chain(instruction.result).chain(callee_frame) {
            is_used[register as usize] = true;
        }
    }
    is_used
}
