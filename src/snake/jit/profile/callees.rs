//! What a job is told about the functions that its calls reach, and which of those it may inline.

use super::{Profiler, ShapeSet};
use crate::snake::bytecode::FunctionKind;
use crate::snake::optimizer::{IrOp, IrOperand};
use crate::snake::vm::code::{
    ClassCell, FunctionCell, MOST_SIGHTINGS, Sighting, SightingCounts, VmFunction, VmInstruction, flag,
};
use crate::snake::vm::library::objects;
use crate::snake::vm::values::{ShapeId, Str};
use std::cmp::Reverse;
use std::rc::Rc;

/// The longest function that may be inlined, and how many different ones a job may have.
const LONGEST_INLINED_FUNCTION: usize = 100;
const MOST_INLINED_FUNCTIONS: usize = 64;
/// A site tests for each of its targets if it has at most this many.
const LONGEST_CHAIN: usize = 8;
/// With more, it tests only for those that have had one in this many of its calls.
const HOT_SHARE: u64 = 5;

#[derive(Clone, Copy)]
pub struct KnownCallee {
    /// The address of its cell.
    pub cell: usize,
    /// The address at which the address of its code is kept.
    pub entry: usize,
    /// Its place among the job's bodies, if it may be inlined.
    pub body: Option<usize>,
    pub kind: FunctionKind,
    pub needs_instance: bool,
    /// Its parameters without the hidden one, and how many of those a call must pass.
    pub parameters: usize,
    pub least_arguments: usize,
    pub has_rest: bool,
}

impl KnownCallee {
    pub fn takes(&self, arguments: usize) -> bool {
        arguments >= self.least_arguments && (arguments <= self.parameters || self.has_rest)
    }
}

/// A call whose target is found as it runs.
#[derive(Default)]
pub struct CallSite {
    /// The methods of classes that it has called, the most frequent first.
    pub methods: Vec<CallCase>,
    /// The same for the functions that it has called through values.
    pub functions: Vec<CallCase>,
    /// The method's, if it has called one.
    pub selector: u32,
    /// Whether it has had targets that are in neither list.
    pub is_open: bool,
    /// The most arguments that it has left out.
    pub most_left_out: usize,
}

pub struct CallCase {
    pub callee: KnownCallee,
    /// For a method: the layouts in which it was found.
    pub shapes: ShapeSet,
    /// Whether it is worth a test of its own.
    pub is_hot: bool,
}

/// One target of a site, while the sightings are added up.
struct Tally<'a> {
    function: &'a VmFunction,
    shapes: Vec<ShapeId>,
    calls: u64,
}

fn current_function<'a>(cell: &FunctionCell) -> Option<&'a VmFunction> {
    // SAFETY: a cell points to code that its script keeps until a reload, and there is none while a script runs.
    cell.current().map(|function| unsafe { function.as_ref() })
}

fn method_name(instruction: &VmInstruction) -> Option<Str> {
    match instruction.ir().operands.get(1)? {
        IrOperand::Constant(name) => name.as_str(),
        IrOperand::Register(_) => None,
    }
}

impl<'a> Profiler<'a> {
    pub(super) fn callee_by_name(&mut self, call: &VmInstruction, index: u32) -> Option<KnownCallee> {
        // SAFETY: the callee is of the instruction's own script, which is running and so keeps its code.
        let function = unsafe { call.function().callee(index).as_ref() };
        let can_enter = call.function().can_enter(function, call.ir().arguments.as_ref()?.len());
        can_enter.then(|| self.known_callee(function, call.has(flag::EXECUTED)))
    }

    /// What `super` calls in a method of this class.
    pub(super) fn base_method(&mut self, call: &VmInstruction, class: &ClassCell) -> Option<KnownCallee> {
        let classes = &self.vm.classes;
        let layout = classes.layout_of(&self.vm.memory, &classes.at(class.definition()?.base?)).ok()?;
        let (cell, _) = objects::find_method(self.vm, layout, method_name(call)?)?;
        Some(self.known_callee(current_function(cell)?, call.has(flag::EXECUTED)))
    }

    /// Wherever such a function is called in the job's code, the translator may know that it is this one.
    pub(super) fn note_named_functions(&mut self, instruction: &VmInstruction) {
        for operand in instruction.ir().operands.iter().filter(|_| instruction.has(flag::EXECUTED)) {
            if let IrOperand::Constant(value) = operand
                && let Some(function) = FunctionCell::of(value).and_then(current_function)
            {
                let callee = self.known_callee(function, true);
                self.callees.insert(callee.cell, callee);
            }
        }
    }

    pub(super) fn call_site(&mut self, call: &VmInstruction, sightings: &SightingCounts) -> CallSite {
        let arguments = call.ir().arguments.as_ref().map_or(0, |arguments| arguments.len());
        let mut site = CallSite { is_open: sightings.len() == MOST_SIGHTINGS, ..CallSite::default() };
        let mut methods: Vec<Tally> = Vec::new();
        let mut functions = Vec::new();
        for &(sighting, calls) in sightings {
            match sighting {
                Sighting::Class(shape) => {
                    let Some((function, selector)) = self.method_in(shape, call) else { continue };
                    site.selector = selector;
                    match methods.iter_mut().find(|tally| std::ptr::eq(tally.function, function)) {
                        Some(tally) => {
                            tally.shapes.push(shape);
                            tally.calls += u64::from(calls);
                        }
                        None => methods.push(Tally { function, shapes: vec![shape], calls: calls.into() }),
                    }
                }
                // SAFETY: the cell is of this code's script, or of one that is kept for good.
                Sighting::Callee(cell) => match current_function(unsafe { &*cell }) {
                    Some(function) => {
                        functions.push(Tally { function, shapes: Vec::new(), calls: calls.into() })
                    }
                    None => site.is_open = true,
                },
            }
        }

        site.is_open |= !methods.is_empty() && !functions.is_empty();
        site.methods = self.cases(methods);
        site.functions = self.cases(functions);
        let left_out = |case: &CallCase| case.callee.parameters.saturating_sub(arguments);
        site.most_left_out = site.methods.iter().chain(&site.functions).map(left_out).max().unwrap_or(0);
        site
    }

    /// The method that a call reaches in objects of this shape, and its selector.
    fn method_in(&self, shape: ShapeId, call: &VmInstruction) -> Option<(&'a VmFunction, u32)> {
        let layout = self.layout_with(shape)?;
        let (cell, selector) = objects::find_method(self.vm, &layout, method_name(call)?)?;
        Some((current_function(cell)?, selector))
    }

    fn cases(&mut self, mut tallies: Vec<Tally<'a>>) -> Vec<CallCase> {
        tallies.sort_by_key(|tally| Reverse(tally.calls));
        let total: u64 = tallies.iter().map(|tally| tally.calls).sum();
        let are_few = tallies.len() <= LONGEST_CHAIN;
        let case_of = |Tally { function, shapes, calls }| {
            let is_hot = are_few || calls * HOT_SHARE >= total;
            CallCase {
                callee: self.known_callee(function, is_hot),
                shapes: shapes.into_iter().collect(),
                is_hot,
            }
        };
        tallies.into_iter().map(case_of).collect()
    }

    fn known_callee(&mut self, function: &'a VmFunction, may_inline: bool) -> KnownCallee {
        let ir = &function.ir;
        KnownCallee {
            cell: Rc::as_ptr(function.cell()) as usize,
            entry: Rc::as_ptr(&function.tier.entry) as usize,
            body: if may_inline { self.body_for_inlining(function) } else { None },
            kind: ir.form.kind,
            needs_instance: function.needs_instance,
            parameters: ir.declared_parameters() as usize,
            least_arguments: *ir.form.argument_counts(ir.declared_parameters()).start() as usize,
            has_rest: ir.form.has_rest,
        }
    }

    /// A short function gets a place among the bodies. One with a loop gains little from that, unless it calls a
    /// function that it is given, or has a rest.
    fn body_for_inlining(&mut self, function: &'a VmFunction) -> Option<usize> {
        let instructions = &function.ir.instructions;
        if instructions.len() > LONGEST_INLINED_FUNCTION {
            return None;
        }
        if function.ir.has_loop()
            && !function.ir.form.has_rest
            && instructions.iter().all(|ir| ir.op != IrOp::CallValue)
        {
            return None;
        }

        let whole = 0..instructions.len();
        let is_same = |(other, range): &(&VmFunction, _)| std::ptr::eq(*other, function) && *range == whole;
        if let Some(known) = self.chosen.iter().position(is_same) {
            return Some(known);
        }
        if self.chosen.len() > MOST_INLINED_FUNCTIONS {
            return None;
        }
        self.chosen.push((function, whole));
        Some(self.chosen.len() - 1)
    }
}
