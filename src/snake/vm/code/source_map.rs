//! A function's code in terms of its source. It is made only once a debugger needs it.

use crate::runtime::{DeclaredValue, Enum, ScriptId};
use crate::snake::bytecode::{Builtin, LocalRole};
use crate::snake::optimizer::{
    Availability, Derivation, IrConstant, IrFunction, IrInstruction, IrOp, IrOperand, Register,
};
use crate::snake::vm::values::{TypeCheck, VmValue};
use foldhash::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// The lines of one file that have a breakpoint, in ascending order.
pub type Breakpoints = Rc<RefCell<Vec<u32>>>;

/// A *step* is an index into the lowered code, and its registers are those of that code.
pub struct SourceMap {
    pub derivation: Derivation,
    pub steps: Vec<SourceStep>,
    /// In the order of their declarations.
    pub variables: Vec<Rc<SourceVariable>>,
    /// The value of each constant of the lowered code, if the module keeps one.
    pub constants: HashMap<IrConstant, VmValue>,
    pub breakpoints: Breakpoints,
    /// Whether the function's instructions have `flag::MAY_HURRY` as those breakpoints allow.
    pub is_marked: Cell<bool>,
    pub availability: OnceCell<Availability>,
}

pub struct SourceStep {
    pub line: u32,
    /// Whether to come here from another line is to reach this one. What the compiler adds at the end of a block has the
    /// line of the block's last statement, which may not have run.
    pub begins_line: bool,
    /// Whether its jump reaches a line anew, even if that is its own.
    pub repeats_line: bool,
    /// `None` for a jump, and if the final code has the instruction.
    pub omitted: Option<OmittedWork>,
}

/// What an instruction that the optimizer has removed would have done. A constant is `VmValue::NONE` if it is not known.
pub enum OmittedWork {
    Copy(IrOperand<VmValue>),
    /// With its place in an instance of the function's script.
    ReadVariable(u32),
    ReadModuleVariable(ScriptId, String),
    ReadSelf,
    ReadCapture(u32),
    BindFunction(VmValue),
    /// A string that a later instruction makes a longer one from.
    Join(Vec<IrOperand<VmValue>>),
    /// The keys and the values of a map that a later instruction makes a struct from.
    Gather(Vec<IrOperand<VmValue>>),
}

/// A parameter, a capture, a local variable or a local constant.
pub struct SourceVariable {
    pub name: String,
    pub role: LocalRole,
    pub storage: VariableStorage,
    pub is_constant: bool,
    pub check: Option<TypeCheck>,
    pub members: Option<EnumMembers>,
    /// These are in steps. See `DebugLocal`.
    pub scope: Range<u32>,
    pub half_assigned: Vec<Range<u32>>,
}

pub enum VariableStorage {
    Register(Register),
    /// The register has an array of one item, which closures share.
    Box(Register),
    /// `None` if the engine no longer declares it.
    Folded(Option<DeclaredValue>),
}

/// Says that ints are the members of an enum, of a script or of the engine.
#[derive(Clone)]
pub struct EnumMembers {
    pub enumeration: Arc<Enum>,
    /// How many arrays deep they are.
    pub depth: usize,
}

/// How a frame has come to the instruction of the final code that it is at.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Arrival {
    /// It has not begun.
    Start,
    /// The instruction before has just ended.
    AfterPrevious,
    /// The instruction has begun.
    UnderWay,
    /// Its task has paused there for some reason, as a restored one has.
    #[default]
    Paused,
    Unknown,
}

/// Where a frame is in the lowered code.
#[derive(Clone, Copy)]
pub struct Progress {
    /// The step that is shown: the one that is about to run, is under way, or has made the frame wait.
    pub at: u32,
    /// The first step that has not been done.
    pub next: u32,
}

impl SourceMap {
    pub fn lowered(&self, step: u32) -> &IrInstruction<IrConstant> {
        &self.derivation.lowered.instructions[step as usize]
    }

    /// A constant that is not known becomes `VmValue::NONE`.
    pub fn linked(&self, operand: IrOperand<IrConstant>) -> IrOperand<VmValue> {
        match operand {
            IrOperand::Register(register) => IrOperand::Register(register),
            IrOperand::Constant(constant) => {
                IrOperand::Constant(self.constants.get(&constant).copied().unwrap_or(VmValue::NONE))
            }
        }
    }

    pub fn line_at(&self, step: u32) -> u32 {
        self.steps[step as usize].line
    }

    /// The line that a frame has last reached once it is at this step, or 0 before the function's body.
    pub fn line_begun_by(&self, step: u32) -> u32 {
        self.steps[..=step as usize]
            .iter()
            .rfind(|earlier| earlier.begins_line)
            .map_or(0, |earlier| earlier.line)
    }

    pub fn has_breakpoint(&self, line: u32) -> bool {
        self.breakpoints.borrow().binary_search(&line).is_ok()
    }

    /// The lines that can be reached, in no order and with repeats.
    pub fn lines(&self) -> impl Iterator<Item = u32> {
        self.steps.iter().filter(|step| step.begins_line).map(|step| step.line)
    }

    /// For a frame that no debugger has followed to this index of the function's final code.
    ///
    /// Several steps may lead up to one instruction. Where it is not known which way the frame has come, it goes on from
    /// where all the ways have met, since to do a step twice could give a variable a wrong value.
    pub fn progress_at(&self, code: &IrFunction<VmValue>, index: usize, arrival: Arrival) -> Progress {
        let own = self.derivation.next_origin(index);
        let previous = (0..index).rev().find_map(|other| Some((other, self.derivation.origins[other]?)));
        let from_above = match previous {
            Some((_, step)) => Progress { at: step, next: step + 1 },
            None => Progress { at: 0, next: 0 },
        };

        match arrival {
            Arrival::Start | Arrival::AfterPrevious => from_above,
            Arrival::UnderWay => Progress { at: own, next: own },
            Arrival::Paused | Arrival::Unknown => {
                let here = previous.map_or(0, |(other, _)| other + 1)..=index;
                let follows_wait = arrival == Arrival::Paused
                    && previous.is_some_and(|(other, _)| is_wait(code.instructions[other].op));
                let may_have_jumped = code.instructions.iter().enumerate().any(|(source, jump)| {
                    let leads_here = jump.target.is_some_and(|target| here.contains(&(target as usize)));
                    // A task does not pause after a jump forward.
                    leads_here && (jump.jumps_back(source) || !follows_wait)
                });
                if !may_have_jumped {
                    return from_above;
                }
                let landings = self.derivation.lowered.instructions.iter().filter_map(|jump| jump.target);
                let meeting = landings.filter(|&landing| landing <= own).fold(from_above.next, u32::max);
                Progress { at: meeting, next: meeting }
            }
        }
    }
}

fn is_wait(op: IrOp) -> bool {
    matches!(op, IrOp::Pause | IrOp::Builtin(Builtin::Wait | Builtin::WaitUnscaled | Builtin::BeginWait))
}
