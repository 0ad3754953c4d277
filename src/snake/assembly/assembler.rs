//! Declares an assembly file's names to the linker, and then has its functions assembled.

use bumpalo::Bump;

use super::function::FunctionAssembler;
use super::listing::{ListedClass, ListedExtern, ListedFunction, ListedVariable, Listing};
use super::parser;
use crate::snake::bytecode::limits::MAX_CLASS_DEPTH;
use crate::snake::bytecode::{FunctionForm, FunctionKind, Global, Initial, Position, ValueType, is_private};
use crate::snake::linker::{
    CallShape, FilePosition, LineageEnd, Linkable, Linker, TopLevelKind, TopLevelName,
};
use crate::snake::names::did_you_mean;
use crate::snake::syntax::ast::Name;
use crate::snake::syntax::{Diagnostics, Span};

/// A parsed assembly file, as one of the files of a script.
pub struct AssemblyInput<'a> {
    listing: Listing<'a>,
    ignore_case: bool,
    /// For each listed function and variable, its index in the program, if it was given one.
    functions: Vec<Option<u32>>,
    globals: Vec<Option<u32>>,
}

/// What follows a `Module` directive. It is a program of its own.
pub struct AssemblyModule<'a> {
    pub path: &'a str,
    pub path_span: Span,
    pub input: AssemblyInput<'a>,
}

impl<'a> AssemblyInput<'a> {
    /// Gives `None` if the file could not be read to its end.
    pub fn parse(
        file: &'a str,
        text: &'a str,
        ignore_case: bool,
        arena: &'a Bump,
        errors: &mut Diagnostics,
    ) -> Option<Self> {
        let listing = parser::parse(file, text, ignore_case, arena, errors)?;
        Some(Self::new(listing, ignore_case))
    }

    fn new(listing: Listing<'a>, ignore_case: bool) -> Self {
        Self { listing, ignore_case, functions: Vec::new(), globals: Vec::new() }
    }

    pub fn take_modules(&mut self) -> Vec<AssemblyModule<'a>> {
        let modules = std::mem::take(&mut self.listing.modules).into_iter();
        let ignore_case = self.ignore_case;
        modules
            .map(|(path, path_span, listing)| AssemblyModule {
                path,
                path_span,
                input: Self::new(listing, ignore_case),
            })
            .collect()
    }

    fn declare_function(
        &self,
        function: &ListedFunction,
        linker: &mut Linker,
        errors: &mut Diagnostics,
    ) -> Option<u32> {
        let name = function.name;
        if linker.existing_wrapper(name.text).is_some() {
            return None;
        }

        let place =
            FilePosition { file: linker.file(function.place.file), position: function.place.position };
        let kind = match function.given.len() {
            0 => FunctionKind::Plain,
            _ if function.is_method => FunctionKind::Method,
            captures => FunctionKind::Closure(captures as u32),
        };
        let form = FunctionForm { optional: function.optional, has_rest: function.has_rest, kind };
        let shape = CallShape { parameters: function.parameters.len() as u32, form };
        let declared = linker.declare_function(name.text, Some(shape), place, self.ignore_case);
        index_or_report(declared, name, errors)
    }

    fn declare_extern(&self, listed: &ListedExtern, linker: &mut Linker) -> Result<TopLevelName, String> {
        let ListedExtern { name, is_variable, target } = listed;
        if linker.program.modules.iter().all(|module| module.path != target.module) {
            return Err(format!("there is no `Import {:?}`", target.module));
        }
        if is_private(&target.name) {
            return Err(format!(
                "`{}` is private to {:?}, since it starts with `_`",
                target.name, target.module
            ));
        }

        let kind = if *is_variable { TopLevelKind::ExternVariable } else { TopLevelKind::ExternFunction };
        let index = linker.external(target.clone());
        // Another file of the script may have the same line.
        match linker.lookup(name.text, false) {
            Some(same) if (same.kind, same.index) == (kind, index) => Ok(same),
            _ => linker.declare(name.text, kind, index, unplaced(), self.ignore_case),
        }
    }

    /// A top-level variable or a field, with its literal default.
    fn variable(&self, listed: &ListedVariable, linker: &mut Linker, errors: &mut Diagnostics) -> Global {
        let annotations = linker.annotations(listed.annotations, errors);
        let literal = listed.literal.clone().unwrap_or_else(|| annotations.implicit_default());
        Global {
            name: listed.name.text.to_owned(),
            constant: listed.is_constant,
            initial: Initial::Literal(literal),
            annotations,
            file: linker.file(listed.place.file),
            position: listed.place.position,
        }
    }

    fn declare_class(&self, listed: &ListedClass, linker: &mut Linker, errors: &mut Diagnostics) {
        let mut fields = Vec::new();
        for variable in &listed.fields {
            let mut field = self.variable(variable, linker, errors);
            if let Some(name) = variable.initializer {
                match self.find_initializer(name.text, linker) {
                    Ok(function) => field.initial = Initial::Computed(function),
                    Err(problem) => errors.report(name.span, problem),
                }
            } else if !field.initial.suits_a_field() {
                errors.report(variable.name.span, "a field's array or map must come from a `Call`");
            }
            fields.push(field);
        }

        let mut methods = Vec::new();
        for &(name, function) in &listed.methods {
            let found = linker
                .lookup(function.text, self.ignore_case)
                .filter(|found| found.kind == TopLevelKind::Function);
            match found.filter(|found| {
                linker.program.functions[found.index as usize].form.kind == FunctionKind::Method
            }) {
                Some(found) => methods.push((name.to_owned(), found.index)),
                None => errors.report(function.span, "a method must be a function that has a `This`"),
            }
        }

        let place = FilePosition { file: linker.file(listed.place.file), position: listed.place.position };
        match linker.declare_class(listed.name.text, place) {
            Ok(index) => {
                let class = &mut linker.program.classes[index];
                (class.base, class.fields, class.methods) = (listed.base.map(str::to_owned), fields, methods);
            }
            Err(problem) => errors.report(listed.name.span, problem),
        }
    }

    /// The index of the function in `= Call name`, or the error message.
    fn find_initializer(&self, name: &str, linker: &Linker) -> Result<u32, String> {
        let Some(found) = linker.lookup(name, self.ignore_case) else {
            return Err(format!(
                "undeclared function `{name}`{}",
                did_you_mean(name, linker.top_level_names())
            ));
        };

        let is_suitable = found.kind == TopLevelKind::Function
            && linker.call_shape(found.index).is_none_or(|shape| shape == CallShape::default());
        if is_suitable {
            Ok(found.index)
        } else {
            Err("an initialiser must be a function with no parameters".to_owned())
        }
    }
}

/// What is wrong with a class's name or its base, now that every class is declared.
fn problem_of_class(class: &ListedClass, linker: &Linker) -> Option<String> {
    let own = ValueType::named(class.name.text);
    if linker.enumeration(&own).is_some() {
        return Some(format!("`{own}` is also an enum"));
    }
    let written = class.base?;
    match ValueType::parse(written) {
        Some(ValueType { module: Some(path), .. }) => {
            let is_imported = linker.program.modules.iter().any(|module| module.path == path);
            (!is_imported).then(|| format!("there is no `Import {path:?}`"))
        }
        Some(base) if linker.class_index(&base.name).is_some() => {
            let problem =
                format!("the bases of `{own}` go round in a circle, or are more than {MAX_CLASS_DEPTH}");
            (linker.lineage(&own).end == LineageEnd::Endless).then_some(problem)
        }
        _ => Some(format!("the base {written:?} is not a class")),
    }
}

/// The place of a name that bytecode keeps none for.
fn unplaced() -> FilePosition {
    FilePosition { file: 0, position: Position::default() }
}

fn index_or_report(
    declared: Result<TopLevelName, String>,
    name: Name,
    errors: &mut Diagnostics,
) -> Option<u32> {
    match declared {
        Ok(declared) => Some(declared.index),
        Err(problem) => {
            errors.report(name.span, problem);
            None
        }
    }
}

impl Linkable for AssemblyInput<'_> {
    fn declare_functions(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for name in &self.listing.host_functions {
            linker.promise_function(name);
        }
        for name in &self.listing.host_constants {
            linker.promise_constant(name);
        }
        for import in &self.listing.imports {
            let place =
                FilePosition { file: linker.file(import.place.file), position: import.place.position };
            if let Err(problem) = linker.depend_on(import.path, place) {
                errors.report(import.span, problem);
            }
        }
        for listed in &self.listing.externs {
            index_or_report(self.declare_extern(listed, linker), listed.name, errors);
        }
        for listed in &self.listing.settings {
            if let Err(problem) = linker.set(listed.setting, listed.value) {
                errors.report(listed.span, problem);
            }
        }

        for function in &self.listing.functions {
            let index = self.declare_function(function, linker, errors);
            self.functions.push(index);
        }
    }

    fn declare_variables(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for variable in &self.listing.variables {
            let global = self.variable(variable, linker, errors);
            let declared = linker.declare_global(global, self.ignore_case);
            let index = index_or_report(declared, variable.name, errors);
            self.globals.push(index);
        }
        for (enumeration, span) in &self.listing.enums {
            if let Err(problem) = linker.declare_compiled_enum(enumeration.clone(), unplaced()) {
                errors.report(*span, problem);
            }
        }
        for class in &self.listing.classes {
            self.declare_class(class, linker, errors);
        }
    }

    fn define_defaults(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for (variable, &global) in self.listing.variables.iter().zip(&self.globals) {
            if errors.is_full() {
                return;
            }
            let (Some(name), Some(global)) = (variable.initializer, global) else { continue };

            match self.find_initializer(name.text, linker) {
                Ok(function) => linker.program.globals[global as usize].initial = Initial::Computed(function),
                Err(problem) => errors.report(name.span, problem),
            }
        }
    }

    fn finish_classes(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for class in &self.listing.classes {
            if let Some(problem) = problem_of_class(class, linker) {
                errors.report(class.name.span, problem);
            }
        }
    }

    fn define_code(&mut self, linker: &mut Linker, errors: &mut Diagnostics) {
        for (function, &index) in self.listing.functions.iter().zip(&self.functions) {
            FunctionAssembler::new(linker, self.ignore_case).assemble(function, index, errors);
        }
    }
}
