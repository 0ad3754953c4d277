//! From register code and the interpreter's feedback to Cranelift's IR.
//!
//! The translator walks the instructions as the interpreter would, but with an `AbstractState` of SSA values where the
//! interpreter has a frame. What it assumes at the head of a loop may turn out wrong at the loop's end; it
//! then corrects its `LoopPlans` and starts again.
//!
//! | | |
//! |---|---|
//! | making IR | `emit` (blocks, memory and calls) and `value` (the forms of a value), which know nothing of instructions |
//! | what is known | `state` (the registers, and facts about memory), `schedule` (blocks and loops), `places` (functions and lines) |
//! | control | `flow` (jumps and merges), `loops`, `safepoints`, `guards` (ways out), `targets` (what a call reaches), `calls` |
//! | fast paths | `numbers`, `vectors`, `compare`, `arrays`, `maps`, `objects`, `closures`, `types`, `variables`, `builtins`, `math`, `vector_math`, `engine`; `slow_path` for all the rest |
//!
//! A fast path gives `None` if it does not apply to the types at hand. By then it may have emitted guards, but nothing
//! that has an effect.

mod arrays;
mod builtins;
mod calls;
mod closures;
mod compare;
mod emit;
mod engine;
mod flow;
mod guards;
mod loops;
mod maps;
mod math;
mod numbers;
mod objects;
mod places;
mod safepoints;
mod schedule;
mod slow_path;
mod state;
mod targets;
mod types;
mod value;
mod variables;
mod vector_math;
mod vectors;

use super::backend::{Conventions, code_signature};
use super::code_map::{ENTRY_PLACE, PlaceId, Places};
use super::entry::CompiledRun;
use super::exit::{Exit, ExitReason};
use super::profile::{Feedback, JitJob, ProfiledBody, ShapeSet, Speculation};
use crate::snake::optimizer::{IrInstruction, IrOp, IrOperand, Register};
use crate::snake::vm::code::REGISTER_BYTES;
use crate::snake::vm::values::{VmValue, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, Block, InstBuilder};
use emit::ClifEmitter;
use flow::Edge;
use loops::{LoopPlans, OpenLoop};
use places::PlaceTable;
use schedule::BlockSchedule;
use state::{AbstractState, KnownCell};
use std::mem::offset_of;
use std::sync::Arc;
use value::JitValue;

/// Each pass learns something about every loop that it reaches, so few are needed.
const MOST_PASSES: usize = 24;

pub struct Translation {
    /// How many cells of the stack the code uses.
    pub extent: usize,
    pub exits: Vec<Arc<Exit>>,
    pub method_tables: Vec<Vec<usize>>,
    pub places: Places,
}

/// Fills `function`. `None` if its loops' types take too many passes to work out.
pub fn translate(
    job: &JitJob,
    conventions: &Conventions,
    function: &mut ir::Function,
) -> Option<Translation> {
    let schedules: Vec<BlockSchedule> =
        job.bodies.iter().map(|body| BlockSchedule::of(body, job.speculation)).collect();
    let mut plans = LoopPlans::default();
    for _ in 0..MOST_PASSES {
        function.clear();
        function.signature = code_signature();
        plans.has_changed = false;
        let emit = ClifEmitter::new(function, conventions, &job.addresses);
        let translation = Translator::new(job, &schedules, &mut plans, emit).run();
        if !plans.has_changed {
            return Some(translation);
        }
    }
    None
}

/// The function being translated, or one that is inlined in it.
struct InlineFrame {
    body: usize,
    /// The cell at which its registers start.
    base: usize,
    /// The instruction being translated.
    index: usize,
    /// The call that it is inlined at.
    caller: Option<PlaceId>,
    /// For each block, the edges that wait for it.
    pending: Vec<Vec<Edge>>,
    loops: Vec<OpenLoop>,
    /// Of an inlined function: the edges that have returned, each with its value.
    returns: Vec<(Edge, JitValue)>,
}

struct Translator<'a> {
    job: &'a JitJob,
    /// One for each of the job's bodies.
    schedules: &'a [BlockSchedule],
    plans: &'a mut LoopPlans,
    emit: ClifEmitter<'a>,
    frames: Vec<InlineFrame>,
    state: AbstractState,
    /// False once the current block has ended with no way on.
    is_reachable: bool,
    /// The edges on which the current instruction's fast path does not apply.
    fallbacks: Vec<Edge>,
    /// Where every exit goes, with its address.
    exit_block: Block,
    exits: Vec<Arc<Exit>>,
    extent: usize,
    /// Whether the code calls other compiled code.
    makes_calls: bool,
    inlined_instructions: usize,
    /// Strings that are sure to be constants, though not which.
    constant_texts: Vec<JitValue>,
    /// What `Fact::Classes` refers to.
    shape_sets: Vec<ShapeSet>,
    method_tables: Vec<Vec<usize>>,
    places: PlaceTable,
}

impl<'a> Translator<'a> {
    fn new(
        job: &'a JitJob,
        schedules: &'a [BlockSchedule],
        plans: &'a mut LoopPlans,
        mut emit: ClifEmitter<'a>,
    ) -> Self {
        Translator {
            job,
            schedules,
            plans,
            exit_block: emit.cold_block(),
            emit,
            frames: Vec::new(),
            state: AbstractState::default(),
            is_reachable: true,
            fallbacks: Vec::new(),
            exits: Vec::new(),
            extent: 0,
            makes_calls: false,
            inlined_instructions: 0,
            constant_texts: Vec::new(),
            shape_sets: Vec::new(),
            method_tables: Vec::new(),
            places: PlaceTable::new(job),
        }
    }

    fn run(mut self) -> Translation {
        self.push_frame(0, 0);
        let entry = self.take_edge();
        let start = self.emit.new_block();
        self.resume(Edge { block: start, state: entry.state.clone() });

        self.load_registers();
        self.walk();

        // Only now is it known how much room the code needs.
        self.resume(entry);
        self.emit.set_place(ENTRY_PLACE);
        self.check_room();
        self.emit.store_base();
        if !self.makes_calls {
            self.emit.note_calls_once();
        }
        self.emit.jump_to(start, &[]);
        self.finish_exit_block();
        Translation {
            extent: self.extent,
            exits: self.exits,
            method_tables: self.method_tables,
            places: self.places.places,
        }
    }

    /// Returns no value, having done nothing, if either stack is too full.
    fn check_room(&mut self) {
        let refusal = self.emit.cold_block();
        let end = self.emit.run_field(offset_of!(CompiledRun, end));
        let last = self.emit.address_of(self.extent);
        let fits = self.ins().icmp(IntCC::UnsignedLessThanOrEqual, last, end);
        self.emit.continue_if(fits, refusal);
        if self.makes_calls {
            let here = self.ins().get_stack_pointer(I64);
            let floor = self.emit.run_field(offset_of!(CompiledRun, floor));
            let fits = self.ins().icmp(IntCC::UnsignedGreaterThan, here, floor);
            self.emit.continue_if(fits, refusal);
        }
        self.within(refusal, |this| this.emit.return_nothing());
    }

    /// Takes in the registers that the code uses. The others stay in the frame.
    fn load_registers(&mut self) {
        let body = self.body();
        let schedule = self.schedule();
        let live = &schedule.live[body.range.start];
        let entered = self.checkpoint(body.range.start, ExitReason::EntryTypes);
        self.state.checkpoint = Some(entered);
        for register in (0..body.ir.registers)
            .filter(|&register| live.contains(register) && schedule.used.contains(register))
        {
            let tags = self.job.entry_tags.get(register as usize).copied().unwrap_or(tag::ANY);
            let value = self.load_speculating(self.emit.base, (register * REGISTER_BYTES) as i32, tags);
            self.state.cells[register as usize] = Some(KnownCell { value, is_saved: true });
        }
        self.state.checkpoint = None;
    }

    fn push_frame(&mut self, body: usize, base: usize) {
        let end = base + self.job.bodies[body].ir.registers as usize;
        self.extent = self.extent.max(end);
        self.state.cells.resize(end, None);
        let pending = self.schedules[body].blocks.iter().map(|_| Vec::new()).collect();
        let index = self.job.bodies[body].range.start;
        let caller = self.frames.last().map(|_| self.emit.place());
        self.frames.push(InlineFrame {
            body,
            base,
            index,
            caller,
            pending,
            loops: Vec::new(),
            returns: Vec::new(),
        });
    }

    fn frame(&self) -> &InlineFrame {
        self.frames.last().expect("a function is being translated")
    }

    fn frame_mut(&mut self) -> &mut InlineFrame {
        self.frames.last_mut().expect("a function is being translated")
    }

    fn body(&self) -> &'a ProfiledBody {
        &self.job.bodies[self.frame().body]
    }

    fn schedule(&self) -> &'a BlockSchedule {
        &self.schedules[self.frame().body]
    }

    /// The instruction that is being translated.
    fn ir(&self) -> &'a IrInstruction<VmValue> {
        &self.body().ir.instructions[self.frame().index]
    }

    fn feedback(&self) -> &'a Feedback {
        self.body().feedback(self.frame().index)
    }

    /// The cell of the stack, counted from the outermost frame, that one of the innermost frame's registers is.
    fn cell_of(&self, register: Register) -> usize {
        self.frame().base + register as usize
    }

    /// The address of the current `VmInstruction`.
    fn instruction_address(&mut self) -> ir::Value {
        self.emit.word(self.body().instruction_address(self.frame().index))
    }

    fn is_aggressive(&self) -> bool {
        self.job.speculation == Speculation::Aggressive
    }

    fn operand(&mut self, index: usize) -> JitValue {
        match self.ir().operands[index] {
            IrOperand::Constant(value) => JitValue::constant(value),
            IrOperand::Register(register) => self.read(self.cell_of(register)),
        }
    }

    fn operands(&mut self) -> Vec<JitValue> {
        (0..self.ir().operands.len()).map(|index| self.operand(index)).collect()
    }

    /// Ends an instruction with its result.
    fn set_result(&mut self, value: JitValue) {
        if let Some(register) = self.ir().result {
            self.write(self.cell_of(register), value);
        }
    }

    /// Translates the current instruction: its fast path, and its slow path wherever that does not apply.
    fn translate_instruction(&mut self) {
        self.mark_place();
        let fast_path = self.fast_path();
        if fast_path.is_none() && self.is_reachable {
            self.slow_path();
        }
        if self.fallbacks.is_empty() {
            return;
        }

        let mut done = Vec::from_iter(self.try_take_edge());
        let fallbacks = std::mem::take(&mut self.fallbacks);
        self.in_cold_code(|this| {
            this.merge(fallbacks);
            this.slow_path();
        });
        done.extend(self.try_take_edge());
        self.merge_before(self.frame().index + 1, done);
    }

    /// Translates the current instruction for the types that it has had.
    fn fast_path(&mut self) -> Option<()> {
        let result = match self.ir().op {
            IrOp::Move => self.operand(0),
            IrOp::Arithmetic(kind) => return self.arithmetic(kind),
            IrOp::Negate => self.negate()?,
            IrOp::Complement => {
                let int = self.int(0)?;
                JitValue::int(self.ins().bnot(int))
            }
            IrOp::Concat => self.concat(),
            IrOp::GetChar => self.get_char()?,
            IrOp::GetGlobal(global) => self.get_global(global),
            IrOp::SetGlobal(global) => self.set_global(global),
            IrOp::GetShared(_) => self.get_shared()?,
            IrOp::SetShared(_) => self.set_shared()?,
            IrOp::BindFunction => self.bound_function(),
            IrOp::NewClosure => self.new_closure()?,
            IrOp::GetCapture(index) => self.get_capture(index),
            IrOp::NewObject(_) => self.new_class_object()?,
            IrOp::Check(_) => self.check()?,
            IrOp::Is(_, expected) => return self.is_of_type(expected),
            IrOp::IfOwnMethod => return self.if_own_method(),
            IrOp::Catch => JitValue::NULL,
            IrOp::GetIndex => match self.likely_tags(0) {
                tag::STRING => self.get_char()?,
                tag::MAP => self.get_entry()?,
                _ => self.get_element()?,
            },
            IrOp::SetIndex if self.likely_tags(0) == tag::MAP => self.set_entry()?,
            IrOp::SetIndex => self.set_element()?,
            IrOp::GetField => self.get_member(self.feedback().results)?,
            IrOp::SetField => self.set_member()?,
            IrOp::NewArray => {
                let items = self.operands();
                self.new_array(&items)?
            }
            IrOp::NewRecord(shape) => self.new_record(shape)?,
            IrOp::Items => self.narrow(0, tag::ARRAY)?,
            IrOp::Builtin(builtin) => return self.builtin(builtin),
            IrOp::CallHost(_) => return self.call_host(),
            IrOp::Call(_) | IrOp::CallValue | IrOp::CallMethod | IrOp::CallSuper(_) => return self.call(),
            IrOp::Compare(comparison, expected) => return self.compare(comparison, expected),
            IrOp::Test(expected) => return self.test(expected),
            IrOp::Jump | IrOp::UnlessCopy | IrOp::Next | IrOp::Safepoint | IrOp::Return => {
                self.control();
                return Some(());
            }
            _ => return None,
        };
        self.set_result(result);
        Some(())
    }

    /// The instructions that never need their slow path, other than to fail.
    fn control(&mut self) {
        match self.ir().op {
            IrOp::UnlessCopy => self.unless_copy(),
            IrOp::Next => self.next_item(),
            IrOp::Return => self.return_value(),
            IrOp::Safepoint => self.safepoint(self.frame().index + 1),
            _ => self.jump(),
        }
    }
}
