//! Names the key that a null was read from, in the error that the null has caused.
//!
//! Running code keeps no record of that, so it is worked out at the fault, from the register code. Only live registers are
//! read, since compiled code keeps no others, and the message must be the same on both tiers.

use foldhash::HashSet;
use smallvec::SmallVec;
use std::cell::OnceCell;

use crate::runtime::Status;
use crate::snake::bytecode::Builtin;
use crate::snake::optimizer::{ControlFlow, IrInstruction, IrOp, IrOperand, Register};
use crate::snake::vm::base::Fault;
use crate::snake::vm::machine::{Activation, Vm};
use crate::snake::vm::state::{Stack, StackFrame};
use crate::snake::vm::values::{Key, VmValue, tag};
use crate::support::suggestion;

type Instruction = IrInstruction<VmValue>;

/// The search takes time in proportion to the function, and spends no fuel. A script may catch errors in a loop.
const LONGEST_FUNCTION: usize = 4096;
/// How many moves, calls and members of members are followed.
const MOST_STEPS: usize = 6;
/// A larger map is a table of data, whose keys no script spells.
const MOST_KEYS: usize = 256;

/// Adds what is known to the message of a fault at the stack's next instruction, if that is about a null.
#[cold]
pub fn name_missing_key(vm: &Vm, activation: &Activation, mut fault: Box<Fault>) -> Box<Fault> {
    let message = match &mut *fault {
        Fault::Script(message) if message.contains("null") => message,
        Fault::Runtime(error)
            if error.status == Status::Script
                && error.file.is_empty()
                && error.message.ends_with("got nil") =>
        {
            &mut error.message
        }
        _ => return fault,
    };
    if let Some(origin) = origin_of_null(vm, activation) {
        message.push_str(&format!(" ({origin})"));
    }
    fault
}

fn origin_of_null(vm: &Vm, activation: &Activation) -> Option<String> {
    let search = Search::new(vm, activation.stack, activation.globals.get(), 0)?;
    let describe = |search: &Search, register, before| search.describe_read(register, before);
    search.follow((search.guilty_register()?, search.here), MOST_STEPS, &describe)
}

/// What has given a register its value.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Instruction(usize),
    Parameter,
}

/// Looks back through the code of one frame.
struct Search<'a> {
    vm: &'a Vm,
    stack: &'a Stack,
    /// The variables of the instance that the stack runs in.
    globals: *const VmValue,
    frame: StackFrame<'a>,
    /// How many calls are under way inside the frame.
    depth: usize,
    code: &'a [Instruction],
    /// The index of the instruction that has failed, or of the call that is under way.
    here: usize,
    predecessors: OnceCell<Vec<SmallVec<[usize; 2]>>>,
    flow: OnceCell<ControlFlow>,
}

impl<'a> Search<'a> {
    fn new(vm: &'a Vm, stack: &'a Stack, globals: *const VmValue, depth: usize) -> Option<Self> {
        let frame = stack.frames().nth(depth)?;
        let (code, here) = (&frame.function().ir.instructions[..], frame.instruction.index());
        let search = Self {
            vm,
            stack,
            globals,
            frame,
            depth,
            code,
            here,
            predecessors: OnceCell::new(),
            flow: OnceCell::new(),
        };
        (code.len() <= LONGEST_FUNCTION).then_some(search)
    }

    /// Follows a register's value back through moves and calls, until `answer` has something to say of a register that
    /// held it before some instruction.
    fn follow<T>(
        &self,
        (register, before): (Register, usize),
        steps_left: usize,
        answer: &dyn Fn(&Search, Register, usize) -> Option<T>,
    ) -> Option<T> {
        if let Some(found) = answer(self, register, before) {
            return Some(found);
        }
        let steps_left = steps_left.checked_sub(1)?;
        match self.source_of(register, before)? {
            Source::Instruction(index) => {
                let copy =
                    Some(&self.code[index]).filter(|copy| matches!(copy.op, IrOp::Move | IrOp::Check(_)))?;
                self.follow((copy.operands[0].register()?, index), steps_left, answer)
            }
            Source::Parameter => {
                let caller = Search::new(self.vm, self.stack, self.globals, self.depth + 1)?;
                let call = &caller.code[caller.here];
                let ir = &self.frame.function().ir;
                let plain_parameters = ir.declared_parameters() - u32::from(ir.form.has_rest);
                let mut arguments =
                    call.arguments.clone().filter(|_| !call.spreads && register < plain_parameters)?;
                caller.follow((arguments.nth(register as usize)?, caller.here), steps_left, answer)
            }
        }
    }

    /// The register whose null has made the instruction fail, unless that is in doubt.
    fn guilty_register(&self) -> Option<Register> {
        let failed = &self.code[self.here];
        let is_null = |operand: &&IrOperand<VmValue>| match **operand {
            IrOperand::Register(register) => self.stack.register_of(self.frame, register).is(tag::NULL),
            IrOperand::Constant(constant) => constant.is(tag::NULL),
        };
        let mut nulls = failed.operands.iter().filter(is_null);
        let first = nulls.next()?;
        match failed.op {
            // The script has worded these errors.
            IrOp::Builtin(Builtin::Error | Builtin::Assert) => None,
            // Some of their arguments may be null.
            IrOp::Builtin(_) | IrOp::CallHost(_) if nulls.next().is_some() => None,
            _ => first.register(),
        }
    }

    /// Source keeps both ways of a test of a `const`, and bytecode only one, so only the way that is taken counts.
    fn find_predecessors(&self) -> Vec<SmallVec<[usize; 2]>> {
        let mut predecessors = vec![SmallVec::new(); self.code.len()];
        let mut pending = vec![0];
        while let Some(index) = pending.pop() {
            let instruction = &self.code[index];
            let jumps = match (instruction.op, instruction.operands.first()) {
                (IrOp::Test(when), Some(IrOperand::Constant(constant))) => Some(constant.is_true() == when),
                _ => None,
            };
            let target = instruction.target.filter(|_| jumps != Some(false));
            let next = (instruction.falls_through() && jumps != Some(true)).then_some(index as u32 + 1);
            for successor in [target, next, instruction.handler].into_iter().flatten() {
                let known: &mut SmallVec<_> = &mut predecessors[successor as usize];
                if known.is_empty() && successor != 0 {
                    pending.push(successor as usize);
                }
                known.push(index);
            }
        }
        predecessors
    }

    /// Walks back from an instruction until `is_source` holds. If every way leads to the same place, it gives that, and the
    /// instructions on the ways.
    fn walk_back(
        &self,
        before: usize,
        is_source: impl Fn(usize) -> bool,
    ) -> Option<(Source, HashSet<usize>)> {
        let predecessors = self.predecessors.get_or_init(|| self.find_predecessors());
        let (mut source, mut passed) = (None, HashSet::default());
        let mut agrees = |found| *source.get_or_insert(found) == found;
        let mut pending = vec![before];
        while let Some(index) = pending.pop() {
            if index == 0 && !agrees(Source::Parameter) {
                return None;
            }
            for &earlier in &predecessors[index] {
                if !is_source(earlier) {
                    pending.extend(passed.insert(earlier).then_some(earlier));
                } else if self.code[index].op == IrOp::Catch || !agrees(Source::Instruction(earlier)) {
                    // On the way to a `Catch`, it has failed and written nothing.
                    return None;
                }
            }
        }
        Some((source?, passed))
    }

    fn source_of(&self, register: Register, before: usize) -> Option<Source> {
        // A store changes its container's register only if that holds a vector or a struct.
        let is_store = |index: usize| matches!(self.code[index].op, IrOp::SetField | IrOp::SetIndex);
        let (source, _) =
            self.walk_back(before, |index| !is_store(index) && self.code[index].may_write(register))?;
        match source {
            Source::Instruction(index) if self.code[index].result != Some(register) => None,
            _ => Some(source),
        }
    }

    /// The instructions that may have run since this one last did.
    fn run_since(&self, earlier: usize) -> Option<impl Iterator<Item = &'a Instruction>> {
        let passed = if earlier == self.here {
            HashSet::default()
        } else {
            self.walk_back(self.here, |index| index == earlier)?.1
        };
        let code = self.code;
        Some(passed.into_iter().map(move |index| &code[index]))
    }

    /// The instruction that has given a register its value.
    fn maker_of(&self, register: Register, before: usize) -> Option<(usize, &'a Instruction)> {
        let Source::Instruction(index) = self.source_of(register, before)? else { return None };
        Some((index, &self.code[index]))
    }

    /// What to say of a register's null, if it has been read from a member.
    fn describe_read(&self, register: Register, before: usize) -> Option<String> {
        let (index, read) = self.maker_of(register, before)?;
        let (IrOp::GetField | IrOp::GetIndex, [container, key]) = (read.op, &read.operands[..]) else {
            return None;
        };
        let key = self.value_of(key, index, MOST_STEPS)?.as_str()?;
        let name = key.text();
        let whole = self.value_of(container, index, MOST_STEPS);
        if whole.is_some_and(|whole| whole.as_map().is_none()) {
            return Some(format!("the null came from '{name}'"));
        }

        let hint_at = |search: &Search, register, before| search.hint_from_keys(name, register, before);
        let hint = self.follow((container.register()?, index), MOST_STEPS, &hint_at).unwrap_or_default();
        let is_as_it_was = self.depth == 0 && !self.run_since(index)?.any(may_change_a_map);
        Some(match whole.and_then(VmValue::as_map).filter(|_| is_as_it_was) {
            Some(map) if map.find(&self.vm.memory, Key::text(key)).is_some() => {
                format!("the map's key '{name}' holds null")
            }
            Some(_) => format!("the map has no key '{name}'{hint}"),
            None => format!("the key '{name}' was missing or held null{hint}"),
        })
    }

    /// A suggestion from the keys of a register's map, or from those that it began with if it is gone.
    fn hint_from_keys(&self, name: &str, register: Register, before: usize) -> Option<String> {
        let memory = &self.vm.memory;
        let keys: Vec<_> = match self.value_of(&IrOperand::Register(register), before, MOST_STEPS) {
            Some(whole) => {
                let map = whole.as_map().filter(|map| map.len() <= MOST_KEYS)?;
                map.entries(memory).filter_map(|(key, _)| key.as_str()).collect()
            }
            None => match self.maker_of(register, before)?.1.op {
                IrOp::NewRecord(shape) => memory.shapes.keys(shape).to_vec(),
                _ => return None,
            },
        };
        let names = keys.iter().map(|key| key.text());
        Some(if names.clone().any(|key| key == name) { String::new() } else { suggestion(name, names) })
    }

    /// What an operand of the instruction at `index` would be now. It is what it was then unless `may_change_a_map` holds
    /// for something that has run since.
    fn value_of(&self, operand: &IrOperand<VmValue>, index: usize, steps_left: usize) -> Option<VmValue> {
        let register = match *operand {
            IrOperand::Constant(constant) => return Some(constant),
            IrOperand::Register(register) => register,
        };
        let mut since = self.run_since(index)?.chain((index != self.here).then(|| &self.code[index]));
        let replaces_it = |later: &Instruction| {
            later.may_write(register) && !matches!(later.op, IrOp::SetField | IrOp::SetIndex)
        };
        if !since.any(replaces_it) && self.is_kept(register) {
            return Some(self.stack.register_of(self.frame, register));
        }

        let (source, _) = self.maker_of(register, index)?;
        let (_, between) = self.walk_back(index, |earlier| earlier == source)?;
        let is_undisturbed = between.into_iter().all(|passed| !may_change_a_map(&self.code[passed]));
        let steps_left = steps_left.checked_sub(1).filter(|_| is_undisturbed)?;
        let operand =
            |position: usize| self.value_of(&self.code[source].operands[position], source, steps_left);
        match self.code[source].op {
            IrOp::Move | IrOp::Check(_) => operand(0),
            // SAFETY: the linker has made the index one of the variables of the instance that the stack runs in.
            IrOp::GetGlobal(variable) => Some(unsafe { self.globals.add(variable as usize).read() }),
            IrOp::GetShared(variable) => {
                let variable = &self.frame.function().module().tables.shared[variable as usize];
                // SAFETY: the storage has a value for each such variable.
                Some(unsafe { variable.address().read() }).filter(|value| !value.is_none())
            }
            IrOp::GetField | IrOp::GetIndex => self.part_of(operand(0)?, operand(1)?),
            _ => None,
        }
    }

    /// It reads only what runs no code of the engine's.
    fn part_of(&self, whole: VmValue, key: VmValue) -> Option<VmValue> {
        if let Some(array) = whole.as_array() {
            return array.get(usize::try_from(key.as_int()?).ok()?);
        }
        if let Some(object) = whole.as_class_object() {
            return Some(object.at(self.vm.memory.shapes.find(object.shape(), key.as_str()?)?));
        }
        whole.as_map()?.get(&self.vm.memory, Key::of(key)?)
    }

    /// Whether both tiers are sure to have the register's value in the frame.
    fn is_kept(&self, register: Register) -> bool {
        let (function, current) = (&self.frame.function().ir, &self.code[self.here]);
        let is_operand =
            self.depth == 0 && current.operands.iter().any(|operand| operand.register() == Some(register));
        let next = if self.depth == 0 { self.here } else { self.here + 1 };
        let is_live = || {
            self.flow.get_or_init(|| ControlFlow::of(function)).live_before(function, next).contains(register)
        };
        is_operand || (!current.may_write(register) && is_live())
    }
}

/// Whether it may change a map, or which map a variable or a member is. Other tasks run in the middle of a loop.
fn may_change_a_map(instruction: &Instruction) -> bool {
    match instruction.op {
        IrOp::SetField | IrOp::SetIndex | IrOp::SetGlobal(_) | IrOp::SetShared(_) => true,
        IrOp::CallHost(_) | IrOp::Pause | IrOp::Safepoint => true,
        IrOp::Builtin(builtin) => !builtin.is_pure() && builtin != Builtin::Print,
        _ => instruction.is_call() || instruction.fuel > 0,
    }
}
