//! What nothing outside can reach: the VM's own guards, and its tables for a debugger.

use super::Snake;
use crate::runtime::{
    Budget, Debuggee, FrameRef, LanguageId, LanguageInfo, LanguageToken, LanguageTools, Packaging, Provider,
    Runtime, Status, Value, Values, Variable,
};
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
        has_modules: false,
        project: None,
        snapshots: crate::runtime::SnapshotMethod::KeepObjects,
    },
    start: Some(super::start),
}];

fn runtime_with(source: &str) -> Runtime {
    let rt = Runtime::new(&PROVIDERS).unwrap();
    rt.set_options(|options: &mut SnakeOptions| options.jit = JitMode::Forced);
    rt.set_limits(|limits| limits.call_ms = 0);
    rt.set_step_fuel(0);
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

/// Each frame of the only task, innermost first, with its locals.
fn frames_of_task(rt: &Runtime) -> Vec<String> {
    let snake = snake_of(rt);
    let task = snake.vm.tasks.borrow().iter().next().unwrap().0 as LanguageToken;
    let mut lines = Vec::new();
    for (index, frame) in snake.waiting_frames(task, usize::MAX).into_iter().enumerate() {
        let locals = snake.scopes(FrameRef { task: Some(task), index })[0].handle;
        let mut line = frame.function;
        for Variable { name, value, .. } in snake.named_parts(locals, usize::MAX).unwrap() {
            line += &format!(", {name} = {value}");
        }
        lines.push(line);
    }
    lines
}

#[test]
fn the_variables_of_a_paused_task_have_their_names() {
    let rt = runtime_with(
        "func nap(turn) { wait(); return turn; }
         func Run(n) {
             var unused = 7, sum = n * 100;
             for (var i = 0; i < 2; i++) sum += i;
             for (var j = 0; j < n; j++) sum += nap(j);
             var later = sum;
             return later;
         }",
    );
    rt.start_task(rt.function_named("S.Run").unwrap(), &[Value::Int(20)], 0).unwrap();
    let mut sum = 2001;
    for turn in 0..20 {
        rt.update(1.0, Budget::Fuel(1000)).unwrap();
        let caller = format!("Run, n = 20, unused = 7, sum = {sum}, j = {turn}");
        assert_eq!(frames_of_task(&rt), [format!("nap, turn = {turn}"), caller]);
        sum += turn;
    }
}

#[test]
fn a_task_that_is_preempted_in_a_compiled_loop_has_its_variables_too() {
    let rt = runtime_with("func Run(n) { for (var i = 0; true; i++) n += 2; }");
    rt.start_task(rt.function_named("S.Run").unwrap(), &[Value::Int(0)], 0).unwrap();
    for frame in 1..=5 {
        // Each turn costs one unit, and the task pauses once it has spent more than its budget.
        rt.update(1.0, Budget::Fuel(99)).unwrap();
        assert_eq!(frames_of_task(&rt), [format!("Run, n = {}, i = {}", 200 * frame, 100 * frame)]);
    }
}
