//! A saved world may put any value anywhere in Lua's part, and the interpreter checks little.
//!
//! `PLAIT_ALTERED_WORLDS` sets the number of tries. Build with `PLAIT_LUA_ASSERTS=1` for a long run.
#![cfg(all(feature = "lua", not(feature = "lua-external")))]

#[path = "common/altered.rs"]
mod altered;

use altered::{altered, edited};
use fastrand::Rng;
use plait::languages::{LUA, PROVIDERS};
use plait::lua::Lua;
use plait::runtime::graph::Item;
use plait::runtime::{
    Api, Budget, Entity, FieldDeclaration, HostClosure, HostContext, Lister, Locator, RawValue, Result,
    Runtime, Status, Value, Values,
};
use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::rc::Rc;

const ACROBAT: &str = include_str!("../c_tests/lua/worlds/Acrobat.lua");

/// What the acrobat needs of an engine, where that may as well be a script.
const STAGE: &str = "
    local function fan() return Fan({ Ray(0), Ray(0) }, 0) end
    World.Aim, World.Path = fan(), { 0, 0 }
    function World.Rest(...) local _ = World.Halt return ... end
    local Stage = { props = { { id = 'ball', ray = Ray(1) } }, seen = setmetatable({}, { __mode = 'k' }) }
    function Stage:OnUpdate() self.seen[self], self.ray = 1, self:GetComponent('Sensor').Fan.Rays[1] end
    return Stage";

const FAN_BYTES: usize = 40;

struct Circus {
    rt: Runtime,
    sensor: UnsafeCell<[u64; FAN_BYTES / 8]>,
}

/// `World.Halt`, which pauses the acrobat's task.
unsafe extern "C" fn halt(context: *mut HostContext, _: *const Value, _: usize, circus: *mut c_void) {
    // SAFETY: the circus is the user pointer, and outlives its runtime's calls.
    let services = unsafe { &*circus.cast::<Circus>() }.rt.services(LUA);
    if let Some(task) = services.current_task() {
        services.pause_task(task).unwrap();
    }
    // SAFETY: a value has the layout of a raw one, and a getter has room for its result.
    unsafe {
        (*context).next.copy_from(std::ptr::from_ref(&Value::Int(0)).cast::<RawValue>(), 1);
        (*context).next = (*context).next.add(1);
    }
}

unsafe extern "C" fn locate(entity: Entity, circus: *mut c_void) -> *mut c_void {
    // SAFETY: as in `halt`.
    let sensor = unsafe { &*circus.cast::<Circus>() }.sensor.get();
    if entity == 1 { sensor.cast() } else { std::ptr::null_mut() }
}

unsafe extern "C" fn list(out: *mut Entity, capacity: usize, _: *mut c_void) -> usize {
    if capacity > 0 {
        // SAFETY: there is room for one.
        unsafe { out.write(1) };
    }
    1
}

/// # Safety
/// `circus` outlives the runtime's calls.
unsafe fn declare(api: &mut Api, circus: *mut c_void) -> Result<()> {
    let field = |name, layout, offset| FieldDeclaration { name, layout, offset };
    let ray = api.parse_fields("Ray", &[field("Length", "f32", 0), field("Target", "entity", 8)])?;
    api.bind_struct("Ray", ray, 16)?;
    let fan = api.parse_fields("Fan", &[field("Rays", "Ray[2]", 0), field("Hits", "i32", 32)])?;
    api.bind_struct("Fan", fan, FAN_BYTES)?;
    let sensor = api.parse_fields("Sensor", &[field("Fan", "Fan", 0), field("Aim", "Fan", 0)])?;
    // SAFETY: the caller's promise, and `locate` gives the bytes of a fan.
    unsafe {
        api.bind_component("Sensor", sensor, Locator::new(locate, circus))?;
        api.set_lister("Sensor", Lister::new(list, circus))?;
        api.bind("Sensor:Push(int force) -> int", HostClosure::new(halt, circus))?;
        api.bind_property("static World.Halt: int", HostClosure::new(halt, circus), None)
    }
}

impl Circus {
    fn open(is_deterministic: bool, patch: &str) -> Rc<Self> {
        let circus = Rc::new(Self { rt: Runtime::new(&PROVIDERS).unwrap(), sensor: UnsafeCell::default() });
        let rt = &circus.rt;
        rt.set_deterministic(is_deterministic).unwrap();
        rt.set_error_handler(Some(Rc::new(|error| assert_ne!(error.status, Status::Internal, "{error}"))));
        rt.set_log_handler(Some(Rc::new(|_, _| ())));
        // SAFETY: the `Rc` keeps the circus's address, and the runtime goes with it.
        rt.declare(|api| unsafe { declare(api, Rc::as_ptr(&circus).cast_mut().cast()) }).unwrap();

        // Its checks are about another engine, and would end a task that an altered world could take further.
        let lua = |text| format!("{patch} local function assert(...) return ... end {text}");
        rt.load_source("Stage.lua", lua(STAGE).as_bytes(), false).unwrap();
        rt.load_source("Acrobat.lua", lua(ACROBAT).as_bytes(), false).unwrap();
        rt.set_limits(|limits| (limits.call_ms, limits.memory_bytes) = (20, 16 << 20));
        circus
    }

    fn frame(&self) {
        self.rt.update(0.25, Budget::Fuel(20_000)).unwrap();
    }

    /// The world in each frame of the show.
    fn perform(&self) -> Vec<Vec<u8>> {
        for script in ["Stage", "Acrobat"] {
            self.rt.attach(1, self.rt.find_script(script).unwrap()).unwrap();
        }
        self.rt.set_limits(|limits| limits.call_ms = 0);
        let mut worlds = Vec::new();
        let mut is_done = Values::default();
        while is_done.first() != Value::Bool(true) {
            assert!(worlds.len() < 400, "the show does not end");
            self.frame();
            worlds.push(self.rt.save_world().unwrap());
            is_done = Values::default();
            let lua = self.rt.language_as::<Lua>(LUA).unwrap();
            lua.run_string("test", "return plait.instance(1, 'Acrobat').is_done", &mut is_done).unwrap();
        }
        // The task has ended in the last.
        worlds.pop();
        worlds
    }
}

impl Drop for Circus {
    fn drop(&mut self) {
        self.rt.close();
    }
}

/// One call is at another instruction, with the registers that it had.
fn with_a_call_moved(world: &[u8], rng: &mut Rng) -> Vec<u8> {
    edited(world, |graph, values| {
        let calls: Vec<_> = graph.nodes().filter(|node| node.get("$pc") != Item::Nil).collect();
        let Some(call) = rng.choice(&calls) else { return };
        let key = Item::Text(graph.find_text("$pc").unwrap());
        let position = call.items.len() + call.entries.iter().position(|entry| entry.0 == key).unwrap();
        values[call.id.index()][position] = Item::Int(rng.i64(0..call.int::<i64>("$pc").unwrap() + 30));
    })
}

#[test]
fn an_altered_world_is_refused_or_is_safe_to_play() {
    let tries: u64 = std::env::var("PLAIT_ALTERED_WORLDS").map_or(150, |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(tries);
    let mut accepted = 0;
    for is_deterministic in [true, false] {
        let worlds = Circus::open(is_deterministic, "").perform();
        let circuses = ["", "Patched = { true }"].map(|patch| Circus::open(is_deterministic, patch));
        for _ in 0..tries {
            let circus = rng.choice(&circuses).unwrap();
            let world = rng.choice(&worlds).unwrap();
            let world = match rng.u32(..3) {
                0 => altered(world, "lua:", &mut rng),
                1 => altered(world, "lua:call", &mut rng),
                _ => with_a_call_moved(world, &mut rng),
            };
            let before = circus.rt.checksum().unwrap();
            match circus.rt.load_world(&world) {
                Ok(()) => {
                    accepted += 1;
                    (0..6).for_each(|_| circus.frame());
                }
                Err(error) => {
                    assert_ne!(error.status, Status::Internal, "{error}");
                    assert_eq!(circus.rt.checksum().unwrap(), before, "{error}");
                }
            }
        }
    }
    assert!(accepted > tries / 2, "only {accepted} altered worlds got as far as being played");
}
