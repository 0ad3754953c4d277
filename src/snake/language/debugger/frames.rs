//! Finds the frame that the debugger names, and reads and sets its locals.

use super::parts::{Absence, Reading};
use super::preview::join;
use crate::runtime::{self, Error, FrameKind, FrameRef, LanguageToken, Result};
use crate::snake::language::Snake;
use crate::snake::vm::base::Owner;
use crate::snake::vm::boundary::import_value;
use crate::snake::vm::code::{Arrival, SourceVariable, VariableStorage};
use crate::snake::vm::machine::{MappedFrame, ShownFrame, Vm};
use crate::snake::vm::state::{Instance, Script, ShadowFrame, Shadowed, Task};
use crate::snake::vm::values::{Array, VmValue};
use std::rc::Rc;

/// The names that a frame sees besides its locals.
pub struct Surroundings {
    /// The script whose code it is.
    pub script: Rc<Script>,
    /// Whether that is the script's code as a module.
    pub is_of_module: bool,
    /// The instance that its run is for, which is of another script if the code is a module's or uses no instance.
    pub running: Rc<Instance>,
}

impl Surroundings {
    /// The instance whose variables the code sees.
    pub fn home(&self, vm: &Vm) -> Option<Rc<Instance>> {
        if self.is_of_module {
            return vm.instances.get(Owner::Shared(self.script.id));
        }
        Rc::ptr_eq(&self.running.script, &self.script).then(|| self.running.clone())
    }
}

/// A variable that is in scope. Its value is good until the collector next runs.
pub struct Local {
    pub variable: Rc<SourceVariable>,
    pub value: Reading,
    /// Where the value is, if closures share it.
    pub shared_box: Option<Array>,
}

/// A frame, for as long as no script runs.
struct FoundFrame<'a> {
    shown: &'a ShownFrame<'a>,
    /// `None` for compiled code, a host function and a built-in.
    mapped: Option<MappedFrame<'a>>,
    /// If it is waiting.
    task: Option<&'a Task>,
}

impl FoundFrame<'_> {
    fn arrival(&self) -> Arrival {
        self.task.map_or(Arrival::UnderWay, |task| task.arrival.get())
    }
}

fn frame_is_gone() -> Error {
    Error::not_found("the call has ended")
}

impl Snake {
    fn waiting_task(&self, token: LanguageToken) -> Option<Rc<Task>> {
        self.vm.task(token).filter(|task| task.can_resume() && !task.is_running.get())
    }

    pub(in crate::snake::language) fn frames_of_task(
        &self,
        token: LanguageToken,
        limit: usize,
    ) -> Vec<runtime::StackFrame> {
        let Some(task) = self.waiting_task(token) else { return Vec::new() };
        let with_line = |ShownFrame { shown, interpreted, .. }: ShownFrame| {
            // The task is at the instruction after its wait, which may be on another line.
            match interpreted.and_then(|(stack, frame)| self.vm.mapped_frame(stack, frame)) {
                Some(_) if task.arrival.get() == Arrival::Start => {
                    runtime::StackFrame { line: shown.first_line, ..shown }
                }
                Some(mapped) => runtime::StackFrame { line: mapped.line(task.arrival.get()), ..shown },
                None => shown,
            }
        };
        self.vm.paused_frames(&task.stack, task.instance.owner, limit).into_iter().map(with_line).collect()
    }

    fn with_frame<R>(&self, frame: FrameRef, work: impl FnOnce(FoundFrame) -> Result<R>) -> Result<R> {
        let vm = &self.vm;
        let task = frame.task.map(|token| self.waiting_task(token).ok_or_else(frame_is_gone)).transpose()?;
        let lend = |frames: Vec<ShownFrame>| {
            let shown = frames.get(frame.index).ok_or_else(frame_is_gone)?;
            let mapped = shown.interpreted.and_then(|(stack, frame)| vm.mapped_frame(stack, frame));
            work(FoundFrame { shown, mapped, task: task.as_deref() })
        };
        match &task {
            Some(task) => lend(vm.paused_frames(&task.stack, task.instance.owner, frame.index + 1)),
            None => vm.with_running_frames(frame.index + 1, lend),
        }
    }

    pub(super) fn surroundings_of(&self, frame: FrameRef) -> Result<Surroundings> {
        self.with_frame(frame, |found| {
            let running = self.vm.instances.get(found.shown.owner).ok_or_else(frame_is_gone)?;
            let cell = found.shown.interpreted.map(|(_, frame)| frame.function().cell());
            Ok(Surroundings {
                script: cell.map_or_else(|| Ok(running.script.clone()), |cell| self.script(cell.script))?,
                is_of_module: cell.map_or(running.is_module(), |cell| cell.is_of_module),
                running,
            })
        })
    }

    /// Whether it began before the client attached, and has not left its machine code since.
    pub(super) fn is_compiled(&self, frame: FrameRef) -> bool {
        let is_compiled = |found: FoundFrame| {
            Ok(found.shown.shown.kind == FrameKind::Script && found.shown.interpreted.is_none())
        };
        self.with_frame(frame, is_compiled).unwrap_or(false)
    }

    /// Those that are wanted, in the order of their declarations. Of two with one name, the later hides the earlier.
    pub(super) fn locals_of(
        &self,
        frame: FrameRef,
        is_wanted: impl Fn(&SourceVariable) -> bool,
    ) -> Result<Vec<Local>> {
        self.with_frame(frame, |found| {
            let Some(mapped) = found.mapped else { return Ok(Vec::new()) };
            Ok(mapped.look_at_shadow(found.arrival(), |shadow| {
                let in_scope = mapped
                    .map
                    .variables
                    .iter()
                    .filter(|variable| variable.scope.contains(&shadow.progress.at));
                let wanted = in_scope.filter(|variable| is_wanted(variable));
                wanted.map(|variable| read_local(&self.vm, found.shown.owner, shadow, variable)).collect()
            }))
        })
    }

    /// The variable is one that `locals_of` has given.
    pub(super) fn set_local(
        &self,
        frame: FrameRef,
        variable: &Rc<SourceVariable>,
        value: VmValue,
    ) -> Result<()> {
        let value = admit(variable, value)?;
        let heap = &self.vm.memory.heap;
        let refuse = |cause: &str| Err(Error::script(format!("'{}' cannot be set: {cause}", variable.name)));
        self.with_frame(frame, |found| {
            let mapped = found.mapped.ok_or_else(frame_is_gone)?;
            let local = mapped.look_at_shadow(found.arrival(), |shadow| {
                read_local(&self.vm, found.shown.owner, shadow, variable)
            });
            match (&variable.storage, local.shared_box, found.task) {
                _ if matches!(local.value, Err(Absence::HalfAssigned)) => {
                    return refuse("it is being assigned");
                }
                (_, Some(shared), _) => drop(shared.set(heap, 0, value)),
                (&VariableStorage::Register(register), _, Some(task)) => {
                    task.with_stack_open(heap, || mapped.edit(found.arrival(), register, value));
                }
                (VariableStorage::Register(_), _, None) if !mapped.can_be_edited() => {
                    return refuse("its call is not being stepped; put a breakpoint in its function");
                }
                (&VariableStorage::Register(register), _, None) => {
                    mapped.edit(found.arrival(), register, value)
                }
                _ => return refuse("it is optimized out"),
            }
            Ok(())
        })
    }
}

/// The value as the variable holds it, if an assignment could give it that.
pub fn admit(variable: &SourceVariable, value: VmValue) -> Result<VmValue> {
    let name = &variable.name;
    if variable.is_constant {
        return Err(Error::script(format!("'{name}' is a constant, and cannot be changed")));
    }
    match &variable.check {
        Some(ty) => ty.admit(value).ok_or_else(|| Error::script(ty.refusal(&format!("'{name}'"), value))),
        None => Ok(value),
    }
}

fn read_local(vm: &Vm, owner: Owner, shadow: &ShadowFrame, variable: &Rc<SourceVariable>) -> Local {
    let mut shared_box = None;
    let value = match variable.storage {
        _ if variable.half_assigned.iter().any(|steps| steps.contains(&shadow.progress.at)) => {
            Err(Absence::HalfAssigned)
        }
        VariableStorage::Register(register) => match shadow.get(register) {
            Shadowed::Value(value) => Ok(value.unmarked()),
            Shadowed::Joined(parts) => join(vm, owner, parts).ok_or(Absence::OptimizedOut),
            Shadowed::Gathered(_) | Shadowed::Unknown => Err(Absence::OptimizedOut),
        },
        VariableStorage::Box(register) => {
            shared_box =
                shadow.get(register).value().and_then(VmValue::as_array).filter(|array| array.len() == 1);
            shared_box.and_then(|array| array.get(0)).ok_or(Absence::OptimizedOut)
        }
        VariableStorage::Folded(ref value) => value
            .as_ref()
            .and_then(|value| import_value(vm, owner, value.value()).ok())
            .ok_or(Absence::OptimizedOut),
    };
    Local { variable: variable.clone(), value, shared_box }
}
