//! The profiler, zones for the engine's own, and memory by script.

use super::arguments::{c_string, required, text};
use super::editor::plait_language;
use super::entry::{Lockout, guard, plait_runtime, run_alone};
use super::errors::plait_status;
use crate::runtime::{Error, FunctionKind, LogLevel, Profile, ZoneHandler, ZoneKind, ZoneLabel};
use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::rc::Rc;

/// Starts to sample what scripts are doing, in place of any earlier profile. It may be called at any time.
/// `samples_per_second` is at most 10,000, or 0 for 1,000. Fewer are taken if they would cost more than 2% of the time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_profile_start(
    runtime: *mut plait_runtime,
    samples_per_second: u32,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe { guard(runtime, |rt| rt.start_profile(samples_per_second)) }
}

/// Stops the sampling, if it is on. The profile is kept until the next one starts. It can be printed, saved and listed
/// before this too; with none, those give `PLAIT_ERR_NOT_FOUND`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_profile_stop(runtime: *mut plait_runtime) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            rt.stop_profile();
            Ok(())
        })
    }
}

/// Writes a table of the `rows` hottest functions and lines to the log, as `PLAIT_LOG_INFO`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_profile_print(runtime: *mut plait_runtime, rows: usize) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            for line in rt.with_profile(|profile| profile.table(rows))? {
                rt.log(LogLevel::Info, &line);
            }
            Ok(())
        })
    }
}

/// Writes the profile as a JSON file that speedscope opens.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_profile_save(
    runtime: *mut plait_runtime,
    path: *const c_char,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let path = text(path, "the path")?;
            rt.with_profile(|profile| profile.save(path.as_ref()))?
        })
    }
}

/// What an entry of a profile stands for.
#[repr(u32)]
pub enum plait_profile_kind {
    /// A script's function.
    PLAIT_PROFILE_SCRIPT = 0,
    /// A function of a language's own library.
    PLAIT_PROFILE_BUILT_IN = 1,
    /// A host function, or as "[engine]" any other code of the engine that a script has waited for.
    PLAIT_PROFILE_HOST = 2,
    /// A language's collector.
    PLAIT_PROFILE_COLLECTOR = 3,
    /// Plait's own work, or what it is running: a frame, a task or a reload. The name is in brackets.
    PLAIT_PROFILE_RUNTIME = 4,
}

/// A function in a profile. Only Plait allocates one, and later releases may add fields at the end.
#[repr(C)]
pub struct plait_profile_entry {
    /// As its source spells it.
    pub name: *const c_char,
    /// "" if it has none.
    pub file: *const c_char,
    /// Where it begins; 0 when unknown.
    pub line: u32,
    /// What it is.
    pub kind: plait_profile_kind,
    /// The time in its own code.
    pub own_nanoseconds: u64,
    /// The same with all that it called.
    pub total_nanoseconds: u64,
}

/// Gets an entry, which lives with its strings until the function returns. It may call back into the runtime.
pub type plait_profile_visitor =
    Option<unsafe extern "C" fn(entry: *const plait_profile_entry, user: *mut c_void)>;

/// Visits every function of the profile, hottest first by its own time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_list_profile(
    runtime: *mut plait_runtime,
    visit: plait_profile_visitor,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        guard(runtime, |rt| {
            let visit = required(visit, "the visitor")?;
            for time in rt.with_profile(Profile::functions)? {
                let (name, file) = (c_string(&time.function.name), c_string(&time.function.file));
                let entry = plait_profile_entry {
                    name: name.as_ptr(),
                    file: file.as_ptr(),
                    line: time.function.line,
                    kind: time.function.kind.into(),
                    own_nanoseconds: time.own,
                    total_nanoseconds: time.total,
                };
                visit(&entry, user);
            }
            Ok(())
        })
    }
}

/// The memory of a script. Only Plait allocates one, and later releases may add fields at the end.
#[repr(C)]
pub struct plait_script_memory {
    /// As `plait_attach` takes it.
    pub name: *const c_char,
    /// Its language.
    pub language: plait_language,
    /// How many entities have it.
    pub instances: u64,
    /// What its instances, tasks and own variables lead to. An object that several scripts hold counts for one of them.
    pub bytes: u64,
}

/// Gets a script's memory, which lives with its name until the function returns. It may call back into the runtime.
pub type plait_memory_visitor =
    Option<unsafe extern "C" fn(memory: *const plait_script_memory, user: *mut c_void)>;

/// Visits every loaded script, the one that holds most first. This walks all the heaps, so it is not for every frame. Inside
/// a callback or a handler it gives `PLAIT_ERR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_list_memory(
    runtime: *mut plait_runtime,
    visit: plait_memory_visitor,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_alone(runtime, |rt| {
            let visit = required(visit, "the visitor")?;
            for (script, bytes) in rt.memory_by_script()? {
                let script = rt.script(script);
                let name = c_string(&script.name);
                let memory = plait_script_memory {
                    name: name.as_ptr(),
                    language: script.language.into(),
                    instances: script.instances as u64,
                    bytes: bytes as u64,
                };
                visit(&memory, user);
            }
            Ok(())
        })
    }
}

/// What a zone is the time of.
#[repr(u32)]
pub enum plait_zone_kind {
    /// A frame, the delivery of messages, a snapshot or the like.
    PLAIT_ZONE_RUNTIME = 0,
    /// Calls of one method of one script, or of its functions.
    PLAIT_ZONE_CALLBACK = 1,
    /// A slice of a task.
    PLAIT_ZONE_TASK = 2,
    /// Some work of a language's collector.
    PLAIT_ZONE_COLLECTOR = 3,
    /// A load or a reload.
    PLAIT_ZONE_RELOAD = 4,
}

/// A stretch of Plait's work. Only Plait allocates one, and later releases may add fields at the end.
#[repr(C)]
pub struct plait_zone {
    /// Such as "Guard.OnUpdate". It lives as long as the runtime, and has the same address each time.
    pub name: *const c_char,
    /// The script's file, or "". It lives as long.
    pub file: *const c_char,
    /// What it is.
    pub kind: plait_zone_kind,
    /// Yours: it is zero when the zone begins, and at the end it has what you put there.
    pub data: [u64; 4],
}

/// Hears that a zone begins or ends. A call into the runtime gives `PLAIT_ERR_BUSY`.
pub type plait_zone_handler = Option<unsafe extern "C" fn(zone: *mut plait_zone, user: *mut c_void)>;

/// Has Plait tell your own profiler when each zone begins and ends; `plait/tracy.h` does so for Tracy. Zones nest, and are on
/// the thread that has called Plait. With NULL for both there are none. `user` must live while they are set. Inside a callback
/// or a handler this gives `PLAIT_ERR_BUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plait_set_zone_handlers(
    runtime: *mut plait_runtime,
    begin: plait_zone_handler,
    end: plait_zone_handler,
    user: *mut c_void,
) -> plait_status {
    // SAFETY: the engine vouches for its pointers.
    unsafe {
        run_alone(runtime, |rt| {
            match (begin, end) {
                (Some(begin), Some(end)) => {
                    let lockout = Lockout::new(runtime);
                    rt.set_zone_handler(Some(Rc::new(EngineZones {
                        begin,
                        end,
                        user,
                        lockout,
                        open: RefCell::default(),
                    })));
                }
                (None, None) => rt.set_zone_handler(None),
                _ => {
                    return Err(Error::argument(
                        "zones need a handler for both their beginning and their end",
                    ));
                }
            }
            Ok(())
        })
    }
}

struct EngineZones {
    begin: unsafe extern "C" fn(*mut plait_zone, *mut c_void),
    end: unsafe extern "C" fn(*mut plait_zone, *mut c_void),
    user: *mut c_void,
    lockout: Lockout,
    /// Outermost first.
    open: RefCell<Vec<plait_zone>>,
}

impl ZoneHandler for EngineZones {
    fn begin(&self, label: &ZoneLabel) {
        let mut zone = plait_zone {
            name: label.name.as_ptr(),
            file: label.file.as_ptr(),
            kind: label.kind.into(),
            data: [0; 4],
        };
        // SAFETY: the engine vouches for the handler with its `user`.
        self.lockout.during(|| unsafe { (self.begin)(&mut zone, self.user) });
        self.open.borrow_mut().push(zone);
    }

    fn end(&self) {
        let Some(mut zone) = self.open.borrow_mut().pop() else { return };
        // SAFETY: as above.
        self.lockout.during(|| unsafe { (self.end)(&mut zone, self.user) });
    }
}

impl From<FunctionKind> for plait_profile_kind {
    fn from(kind: FunctionKind) -> Self {
        match kind {
            FunctionKind::Script => Self::PLAIT_PROFILE_SCRIPT,
            FunctionKind::BuiltIn => Self::PLAIT_PROFILE_BUILT_IN,
            FunctionKind::Host => Self::PLAIT_PROFILE_HOST,
            FunctionKind::Collector => Self::PLAIT_PROFILE_COLLECTOR,
            FunctionKind::Runtime => Self::PLAIT_PROFILE_RUNTIME,
        }
    }
}

impl From<ZoneKind> for plait_zone_kind {
    fn from(kind: ZoneKind) -> Self {
        match kind {
            ZoneKind::Runtime => Self::PLAIT_ZONE_RUNTIME,
            ZoneKind::Callback => Self::PLAIT_ZONE_CALLBACK,
            ZoneKind::Task => Self::PLAIT_ZONE_TASK,
            ZoneKind::Collector => Self::PLAIT_ZONE_COLLECTOR,
            ZoneKind::Reload => Self::PLAIT_ZONE_RELOAD,
        }
    }
}
