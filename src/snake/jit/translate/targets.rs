//! Finds what a call reaches.
//!
//! A site tests for each of its few hot targets in turn, and may inline those. If it has had others, they are called
//! through their cells, and otherwise a new one deoptimizes.

use super::Translator;
use super::arrays::{VALUE_SHIFT, VALUES};
use super::emit::helper;
use super::maps::SHAPE;
use super::objects::HOME;
use super::state::offset_of_cell;
use super::value::JitValue;
use crate::snake::bytecode::FunctionKind;
use crate::snake::jit::profile::{CallCase, CallSite, KnownCallee, Subject};
use crate::snake::optimizer::IrOp;
use crate::snake::vm::code::{CallEntry, FunctionCell};
use crate::snake::vm::values::{Tags, VmValue, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{InstBuilder, Value as Ssa};
use std::mem::offset_of;

const OWN_FUNCTIONS: Tags = tag::FUNCTION | tag::CLOSURE;
/// A site's table of methods covers at most this many shapes.
const LONGEST_METHOD_TABLE: usize = 1024;

/// Where a cell has this field of its `CallEntry`.
macro_rules! entry_field {
    ($name:ident) => {
        FunctionCell::ENTRY_OFFSET + offset_of!(CallEntry, $name)
    };
}

impl<'a> Translator<'a> {
    pub(super) fn call(&mut self) -> Option<()> {
        let ir = self.ir();
        let arguments = ir.arguments.as_ref().filter(|_| !ir.spreads)?;
        // Assembly can have its callee in a register where a hidden parameter goes.
        if ir.reads().any(|register| register >= arguments.end) {
            return None;
        }

        match &self.feedback().subject {
            Subject::Callee(callee) => self.call_known(callee, None),
            Subject::BaseMethod(shapes, callee) if self.can_call(callee) => {
                let object = self.payload(0, tag::CLASS_OBJECT)?;
                self.check_classes(object, shapes);
                self.call_known_method(callee, object);
            }
            Subject::Site(site) if ir.op == IrOp::CallValue => {
                let function = self.narrow(0, OWN_FUNCTIONS)?;
                self.call_function(site, function);
            }
            Subject::Site(site) if !site.methods.is_empty() => {
                let object = self.payload(0, tag::CLASS_OBJECT)?;
                self.call_method(site, object);
            }
            Subject::Site(site) if self.likely_tags(0) & !tag::SHAPED == 0 => {
                let function = self.function_in_field(site)?;
                self.call_function(site, function);
            }
            _ => return None,
        }
        Some(())
    }

    fn function_in_field(&mut self, site: &CallSite) -> Option<JitValue> {
        let tag_of = |case: &CallCase| match case.callee.kind {
            FunctionKind::Plain => tag::FUNCTION,
            _ => tag::CLOSURE,
        };
        let seen = match site.functions.iter().map(tag_of).reduce(|all, tag| all | tag) {
            Some(seen) if !site.is_open && self.is_aggressive() => seen,
            _ => OWN_FUNCTIONS,
        };
        let field = self.get_member(seen)?;
        if field.tags() & seen == 0 {
            return None;
        }
        if !field.is(seen) {
            let is_function = self.emit.has_tags(field, seen);
            self.guard(is_function);
        }
        Some(self.emit.assume(field, seen & field.tags()))
    }

    /// Makes the call by the first of the hot cases whose test holds, or else by `otherwise`. If the cases are all that
    /// the site has had, the last test is a guard.
    fn call_by_cases(
        &mut self,
        cases: &[&'a CallCase],
        is_open: bool,
        test: impl Fn(&mut Self, &CallCase) -> Ssa,
        call: impl Fn(&mut Self, &CallCase),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let mut is_complete = !is_open && !cases.is_empty() && self.is_aggressive();
        let mut done = Vec::new();
        for (position, case) in cases.iter().enumerate() {
            if !case.is_hot || !self.can_call(&case.callee) {
                is_complete = false;
                continue;
            }
            let holds = test(self, case);
            let other_cases = if is_complete && position + 1 == cases.len() {
                self.guard(holds);
                None
            } else {
                Some(self.split(holds, true, true))
            };
            call(self, case);
            done.extend(self.try_take_edge());
            if let Some(edge) = other_cases {
                self.resume(edge);
            }
        }

        if !is_complete {
            otherwise(self);
            done.extend(self.try_take_edge());
        }
        self.merge_before(self.frame().index + 1, done);
    }

    fn call_method(&mut self, site: &'a CallSite, object: Ssa) {
        let known = self.known_classes(object).cloned();
        let is_possible = |case: &&CallCase| known.as_ref().is_none_or(|known| known.overlaps(&case.shapes));
        let cases: Vec<_> = site.methods.iter().filter(is_possible).collect();
        if let (Some(known), [only]) = (&known, &cases[..])
            && known.is_within(&only.shapes)
            && self.can_call(&only.callee)
        {
            return self.call_known_method(&only.callee, object);
        }

        let shape = self.emit.load_count(object, SHAPE);
        self.call_by_cases(
            &cases,
            site.is_open,
            |this, case| this.emit.is_among(shape, &case.shapes),
            |this, case| {
                this.remember_classes(object, &case.shapes);
                this.call_known_method(&case.callee, object);
            },
            |this| {
                let cell = this.method_from_table(site, object, shape);
                let home = this.emit.load_count(object, HOME);
                this.call_cell(site, cell, home, Some(JitValue::Word(tag::CLASS_OBJECT, object)));
            },
        );
    }

    fn call_known_method(&mut self, callee: &KnownCallee, object: Ssa) {
        if callee.needs_instance {
            let home = self.emit.load_count(object, HOME);
            self.check_home(home);
        }
        self.call_known(callee, Some(JitValue::Word(tag::CLASS_OBJECT, object)));
    }

    /// The address of the method's cell. The site's own table has it for each class that it has met, by shape.
    fn method_from_table(&mut self, site: &CallSite, object: Ssa, shape: Ssa) -> Ssa {
        let all = || {
            site.methods.iter().flat_map(|case| case.shapes.shapes().iter().map(move |&shape| (shape, case)))
        };
        let first = all().map(|(shape, _)| shape).min().unwrap_or(0);
        let mut table = Vec::new();
        for (shape, case) in all().filter(|(shape, _)| ((shape - first) as usize) < LONGEST_METHOD_TABLE) {
            let position = (shape - first) as usize;
            table.resize(table.len().max(position + 1), 0);
            table[position] = case.callee.cell;
        }
        // Every other shape comes to this last entry.
        table.push(0);

        let distance = self.ins().iadd_imm_s(shape, -i64::from(first));
        let last = self.emit.word(table.len() - 1);
        let position = self.ins().umin(distance, last);
        let start = self.emit.word(table.as_ptr() as usize);
        self.method_tables.push(table);
        let entry = self.emit.indexed(start, position, size_of::<usize>().ilog2());
        let listed = self.emit.load(I64, entry, 0);

        let [cell] = self.with_rare_case((listed, true), [listed], |this| {
            let values = [object, this.emit.word(site.selector as usize)];
            let cell = this.emit.call_for_result(helper!(method_of), &values, I64);
            this.slow_path_unless(cell);
            [cell]
        });
        cell
    }

    /// The value is one of `OWN_FUNCTIONS`.
    fn call_function(&mut self, site: &'a CallSite, value: JitValue) {
        let function = self.function_in(value);
        let known = self.known_cell(function).and_then(|cell| self.job.callees.get(&cell));
        if let Some(callee) = known.filter(|callee| self.can_call(callee)) {
            return self.call_known_function(callee, value, function);
        }

        let cell = self.emit.bits(function);
        self.call_by_cases(
            &Vec::from_iter(&site.functions),
            site.is_open,
            |this, case| this.ins().icmp_imm_u(IntCC::Equal, cell, case.callee.cell as i64),
            |this, case| this.call_known_function(&case.callee, value, function),
            |this| {
                let home = this.home_of_function(function);
                let hidden = (!value.is(tag::FUNCTION)).then(|| this.hidden_argument(value, cell));
                this.call_cell(site, cell, home, hidden);
            },
        );
    }

    /// A function itself, or that of a closure.
    fn function_in(&mut self, value: JitValue) -> JitValue {
        if value.is(tag::FUNCTION) {
            return value;
        }
        let bits = self.emit.bits(value);
        if value.is(tag::CLOSURE) {
            return self.function_of_closure(bits);
        }

        let head = self.emit.head(value);
        let is_closure = self.emit.has_tags(value, tag::CLOSURE);
        let [head, bits] = self.with_case(is_closure, [head, bits], |emit| {
            let values = emit.load(I64, bits, VALUES);
            let function = emit.load_value_of(values, 0, tag::FUNCTION);
            [emit.head(function), emit.bits(function)]
        });
        JitValue::Boxed { tags: tag::FUNCTION, head, bits }
    }

    /// What the function in a cell gets as its hidden parameter, if it has one, when it is called through this value.
    fn hidden_argument(&mut self, value: JitValue, cell: Ssa) -> JitValue {
        let own = [self.emit.head(value), self.emit.bits(value)];
        let is_method = self.emit.load(I8, cell, entry_field!(is_method) as i32);
        let [head, bits] = self.with_case(is_method, own, |emit| {
            let values = emit.load(I64, own[1], VALUES);
            [VmValue::HEAD_OFFSET, VmValue::BITS_OFFSET]
                .map(|word| emit.load(I64, values, offset_of_cell(1) + word as i32))
        });
        JitValue::Boxed { tags: tag::ANY, head, bits }
    }

    /// `function` is what `function_in` has given for the value.
    fn call_known_function(&mut self, callee: &KnownCallee, value: JitValue, function: JitValue) {
        if callee.needs_instance {
            let home = self.home_of_function(function);
            self.check_home(home);
        }
        let closure = self.emit.bits(value);
        let hidden = match callee.kind {
            FunctionKind::Plain => None,
            FunctionKind::Closure(_) => Some(JitValue::Word(tag::CLOSURE, closure)),
            FunctionKind::Method => Some(self.object_of_method(closure)),
        };
        self.call_known(callee, hidden);
    }

    fn home_of_function(&mut self, function: JitValue) -> Ssa {
        let head = self.emit.head(function);
        self.ins().ushr_imm_u(head, i64::from(u32::BITS))
    }

    fn check_home(&mut self, home: Ssa) {
        let running = self.running_home();
        let is_at_home = self.ins().icmp(IntCC::Equal, home, running);
        self.guard(is_at_home);
    }

    /// Calls whatever function a cell has. Another instance, a rest and a wrong count are left to the slow path.
    fn call_cell(&mut self, site: &CallSite, cell: Ssa, home: Ssa, hidden: Option<JitValue>) {
        let arguments = self.argument_cells();
        let count = arguments.len() as i64;
        let parameters = self.emit.load_count(cell, entry_field!(arguments));
        let left_out = self.ins().iadd_imm_s(parameters, -count);
        let has_enough =
            self.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, left_out, site.most_left_out as i64);
        self.slow_path_unless(has_enough);
        if site.most_left_out > 0 {
            let least = self.emit.load_count(cell, entry_field!(least_arguments));
            let are_optional = self.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, least, count);
            self.slow_path_unless(are_optional);
        }

        let running = self.running_home();
        let is_away = self.ins().icmp(IntCC::NotEqual, home, running);
        let needs_instance = self.emit.load(I8, cell, entry_field!(needs_instance) as i32);
        let is_lost = self.ins().band(is_away, needs_instance);
        let can_run = self.emit.negated(is_lost);
        self.slow_path_unless(can_run);

        self.save_arguments(&vec![JitValue::NULL; site.most_left_out]);
        if let Some(hidden) = hidden {
            let frame = self.emit.address_of(arguments.start);
            let place = self.emit.indexed(frame, parameters, VALUE_SHIFT);
            self.emit.store_value(hidden, place, 0);
        }
        let machine_code = self.emit.load(I64, cell, entry_field!(machine_code) as i32);
        let code = self.emit.load(I64, machine_code, 0);
        self.call_code(code);
    }
}
