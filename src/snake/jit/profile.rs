//! A copy of all that the compiler's thread needs: register code, and what the interpreter has seen of it.
//!
//! A reload may free the script while its job is being compiled, so the addresses in a job are only numbers.

use crate::runtime::{FieldType, Locator};
use crate::snake::optimizer::{Operation, Routine, Source, Step, lane_named};
use crate::snake::vm::Vm;
use crate::snake::vm::code::{COMPONENT_KIND, Function, Instruction, NO_SHAPE, REGISTER, flag};
use crate::snake::vm::host::HostImport;
use crate::snake::vm::shape::ShapeId;
use crate::snake::vm::value::{Tags, Value};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// Larger code stays on the interpreter, since compiling it could take longer than a game will wait to close.
/// The loops in a long function are still compiled.
const MOST_STEPS: usize = 3000;
const MOST_STEPS_AROUND_A_LOOP: usize = 30_000;
const MOST_REGISTERS: usize = 1000;
/// The longest function that may be inlined, and how many different ones a job may have.
const MOST_INLINED_STEPS: usize = 100;
const MOST_INLINED_FUNCTIONS: usize = 24;

/// How far code trusts the interpreter's notes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caution {
    /// There are none yet, as when the JIT is forced. Every step is compiled, for any types.
    Blind,
    /// What has not been seen makes the code leave.
    Bold,
    /// Bold code kept leaving and the notes did not say why, so steps fall back on their full meaning.
    Wary,
}

pub struct Job {
    /// For the log.
    pub name: String,
    /// The site's function, then those that may be inlined.
    pub bodies: Vec<Body>,
    /// The types that each register has had at the site.
    pub entry_tags: Vec<Tags>,
    pub caution: Caution,
    /// A number that grows whenever the notes say something new.
    pub knowledge: u32,
    pub addresses: Addresses,
}

/// Where the machine keeps what compiled code uses.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub vm: usize,
    pub run: usize,
    pub status: usize,
    pub cold_call: usize,
    pub fuel: usize,
    pub alarm: usize,
    pub host_calls: usize,
    pub free_lists: usize,
    pub marking: usize,
    pub recent_lookups: usize,
    pub characters: usize,
    pub type_names: usize,
}

pub struct Body {
    pub routine: Arc<Routine<Value>>,
    /// The steps to compile, from the site on.
    pub steps: Range<usize>,
    notes: Vec<Note>,
    code: usize,
}

impl Body {
    pub fn note(&self, step: usize) -> &Note {
        &self.notes[step - self.steps.start]
    }

    /// The address of a step's instruction.
    pub fn instruction(&self, step: usize) -> usize {
        self.code + step * size_of::<Instruction>()
    }
}

/// What is known about one step.
pub struct Note {
    pub was_executed: bool,
    /// See `flag::IRREGULAR`.
    pub is_irregular: bool,
    pub results: Tags,
    pub sources: [Tags; 2],
    pub member: Member,
    /// The lane of a vector that the member's name stands for.
    pub lane: Option<usize>,
    pub callee: Option<Callee>,
    /// The one int that the step has divided by.
    pub divisor: Option<i64>,
    pub host: Option<Arc<HostImport>>,
}

/// Where a step has found the member that it names.
#[derive(Clone, Copy)]
pub enum Member {
    /// Nowhere yet, or not always in a field.
    Irregular,
    /// Always in maps of one shape.
    Slot {
        shape: ShapeId,
        slot: u32,
    },
    /// In maps of several shapes, some of which may lack it.
    AnyShape,
    Field(ComponentField),
}

#[derive(Clone, Copy)]
pub struct ComponentField {
    pub kind: u32,
    pub locator: Locator,
    pub ty: FieldType,
    pub offset: usize,
    pub is_read_only: bool,
}

/// The one function that a step has called.
#[derive(Clone, Copy)]
pub struct Callee {
    /// The payload of the value that it was called through.
    pub value: u64,
    /// The address at which the address of its code is kept.
    pub entry: usize,
    /// Its place among the job's bodies, if it may be inlined.
    pub body: Option<usize>,
}

struct Profiler<'a> {
    vm: &'a Vm,
    /// The function and the steps of each body.
    chosen: Vec<(&'a Function, Range<usize>)>,
    knowledge: u32,
}

/// The job for the site at `start`, unless it is too large.
pub fn job(vm: &Vm, start: &Instruction, entry_tags: &[Tags]) -> Option<Job> {
    let (function, first) = (start.function(), start.index());
    let steps = &function.routine.steps;
    if steps.len() > MOST_STEPS_AROUND_A_LOOP || function.registers() > MOST_REGISTERS {
        return None;
    }
    let last = steps.iter().rposition(|step| first == 0 || step.target == Some(first as u32))?;
    if last.checked_sub(first)? >= MOST_STEPS {
        return None;
    }
    let mut profiler = Profiler { vm, chosen: vec![(function, first..last + 1)], knowledge: 0 };
    let mut bodies = Vec::new();
    while let Some((function, steps)) = profiler.chosen.get(bodies.len()).cloned() {
        bodies.push(Body {
            routine: function.routine.clone(),
            notes: function.code()[steps.clone()]
                .iter()
                .map(|instruction| profiler.note(instruction))
                .collect(),
            steps,
            code: function.code().as_ptr() as usize,
        });
    }
    let place = if first == 0 { "" } else { "the loop in " };
    Some(Job {
        name: format!("{place}{} at line {}", function.name, start.step().position.line),
        bodies,
        entry_tags: entry_tags.to_vec(),
        caution: Caution::Bold,
        knowledge: profiler.knowledge + entry_tags.iter().map(|tags| tags.count_ones()).sum::<u32>(),
        addresses: addresses(vm),
    })
}

fn addresses(vm: &Vm) -> Addresses {
    let (free_lists, marking) = vm.memory.heap.addresses();
    let (characters, type_names) = vm.memory.addresses();
    Addresses {
        vm: std::ptr::from_ref(vm) as usize,
        run: vm.jit.run.as_ptr() as usize,
        status: vm.jit.status.as_ptr() as usize,
        cold_call: vm.jit.cold_call.as_ptr() as usize,
        fuel: vm.control().fuel.as_ptr() as usize,
        alarm: vm.control().alarm.as_ptr() as usize,
        host_calls: vm.control().host_epoch.as_ptr() as usize,
        free_lists,
        marking,
        recent_lookups: vm.memory.shapes.recent_address(),
        characters,
        type_names,
    }
}

impl<'a> Profiler<'a> {
    fn note(&mut self, instruction: &'a Instruction) -> Note {
        let step = instruction.step();
        let (results, sources) = (instruction.results.get(), instruction.source_tags());
        let seen = [instruction.flags.get().into(), results, sources[0], sources[1]];
        self.knowledge += seen.iter().map(|bits: &u16| bits.count_ones()).sum::<u32>();
        let name = member_name(step);
        Note {
            was_executed: instruction.has(flag::EXECUTED),
            is_irregular: instruction.has(flag::IRREGULAR),
            results,
            sources,
            member: name.map_or(Member::Irregular, |_| self.member(instruction)),
            lane: name.and_then(lane_named),
            callee: self.callee(instruction),
            divisor: match step.sources[..] {
                [Source::Register(_), Source::Register(_)] if !instruction.has(flag::UNSTEADY) => {
                    instruction.k.get().as_int()
                }
                _ => None,
            },
            host: match step.operation {
                Operation::CallHost(host) => {
                    Some(instruction.function().module().hosts[host as usize].clone())
                }
                _ => None,
            },
        }
    }

    fn member(&self, instruction: &Instruction) -> Member {
        let (cache, detail) = (instruction.cache.get(), instruction.c.get());
        if instruction.has(flag::IRREGULAR) {
            Member::Irregular
        } else if instruction.has(flag::POLYMORPHIC) {
            Member::AnyShape
        } else if cache == NO_SHAPE {
            Member::Irregular
        } else if cache & COMPONENT_KIND == 0 {
            Member::Slot { shape: cache, slot: detail / REGISTER }
        } else {
            let (api, kind) = (self.vm.api.borrow(), cache & !COMPONENT_KIND);
            let component = &api.components[kind as usize];
            let field = &component.fields[detail as usize];
            let (ty, offset, is_read_only) = (field.ty, field.offset, field.read_only);
            Member::Field(ComponentField { kind, locator: component.locator, ty, offset, is_read_only })
        }
    }

    fn callee(&mut self, instruction: &'a Instruction) -> Option<Callee> {
        let (step, value) = (instruction.step(), instruction.k.get());
        let function = match step.operation {
            // SAFETY: the script is running, and so keeps its code.
            Operation::Call(index) => unsafe { instruction.function().callee(index).as_ref() },
            Operation::CallValue | Operation::CallMethod if !instruction.has(flag::UNSTEADY) => {
                // SAFETY: the callee is of the instruction's own script, which is running and so keeps its code.
                unsafe { value.as_function()?.current()?.as_ref() }
            }
            _ => return None,
        };
        (function.parameters() == step.arguments.as_ref()?.len()).then(|| Callee {
            value: value.bits(),
            entry: Rc::as_ptr(&function.tier.entry) as usize,
            body: instruction.has(flag::EXECUTED).then(|| self.inlinable(function)).flatten(),
        })
    }

    /// A short function with no loops gets a body.
    fn inlinable(&mut self, function: &'a Function) -> Option<usize> {
        let steps = &function.routine.steps;
        if steps.len() > MOST_INLINED_STEPS
            || steps.iter().enumerate().any(|(index, step)| step.jumps_back(index))
        {
            return None;
        }
        let known = self.chosen.iter().position(|(other, _)| std::ptr::eq(*other, function));
        known.or_else(|| {
            let position = Some(self.chosen.len()).filter(|&count| count <= MOST_INLINED_FUNCTIONS)?;
            self.chosen.push((function, 0..steps.len()));
            Some(position)
        })
    }
}

fn member_name(step: &Step<Value>) -> Option<&str> {
    match (step.operation, step.sources.get(1)?) {
        (Operation::GetField | Operation::SetField | Operation::CallMethod, Source::Constant(name)) => {
            name.as_text()
        }
        _ => None,
    }
}
