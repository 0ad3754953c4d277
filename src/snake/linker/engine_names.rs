//! What the front end knows of the names from outside a script: the engine's functions and constants, and the
//! built-ins.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;

use crate::runtime::Api;
use crate::snake::bytecode::limits::MAX_ARGUMENTS;
use crate::snake::bytecode::{Builtin, describe_counts};
use crate::snake::names::{GENERATED_MARK, NameTable, key_of, root_of};

/// The engine's declarations, as far as compiling needs them. It can be sent to another thread.
#[derive(Clone, Debug, Default)]
pub struct EngineNames {
    functions: Vec<DeclaredFunction>,
    function_indices: NameTable<u32>,
    constants: Vec<String>,
    constant_ids: NameTable<HostConstantId>,
    /// The constants that stand for static properties, each with whether it can be set.
    properties: HashMap<HostConstantId, bool>,
    attributes: Vec<String>,
    types: HashMap<String, EngineType>,
    /// Whether there are classes or buffers, which scripts hold by reference.
    pub has_objects: bool,
    /// What the names were taken from, for the checker of types.
    pub declarations: Option<Arc<Api>>,
    /// The first word of every name.
    roots: NameTable<()>,
}

#[derive(Clone, Debug)]
struct DeclaredFunction {
    name: String,
    counts: RangeInclusive<u32>,
    declaration: String,
    may_give_object: bool,
}

/// A function that is not the script's own, and that `CallHost` calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExternalFunction {
    /// One of the engine's, numbered in the order in which [`EngineNames`] was given them.
    Host(u32),
    Builtin(Builtin),
    /// A built-in that some syntax stands for, and that nothing may hide. Assembly spells it `%format`.
    Unhidden(Builtin),
}

/// What kind of thing the engine has declared, where a script may name that as a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineType {
    Enum,
    Struct,
    Class,
    Component,
}

/// One of the constants in an [`EngineNames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostConstantId(u32);

impl EngineNames {
    /// Declares a host function. `most` is `None` if it is variadic; `declaration` is quoted in errors.
    pub fn add_function(&mut self, name: &str, fewest: u32, most: Option<u32>, declaration: &str) {
        self.function_indices.insert(name, self.functions.len() as u32);
        self.functions.push(DeclaredFunction {
            name: name.to_owned(),
            counts: fewest..=most.unwrap_or(MAX_ARGUMENTS as u32),
            declaration: declaration.to_owned(),
            may_give_object: false,
        });
        self.roots.insert(root_of(name), ());
    }

    /// Says that the result of the function that was added last may be, or hold, one of the engine's objects.
    pub fn let_last_function_give_objects(&mut self) {
        if let Some(last) = self.functions.last_mut() {
            last.may_give_object = true;
        }
    }

    /// Whether a write to a part of the function's result may reach the engine.
    pub fn may_give_object(&self, host_function: u32) -> bool {
        self.functions[host_function as usize].may_give_object
    }

    /// Declares a static property, such as `Time.Scale`.
    pub fn add_property(&mut self, name: &str, can_be_set: bool) {
        self.properties.insert(HostConstantId(self.constants.len() as u32), can_be_set);
        self.add_constant(name);
    }

    pub fn is_property(&self, constant: HostConstantId) -> bool {
        self.properties.contains_key(&constant)
    }

    pub fn can_be_set(&self, constant: HostConstantId) -> bool {
        self.properties.get(&constant) == Some(&true)
    }

    pub fn add_type(&mut self, name: &str, kind: EngineType) {
        self.types.insert(name.to_owned(), kind);
    }

    pub fn type_named(&self, name: &str) -> Option<EngineType> {
        self.types.get(name).copied()
    }

    pub fn type_names(&self) -> impl Iterator<Item = &str> {
        self.types.keys().map(String::as_str)
    }

    pub fn add_attribute(&mut self, name: &str) {
        self.attributes.push(name.to_owned());
    }

    pub fn attributes(&self) -> impl Iterator<Item = &str> {
        self.attributes.iter().map(String::as_str)
    }

    /// Declares a constant or an enum's member, such as `Key.Space`.
    pub fn add_constant(&mut self, name: &str) {
        self.constant_ids.insert(name, HostConstantId(self.constants.len() as u32));
        self.constants.push(name.to_owned());
        self.roots.insert(root_of(name), ());
    }

    /// The host function of this name, or else the built-in.
    pub fn function(&self, name: &str, ignore_case: bool) -> Option<ExternalFunction> {
        match self.function_indices.get(name, ignore_case) {
            Some(&index) => Some(ExternalFunction::Host(index)),
            None if let Some(bare) = name.strip_prefix(GENERATED_MARK) => {
                Builtin::named(bare).map(ExternalFunction::Unhidden)
            }
            None => Builtin::named(&key_of(name, ignore_case)).map(ExternalFunction::Builtin),
        }
    }

    pub fn signature(&self, function: ExternalFunction) -> CallSignature<'_> {
        match function {
            ExternalFunction::Host(index) => {
                let DeclaredFunction { name, counts, declaration, .. } = &self.functions[index as usize];
                CallSignature { name, usage: declaration, counts: counts.clone(), builtin: None }
            }
            ExternalFunction::Builtin(builtin) | ExternalFunction::Unhidden(builtin) => CallSignature {
                name: builtin.name(),
                usage: builtin.usage(),
                counts: builtin.arity(),
                builtin: Some(builtin),
            },
        }
    }

    pub fn constant(&self, name: &str, ignore_case: bool) -> Option<HostConstantId> {
        self.constant_ids.get(name, ignore_case).copied()
    }

    /// A constant's name as the engine spells it.
    pub fn constant_name(&self, constant: HostConstantId) -> &str {
        &self.constants[constant.0 as usize]
    }

    /// Whether any name of the engine is this word, or starts with this word and a dot.
    pub fn has_root(&self, word: &str, ignore_case: bool) -> bool {
        self.roots.get(word, ignore_case).is_some()
    }

    /// Every name, built-ins included, for suggestions.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let builtins = Builtin::ALL.iter().map(|builtin| builtin.name());
        let builtins = builtins.filter(|name| !name.contains(GENERATED_MARK));
        self.function_indices
            .names()
            .chain(self.constant_ids.names())
            .chain(builtins)
            .chain(Builtin::constant_names().map(|name| -> &str { name }))
    }
}

/// How a host function or built-in may be called.
#[derive(Clone, Debug)]
pub struct CallSignature<'a> {
    /// As it was declared.
    pub name: &'a str,
    /// What errors quote: `push(array, value)`.
    pub usage: &'a str,
    /// The fewest and the most arguments.
    pub counts: RangeInclusive<u32>,
    builtin: Option<Builtin>,
}

impl CallSignature<'_> {
    pub fn accepts(&self, count: u32) -> bool {
        match self.builtin {
            Some(builtin) => builtin.accepts(count),
            None => self.counts.contains(&count),
        }
    }

    /// How many parameters it has when it is used as a value, or `None` if it cannot be one.
    pub fn parameters_as_value(&self) -> Option<u32> {
        let fewest = *self.counts.start();
        if fewest == *self.counts.end() { Some(fewest) } else { self.builtin?.usual_argument_count() }
    }

    /// Gives the error message if it cannot take this many arguments.
    pub fn check(&self, count: u32) -> Result<(), String> {
        if self.accepts(count) {
            return Ok(());
        }

        let takes = if self.counts.contains(&count) {
            format!("{} or {} arguments", self.counts.start(), self.counts.end())
        } else {
            describe_counts(self.counts.clone())
        };
        Err(format!("`{}` takes {takes} but is given {count}: {}", self.name, self.usage))
    }
}
