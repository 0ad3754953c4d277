//! The VM's own guards, which nothing outside can reach while the runtime keeps its promises.

use super::Snake;
use crate::runtime::{LanguageId, LanguageInfo, Packaging, Provider, Runtime, Status, Value, Values};
use crate::snake::{JitMode, SnakeOptions};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

static PROVIDERS: [Provider; 1] = [Provider {
    info: LanguageInfo {
        name: "Snake",
        text_extensions: &["snk"],
        binary_extensions: &[],
        packaging: Packaging::EachFile,
        name_separators: &['/'],
        project: None,
    },
    start: Some(super::start),
}];

fn runtime_with(source: &str) -> Runtime {
    let rt = Runtime::new(&PROVIDERS).unwrap();
    rt.set_options(|options: &mut SnakeOptions| options.jit = JitMode::Forced);
    rt.set_limits(|limits| limits.call_ms = 0);
    rt.load_source("S.snk", source.as_bytes(), false).unwrap();
    rt
}

fn snake_of(rt: &Runtime) -> Rc<Snake> {
    rt.language_as(LanguageId(0)).unwrap()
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
    let script = snake_of(&rt).script(rt.find_script("S").unwrap()).unwrap();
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
    snake_of(&rt).vm.services.with_random(|_| {
        for turns in [1, i64::MAX] {
            assert!(catch_unwind(AssertUnwindSafe(|| run(&rt, turns))).is_err());
        }
    });
    assert_eq!(run(&rt, 100), 100);
}
