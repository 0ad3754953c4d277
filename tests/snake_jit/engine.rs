//! A small engine that keeps a transcript of everything its scripts print, return and raise.

use plait::languages::PROVIDERS;
use plait::runtime::{
    Budget, Entity, Error, Field, FieldType, HostClosure, HostContext, Locator, NO_ENTITY, RawValue, Runtime,
    Status, Value, Values,
};
use plait::snake::{JitMode, SnakeOptions};
use std::cell::{Cell, RefCell, UnsafeCell};
use std::ffi::c_void;
use std::rc::Rc;
use std::time::Duration;

/// The bytes of a component: each field gets 16, at an odd address.
type Bytes = [u8; 1 + 16 * FieldType::ALL.len()];

pub struct Engine {
    pub rt: Box<Runtime>,
    transcript: Rc<RefCell<Vec<String>>>,
    world: Box<World>,
}

/// Entities 0 and 1 have a `Body`, with a field named for each type. `Move()` swaps the two buffers.
struct World {
    bodies: [UnsafeCell<[Bytes; 2]>; 2],
    current: Cell<usize>,
    rt: *const Runtime,
}

type Host = fn(&World, &[Value]) -> Result<Vec<Value<'static>>, &'static str>;

const HOSTS: [(&str, Host); 9] = [
    ("Add(int a, int b) -> int", |_, args| match *args {
        [Value::Int(13), Value::Int(13)] => Err("unlucky"),
        [Value::Int(a), Value::Int(b)] => Ok(vec![Value::Int(a.wrapping_add(b))]),
        _ => Err("wrong arguments"),
    }),
    // An int where a float is declared has to be converted.
    ("Half(float x) -> float", |_, args| match *args {
        [Value::Float(2.0)] => Ok(vec![Value::Int(1)]),
        [Value::Float(x)] => Ok(vec![Value::Float(x / 2.0)]),
        _ => Err("wrong arguments"),
    }),
    ("Flip(vec3 v, bool really) -> vec3", |_, args| match *args {
        [Value::Vec3([x, y, z]), Value::Bool(really)] => {
            Ok(vec![Value::Vec3(if really { [z, y, x] } else { [x, y, z] })])
        }
        _ => Err("wrong arguments"),
    }),
    ("IsLong(string text) -> bool", |_, args| match args {
        [Value::String(text)] => Ok(vec![Value::Bool(text.len() > 2)]),
        _ => Err("wrong arguments"),
    }),
    ("Find(int id) -> entity", |_, args| match *args {
        [Value::Int(id)] => Ok(vec![Value::Entity(if id % 5 == 4 { NO_ENTITY } else { id as u64 & 1 })]),
        _ => Err("wrong arguments"),
    }),
    ("Pair(int a) -> (int, int)", |_, args| match *args {
        [Value::Int(a)] => Ok(vec![Value::Int(a), Value::Int(!a)]),
        _ => Err("wrong arguments"),
    }),
    ("Forgetful(int a) -> int", |_, args| {
        Ok(if args == [Value::Int(90)] { vec![] } else { vec![Value::Int(1)] })
    }),
    ("Move()", |world, _| {
        let old = world.current.replace(1 - world.current.get());
        // SAFETY: no script holds an address across a host call, which is what this is here to test.
        unsafe { *world.bodies[1 - old].get() = world.bodies[old].get().replace([[0x55; _]; 2]) };
        Ok(vec![])
    }),
    ("Reenter()", |world, _| {
        // SAFETY: the runtime is the one that is calling.
        let rt = unsafe { &*world.rt };
        let called = rt
            .function_named("Test.Nested")
            .and_then(|nested| rt.invoke(nested, &[], &mut Values::default()));
        called.map(|()| vec![]).map_err(|_| "the nested call failed")
    }),
];

unsafe extern "C" fn host<const N: usize>(
    context: *mut HostContext,
    args: *const Value,
    count: usize,
    world: *mut c_void,
) {
    // SAFETY: Plait passes a live context and `count` arguments, and `Engine::new` passed the world. A value has
    // the layout of a raw one, and is stored as the header's `plait_return` would.
    unsafe {
        match HOSTS[N].1(&*world.cast(), std::slice::from_raw_parts(args, count)) {
            Err(message) => (*context).raise(message),
            Ok(results) => {
                for result in &results {
                    let (context, raw) = (&mut *context, std::ptr::from_ref(result).cast::<RawValue>());
                    if context.next == context.end {
                        context.add_result(&*raw);
                    } else {
                        context.next.copy_from(raw, 1);
                        context.next = context.next.add(1);
                    }
                }
            }
        }
    }
}

unsafe extern "C" fn locate(entity: Entity, world: *mut c_void) -> *mut c_void {
    // SAFETY: `Engine::new` passed the world.
    let world = unsafe { &*world.cast::<World>() };
    let bodies = world.bodies[world.current.get()].get().cast::<Bytes>();
    if entity < 2 { bodies.wrapping_add(entity as usize).cast() } else { std::ptr::null_mut() }
}

fn describe(error: &Error) -> String {
    assert_ne!(error.status, Status::Internal, "{error}");
    format!("{:?} at {}:{}: {}\n{}", error.status, error.line, error.column, error.message, error.traceback)
}

impl Engine {
    pub fn new(mode: JitMode) -> Engine {
        let (rt, transcript) =
            (Box::new(Runtime::new(&PROVIDERS).unwrap()), Rc::<RefCell<Vec<String>>>::default());
        rt.set_options(|options: &mut SnakeOptions| options.jit = mode);
        rt.set_limits(|limits| limits.call_ms = 0);
        rt.set_random_seed(1);
        let (printed, failed) = (transcript.clone(), transcript.clone());
        rt.set_log_handler(Some(Rc::new(move |_, line| printed.borrow_mut().push(line.into()))));
        rt.set_error_handler(Some(Rc::new(move |error| failed.borrow_mut().push(describe(error)))));

        let bodies = [0, 1].map(|_| UnsafeCell::new([[0; _]; 2]));
        let world = Box::new(World { bodies, current: 0.into(), rt: &*rt });
        let user = std::ptr::from_ref(&*world).cast_mut().cast();
        let functions = [
            host::<0>, host::<1>, host::<2>, host::<3>, host::<4>, host::<5>, host::<6>, host::<7>, host::<8>,
        ];
        let field = |(index, &(ty, name)): (usize, &(FieldType, &str))| Field {
            name: name.into(),
            ty,
            offset: 1 + 16 * index,
            read_only: false,
        };
        let declared = rt.declare(|api| {
            // SAFETY: the world outlives the runtime, and `locate` gives bytes that hold these fields.
            unsafe {
                for ((declaration, _), function) in HOSTS.iter().zip(functions) {
                    api.bind(declaration, HostClosure::new(function, user))?;
                }
                api.bind_component(
                    "Body",
                    FieldType::ALL.iter().enumerate().map(field).collect(),
                    Locator::new(locate, user),
                )
            }
        });
        declared.unwrap();
        Engine { rt, transcript, world }
    }

    /// Loads or reloads the script `Test`.
    pub fn load(&self, text: &str) {
        self.load_as("Test.snk", text);
    }

    pub fn load_as(&self, file: &str, text: &str) {
        self.rt.load_source(file, text.as_bytes(), false).unwrap_or_else(|error| panic!("{error}\n{text}"));
    }

    pub fn call(&self, name: &str, argument: i64) {
        let (function, mut results) =
            (self.rt.function_named(&format!("Test.{name}")).unwrap(), Values::default());
        let called = self.rt.invoke(function, &[Value::Int(argument)], &mut results);
        let line = called.map_or_else(|error| describe(&error), |()| format!("{:?}", results.first()));
        self.transcript.borrow_mut().push(line);
    }

    /// Runs a task to its end in frames of this many microseconds, and calls `between` after each.
    pub fn run_task(&self, name: &str, argument: i64, budget: u64, mut between: impl FnMut()) {
        let function = self.rt.function_named(&format!("Test.{name}")).unwrap();
        self.rt.start_task(function, &[Value::Int(argument)], 0).unwrap();
        while !self.rt.list_tasks().is_empty() {
            self.rt.update(1.0, Budget::Time(Duration::from_micros(budget))).unwrap();
            between();
        }
    }

    pub fn finish(self) -> Vec<String> {
        self.rt.close();
        drop((self.rt, self.world));
        self.transcript.take()
    }
}
