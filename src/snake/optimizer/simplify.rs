//! The passes that remove what lowering leaves: moves, dead values, jumps to jumps and unused registers.

use super::code::{Known, Operation, Register, Routine, Source, Step};
use super::flow::{Flow, RegisterSet, jump_targets};
use super::lane_named;
use crate::snake::bytecode::{Constant, Program};

/// How many copies are remembered at once, and how far a pass looks back, so that time stays linear.
const WINDOW: usize = 32;

pub fn simplify(program: &Program, routine: &mut Routine<Known>) {
    shorten_jumps(&mut routine.steps);
    // Results are aimed at their final registers first, or propagation would keep their temporaries alive.
    remove_moves(routine);
    propagate_copies(&mut routine.steps);
    remove_moves(routine);
    routine.steps.iter_mut().for_each(|step| name_constant_keys(program, step));
    compact_registers(routine);
}

/// Aims a jump to a jump at the second one's target.
fn shorten_jumps(steps: &mut [Step<Known>]) {
    for index in 0..steps.len() {
        for _ in 0..4 {
            let next = steps[index].target.map(|target| &steps[target as usize]);
            let Some(next) = next.filter(|next| next.operation == Operation::Jump) else { break };
            steps[index].target = next.target;
        }
    }
}

/// Reads a value from where it was copied from, along each run of steps that nothing jumps into.
fn propagate_copies(steps: &mut [Step<Known>]) {
    let mut copies: Vec<(Register, Source<Known>)> = Vec::new();
    let targets = jump_targets(steps);
    for (step, is_target) in steps.iter_mut().zip(targets) {
        if is_target {
            copies.clear();
        }
        let tied = step.tied_source();
        for (index, source) in step.sources.iter_mut().enumerate() {
            let copy = copies.iter().find(|(register, _)| source.register() == Some(*register));
            if let Some(&(_, original)) = copy.filter(|_| tied != Some(index)) {
                *source = original;
            }
        }
        copies.retain(|(copy, original)| {
            !step.may_write(*copy) && !original.register().is_some_and(|original| step.may_write(original))
        });
        if let (Operation::Move, Some(result)) = (step.operation, step.result) {
            if copies.len() == WINDOW {
                copies.remove(0);
            }
            copies.push((result, step.sources[0]));
        }
    }
}

/// Drops steps whose results are dead, and merges a step into the one that alone uses its result.
fn remove_moves(routine: &mut Routine<Known>) {
    let flow = Flow::of(routine);
    let mut kept = vec![true; routine.steps.len()];
    for (block, range) in flow.blocks.iter().enumerate() {
        let mut live = flow.live_after(routine, block);
        for index in range.clone().rev() {
            if !kept[index] {
                continue;
            }
            let (earlier, rest) = routine.steps[range.start..].split_at_mut(index - range.start);
            let step = &mut rest[0];
            if is_useless(step, &live)
                || step.operation == Operation::Jump && step.target == Some(index as u32 + 1)
            {
                kept[index] = false;
                continue;
            }
            if kept[index.saturating_sub(1)]
                && earlier.last_mut().is_some_and(|last| aim_result(last, step, &live))
            {
                kept[index] = false;
                continue;
            }
            while let Some(absorbed) = absorb_concat(earlier, &kept[range.start..index], step, &live) {
                kept[range.start + absorbed] = false;
            }
            live.step_back(step);
        }
    }
    retain_steps(&mut routine.steps, &kept);
}

fn is_useless(step: &Step<Known>, live: &RegisterSet) -> bool {
    let is_dead = step.result.is_some_and(|result| !live.contains(result));
    match step.operation {
        Operation::Move => is_dead || step.result == step.sources[0].register(),
        Operation::GetGlobal(_) | Operation::GetSelf => is_dead,
        _ => false,
    }
}

/// Turns `t = f(...); x = t` into `x = f(...)`, if nothing else reads `t`.
fn aim_result(producer: &mut Step<Known>, step: &Step<Known>, live: &RegisterSet) -> bool {
    let aims = step.operation == Operation::Move
        && producer.tied_source().is_none()
        && producer
            .result
            .is_some_and(|result| step.sources[0].register() == Some(result) && !live.contains(result));
    if aims {
        producer.result = step.result;
    }
    aims
}

/// Turns `t = a $ b; ...; x = t $ c` into `x = a $ b $ c`. Gives the index of the step that it took in.
fn absorb_concat(
    earlier: &[Step<Known>],
    kept: &[bool],
    step: &mut Step<Known>,
    live: &RegisterSet,
) -> Option<usize> {
    if step.operation != Operation::Concat || step.sources.len() > WINDOW {
        return None;
    }
    let partial = step.sources[0].register()?;
    let is_read_again = step.reads().filter(|&register| register == partial).count() > 1;
    if is_read_again || (live.contains(partial) && step.result != Some(partial)) {
        return None;
    }
    let mut recent = (0..earlier.len()).rev().take(WINDOW).filter(|&index| kept[index]);
    let index = recent.find(|&index| earlier[index].may_write(partial))?;
    let first = Some(&earlier[index]).filter(|first| first.operation == Operation::Concat)?;
    // What lies between must not change the parts, or anything that an array among them holds.
    let is_harmless = |other: &Step<Known>| {
        use Operation::{Arithmetic, Concat, GetGlobal, GetSelf, Move, Negate};
        matches!(other.operation, Move | Arithmetic(_) | Negate | Concat | GetGlobal(_) | GetSelf)
            && !other.reads().any(|register| register == partial)
            && !first.reads().any(|register| other.may_write(register))
    };
    if !(index + 1..earlier.len()).all(|between| !kept[between] || is_harmless(&earlier[between])) {
        return None;
    }
    step.sources.remove(0);
    step.sources.insert_from_slice(0, &first.sources);
    Some(index)
}

fn retain_steps(steps: &mut Vec<Step<Known>>, kept: &[bool]) {
    let mut count = 0;
    let next_index = |&is_kept: &bool| {
        count += u32::from(is_kept);
        count - u32::from(is_kept)
    };
    let moved_to: Vec<u32> = kept.iter().map(next_index).collect();
    let mut kept = kept.iter();
    steps.retain(|_| kept.next() == Some(&true));
    steps.iter_mut().for_each(|step| step.target = step.target.map(|target| moved_to[target as usize]));
}

/// Makes `m["hp"]` as fast as `m.hp`. A vector's lanes are left out, since those cannot be indexed.
fn name_constant_keys(program: &Program, step: &mut Step<Known>) {
    let Some(&Source::Constant(Known::Pooled(key))) = step.sources.get(1) else { return };
    if matches!(&program.constants[key as usize], Constant::String(name) if lane_named(name).is_none()) {
        match step.operation {
            Operation::GetIndex => step.operation = Operation::GetField,
            Operation::SetIndex => step.operation = Operation::SetField,
            _ => {}
        }
    }
}

/// Closes the gaps between the registers that are still used, keeping their order.
fn compact_registers(routine: &mut Routine<Known>) {
    let mut used = vec![false; routine.registers as usize];
    used[..=routine.parameters as usize].fill(true);
    for step in &routine.steps {
        let frame_start = step.arguments.as_ref().map(|arguments| arguments.start);
        step.reads()
            .chain(step.result)
            .chain(frame_start)
            .for_each(|register| used[register as usize] = true);
    }
    routine.registers = 0;
    let next_number = |is_used: bool| {
        routine.registers += u32::from(is_used);
        routine.registers - 1
    };
    let numbers: Vec<Register> = used.into_iter().map(next_number).collect();
    let renumber = |register: Register| numbers[register as usize];
    for step in &mut routine.steps {
        step.result = step.result.map(renumber);
        step.arguments =
            step.arguments.take().map(|old| renumber(old.start)..renumber(old.start) + old.len() as u32);
        for source in &mut step.sources {
            if let Source::Register(register) = source {
                *register = renumber(*register);
            }
        }
    }
}
