//! What a file offers to those that import it.
//!
//! It is worked out from that file alone, so files may import each other. The price is that a `const` which uses another
//! module's names is never folded away.

use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};

use super::{Linker, TopLevelKind};
use crate::snake::bytecode::{
    Class, Constant, DEFAULTS_METHOD, Enumeration, Function, FunctionForm, FunctionKind, ValueType,
};
use crate::snake::names::GENERATED_MARK;
use crate::snake::syntax::ast::FunctionDeclaration;

#[derive(Clone, Debug, Default)]
pub struct ModuleInterface {
    /// In the order of their declarations. The private ones are here too, for the error at a use of one.
    pub exports: Vec<(String, Export)>,
    pub classes: HashMap<String, ClassOutline>,
    /// The paths of its imports that have no `as`.
    pub open_imports: Vec<String>,
    /// The names of its enums.
    pub enums: HashSet<String>,
    pub types: WrittenTypes,
}

/// The types that source has written on what other code can use. A type with no module is a basic one, the file's own,
/// one of its open imports', or else the engine's.
#[derive(Clone, Debug, Default)]
pub struct WrittenTypes {
    /// By the names of the program's functions. One with no type in its heading has no entry.
    pub functions: HashMap<String, Signature>,
    /// Those of top-level variables, and of fields by what `generated::member` gives.
    pub variables: HashMap<String, ValueType>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// Without one that takes the rest.
    pub parameters: Vec<TypedParameter>,
    pub result: Option<ValueType>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypedParameter {
    pub name: String,
    pub ty: Option<ValueType>,
    pub has_default: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Export {
    /// It has no shape if a syntax error hid its parameters.
    Function(Option<CallShape>),
    Class,
    Variable {
        is_constant: bool,
    },
    Constant(Constant),
    Enum(Enumeration),
}

/// The parameters of a function, as far as a caller has to know them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CallShape {
    pub parameters: u32,
    pub form: FunctionForm,
}

impl CallShape {
    pub fn plain(parameters: u32) -> Self {
        Self { parameters, form: FunctionForm::default() }
    }

    pub fn of(function: &Function) -> Self {
        Self { parameters: function.parameters, form: function.form }
    }

    /// That of a function of the kind which the text declares, unless a syntax error hid its parameters.
    pub fn declared(function: &FunctionDeclaration, kind: FunctionKind) -> Option<Self> {
        let parameters = function.parameters;
        let has_rest = parameters.last().is_some_and(|last| last.is_rest);
        let optional = parameters.iter().filter(|parameter| parameter.default.is_some()).count() as u32;
        let form = FunctionForm { optional, has_rest, kind };
        function.has_all_parameters.then_some(Self { parameters: parameters.len() as u32, form })
    }

    pub fn argument_counts(self) -> RangeInclusive<u32> {
        self.form.argument_counts(self.parameters)
    }
}

/// A class without its code.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClassOutline {
    /// With no module, it is a class of the same file, or else of one of its open imports.
    pub base: Option<ValueType>,
    pub fields: Vec<String>,
    pub methods: Vec<(String, Option<CallShape>)>,
}

impl ClassOutline {
    pub fn method(&self, name: &str) -> Option<Option<CallShape>> {
        self.methods.iter().find(|(method, _)| method == name).map(|(_, shape)| *shape)
    }

    pub fn has_computed_defaults(&self) -> bool {
        self.method(DEFAULTS_METHOD).is_some()
    }
}

impl Linker<'_> {
    /// That of the files which have been through every pass but the last.
    pub fn interface(&self) -> ModuleInterface {
        let program = &self.program;
        let mut exports = Vec::new();
        for (name, declared) in self.names_in_order() {
            let index = declared.index as usize;
            let export = match declared.kind {
                _ if name.contains([GENERATED_MARK, '.']) => continue,
                TopLevelKind::Function if self.class_index(name).is_some() => Export::Class,
                TopLevelKind::Function => Export::Function(self.call_shape(declared.index)),
                TopLevelKind::Global => Export::Variable { is_constant: program.globals[index].constant },
                TopLevelKind::Constant => Export::Constant(program.constants[index].clone()),
                TopLevelKind::Enum => Export::Enum(program.enums[index].clone()),
                TopLevelKind::ExternFunction | TopLevelKind::ExternVariable | TopLevelKind::Module => {
                    continue;
                }
            };
            exports.push((name.to_owned(), export));
        }

        let classes = program.classes.iter().map(|class| (class.name.clone(), self.outline(class))).collect();
        ModuleInterface {
            exports,
            classes,
            open_imports: self.open_imports().map(str::to_owned).collect(),
            enums: program.enums.iter().map(|enumeration| enumeration.name.clone()).collect(),
            types: self.types.clone(),
        }
    }

    pub(super) fn outline(&self, class: &Class) -> ClassOutline {
        ClassOutline {
            base: class.base.as_deref().and_then(ValueType::parse),
            fields: class.fields.iter().map(|field| field.name.clone()).collect(),
            methods: class
                .methods
                .iter()
                .map(|(name, index)| (name.clone(), self.call_shape(*index)))
                .collect(),
        }
    }
}
