//! A copy of all that the compiler's thread needs: register code, and the interpreter's type feedback for it.
//!
//! A reload may free the script while its job is being compiled, so the addresses in a job are only numbers.

mod callees;
mod classes;

pub use callees::{CallCase, CallSite, KnownCallee};
pub use classes::{ClassFields, KnownClass, KnownRefinement, KnownType, KnownVariable, ShapeSet, StoreRule};

use super::Jit;
use crate::runtime::{FieldType, Layout, Locator};
use crate::snake::lanes::lane_named;
use crate::snake::optimizer::{IrFunction, IrInstruction, IrOp, IrOperand};
use crate::snake::vm::base::Maths;
use crate::snake::vm::code::{CachedMember, HostImport, SightingCounts, VmFunction, VmInstruction, flag};
use crate::snake::vm::machine::{FunctionLabel, Vm};
use crate::snake::vm::values::{ClassLayout, ShapeId, Tags, VmValue, tag};
use foldhash::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// Larger code stays on the interpreter, since compiling it could take longer than a game will wait to close.
/// The loops in a long function are still compiled.
const MOST_INSTRUCTIONS: usize = 3000;
const MOST_INSTRUCTIONS_AROUND_A_LOOP: usize = 30_000;
const MOST_REGISTERS: usize = 1000;

/// How far code trusts the type feedback.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speculation {
    /// There is none yet, as when the JIT is forced. Every instruction is compiled, for any types.
    Off,
    /// The code deoptimizes at whatever has not been seen.
    Aggressive,
    /// Aggressive code kept deoptimizing and the feedback did not say why, so instructions take their slow paths
    /// instead.
    Conservative,
}

pub struct JitJob {
    /// For the log.
    pub name: String,
    /// The entry point's function, then those that may be inlined.
    pub bodies: Vec<ProfiledBody>,
    /// The functions that the bodies name or call through values, by the addresses of their cells.
    pub callees: HashMap<usize, KnownCallee>,
    /// The types that each register has had at the entry point.
    pub entry_tags: Vec<Tags>,
    pub speculation: Speculation,
    /// A number that grows whenever the feedback says something new.
    pub feedback_bits: u32,
    pub addresses: Addresses,
}

/// Where the VM and the JIT keep what compiled code uses.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub vm: usize,
    pub run: usize,
    pub status: usize,
    pub cold_call: usize,
    pub fuel: usize,
    pub alarm: usize,
    pub host_epoch: usize,
    pub after_host_call: usize,
    pub free_lists: usize,
    pub barrier_tags: usize,
    pub recent_lookups: usize,
    pub characters: usize,
    pub type_names: usize,
    /// Whose functions the helpers call.
    pub maths: Maths,
}

impl Addresses {
    fn of(jit: &Jit, vm: &Vm) -> Addresses {
        Addresses {
            vm: std::ptr::from_ref(vm) as usize,
            run: jit.run.as_ptr() as usize,
            status: jit.status.as_ptr() as usize,
            cold_call: jit.cold_call.as_ptr() as usize,
            fuel: vm.control.fuel.as_ptr() as usize,
            alarm: vm.control.alarm.as_ptr() as usize,
            host_epoch: vm.control.host_epoch.as_ptr() as usize,
            after_host_call: vm.control.after_host_call.as_ptr() as usize,
            free_lists: vm.memory.heap.free_lists_address(),
            barrier_tags: vm.memory.heap.barrier_tags_address(),
            recent_lookups: vm.memory.shapes.recent_address(),
            characters: vm.memory.characters_address(),
            type_names: vm.memory.type_names_address(),
            maths: vm.maths,
        }
    }
}

/// A function, or one loop of it, with its feedback.
pub struct ProfiledBody {
    pub label: FunctionLabel,
    pub ir: Arc<IrFunction<VmValue>>,
    /// The indices of the instructions to compile, from the entry point on.
    pub range: Range<usize>,
    pub needs_instance: bool,
    feedback: Vec<Feedback>,
    /// The address of the function's first `VmInstruction`.
    code: usize,
}

impl ProfiledBody {
    pub fn feedback(&self, index: usize) -> &Feedback {
        &self.feedback[index - self.range.start]
    }

    pub fn instruction_address(&self, index: usize) -> usize {
        self.code + index * size_of::<VmInstruction>()
    }
}

/// What the interpreter has seen of one instruction.
pub struct Feedback {
    pub was_executed: bool,
    /// See `flag::IRREGULAR`.
    pub is_irregular: bool,
    pub results: Tags,
    pub operands: [Tags; 2],
    pub member: MemberFeedback,
    /// The lane of a vector that the member's name stands for.
    pub lane: Option<usize>,
    /// Where the member is in the objects of classes, if it has been a field in each.
    pub fields: Option<ClassFields>,
    pub subject: Subject,
    /// The one int that the instruction has divided by.
    pub divisor: Option<i64>,
    pub host: Option<Arc<HostImport>>,
    /// What the tools show while it is in the engine or in a built-in.
    pub native_callee: Option<FunctionLabel>,
}

impl Feedback {
    /// For a store: whether it has had to go along its path, which may replace its root.
    pub fn has_stored_along_path(&self) -> bool {
        self.operands[0] & (tag::STRUCT | tag::COPY) != 0
    }
}

/// What an instruction is about, where its register code has only a number or nothing.
pub enum Subject {
    /// Nothing, or something that is left to the slow path.
    None,
    /// Of a `Call`.
    Callee(KnownCallee),
    /// Of a `CallSuper`, with the layouts that its object may have.
    BaseMethod(ShapeSet, KnownCallee),
    /// Of a `CallValue` or a `CallMethod`.
    Site(CallSite),
    Type(KnownType),
    Class(KnownClass),
    Variable(KnownVariable),
}

/// Where an instruction has found the member that it names.
#[derive(Clone, Copy)]
pub enum MemberFeedback {
    /// Nowhere yet, or not always in a field.
    Irregular,
    /// Always in maps or objects of one shape.
    OneShape {
        shape: ShapeId,
        position: u32,
    },
    /// In those of several shapes, some of which may lack it.
    AnyShape,
    Component(ComponentField),
    Struct(StructField),
}

#[derive(Clone, Copy)]
pub struct StructField {
    /// The address of the struct's `BlockKind`.
    pub kind: usize,
    pub ty: FieldType,
    pub offset: usize,
}

#[derive(Clone, Copy)]
pub struct ComponentField {
    pub kind: u32,
    pub locator: Locator,
    pub ty: FieldType,
    pub offset: usize,
    /// It is false if the field is read-only, or is an enum, whose values have to be checked.
    pub takes_any_value: bool,
}

/// The job for the entry point at `start`, unless it is too large.
pub fn job_for(jit: &Jit, vm: &Vm, start: &VmInstruction, entry_tags: &[Tags]) -> Option<JitJob> {
    let function = start.function();
    let range = range_from(start)?;
    let place = if range.start == 0 { "" } else { "the loop in " };
    let feedback_bits = entry_tags.iter().map(|tags| tags.count_ones()).sum();

    // Copying a body's feedback may choose further bodies.
    let mut profiler = Profiler {
        vm,
        layouts: vm.classes.layouts(),
        chosen: vec![(function, range)],
        callees: HashMap::default(),
        feedback_bits,
    };
    let mut bodies = Vec::new();
    while let Some((function, range)) = profiler.chosen.get(bodies.len()).cloned() {
        bodies.push(profiler.body(function, range));
    }
    Some(JitJob {
        name: format!("{place}{} at line {}", function.name, start.ir().position.line),
        bodies,
        callees: profiler.callees,
        entry_tags: entry_tags.to_vec(),
        speculation: Speculation::Aggressive,
        feedback_bits: profiler.feedback_bits,
        addresses: Addresses::of(jit, vm),
    })
}

/// The whole function if this is its start, and else the loop. `None` if that is too large.
fn range_from(start: &VmInstruction) -> Option<Range<usize>> {
    let function = start.function();
    let instructions = &function.ir.instructions;
    if instructions.len() > MOST_INSTRUCTIONS_AROUND_A_LOOP || function.registers() > MOST_REGISTERS {
        return None;
    }
    let first = start.index();
    let last = instructions.iter().rposition(|ir| first == 0 || ir.target == Some(first as u32))?;
    (last.checked_sub(first)? < MOST_INSTRUCTIONS).then_some(first..last + 1)
}

struct Profiler<'a> {
    vm: &'a Vm,
    /// In the order of their shapes.
    layouts: Vec<Rc<ClassLayout>>,
    callees: HashMap<usize, KnownCallee>,
    /// The function and the instructions of each body.
    chosen: Vec<(&'a VmFunction, Range<usize>)>,
    feedback_bits: u32,
}

impl<'a> Profiler<'a> {
    fn body(&mut self, function: &'a VmFunction, range: Range<usize>) -> ProfiledBody {
        let mut feedback = Vec::with_capacity(range.len());
        for instruction in &function.code()[range.clone()] {
            self.feedback_bits += instruction.feedback_bits();
            feedback.push(self.feedback(instruction));
        }
        ProfiledBody {
            label: FunctionLabel::of(function),
            ir: function.ir.clone(),
            range,
            needs_instance: function.needs_instance,
            feedback,
            code: function.code().as_ptr() as usize,
        }
    }

    fn feedback(&mut self, instruction: &'a VmInstruction) -> Feedback {
        let ir = instruction.ir();
        let name = member_name(ir);
        let sightings = instruction.sightings();
        self.feedback_bits += sightings.len() as u32;
        self.note_named_functions(instruction);
        Feedback {
            was_executed: instruction.has(flag::EXECUTED),
            is_irregular: instruction.has(flag::IRREGULAR),
            results: instruction.result_tags(),
            operands: instruction.operand_tags(),
            member: name.map_or(MemberFeedback::Irregular, |_| self.member(instruction)),
            lane: name.and_then(lane_named),
            fields: name.and_then(|name| self.class_fields(instruction, name, &sightings)),
            subject: self.subject(instruction, &sightings).unwrap_or(Subject::None),
            divisor: match ir.operands[..] {
                [IrOperand::Register(_), IrOperand::Register(_)] => {
                    instruction.steady_operand().and_then(VmValue::as_int)
                }
                _ => None,
            },
            host: match ir.op {
                IrOp::CallHost(host) => Some(instruction.function().module().hosts[host as usize].clone()),
                _ => None,
            },
            native_callee: self.vm.native_callee(instruction),
        }
    }

    fn subject(&mut self, instruction: &'a VmInstruction, sightings: &SightingCounts) -> Option<Subject> {
        let tables = &instruction.function().module().tables;
        Some(match instruction.ir().op {
            IrOp::Call(index) => Subject::Callee(self.callee_by_name(instruction, index)?),
            IrOp::CallSuper(class) => {
                let class = &tables.classes[class as usize];
                Subject::BaseMethod(self.shapes_of(class.id), self.base_method(instruction, class)?)
            }
            IrOp::CallValue | IrOp::CallMethod => Subject::Site(self.call_site(instruction, sightings)),
            IrOp::Check(ty) | IrOp::Is(ty, _) => Subject::Type(self.known_type(&tables.types[ty as usize])),
            IrOp::NewObject(class) => Subject::Class(self.known_class(&tables.classes[class as usize])?),
            IrOp::GetShared(variable) | IrOp::SetShared(variable) => {
                Subject::Variable(self.known_variable(&tables.shared[variable as usize]))
            }
            _ => return None,
        })
    }

    fn member(&self, instruction: &VmInstruction) -> MemberFeedback {
        if instruction.has(flag::IRREGULAR) {
            return MemberFeedback::Irregular;
        }
        if instruction.has(flag::POLYMORPHIC) {
            return MemberFeedback::AnyShape;
        }
        match instruction.cached_member() {
            CachedMember::None => MemberFeedback::Irregular,
            CachedMember::Record { shape, position } => MemberFeedback::OneShape { shape, position },
            CachedMember::Component { kind, field } => {
                let api = self.vm.api.borrow();
                let component = &api.components[kind as usize];
                let field = &component.fields[field];
                let (Layout::Scalar(ty) | Layout::Enum(_, ty)) = field.layout else {
                    return MemberFeedback::Irregular;
                };
                MemberFeedback::Component(ComponentField {
                    kind,
                    locator: component.locator,
                    ty,
                    offset: field.offset,
                    takes_any_value: !field.read_only && field.layout.scalar().is_some(),
                })
            }
            CachedMember::Struct { ty, field } => {
                let declared = ty.as_struct().expect("the cache was filled from a struct");
                let field = &declared.fields[field];
                let (Layout::Scalar(ty) | Layout::Enum(_, ty)) = field.layout else {
                    return MemberFeedback::Irregular;
                };
                let kind = std::ptr::from_ref(self.vm.memory.heap.kind_of_struct(declared)) as usize;
                MemberFeedback::Struct(StructField { kind, ty, offset: field.offset })
            }
        }
    }
}

fn member_name(ir: &IrInstruction<VmValue>) -> Option<&str> {
    match (ir.op, ir.operands.get(1)?) {
        (IrOp::GetField | IrOp::SetField | IrOp::CallMethod, IrOperand::Constant(name)) => name.as_text(),
        _ => None,
    }
}
