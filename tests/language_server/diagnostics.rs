use crate::editor::{Editor, Folder, numbers_of};
use serde_json::json;

/// The lines of `plait check .` that give a problem, sorted.
pub fn checked(folder: &Folder, more_arguments: &[&str]) -> Vec<String> {
    let output = folder.plait(&[&["check", "."], more_arguments].concat());
    let problems = output.lines().filter(|line| line.starts_with("./") || line.starts_with("warning: ./"));
    let mut lines: Vec<_> = problems.map(|line| line.replacen("./", "", 1)).collect();
    lines.sort();
    lines
}

#[test]
fn the_problems_are_those_of_plait_check() {
    let mut editor = Editor::with(&[
        ("game.api", crate::ENGINE),
        ("lib/units.snk", crate::UNITS),
        ("lib/broken.snk", "func f() { return nmae; }\nfunc g( {}"),
        ("lib/middle.snk", "import \"lib/units\";\nimport \"lib/broken\";"),
        ("Far.snk", "import \"lib/middle\";"),
        ("Types.snk", "import \"lib/units\";\nfunc _Main() { spawn(\"a\"); Unit(1).hpp = 1; }"),
        ("Warned.snk", "func OnUpdat() { var unused = Game.Add(\"a\"); }"),
        ("Annotated.snk", "@Slider(\"a\") var speed = 1.0;"),
        ("Missing.snk", "import \"units\";\nimport \"old/gone\";"),
        ("Fast.sasm", "Func f\n{\n    Mov nobody, 1\n}\n"),
        ("old/gone.snk", "this is not Snake"),
        (".plaitignore", "old/"),
    ]);
    let mut found = editor.problems();
    found.sort();
    assert_eq!(found, checked(&editor.folder, &["--api", "game.api"]));
    assert_eq!(editor.diagnostics.len(), 8, "{found:#?}");
}

#[test]
fn unsaved_text_takes_the_place_of_the_disks_until_it_is_closed() {
    let mut editor =
        Editor::with(&[("lib.snk", "func f() {}"), ("Main.snk", "import \"lib\";\nvar a = f();")]);
    editor.edit("lib.snk", "func f() {}");
    assert!(editor.problems().is_empty());

    editor.replace("lib.snk", 7..7, "n");
    assert_eq!(
        editor.problems(),
        ["Main.snk:2:9: `f` takes 1 argument but is given 0; it is defined in \"lib\""]
    );
    editor.close("lib.snk");
    assert!(editor.problems().is_empty());
}

#[test]
fn a_module_need_never_have_been_saved() {
    let mut editor = Editor::with(&[("Main.snk", "import \"lib/new\";\nvar a = f();")]);
    assert_eq!(editor.problems().len(), 1);
    editor.edit("lib/new.snk", "func f() {}");
    assert!(editor.problems().is_empty());
    editor.close("lib/new.snk");
    assert_eq!(editor.problems().len(), 1);
}

#[test]
fn an_edit_gets_an_answer_with_its_version_and_other_files_get_none() {
    let mut editor = Editor::with(&[("Other.snk", "var a = b;")]);
    editor.edit("Main.snk", "var a;");
    editor.problems();
    editor.heard.clear();

    let document = json!({"uri": editor.folder.uri("Main.snk"), "version": 77});
    editor.tell(
        "textDocument/didChange",
        json!({"textDocument": document, "contentChanges": [{"text": "var c;"}]}),
    );
    editor.problems();
    let sent: Vec<_> = editor.heard.iter().map(|message| &message["params"]).collect();
    assert_eq!(sent, [&json!({"uri": document["uri"], "version": 77, "diagnostics": []})]);
}

#[test]
fn columns_count_in_the_encoding_that_is_agreed() {
    let folder = Folder::with(&[]);
    for (offered, start, end) in
        [(json!(null), 22, 24), (json!(["utf-8"]), 32, 38), (json!(["gbk", "utf-32"]), 21, 23)]
    {
        let capabilities = json!({"general": {"positionEncodings": offered}});
        let mut editor = Editor::start(&folder, &[], json!({"capabilities": capabilities}));
        editor.edit("Main.snk", "var 速度 = [\"你好🐍\", 1 + 速读];");
        editor.problems();
        let range = editor.diagnostics["Main.snk"][0]["range"].clone();
        assert_eq!((numbers_of(&range["start"]), numbers_of(&range["end"])), ([0, start], [0, end]));

        let changes = json!([{"range": range, "text": "2"}]);
        let document = json!({"uri": folder.uri("Main.snk"), "version": 2});
        editor.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
        assert!(editor.problems().is_empty());
    }
}

#[test]
fn files_work_however_they_are_saved() {
    let clean = "var 蛇 = one;\n\nvar b = two;\n";
    let expected = ["Main.snk:1:9: undeclared name `one`", "Main.snk:3:9: undeclared name `two`"];
    let in_utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let with_line_ends = |end| clean.replace('\n', end);
    for saved in [
        format!("\u{feff}{}", with_line_ends("\r\n")).into_bytes(),
        with_line_ends("\r").into_bytes(),
        in_utf16,
    ] {
        let folder = Folder::with(&[]);
        folder.write("Main.snk", saved);
        assert_eq!(Editor::start(&folder, &[], json!({})).problems(), expected);
    }

    // An editor that sends the mark counts it.
    let mut editor = Editor::with(&[]);
    editor.edit("Main.snk", &format!("\u{feff}{}", with_line_ends("\r\n")));
    assert_eq!(editor.problems(), [&expected[0].replace(":9:", ":10:"), expected[1]]);
    let two = editor.texts["Main.snk"].find("two").unwrap();
    editor.replace("Main.snk", two..two + 3, "\r\n蛇");
    assert_eq!(editor.problems().len(), 1);
}

#[test]
fn a_file_in_another_encoding_is_told_of() {
    let folder = Folder::with(&[]);
    folder.write("Old.snk", b"var a;\n// \xc4\xe3");
    let found = Editor::start(&folder, &[], json!({})).problems();
    assert!(found[0].starts_with("Old.snk:2:4: invalid UTF-8"), "{found:?}");
}

#[test]
fn a_compiled_file_brings_its_modules() {
    let mut editor =
        Editor::with(&[("lib.snk", "var total = 1;"), ("User.snk", "import \"lib\"; var a = total;")]);
    assert_eq!(editor.folder.plait(&["compile", "User.snk", "-o", "Packed.sbc"]), "");
    std::fs::remove_file(editor.folder.path("lib.snk")).unwrap();
    editor.edit("Main.snk", "import \"lib\"; var b = total;");
    assert_eq!((editor.problems(), checked(&editor.folder, &[])), (vec![], vec![]));
}
