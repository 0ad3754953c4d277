//! Compiles classes: their methods, the defaults of their fields, and the function that makes their objects.

use super::generator::FunctionGenerator;
use crate::snake::bytecode::{Atom, DEFAULTS_METHOD, INIT_METHOD, Initial, Opcode, Operand, ValueType};
use crate::snake::linker::{Lineage, Linker, TopLevelKind};
use crate::snake::resolver::FileResolver;
use crate::snake::syntax::Diagnostics;
use crate::snake::syntax::ast::ClassDeclaration;

pub(super) fn generate(
    resolved: &FileResolver,
    class: &ClassDeclaration,
    linker: &mut Linker,
    errors: &mut Diagnostics,
) {
    for method in class.methods {
        let index = resolved.resolution.declared_index(method.name, TopLevelKind::Function);
        let mut generator = FunctionGenerator::new(resolved, method.name, index, linker, errors);
        generator.class = Some(class.name.text);
        generator.function(method, &[]);
    }

    let Some(declared) =
        resolved.class_index(class, linker).map(|index| linker.program.classes[index].clone())
    else {
        return;
    };
    let mut computed = Vec::new();
    for field in &declared.fields {
        if let Initial::Computed(function) = field.initial
            && let Some(declarator) = class.field_declarators().find(|other| other.name.text == field.name)
        {
            FunctionGenerator::new(resolved, declarator.name, Some(function), linker, errors)
                .initializer(declarator);
            computed.push((declarator.name, function));
        }
    }

    let lineage = linker.lineage(&ValueType::named(class.name.text));
    let constructor = resolved.resolution.declared_index(class.name, TopLevelKind::Function);
    FunctionGenerator::new(resolved, class.name, constructor, linker, errors)
        .constructor(class.name.text, &lineage);

    if let Some(&(_, index)) = declared.methods.iter().find(|(name, _)| name == DEFAULTS_METHOD) {
        let mut generator = FunctionGenerator::new(resolved, class.name, Some(index), linker, errors);
        let this = generator.locals.given("this");
        if has_computed_defaults(&lineage.of_base()) {
            let operands = [
                this.into(),
                generator.text(class.name.text),
                generator.text(DEFAULTS_METHOD),
                Operand::Count(0),
            ];
            generator.emit(Opcode::CallSuper, &operands);
        }
        for (name, function) in computed {
            let field = generator.member(this, name);
            generator.move_to(name.span);
            generator.emit(Opcode::Call, &[Atom::Function(function).into()]);
            generator.emit(Opcode::Mov, &[field, Atom::RetVal.into()]);
        }
        generator.finish();
    }
}

fn has_computed_defaults(lineage: &Lineage) -> bool {
    lineage.classes.iter().any(|(_, class)| class.has_computed_defaults())
}

impl FunctionGenerator<'_, '_> {
    /// It makes the object, gives it its defaults, and passes its own arguments on to `init`.
    fn constructor(mut self, class: &str, lineage: &Lineage) {
        let shape = lineage.constructor().unwrap_or_default();
        let arguments: Vec<_> =
            (1..=shape.parameters).map(|number| self.locals.given(&format!("argument%{number}"))).collect();
        let this = self.locals.given("this");

        let class = self.text(class);
        self.emit(Opcode::NewObject, &[this.into(), class]);
        if has_computed_defaults(lineage) {
            let defaults = self.text(DEFAULTS_METHOD);
            self.emit(Opcode::CallMethod, &[this.into(), defaults, Operand::Count(0)]);
        }
        if lineage.method(INIT_METHOD).is_some() {
            for (index, &argument) in arguments.iter().enumerate() {
                let is_rest = shape.form.has_rest && index + 1 == arguments.len();
                self.emit(if is_rest { Opcode::PushAll } else { Opcode::Push }, &[argument.into()]);
            }
            let init = self.text(INIT_METHOD);
            self.emit(Opcode::CallMethod, &[this.into(), init, Operand::Count(shape.parameters)]);
        }
        self.return_operand(this.into());
        self.finish();
    }
}
