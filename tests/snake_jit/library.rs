//! The built-ins that have machine code of their own give what the VM does, at the edges that random programs miss.

use crate::fuel::in_every_way;

const INTS: &str = "[0, 1, -1, 7, -360, 9007199254740993, 9223372036854775807, 1 << 63]";
const FLOATS: &str = "[0.0, -0.0, 0.5, -0.5, 0.49999999999999994, 2.5, -7.5, 1e15 + 0.5]";
const NUMBERS: &str = "[0, -0.0, 3, 2.5, -9007199254740993, 1e300, -infinity(), 0.0 / 0]";
const VEC2S: &str =
    "[vec2(0, 0), vec2(-0.0, 1), vec2(0.1, -3), vec2(1e30, 1e-30), vec2(infinity(), 0.0 / 0)]";
const VEC3S: &str = "[vec3(0, -0.0, 0), vec3(0.1, 2, -3), vec3(-0.1, -2, 3), vec3(1e30, 1, 0.0 / 0)]";

/// Works the expression out for every choice of `a`, `b` and `c` among the values, often enough to get hot.
fn check(values: &str, expression: &str) {
    let text = format!(
        "var table = {{}};
         func Run(unused) {{
             var values = {values}, results = [];
             for (var a in values) for (var b in values) for (var c in values) push(results, {expression});
             print(results);
         }}"
    );
    let recording = in_every_way(&text, 0, |engine| {
        engine.load(&text);
        for _ in 0..4 {
            engine.call("Run", 0);
        }
    });
    let printed = recording.transcript.iter().filter(|line| line.contains("[["));
    assert_eq!(printed.count(), 4, "{:?}", recording.transcript);
}

#[test]
fn numbers_at_their_edges() {
    for values in [INTS, FLOATS, NUMBERS] {
        check(values, "[sign(a), clamp(a, b, c), clamp(a, 0, 0.5), lerp(a, b, c), pow(a, b), degrees(a)]");
        check(values, "[b < c ? wrap(a, b, c) : 0, is_finite(a) && a < 1e19 ? round(a) : 0, log(a, b)]");
    }
}

#[test]
fn vectors_at_their_edges() {
    for values in [VEC2S, VEC3S] {
        check(values, "[a * b, a / b, dot(a, b), length(a), distance(a, b), normalized(a), lerp(a, b, c.x)]");
        check(values, "[a == a ? table[a] = c : 0, b == b && has(table, b), b == b ? table[-b] : 0]");
    }
    check(VEC3S, "[cross(a, b), length_squared(c)]");
}

#[test]
fn a_key_with_a_nan_is_refused_by_hot_code() {
    let text = "var grid = {};
                func Run(n) { for (var i = 0; i < 2000; i++) has(grid, vec2(1, float(n - i) / (n - i))); }";
    let recording = in_every_way(text, 0, |engine| {
        engine.load(text);
        engine.call("Run", -1);
        engine.call("Run", 1500);
    });
    assert!(recording.transcript.iter().any(|line| line.contains("has a NaN")), "{:?}", recording.transcript);
}
