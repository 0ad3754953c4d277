//! When to compile, and when to compile again.
//!
//! An entry point is the start of a function or of a loop. A function's code covers all of it. A loop's code covers
//! that loop alone, which is how a running or a resumed function gets into compiled code.

use super::Jit;
use super::backend::MachineCode;
use super::profile::{self, Speculation};
use crate::snake::vm::code::{Registers, VmFunction, VmInstruction};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Stack;
use crate::snake::vm::values::Tags;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// How often the interpreter passes an entry point before it is compiled, and between looks at the compiler's progress.
pub const WARM_UP_PASSES: i32 = 300;
/// A function that has had this many calls when one of its loops is hot is compiled in place of that.
const FREQUENT_CALLS: i32 = 20;
/// The passes between looks at an entry point that will not be compiled.
const ABANDONED_PASSES: i32 = i16::MAX as i32;
/// How often an entry point's first code may deoptimize before it is replaced. That doubles with every second version,
/// up to `MOST_DOUBLINGS` times.
const DEOPTIMIZATION_LIMIT: u32 = 16;
const MOST_DOUBLINGS: u32 = 20;
/// The limits where the JIT is forced.
const FORCED_WARM_UP_PASSES: i32 = 2;
const FORCED_DEOPTIMIZATION_LIMIT: u32 = 2;

/// Those of one function, in order. This is what the JIT keeps in `TierData::private`.
#[derive(Default)]
pub struct JitEntryPoints(RefCell<Vec<Rc<JitEntryPoint>>>);

pub struct JitEntryPoint {
    /// The index of its instruction.
    index: usize,
    /// The address of `code`, or 0. For the start of a function it is `TierData::entry`, which compiled callers read.
    address: Rc<Cell<usize>>,
    code: RefCell<Option<MachineCode>>,
    /// The types that each register has had here.
    register_tags: RefCell<Vec<Tags>>,
    stage: Cell<CompileStage>,
    /// The latest job's.
    speculation: Cell<Speculation>,
    /// The latest job's; see `JitJob::feedback_bits`.
    feedback_bits: Cell<u32>,
    /// How many jobs it has had.
    versions: Cell<u32>,
    /// Since its code was installed.
    deoptimizations: Cell<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum CompileStage {
    /// The interpreter has only just met it.
    Cold,
    /// It is warming up, or has code.
    Idle,
    Compiling,
    /// It cannot be compiled, or not any better.
    Final,
}

impl JitEntryPoints {
    fn of(function: &VmFunction) -> &JitEntryPoints {
        let private = function.tier.private.get_or_init(|| Box::new(JitEntryPoints::default()));
        private.downcast_ref().expect("only the JIT keeps anything there")
    }

    /// The entry point at an instruction, which is made if it is new.
    pub fn at(start: &VmInstruction) -> Rc<JitEntryPoint> {
        let index = start.index();
        let mut all = JitEntryPoints::of(start.function()).0.borrow_mut();
        match all.binary_search_by_key(&index, |entry_point| entry_point.index) {
            Ok(position) => all[position].clone(),
            Err(position) => {
                let address = if index == 0 { start.function().tier.entry.clone() } else { Rc::default() };
                let entry_point = Rc::new(JitEntryPoint::new(index, address));
                all.insert(position, entry_point.clone());
                entry_point
            }
        }
    }

    /// Forgets all of a function's, and gives their code.
    pub fn clear(function: &VmFunction) -> Vec<MachineCode> {
        let mut code = Vec::new();
        if function.tier.private.get().is_some() {
            for entry_point in JitEntryPoints::of(function).0.take() {
                code.extend(entry_point.uninstall());
            }
        }
        code
    }
}

impl JitEntryPoint {
    fn new(index: usize, address: Rc<Cell<usize>>) -> JitEntryPoint {
        JitEntryPoint {
            index,
            address,
            code: RefCell::default(),
            register_tags: RefCell::default(),
            stage: CompileStage::Cold.into(),
            speculation: Speculation::Off.into(),
            feedback_bits: 0.into(),
            versions: 0.into(),
            deoptimizations: 0.into(),
        }
    }

    /// How many cells of the stack its code needs.
    pub fn extent(&self) -> Option<usize> {
        self.code.borrow().as_ref().map(|code| code.extent)
    }

    /// Gives the code that it replaces.
    pub fn install(&self, code: MachineCode) -> Option<MachineCode> {
        self.address.set(code.address());
        self.stage.set(CompileStage::Idle);
        self.deoptimizations.set(0);
        self.code.replace(Some(code))
    }

    fn uninstall(&self) -> Option<MachineCode> {
        self.address.set(0);
        self.code.take()
    }

    pub fn abandon(&self) {
        self.stage.set(CompileStage::Final);
    }

    /// The stack must be at this entry point.
    fn record_register_types(&self, stack: &Stack) {
        let Registers(registers) = stack.innermost_registers();
        let mut register_tags = self.register_tags.borrow_mut();
        register_tags.resize(registers.len(), 0);
        for (tags, register) in register_tags.iter_mut().zip(registers) {
            *tags |= register.get().tag();
        }
    }

    /// How far the next job should speculate. `None` if it could be no better than the last.
    fn next_speculation(&self, feedback_bits: u32) -> Option<Speculation> {
        let has_new_feedback = feedback_bits != self.feedback_bits.get();
        match self.speculation.get() {
            _ if self.stage.get() == CompileStage::Cold => Some(Speculation::Off),
            Speculation::Off => Some(Speculation::Aggressive),
            same if has_new_feedback => Some(same),
            Speculation::Aggressive => Some(Speculation::Conservative),
            Speculation::Conservative => None,
        }
    }
}

impl Jit {
    /// The address of the code for the entry point that the stack is at, if it has any by now.
    pub(super) fn code_at(&self, vm: &Vm, stack: &Stack) -> Option<usize> {
        let start = stack.instruction();
        let entry_point = JitEntryPoints::at(start);
        if entry_point.address.get() == 0 {
            self.warm_up(vm, &entry_point, stack);
        }
        let address = entry_point.address.get();
        if address != 0 && entry_point.speculation.get() != Speculation::Off {
            return Some(address);
        }

        start.countdown.set(match entry_point.stage.get() {
            CompileStage::Final => ABANDONED_PASSES,
            _ if self.is_forced.get() => FORCED_WARM_UP_PASSES,
            _ => WARM_UP_PASSES,
        });
        // Code that was made with no type feedback runs once. After that the interpreter collects some.
        self.retired.borrow_mut().extend(entry_point.uninstall());
        (address != 0).then_some(address)
    }

    /// Moves an entry point that has no code one stage on.
    fn warm_up(&self, vm: &Vm, entry_point: &Rc<JitEntryPoint>, stack: &Stack) {
        entry_point.record_register_types(stack);
        match entry_point.stage.get() {
            CompileStage::Cold if self.is_forced.get() => self.compile(vm, entry_point, stack.instruction()),
            CompileStage::Cold => entry_point.stage.set(CompileStage::Idle),
            CompileStage::Idle if self.prefers_function_to_loop(vm, stack.instruction()) => {}
            CompileStage::Idle => self.compile(vm, entry_point, stack.instruction()),
            CompileStage::Compiling => self.install_finished(vm),
            CompileStage::Final => {}
        }
    }

    /// Whether a hot loop should wait, since its function is called so often that the code for that will do for both.
    fn prefers_function_to_loop(&self, vm: &Vm, start: &VmInstruction) -> bool {
        if start.index() == 0 || self.is_forced.get() {
            return false;
        }
        let first = &start.function().code()[0];
        let function = JitEntryPoints::at(first);
        let is_called_often = (1..=WARM_UP_PASSES - FREQUENT_CALLS).contains(&first.countdown.get());
        match function.stage.get() {
            CompileStage::Compiling => self.install_finished(vm),
            CompileStage::Idle if function.address.get() == 0 && is_called_often => first.countdown.set(0),
            _ => return false,
        }
        true
    }

    /// Counts a deoptimization of the code that begins at `start`. If the cause was the registers that the code began
    /// with, `entered` has those.
    pub(super) fn count_deoptimization(&self, vm: &Vm, start: &VmInstruction, entered: Option<&Stack>) {
        let entry_point = JitEntryPoints::at(start);
        if let Some(stack) = entered {
            entry_point.record_register_types(stack);
        }
        let count = entry_point.deoptimizations.get().saturating_add(1);
        entry_point.deoptimizations.set(count);

        let first_limit =
            if self.is_forced.get() { FORCED_DEOPTIMIZATION_LIMIT } else { DEOPTIMIZATION_LIMIT };
        let limit = first_limit << (entry_point.versions.get() / 2).min(MOST_DOUBLINGS);
        match entry_point.stage.get() {
            CompileStage::Idle if count >= limit => self.compile(vm, &entry_point, start),
            CompileStage::Compiling => self.install_finished(vm),
            _ => {}
        }
    }

    fn compile(&self, vm: &Vm, entry_point: &Rc<JitEntryPoint>, start: &VmInstruction) {
        self.install_finished(vm);
        if !self.has_room_for_job() {
            return;
        }
        let job = profile::job_for(self, vm, start, &entry_point.register_tags.borrow());
        let Some(mut job) = job else { return entry_point.abandon() };
        let Some(speculation) = entry_point.next_speculation(job.feedback_bits) else {
            return entry_point.abandon();
        };
        job.speculation = speculation;

        entry_point.speculation.set(speculation);
        entry_point.feedback_bits.set(job.feedback_bits);
        entry_point.versions.set(entry_point.versions.get() + 1);
        entry_point.stage.set(CompileStage::Compiling);
        self.submit(vm, entry_point, job);
        if self.is_forced.get() {
            vm.services.in_engine(|| self.wait_for_all_jobs(vm));
        }
    }
}
