//! Builds what Cargo cannot: Lua from C and ScriptCore from C#.

#[cfg(feature = "csharp")]
mod csharp;
#[cfg(feature = "lua")]
mod lua;

fn main() {
    println!("cargo:rerun-if-changed=build");
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        // Mono and .NET keep pointers into the library for the life of the process, so dlclose must leave it mapped.
        println!("cargo:rustc-cdylib-link-arg=-Wl,-soname,libplait.so,-z,nodelete");
    }
    #[cfg(feature = "csharp")]
    csharp::build();
    #[cfg(feature = "lua")]
    lua::build();
}
