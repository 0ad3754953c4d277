//! The modules that a script imports, and the top-level names that those bring.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Export, FilePosition, Linker, ModuleInterface, TopLevelId, TopLevelKind, TopLevelName};
use crate::snake::bytecode::{
    Constant, EmbeddedModule, Enumeration, Extern, ModuleImport, is_module_path, is_private,
};
use crate::snake::names::root_of;

/// What the imports of one file lead to, by their paths: an index into the graph, or else why there is no such module.
pub type ImportTargets = HashMap<String, Result<usize, String>>;

#[derive(Clone, Default)]
pub struct ModuleNode {
    pub interface: Arc<ModuleInterface>,
    pub imports: ImportTargets,
}

/// The modules that the files being linked can import, and those that these import in turn.
#[derive(Clone, Copy)]
pub struct ImportScope<'a> {
    pub graph: &'a [ModuleNode],
    pub imports: &'a ImportTargets,
}

/// One `import` of source.
struct NamedImport {
    path: String,
    alias: Option<String>,
    /// It is `None` if the module has not been found.
    node: Option<usize>,
    place: FilePosition,
}

#[derive(Default)]
pub(super) struct ImportTable<'a> {
    pub scope: Option<ImportScope<'a>>,
    named: Vec<NamedImport>,
    extern_indices: HashMap<Extern, u32>,
    /// What the externs that source can name stand for.
    exports: HashMap<u32, &'a Export>,
    /// The path of the open import that has brought each name.
    origins: HashMap<TopLevelId, String>,
    /// The error for a use of a name that two open imports have.
    ambiguities: HashMap<TopLevelId, String>,
}

/// The one spelling of a module's path. As in Lua, `lib.util` will do for `lib/util`.
pub fn module_path(written: &str) -> String {
    let path = written.strip_prefix("./").unwrap_or(written);
    let path = path.strip_suffix(".snk").unwrap_or(path);
    let path = path.strip_suffix("/init").unwrap_or(path);
    if path.contains('/') { path.to_owned() } else { path.replace('.', "/") }
}

impl<'a> Linker<'a> {
    /// This comes before any file is linked. Without it, every `import` of source is an error.
    pub fn set_import_scope(&mut self, scope: ImportScope<'a>) {
        self.imports.scope = Some(scope);
    }

    pub fn import_scope(&self) -> Option<ImportScope<'a>> {
        self.imports.scope
    }

    /// Makes the program depend on a module, as compiled code does. That brings no names.
    pub fn depend_on(&mut self, path: &str, place: FilePosition) -> Result<(), String> {
        if !is_module_path(path) {
            return Err(format!("{path:?} cannot be a module's path; write one such as \"lib/util\""));
        }
        if self.program.modules.iter().all(|known| known.path != path) {
            let FilePosition { file, position } = place;
            self.program.modules.push(ModuleImport { path: path.to_owned(), file, position });
        }
        Ok(())
    }

    /// An `import` of source. Gives what its `as` declares. Its other names come with `declare_imported_names`.
    pub fn import_module(
        &mut self,
        written_path: &str,
        alias: Option<&str>,
        place: FilePosition,
    ) -> Result<Option<TopLevelName>, String> {
        let path = module_path(written_path);
        let found = self.depend_on(&path, place).and_then(|()| self.find_module(&path));

        // The files of one script may each have the same line.
        let is_same = |known: &NamedImport| known.path == path && known.alias.as_deref() == alias;
        if self.imports.named.iter().any(is_same) {
            return found.map(|_| None);
        }
        let index = self.imports.named.len() as u32;
        let node = found.as_ref().ok().copied();
        self.imports.named.push(NamedImport { path, alias: alias.map(str::to_owned), node, place });

        let declared = alias.map(|alias| self.declare(alias, TopLevelKind::Module, index, place, false));
        found.and(declared.transpose())
    }

    fn find_module(&self, path: &str) -> Result<usize, String> {
        let target = self.imports.scope.and_then(|scope| scope.imports.get(path).cloned());
        target.unwrap_or_else(|| Err(format!("cannot find the module {path:?}")))
    }

    /// Declares the public names of each module, once the script's own have been, since those hide them.
    pub fn declare_imported_names(&mut self) {
        let Some(scope) = self.imports.scope else { return };
        for index in 0..self.imports.named.len() {
            let NamedImport { node: Some(node), .. } = self.imports.named[index] else { continue };
            for (name, export) in &scope.graph[node].interface.exports {
                if !is_private(name) {
                    self.declare_export(index, name, export);
                }
            }
        }
    }

    fn declare_export(&mut self, import: usize, name: &str, export: &'a Export) {
        let NamedImport { path, alias, place, .. } = &self.imports.named[import];
        let (path, place) = (path.clone(), *place);
        let spelling = alias.as_ref().map_or(name.to_owned(), |alias| format!("{alias}.{name}"));
        if let Some(earlier) = self.lookup(&spelling, false) {
            if let Some(other) = self.imports.origins.get(&earlier.id) {
                let problem =
                    format!("{other:?} and {path:?} both have a `{name}`; import one of them with `as`");
                self.imports.ambiguities.insert(earlier.id, problem);
            }
            return;
        }

        let declared = match export {
            Export::Constant(value) => self.declare_constant(&spelling, value.clone(), place, false),
            Export::Enum(Enumeration { members, .. }) => {
                let copy = Enumeration { name: format!("{path}:{name}"), members: members.clone() };
                self.declare_enum(&spelling, copy, place, false)
            }
            Export::Function(_) | Export::Class | Export::Variable { .. } => {
                let is_variable = matches!(export, Export::Variable { .. });
                let kind =
                    if is_variable { TopLevelKind::ExternVariable } else { TopLevelKind::ExternFunction };
                let index = self.external(Extern { module: path.clone(), name: name.to_owned() });
                self.imports.exports.insert(index, export);
                self.declare(&spelling, kind, index, place, false)
            }
        };
        if let Ok(declared) = declared {
            self.imports.origins.insert(declared.id, path);
        }
    }

    /// Declares an enum, and a constant for each of its members. `spelling` is what source calls it.
    pub fn declare_enum(
        &mut self,
        spelling: &str,
        enumeration: Enumeration,
        place: FilePosition,
        ignore_case: bool,
    ) -> Result<TopLevelName, String> {
        let known = self.program.enums.iter().position(|other| other.name == enumeration.name);
        let index = known.unwrap_or(self.program.enums.len()) as u32;
        let declared = self.declare(spelling, TopLevelKind::Enum, index, place, ignore_case)?;
        for (member, number) in &enumeration.members {
            self.declare_constant(&format!("{spelling}.{member}"), Constant::Int(*number), place, false)?;
        }
        if known.is_none() {
            self.program.enums.push(enumeration);
        }
        Ok(declared)
    }

    /// The same for an enum of assembly or bytecode, where the copy of a module's has no name of its own.
    pub fn declare_compiled_enum(
        &mut self,
        enumeration: Enumeration,
        place: FilePosition,
    ) -> Result<(), String> {
        let name = enumeration.name.clone();
        if !name.contains(':') {
            self.declare_enum(&name, enumeration, place, false)?;
        } else if self.program.enums.iter().all(|known| known.name != name) {
            self.program.enums.push(enumeration);
        }
        Ok(())
    }

    /// Keeps the copies of modules that a compiled file has brought. Of two with one path, the first stays.
    pub fn embed(&mut self, modules: impl IntoIterator<Item = EmbeddedModule>) {
        for module in modules {
            if self.program.embedded.iter().all(|known| known.path != module.path) {
                self.program.embedded.push(module);
            }
        }
    }

    /// The index of an extern in the program's pool.
    pub fn external(&mut self, external: Extern) -> u32 {
        *self.imports.extern_indices.entry(external).or_insert_with_key(|external| {
            self.program.externs.push(external.clone());
            self.program.externs.len() as u32 - 1
        })
    }

    /// What an extern stands for, if source has imported it.
    pub fn export_of(&self, external: u32) -> Option<&'a Export> {
        self.imports.exports.get(&external).copied()
    }

    /// The path of the module that has brought a name.
    pub fn origin_of(&self, name: TopLevelName) -> Option<&str> {
        self.imports.origins.get(&name.id).map(String::as_str)
    }

    /// The error for a use of the name, if two modules have brought it.
    pub fn ambiguity_of(&self, name: TopLevelName) -> Option<&str> {
        self.imports.ambiguities.get(&name.id).map(String::as_str)
    }

    /// Whether a name that is undeclared may be that of a module which has not been found.
    pub fn lacks_open_import(&self) -> bool {
        self.imports.named.iter().any(|import| import.alias.is_none() && import.node.is_none())
    }

    /// Whether a module that has not been found may be why the name is unknown. That is then the only error.
    pub fn may_be_of_missing_module(&self, name: &str, ignore_case: bool) -> bool {
        let root = self.lookup(root_of(name), ignore_case);
        let alias = root.filter(|root| root.kind == TopLevelKind::Module);
        alias.map_or(self.lacks_open_import(), |alias| self.module_of(alias).1.is_none())
    }

    pub(super) fn open_imports(&self) -> impl Iterator<Item = &str> {
        self.imports.named.iter().filter(|import| import.alias.is_none()).map(|import| import.path.as_str())
    }

    /// The path of the import that a `TopLevelKind::Module` stands for, and its interface if it has been found.
    pub fn module_of(&self, alias: TopLevelName) -> (&str, Option<&'a ModuleInterface>) {
        let NamedImport { path, node, .. } = &self.imports.named[alias.index as usize];
        (path, self.imports.scope.zip(*node).map(|(scope, node)| &*scope.graph[node].interface))
    }

    /// The end of a message about a name that an import has, but does not bring: it is private, or needs an `as`'s name.
    pub fn hint_from_imports(&self, name: &str) -> Option<String> {
        let graph = self.imports.scope?.graph;
        let has_it = |node: usize| graph[node].interface.exports.iter().any(|(export, _)| export == name);
        let import = self.imports.named.iter().find(|import| import.node.is_some_and(has_it))?;
        match &import.alias {
            _ if is_private(name) => {
                Some(format!("; it is private to {:?}, since it starts with `_`", import.path))
            }
            alias => Some(format!("; did you mean `{}.{name}`?", alias.as_ref()?)),
        }
    }
}
