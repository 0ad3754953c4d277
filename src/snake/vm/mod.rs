//! The virtual machine: values, the heap, and the interpreter of register code.
//!
//! The folders are layers, and each imports only those that come before it here:
//!
//! | | |
//! |---|---|
//! | `base` | faults, the id of an instance, and the choice of a maths library |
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
//! All of it relies on the VM's invariants, which `docs/architecture.md` lists.

pub mod base;
pub mod boundary;
pub mod code;
pub mod interpreter;
pub mod library;
pub mod loader;
pub mod machine;
pub mod state;
pub mod values;
