//! Keeps a shadow in step with its frame.
//!
//! The final code decides where the frame goes. The shadow goes there through the lowered code, and does on the way what
//! the optimizer has left out.

use crate::runtime::Tracing;
use crate::snake::optimizer::{IrOp, IrOperand};
use crate::snake::vm::base::Owner;
use crate::snake::vm::code::{Arrival, OmittedWork, Progress, SourceMap};
use crate::snake::vm::machine::{Activation, MappedFrame, Vm};
use crate::snake::vm::state::{SELF_VARIABLE, ShadowFrame, Shadowed};
use crate::snake::vm::values::{NO_HOME, VmValue};
use std::rc::Rc;

/// Brings the shadow up to the innermost frame's next instruction. It stops before a line that the debugger must be
/// told of, and gives that.
pub fn approach(vm: &Vm, activation: &Activation, frame: MappedFrame) -> Option<u32> {
    let map = frame.map;
    let mut shadow = frame.shadow(Arrival::Unknown);
    let goal = map.derivation.origins[frame.frame.instruction.index()]?;
    loop {
        let current = shadow.progress.next;
        let step = &map.steps[current as usize];
        shadow.progress.at = current;
        if step.begins_line && step.line != shadow.line {
            shadow.line = step.line;
            if is_watched(vm, map, step.line) {
                return Some(step.line);
            }
        }

        let lowered = map.lowered(current);
        match (&step.omitted, lowered.target) {
            _ if current == goal => return None,
            // Either it has been removed, or the frame has jumped straight to where it leads.
            (_, Some(target)) => {
                debug_assert!(lowered.op == IrOp::Jump, "the shadow has left its frame's way");
                jump(map, &mut shadow, current, target);
            }
            (omitted, None) => {
                let work = omitted.as_ref().expect("the frame has run every instruction that was kept");
                let value = result_of(vm, activation, frame, &shadow, work);
                frame.assign(&mut shadow, lowered.result.expect("it does nothing else"), value);
                shadow.progress.next += 1;
            }
        }
    }
}

fn is_watched(vm: &Vm, map: &SourceMap, line: u32) -> bool {
    vm.tracer.tracing() == Tracing::EveryLine || map.has_breakpoint(line)
}

/// Does in the shadow what the instruction of the final code with this index has just done.
pub fn complete(frame: MappedFrame, index: usize, has_jumped: bool) {
    let map = frame.map;
    let Some(step) = map.derivation.origins[index] else { return };
    let Some(mut shadow) = frame.stack.shadows.find(frame.frame.base()) else { return };
    let (lowered, kept) = (map.lowered(step), &frame.frame.function().ir.instructions[index]);

    if lowered.target.is_none() || has_jumped {
        let written = [lowered.tied_register().zip(kept.tied_register()), lowered.result.zip(kept.result)];
        for (register, real) in written.into_iter().flatten() {
            frame.assign(&mut shadow, register, Shadowed::of(frame.real(real)));
        }
    }

    match lowered.target.filter(|_| has_jumped) {
        Some(target) => {
            jump(map, &mut shadow, step, target);
            // The optimizer takes nothing for granted where a jump lands, but it sinks moves to there from this test.
            shadow.is_edited &= lowered.op == IrOp::IfOwnMethod;
        }
        None => shadow.progress = Progress { at: step, next: step + 1 },
    }
}

fn jump(map: &SourceMap, shadow: &mut ShadowFrame, from: u32, to: u32) {
    if map.steps[from as usize].repeats_line {
        shadow.line = 0;
    }
    let at = if map.steps[to as usize].begins_line { to } else { from };
    shadow.progress = Progress { at, next: to };
}

fn result_of(
    vm: &Vm,
    activation: &Activation,
    frame: MappedFrame,
    shadow: &ShadowFrame,
    work: &OmittedWork,
) -> Shadowed {
    let function = frame.frame.function();
    let running = || vm.instances.get(activation.owner.get());
    // A function that has lost its only use of an instance may be running in any.
    let own = || running().filter(|instance| instance.script.owns(function));
    let value = match *work {
        OmittedWork::Copy(operand) => return read(shadow, operand),
        OmittedWork::Join(ref operands) => {
            return parts(shadow, operands).map_or(Shadowed::Unknown, Shadowed::Joined);
        }
        OmittedWork::Gather(ref operands) => {
            return parts(shadow, operands).map_or(Shadowed::Unknown, Shadowed::Gathered);
        }
        OmittedWork::ReadVariable(place) => own().map(|instance| instance.get(place)),
        OmittedWork::ReadSelf => running().map(|instance| instance.get(SELF_VARIABLE)),
        OmittedWork::ReadModuleVariable(script, ref name) => {
            let module = vm.instances.get(Owner::Shared(script)).filter(|module| module.script.has_code());
            module.and_then(|module| Some(module.get(module.script.current().variable(name)?.index)))
        }
        OmittedWork::ReadCapture(index) => {
            let closure = shadow.get(function.ir.parameters - 1).value().and_then(VmValue::as_closure);
            closure.map(|closure| closure.capture(index as usize))
        }
        OmittedWork::BindFunction(bound) => {
            let home = own().map_or(NO_HOME, |own| own.home);
            // SAFETY: the function is of this code's script, and so is the instance.
            Some(unsafe { bound.at_home(home) })
        }
    };
    value.map_or(Shadowed::Unknown, Shadowed::of)
}

fn read(shadow: &ShadowFrame, operand: IrOperand<VmValue>) -> Shadowed {
    match operand {
        IrOperand::Register(register) => shadow.get(register).clone(),
        IrOperand::Constant(value) => Shadowed::of(value),
    }
}

/// The values of the operands, with the parts of any that has not been made in its place. `None` if one is not known.
pub(super) fn parts(shadow: &ShadowFrame, operands: &[IrOperand<VmValue>]) -> Option<Rc<[VmValue]>> {
    let mut parts = Vec::with_capacity(operands.len());
    for &operand in operands {
        match read(shadow, operand) {
            Shadowed::Unknown => return None,
            known => parts.extend(known.contents()),
        }
    }
    Some(parts.into())
}
