//! The C API: each function checks its arguments, converts them, guards against panics and calls the runtime.
//!
//! cbindgen turns this folder into `include/plait.h`, in this order and with these doc comments, so they are
//! written for C programmers. Every function is exported whichever languages are built in.

// Types have their C names, and what each pointer must be is said once, in the header's terms.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod arguments;
mod entry;
#[cfg(test)]
mod layouts;

// The blank lines keep rustfmt from sorting these, and so keep the order of the header.
mod errors;
mod values;

mod runtime;

mod frame;

mod options;

mod log;

mod declare;

// Only the header uses its constants, colours and matrices.
#[allow(dead_code)]
mod types;

mod objects;

mod pending;

mod files;

mod instances;

mod calls;

mod events;

mod tasks;

mod editor;

mod inspector;

mod debugger;

mod profiler;

mod saves;

mod worlds;

mod lua;

mod csharp;
