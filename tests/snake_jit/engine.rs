//! A small engine that keeps a transcript of everything its scripts print, return and raise, and a record of their
//! fuel.

use crate::assert_same_lines;
use crate::sensors::{self, DeclaredSensors};
use plait::languages::PROVIDERS;
use plait::runtime::{
    Budget, Entity, Error, Field, FieldType, HostClosure, HostContext, Locator, NO_ENTITY, RawValue, Runtime,
    Status, Value, Values,
};
use plait::snake::{JitMode, JitProbe, SnakeOptions, Stress};
use std::cell::{Cell, RefCell, UnsafeCell};
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The bytes of a component: each field gets 16, at an odd address.
type Bytes = [u8; 1 + 16 * FieldType::ALL.len()];

pub struct Engine {
    pub rt: Box<Runtime>,
    transcript: Rc<RefCell<Vec<String>>>,
    fuel: RefCell<Vec<String>>,
    pauses: RefCell<Vec<String>>,
    mode: JitMode,
    pub probe: Arc<JitProbe>,
    bodies: Box<Bodies>,
    sensors: DeclaredSensors,
}

/// What the engine has to save itself.
pub struct EngineState {
    bodies: [Bytes; 2],
    sensors: sensors::Readings,
}

/// All that an engine has seen its scripts do.
pub struct Recording {
    pub transcript: Vec<String>,
    /// The fuel that had been spent after each call, and once all tasks had ended.
    pub fuel: Vec<String>,
    /// The same after each frame, which ends where a task pauses.
    pub pauses: Vec<String>,
}

impl Recording {
    pub fn assert_same(&self, found: &Recording, about: &str, way: &str) {
        self.assert_same_but_for_pauses(found, about, way);
        assert_same_lines(&self.pauses, &found.pauses, about, way);
    }

    pub fn assert_same_but_for_pauses(&self, found: &Recording, about: &str, way: &str) {
        assert_same_lines(&self.transcript, &found.transcript, about, way);
        assert_same_lines(&self.fuel, &found.fuel, about, way);
    }
}

/// Entities 0 and 1 have a `Body`, with a field named for each type. `Move()` swaps the two buffers.
struct Bodies {
    buffers: [UnsafeCell<[Bytes; 2]>; 2],
    current: Cell<usize>,
    rt: *const Runtime,
}

type Host = fn(&Bodies, &[Value]) -> Result<Vec<Value<'static>>, &'static str>;

const HOSTS: [(&str, Host); 10] = [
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
    ("Move()", |bodies, _| {
        let old = bodies.current.replace(1 - bodies.current.get());
        // SAFETY: no script holds an address across a host call, which is what this is here to test.
        unsafe { *bodies.buffers[1 - old].get() = bodies.buffers[old].get().replace([[0x55; _]; 2]) };
        Ok(vec![])
    }),
    ("Reenter()", |bodies, _| {
        // SAFETY: the runtime is the one that is calling.
        let rt = unsafe { &*bodies.rt };
        let called = rt
            .function_named("Test.Nested")
            .and_then(|nested| rt.invoke(nested, &[], &mut Values::default()));
        called.map(|()| vec![]).map_err(|_| "the nested call failed")
    }),
    ("PauseTasksIf(bool really)", |bodies, args| {
        // SAFETY: the runtime is the one that is calling.
        let rt = unsafe { &*bodies.rt };
        if args == [Value::Bool(true)] {
            for task in rt.list_tasks() {
                rt.set_task_paused(task.id, true).unwrap();
            }
        }
        Ok(vec![])
    }),
];

unsafe extern "C" fn host<const N: usize>(
    context: *mut HostContext,
    args: *const Value,
    count: usize,
    bodies: *mut c_void,
) {
    // SAFETY: Plait passes a live context and `count` arguments, and `Engine::new` passed the bodies.
    unsafe {
        match HOSTS[N].1(&*bodies.cast(), std::slice::from_raw_parts(args, count)) {
            Err(message) => (*context).raise(message),
            Ok(results) => results.iter().for_each(|result| give(&mut *context, result)),
        }
    }
}

/// Stores a result as the header's `plait_return` would.
///
/// # Safety
/// The context is that of the running call.
pub unsafe fn give(context: &mut HostContext, result: &Value) {
    let needs_copying = matches!(
        result,
        Value::String(_) | Value::List(_) | Value::Map(_) | Value::Struct(_) | Value::Object(_)
    );
    let raw = std::ptr::from_ref(result).cast::<RawValue>();
    // SAFETY: a value has the layout of a raw one, and there is room at `next` unless it is the end.
    unsafe {
        if needs_copying || context.next == context.end {
            context.add_result(&*raw);
        } else {
            context.next.copy_from(raw, 1);
            context.next = context.next.add(1);
        }
    }
}

unsafe extern "C" fn locate(entity: Entity, bodies: *mut c_void) -> *mut c_void {
    // SAFETY: `Engine::new` passed the bodies.
    let bodies = unsafe { &*bodies.cast::<Bodies>() };
    let first = bodies.buffers[bodies.current.get()].get().cast::<Bytes>();
    if entity < 2 { first.wrapping_add(entity as usize).cast() } else { std::ptr::null_mut() }
}

fn describe(error: &Error) -> String {
    assert_ne!(error.status, Status::Internal, "{error}");
    format!("{:?} at {}:{}: {}\n{}", error.status, error.line, error.column, error.message, error.traceback)
}

impl Engine {
    pub fn new(mode: JitMode, stress: Option<Stress>) -> Engine {
        Engine::around(Runtime::new(&PROVIDERS).unwrap(), mode, stress)
    }

    pub fn deterministic(mode: JitMode, stress: Option<Stress>) -> Engine {
        let rt = Runtime::new(&PROVIDERS).unwrap();
        rt.set_deterministic(true).unwrap();
        Engine::around(rt, mode, stress)
    }

    fn around(rt: Runtime, mode: JitMode, stress: Option<Stress>) -> Engine {
        let rt = Box::new(rt);
        let probe = Arc::<JitProbe>::default();
        rt.set_options(|options: &mut SnakeOptions| {
            *options = SnakeOptions { jit: mode, stress, jit_probe: Some(probe.clone()) };
        });
        rt.set_limits(|limits| limits.call_ms = 0);
        // So that a small budget pauses a task anywhere.
        rt.set_step_fuel(0);
        rt.set_random_seed(1);

        let transcript = Rc::<RefCell<Vec<String>>>::default();
        let printed = transcript.clone();
        let failed = transcript.clone();
        rt.set_log_handler(Some(Rc::new(move |_, line| printed.borrow_mut().push(line.into()))));
        rt.set_error_handler(Some(Rc::new(move |error| failed.borrow_mut().push(describe(error)))));

        let buffers = [0, 1].map(|_| UnsafeCell::new([[0; _]; 2]));
        let bodies = Box::new(Bodies { buffers, current: 0.into(), rt: &*rt });
        let user = std::ptr::from_ref(&*bodies).cast_mut().cast();
        let functions = [
            host::<0>, host::<1>, host::<2>, host::<3>, host::<4>, host::<5>, host::<6>, host::<7>,
            host::<8>, host::<9>,
        ];
        let field = |(index, &(ty, name)): (usize, &(FieldType, &str))| Field {
            name: name.into(),
            layout: plait::runtime::Layout::Scalar(ty),
            offset: 1 + 16 * index,
            read_only: false,
        };
        let declared = rt.declare(|api| {
            // SAFETY: the bodies outlive the runtime, and `locate` gives bytes that hold these fields.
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
        let sensors = sensors::declare(&rt);
        rt.load_source("Shared.snk", crate::features::MODULE.as_bytes(), false).unwrap();
        Engine {
            rt,
            transcript,
            fuel: RefCell::default(),
            pauses: RefCell::default(),
            mode,
            probe,
            bodies,
            sensors,
        }
    }

    /// Loads or reloads the script `Test`.
    pub fn load(&self, text: &str) {
        self.load_as("Test.snk", text);
    }

    pub fn load_as(&self, file: &str, text: &str) {
        self.rt.load_source(file, text.as_bytes(), false).unwrap_or_else(|error| panic!("{error}\n{text}"));
    }

    pub fn call(&self, name: &str, argument: i64) {
        let function = self.rt.function_named(&format!("Test.{name}")).unwrap();
        let mut results = Values::default();
        let called = self.rt.invoke(function, &[Value::Int(argument)], &mut results);
        let line = called.map_or_else(|error| describe(&error), |()| format!("{:?}", results.first()));
        self.transcript.borrow_mut().push(line);
        self.fuel.borrow_mut().push(format!("fuel {} after {name}({argument})", self.rt.fuel_spent()));
    }

    /// Runs a frame in which tasks have this much fuel.
    pub fn frame(&self, fuel: u64) {
        self.rt.update(1.0, Budget::Fuel(fuel)).unwrap();
        let states: Vec<_> = self.rt.list_tasks().iter().map(|task| task.state).collect();
        self.pauses.borrow_mut().push(format!("fuel {} with tasks {states:?}", self.rt.fuel_spent()));
    }

    /// Runs a task, and any that it starts, to the end in such frames. Calls `between` after each.
    pub fn run_task(&self, name: &str, argument: i64, fuel: u64, mut between: impl FnMut()) {
        let function = self.rt.function_named(&format!("Test.{name}")).unwrap();
        self.rt.start_task(function, &[Value::Int(argument)], 0).unwrap();
        while !self.rt.list_tasks().is_empty() {
            self.frame(fuel);
            between();
        }
        self.fuel
            .borrow_mut()
            .push(format!("fuel {} after the task {name}({argument})", self.rt.fuel_spent()));
    }

    /// So that a test cannot pass because nothing was compiled.
    pub fn assert_jit_worked(&self) {
        let refused = self.probe.refused.load(Relaxed);
        assert_eq!(refused, 0, "the compiler failed: {:?}", self.transcript.borrow());
        if self.mode == JitMode::Forced && cfg!(target_arch = "x86_64") {
            assert!(self.probe.compiled.load(Relaxed) > 0, "nothing was compiled");
        }
    }

    pub fn transcript(&self) -> Vec<String> {
        self.transcript.borrow().clone()
    }

    /// The lines since it was last asked.
    pub fn take_transcript(&self) -> Vec<String> {
        self.transcript.take()
    }

    pub fn own_state(&self) -> EngineState {
        // SAFETY: no script is running.
        let bodies = unsafe { *self.bodies.buffers[self.bodies.current.get()].get() };
        EngineState { bodies, sensors: self.sensors.readings() }
    }

    pub fn set_own_state(&self, state: &EngineState) {
        // SAFETY: no script is running.
        unsafe { *self.bodies.buffers[self.bodies.current.get()].get() = state.bodies };
        self.sensors.set_readings(&state.sensors);
    }

    pub fn finish(self) -> Recording {
        self.rt.close();
        self.assert_jit_worked();
        // The runtime goes before the memory that it points to.
        drop(self.rt);
        drop((self.bodies, self.sensors));
        Recording { transcript: self.transcript.take(), fuel: self.fuel.take(), pauses: self.pauses.take() }
    }
}
