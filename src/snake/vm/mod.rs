//! The virtual machine: values, the heap, and the interpreter of register code.
//!
//! The folders are layers, and each imports only those that come before it here:
//!
//! | | |
//! |---|---|
//! | `base` | faults, and the id of an instance |
//! | `values` | values, the objects behind them, and the heap with its collector |
//! | `code` | linked functions, and the instructions that the interpreter runs |
//! | `state` | scripts, instances, tasks and their stacks |
//! | `machine` | the `Vm`, which holds all of that; fuel, the memory limit, and what a higher tier must implement |
//! | `boundary` | values and calls between scripts and the engine |
//! | `library` | what the operators and the built-ins mean |
//! | `interpreter` | running code: fast paths, the slow path, and the loop around both |
//! | `loader` | from the optimizer's output to a version of a script |
//!
//! Only `machine` gives `Vm` methods. The layers above it are functions that take one.
//!
//! # Invariants
//!
//! * **The slow path defines each instruction.** A fast path, interpreted or compiled, gives the same result and spends
//!   the same fuel, or else changes nothing and falls back on it.
//! * **Allocating never collects.** The collector runs only at a safepoint, in a call out of the script, or in
//!   `Vm::with_room`. At each of those, every value that is still needed is on a stack or in a variable.
//! * **An operation that fails with `Fault::NeedsRoom` has changed nothing**, and its fuel is given back, since it runs
//!   again after a collection.
//! * **Fuel depends only on the script's values.** `machine::fuel` has the rules.
//! * **A paused task is its stack and nothing else.** Compiled code leaves frames that the interpreter could have made.
//! * **While a script runs, its code is not freed and its instances' variables do not move.** `RunCounter` says when
//!   that is, and whatever would do either asserts it.
//! * **The engine may call back in** during any call out, so no `RefCell` is borrowed across one. The exception is the
//!   shared borrow of `Vm::api`, which is replaced only while no script is running.

pub mod base;
pub mod boundary;
pub mod code;
pub mod interpreter;
pub mod library;
pub mod loader;
pub mod machine;
pub mod state;
pub mod values;
