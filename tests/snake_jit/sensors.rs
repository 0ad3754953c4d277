//! The part of the test engine that has structs, properties, a buffer and queries.

use crate::engine::give;
use plait::runtime::{
    Api, EngineObject, Entity, Field, HostClosure, HostContext, Lister, Locator, ObjectType, Ownership,
    Result, Runtime, StructType, StructValue, Value,
};
use plait::runtime::{ObjectHooks, ObjectId};
use std::cell::{Cell, OnceCell};
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::rc::Rc;

#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
struct Hit {
    point: [f32; 3],
    distance: f32,
    tags: [i32; 4],
}

/// Entities 0 and 1 have a `Sensor`, whose one field is a `Hit`. They share its properties.
pub struct Sensors {
    rt: *const Runtime,
    hit_type: OnceCell<&'static StructType>,
    nearest: [Cell<Hit>; 2],
    last: Cell<Hit>,
    path: Cell<[[f32; 3]; 2]>,
    scale: Cell<f64>,
    cells: Cell<[i32; 4]>,
}

type Host = fn(&Sensors, &[Value], &mut dyn FnMut(Value));

const FUNCTIONS: [(&str, Host); 5] = [
    ("Cast(float distance) -> Hit", |sensors, args, give| {
        let [Value::Float(distance)] = *args else { unreachable!() };
        give(sensors.value_of(&Hit {
            point: [1.0, 2.0, 3.0],
            distance: distance as f32,
            tags: [4, 5, 6, 7],
        }));
    }),
    ("Measure(Hit hit) -> f32", |_, args, give| give(Value::Float(hit_in(args[0]).distance.into()))),
    ("overload Measure(string text) -> i32", |_, args, give| {
        let [Value::String(text)] = args else { unreachable!() };
        give(Value::Int(text.len() as i64));
    }),
    ("Narrow(i32 number) -> i32", |_, args, give| give(args[0])),
    ("Cells() -> buffer<i32>", |sensors, _, give| give(sensors.wrap_cells())),
];

/// Each has its getter and its setter.
const PROPERTIES: [(&str, Host, Host); 3] = [
    (
        "Sensor.Last: Hit",
        |sensors, _, give| give(sensors.value_of(&sensors.last.get())),
        |sensors, args, _| sensors.last.set(hit_in(args[1])),
    ),
    (
        "Sensor.Path: list<vec3>",
        |sensors, _, give| give(Value::List(sensors.path.get().map(Value::Vec3).as_slice().into())),
        |sensors, args, _| {
            let Value::List(points) = args[1] else { unreachable!() };
            let [Value::Vec3(from), Value::Vec3(to)] = *points.get() else { unreachable!() };
            sensors.path.set([from, to]);
        },
    ),
    (
        "static World.Scale: float",
        |sensors, _, give| give(Value::Float(sensors.scale.get())),
        |sensors, args, _| {
            let [Value::Float(scale)] = *args else { unreachable!() };
            sensors.scale.set(scale);
        },
    ),
];

fn hit_in(value: Value) -> Hit {
    let Value::Struct(hit) = value else { unreachable!() };
    // SAFETY: Plait has checked the argument's type, and aligns a struct as `Hit` needs.
    unsafe { *hit.as_ptr().cast() }
}

/// What a closure's user data points to.
type Binding = (*const Sensors, Host);

unsafe extern "C" fn call(context: *mut HostContext, args: *const Value, count: usize, binding: *mut c_void) {
    // SAFETY: Plait passes a live context and `count` arguments, and `declare` passed a binding.
    unsafe {
        let (sensors, host) = *binding.cast::<Binding>();
        host(&*sensors, std::slice::from_raw_parts(args, count), &mut |result| give(&mut *context, &result));
    }
}

unsafe extern "C" fn locate(entity: Entity, sensors: *mut c_void) -> *mut c_void {
    // SAFETY: `declare` passed the sensors.
    let sensors = unsafe { &*sensors.cast::<Sensors>() };
    sensors.nearest.get(entity as usize).map_or(ptr::null_mut(), |hit| hit.as_ptr().cast())
}

unsafe extern "C" fn list(out: *mut Entity, capacity: usize, _: *mut c_void) -> usize {
    for entity in 0..capacity.min(2) {
        // SAFETY: it is within the capacity.
        unsafe { out.add(entity).write(entity as Entity) };
    }
    2
}

/// What must outlive the runtime.
pub struct DeclaredSensors {
    sensors: Box<Sensors>,
    _bindings: Vec<Binding>,
}

/// All that scripts can change.
pub struct Readings([Hit; 2], Hit, [[f32; 3]; 2], f64, [i32; 4]);

impl DeclaredSensors {
    pub fn readings(&self) -> Readings {
        let Sensors { nearest, last, path, scale, cells, .. } = &*self.sensors;
        Readings(nearest.each_ref().map(Cell::get), last.get(), path.get(), scale.get(), cells.get())
    }

    pub fn set_readings(&self, &Readings([first, second], last, path, scale, cells): &Readings) {
        self.sensors.nearest[0].set(first);
        self.sensors.nearest[1].set(second);
        self.sensors.last.set(last);
        self.sensors.path.set(path);
        self.sensors.scale.set(scale);
        self.sensors.cells.set(cells);
    }
}

/// Every object is a buffer of the cells.
struct CellHooks(*const Sensors);

impl ObjectHooks for CellHooks {
    fn key_of(&self, _: Value) -> Option<u64> {
        Some(1)
    }

    fn find(&self, _: &str, _: u64) -> Result<Option<ObjectId>> {
        // SAFETY: the sensors outlive the runtime.
        let Value::Object(cells) = unsafe { &*self.0 }.wrap_cells() else { unreachable!() };
        Ok(Some(cells.id))
    }
}

pub fn declare(rt: &Runtime) -> DeclaredSensors {
    let sensors = Box::new(Sensors {
        rt,
        hit_type: OnceCell::new(),
        nearest: Default::default(),
        last: Cell::default(),
        path: Cell::default(),
        scale: Cell::new(1.0),
        cells: Cell::default(),
    });
    let accessors = PROPERTIES.iter().flat_map(|&(_, get, set)| [get, set]);
    let hosts = FUNCTIONS.iter().map(|&(_, host)| host).chain(accessors);
    let bindings: Vec<Binding> = hosts.map(|host| (&raw const *sensors, host)).collect();
    rt.declare(|api| sensors.bind(api, &bindings)).unwrap();
    rt.set_object_hooks(Some(Rc::new(CellHooks(&*sensors))));
    DeclaredSensors { sensors, _bindings: bindings }
}

impl Sensors {
    fn bind(&self, api: &mut Api, bindings: &[Binding]) -> Result<()> {
        let field = |api: &Api, name: &str, layout, offset| Field {
            name: name.into(),
            layout: api.parse_layout(layout).unwrap(),
            offset,
            read_only: false,
        };
        let members = vec![
            field(api, "Point", "vec3", 0),
            field(api, "Distance", "f32", 12),
            field(api, "Tags", "i32[4]", 16),
        ];
        let hit_type = api.bind_struct("Hit", members, size_of::<Hit>())?;
        self.hit_type.get_or_init(|| hit_type);

        let user = ptr::from_ref(self).cast_mut().cast();
        // SAFETY: the sensors and the bindings outlive the runtime, and `locate` gives a `Hit`.
        unsafe {
            api.bind_component("Sensor", vec![field(api, "Nearest", "Hit", 0)], Locator::new(locate, user))?;
            api.set_lister("Sensor", Lister::new(list, user))?;

            let mut bindings = bindings.iter();
            let mut next_closure =
                || HostClosure::new(call, ptr::from_ref(bindings.next().unwrap()).cast_mut().cast());
            for (declaration, _) in FUNCTIONS {
                api.bind(declaration, next_closure())?;
            }
            for (declaration, ..) in PROPERTIES {
                api.bind_property(declaration, next_closure(), Some(next_closure()))?;
            }
        }
        Ok(())
    }

    fn value_of<'a>(&self, hit: &'a Hit) -> Value<'a> {
        // SAFETY: it is of that type, and lives as long as the value.
        Value::Struct(unsafe {
            StructValue::from_raw(self.hit_type.get().unwrap(), ptr::from_ref(hit).cast())
        })
    }

    fn wrap_cells(&self) -> Value<'static> {
        // SAFETY: the runtime is the one that is calling, and the cells outlive it.
        unsafe {
            let rt = &*self.rt;
            let ty = ObjectType::buffer(rt.api().parse_layout("i32").unwrap()).unwrap();
            let cells = EngineObject::buffer(ty, NonNull::from(&self.cells).cast(), 4, false);
            rt.wrap_buffer(cells, Ownership::none())
        }
    }
}
