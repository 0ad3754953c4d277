//! Finds the Lua source inside the `lua-src` crate, and reads it.
//!
//! That crate can only compile its Lua as it is. It has no function that gives its folder, and no `links` key
//! through which Cargo would pass that on. So this asks `cargo metadata`.
//!
//! It does not ask about Plait itself, since the answer would need every crate that Plait might use, those of its
//! tests included, and a build fetches only those that it does use. It asks about a package of its own making,
//! whose one dependency is `lua-src`. Cargo has fetched all that this needs before it runs the build script, so
//! the question is asked offline. That package has its own lock file, and Cargo does not lock the build folder to
//! answer, so the build that is under way is not disturbed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The version of `lua-src` that `Cargo.toml` pins.
const CRATE_VERSION: &str = "551.1.1";
/// The folder in that crate with the release that the patches are written for.
pub const RELEASE: &str = "lua-5.4.9";

/// The text of each file, by its name.
pub type FileTexts = BTreeMap<String, String>;

/// The folder with `lua.h` and the rest. `PLAIT_LUA_SOURCE_DIR` overrides it.
pub fn locate(out: &Path) -> PathBuf {
    const ADVICE: &str = "set PLAIT_LUA_SOURCE_DIR to the folder with its lua.h";
    let folder = match super::option("PLAIT_LUA_SOURCE_DIR") {
        Some(folder) => folder,
        None => match find_crate(&out.join("query")) {
            Ok(root) => root.join(RELEASE),
            Err(cause) => panic!("cannot find {RELEASE}: {ADVICE}\n{cause}"),
        },
    };
    assert!(folder.join("lua.h").is_file(), "cannot find {RELEASE}: {ADVICE}");
    folder
}

/// Cargo reads its configuration, which says where vendored crates are, from the folder that it is run in and from
/// those above. A build script is not told which folder that was, so this tries the two that are likely.
fn find_crate(package: &Path) -> Result<PathBuf, String> {
    let manifest = write_package(package);
    let lock_file = package.join("Cargo.lock");

    // Plait is built by itself, as CMake does it. Then its lock file names the crates that have been fetched.
    let plait = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets CARGO_MANIFEST_DIR"));
    if let Ok(versions) = fs::read(plait.join("Cargo.lock")) {
        fs::write(&lock_file, versions).expect("the output folder is writable");
    }
    let first_failure = match ask_cargo(&manifest, &plait) {
        Ok(root) => return Ok(root),
        Err(failure) => failure,
    };

    // Plait is a dependency of another workspace, which has the output folder below it. With no lock file, Cargo
    // chooses among the crates that it has.
    let _ = fs::remove_file(&lock_file);
    ask_cargo(&manifest, package).map_err(|failure| format!("{first_failure}\n{failure}"))
}

/// Writes a package that depends on `lua-src` alone, and returns the path of its manifest.
fn write_package(folder: &Path) -> PathBuf {
    // The empty `workspace` keeps it out of any workspace that the output folder lies in.
    let text = format!(
        r#"
        package = {{ name = "plait-lua-query", edition = "2024" }}
        lib = {{ path = "never-built.rs" }}
        dependencies = {{ lua-src = "={CRATE_VERSION}" }}
        workspace = {{}}
        "#
    );
    let manifest = folder.join("Cargo.toml");
    fs::create_dir_all(folder).expect("the output folder is writable");
    fs::write(&manifest, text).expect("the output folder is writable");
    manifest
}

/// The folder of `lua-src`, as Cargo sees it from `working_folder`.
fn ask_cargo(manifest: &Path, working_folder: &Path) -> Result<PathBuf, String> {
    let cargo = env::var_os("CARGO").ok_or("CARGO is not set")?;
    // In a cross build too, a build dependency is fetched for the host.
    let host = env::var("HOST").expect("Cargo sets HOST");
    let output = Command::new(cargo)
        .args(["metadata", "--format-version=1", "--offline", "--filter-platform", &host, "--manifest-path"])
        .arg(manifest)
        .current_dir(working_folder)
        .output()
        .map_err(|error| format!("cannot run cargo metadata: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }

    let metadata: serde_json::Value =
        serde_json::from_slice(&output.stdout).map_err(|error| format!("cargo metadata: {error}"))?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let lua_src = packages.find(|package| package["name"] == "lua-src");
    let root = lua_src.and_then(|package| Path::new(package["manifest_path"].as_str()?).parent());
    Ok(root.ok_or("cargo metadata does not list lua-src")?.to_owned())
}

/// Reads the files in a folder that have one of these extensions. Lines end in LF, however they were checked out.
pub fn read_folder(folder: &Path, extensions: &[&str]) -> FileTexts {
    let entries =
        fs::read_dir(folder).unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()));

    let mut files = FileTexts::new();
    for entry in entries.flatten() {
        let path = entry.path();
        if extensions.iter().any(|wanted| path.extension().is_some_and(|extension| extension == *wanted)) {
            let text = fs::read_to_string(&path).expect("source files are readable");
            files.insert(entry.file_name().to_string_lossy().into_owned(), text.replace("\r\n", "\n"));
        }
    }
    files
}
