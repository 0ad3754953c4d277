//! The part of Plait that knows no language. It reaches each one through the trait [`Language`].
//!
//! The engine drives a [`Runtime`], and each language gets a [`Services`]. Both are thin fronts for the same
//! kernel. The folders are layers, and each imports only those that come before it here:
//!
//! | | |
//! |---|---|
//! | `base` | errors, ids, limits, and what describes a language |
//! | `values` | the values that pass between the engine and scripts |
//! | `execution` | the callbacks that are running: their depth, fuel and time limit |
//! | `api` | what the engine has declared, and calls to it |
//! | `files` | script files: reading, tracking and watching |
//! | `registry` | the scripts that are loaded, method names, and statistics |
//! | `saves` | the format of saved entities |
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
mod kernel;
mod language;
mod registry;
pub mod saves;
mod services;
#[allow(unsafe_code)]
mod values;
mod world;

pub use api::{
    Api, Component, DeclaredConstant, DeclaredValue, Enum, Field, FieldType, HostClosure, HostContext,
    HostFn, HostFunction, Item, LocateFn, Locator, Member, Param, Property, Type, check_namespace,
};
pub use base::{
    Callable, Detail, Entity, Error, InstanceId, LanguageId, LanguageInfo, LanguageToken, Limits, NO_ENTITY,
    Packaging, ProjectLayout, Result, ScriptId, Slot, SourceId, Status, TaskId,
};
pub use engine::{Provider, Runtime, StartFn};
pub use execution::{ControlBlock, HOST_CALL_FUEL, MAX_DEPTH, Poll};
pub use files::{
    Change, Content, FileReader, ModuleFile, ModuleSearch, ReadFiles, Refusal, Source, decode, write_file,
};
pub use kernel::{Budget, ErrorHandler, LogHandler, LogLevel, ScriptInfo, TaskInfo};
pub use language::{
    CodeSwap, CompileJob, CompiledUnit, Declared, FieldInfo, Language, NewTask, ScriptName, SliceEnd,
    UnitCode,
};
pub use registry::{ScriptChange, ScriptDefinition, Statistics, Symbol};
pub use services::Services;
pub use values::{
    MAX_VALUE_DEPTH, MapEntry, Misfit, MisfitKind, RawSlice, RawValue, SavedContent, SavedGraph, SavedItem,
    SavedObject, Scratch, Text, Value, Values,
};
pub use world::{Author, Authors, InstanceInfo, SKIP, TaskState};
