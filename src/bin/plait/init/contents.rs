//! What goes in a folder of scripts. A language that this build leaves out gets nothing.

use crate::bindings::CSharpArguments;
use plait::runtime::{Api, Result};
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// It is made from the engine's declarations, and so is written again each time.
    #[cfg_attr(not(any(feature = "lua", feature = "csharp")), allow(dead_code))]
    Plait,
    /// It is there to be edited, and so is written only if it is missing.
    User,
}

pub struct NewFile {
    /// Below the folder.
    pub path: String,
    pub content: Vec<u8>,
    pub owner: Owner,
}

impl NewFile {
    pub fn of_user(path: &str, text: &str) -> Self {
        Self { path: path.to_owned(), content: text.into(), owner: Owner::User }
    }
}

/// They use nothing of any engine's, and so run in all.
pub fn starter_scripts() -> impl Iterator<Item = NewFile> {
    let scripts = [
        (cfg!(feature = "csharp"), "Player.cs", include_str!("templates/Player.cs")),
        (cfg!(feature = "lua"), "Door.lua", include_str!("templates/Door.lua")),
        (cfg!(feature = "snake"), "Guard.snk", include_str!("templates/Guard.snk")),
    ];
    scripts.into_iter().filter(|(is_built, ..)| *is_built).map(|(_, path, text)| NewFile::of_user(path, text))
}

#[allow(unused_variables, unused_mut, reason = "not every build has the languages that need them")]
pub fn for_tools(api: &Api, csharp: &CSharpArguments, folder: &Path) -> Result<Vec<NewFile>> {
    let mut files = vec![
        NewFile::of_user(".vscode/extensions.json", include_str!("templates/extensions.json")),
        NewFile::of_user(".vscode/launch.json", include_str!("templates/launch.json")),
        NewFile::of_user(".vscode/settings.json", include_str!("templates/settings.json")),
    ];
    #[cfg(feature = "lua")]
    files.extend(for_lua(api));
    #[cfg(feature = "csharp")]
    files.extend(for_csharp(api, csharp, folder)?);
    Ok(files)
}

/// The definitions go in a hidden folder, or else Plait would load them as scripts.
#[cfg(feature = "lua")]
fn for_lua(api: &Api) -> impl Iterator<Item = NewFile> {
    let stubs = plait::lua::stubs(api).into_iter().map(|(name, text)| NewFile {
        path: format!(".plait/lua/{name}"),
        content: text.into_bytes(),
        owner: Owner::Plait,
    });
    stubs.chain([NewFile::of_user(".luarc.json", include_str!("templates/luarc.json"))])
}

#[cfg(feature = "csharp")]
fn for_csharp(api: &Api, arguments: &CSharpArguments, folder: &Path) -> Result<Vec<NewFile>> {
    let projects = super::files_with_extension(folder, "csproj");
    let mut files = vec![NewFile::of_user(".gitignore", include_str!("templates/gitignore"))];
    for (path, content) in arguments.project(api)? {
        // The scripts' own project is the only file at the top. With a second one there, `dotnet build` would refuse.
        let owner = if path.contains('/') { Owner::Plait } else { Owner::User };
        if owner == Owner::Plait || projects.iter().all(|project| project.ends_with(&path)) {
            files.push(NewFile { path, content, owner });
        }
    }
    Ok(files)
}
