//! Programs that state their own results: `=> text` is the next line of output, and `!! text` marks the line of
//! an error that says so.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use plait::languages::PROVIDERS;
use plait::runtime::{Budget, Error, Limits, Runtime, Status};
use plait::snake::driver::{Input, compile, compile_to_assembly, encode};

use crate::bytecode::VERSION_1;
use crate::scripts;

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub output: Vec<String>,
    pub error: Option<Error>,
}

/// Attaches a script and runs frames until its tasks have ended, or for `frames` at most.
pub fn run(file: &str, bytes: &[u8], frames: usize, call_ms: u64) -> Outcome {
    let runtime = Runtime::new(&PROVIDERS).unwrap();
    let outcome = Rc::new(RefCell::new(Outcome::default()));
    let (printed, failed) = (outcome.clone(), outcome.clone());
    runtime.set_limits(|limits| *limits = Limits { call_ms, memory_bytes: 32 << 20, ..*limits });
    runtime.set_log_handler(Some(Rc::new(move |_, line| printed.borrow_mut().output.push(line.to_owned()))));
    runtime.set_error_handler(Some(Rc::new(move |error| failed.borrow_mut().error = Some(error.clone()))));
    let ran = runtime.load_source(file, bytes, true).and_then(|source| {
        runtime.attach(1, runtime.scripts_in(source)[0].id)?;
        for _ in 0..frames {
            runtime.update(1.0, Budget::Time(Duration::from_millis(1)))?;
            if runtime.list_tasks().is_empty() {
                break;
            }
        }
        Ok(())
    });
    runtime.close();
    let Outcome { output, error } = outcome.take();
    let error = ran.err().or(error);
    assert!(error.as_ref().is_none_or(|error| error.status != Status::Internal), "{error:?}");
    Outcome { output, error }
}

fn run_to_end(file: &str, bytes: &[u8]) -> Outcome {
    run(file, bytes, 100_000, 0)
}

/// Runs a program as it is, and checks that its assembly and its bytecode do the same, down to an error's column.
pub fn run_three_ways(name: &str, text: &str) -> Outcome {
    let (outcome, inputs) = (run_to_end(name, text.as_bytes()), [Input::text(name, text)]);
    if let Ok(program) = compile(&inputs, None) {
        let stem = name.rsplit_once('.').unwrap().0;
        let assembly = compile_to_assembly(&inputs, None).unwrap();
        assert_eq!(run_to_end(&format!("{stem}.sasm"), assembly.as_bytes()), outcome, "{text}");
        assert_eq!(run_to_end(&format!("{stem}.sbc"), &encode(&program)), outcome, "{text}");
    }
    outcome
}

fn check(name: &str, text: &str, outcome: Outcome) {
    let output: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(" => ")?.1)).collect();
    assert_eq!(outcome.output, output, "{name}: {:?}", outcome.error);
    match (
        text.lines().zip(1..).find_map(|(text, line)| Some((line, text.split_once(" !! ")?.1))),
        outcome.error,
    ) {
        (None, None) => {}
        (Some((line, part)), Some(error)) => {
            assert_eq!((error.file.as_str(), error.line), (name, line), "{error}");
            assert!(error.message.to_lowercase().contains(part), "{error} lacks {part:?}");
        }
        (expected, found) => panic!("{name}: expected the error {expected:?}, found {found:?}"),
    }
}

#[test]
fn conformance() {
    scripts("conformance").iter().for_each(|(name, text)| check(name, text, run_three_ways(name, text)));
}

#[test]
fn programs() {
    scripts("programs").iter().for_each(|(name, text)| check(name, text, run_three_ways(name, text)));
}

#[test]
fn a_version_1_file_still_runs() {
    check("version1.snk", include_str!("fixtures/version1.snk"), run_to_end("version1.sbc", VERSION_1));
}
