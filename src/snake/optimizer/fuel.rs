//! Decides where the safepoints are and what each costs. Both tiers read that from the register code, so they spend
//! the same fuel and pause in the same places, whatever the JIT inlines.
//!
//! Code can run for long only by looping or by calling, so there are two kinds of safepoint:
//!
//! * Every jump back is one, and pays for the instructions that it jumps over.
//! * A function that is not *short* gets an `IrOp::Safepoint`, which pays for its instructions.
//!
//! A short function has few instructions, and calls only other short ones, by name. Its instructions count as its
//! caller's, so a call to it costs nothing at run time. Recursion and calls through values are never short.

use super::ir::{IrFunction, IrInstruction, IrOp};

/// A safepoint costs one unit of fuel, and one more for each this many instructions that it pays for.
const INSTRUCTIONS_PER_FUEL: usize = 16;
/// An instruction that makes an array, a map, an object, a closure, a struct or a string counts as this many. Unpriced,
/// those would let a task's unsplit step last for many frames.
const ALLOCATION_WEIGHT: usize = 32;
/// The most instructions that a short function has, counting those of its callees.
const LONGEST_SHORT_FUNCTION: usize = 256;
/// How often the functions are searched for short ones. Each search finds at least one more level of callers, and a
/// function that is missed only gets a safepoint that it could have done without.
const SEARCHES: usize = 4;

/// The weight of each short function: the number of its instructions and of its callees'.
struct ShortFunctions(Vec<Option<usize>>);

impl ShortFunctions {
    fn among<C>(functions: &[IrFunction<C>]) -> Self {
        let mut short = Self(vec![None; functions.len()]);
        for _ in 0..SEARCHES {
            for (index, function) in functions.iter().enumerate() {
                if short.0[index].is_some()
                    || function.instructions.iter().any(|call| short.is_long_call(call))
                {
                    continue;
                }
                let weight = short.weight_of_all(&function.instructions);
                if weight <= LONGEST_SHORT_FUNCTION {
                    short.0[index] = Some(weight);
                }
            }
        }
        short
    }

    /// `None` unless the instruction calls a short function. The prelude's functions are not in the table.
    fn weight_of_callee<C>(&self, instruction: &IrInstruction<C>) -> Option<usize> {
        let IrOp::Call(callee) = instruction.op else { return None };
        *self.0.get(callee as usize)?
    }

    /// Whether the instruction calls a function that is not known to be short.
    fn is_long_call<C>(&self, instruction: &IrInstruction<C>) -> bool {
        instruction.is_call() && self.weight_of_callee(instruction).is_none()
    }

    fn weight_of<C>(&self, instruction: &IrInstruction<C>) -> usize {
        match instruction.op {
            IrOp::NewArray
            | IrOp::NewMap
            | IrOp::NewObject(_)
            | IrOp::NewClosure
            | IrOp::NewStruct(_)
            | IrOp::NewStructByName(_)
            | IrOp::Concat => ALLOCATION_WEIGHT,
            _ => 1 + self.weight_of_callee(instruction).unwrap_or(0),
        }
    }

    fn weight_of_all<C>(&self, instructions: &[IrInstruction<C>]) -> usize {
        instructions.iter().map(|instruction| self.weight_of(instruction)).sum()
    }
}

/// The last pass, over all the functions of one program.
pub fn place_safepoints<C>(functions: &mut [IrFunction<C>]) {
    let short = ShortFunctions::among(functions);
    for (function, short_weight) in functions.iter_mut().zip(&short.0) {
        price_loops(function, &short);
        if short_weight.is_some() {
            continue;
        }

        let weight = short.weight_of_all(&function.instructions);
        if weight > LONGEST_SHORT_FUNCTION || makes_long_call_in_loop(function, &short) {
            insert_safepoint_at_entry(function, cost_of(weight));
        } else {
            insert_safepoints_before_calls(function, &short, cost_of(weight));
        }
    }
}

fn cost_of(weight: usize) -> u16 {
    u16::try_from(1 + weight / INSTRUCTIONS_PER_FUEL).unwrap_or(u16::MAX)
}

fn price_loops<C>(function: &mut IrFunction<C>, short: &ShortFunctions) {
    let mut weight_before = Vec::with_capacity(function.instructions.len());
    let mut weight = 0;
    for (index, instruction) in function.instructions.iter_mut().enumerate() {
        weight_before.push(weight);
        if let Some(target) = instruction.target
            && instruction.jumps_back(index)
        {
            instruction.fuel = cost_of(weight - weight_before[target as usize]);
        }
        weight += short.weight_of(instruction);
    }
}

/// A safepoint before such a call would be met on every turn of the loop, which has one already.
fn makes_long_call_in_loop<C>(function: &IrFunction<C>, short: &ShortFunctions) -> bool {
    // The first instruction of any loop that ends at or after the current one.
    let mut loop_start = usize::MAX;
    for (index, instruction) in function.instructions.iter().enumerate().rev() {
        if let Some(target) = instruction.target
            && instruction.jumps_back(index)
        {
            loop_start = loop_start.min(target as usize);
        }
        if index >= loop_start && short.is_long_call(instruction) {
            return true;
        }
    }
    false
}

fn safepoint_before<C>(instruction: &IrInstruction<C>, fuel: u16) -> IrInstruction<C> {
    // It cannot fail in a way that is caught, but what the handler reads has to last through a pause here.
    IrInstruction {
        fuel,
        handler: instruction.handler,
        ..IrInstruction::new(IrOp::Safepoint, instruction.position)
    }
}

fn insert_safepoint_at_entry<C>(function: &mut IrFunction<C>, fuel: u16) {
    let new_indices: Vec<u32> = (1..).take(function.instructions.len() + 1).collect();
    function.instructions.insert(0, safepoint_before(&function.instructions[0], fuel));
    function.relocate(&new_indices);
}

/// Puts a safepoint before each long call that can be reached without passing one. So the base case of a recursive
/// function, which is half of its calls, has none.
fn insert_safepoints_before_calls<C>(function: &mut IrFunction<C>, short: &ShortFunctions, fuel: u16) {
    let old = std::mem::take(&mut function.instructions);
    let mut new_indices = Vec::with_capacity(old.len() + 1);
    let mut is_reached_unpaid = vec![false; old.len() + 1];
    is_reached_unpaid[0] = true;

    for (index, instruction) in old.into_iter().enumerate() {
        new_indices.push(function.instructions.len() as u32);
        let mut is_unpaid = is_reached_unpaid[index];
        if is_unpaid && short.is_long_call(&instruction) {
            function.instructions.push(safepoint_before(&instruction, fuel));
            is_unpaid = false;
        }

        // A jump back marks an instruction that has been dealt with, which is right, since it is a safepoint itself.
        if let Some(target) = instruction.target {
            is_reached_unpaid[target as usize] |= is_unpaid;
        }
        if let Some(handler) = instruction.handler {
            is_reached_unpaid[handler as usize] |= is_unpaid;
        }
        if instruction.falls_through() {
            is_reached_unpaid[index + 1] |= is_unpaid;
        }
        function.instructions.push(instruction);
    }
    new_indices.push(function.instructions.len() as u32);
    function.relocate(&new_indices);
}
