//! The limits and the corners that random programs do not reach.

use crate::engine::Engine;
use crate::{on_every_tier, on_every_tier_to_a_limit};
use plait::snake::JitMode;
use std::sync::atomic::Ordering::Relaxed;

/// Calls `Run` with each argument, and gives the last line of the transcript.
fn last_of(file: &str, text: &str, arguments: &[i64]) -> String {
    let scene = |engine: &Engine| {
        engine.load_as(file, text);
        for &argument in arguments {
            engine.call("Run", argument);
        }
    };
    on_every_tier(text, scene).pop().unwrap()
}

#[test]
fn the_stack_overflows_at_the_same_call() {
    let text = "func inner(n) { return outer(n - 1) + 1; }
                func outer(n) { if (n == 0) return 0; return inner(n); }
                func Run(n) { return outer(n); }";
    let last = last_of("Test.snk", text, &[500, 500, 500, 50_000, -1]);
    assert!(last.contains("stack overflow") && last.contains("more calls"), "{last}");
}

#[test]
fn recursion_may_be_deeper_than_the_native_stack() {
    let text = "func Run(n) { if (n == 0) return 0; var kept = [n]; return Run(n - 1) + kept[0]; }";
    let small = std::thread::Builder::new().stack_size(256 << 10);
    let last =
        small.spawn(|| last_of("Test.snk", text, &[100, 100, 60_000, 60_000])).unwrap().join().unwrap();
    assert_eq!(last, "Int(1800030000)");
}

#[test]
fn an_endless_loop_times_out_on_its_own_line() {
    let text = "func Run(n) {
                    while (true) { n++; }
                }";
    let transcript = on_every_tier_to_a_limit(text, |engine| {
        engine.rt.set_limits(|limits| limits.call_ms = 50);
        engine.load(text);
        engine.call("Run", 0);
    });
    assert!(transcript[0].starts_with("Timeout at 2:"), "{transcript:?}");
}

#[test]
fn the_memory_limit_holds() {
    for growth in ["push(all, n)", "all = [all]", "all = {next: all}", "table[n++] = n", "text $= text"] {
        let text = format!(
            "func Run(n) {{ var all = [], table = {{}}, text = \"x\";\nwhile (true) {{ {growth}; }} }}"
        );
        let transcript = on_every_tier_to_a_limit(&text, |engine| {
            engine.rt.set_limits(|limits| limits.memory_bytes = 4 << 20);
            engine.load(&text);
            engine.call("Run", 0);
        });
        assert!(transcript[0].starts_with("Memory at 2:"), "{transcript:?}");
    }
}

#[test]
fn objects_that_only_compiled_frames_hold_survive_a_nested_collection() {
    let text = "func Nested() { for (var i = 0; i < 300; i++) array(100, [i, \"junk\" $ i]); }
                func leaf(n) { var own = {name: \"n\" $ n}; Reenter(); return len(own.name); }
                func branch(n) { var sum = 0, own = [[n]]; for (var i = 0; i < 2; i++) sum += leaf(n); return sum + own[0][0]; }
                func Run(n) { var sum = 0; for (var i = 0; i < n; i++) { var own = [i]; sum += branch(i) + own[0]; } return sum; }";
    assert_eq!(last_of("Test.snk", text, &[100]), "Int(10480)");
}

#[test]
fn objects_that_move_while_marking_survive() {
    let text = "var near = array(3000, null), held = null;
                func Run(n) {
                    for (var i = 0; i < 3000; i++) { near[i] = {value: [i], other: null}; }
                    for (var i = 0; i < n; i++) {
                        var a = near[i % 3000], b = near[i * 7 % 3000], junk = [i, i, i, i, i, i];
                        held = a.value; a.value = b.value; b.value = held;
                        near[i * 13 % 3000] = {value: near[i * 13 % 3000].value, other: junk};
                    }
                    var sum = 0;
                    for (var record in near) sum += record.value[0];
                    return sum;
                }";
    assert_eq!(last_of("Test.snk", text, &[200_000]), "Int(4498500)");
}

#[test]
fn a_host_function_that_fails_in_a_hot_loop_is_called_once() {
    let text = "var calls = 0;
                func Run(n) { for (var i = 0; i < n; i++) calls += Forgetful(i) + Add(i, 26 - i); return calls; }";
    assert!(last_of("Test.snk", text, &[12, 12, 12, 100]).contains("unlucky"));
    assert!(last_of("Test.snk", &text.replace("26", "0"), &[12, 12, 100]).contains("Forgetful"));
}

#[test]
fn a_waiting_task_calls_the_new_code_after_a_reload() {
    let version = |amount| {
        format!(
            "func amount() {{ return {amount}; }}
             func Run(n) {{ var sum = 0; while (n--) {{ for (var i = 0; i < 1000; i++) sum += amount(); wait(); }} print(sum); }}"
        )
    };
    let transcript = on_every_tier("reload", |engine| {
        let mut frames = 0;
        engine.load(&version("1"));
        engine.run_task("Run", 40, 10_000_000, || {
            frames += 1;
            engine.load(&version(if frames < 30 { "1" } else { "0.5" }));
        });
    });
    assert_eq!(transcript, ["35000.0"]);
}

#[test]
fn assembly_may_jump_into_a_loop_and_keep_its_own_stack() {
    let text = "Func Run
                {
                    Param n
                    Var sum
                    Var bit
                    Mov bit, n
                    And bit, 1
                    JE bit, 1, middle
                top:
                    Add sum, 0.5
                middle:
                    Push n
                    Dec n
                    JG n, 0, top
                    Pop bit
                    Add sum, bit
                    Mov _RetVal, sum
                }";
    assert_eq!(last_of("Test.sasm", text, &[1, 2, 3, 4, 5, 6, 7, 8, 100, 101]), "Float(51.0)");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_bug_in_the_jit_reaches_the_log_handler_between_scripts() {
    let engine = Engine::new(JitMode::Forced, None);
    engine.probe.feigns_bug.store(true, Relaxed);
    engine.load("func Run(n) { return n + 1; }");
    engine.call("Run", 1);
    assert_eq!(engine.transcript(), ["Int(2)"]);

    engine.frame(0);
    engine.frame(0);
    let warning = "Run at line 1 stays on the interpreter, since the JIT met a feigned bug";
    assert_eq!(engine.transcript(), ["Int(2)", warning]);
    assert_eq!(engine.probe.refused.load(Relaxed), 1);
}
