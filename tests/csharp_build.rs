//! ScriptCore and the weaver must build on a machine that has the .NET SDK and no Mono.
#![cfg(feature = "csharp")]

#[path = "../build/csharp.rs"]
#[expect(dead_code, reason = "the rest is for the build script")]
mod build;

use build::Compiler;

#[test]
fn roslyn_compiles_what_mcs_does() {
    let out = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("csharp_build");
    std::fs::create_dir_all(&out).unwrap();
    let cecil = Compiler::mcs().and_then(|mcs| mcs.cecil()).expect("the tests need mono-devel");
    let roslyn = Compiler::roslyn().expect("the tests need the .NET SDK");
    // A compile that fails or warns panics.
    roslyn.build_core(&out);
    roslyn.build_weaver(&out, &cecil, None);
    assert!(std::fs::read(out.join("Plait.Weaver.dll")).unwrap().starts_with(b"MZ"));
}
