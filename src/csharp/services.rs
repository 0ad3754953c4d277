//! Answers what ScriptCore asks of the runtime.

use super::link::Link;
use super::protocol::{self, Request, Service, int, text};
use crate::platform;
use crate::runtime::{Callable, Error, LogLevel, NewTask, Poll, Result, Services, Slot, Value, Values};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What `serve` gives; `Engine.cs` knows these too.
const ANSWERED: i32 = 0;
/// The reply is the error.
const FAILED: i32 = 1;
/// This is not the game's thread, and there is no reply.
const REFUSED: i32 = 2;

/// # Safety
/// Only ScriptCore calls this, with a request as [`Service`] describes it.
pub unsafe extern "C" fn serve(link: &Link, request: &mut Request<Service>) -> i32 {
    if let Some(answer) = answer_any_thread(link, request) {
        request.a = answer;
        return ANSWERED;
    }
    // SAFETY: the managed code that is calling waits for this, so a thread that has entered the link is still inside.
    let Some(entered) = (unsafe { link.entered() }) else { return REFUSED };
    let answered = catch_unwind(AssertUnwindSafe(|| {
        let mut results = entered.runtime().scratch();
        // SAFETY: the caller's promise. The values are on ScriptCore's scratch stack, below what a nested call adds.
        request.a = unsafe { answer(entered.runtime(), request, request.values(), &mut results) }?;
        request.count = results.len();
        // A request with no results leaves the last reply alone, since that may be what is being read.
        if !results.is_empty() {
            request.values = entered.publish(&mut results);
        }
        Ok(())
    }));
    match answered.unwrap_or_else(|panic| Err(Error::from_panic(panic))) {
        Ok(()) => ANSWERED,
        Err(error) => {
            request.values = entered.publish_error(&error);
            FAILED
        }
    }
}

fn answer_any_thread(link: &Link, request: &Request<Service>) -> Option<i64> {
    match request.kind {
        Service::StackLeft => Some(platform::stack_left() as i64),
        Service::IsStuck => Some(link.control.is_stuck().into()),
        Service::IsOverdue => Some(link.control.is_overdue().into()),
        _ => None,
    }
}

/// # Safety
/// The request is as [`Service`] describes it.
unsafe fn answer(
    rt: &Services,
    request: &Request<Service>,
    values: &[Value],
    out: &mut Values,
) -> Result<i64> {
    let a = request.a as u64;
    let (name, args) = values.split_first().map_or(("", values), |(name, args)| (text(name), args));
    match request.kind {
        Service::Poll if rt.poll() == Poll::Timeout => return Err(rt.timeout_error()),
        Service::Poll | Service::StackLeft | Service::IsStuck | Service::IsOverdue => {}
        Service::TimeoutError => return Err(rt.timeout_error()),
        Service::LowerAlarm => _ = rt.poll(),
        Service::RestartClock => rt.restart_clock(),
        Service::Log => {
            rt.log([LogLevel::Debug, LogLevel::Info, LogLevel::Warning, LogLevel::Error][a as usize], name)
        }
        Service::CurrentInstance => return Ok(rt.current_instance().map_or(-1, i64::from)),
        Service::Send => rt.send(a, name, args)?,
        Service::Broadcast => rt.broadcast(name, args)?,
        Service::CallMethod => rt.call_method(a, name, args, out)?,
        Service::WrapFunction => {
            let owner = Slot::try_from(request.b).ok().or(rt.current_instance());
            return Ok(rt.wrap_function(a, owner).0 as i64);
        }
        Service::KeepFunction => match rt.unwrap_function(Callable(a)) {
            Some(token) => return Ok(token as i64),
            None => rt.retain_function(Callable(a))?,
        },
        Service::CallFunction => rt.invoke(Callable(a), args, out)?,
        Service::ReleaseFunction => drop(rt.release_function(Callable(a))),
        Service::StartTask => {
            let spawn = || rt.spawn(NewTask { token: a, name: name.into(), priority: int(&args[0]) as u32 });
            let task = match args[1] {
                Value::Int(owner) if rt.current_instance() != Some(owner as Slot) => {
                    rt.callback(Some(owner as Slot), spawn)
                }
                _ => spawn(),
            };
            out.push(Value::Int(task? as i64));
        }
        Service::PauseTask => rt.pause_task(a).or_else(|_| rt.task_state(a).map(drop))?,
        Service::ResumeTask => rt.resume_task(a).or_else(|_| rt.task_state(a).map(drop))?,
        Service::StopTask => rt.stop_task(a)?,
        Service::TaskState => return Ok(rt.task_state(a)? as i64),
        // SAFETY: the caller's promise: it is a function that takes nothing, and catches every exception.
        Service::OffTheClock => rt.off_the_clock(|| unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn()>(a as usize)();
        }),
        Service::Fault => {
            let (error, slots) = args.split_at(a as usize);
            let slots = slots.iter().map(|slot| int(slot) as Slot).filter(|slot| rt.is_attached(*slot));
            rt.fault_together(&Vec::from_iter(slots), protocol::read_error(error));
        }
    }
    Ok(0)
}
