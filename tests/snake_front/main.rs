//! Snake's front end: source and assembly in; bytecode, assembly or errors out.

#![cfg(feature = "snake")]

mod assembly;
mod bytecode;
mod debug_locals;
mod declaration_errors;
mod errors;
mod evident_types;
mod formatter;
mod hints;
mod library;
mod limits;
mod linking;
mod marked;
mod missing_keys;
mod model;
mod properties;
mod resolver;
mod running;
mod spans;
mod tree;
mod tree_properties;
mod warnings;

use std::path::{Path, PathBuf};

use plait::snake::bytecode::{Program, decode};
use plait::snake::driver::{EngineNames, Input, compile, compile_to_assembly, disassemble, encode};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snake_front").join(name)
}

/// The name and text of each file in a folder of scripts.
fn scripts(name: &str) -> Vec<(String, String)> {
    let mut paths: Vec<_> = folder(name).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());

    let mut scripts = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        scripts.push((name, std::fs::read_to_string(&path).unwrap()));
    }
    scripts
}

fn all_scripts() -> Vec<(String, String)> {
    [scripts("conformance"), scripts("programs")].concat()
}

/// The declarations that every test compiles against.
fn engine() -> EngineNames {
    let mut api = EngineNames::default();
    api.add_function("Game.Add", 2, Some(2), "Game.Add(int a, int b) -> int");
    api.add_function("Game.Average", 0, None, "Game.Average(float... values) -> float");
    api.add_function("Spawn", 1, Some(2), "Spawn(string kind, int count = 1)");
    api.add_constant("Key.Space");
    api.add_constant("Gravity");
    api
}

fn inputs<'a>(files: &[(&'a str, &'a str)]) -> Vec<Input<'a>> {
    files.iter().map(|&(name, text)| Input::text(name, text)).collect()
}

/// Compiles files, and checks that their assembly, their bytecode and its disassembly are all the same program.
fn build(files: &[(&str, &str)]) -> Program {
    let inputs = inputs(files);
    let api = engine();
    let program = compile(&inputs, Some(&api)).unwrap_or_else(|errors| panic!("{errors:#?}"));

    let bytes = encode(&program);
    assert_eq!(decode(&bytes), Ok(without_scopes(program.clone())));

    for assembly in [compile_to_assembly(&inputs, Some(&api)).unwrap(), disassemble(&program)] {
        for api in [Some(&api), None] {
            let again = compile(&[Input::text("again.sasm", &assembly)], api);
            let is_same = again.as_ref().is_ok_and(|again| encode(again) == bytes);
            assert!(is_same, "{:?}\n{assembly}", again.err());
        }
    }
    program
}

/// The program as it comes back from assembly or bytecode, which keep the names of locals but not their scopes.
fn without_scopes(mut program: Program) -> Program {
    for function in &mut program.functions {
        function.debug_locals = function.debug_locals_from_names();
    }
    program
}

/// Each error as `file:line:column: message`.
fn errors_of(files: &[(&str, &str)]) -> Vec<String> {
    let errors = compile(&inputs(files), Some(&engine())).err().unwrap_or_default();
    errors.iter().map(ToString::to_string).collect()
}
