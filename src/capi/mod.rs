//! The C API: each function checks its arguments, converts them, guards against panics and calls the runtime.
//!
//! cbindgen turns this folder into `include/plait.h`, in this order and with these doc comments, so they are
//! written for C programmers. Every function is exported whichever languages are built in.

// Types have their C names, and what each pointer must be is said once, in the header's terms.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod border;

mod errors;
mod values;

mod runtime;

mod declare;

mod files;

mod instances;

mod calls;

mod tasks;

mod editor;

mod lua;

mod csharp;
