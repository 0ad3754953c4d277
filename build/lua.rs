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

use source::FileTexts;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The folders of the C side, and that of `plait.h`, which it includes.
const C_FOLDERS: [&str; 3] = ["src/lua/native", "src/lua/native/bundled", "include"];
const C_EXTENSIONS: &[&str] = &["c", "h"];
const LIBRARY: &str = "plait_lua";

pub fn build() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("lua");
    fs::create_dir_all(&out).expect("the output folder is writable");

    let mut compiler = new_compiler(&out);
    let mut inputs = DefaultHasher::new();
    for folder in C_FOLDERS {
        println!("cargo:rerun-if-changed={folder}");
        source::read_folder(Path::new(folder), C_EXTENSIONS).hash(&mut inputs);
        compiler.include(folder);
    }

    let is_external = env::var_os("CARGO_FEATURE_LUA_EXTERNAL").is_some();
    if is_external {
        let headers = option("PLAIT_LUA_INCLUDE_DIR").unwrap_or_else(|| source::locate(&out));
        compiler.include(headers).file("src/lua/native/binding.c");
    } else {
        let files = bundled_source(&compiler.get_compiler(), &out);
        files.hash(&mut inputs);
        for (name, text) in files {
            fs::write(out.join(name), text).expect("the output folder is writable");
        }
        if option("PLAIT_LUA_ASSERTS").is_some() {
            compiler.define("LUAI_ASSERT", None).debug(true);
        }
        compiler.include(&out).file("src/lua/native/bundled/bundled.c");
    }
    compile_if_changed(&compiler, &out, inputs);

    println!("cargo:rustc-link-search=native={}", out.display());
    println!("cargo:rustc-link-lib=static={LIBRARY}");
    if is_external && let Some(library) = option("PLAIT_LUA_LIBRARY") {
        println!("cargo:rustc-link-arg={}", library.display());
    }
}

fn new_compiler(out: &Path) -> cc::Build {
    let mut compiler = cc::Build::new();
    compiler
        .out_dir(out)
        .cargo_metadata(false)
        // Scripts should not crawl in an engine's debug build.
        .opt_level(2)
        .warnings_into_errors(option("PLAIT_WERROR").is_some())
        .flag_if_supported("-fvisibility=hidden")
        .flag_if_supported("-fno-math-errno")
        // A fused multiply-add rounds once, and only some processors have one.
        .flag_if_supported("-ffp-contract=off")
        // With these two passes, GCC shares code between the interpreter's opcodes and adds jumps and spills.
        .flag_if_supported("-fno-gcse")
        .flag_if_supported("-fno-crossjumping");
    compiler
}

/// The build script also runs again for reasons that have nothing to do with Lua, which takes long to compile.
fn compile_if_changed(compiler: &cc::Build, out: &Path, mut inputs: DefaultHasher) {
    format!("{:?}", compiler.get_compiler().to_command()).hash(&mut inputs);
    let digest = inputs.finish().to_string();
    let stamp = out.join("inputs");
    if fs::read_to_string(&stamp).is_ok_and(|last_digest| last_digest == digest) {
        return;
    }

    // A compile that fails halfway must not leave the old stamp beside a damaged library.
    let _ = fs::remove_file(&stamp);
    compiler.compile(LIBRARY);
    fs::write(stamp, digest).expect("the output folder is writable");
}

/// A build option from the environment; an empty one is not set.
fn option(name: &str) -> Option<PathBuf> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Lua's files with the patches applied, and the two headers that are generated from them.
fn bundled_source(compiler: &cc::Tool, out: &Path) -> FileTexts {
    let mut files = source::read_folder(&source::locate(out), C_EXTENSIONS);
    patches::apply_all(&mut files);

    let api = api_functions(&files);
    let renames = renames_header(&api);
    let forwarder = forwarder::header(compiler, out, &api);
    files.insert("renames.h".into(), renames);
    files.insert("forwarder.h".into(), forwarder);
    files
}

/// Gives each of Lua's symbols a prefix, so that an engine's own Lua can be linked beside even the static library.
fn renames_header(api: &[&str]) -> String {
    let symbols = api.iter().chain(&["lua_ident"]);
    symbols.map(|name| format!("#define {name} plait_{name}\n")).collect()
}

/// The names of the functions that Lua's public headers declare.
fn api_functions(lua: &FileTexts) -> Vec<&str> {
    const HEADERS: [&str; 3] = ["lua.h", "lauxlib.h", "lualib.h"];
    const EXPORT_MARKS: [&str; 3] = ["LUA_API", "LUALIB_API", "LUAMOD_API"];
    HEADERS
        .iter()
        .flat_map(|header| lua[*header].lines())
        .filter(|line| EXPORT_MARKS.iter().any(|mark| line.starts_with(mark)))
        .filter_map(declared_function)
        .collect()
}

/// The first word that starts with `lua` and is not a type, as `lua_State` is.
fn declared_function(declaration: &str) -> Option<&str> {
    let is_type =
        |word: &str| word.strip_prefix("lua_").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let mut words = declaration.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|word| word.starts_with("lua") && !is_type(word))
}
