//! Builds the forwarder: the small shared library through which C modules reach the bundled Lua.
//!
//! A C module is compiled against stock Lua, so it leaves `lua_gettop` and the rest for the dynamic loader to find.
//! The bundled Lua exports no such names, since they would clash with those of an engine that has its own Lua. The
//! forwarder has the names and no code for them. Each is a GNU indirect function: when the loader binds a module's
//! call, it runs a resolver, which gives it an entry of the array `plait_lua_targets`. From then on the module calls
//! the bundled Lua directly.
//!
//! The library's bytes are compiled into Plait, so that a game has no further file to ship. At run time
//! `c_modules.c` loads them and fills the array in, and only if a script opens a C module.

use std::path::Path;
use std::{env, fs};

/// A module that makes a state of its own, or replaces the allocator, would lose the binding's pointer in it.
const WITHHELD: [&str; 3] = ["lua_newstate", "luaL_newstate", "lua_setallocf"];

/// The text of `forwarder.h`: the library's bytes, and the functions that it forwards to, in the order of its
/// array. It is empty where there can be no forwarder, and C modules are then refused.
pub fn header(compiler: &cc::Tool, out: &Path, api: &[&str]) -> String {
    let has_indirect_functions = env::var("TARGET").is_ok_and(|target| target.contains("linux-gnu"));
    if !has_indirect_functions {
        return String::new();
    }

    let names: Vec<_> = api.iter().copied().filter(|name| !WITHHELD.contains(name)).collect();
    let Some(library) = compile(compiler, out, &library_source(&names)) else {
        println!("cargo:warning=this toolchain cannot build the forwarder, so Lua's C modules will not load");
        return String::new();
    };

    let bytes: Vec<_> = library.iter().map(u8::to_string).collect();
    let targets: Vec<_> = names.iter().map(|name| format!("(void (*)(void)){name}")).collect();
    format!(
        "#define PLAIT_HAS_FORWARDER\n\
         static const unsigned char forwarder[] = {{{}}};\n\
         static void (*const forwarded[])(void) = {{{}}};\n",
        bytes.join(","),
        targets.join(",\n")
    )
}

fn library_source(names: &[&str]) -> String {
    let mut source =
        format!("typedef void (*Function)(void);\nFunction plait_lua_targets[{}];\n", names.len());
    for (index, name) in names.iter().enumerate() {
        source += &format!("static Function find_{name}(void) {{ return plait_lua_targets[{index}]; }}\n");
        source += &format!("void {name}(void) __attribute__((ifunc(\"find_{name}\")));\n");
    }
    source
}

/// The bytes of the shared library, if this toolchain can build it.
fn compile(compiler: &cc::Tool, out: &Path, source: &str) -> Option<Vec<u8>> {
    // `-Bsymbolic` makes the resolvers read this library's own array, whatever else has been loaded.
    const FLAGS: [&str; 7] =
        ["-shared", "-fPIC", "-fvisibility=default", "-O0", "-nostdlib", "-s", "-Wl,-Bsymbolic"];
    let input = out.join("forwarder.c");
    let output = out.join("forwarder.so");
    fs::write(&input, source).expect("the output folder is writable");

    let status = compiler.to_command().args(FLAGS).arg("-o").arg(&output).arg(input).status().ok()?;
    if !status.success() {
        return None;
    }
    Some(fs::read(output).expect("it was just built"))
}
