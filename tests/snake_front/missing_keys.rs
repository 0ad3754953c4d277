//! An error about a null names the key that the null was read from.

use crate::running::run_three_ways;

const PREAMBLE: &str =
    "var cfg = {speed: 1, owner: null, limits: {lowest: 0}}; const DEBUG = false; const KEY = \"sped\";
    class Box { var item = null; var count: int; }
    func whole(n: int) { return n; } func twice(n) { return 2 * n; } func speed_of(m) { return m.sped + 1; }
    func reset() { cfg = {sped: 1}; }";

const MISSING: &str = "(the map has no key 'sped'; did you mean 'speed'?)";
const UNSURE: &str = "(the key 'sped' was missing or held null; did you mean 'speed'?)";

const CASES: [(&str, &str); 21] = [
    ("var n = cfg.sped; print(n + 1);", MISSING),
    ("print(cfg.sped.x);", MISSING),
    ("cfg.sped += 1;", MISSING),
    ("print(sqrt(cfg[KEY]));", MISSING),
    ("for (var x in cfg.sped) print(x);", MISSING),
    ("var n = cfg.sped; var k = cfg.speed > 0 ? 1 : 2; if (n < k) print(2);", MISSING),
    ("var n = cfg.sped; if (DEBUG) n = 1; print(-n);", MISSING),
    ("var b = Box(); b.count = cfg.sped;", MISSING),
    ("var m = {speed: 1}; var n = m.sped + 1; print(n, m);", MISSING),
    ("print(cfg.limits.lowst + 1);", "(the map has no key 'lowst'; did you mean 'lowest'?)"),
    ("print(cfg.height + 1);", "(the map has no key 'height')"),
    ("print(cfg.owner.name);", "(the map's key 'owner' holds null)"),
    ("var b = Box(); print(b.item.name, b);", "(the null came from 'item')"),
    ("var m = {speed: 1}; print(m.sped + 1);", UNSURE),
    ("whole(cfg.sped);", UNSURE),
    ("twice(cfg.sped);", UNSURE),
    ("speed_of(cfg);", UNSURE),
    (
        "var old = cfg; var n = cfg.sped; reset(); try { n++; } catch (e) { cfg = old; error(e); }",
        "(the key 'sped' was missing or held null)",
    ),
    ("var n = cfg.speed > 1 ? cfg.sped : null; print(n + 1);", "null and an int"),
    ("var n = cfg.sped; n = cfg.keys().find_by(key => false); print(n + 1);", "null and an int"),
    ("assert(cfg.sped, \"it is null\");", "it is null"),
];

#[test]
fn from_source_assembly_and_bytecode() {
    let mut failures = Vec::new();
    for (statements, end) in CASES {
        let error =
            run_three_ways("t.snk", &format!("{PREAMBLE} func _Main() {{ {statements} }}")).error.unwrap();
        if !error.message.ends_with(end) {
            failures.push(format!("{statements}\n  {}", error.message));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The key is there while the code gets hot, so that compiled code has inlined and unboxed what it can when it fails.
#[test]
#[cfg(feature = "cli")]
fn on_both_tiers() {
    let mut source = PREAMBLE.to_owned();
    let mut calls = String::new();
    for (index, (statements, _)) in CASES.iter().enumerate() {
        source += &format!("\nfunc case{index}() {{ {} }}", statements.replace("print(", "sink("));
        calls += &format!("try {{ case{index}(); }} catch (e) {{ if (round >= 599) print(e.message); }}\n");
    }
    source += &format!(
        "func sink(a, b = 0) {{ return a; }}
         func _Main() {{ for (var round = 0; round <= 600; round++) {{
             cfg = {{speed: 1, owner: null, limits: {{lowest: 0}}}};
             if (round < 599) cfg.sped = 1;
             {calls}
         }} }}"
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("t.snk"), source).unwrap();

    let [interpreted, compiled, forced] = ["off", "on", "forced"].map(|mode| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_plait"));
        let output =
            command.args(["run", "t.snk"]).env("PLAIT_JIT", mode).current_dir(&folder).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    });
    assert_eq!(interpreted.lines().count(), 2 * CASES.len());
    assert!(
        interpreted.lines().zip(CASES.iter().cycle()).all(|(line, (_, end))| line.ends_with(end)),
        "{interpreted}"
    );
    assert_eq!((&compiled, &forced), (&interpreted, &interpreted));
}
