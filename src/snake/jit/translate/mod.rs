//! From register code and the interpreter's notes to Cranelift's IR.
//!
//! The translator walks the steps as the interpreter would, but with a `State` of SSA values where the
//! interpreter has a frame. What it assumes at the head of a loop may turn out wrong at the loop's end; it
//! then corrects its `Plan` and starts again.
//!
//! | | |
//! |---|---|
//! | what is known | `item` (one value), `state` (all of them, and facts about memory), `graph` (blocks and loops) |
//! | control | `flow` (jumps, merges and loops), `guards` (ways out), `calls` |
//! | steps | `numbers`, `vectors`, `compare`, `arrays`, `maps`, `builtins`, `engine`; `slow` for all the rest |

mod arrays;
mod builtins;
mod calls;
mod compare;
mod emit;
mod engine;
mod flow;
mod graph;
mod guards;
mod item;
mod maps;
mod numbers;
mod slow;
mod state;
mod vectors;

use super::backend::{Conventions, code_signature};
use super::entry::Run;
use super::exit::{Exit, Reason};
use super::profile::{Body, Caution, Job, Note};
use crate::snake::optimizer::{Operation, Register, Source, Step};
use crate::snake::vm::code::REGISTER;
use crate::snake::vm::value::{Value, tag};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    self, Block, InstBuilder, SigRef, Signature, StackSlot, StackSlotData, StackSlotKind, Value as Ssa,
};
use flow::{Edge, OpenLoop, Plan};
use graph::Graph;
use item::{ANY, Item};
use state::{Fact, Slot, State};
use std::mem::offset_of;
use std::sync::Arc;

/// Each pass learns something about every loop that it reaches, so few are needed.
const MOST_PASSES: usize = 24;

pub struct Translation {
    /// How many slots of the stack the code uses.
    pub extent: usize,
    pub exits: Vec<Arc<Exit>>,
}

/// Fills `function`. `None` if its loops' types take too long to settle.
pub fn translate(job: &Job, conventions: &Conventions, function: &mut ir::Function) -> Option<Translation> {
    let graphs: Vec<Graph> = job.bodies.iter().map(|body| Graph::of(body, job.caution)).collect();
    let mut plan = Plan::default();
    (0..MOST_PASSES).find_map(|_| {
        function.clear();
        function.signature = code_signature();
        let translation = Translator::new(job, conventions, &graphs, &mut plan, function).run();
        (!std::mem::take(&mut plan.has_changed)).then_some(translation)
    })
}

/// The function being translated, or one that is inlined in it.
struct Frame {
    body: usize,
    /// The slot at which its registers start.
    base: usize,
    /// The step being translated.
    index: usize,
    /// For each block, the edges that wait for it.
    pending: Vec<Vec<Edge>>,
    loops: Vec<OpenLoop>,
    /// Of an inlined function: the edges that have returned, each with its value.
    returns: Vec<(Edge, Item)>,
}

struct Translator<'a> {
    job: &'a Job,
    conventions: &'a Conventions,
    graphs: &'a [Graph],
    plan: &'a mut Plan,
    cursor: FuncCursor<'a>,
    /// The address of the outermost frame.
    base: Ssa,
    base_slot: StackSlot,
    frames: Vec<Frame>,
    state: State,
    /// False once the current block has ended with no way on.
    is_reachable: bool,
    /// Whether new blocks are rarely run.
    is_cold: bool,
    /// The edges on which the current step's shortcut does not apply.
    fallbacks: Vec<Edge>,
    /// Where every exit goes, with its address.
    way_out: Block,
    exits: Vec<Arc<Exit>>,
    extent: usize,
    makes_calls: bool,
    inlined_steps: usize,
    /// Strings that are sure to be constants, though not which.
    constant_texts: Vec<Item>,
    signatures: Vec<(Signature, SigRef)>,
    host_room: Option<StackSlot>,
}

impl<'a> Translator<'a> {
    fn new(
        job: &'a Job,
        conventions: &'a Conventions,
        graphs: &'a [Graph],
        plan: &'a mut Plan,
        function: &'a mut ir::Function,
    ) -> Self {
        let (entry, way_out) = (function.dfg.make_block(), function.dfg.make_block());
        let base = function.dfg.append_block_param(entry, I64);
        let base_slot =
            function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3));
        let mut cursor = FuncCursor::new(function);
        cursor.insert_block(entry);
        cursor.func.layout.append_block(way_out);
        Translator {
            job,
            conventions,
            graphs,
            plan,
            cursor,
            base,
            base_slot,
            frames: Vec::new(),
            state: State::default(),
            is_reachable: true,
            is_cold: false,
            fallbacks: Vec::new(),
            way_out,
            exits: Vec::new(),
            extent: 0,
            makes_calls: false,
            inlined_steps: 0,
            constant_texts: Vec::new(),
            signatures: Vec::new(),
            host_room: None,
        }
    }

    fn run(mut self) -> Translation {
        self.push_frame(0, 0);
        let (entry, start) = (self.take_edge(), self.new_block());
        self.resume(Edge { block: start, state: entry.state.clone() });

        self.load_registers();
        self.walk();

        // Only now is it known how much room the code needs.
        self.resume(entry);
        self.frames[0].index = self.body().steps.start;
        self.check_room();
        let (base, slot) = (self.base, self.base_slot);
        self.ins().stack_store(I64, base, slot, 0);
        if self.makes_calls && self.frame().index == 0 {
            self.burn(1, 0);
        }
        self.jump_to(start, &[]);
        self.finish_way_out();
        Translation { extent: self.extent, exits: self.exits }
    }

    /// Returns no value, having done nothing, if either stack is too full.
    fn check_room(&mut self) {
        let (refusal, end) = (self.cold_block(), self.run_field(offset_of!(Run, end)));
        let last = self.address_of(self.extent);
        let fits = self.ins().icmp(IntCC::UnsignedLessThanOrEqual, last, end);
        self.continue_if(fits, refusal);
        if self.makes_calls {
            let (here, floor) = (self.ins().get_stack_pointer(I64), self.run_field(offset_of!(Run, floor)));
            let fits = self.ins().icmp(IntCC::UnsignedGreaterThan, here, floor);
            self.continue_if(fits, refusal);
        }
        self.within(refusal, Self::return_nothing);
    }

    /// Takes in the registers that the code uses. The others stay in the frame.
    fn load_registers(&mut self) {
        let (body, graph) = (self.body(), self.graph());
        let live = &graph.live[body.steps.start];
        let entered = self.way_back(body.steps.start, Reason::Entry);
        self.state.way_back = Some(entered);
        for register in (0..body.routine.registers).filter(|&r| live.contains(r) && graph.used.contains(r)) {
            let tags = self.job.entry_tags.get(register as usize).copied().unwrap_or(ANY);
            let item = self.load_expecting(self.base, (register * REGISTER) as i32, tags);
            self.state.slots[register as usize] = Some(Slot { item, is_saved: true });
        }
        self.state.way_back = None;
    }

    fn push_frame(&mut self, body: usize, base: usize) {
        let end = base + self.job.bodies[body].routine.registers as usize;
        self.extent = self.extent.max(end);
        self.state.slots.resize(end, None);
        let pending = self.graphs[body].blocks.iter().map(|_| Vec::new()).collect();
        let index = self.job.bodies[body].steps.start;
        self.frames.push(Frame { body, base, index, pending, loops: Vec::new(), returns: Vec::new() });
    }

    fn frame(&self) -> &Frame {
        self.frames.last().expect("a function is being translated")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is being translated")
    }

    fn body(&self) -> &'a Body {
        &self.job.bodies[self.frame().body]
    }

    fn graph(&self) -> &'a Graph {
        &self.graphs[self.frame().body]
    }

    fn step(&self) -> &'a Step<Value> {
        &self.body().routine.steps[self.frame().index]
    }

    fn note(&self) -> &'a Note {
        self.body().note(self.frame().index)
    }

    fn slot_of(&self, register: Register) -> usize {
        self.frame().base + register as usize
    }

    fn is_bold(&self) -> bool {
        self.job.caution == Caution::Bold
    }

    fn source(&mut self, index: usize) -> Item {
        match self.step().sources[index] {
            Source::Constant(value) => Item::constant(value),
            Source::Register(register) => self.read(self.slot_of(register)),
        }
    }

    /// Ends a step with its result.
    fn give(&mut self, item: Item) {
        if let Some(register) = self.step().result {
            self.write(self.slot_of(register), item);
        }
    }

    /// Translates the current step: its shortcut, and its full meaning wherever that does not apply.
    fn translate_step(&mut self) {
        if self.shortcut().is_none() && self.is_reachable {
            self.slow_step();
        }
        if !self.fallbacks.is_empty() {
            let mut done: Vec<Edge> = self.try_take_edge().into_iter().collect();
            let (was_cold, fallbacks) =
                (std::mem::replace(&mut self.is_cold, true), std::mem::take(&mut self.fallbacks));
            self.merge(fallbacks);
            self.slow_step();
            done.extend(self.try_take_edge());
            self.is_cold = was_cold;
            self.merge_before(self.frame().index + 1, done);
        }
    }

    /// `None` if there is none for the types at hand. It may have emitted guards, but nothing else.
    fn shortcut(&mut self) -> Option<()> {
        let result = match self.step().operation {
            Operation::Move => self.source(0),
            Operation::Arithmetic(kind) => return self.arithmetic(kind),
            Operation::Negate => self.negate()?,
            Operation::Complement => {
                let int = self.int(0)?;
                Item::int(self.ins().bnot(int))
            }
            Operation::Concat => self.concat(),
            Operation::GetChar => self.get_char()?,
            Operation::GetGlobal(global) => self.get_global(global),
            Operation::SetGlobal(global) => self.set_global(global),
            Operation::GetIndex => match self.expected(0) {
                tag::STRING => self.get_char()?,
                tag::MAP => self.get_entry()?,
                _ => self.get_element()?,
            },
            Operation::SetIndex if self.expected(0) == tag::MAP => self.set_entry()?,
            Operation::SetIndex => self.set_element()?,
            Operation::GetField => self.get_member(self.note().results)?,
            Operation::SetField => self.set_member()?,
            Operation::NewArray => self.new_object(None)?,
            Operation::NewRecord(shape) => self.new_object(Some(shape))?,
            Operation::Items => self.narrow(0, tag::ARRAY)?,
            Operation::Builtin(builtin) => return self.builtin(builtin),
            Operation::CallHost(_) => return self.call_host(),
            Operation::Call(_) | Operation::CallValue | Operation::CallMethod => return self.call(),
            Operation::Compare(comparison, expected) => return self.compare(comparison, expected),
            Operation::Test(expected) => return self.test(expected),
            Operation::Jump | Operation::UnlessVector | Operation::Next | Operation::Return => {
                self.control();
                return Some(());
            }
            _ => return None,
        };
        self.give(result);
        Some(())
    }

    /// The steps that never need their full meaning, other than to fail.
    fn control(&mut self) {
        match self.step().operation {
            Operation::UnlessVector => self.unless_vector(),
            Operation::Next => self.next_item(),
            Operation::Return => self.give_back(),
            _ => self.jump(),
        }
    }

    fn get_global(&mut self, global: u32) -> Item {
        self.recall(Fact::Global(global), |this| {
            let globals = this.run_field(offset_of!(Run, globals));
            this.load_expecting(globals, (global * REGISTER) as i32, this.note().results)
        })
    }

    fn set_global(&mut self, global: u32) -> Item {
        let (value, globals) = (self.source(0), self.run_field(offset_of!(Run, globals)));
        self.assign(Fact::Global(global), value, globals, (global * REGISTER) as i32);
        value
    }
}
