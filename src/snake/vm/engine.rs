//! The built-ins that reach the runtime: output, components, messages, calls between scripts, and tasks.

use super::Vm;
use super::builtins::Call;
use super::fault::{Fault, Outcome};
use super::instance::Owner;
use super::step::function_of;
use super::text::Printer;
use super::value::{Value, tag};
use crate::runtime::{Callable, Entity, Error, LogLevel, NO_ENTITY, TaskId, TaskState};
use crate::snake::bytecode::Builtin;

impl Call<'_> {
    fn entity(self, index: usize) -> Outcome<Entity> {
        match self.values[index] {
            value if value.is(tag::ENTITY | tag::INT) => Ok(value.bits()),
            value if value.is(tag::NULL) => Ok(NO_ENTITY),
            _ => Err(self.wrong(index, "an entity")),
        }
    }

    fn task(self) -> Outcome<TaskId> {
        let task = self.values[0];
        if task.is(tag::HANDLE | tag::INT) { Ok(task.bits()) } else { Err(self.wrong(0, "a task")) }
    }
}

impl Vm {
    pub(super) fn engine_builtin(&self, owner: Owner, call: Call) -> Outcome<Value> {
        let (rt, values) = (self.rt(), call.values);
        let method = |index: usize| values[index].as_text().ok_or_else(|| call.wrong(index, "a string"));
        let done = |outcome: Result<(), Error>| {
            outcome.map(|()| Value::NULL).map_err(|error| error.for_script().into())
        };
        let has_ended = |task| matches!(rt.task_state(task), Ok(TaskState::Done | TaskState::Failed));
        match call.builtin {
            Builtin::Print => {
                let mut printer = Printer::new(self);
                for (index, &value) in values.iter().enumerate() {
                    printer.push(if index == 0 { "" } else { " " })?;
                    printer.value(value)?;
                }
                rt.log(LogLevel::Info, &printer.text);
                Ok(Value::NULL)
            }
            Builtin::GetComponent => self.get_component(call.entity(0)?, call.string(1)?.text()),
            Builtin::Send => {
                let (entity, method) = (call.entity(0)?, method(1)?);
                self.with_exported(owner, &values[2..], |arguments| done(rt.send(entity, method, arguments)))
            }
            Builtin::Broadcast => {
                let method = method(0)?;
                self.with_exported(owner, &values[1..], |arguments| done(rt.broadcast(method, arguments)))
            }
            Builtin::Call => {
                let (entity, method, mut results) = (call.entity(0)?, method(1)?, rt.scratch());
                self.with_exported(owner, &values[2..], |arguments| {
                    done(rt.call_method(entity, method, arguments, &mut results))
                })?;
                self.import_results(owner, results.as_slice())
            }
            Builtin::Start => self.start_task(owner, call).map(Value::handle),
            // A script cannot know that another task will not end between its looking and its acting.
            Builtin::Pause | Builtin::Resume | Builtin::Stop | Builtin::SetPriority
                if has_ended(call.task()?) =>
            {
                Ok(Value::NULL)
            }
            Builtin::Pause => done(rt.pause_task(call.task()?)),
            Builtin::Resume => done(rt.resume_task(call.task()?)),
            Builtin::Stop => done(rt.stop_task(call.task()?)),
            Builtin::TaskState => {
                self.memory.string(rt.task_state(call.task()?).map_err(Error::for_script)?.name())
            }
            Builtin::SetPriority => {
                let priority =
                    u32::try_from(call.int(1)?).map_err(|_| Fault::script("a priority is from 1 to 100"))?;
                done(rt.set_task_priority(call.task()?, priority))
            }
            other => unreachable!("{other:?} does not reach the runtime"),
        }
    }

    fn start_task(&self, owner: Owner, call: Call) -> Outcome<TaskId> {
        let (function, arguments) = (call.values[0], &call.values[1..]);
        if let Some(handle) = function.as_foreign() {
            return self.with_exported(owner, arguments, |arguments| {
                Ok(self.rt().start_task(Callable(handle), arguments).map_err(Error::for_script)?)
            });
        } else if !function.is(tag::FUNCTION) {
            return Err(call.wrong(0, "a function"));
        }
        let instance = self.instances.get(owner).expect("a running instance exists");
        // SAFETY: the function's script is running, and so keeps its code.
        let function = unsafe { function_of(function, arguments.len())?.as_ref() };
        let task = self.new_task(instance, function, arguments)?;
        Ok(self.rt().spawn(task)?)
    }

    pub(super) fn call_foreign(&self, owner: Owner, handle: u64, arguments: &[Value]) -> Outcome<Value> {
        let mut results = self.rt().scratch();
        self.with_exported(owner, arguments, |arguments| {
            Ok(self.rt().invoke(Callable(handle), arguments, &mut results)?)
        })?;
        self.import_results(owner, results.as_slice())
    }
}
