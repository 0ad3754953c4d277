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
fn a_quick_find_never_gives_a_stale_or_partial_answer() {
    // Several of these have the same low bits.
    const ENTITIES: [u64; 6] = [0, 1, 2, 1 << 20, 1 << 40, (1 << 40) + 1];
    let world = World::default();
    let mut random = fastrand::Rng::with_seed(1);
    let mut attached: Vec<(u64, InstanceId)> = Vec::new();
    let mut quick_finds = 0;
    for _ in 0..5000 {
        let entity = ENTITIES[random.usize(..ENTITIES.len())];
        if random.usize(..12) >= attached.len() {
            attached.push((entity, attach(&world, entity)));
        } else {
            destroy(&world, attached.remove(random.usize(..attached.len())).1);
        }

        for entity in ENTITIES {
            let expected: Vec<_> =
                attached.iter().filter(|(on, _)| *on == entity).map(|(_, id)| *id).collect();
            if let Some((found, _)) = world.instances.quick_find_on(entity) {
                assert_eq!([found], expected[..]);
                quick_finds += 1;
            }
            assert_eq!(world.instances.on_entity(entity)[..], expected[..]);
        }
    }
    assert!(quick_finds > 1000);
}

#[test]
fn a_copy_is_whole_and_shares_nothing() {
    let world = World::default();
    let instance = attach(&world, 1);
    let task = world.tasks.add(ScheduledTask::new(LANGUAGE, 7, "Run".into(), MEDIUM_PRIORITY));
    let args = [Value::Int(9)];
    let message =
        Message { sender: Author::Engine, to: 1, method: MethodName::Text("Hit"), args: &args, weight: 1 };
    world.messages.push(message, ROOM);
    world.clock.set(Clock { game: 2.5, ..Clock::default() });

    let copy = World::default();
    copy.copy_from(&world);
    let next_number = world.random.borrow_mut().u64(..);
    world.instances.set_disabled(instance, true);
    destroy(&world, instance);
    world.tasks.end(task, TaskState::Failed);
    world.messages.take(MessageQueue::default());
    world.clock.set(Clock::default());

    assert!(copy.instances.is_live(instance));
    assert_eq!(copy.instances.roster_of(SCRIPT).unwrap().entries[0].get(), instance.slot);
    assert_eq!(copy.tasks.state(task), Ok(TaskState::Ready));
    assert_eq!(copy.tasks.pop_ready().map(|next| next.id), Some(task));
    assert_eq!(copy.messages.take(MessageQueue::default()).iter().next().unwrap().args, args);
    assert_eq!(copy.clock.get().game, 2.5);
    assert_eq!(copy.random.borrow_mut().u64(..), next_number);
}

#[test]
fn groups_have_the_members_that_a_list_of_pairs_has() {
    let mut groups = groups::Groups::<u8, u8>::default();
    let mut pairs = Vec::new();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let (key, member) = (random.u8(..3), random.u8(..5));
        if random.bool() {
            groups.remove(key, member);
            pairs.retain(|pair| *pair != (key, member));
        } else if !pairs.contains(&(key, member)) {
            groups.insert(key, member);
            pairs.push((key, member));
        }

        let newest_first = pairs.iter().rev().filter(|(other, _)| *other == key).map(|(_, member)| *member);
        assert_eq!(Vec::from_iter(groups.members(key)), Vec::from_iter(newest_first));
        assert_eq!(groups.is_empty(), pairs.is_empty());
    }
}
