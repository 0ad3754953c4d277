//! Declares classes and their members, and resolves the names in those.

use foldhash::HashMap;

use super::{BodyResolver, DefinitionKind, FileResolver, LocalScopes};
use crate::snake::bytecode::limits::{MAX_CLASS_DEPTH, MAX_FIELDS_OF_CLASS};
use crate::snake::bytecode::{
    AnnotationMeaning, Annotations, DEFAULTS_METHOD, FunctionForm, FunctionKind, Global, Initial, ValueType,
};
use crate::snake::linker::{CallShape, LineageEnd, Linker, TopLevelKind};
use crate::snake::names::{did_you_mean, generated, is_reserved};
use crate::snake::syntax::Diagnostics;
use crate::snake::syntax::ast::{ClassDeclaration, Declarator, Name};

impl<'a> FileResolver<'a> {
    /// The class's index in the program, unless its declaration was an error.
    pub fn class_index(&self, class: &ClassDeclaration, linker: &Linker) -> Option<usize> {
        self.resolution.declared_index(class.name, TopLevelKind::Function)?;
        linker.class_index(class.name.text)
    }

    /// Declares the class, its function and its methods.
    pub(super) fn declare_class(
        &mut self,
        class: &ClassDeclaration<'a>,
        linker: &mut Linker,
        errors: &mut Diagnostics,
    ) {
        let name = class.name;
        let place = self.place_of(name, errors);
        let declared = linker.declare_function(name.text, None, place, self.ignore_case);
        let declared = declared.and_then(|function| linker.declare_class(name.text, place).map(|_| function));
        self.record(name, DefinitionKind::Class, declared, errors);
        let Some(index) = self.class_index(class, linker) else { return };

        report_repeated_members(class, errors);
        for method in class.methods {
            let shape = CallShape::declared(method, FunctionKind::Method);
            let function_name = generated::method(name.text, method.name.text);
            let place = self.place_of(method.name, errors);
            if let Ok(function) = linker.declare_function(&function_name, shape, place, false) {
                self.resolution.add_member(method.name, function);
                linker.program.classes[index].methods.push((method.name.text.to_owned(), function.index));
            }
        }
    }

    /// Gives the class its base and its fields.
    pub(super) fn define_class(
        &self,
        class: &ClassDeclaration,
        linker: &mut Linker,
        errors: &mut Diagnostics,
    ) {
        let Some(index) = self.class_index(class, linker) else { return };
        linker.program.classes[index].base =
            class.base.and_then(|base| self.base_named(base, linker, errors));

        let mut fields: Vec<Global> = Vec::new();
        for list in class.fields {
            let mut annotations = linker.annotations(list.annotations, errors);
            for declarator in list.variables.declarators {
                if fields.len() == MAX_FIELDS_OF_CLASS {
                    let problem = format!("a class may have at most {MAX_FIELDS_OF_CLASS} fields");
                    return errors.report(declarator.name.span, problem);
                }
                fields.extend(self.field(class.name, declarator, annotations.clone(), linker, errors));
                annotations
                    .others
                    .retain(|other| !matches!(other.meaning(), Ok(AnnotationMeaning::Header(_))));
            }
        }

        if fields.iter().any(|field| matches!(field.initial, Initial::Computed(_))) {
            let shape = CallShape {
                parameters: 0,
                form: FunctionForm { kind: FunctionKind::Method, ..Default::default() },
            };
            let name = generated::class_defaults(class.name.text);
            if let Ok(function) =
                linker.declare_function(&name, Some(shape), self.place_of(class.name, errors), false)
            {
                linker.program.classes[index].methods.push((DEFAULTS_METHOD.to_owned(), function.index));
            }
        }
        linker.program.classes[index].fields = fields;
    }

    fn base_named(&self, base: Name, linker: &Linker, errors: &mut Diagnostics) -> Option<String> {
        let is_class = |ty: &ValueType| linker.enumeration(ty).is_none();
        if let Some(ty) = linker.declared_type(base.text, self.ignore_case).filter(is_class) {
            return Some(ty.to_string());
        }

        let classes = linker
            .top_level_names()
            .filter(|name| linker.declared_type(name, false).is_some_and(|ty| is_class(&ty)));
        if !errors.is_full() && !linker.may_be_of_missing_module(base.text, self.ignore_case) {
            let hint =
                linker.hint_from_imports(base.text).unwrap_or_else(|| did_you_mean(base.text, classes));
            errors.report(base.span, format!("`{}` is not a class{hint}", base.text));
        }

        // An interface is made without the file's imports. This much lets those that have it find the base.
        Some(self.unresolved_type(base.text, linker).to_string())
    }

    fn field(
        &self,
        class: Name,
        declarator: &Declarator,
        mut annotations: Annotations,
        linker: &mut Linker,
        errors: &mut Diagnostics,
    ) -> Option<Global> {
        let literal = self.literal_default(declarator, &mut annotations, linker, errors);
        let initial = match literal.map(Initial::Literal).filter(Initial::suits_a_field) {
            Some(initial) => initial,
            None => self.computed_default(
                &generated::member(class.text, declarator.name.text),
                declarator,
                linker,
                errors,
            )?,
        };
        let place = self.place_of(declarator.name, errors);
        let name = declarator.name.text.to_owned();
        Some(Global {
            name,
            constant: false,
            initial,
            annotations,
            file: place.file,
            position: place.position,
        })
    }

    /// Checks the class against its bases, and gives its function the parameters of `init`. Every class has its base
    /// and its members by now.
    pub(super) fn finish_class(
        &self,
        class: &ClassDeclaration,
        linker: &mut Linker,
        errors: &mut Diagnostics,
    ) {
        let Some(function) = self.resolution.declared_index(class.name, TopLevelKind::Function) else {
            return;
        };
        let lineage = linker.lineage(&ValueType::named(class.name.text));
        linker.set_call_shape(function, lineage.constructor());

        if lineage.end == LineageEnd::Endless {
            let names: Vec<_> = lineage.classes.iter().map(|(name, _)| name.as_str()).collect();
            let problem = match (1..names.len()).find(|&index| names[..index].contains(&names[index])) {
                Some(repeat) => format!("a class cannot be its own base: {}", names[..=repeat].join(" : ")),
                None => format!("a line of inheritance may have at most {MAX_CLASS_DEPTH} classes"),
            };
            return errors.report(class.base.unwrap_or(class.name).span, problem);
        }

        for (base, outline) in &lineage.of_base().classes {
            let has_field = |name: Name| outline.fields.iter().any(|field| field == name.text);
            for name in class.field_declarators().map(|field| field.name) {
                if has_field(name) {
                    let advice = "give it another value in `init`";
                    errors.report(
                        name.span,
                        format!("`{base}` already has the field `{}`; {advice}", name.text),
                    );
                } else if outline.method(name.text).is_some() {
                    errors.report(name.span, format!("`{}` is a method of `{base}`", name.text));
                }
            }
            for name in class.methods.iter().map(|method| method.name).filter(|name| has_field(*name)) {
                errors.report(name.span, format!("`{}` is a field of `{base}`", name.text));
            }
        }
    }
}

fn report_repeated_members(class: &ClassDeclaration, errors: &mut Diagnostics) {
    let mut names: Vec<Name> = class.field_declarators().map(|field| field.name).collect();
    for name in names.iter().filter(|name| is_reserved(name.text)) {
        errors.report(name.span, format!("`{}` is reserved, and cannot be declared", name.text));
    }
    names.extend(class.methods.iter().map(|method| method.name));
    names.sort_by_key(|name| name.span.start);

    let mut earlier = HashMap::default();
    for name in names {
        if let Some(first) = earlier.insert(name.text, name.span) {
            let line = errors.lines().line_of(first.start);
            errors.report(name.span, format!("`{}` is already declared, on line {line}", name.text));
        }
    }
}

impl<'a> BodyResolver<'a, '_> {
    pub(super) fn class(&mut self, class: &ClassDeclaration<'a>) {
        self.class = Some(class.name);
        if let Some(base) = class.base {
            self.note_type_name(base);
        }
        for field in class.field_declarators() {
            self.locals = LocalScopes::new(self.ignore_case);
            self.written_type(field.ty);
            if let Some(value) = field.value {
                self.value(value);
            }
        }
        for method in class.methods {
            self.outermost_function(method);
        }
        self.class = None;
    }
}
