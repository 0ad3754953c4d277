//! What the runtime does for each request in `protocol/description/service_requests.rs`.

use super::services::{AnyThreadService, GameThreadService};
use super::shared_state::GameThreadAccess;
use crate::csharp::protocol::{
    self, FunctionNumber, InstanceCondition, MathFunction, OptionalSlot, SymbolDescription,
};
use crate::platform;
use crate::runtime::{
    Callable, ControlBlock, ListenerTarget, NewTask, Poll, Result, Services, Subscriber, TaskId, TaskState,
    WaitFor,
};

impl AnyThreadService for protocol::StackLeft {
    fn answer(&self, _: &ControlBlock) -> usize {
        platform::stack_left()
    }
}

impl AnyThreadService for protocol::IsOverdue {
    fn answer(&self, control: &ControlBlock) -> bool {
        control.is_overdue()
    }
}

impl AnyThreadService for protocol::IsStuck {
    fn answer(&self, control: &ControlBlock) -> bool {
        control.is_stuck()
    }
}

impl AnyThreadService for protocol::Calculate {
    fn answer(&self, _: &ControlBlock) -> f64 {
        let Self { function, first, second } = *self;
        match function {
            MathFunction::Sin => libm::sin(first),
            MathFunction::Cos => libm::cos(first),
            MathFunction::Tan => libm::tan(first),
            MathFunction::Asin => libm::asin(first),
            MathFunction::Acos => libm::acos(first),
            MathFunction::Atan => libm::atan(first),
            MathFunction::Atan2 => libm::atan2(first, second),
            MathFunction::Sinh => libm::sinh(first),
            MathFunction::Cosh => libm::cosh(first),
            MathFunction::Tanh => libm::tanh(first),
            MathFunction::Exp => libm::exp(first),
            MathFunction::Log => libm::log(first),
            MathFunction::Log2 => libm::log2(first),
            MathFunction::Log10 => libm::log10(first),
            MathFunction::Pow => libm::pow(first, second),
            MathFunction::Cbrt => libm::cbrt(first),
        }
    }
}

impl GameThreadService for protocol::PollClock {
    fn answer(&self, access: &GameThreadAccess) -> Result<bool> {
        access.take_sample();
        Ok(access.services.poll() == Poll::Timeout)
    }
}

impl GameThreadService for protocol::RestartClock {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.restart_clock();
        Ok(())
    }
}

impl GameThreadService for protocol::RestartEveryClock {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.restart_every_clock();
        Ok(())
    }
}

impl GameThreadService for protocol::TakeSample {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.take_sample();
        Ok(())
    }
}

impl GameThreadService for protocol::TimeoutMessage {
    fn answer(&self, access: &GameThreadAccess) -> Result<Self::Reply> {
        let error = access.services.timeout_error();
        Ok(access.publish_text(error.message.clone()))
    }
}

impl GameThreadService for protocol::RunOffTheClock {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.off_the_clock(|| self.work.run());
        Ok(())
    }
}

impl GameThreadService for protocol::CurrentInstance {
    fn answer(&self, access: &GameThreadAccess) -> Result<OptionalSlot> {
        Ok(access.services.current_instance().into())
    }
}

impl GameThreadService for protocol::IsLive {
    fn answer(&self, access: &GameThreadAccess) -> Result<bool> {
        Ok(access.services.is_live(self.slot))
    }
}

impl GameThreadService for protocol::FaultInstances<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        let mut slots = self.slots.get().to_vec();
        slots.retain(|slot| access.services.is_attached(*slot));
        access.services.fault_together(&slots, self.error.to_error());
        Ok(())
    }
}

impl GameThreadService for protocol::WriteLog<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.log(self.level, self.text.get());
        Ok(())
    }
}

impl GameThreadService for protocol::SendMessage<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.send(self.entity, self.method.get(), self.arguments.get())
    }
}

impl GameThreadService for protocol::BroadcastMessage<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.broadcast(self.method.get(), self.arguments.get())
    }
}

impl GameThreadService for protocol::CallMethod<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<Self::Reply> {
        access.publish_results(|results| {
            access.services.call_method(self.entity, self.method.get(), self.arguments.get(), results)
        })
    }
}

impl GameThreadService for protocol::CreateIfDue {
    fn answer(&self, access: &GameThreadAccess) -> Result<bool> {
        // What `OnCreate` did in the middle of a reload would be overwritten with the old state.
        Ok(!access.is_carrying_over() && access.services.create_if_due(self.slot))
    }
}

impl GameThreadService for protocol::DescribeSymbol {
    fn answer(&self, access: &GameThreadAccess) -> Result<SymbolDescription> {
        let name = access.publish_text(access.services.symbol_name(self.symbol).to_string());
        Ok(SymbolDescription { name, is_permanent: self.symbol.is_permanent() })
    }
}

impl GameThreadService for protocol::GetCondition {
    fn answer(&self, access: &GameThreadAccess) -> Result<InstanceCondition> {
        match self.instance.get() {
            Some(slot) => Ok(access.services.state(slot).into()),
            None => Ok(access.services.state_on(self.entity, None)?.into()),
        }
    }
}

impl GameThreadService for protocol::SetEnabled {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        // A constructor that runs again in a reload must not undo what the game has done since.
        let is_reconstructing =
            access.is_carrying_over() && access.services.current_instance() == Some(self.slot);
        if !is_reconstructing {
            access.services.set_enabled(self.slot, self.is_enabled);
        }
        Ok(())
    }
}

impl GameThreadService for protocol::SetEnabledOn<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        let script = self.names_script.then(|| self.script.get());
        access.services.set_enabled_on(self.entity, script, self.is_enabled)
    }
}

impl GameThreadService for protocol::DeclareEvent<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.declare_event(self.declaration.get()).map(drop)
    }
}

impl GameThreadService for protocol::Subscribe<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        let (subscriber, target) = listener(access.services, self.listener, self.owner);
        access.services.subscribe(self.event_name.get(), subscriber, target, self.listener_name.get())
    }
}

impl GameThreadService for protocol::Unsubscribe<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<bool> {
        let (subscriber, target) = listener(access.services, self.listener, self.owner);
        access.services.unsubscribe(self.event_name.get(), subscriber, Some(target))
    }
}

fn listener(
    services: &Services,
    function: FunctionNumber,
    owner: OptionalSlot,
) -> (Subscriber, ListenerTarget) {
    let handle = services.wrap_function(function.token(), owner.get());
    (owner.get().map_or(Subscriber::Nobody, Subscriber::Instance), ListenerTarget::Function(handle))
}

impl GameThreadService for protocol::EndLostListeners {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.end_lost_listeners(self.slot, self.listener.token());
        Ok(())
    }
}

impl GameThreadService for protocol::EmitEvent<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.emit(self.event_name.get(), self.arguments.get())
    }
}

impl GameThreadService for protocol::BeginEventWait<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.begin_wait(WaitFor::Event(self.event_name.get())).map(drop)
    }
}

impl GameThreadService for protocol::EndEventWait<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.end_wait(WaitFor::Event(self.event_name.get()), &mut access.services.scratch())
    }
}

impl GameThreadService for protocol::UseUnscaledTime {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.use_unscaled_time()
    }
}

impl GameThreadService for protocol::WrapDelegate {
    fn answer(&self, access: &GameThreadAccess) -> Result<Callable> {
        let owner = self.owner.get().or(access.services.current_instance());
        Ok(access.services.wrap_function(self.function.token(), owner))
    }
}

/// ScriptCore asks this while it reads published values, so it must publish none.
impl GameThreadService for protocol::ImportFunction {
    fn answer(&self, access: &GameThreadAccess) -> Result<FunctionNumber> {
        if let Some(token) = access.services.unwrap_function(self.handle) {
            return Ok(FunctionNumber::from_token(token));
        }
        access.services.retain_function(self.handle)?;
        Ok(FunctionNumber::NONE)
    }
}

impl GameThreadService for protocol::InvokeFunction<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<Self::Reply> {
        access.publish_results(|results| access.services.invoke(self.handle, self.arguments.get(), results))
    }
}

impl GameThreadService for protocol::ReleaseFunction {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        // This comes from a finalizer, and no script is there to be told of a stale handle.
        let _ = access.services.release_function(self.handle);
        Ok(())
    }
}

impl GameThreadService for protocol::StartTask<'_> {
    fn answer(&self, access: &GameThreadAccess) -> Result<TaskId> {
        let services = access.services;
        let task = NewTask { token: self.coroutine, name: self.name.get().into(), priority: self.priority };

        // A new task belongs to the current instance, so any other owner is made current first.
        let owner = self.owner.get();
        if owner.is_some() && owner != services.current_instance() {
            return services.callback(owner, || services.spawn(task));
        }
        services.spawn(task)
    }
}

impl GameThreadService for protocol::PauseTask {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.pause_task(self.task).or_else(|_| require_known_task(access.services, self.task))
    }
}

impl GameThreadService for protocol::ResumeTask {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.resume_task(self.task).or_else(|_| require_known_task(access.services, self.task))
    }
}

/// The runtime refuses to pause or resume a task that has ended. In C# that is no error.
fn require_known_task(services: &Services, task: TaskId) -> Result<()> {
    services.task_state(task)?;
    Ok(())
}

impl GameThreadService for protocol::StopTask {
    fn answer(&self, access: &GameThreadAccess) -> Result<()> {
        access.services.stop_task(self.task)
    }
}

impl GameThreadService for protocol::GetTaskState {
    fn answer(&self, access: &GameThreadAccess) -> Result<TaskState> {
        access.services.task_state(self.task)
    }
}
