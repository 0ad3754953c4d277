//! The part of Plait that knows no language. It reaches each one through the trait [`Language`].
//!
//! The engine drives a [`Runtime`], and each language gets a [`Services`]. Both are thin fronts for the same
//! kernel. The folders are layers, and each imports only those that come before it here:
//!
//! | | |
//! |---|---|
//! | `base` | errors, ids, limits, and what describes a language |
//! | `layout` | how the engine's structs lie in memory, and the types of its objects |
//! | `values` | the values that pass between the engine and scripts |
//! | `execution` | the callbacks that are running: their depth, fuel and time limit |
//! | `api` | what the engine has declared, and calls to it |
//! | `files` | script files: reading, tracking and watching |
//! | `registry` | the scripts that are loaded, method names, and statistics |
//! | `profile` | the profiler's samples, as a table and as a file |
//! | `saves` | the format of saved entities |
//! | `graph` | the graph that a saved world is made of, and its file |
//! | `worlds` | how a language writes and reads its part of that graph |
//! | `world` | the game's state, as plain data that can be copied |
//! | `language` | what a language must implement |
//! | `kernel` | the operations that run script code: attach, call, deliver, schedule, fault, save |
//! | `services` | the part of the kernel that languages may use |
//! | `engine` | what only the engine may do: load, reload, run a frame |
//!
//! A script may call the engine, and the engine may then call back in. So methods take `&self`, each part keeps
//! its own `RefCell` private, and no borrow is held while code of a script or the engine runs.

#![deny(unsafe_code)]

mod api;
mod base;
mod engine;
mod execution;
mod files;
pub mod graph;
mod kernel;
mod language;
mod layout;
mod profile;
mod registry;
pub mod saves;
mod services;
#[allow(unsafe_code)]
mod values;
mod world;
mod worlds;

pub use api::{
    Answer, Api, Class, Component, DeclaredConstant, DeclaredValue, EngineObject, FieldDeclaration,
    HostClosure, HostContext, HostFn, HostFunction, Item, ListFn, Lister, LocateFn, Locator, Member,
    NO_ENTITY32, Ownership, Param, PendingResult, Property, ReleaseFn, Type, check_namespace, withdrawn,
};
pub use base::{
    AllocateFn, Callable, DeallocateFn, Detail, EngineAllocator, Entity, Error, FaultPolicy, InstanceId,
    LanguageId, LanguageInfo, LanguageToken, Limits, NO_ENTITY, Packaging, ProjectLayout, Result, ScriptId,
    Slot, SnapshotMethod, SourceId, Status, TaskId,
};
pub use engine::{Attachment, Provider, Runtime, StartFn};
pub use execution::{ControlBlock, HOST_CALL_FUEL, MAX_DEPTH, Poll, Progress, SAMPLE_IS_DUE, TASK_IS_PAUSED};
pub use files::{
    Change, Content, FileReader, FileTypes, Files, ModuleFile, ModuleSearch, ReadFiles, Refusal, Source,
    decode, write_file,
};
pub use kernel::debugging::{Debugger, Inspector, Moment, StopHandler};
pub use kernel::profiling::{DEEPEST_SAMPLE, ZoneHandler, ZoneKind, ZoneLabel};
pub use kernel::stacks::LocatedFrame;
pub use kernel::{
    Budget, EngineListener, ErrorHandler, InstanceState, LogHandler, LogLevel, ObjectHooks, ScriptInfo,
    Snapshot, TaskInfo, WaitFor,
};
pub use language::{
    Attribute, CallList, ClassInfo, CodeSwap, CompileJob, CompiledUnit, Declared, EVALUATED_FILE,
    ExtraArguments, FieldInfo, Language, ListedCall, NewTask, PathEdit, RosterCall, Schema, ScriptName,
    SliceEnd, UnitCode,
};
pub use language::{
    Debuggee, Evaluated, FrameKind, FrameRef, LanguageTools, Scope, StackFrame, Tracing, Variable,
    VariableHandle,
};
pub use language::{
    Installed, LanguageSnapshot, LanguageState, LiveState, SavedFunction, SavedInstance, SavedState,
    SavedTask, WorldLoad, WrittenState,
};
pub use layout::{
    Enum, Field, FieldType, Layout, MAX_STRUCT_BYTES, ObjectKind, ObjectType, StandardStruct, StructType,
    TypeNumber, check_index,
};
pub use profile::{FunctionKind, FunctionTime, LineTime, Profile, ProfiledFunction};
pub use registry::{ScriptChange, ScriptDefinition, Statistics, Symbol};
pub use services::{Services, Subscriber};
pub use values::{
    FieldPath, MAX_VALUE_DEPTH, MapEntry, Misfit, MisfitKind, ObjectId, ObjectValue, PathStep, RawSlice,
    RawValue, STRUCT_ALIGNMENT, SavedContent, SavedGraph, SavedItem, SavedObject, Scratch, StructValue, Text,
    Value, Values,
};
pub use world::{Author, Authors, InstanceInfo, ListenerTarget, SKIP, TaskState};
pub use worlds::{Difference, Differences, OpenedWorld, WorldReader, WorldWriter, kinds};
