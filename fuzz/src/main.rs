//! Feeds one of Snake's three parsers, chosen by `PLAIT_FUZZ_PARSER`. `fuzz/run` builds and starts it.

#![no_main]

use std::sync::LazyLock;

use plait::snake::bytecode::{Program, decode, seal};
use plait::snake::driver::{Input, compile, compile_to_assembly, disassemble, encode};

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PLAIT_FUZZ_PARSER").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|data: &[u8]| match PARSER.as_str() {
    "source" => text(["fuzz.snk", "fuzz.xss"], data),
    "assembly" => text(["fuzz.sasm", "fuzz.xasm"], data),
    "bytecode" => bytecode(data),
    other => panic!("PLAIT_FUZZ_PARSER is {other:?}, not source, assembly or bytecode"),
});

/// Text gets errors that have a place, or compiles to the same program by way of assembly and of bytecode.
fn text(names: [&str; 2], data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let inputs = [Input::text(names[data.len() % 2], &text)];
    match compile(&inputs, None) {
        Err(errors) => {
            assert!(!errors.is_empty() && errors.iter().all(|error| error.position.line > 0), "{errors:?}")
        }
        Ok(program) => {
            let assembly = compile_to_assembly(&inputs, None).unwrap();
            assert_eq!(
                compile(&[Input::text("again.sasm", &assembly)], None).as_ref(),
                Ok(&program),
                "{assembly}"
            );
            survives_encoding(&program);
        }
    }
}

/// The header is put right first, so that mutations get past the checksum.
fn bytecode(data: &[u8]) {
    let _ = decode(data);
    if let Ok(program) = decode(&seal(data.get(16..).unwrap_or_default())) {
        survives_encoding(&program);
        let _ = compile(&[Input::text("again.sasm", &disassemble(&program))], None);
    }
}

fn survives_encoding(program: &Program) {
    assert_eq!(decode(&encode(program)).as_ref(), Ok(program));
}
