//! Feeds one of Snake's three parsers, chosen by `PLAIT_FUZZ_PARSER`. `fuzz/run` builds and starts it.

#![no_main]

use std::sync::LazyLock;

use plait::snake::bytecode::{HEADER_BYTES, Program, decode, seal};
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
    // The length picks the dialect, so that the fuzzer tries both.
    let inputs = [Input::text(names[data.len() % names.len()], &text)];

    match compile(&inputs, None) {
        Err(errors) => {
            let all_have_places = errors.iter().all(|error| error.underline.line > 0);
            assert!(!errors.is_empty() && all_have_places, "{errors:?}");
        }
        Ok(mut program) => {
            // Assembly and bytecode keep the names of locals, but not their scopes.
            for function in &mut program.functions {
                function.debug_locals = function.debug_locals_from_names();
            }

            let assembly = compile_to_assembly(&inputs, None).unwrap();
            let assembled = compile(&[Input::text("again.sasm", &assembly)], None);
            assert_eq!(assembled.as_ref(), Ok(&program), "{assembly}");
            survives_encoding(&program);
        }
    }
}

/// Bytes are refused, or give a program that can be written, printed and linked. Errors are fine, and panics are not.
fn bytecode(data: &[u8]) {
    let _ = decode(data);

    // With the header put right, mutations get past the checksum.
    let version = if data.get(4) == Some(&2) { 2 } else { 1 };
    let file = seal(version, data.get(HEADER_BYTES..).unwrap_or_default());
    if let Ok(program) = decode(&file) {
        survives_encoding(&program);
        let _ = compile(&[Input::text("again.sasm", &disassemble(&program))], None);
        let _ = compile(
            &[Input::text("other.snk", "var a; func f() {}"), Input::bytecode("fuzz.sbc", &file)],
            None,
        );
    }
}

fn survives_encoding(program: &Program) {
    assert_eq!(decode(&encode(program)).as_ref(), Ok(program));
}
