//! Builds the small shared library through which C modules reach the bundled Lua: see
//! `src/lua/native/c_modules.c`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

/// A module that makes a state of its own, or replaces the allocator, would lose the binding's pointer in it.
const WITHHELD: [&str; 3] = ["lua_newstate", "luaL_newstate", "lua_setallocf"];

/// C that defines the library's bytes, and the functions that it forwards to, in its order.
pub fn header(compiler: &cc::Tool, out: &Path, api: &[&str]) -> String {
    // It needs the GNU linker's indirect functions.
    if !std::env::var("TARGET").is_ok_and(|target| target.contains("linux-gnu")) {
        return String::new();
    }
    let api: Vec<_> = api.iter().copied().filter(|name| !WITHHELD.contains(name)).collect();
    let mut source = format!("typedef void (*Function)(void);\nFunction plait_lua_targets[{}];\n", api.len());
    for (index, name) in api.iter().enumerate() {
        let _ =
            writeln!(source, "static Function find_{name}(void) {{ return plait_lua_targets[{index}]; }}");
        let _ = writeln!(source, "void {name}(void) __attribute__((ifunc(\"find_{name}\")));");
    }
    let (input, output) = (out.join("forwarder.c"), out.join("forwarder.so"));
    fs::write(&input, source).expect("the output folder is writable");
    let flags =
        ["-shared", "-fPIC", "-fvisibility=default", "-O0", "-nostdlib", "-s", "-Wl,-Bsymbolic", "-o"];
    let status = compiler.to_command().args(flags).arg(&output).arg(input).status();
    if !status.is_ok_and(|status| status.success()) {
        println!("cargo:warning=this toolchain cannot build the forwarder, so Lua's C modules will not load");
        return String::new();
    }

    let bytes: Vec<_> = fs::read(output).expect("it was just built").iter().map(u8::to_string).collect();
    let targets: Vec<_> = api.iter().map(|name| format!("(void (*)(void)){name}")).collect();
    format!(
        "#define PLAIT_HAS_FORWARDER\nstatic const unsigned char forwarder[] = {{{}}};\n\
         static void (*const forwarded[])(void) = {{{}}};\n",
        bytes.join(","),
        targets.join(",\n")
    )
}
