//! Programs that state their own results: `=> text` is the next line of output, and `!! text` marks the line of
//! an error that says so.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use plait::languages::PROVIDERS;
use plait::runtime::{Budget, Error, Runtime, Status};
use plait::snake::driver::{Input, compile, compile_to_assembly, encode};

use crate::bytecode::{VERSION_1, VERSION_2, VERSION_2_DECLARATIONS};
use crate::scripts;

const MEMORY_LIMIT_BYTES: usize = 32 << 20;

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub output: Vec<String>,
    pub error: Option<Error>,
}

/// Attaches a script and runs frames until its tasks have ended, or for `frames` at most.
pub fn run(file: &str, bytes: &[u8], frames: usize, call_ms: u64) -> Outcome {
    let runtime = Runtime::new(&PROVIDERS).unwrap();
    let outcome = Rc::new(RefCell::new(Outcome::default()));
    runtime.set_limits(|limits| {
        limits.call_ms = call_ms;
        limits.memory_bytes = MEMORY_LIMIT_BYTES;
    });

    let printed = outcome.clone();
    runtime.set_log_handler(Some(Rc::new(move |_, line| printed.borrow_mut().output.push(line.to_owned()))));
    let failed = outcome.clone();
    runtime.set_error_handler(Some(Rc::new(move |error| failed.borrow_mut().error = Some(error.clone()))));

    let ran = load_and_update(&runtime, file, bytes, frames);
    runtime.close();

    let Outcome { output, error } = outcome.take();
    let error = ran.err().or(error);
    assert!(error.as_ref().is_none_or(|error| error.status != Status::Internal), "{error:?}");
    Outcome { output, error }
}

fn load_and_update(runtime: &Runtime, file: &str, bytes: &[u8], frames: usize) -> Result<(), Error> {
    const ENTITY: u64 = 1;

    let source = runtime.load_source(file, bytes, true)?;
    runtime.attach(ENTITY, runtime.scripts_in(source)[0].id)?;
    for _ in 0..frames {
        runtime.update(1.0, Budget::Time(Duration::from_millis(1)))?;
        if runtime.list_tasks().is_empty() {
            break;
        }
    }
    Ok(())
}

fn run_to_end(file: &str, bytes: &[u8]) -> Outcome {
    const ENOUGH_FRAMES: usize = 100_000;
    const NO_TIME_LIMIT: u64 = 0;
    run(file, bytes, ENOUGH_FRAMES, NO_TIME_LIMIT)
}

/// Runs a program as it is, and checks that its assembly and its bytecode do the same, down to an error's column.
pub fn run_three_ways(name: &str, text: &str) -> Outcome {
    let outcome = run_to_end(name, text.as_bytes());
    let inputs = [Input::text(name, text)];
    if let Ok(program) = compile(&inputs, None) {
        let stem = name.rsplit_once('.').unwrap().0;
        let assembly = compile_to_assembly(&inputs, None).unwrap();
        assert_eq!(run_to_end(&format!("{stem}.sasm"), assembly.as_bytes()), outcome, "{text}");
        assert_eq!(run_to_end(&format!("{stem}.sbc"), &encode(&program)), outcome, "{text}");
    }
    outcome
}

/// An arrow counts only at the start of a comment, since it also makes a closure.
fn stated_output(line: &str) -> Option<&str> {
    ["// => ", "; => ", "； => "].iter().find_map(|mark| Some(line.split_once(mark)?.1))
}

fn check(name: &str, text: &str, outcome: Outcome) {
    let output: Vec<_> = text.lines().filter_map(stated_output).collect();
    assert_eq!(outcome.output, output, "{name}: {:?}", outcome.error);

    let expected_error =
        text.lines().zip(1..).find_map(|(text, line)| Some((line, text.split_once(" !! ")?.1)));
    match (expected_error, outcome.error) {
        (None, None) => {}
        (Some((line, part)), Some(error)) => {
            assert_eq!((error.file.as_str(), error.line), (name, line), "{error}");
            assert!(error.message.to_lowercase().contains(part), "{error} lacks {part:?}");
        }
        (expected, found) => panic!("{name}: expected the error {expected:?}, found {found:?}"),
    }
}

fn check_folder(folder: &str) {
    for (name, text) in scripts(folder) {
        check(&name, &text, run_three_ways(&name, &text));
    }
}

#[test]
fn conformance() {
    check_folder("conformance");
}

#[test]
fn programs() {
    check_folder("programs");
}

#[test]
fn a_version_1_file_still_runs() {
    check("version1.snk", include_str!("fixtures/version1.snk"), run_to_end("version1.sbc", VERSION_1));
}

#[test]
fn a_version_2_file_still_runs() {
    check("version2.snk", include_str!("fixtures/version2.snk"), run_to_end("version2.sbc", VERSION_2));
    let source = include_str!("fixtures/version2_declarations.snk");
    check("version2_declarations.snk", source, run_to_end("declarations.sbc", VERSION_2_DECLARATIONS));
}
