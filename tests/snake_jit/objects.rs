//! Classes, closures, types and modules in compiled code, and each way in which that code can be proved wrong.
//!
//! Each script's `Run(n)` behaves in one way for small `n`, and then in others. So it is compiled for the first, and has
//! to leave for the rest.

use crate::engine::Engine;
use crate::on_every_tier;

/// Enough calls with each argument for forced code to be compiled with its feedback, and again after it has failed.
const CALLS: usize = 24;

/// Gives the result of the last call with each argument.
fn results_with(modules: &[(&str, &str)], text: &str, arguments: &[i64]) -> Vec<String> {
    let transcript = on_every_tier(text, |engine| {
        for (file, module) in modules {
            engine.load_as(file, module);
        }
        engine.load(text);
        for &argument in arguments {
            call_often(engine, argument);
        }
    });
    last_of_each(&transcript)
}

fn results(text: &str, arguments: &[i64]) -> Vec<String> {
    results_with(&[], text, arguments)
}

fn call_often(engine: &Engine, argument: i64) {
    for _ in 0..CALLS {
        engine.call("Run", argument);
    }
}

fn last_of_each(transcript: &[String]) -> Vec<String> {
    transcript.chunks(CALLS).map(|calls| calls[CALLS - 1].clone()).collect()
}

#[track_caller]
fn assert_results(found: &[String], expected: &[&str]) {
    assert_eq!(found.len(), expected.len(), "{found:?}");
    for (line, part) in found.iter().zip(expected) {
        assert!(line.contains(part), "{part:?} is not in {line:?}, among {found:?}");
    }
}

#[test]
fn a_field_is_found_in_any_class_or_map() {
    let text = "class A { var x = 1; } class B : A { var y = 0; } class C { var y = 0, x = 30; }
                class Method { func x() { return 0; } } class Without {}
                func bump(thing) { thing.x += 1; return thing.x; }
                func Run(n) {
                    var things = [A(), B(), C(), {x: 400}, Method(), Without()], sum = 0;
                    for (var i = 0; i <= min(n, 3); i++) sum += bump(things[i]);
                    return n < 4 ? sum : type(things[n].x);
                }";
    let expected = ["Int(2)", "Int(4)", "Int(35)", "Int(436)", "function", "has no member 'x'", "Int(2)"];
    assert_results(&results(text, &[0, 1, 2, 3, 4, 5, 0]), &expected);
}

#[test]
fn a_store_minds_the_type_of_the_field_in_each_class() {
    let text = "class Real { var v: float = 0; } class Whole { var v: int = 0; } class Any { var v = 0; }
                class Maybe { var v: float?; } class Link { var v: Real; } class Child : Real {}
                func put(thing, value) { thing.v = value; return thing.v; }
                func maybe(value) { var thing = Maybe(); thing.v = value; return thing.v; }
                func link(value) { var thing = Link(); thing.v = value; return type(thing.v); }
                func Run(n) {
                    switch (n) {
                        case 0: return put(Real(), 3);
                        case 1: return put(Real(), \"text\");
                        case 2: return put(Any(), 3);
                        case 3: return put(Whole(), 0.5);
                        case 4: return str([1, 2.5, null].map(maybe));
                        case 5: return str([Real(), null].map(link));
                        case 6: return link(Child());
                    }
                    return link(Whole());
                }";
    let expected = [
        "Float(3.0)",
        "Real.v must be a float",
        "Int(3)",
        "Whole.v must be an int",
        "[1.0, 2.5, null]",
        "Real",
        "Child",
        "Link.v must be a Real",
    ];
    assert_results(&results(text, &[0, 1, 2, 3, 4, 5, 6, 7]), &expected);
}

#[test]
fn a_site_calls_the_methods_of_any_number_of_classes() {
    let class = |n: usize| {
        let parameters = ["by", "by, more = 0", "by, ...others"][if n == 75 { 2 } else { n % 2 }];
        format!(
            "class C{n} {{ func value({parameters}) {{ var sum = 0; for (var i = 0; i < {n} % 3; i++) sum += by; return {n}; }} }}\n"
        )
    };
    let classes: String = (0..80).map(class).collect();
    let objects: String = (0..80).map(|n| format!("C{n}(), ")).collect();
    let text = format!(
        "{classes} class Field {{ var value = by => 1000; }} class Strict {{ func value(a, b) {{}} }}
         var all = [{objects} Field(), {{value: by => 2000}}, Strict()];
         func Run(n) {{ var sum = 0; for (var i = 0; i < n; i++) sum += all[i].value(i); return sum; }}"
    );
    let expected = ["Int(0)", "Int(1)", "Int(10)", "Int(190)", "Int(3160)", "Int(6160)", "takes 2", "Int(1)"];
    assert_results(&results(&text, &[1, 2, 5, 20, 80, 82, 83, 2]), &expected);
}

#[test]
fn a_site_calls_any_number_of_functions_closures_and_methods() {
    let three =
        |n: usize| format!("x => x + {n}, func(x, y = 1) {{ return x + y + own; }}, Adder({n}).add, ");
    let functions: String = (0..40).map(three).collect();
    let text = format!(
        "var base = 0;
         class Adder {{ var by; func init(by) {{ this.by = by; }} func add(x) {{ return x + this.by + base; }} }}
         func Run(n) {{
             var own = 2, all = [{functions} 7], sum = 0;
             for (var i = 0; i < n; i++) sum = all[i](sum);
             return sum;
         }}"
    );
    let expected = ["Int(0)", "Int(3)", "Int(8)", "Int(120)", "Int(1680)", "cannot call an int"];
    assert_results(&results(&text, &[1, 2, 6, 30, 120, 121]), &expected);
}

#[test]
fn an_error_in_an_inlined_constructor_has_all_its_frames() {
    let text = "class Base { var list = [], size; func init(size, scale = 2) { this.size = 10 / size * scale; } }
                class Derived : Base { var more = {}; func init(size) { super.init(size); this.list.push(size); } }
                func Run(n) {
                    try { var made = Derived(n); return made.size + made.list[0]; } catch (e) { return e.traceback; }
                }";
    let found = results(text, &[5, 2, 0]);
    assert_results(&found, &["Int(9)", "Int(12)", "Base.init"]);
    assert!(found[2].contains("Derived.init"), "{found:?}");
}

#[test]
fn a_callee_that_leaves_has_its_hidden_and_missing_parameters() {
    let text = "class Deep {
                    var by = 1;
                    func down(n, limit, step = 1) {
                        for (var i = 0; i < 2; i++) if (n == 0) return limit > 5 ? 0.5 : 0;
                        var kept = n, again = func(m, unused = 0) {
                            for (var i = 0; i < 1; i++) m -= step;
                            return this.down(m, limit) + kept - n;
                        };
                        return again(n) + this.by;
                    }
                }
                func Run(n) { return Deep().down(n, n); }";
    assert_results(&results(text, &[5, 9]), &["Int(5)", "Float(9.5)"]);
}

#[test]
fn the_librarys_loops_are_inlined_with_their_closures() {
    let text = "func total(first, ...others) { for (var other in others) first += other; return first; }
                func Run(n) {
                    var calls = 0, items = range(20);
                    if (n > 1) items[10] = [0, 0, 0.5, null][n];
                    var sum = items.map(x => x * 2 + calls++).filter(x => x > 3).reduce((a, b) => a + b, 0);
                    return total(sum, calls, n) + total(0);
                }";
    assert_results(&results(text, &[1, 2, 3, 1]), &["Int(588)", "Float(570.0)", "null", "Int(588)"]);
}

#[test]
fn a_task_pauses_in_an_inlined_loop() {
    let text = "func each(items, visit) { for (var item in items) visit(item); }
                func Run(n) {
                    var sum = 0, items = range(30);
                    for (var round = 0; round < n; round++) each(items, func(x) { if (x == round) wait(); sum += x; });
                    print(sum);
                }";
    for fuel in [7, 100, 10_000] {
        let transcript = on_every_tier(text, |engine| {
            engine.load(text);
            engine.run_task("Run", 60, fuel, || {});
        });
        assert_eq!(transcript, ["26100"]);
    }
}

#[test]
fn is_and_checks_know_the_classes_that_come_later() {
    let text = "class Base { var x = 1; } class Early : Base {} class Late : Early {} class Other {}
                func typed(thing: Base, scale: float) -> float { return thing == null ? 0 : thing.x * scale; }
                func make(n) { return [Base, Early, Late, () => null, Other, () => 7][n](); }
                func Run(n) {
                    var thing = make(n), is = \"\\(thing is Early) \\(thing is Base) \\(thing is int)\";
                    try { return \"\\(is) \\(typed(thing, 2))\"; } catch (e) { return \"\\(is) refused\"; }
                }";
    let expected = [
        "false true false 2.0",
        "true true false 2.0",
        "true true false 2.0",
        "false false false 0.0",
        "false false false refused",
        "false false true refused",
    ];
    assert_results(&results(text, &[0, 1, 2, 3, 4, 5]), &expected);
}

#[test]
fn a_method_is_a_built_in_until_the_object_has_its_own() {
    let text = "class Own { func push(x) { return x + 1; } func len() { return 50; } }
                func Run(n) {
                    var things = [[], Own(), {push: x => x + 2, len: () => 60}, {}, \"abc\"], thing = things[n];
                    return (n < 3 ? thing.push(n) ?? 0 : 0) + thing.len();
                }";
    assert_results(&results(text, &[0, 1, 2, 3, 4]), &["Int(1)", "Int(52)", "Int(64)", "Int(0)", "Int(3)"]);
    assert_results(&results(text, &[3, 2, 0]), &["Int(0)", "Int(64)", "Int(1)"]);
}

#[test]
fn a_handler_reads_what_compiled_code_kept_in_registers() {
    let text = "class Box { var items = [1, 2, 3]; func at(i) { return this.items[i]; } }
                func Run(n) {
                    var box = Box(), seen = 0, half = 0.5, got = -1, log = 0;
                    for (var i = 0; i < 3 + n; i++) {
                        try {
                            seen = i * 10;
                            half += 1;
                            got = box.at(i);
                            seen = half = 0;
                        } catch (e) {
                            log += seen + half + got;
                        }
                    }
                    return log;
                }";
    assert_results(&results(text, &[0, 1, 2]), &["Int(0)", "Int(34)", "Int(79)"]);
}

const COUNTER: &str = "var count: int = 0, scale: float = 1, late = [5, 6], kept = null;
                       func add(by = 1) { count += by; return count; }";

#[test]
fn a_modules_variables_have_their_types_and_their_defaults() {
    let text = "import \"Counter\" as counter;
                func Run(n) {
                    counter.count = [0, 0, 0, \"text\"][n];
                    for (var i = 0; i < 10; i++) counter.count += counter.add();
                    counter.scale = 2;
                    if (n == 1) return counter.scale;
                    return counter.count + (n == 2 ? counter.late[1] : 0);
                }";
    let found = results_with(&[("Counter.snk", COUNTER)], text, &[0, 1, 2, 3]);
    assert!(found[0].starts_with("Int("), "{found:?}");
    assert_results(&found[1..], &["Float(2.0)", "Int(", "'count' must be an int"]);
}

#[test]
fn a_function_of_another_instance_sees_its_own_variables() {
    let text = |own: i64| {
        format!(
            "import \"Counter\" as counter;
             var own = {own};
             class Reader {{ func read() {{ return own; }} }}
             func read() {{ return own; }}
             func mine(one) {{ return [read, () => own * one, Reader()]; }}
             func Share(n) {{ counter.kept = mine(1); }}
             func Run(n) {{
                 var [plain, closure, object] = n == 0 ? mine(1) : counter.kept;
                 return plain() + closure() + object.read();
             }}"
        )
    };
    let transcript = on_every_tier("homes", |engine| {
        engine.load_as("Counter.snk", COUNTER);
        engine.load(&format!("{} func OnCreate() {{ own = 100; Share(0); }}", text(1)));
        call_often(engine, 0);
        engine.rt.attach(1, engine.rt.find_script("Test").unwrap()).unwrap();
        engine.frame(0);
        call_often(engine, 1);
        call_often(engine, 0);
    });
    assert_eq!(last_of_each(&transcript), ["Int(3)", "Int(300)", "Int(3)"]);
}

#[test]
fn a_reload_of_a_module_reaches_its_inlined_functions_and_bases() {
    let module = |n: i64| {
        let middle = if n == 1 { "" } else { "func value() { return 20; }" };
        format!(
            "func amount() {{ return {n}; }}
             class Root {{ func value() {{ return 10; }} }} class Middle : Root {{ {middle} }}"
        )
    };
    let text = "import \"Shapes\";
                class Leaf : Middle { func value() { return super.value() + amount(); } }
                func Run(n) { return Leaf().value(); }";
    let transcript = on_every_tier(text, |engine| {
        engine.load_as("Shapes.snk", &module(1));
        engine.load(text);
        call_often(engine, 0);
        engine.load_as("Shapes.snk", &module(2));
        call_often(engine, 0);
    });
    assert_eq!(last_of_each(&transcript), ["Int(11)", "Int(22)"]);
}

#[test]
fn a_script_that_is_loaded_later_brings_classes_to_compiled_code() {
    let module = "class Base { var x = 1; func value() { return this.x; } }
                  var all = [Base()];
                  func total() { var sum = 0; for (var one in all) if (one is Base) sum += one.value(); return sum; }";
    let later = "import \"Things\";
                 class Late : Base { var y = 5; func value() { return this.x + 10; } } class Other {}
                 func OnCreate() { all.push(Late()); all.push(Other()); }";
    let transcript = on_every_tier(later, |engine| {
        engine.load_as("Things.snk", module);
        engine.load("import \"Things\"; func Run(n) { return total(); }");
        call_often(engine, 0);
        engine.load_as("Later.snk", later);
        engine.rt.attach(1, engine.rt.find_script("Later").unwrap()).unwrap();
        engine.frame(0);
        call_often(engine, 0);
    });
    assert_eq!(last_of_each(&transcript), ["Int(1)", "Int(12)"]);
}

#[test]
fn text_that_may_be_missing_is_compared_and_joined() {
    let text = "func Run(n) {
                    var word = [\"ab\", null, \"a\" $ \"bc\"[n & 0], 3][n], list = [n];
                    return \"\\(word == \"ab\") \\(n:02d) \\(n / 8.0:.2f) \\(list) \\(list.pop()) \\(list)\";
                }";
    let expected =
        ["true 00 0.00 [0] 0 []", "false 01 0.12 [1] 1 []", "true 02 0.25 [2] 2 []", "false 03 0.38"];
    assert_results(&results(text, &[0, 1, 2, 3]), &expected);
}

#[test]
fn compiled_code_looks_a_field_up_in_a_class_that_the_interpreter_has_not_met() {
    let text = "class A { var x = 1; } class B { var y = 0, x = 20; } class C { var y = 0, z = 0, x = 300; }
                func Run(n) { var sum = 0; for (var thing in [A(), B(), [A(), C()][n]]) sum += thing.x; return sum; }";
    assert_results(&results(text, &[0, 1]), &["Int(22)", "Int(321)"]);
}

#[test]
fn a_slice_of_text_takes_any_positions() {
    let text = "func Run(n) { var word = \"añbcd\"; return \"<\\(word.slice(n))|\\(word.slice(1, n))>\"; }";
    let expected = ["<bcd|ñ>", "<añbcd|>", "<cd|ñb>", "<añbcd|>", "<|ñbcd>", "<añbcd|>"];
    assert_results(&results(text, &[2, 0, -2, -9, 9, i64::MIN]), &expected);
}
