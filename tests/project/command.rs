//! The `plait` command, as a user runs it.

use crate::{Desk, Outcome};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const API: &str = include_str!("fixtures/version1.api");

#[test]
fn run_ends_with_the_entry_point_and_its_tasks() {
    let desk = Desk::with(&[
        ("a.lua", "plait.start(function() plait.wait(0.05) print('late') end) print('early')"),
        (
            "a.snk",
            "func late() { wait(0.05); print(\"late\"); } func _Main() { start(late); print(\"early\"); }",
        ),
        (
            "a.cs",
            "class P { static void Main() { System.Console.WriteLine(\"early\"); Plait.Log.Info(\"late\"); } }",
        ),
    ]);
    for arguments in ["a.lua", "a.snk", "a.snk --no-jit", "a.cs --runtime mono", "a.cs --runtime coreclr"] {
        assert_eq!(desk.output_of(&format!("run {arguments}")), "early\nlate\n", "{arguments}");
    }
}

#[test]
fn frames_attach_every_script_of_a_folder() {
    let desk = Desk::with(&[
        ("s/A.lua", "return { OnUpdate = function(self, dt) print(self.ID, dt) end }"),
        ("s/deep/B.snk", "func OnDestroy() { print(get_component(self, \"Transform\").Scale.x); }"),
    ]);
    assert_eq!(desk.output_of("run s --frames 2 --dt 0.5"), "0\t0.5\n0\t0.5\n1.0\n");
}

#[test]
fn ignored_files_stay_out_and_libraries_are_only_checked() {
    let desk = Desk::with(&[
        ("s/.plaitignore", "old/"),
        ("s/.plaitlibraries", "lib/"),
        ("s/old/Bad.lua", ") ("),
        ("s/old/Bad.snk", ") ("),
        ("s/old/Bad.cs", ") ("),
        ("s/lib/used.lua", "return 'used'"),
        ("s/lib/example.lua", "print('example')"),
        ("s/A.lua", "print((require 'lib.used')) return {}"),
    ]);
    assert_eq!(desk.output_of("run s --frames 1"), "used\n");
    desk.output_of("check s");
    assert_eq!(desk.plait("check s/old/Bad.lua").code, 1);

    desk.write("s/lib/example.lua", ") (");
    assert!(desk.plait("check s").errors.contains("example.lua:1"));
}

#[test]
fn exit_codes_tell_errors_from_wrong_usage() {
    let desk = Desk::with(&[
        ("bad.snk", "func _Main() {\n    print(\"你好\", nmae);\n}\nvar name;"),
        ("fails.lua", "\nerror('no luck')"),
        ("exits.sasm", "Func _Main\n{\n    Exit 7\n}"),
        ("idle.snk", "var x;"),
    ]);
    let Outcome { code, out, errors } = desk.plait("run bad.snk");
    assert_eq!((code, out.as_str()), (1, ""));
    assert!(errors.starts_with("bad.snk:2:17: ") && errors.contains("did you mean `name`"), "{errors}");
    // The two Chinese characters are two columns wide each.
    assert!(errors.contains("2 |     print(\"你好\", nmae);\n  |                   ^^^^"), "{errors}");

    let failed = desk.plait("run fails.lua");
    assert!(failed.code == 1 && failed.errors.starts_with("fails.lua:2: no luck"), "{failed:?}");
    assert_eq!(desk.plait("run exits.sasm").code, 7);
    assert!(desk.plait("run idle.snk").errors.contains("nothing to run"));
    assert!(desk.plait("run ghost.lua").errors.contains("ghost.lua"));
    for usage in ["", "run", "run idle.snk --dt -1", "run idle.snk --runtime java", "bindings a.api", "dance"]
    {
        assert_eq!(desk.plait(usage).code, 2, "{usage}");
    }
}

#[test]
fn source_and_assembly_link_into_bytecode() {
    let desk = Desk::with(&[
        ("main.snk", "func _Main() { print(twice(21)); }"),
        ("twice.sasm", "Func twice\n{\n    Param n\n    Mov _RetVal, n\n    Add _RetVal, n\n}"),
    ]);
    assert_eq!(desk.output_of("run main.snk twice.sasm"), "42\n");
    desk.output_of("compile main.snk twice.sasm");
    assert_eq!(desk.output_of("run main.sbc"), "42\n");
    desk.write("again.sasm", &desk.output_of("disasm main.sbc"));
    assert_eq!(desk.output_of("run again.sasm"), "42\n");
    assert!(desk.output_of("compile -A main.snk twice.sasm -o -").contains("print(twice(21));"));
    assert!(desk.plait("compile -A twice.sasm").errors.contains("would be overwritten"));
}

#[test]
fn check_reports_every_language_and_runs_nothing() {
    let desk = Desk::with(&[
        ("game.api", API),
        (
            "good/A.cs",
            "class A : Plait.Entity { long n = Game.Add(1); void OnCreate() { Game.end(@class: n); } }",
        ),
        ("good/A.lua", "print('ran')"),
        ("good/A.snk", "var n = Game.Add(Input.Key.Space);"),
        ("bad/A.cs", "class A {\n long n = Game.Sub(1); }"),
        ("bad/A.lua", "\n\nx = = 1"),
        ("bad/A.snk", "\n\n\nvar n = Game.Add();"),
        ("newer.api", "plait declarations 3"),
    ]);
    assert_eq!(desk.output_of("check good --api game.api"), "");
    let outcome = desk.plait("check bad --api game.api");
    for place in ["bad/A.cs:2:", "bad/A.lua:3:", "bad/A.snk:4:"] {
        assert!(outcome.code == 1 && outcome.errors.contains(place), "{outcome:?}");
    }
    assert!(desk.plait("check good --api newer.api").errors.contains("version 3"));
}

#[test]
fn check_gives_one_error_for_one_typo() {
    let desk = Desk::with(&[
        ("game.snk", "func _Main() {\n    print(twice(1), twice(2));\n    print(twcie(3));\n}"),
        ("util.snk", "func twice(n) { return 2 * n; }"),
        ("Bat.snk", "func OnUpdate(dt) { flpa(); } func flap() {}"),
        ("Rat.snk", "func OnUpdate(dt) {}"),
        ("lost.snk", "func _Main() { vec2(1, 2).x = 5; }"),
    ]);
    for (files, place) in [("game.snk util.snk", "game.snk:3:"), ("Bat.snk Rat.snk", "Bat.snk:1:")] {
        let Outcome { code, errors, .. } = desk.plait(&format!("check {files}"));
        assert!(code == 1 && errors.starts_with(place) && errors.matches(".snk:").count() == 1, "{errors}");
    }
    for command in ["check", "compile", "run"] {
        let Outcome { code, errors, .. } = desk.plait(&format!("{command} lost.snk"));
        assert!(
            code == 0 && errors.starts_with("warning: lost.snk:1:") && errors.matches("warning").count() == 1,
            "{errors}"
        );
    }
}

#[test]
fn a_check_warns_of_nondeterministic_csharp_unless_that_is_allowed() {
    let desk = Desk::with(&[("A.cs", "class A {\n    object Now() => System.DateTime.Now;\n}")]);
    let outcome = desk.plait("check A.cs");
    assert!(
        outcome.code == 0 && outcome.errors.starts_with("warning: A.cs:2: DateTime.Now reads"),
        "{outcome:?}"
    );
    let outcome = desk.plait("check A.cs --allow-nondeterminism --deny-warnings");
    assert!(outcome.code == 0 && outcome.errors.is_empty(), "{outcome:?}");
}

#[test]
fn a_warning_of_csharp_fails_a_check_only_if_asked() {
    let desk = Desk::with(&[("A.cs", "public class A : Plait.Entity { void OnCreate() { int unused; } }")]);
    assert_eq!(desk.plait("check A.cs").code, 0);
    let outcome = desk.plait("check A.cs --deny-warnings");
    assert!(outcome.code == 1 && outcome.errors.starts_with("warning: A.cs:1:"), "{outcome:?}");
}

#[test]
fn watch_runs_callbacks_beside_an_entry_point_that_loops() {
    let scripts = [
        ("A.snk", "func OnUpdate(dt) { print(\"update\"); } func _Main() { print(\"main\"); while (true) wait(); }"),
        (
            "A.lua",
            "plait.start(function() print('main') while true do plait.wait() end end)
             return { OnUpdate = function() print('update') end }",
        ),
        (
            "A.cs",
            "class A : Plait.Entity {
                 void OnUpdate(float dt) { Plait.Log.Info(\"update\"); }
                 static System.Collections.IEnumerator Main() { Plait.Log.Info(\"main\"); while (true) yield return null; }
             }",
        ),
    ];
    for (name, source) in scripts {
        let desk = Desk::with(&[(name, source)]);
        let mut child = desk.command(&format!("run --watch {name}")).stdout(Stdio::piped()).spawn().unwrap();
        let lines: Vec<_> =
            BufReader::new(child.stdout.take().unwrap()).lines().take(20).map(Result::unwrap).collect();
        child.wait().unwrap();
        assert_eq!(lines.iter().filter(|line| *line == "main").count(), 1, "{name}: {lines:?}");
        assert_eq!(lines.iter().filter(|line| *line == "update").count(), 19, "{name}: {lines:?}");
    }
}

#[test]
fn bindings_carry_the_doc_strings_as_text() {
    let desk = Desk::with(&[("game.api", API)]);
    for (language, extension) in [("csharp", ".cs"), ("lua", ".lua")] {
        let written = desk.output_of(&format!("bindings game.api --lang {language} -o {language}"));
        let sources = written.lines().filter(|path| path.ends_with(extension));
        let text: String = sources.map(|path| std::fs::read_to_string(desk.path(path)).unwrap()).collect();
        assert!(text.contains("两数之和") && text.contains("Adds to the velocity."), "{text}");
    }
    assert_eq!(desk.output_of("check lua"), "");
}

#[test]
fn watch_shows_an_edit_live() {
    let scripts = [
        (
            "A.lua",
            "return { n = 0, OnUpdate = function(self) self.n = self.n + 1 print('WORD ' .. self.n) end }",
        ),
        ("A.snk", "var n = 0; func OnUpdate(dt) { print(\"WORD\", ++n); }"),
        (
            "A.cs",
            "class A : Plait.Entity { int n; void OnUpdate(float dt) { Plait.Log.Info(\"WORD \" + ++n); } }",
        ),
    ];
    for (name, source) in scripts {
        let desk = Desk::with(&[(name, &source.replace("WORD", "old"))]);
        let mut child = desk.command(&format!("run --watch {name}")).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = (1..).zip(BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap));
        assert_eq!(lines.next().unwrap().1, "old 1");
        desk.write(name, &source.replace("WORD", "new"));
        let (frame, line) = lines.find(|(_, line)| line.starts_with("new")).unwrap();
        assert_eq!(line, format!("new {frame}"));
        // With nobody reading, it ends at its next line.
        drop(lines);
        child.wait().unwrap();
    }
}
