use super::*;
use crate::runtime::base::{InstanceId, LanguageId, ScriptId};
use crate::runtime::values::Value;

const LANGUAGE: LanguageId = LanguageId(0);
const SCRIPT: ScriptId = ScriptId(0);
const ROOM: QueueLoad = QueueLoad { count: 100, bytes: 1 << 20 };

fn attach(world: &World, entity: u64) -> InstanceId {
    let instance = world.instances.reserve(entity, SCRIPT, LANGUAGE);
    world.instances.add_newcomer(instance);
    world.instances.enroll(instance);
    instance
}

fn destroy(world: &World, instance: InstanceId) {
    world.instances.begin_leaving(instance);
    world.instances.mark_detached(instance);
    world.instances.mark_destroyed(instance);
    world.instances.recycle_slots();
}

#[test]
fn an_old_id_does_not_mean_the_next_instance_in_its_slot() {
    let world = World::default();
    let first = attach(&world, 1);
    destroy(&world, first);
    let second = attach(&world, 2);

    assert_eq!(first.slot, second.slot);
    assert!(!world.instances.is_attached(first) && !world.instances.is_live(first));
    assert!(world.instances.is_live(second));
}

#[test]
fn a_copy_is_whole_and_shares_nothing() {
    let world = World::default();
    let instance = attach(&world, 1);
    let task = world.tasks.add(ScheduledTask::new(LANGUAGE, 7, "Run".into(), MEDIUM_PRIORITY));
    let target = CallTarget { language: LANGUAGE, token: 8, script: Some(SCRIPT), owner: Some(instance) };
    let function = world.callables.add_named("S.Run", target);
    let args = [Value::Int(9)];
    let message =
        Message { sender: Author::Engine, to: 1, method: MethodName::Text("Hit"), args: &args, weight: 1 };
    world.messages.push(message, ROOM);
    world.clock.set(Clock { game: 2.5, ..Clock::default() });

    let copy = world.clone();
    let next_number = world.random.borrow_mut().u64(..);
    world.instances.set_disabled(instance, true);
    destroy(&world, instance);
    world.tasks.end(task, TaskState::Failed);
    world.callables.release(function).unwrap();
    world.messages.take(MessageQueue::default());
    world.clock.set(Clock::default());

    assert!(copy.instances.is_live(instance));
    assert_eq!(copy.instances.roster_of(SCRIPT).unwrap().entries[0].get(), instance.slot);
    assert_eq!(copy.tasks.state(task), Ok(TaskState::Ready));
    assert_eq!(copy.tasks.pop_ready().map(|next| next.id), Some(task));
    assert_eq!(copy.callables.target(function).unwrap().map(|target| target.token), Some(8));
    assert_eq!(copy.messages.take(MessageQueue::default()).iter().next().unwrap().args, args);
    assert_eq!(copy.clock.get().game, 2.5);
    assert_eq!(copy.random.borrow_mut().u64(..), next_number);
}
