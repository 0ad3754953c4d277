//! Finds the type errors that are evident from the text, and for `plait check` the code that is likely to be a mistake.
//!
//! It runs on a script that has linked without errors, walks each tree once, and changes no code. What it knows of a value
//! is every kind that the value might have, so it speaks only where none of those would do. Running code checks the rest.

mod builtins;
mod calls;
mod declarations;
mod engine;
mod evident;
mod expressions;
mod findings;
mod members;
mod mistakes;
mod operators;
mod results;
mod statements;
mod unused;

use foldhash::HashMap;

use self::declarations::{Class, Declarations};
use self::evident::{Evident, Wanted};
pub use self::findings::Scrutiny;
use self::findings::{Findings, Severity};
pub use self::results::{type_of_arithmetic, type_of_builtin};
use self::statements::FunctionState;
pub use self::unused::CALLBACKS;
use self::unused::Usage;
use super::linker::{Linker, TopLevelKind};
use super::resolver::{FileResolver, Meaning, Resolution};
use super::syntax::ast::{ClassDeclaration, Declarator, TopLevelItemKind, TypeNode};
use super::syntax::{Diagnostic, Diagnostics};

/// Checks the source files of one script. The errors go to each file's list, and the warnings are the result.
/// `has_other_files` says whether assembly or bytecode has been linked with them, which may use any of their names.
pub fn check(
    linker: &Linker,
    files: &mut [(&FileResolver, &mut Diagnostics)],
    has_other_files: bool,
    scrutiny: Scrutiny,
) -> Vec<Diagnostic> {
    let interface = linker.interface();
    let declarations = Declarations::new(linker, &interface);
    let mut usage = Usage::default();

    let mut checked = Vec::new();
    for (file, errors) in files {
        let mut checker =
            Checker::new(linker, &declarations, file, &mut usage, Findings::new(errors, scrutiny));
        checker.file(file);
        checked.push((*file, checker.findings, checker.is_read));
    }

    let mut warnings = Vec::new();
    for (file, mut findings, is_read) in checked {
        if scrutiny == Scrutiny::Thorough {
            unused::report_locals(&file.resolution, &is_read, &mut findings);
            if !has_other_files {
                usage.report_top_level(linker, file, &is_read, &mut findings);
            }
        }
        warnings.extend(findings.into_warnings());
    }
    warnings
}

/// Walks one file.
struct Checker<'a, 'u, 'e> {
    linker: &'a Linker<'a>,
    declarations: &'a Declarations<'a>,
    resolution: &'a Resolution<'a>,
    ignore_case: bool,
    findings: Findings<'e>,
    usage: &'u mut Usage<'a>,
    /// What each local holds, by its `DefinitionId`, and so for the next two.
    locals: Vec<Evident<'a>>,
    is_reassigned: Vec<bool>,
    is_read: Vec<bool>,
    /// What each top-level `const` that has no type holds, by its index among the globals.
    constants: HashMap<u32, Evident<'a>>,
    /// The class whose member is being checked.
    class: Option<Class<'a>>,
    function: FunctionState<'a>,
    /// How many missing members have been looked at for a suggestion.
    member_searches: usize,
}

impl<'a, 'u, 'e> Checker<'a, 'u, 'e> {
    fn new(
        linker: &'a Linker<'a>,
        declarations: &'a Declarations<'a>,
        file: &'a FileResolver<'a>,
        usage: &'u mut Usage<'a>,
        findings: Findings<'e>,
    ) -> Self {
        let resolution = &file.resolution;
        let count = resolution.definitions.len();
        let mut is_reassigned = vec![false; count];
        for name_use in resolution.uses.iter().filter(|name_use| name_use.is_assigned) {
            if let Meaning::Local(id) = name_use.meaning {
                is_reassigned[id.0 as usize] = true;
            }
        }

        Self {
            linker,
            declarations,
            resolution,
            ignore_case: file.ignore_case,
            findings,
            usage,
            locals: vec![Evident::UNKNOWN; count],
            is_reassigned,
            is_read: vec![false; count],
            constants: HashMap::default(),
            class: None,
            function: FunctionState::default(),
            member_searches: 0,
        }
    }

    fn file(&mut self, file: &'a FileResolver<'a>) {
        for declarator in file.tree.global_declarators() {
            self.global(declarator);
        }
        for item in file.tree.items {
            match &item.kind {
                TopLevelItemKind::Function(function) => self.function(function),
                TopLevelItemKind::Class(class) => self.class(class),
                _ => {}
            }
        }
        if self.findings.is_wanted(Severity::Warning) {
            self.usage.note_top_level_uses(self.linker, file);
        }
    }

    fn global(&mut self, declarator: &'a Declarator<'a>) {
        let value = self.first_value(declarator);
        if let Some(index) = self.resolution.declared_index(declarator.name, TopLevelKind::Global)
            && self.linker.program.globals[index as usize].constant
        {
            self.constants.insert(index, value.as_name());
        }
    }

    fn class(&mut self, class: &'a ClassDeclaration<'a>) {
        self.class = self.declarations.own().class(class.name.text);
        self.check_constructor(class);
        for field in class.field_declarators() {
            self.first_value(field);
        }
        for method in class.methods {
            self.function(method);
        }
        self.class = None;
    }

    /// Checks the value of a variable or a field against its type, and gives the value.
    fn first_value(&mut self, declarator: &'a Declarator<'a>) -> Evident<'a> {
        let Some(node) = declarator.value else { return Evident::UNKNOWN };
        let value = self.value(node);
        if let Some(wanted) = self.written(declarator.ty) {
            let what = || format!("`{}`", declarator.name.text);
            self.findings.require(node.focus, value, wanted, Severity::Error, what);
        }
        value
    }

    /// What a type in this file takes.
    fn written(&self, node: Option<&TypeNode>) -> Option<Wanted<'a>> {
        self.declarations.wanted(self.declarations.own(), self.resolution.type_of(node?)?)
    }
}
