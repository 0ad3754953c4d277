//! Compiles each kind of call: of the script's function, of a host function or built-in, of a method, of a base's
//! method, and of a value. Each leaves its result in `_RetVal`.

use smallvec::SmallVec;

use super::generator::FunctionGenerator;
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::bytecode::{Atom, Builtin, Constant, Opcode, Operand, ValueType, describe_counts};
use crate::snake::linker::{CallShape, Export, ExternalFunction, FilePosition, LineageEnd};
use crate::snake::names::{did_you_mean, generated};
use crate::snake::resolver::Meaning;
use crate::snake::syntax::ast::{Expression, ExpressionKind, Name};

/// The instruction that makes a call, once the arguments have been pushed.
struct CallInstruction {
    opcode: Opcode,
    operands: SmallVec<[Operand; 4]>,
    /// How many `null`s it pops after the arguments, for the parameters that those leave out.
    left_out: u32,
}

impl CallInstruction {
    fn new(opcode: Opcode, operands: &[Operand]) -> Self {
        Self { opcode, operands: SmallVec::from_slice(operands), left_out: 0 }
    }
}

/// What is after the `...`, if the last argument has one.
fn spread_of<'a>(arguments: &[&Expression<'a>]) -> Option<&'a Expression<'a>> {
    if let ExpressionKind::Spread(items) = arguments.last()?.kind { Some(items) } else { None }
}

impl FunctionGenerator<'_, '_> {
    pub(super) fn call(&mut self, node: &Expression, callee: &Expression, arguments: &[&Expression]) -> Atom {
        if let Some(extra) = arguments.get(MAX_ARGUMENTS) {
            return self.error(extra, format!("a call may have at most {MAX_ARGUMENTS} arguments"));
        }

        let instruction = self.callee(node, callee, arguments);
        let spread = spread_of(arguments);
        for argument in &arguments[..arguments.len() - usize::from(spread.is_some())] {
            self.push(argument);
        }
        if let Some(items) = spread {
            let items = self.last_operand(items);
            self.emit(Opcode::PushAll, &[items]);
        }
        for _ in 0..instruction.left_out {
            let null = self.constant(Constant::Null);
            self.emit(Opcode::Push, &[null.into()]);
        }
        self.emit_for(node, instruction.opcode, &instruction.operands);
        Atom::RetVal
    }

    /// The built-in that `node` is a call of, if it is one.
    pub(super) fn called_builtin(&self, node: &Expression) -> Option<Builtin> {
        let ExpressionKind::Call { callee, .. } = node.kind else { return None };
        match self.resolution.meaning_of(callee)? {
            Meaning::External(ExternalFunction::Builtin(builtin)) => Some(builtin),
            _ => None,
        }
    }

    /// Evaluates what is called, which comes before the arguments.
    fn callee(
        &mut self,
        node: &Expression,
        callee: &Expression,
        arguments: &[&Expression],
    ) -> CallInstruction {
        let count = arguments.len() as u32;
        let meaning = self.resolution.meaning_of(callee);

        if let Some(Meaning::External(function)) = meaning {
            let signature = self.linker.engine().signature(function);
            if spread_of(arguments).is_some() {
                let problem = format!(
                    "`{}` is not a script's function, so `...` cannot pass it an array's items",
                    signature.name
                );
                self.error(node, problem);
            } else if let Err(problem) = signature.check(count) {
                self.error(node, problem);
            }
            if let ExternalFunction::Builtin(builtin) = function
                && builtin.waits()
                && self.atomic_depth > 0
            {
                self.error(node, format!("`{}` cannot be used inside an `atomic` block", builtin.name()));
            }
            let import = self.linker.import(function, count);
            return CallInstruction::new(Opcode::CallHost, &[import]);
        }

        let scratch = self.locals.temporary();
        if meaning.is_none()
            && let ExpressionKind::Member { base, name } = callee.kind
        {
            let object = self.lasting_value(base, scratch, arguments);
            let method = self.text(name.text);
            if let (Some(Meaning::Super(_)), Some(class)) = (self.resolution.meaning_of(base), self.class) {
                self.check_super_call(node, class, name, arguments);
                let class = self.text(class);
                return CallInstruction::new(
                    Opcode::CallSuper,
                    &[object.into(), class, method, Operand::Count(count)],
                );
            }
            return CallInstruction::new(Opcode::CallMethod, &[object.into(), method, Operand::Count(count)]);
        }

        let function = self.lasting_value(callee, scratch, arguments);
        match function {
            Atom::Function(index) => {
                let shape = self.linker.call_shape(index);
                self.check_own_call(node, index, shape, arguments);
                // Only the VM can gather the rest, or pass an array's items.
                if let Some(shape) =
                    shape.filter(|shape| !shape.form.has_rest && spread_of(arguments).is_none())
                {
                    let left_out = shape.parameters.saturating_sub(count);
                    return CallInstruction {
                        left_out,
                        ..CallInstruction::new(Opcode::Call, &[function.into()])
                    };
                }
            }
            Atom::ExternFunction(index) => self.check_imported_call(node, index, arguments),
            Atom::Constant(_) | Atom::HostConstant(_) | Atom::SelfEntity => {
                self.error(callee, "this is not a function, and cannot be called");
            }
            Atom::Local(_) | Atom::Global(_) | Atom::ExternVariable(_) | Atom::RetVal => {}
        }
        CallInstruction::new(Opcode::CallValue, &[function.into(), Operand::Count(count)])
    }

    fn check_own_call(
        &mut self,
        node: &Expression,
        index: u32,
        shape: Option<CallShape>,
        arguments: &[&Expression],
    ) {
        let Some(problem) = count_problem(shape, arguments) else { return };
        let function = &self.linker.program.functions[index as usize];
        let defined_at = FilePosition { file: function.file, position: function.position };
        let line = self.linker.describe_line(defined_at, self.file);
        let message = format!("`{}` {problem}; it is defined on {line}", generated::describe(&function.name));
        self.error(node, message);
    }

    fn check_imported_call(&mut self, node: &Expression, index: u32, arguments: &[&Expression]) {
        let external = &self.linker.program.externs[index as usize];
        let shape = match self.linker.export_of(index) {
            Some(Export::Function(shape)) => *shape,
            Some(Export::Class) => {
                let class =
                    ValueType { module: Some(external.module.clone()), ..ValueType::named(&external.name) };
                self.linker.lineage(&class).constructor()
            }
            _ => None,
        };
        if let Some(problem) = count_problem(shape, arguments) {
            let message = format!("`{}` {problem}; it is defined in {:?}", external.name, external.module);
            self.error(node, message);
        }
    }

    fn check_super_call(&mut self, node: &Expression, class: &str, method: Name, arguments: &[&Expression]) {
        let bases = self.linker.lineage(&ValueType::named(class)).of_base();
        let name = method.text;
        let message = match (bases.method(name), bases.classes.first()) {
            (Some(shape), _) => {
                count_problem(shape, arguments).map(|problem| format!("`super.{name}` {problem}"))
            }
            _ if bases.end != LineageEnd::Root || method.is_missing() => None,
            (None, Some((base, _))) => {
                Some(format!("`{base}` has no method `{name}`{}", did_you_mean(name, bases.methods())))
            }
            (None, None) => Some(format!("`{class}` has no base, so there is no `super`")),
        };
        if let Some(message) = message {
            self.error(node, message);
        }
    }
}

/// The end of the error, if a function of this shape is sure not to take the arguments.
fn count_problem(shape: Option<CallShape>, arguments: &[&Expression]) -> Option<String> {
    let (counts, given) = (shape?.argument_counts(), arguments.len() as u32);
    let may_fit = counts.contains(&given) || spread_of(arguments).is_some();
    (!may_fit).then(|| format!("takes {} but is given {given}", describe_counts(counts)))
}
