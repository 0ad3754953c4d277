//! What a program declares besides variables and functions: classes, enums, and what it takes from modules.

use super::{Global, Position, Program};

/// The method that gives a new object the defaults that have to be computed. No script can spell its name.
pub const DEFAULTS_METHOD: &str = "%defaults";
/// The method that gets the arguments with which an object is made.
pub const INIT_METHOD: &str = "init";

/// A class. The function of the same name makes its objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    pub name: String,
    /// As a [`ValueType`](super::ValueType) spells a class.
    pub base: Option<String>,
    /// Its own, which come after those of the base. None is a constant.
    pub fields: Vec<Global>,
    /// Each name, with the index of a function that is a method.
    pub methods: Vec<(String, u32)>,
    /// An index into [`Program::files`].
    pub file: u32,
    pub position: Position,
}

/// An enum. Code has the numbers of its members, so this is for inspectors and saves.
#[derive(Clone, Debug, PartialEq)]
pub struct Enumeration {
    /// As a [`ValueType`](super::ValueType) spells it. A program has a copy of each enum of a module that it names.
    pub name: String,
    pub members: Vec<(String, i64)>,
}

/// `import "lib/util";`
#[derive(Clone, Debug, PartialEq)]
pub struct ModuleImport {
    /// See [`is_module_path`].
    pub path: String,
    /// An index into [`Program::files`].
    pub file: u32,
    pub position: Position,
}

/// A public name of a module that the program imports. It is bound at load.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Extern {
    /// The path of one of [`Program::modules`].
    pub module: String,
    pub name: String,
}

/// A copy of a module, which serves where the engine has no file of that path.
#[derive(Clone, Debug, PartialEq)]
pub struct EmbeddedModule {
    pub path: String,
    /// It embeds none itself: those that it imports are beside it.
    pub program: Program,
}

/// Whether the text may name a module. The characters that it may not have are those that Windows refuses in a path,
/// some of which have a meaning in a type.
pub fn is_module_path(text: &str) -> bool {
    let is_refused = |character: char| character.is_control() || r#"<>:"\|?*"#.contains(character);
    !text.is_empty() && !text.contains(is_refused)
}

/// Whether other files are kept from using a top-level name.
pub fn is_private(name: &str) -> bool {
    name.starts_with('_')
}
