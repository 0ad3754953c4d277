//! Compiles Lua, and the C side of Plait's binding (`src/lua/native`).
//!
//! The bundled Lua is the source that Cargo fetches with `lua-src`, patched in the output folder and
//! compiled as one unit with the binding. With the `lua-external` feature only the binding is compiled.

#[path = "lua/forwarder.rs"]
mod forwarder;
#[path = "lua/patches.rs"]
mod patches;
#[path = "lua/source.rs"]
mod source;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

const NATIVE: &str = "src/lua/native";
const LIBRARY: &str = "plait_lua";

pub fn build() {
    println!("cargo:rerun-if-changed={NATIVE}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("lua");
    fs::create_dir_all(&out).expect("the output folder is writable");

    let mut inputs = DefaultHasher::new();
    source::read_folder(Path::new(NATIVE)).hash(&mut inputs);
    let mut compiler = cc::Build::new();
    compiler
        .out_dir(&out)
        .cargo_metadata(false)
        // Scripts should not crawl in an engine's debug build.
        .opt_level(2)
        .warnings_into_errors(option("PLAIT_WERROR").is_some())
        .flag_if_supported("-fvisibility=hidden")
        .flag_if_supported("-fno-math-errno")
        .include(NATIVE);

    let external = env::var_os("CARGO_FEATURE_LUA_EXTERNAL").is_some();
    if external {
        let headers = option("PLAIT_LUA_INCLUDE_DIR").unwrap_or_else(source::locate);
        compiler.include(headers).file(Path::new(NATIVE).join("binding.c"));
    } else {
        write_patched_source(&compiler.get_compiler(), &out, &mut inputs);
        if option("PLAIT_LUA_ASSERTS").is_some() {
            compiler.define("LUAI_ASSERT", None).debug(true);
        }
        compiler.include(&out).file(Path::new(NATIVE).join("bundled.c"));
    }

    // This script also runs again for reasons that have nothing to do with Lua.
    format!("{:?}", compiler.get_compiler().to_command()).hash(&mut inputs);
    let (stamp, digest) = (out.join("inputs"), inputs.finish().to_string());
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&digest) {
        let _ = fs::remove_file(&stamp);
        compiler.compile(LIBRARY);
        fs::write(stamp, digest).expect("the output folder is writable");
    }
    println!("cargo:rustc-link-search=native={}", out.display());
    println!("cargo:rustc-link-lib=static={LIBRARY}");
    if external && let Some(library) = option("PLAIT_LUA_LIBRARY") {
        println!("cargo:rustc-link-arg={}", library.display());
    }
}

/// A build option from the environment; an empty one is not set.
fn option(name: &str) -> Option<PathBuf> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn write_patched_source(compiler: &cc::Tool, out: &Path, inputs: &mut DefaultHasher) {
    let mut files = source::read_folder(&source::locate());
    for patch in patches::ALL.iter().copied().flatten() {
        let text = files.get_mut(patch.file).expect("a patch names a file of Lua");
        let found = text.matches(patch.find).count();
        assert!(found == 1, "{} has {found} places, not one, that read: {}", patch.file, patch.find);
        *text = text.replace(patch.find, &patch.replace.replace("$0", patch.find));
    }
    let api: Vec<_> = ["lua.h", "lauxlib.h", "lualib.h"]
        .iter()
        .flat_map(|header| exported_names(&files[*header]))
        .collect();
    let renames =
        api.iter().chain(&["lua_ident"]).map(|name| format!("#define {name} plait_{name}\n")).collect();
    let forwarder = forwarder::header(compiler, out, &api);
    files.extend([("renames.h".into(), renames), ("forwarder.h".into(), forwarder)]);
    files.hash(inputs);
    for (name, text) in files {
        fs::write(out.join(name), text).expect("the output folder is writable");
    }
}

/// The functions that a header of Lua declares. They get a prefix, so that an engine's own Lua can be
/// linked beside even the static library.
fn exported_names(header: &str) -> impl Iterator<Item = &str> {
    header
        .lines()
        .filter(|line| ["LUA_API", "LUALIB_API", "LUAMOD_API"].iter().any(|mark| line.starts_with(mark)))
        .filter_map(|line| {
            line.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| {
                let is_type =
                    word.strip_prefix("lua_").is_some_and(|rest| rest.starts_with(char::is_uppercase));
                word.starts_with("lua") && !is_type
            })
        })
}
