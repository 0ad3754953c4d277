//! Answers what ScriptCore asks of the runtime.

use super::link::Link;
use super::protocol::{Request, Service, int, text};
use crate::platform;
use crate::runtime::{
    Callable, Error, LanguageId, LogLevel, NewTask, Poll, Result, Runtime, Slot, Value, Values,
};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// # Safety
/// Only ScriptCore calls this, with a request as [`Service`] describes it.
pub unsafe extern "C" fn serve(link: &Link, request: &mut Request<Service>) -> i32 {
    if let Some(answer) = answer_any_thread(link, request) {
        request.a = answer;
        return 0;
    }
    let rt = link.runtime(platform::stack_pointer()).expect("ScriptCore refuses a script's own threads");
    // SAFETY: the caller's promise. The values are on ScriptCore's scratch stack, below whatever a nested call puts there.
    let values = unsafe { request.values() };
    let mut results = rt.scratch();
    let answered = catch_unwind(AssertUnwindSafe(|| answer(rt, request, values, &mut results)));
    match answered.unwrap_or_else(|panic| Err(Error::from_panic(panic))) {
        Ok(number) => {
            (request.a, request.count) = (number, results.len());
            // A request with no results leaves the last reply alone, since that may be what is being read.
            if !results.is_empty() {
                request.values = link.publish(rt, &mut results);
            }
            0
        }
        Err(error) => {
            request.values = link.publish_error(rt, &error);
            1
        }
    }
}

fn answer_any_thread(link: &Link, request: &Request<Service>) -> Option<i64> {
    match request.kind {
        Service::StackLeft => Some(platform::stack_left() as i64),
        Service::IsStuck => Some(link.pulse.is_stuck().into()),
        _ => None,
    }
}

fn answer(rt: &Runtime, request: &Request<Service>, values: &[Value], out: &mut Values) -> Result<i64> {
    let a = request.a as u64;
    let (name, args) = values.split_first().map_or(("", values), |(name, args)| (text(name), args));
    match request.kind {
        Service::Poll if rt.poll() == Poll::Timeout => return Err(rt.timeout_error()),
        Service::Poll | Service::StackLeft | Service::IsStuck => {}
        Service::LowerAlarm => _ = rt.poll(),
        Service::RestartClock => rt.restart_clock(),
        Service::Log => {
            rt.log([LogLevel::Debug, LogLevel::Info, LogLevel::Warning, LogLevel::Error][a as usize], name)
        }
        Service::CurrentInstance => return Ok(rt.current_instance().map_or(-1, i64::from)),
        Service::Send => rt.send(a, name, args)?,
        Service::Broadcast => rt.broadcast(name, args)?,
        Service::CallMethod => rt.call_method_from_script(a, name, args, out)?,
        Service::WrapFunction => {
            let owner = Slot::try_from(request.b).ok().or(rt.current_instance());
            return Ok(rt.wrap_function(LanguageId::CSharp, a, owner).0 as i64);
        }
        Service::KeepFunction => match rt.unwrap_function(Callable(a), LanguageId::CSharp) {
            Some(token) => return Ok(token as i64),
            None => rt.retain_function(Callable(a))?,
        },
        Service::CallFunction => rt.invoke_from_script(Callable(a), args, out)?,
        Service::ReleaseFunction => drop(rt.release_function(Callable(a))),
        Service::StartTask => {
            let spawn = || {
                rt.spawn(
                    LanguageId::CSharp,
                    NewTask { token: a, name: name.into(), priority: int(&args[0]) as u32 },
                )
            };
            let task = match args[1] {
                Value::Int(owner) if rt.current_instance() != Some(owner as Slot) => {
                    rt.callback(owner as Slot, spawn)
                }
                _ => spawn(),
            };
            out.push(Value::Int(task? as i64));
        }
        Service::PauseTask => rt.pause_task(a).or_else(|_| rt.task_state(a).map(drop))?,
        Service::ResumeTask => rt.resume_task(a).or_else(|_| rt.task_state(a).map(drop))?,
        Service::StopTask => rt.stop_task(a)?,
        Service::TaskState => return Ok(rt.task_state(a)? as i64),
    }
    Ok(0)
}
