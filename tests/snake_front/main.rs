//! Snake's front end: source and assembly in; bytecode, assembly or errors out.

#![cfg(feature = "snake")]

mod assembly;
mod bytecode;
mod errors;
mod limits;
mod model;
mod properties;
mod running;

use std::path::{Path, PathBuf};

use plait::snake::bytecode::{Program, decode};
use plait::snake::driver::{Api, Input, compile, compile_to_assembly, disassemble, encode};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snake_front").join(name)
}

/// The name and text of each file in a folder of scripts.
fn scripts(name: &str) -> Vec<(String, String)> {
    let mut paths: Vec<_> = folder(name).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let read = |path: &PathBuf| {
        (path.file_name().unwrap().to_str().unwrap().into(), std::fs::read_to_string(path).unwrap())
    };
    paths.iter().map(read).collect()
}

fn engine() -> Api {
    let mut api = Api::default();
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
    let (inputs, api) = (inputs(files), engine());
    let program = compile(&inputs, Some(&api)).unwrap_or_else(|errors| panic!("{errors:#?}"));
    let bytes = encode(&program);
    assert_eq!(decode(&bytes).as_ref(), Ok(&program));
    for assembly in [compile_to_assembly(&inputs, Some(&api)).unwrap(), disassemble(&program)] {
        for api in [Some(&api), None] {
            let again = compile(&[Input::text("again.sasm", &assembly)], api);
            assert!(
                again.as_ref().is_ok_and(|again| encode(again) == bytes),
                "{:?}\n{assembly}",
                again.err()
            );
        }
    }
    program
}

/// Each error as `file:line:column: message`.
fn errors_of(files: &[(&str, &str)]) -> Vec<String> {
    compile(&inputs(files), Some(&engine()))
        .err()
        .unwrap_or_default()
        .iter()
        .map(ToString::to_string)
        .collect()
}
