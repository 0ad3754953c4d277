//! The VM's own guards, which nothing outside can reach while the runtime keeps its promises.

use super::Snake;
use crate::runtime::{Jit, Provider, Runtime, Status, Value, Values};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;

const ABSENT: Provider =
    Provider { name: "", text_extensions: &[], binary_extensions: &[], one_unit: false, start: None };
static PROVIDERS: [Provider; 3] = [
    ABSENT,
    ABSENT,
    Provider { name: "Snake", text_extensions: &["snk"], start: Some(super::start), ..ABSENT },
];

fn runtime_with(source: &str) -> Pin<Box<Runtime>> {
    let rt = Runtime::new(&PROVIDERS).unwrap();
    rt.configure(|options| (options.jit, options.call_ms) = (Jit::Forced, 0));
    rt.load_source("S.snk", source.as_bytes(), false).unwrap();
    rt
}

fn run(rt: &Runtime, argument: i64) -> i64 {
    let mut results = Values::default();
    rt.invoke(rt.function_named("S.Run").unwrap(), &[Value::Int(argument)], &mut results).unwrap();
    let Value::Int(result) = results.first() else { panic!("the result is no int") };
    result
}

#[test]
fn running_code_is_not_replaced() {
    let rt = runtime_with("func Run(n) { return 1; }");
    let script = rt.language_as::<Snake>().unwrap().script(rt.find_script("S").unwrap()).unwrap();
    let running = script.runs.enter();
    let refused = rt.load_source("S.snk", b"var more; func Run(n) { return 2; }", false);
    assert_eq!(refused.unwrap_err().status, Status::Busy);
    drop(running);
    assert_eq!(run(&rt, 0), 1);
}

#[test]
fn a_panic_in_a_helper_of_compiled_code_unwinds() {
    let rt = runtime_with(
        "func Run(n) { var sum = 0; for (var i = 0; i < n; i++) sum += random(1, 1); return sum; }",
    );
    for _ in 0..10 {
        assert_eq!(run(&rt, 100), 100);
    }
    // The helper behind `random` panics when it cannot borrow the generator. The long loop must end at a poll.
    let generator = rt.language_as::<Snake>().unwrap().vm.random.borrow();
    for turns in [1, i64::MAX] {
        assert!(catch_unwind(AssertUnwindSafe(|| run(&rt, turns))).is_err());
    }
    drop(generator);
    assert_eq!(run(&rt, 100), 100);
}
