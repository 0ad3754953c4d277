//! Finds the Lua source inside the `lua-src` crate.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, panic};

/// The release that the patches are written for. `Cargo.toml` pins the `lua-src` that holds it.
const RELEASE: &str = "lua-5.4.9";

/// The folder with `lua.h` and the rest. `PLAIT_LUA_SOURCE_DIR` overrides it.
pub fn locate() -> PathBuf {
    super::option("PLAIT_LUA_SOURCE_DIR")
        .or_else(|| Some(crate_root()?.join(RELEASE)))
        .filter(|folder| folder.join("lua.h").is_file())
        .unwrap_or_else(|| {
            panic!("cannot find {RELEASE}: set PLAIT_LUA_SOURCE_DIR to the folder with its lua.h")
        })
}

/// `lua-src` offers no way to ask where it is, and `cargo metadata` may need the network. But it panics
/// when asked to build for an unknown target, and a panic tells which source file it came from.
fn crate_root() -> Option<PathBuf> {
    let file = Arc::new(OnceLock::new());
    let (found, usual_hook) = (file.clone(), panic::take_hook());
    panic::set_hook(Box::new(move |info| {
        found.get_or_init(|| info.location().map(|place| PathBuf::from(place.file())));
    }));
    let _ = panic::catch_unwind(|| lua_src::Build::new().target("none").build(lua_src::Lua54));
    panic::set_hook(usual_hook);
    Some(file.get()?.as_ref()?.parent()?.parent()?.to_owned())
}

/// The text of each C file and header in a folder, by name.
pub fn read_folder(folder: &Path) -> BTreeMap<String, String> {
    fs::read_dir(folder)
        .unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()))
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|end| end == "c" || end == "h"))
        .map(|entry| {
            let text = fs::read_to_string(entry.path()).expect("C source is readable");
            (entry.file_name().to_string_lossy().into_owned(), text.replace("\r\n", "\n"))
        })
        .collect()
}
