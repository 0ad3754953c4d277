//! Builds what Cargo cannot: Lua from C and ScriptCore from C#.

#[cfg(feature = "csharp")]
mod csharp;
#[cfg(feature = "lua")]
mod lua;

fn main() {
    println!("cargo:rerun-if-changed=build");
    #[cfg(feature = "csharp")]
    csharp::build();
    #[cfg(feature = "lua")]
    lua::build();
}
