//! Looks for a module along `package.path`, among the runtime's files.

use crate::lua::LuaOptions;
use crate::lua::scripts::files::FileId;
use crate::lua::state::stack::{LuaStack, StackIndex};
use crate::lua::state::{CallSite, Lua};
use crate::runtime::{Error, ModuleFile, ModuleSearch, Refusal, Result, Source};
use std::ffi::c_int;

const EXTENSION: &str = "lua";

/// `package.searchpath`.
pub fn search_path(lua: &Lua, stack: LuaStack) -> Result<c_int> {
    let argument = |index, default| text_argument(stack, index, "searchpath", default);
    let name = argument(1, None)?;
    let templates = argument(2, None)?;
    let (separator, replacement) = (argument(3, Some("."))?, argument(4, Some("/"))?);
    let name = if separator.is_empty() { name } else { name.replace(&separator, &replacement) };

    let paths: Vec<_> = expand(&templates, &name).collect();
    let mut search = lua.search_for(&paths, lua.calling_file(stack));
    search.may_read_anything |= lua.services.options::<LuaOptions>().c_modules;
    match lua.services.find_module(&search) {
        Ok(file) => stack.push_text(&file.path()).map(|()| 1),
        Err(refusals) => {
            stack.push_nil();
            stack.push_text(&describe_misses(&paths, &refusals)).map(|()| 2)
        }
    }
}

/// Takes a number for a string, as Lua's own functions do.
pub(super) fn text_argument(
    stack: LuaStack,
    index: StackIndex,
    function: &str,
    default: Option<&str>,
) -> Result<String> {
    if let Some(default) = default.filter(|_| stack.is_nil(index)) {
        return Ok(default.to_owned());
    }
    if !stack.is_string(index) && stack.number(index).is_none() {
        let found = stack.type_name(index);
        return Err(Error::script(format!(
            "bad argument #{index} to '{function}' (string expected, got {found})"
        )));
    }
    stack.push_as_text(index)?;
    let text = stack.lossy_text(-1);
    stack.pop(1);
    Ok(text)
}

fn expand<'a>(templates: &'a str, name: &'a str) -> impl Iterator<Item = String> + 'a {
    templates.split(';').map(move |template| template.replace('?', name))
}

/// In the words of Lua's own searcher.
fn describe_misses(paths: &[String], refusals: &[Refusal]) -> String {
    let describe = |(path, refusal): (&String, &Refusal)| match refusal {
        Some(reason) => format!("no file '{path}' ({reason})"),
        None => format!("no file '{path}'"),
    };
    paths.iter().zip(refusals).map(describe).collect::<Vec<_>>().join("\n\t")
}

/// What a module's file may be called.
pub(super) struct ModulePaths {
    all: Vec<String>,
    /// How many of them Lua itself would try. The rest keep the name's dots, for a file or folder that has some.
    standard_count: usize,
}

impl ModulePaths {
    /// For a file's name below its folder.
    pub fn of_file(name: &str) -> Self {
        Self { all: vec![format!("{name}.{EXTENSION}")], standard_count: 1 }
    }

    pub fn of(stack: LuaStack, name: &str) -> Result<Self> {
        stack.call_prelude("module_path", 0, 1)?;
        let templates = stack.text(-1);
        stack.pop(1);
        let templates = templates.ok_or_else(|| Error::script("'package.path' must be a string"))?;

        let mut all: Vec<_> = expand(&templates, &name.replace('.', "/")).collect();
        let standard_count = all.len();
        if name.contains('.') {
            all.extend(expand(&templates, name));
        }
        Ok(Self { all, standard_count })
    }
}

impl Lua {
    /// The error says where it has looked.
    pub(super) fn locate_module(
        &self,
        paths: &ModulePaths,
        asker: Option<FileId>,
    ) -> Result<ModuleFile, String> {
        let found = self.services.find_module(&self.search_for(&paths.all, asker));
        found.map_err(|refusals| describe_misses(&paths.all[..paths.standard_count], &refusals))
    }

    /// The module in the asker's own folder, if `other` has the same name in another folder.
    pub(super) fn locate_own_module(
        &self,
        paths: &ModulePaths,
        asker: FileId,
        other: FileId,
    ) -> Option<ModuleFile> {
        let other = self.files.borrow()[other].source.id;
        self.services.find_own_module(&self.search_for(&paths.all, Some(asker)), other)
    }

    /// The file of the innermost function that is a script's, or else the one whose top level is running.
    pub(crate) fn calling_file(&self, stack: LuaStack) -> Option<FileId> {
        let site = CallSite::innermost(stack);
        let files = self.files.borrow();
        site.and_then(|site| files.at_path(&site.file)).or(files.running.last().map(|run| run.file))
    }

    /// The name that `require` would know a file by. It is what the file gets in `...` if a load runs it first.
    pub(super) fn usual_module_name(&self, id: FileId, source: &Source) -> String {
        let has_file = |name: &str| {
            let paths = [format!("{name}.{EXTENSION}")];
            let search = ModuleSearch { watches_misses: false, ..self.search_for(&paths, Some(id)) };
            self.services.find_module(&search).is_ok()
        };
        let name =
            source.name.strip_suffix("/init").filter(|folder| !has_file(folder)).unwrap_or(&source.name);
        // A dot that was there already would be taken for a slash.
        if name.contains('.') { name.to_owned() } else { name.replace('/', ".") }
    }

    fn search_for<'a>(&self, paths: &'a [String], asker: Option<FileId>) -> ModuleSearch<'a> {
        let files = self.files.borrow();
        ModuleSearch {
            paths,
            extension: EXTENSION,
            asker: asker.map(|id| files[id].source.id),
            may_read_anything: self.services.options::<LuaOptions>().io,
            // Top-level code that fails for want of a module is run again when that comes.
            watches_misses: !files.running.is_empty(),
        }
    }
}

pub(super) fn is_lua_file(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case(EXTENSION))
}
