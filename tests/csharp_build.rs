//! ScriptCore and the weaver must build on a machine that has the .NET SDK and no Mono.
#![cfg(feature = "csharp")]

#[path = "../build/csharp/mod.rs"]
#[expect(dead_code, reason = "the rest is for the build script")]
mod build;

use build::CSharpCompiler;

#[test]
fn roslyn_compiles_what_mcs_does() {
    let out = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("csharp_build");
    std::fs::create_dir_all(&out).unwrap();
    let cecil = CSharpCompiler::mcs().and_then(|mcs| mcs.cecil()).expect("the tests need mono-devel");
    let roslyn = CSharpCompiler::roslyn().expect("the tests need the .NET SDK");
    // A compile that fails or warns panics.
    build::build_core(&roslyn, &out);
    build::build_weaver(&roslyn, &out, &cecil, None);
    assert!(std::fs::read(out.join("Plait.Weaver.dll")).unwrap().starts_with(b"MZ"));
}
