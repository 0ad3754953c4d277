//! Applies the patch series in `patches/`, whose README says how to change it.

use super::source::{self, FileTexts};
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use std::path::Path;

const FOLDER: &str = "build/lua/patches";

/// Applies every patch, in the order of their names. The build ends here if one does not fit.
pub fn apply_all(lua: &mut FileTexts) {
    for (name, text) in source::read_folder(Path::new(FOLDER), &["patch"]) {
        if let Err(cause) = apply(lua, &text) {
            panic!("cannot apply {FOLDER}/{name} to {}: {cause}", source::RELEASE);
        }
    }
}

fn apply(lua: &mut FileTexts, patch: &str) -> Result<(), String> {
    for file_patch in PatchSet::parse(patch, ParseOptions::unidiff()) {
        let file_patch = file_patch.map_err(|error| error.to_string())?;
        // This drops the `a/` and `b/`, as `patch -p1` does.
        let FileOperation::Modify { modified: name, .. } = file_patch.operation().strip_prefix(1) else {
            return Err("a patch may only change files that Lua has".into());
        };
        let hunks = file_patch.patch().as_text().ok_or("it is not a patch of text")?;

        let text = lua.get_mut(&*name).ok_or_else(|| format!("there is no file {name}"))?;
        *text = diffy::apply(text, hunks).map_err(|error| format!("{name}: {error}"))?;
    }
    Ok(())
}
