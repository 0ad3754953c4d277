//! From the optimizer's output to a version of a script, and from the bytecode's literals to values.

mod builder;
mod classes;
mod instances;
mod link;
mod literals;
mod plan;
mod program;
mod source_map;
mod types;

pub use link::{HostConstant, OptimizedProgram, PreparedScript, link_as_module, link_by_plan, link_script};
pub use literals::literal_value;
pub use plan::{Definitions, ForEachVariable, LinkPlan};
pub use source_map::{VersionSource, map_to_source};
