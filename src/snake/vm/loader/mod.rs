//! From the optimizer's output to a version of a script, and from the bytecode's literals to values.

mod classes;
mod instances;
mod link;
mod literals;
mod types;

pub use link::{
    Definitions, ForEachVariable, HostConstant, LinkPlan, OptimizedProgram, PreparedScript, link_as_module,
    link_by_plan, link_script,
};
pub use literals::literal_value;
