//! What calling a function value, or a method, comes to.

use super::{FunctionCell, VmFunction};
use crate::snake::bytecode::{FunctionKind, describe_counts};
use crate::snake::names::generated;
use crate::snake::vm::base::{VmResult, fail};
use crate::snake::vm::values::{Array, ClassObject, Heap, HomeId, VmValue};
use std::ptr::NonNull;

/// It is good until a script is reloaded, and for as long as the value that it came from is.
#[derive(Clone, Copy)]
pub struct CallTarget<'a> {
    pub function: &'a VmFunction,
    /// The last parameter of a method or a closure.
    pub hidden: VmValue,
    /// The instance that it has to run in, if it needs one.
    pub home: HomeId,
}

impl<'a> From<&'a VmFunction> for CallTarget<'a> {
    /// For a function that is neither a method nor a closure, in an instance that the caller chooses.
    #[inline(always)]
    fn from(function: &'a VmFunction) -> Self {
        Self { function, hidden: VmValue::NONE, home: 0 }
    }
}

impl<'a> CallTarget<'a> {
    /// `None` unless the value is a function of Snake's that still has code.
    #[inline(always)]
    pub fn try_of(value: VmValue) -> Option<Self> {
        let (function, hidden) = match value.as_closure() {
            Some(closure) => (closure.function(), closure.hidden_argument()),
            None => (value, VmValue::NONE),
        };
        Some(Self::at(FunctionCell::of(&function)?.current()?, hidden, function.aux()))
    }

    pub fn of(value: VmValue) -> VmResult<Self> {
        match (Self::try_of(value), FunctionCell::of_callable(value)) {
            (Some(target), _) => Ok(target),
            (None, Some(cell)) => fail!("{}", cell.absence()),
            (None, None) => fail!("cannot call {}", value.described()),
        }
    }

    /// The cell is that of one of the object's methods, or of one of its bases'.
    #[inline(always)]
    pub fn of_method(cell: &FunctionCell, object: ClassObject) -> Option<Self> {
        Some(Self::at(cell.current()?, object.into(), object.home()))
    }

    #[inline(always)]
    fn at(function: NonNull<VmFunction>, hidden: VmValue, home: HomeId) -> Self {
        // SAFETY: a cell points to code that its script keeps until a reload.
        Self { function: unsafe { function.as_ref() }, hidden, home }
    }

    /// Whether it can run on the stack of code whose instance is this one.
    #[inline(always)]
    pub fn can_run_in(&self, running: HomeId) -> bool {
        !self.function.needs_instance || self.home == running
    }

    pub fn check_count(&self, arguments: usize) -> VmResult<()> {
        let ir = &self.function.ir;
        let counts = ir.form.argument_counts(ir.declared_parameters());
        if arguments < *counts.start() as usize || (arguments > *counts.end() as usize && !ir.form.has_rest) {
            fail!(
                "{} takes {}, got {arguments}",
                generated::describe(&self.function.name),
                describe_counts(counts)
            );
        }
        Ok(())
    }

    /// The value of the parameter with this index, where `argument` gives each of the `count` arguments. Missing ones
    /// are null, and extra ones are dropped.
    pub fn parameter(
        &self,
        heap: &Heap,
        index: usize,
        count: usize,
        mut argument: impl FnMut(usize) -> VmResult<VmValue>,
    ) -> VmResult<VmValue> {
        let ir = &self.function.ir;
        let declared = ir.declared_parameters() as usize;
        if index == declared {
            debug_assert!(ir.form.kind != FunctionKind::Plain);
            return Ok(self.hidden);
        }
        if !ir.form.has_rest || index + 1 < declared {
            return if index < count { argument(index) } else { Ok(VmValue::NULL) };
        }

        heap.admit(count * size_of::<VmValue>())?;
        let rest = Array::from_fn(heap, count.saturating_sub(index), |_| VmValue::NULL)?;
        for position in 0..rest.len() {
            rest.set(heap, position, argument(index + position)?);
        }
        Ok(rest.into())
    }
}
