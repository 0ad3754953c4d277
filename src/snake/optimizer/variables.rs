//! Which register holds which of the source's variables, for a debugger.
//!
//! `simplify` drops every store that nothing reads, and compiled code keeps only live registers when it leaves. So a
//! register is sure to hold its variable's value exactly where it is live. Elsewhere the variable is optimized out.

use super::flow::ControlFlow;
use super::ir::{IrFunction, Register};
use std::ops::Range;

/// One declaration of a parameter or a local variable.
#[derive(Clone, Debug, PartialEq)]
pub struct LocalVariable {
    pub name: String,
    /// `None` if no instruction uses it any more.
    pub register: Option<Register>,
    /// The indices of the instructions at which it is in scope.
    pub scope: Range<u32>,
}

/// Where a variable's value is at one instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VariableLocation {
    Register(Register),
    OptimizedOut,
}

impl<C> IrFunction<C> {
    /// The variables that are in scope when the instruction with this index is the next to run, or is a call that
    /// has not returned. Of two with one name, the later hides the earlier.
    pub fn variables_at(&self, index: usize) -> Vec<(&str, VariableLocation)> {
        let live = ControlFlow::of(self).live_before(self, index);
        let locate = |variable: &LocalVariable| match variable.register {
            Some(register) if live.contains(register) => VariableLocation::Register(register),
            _ => VariableLocation::OptimizedOut,
        };
        let in_scope = self.variables.iter().filter(|variable| variable.scope.contains(&(index as u32)));
        in_scope.map(|variable| (variable.name.as_str(), locate(variable))).collect()
    }
}
