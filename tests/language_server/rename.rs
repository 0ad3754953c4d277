use crate::editor::{CARET, Editor};
use serde_json::Value;

/// The files are `Main.snk` and `lib.snk`, with a `|` between their texts. Gives the same after the edit, or the refusal.
fn rename(files: &str, new_name: &str) -> String {
    let (main, lib) = files.split_once('|').unwrap_or((files, ""));
    let mut editor = Editor::with(&[("lib.snk", &lib.replace(CARET, "")), ("game.api", crate::ENGINE)]);
    let mut params = editor.edit("Main.snk", main);
    if lib.contains(CARET) {
        params = editor.edit("lib.snk", lib);
    }
    params["newName"] = new_name.into();

    let response = editor.request("textDocument/rename", params);
    if let Some(refusal) = response["error"]["message"].as_str() {
        return refusal.to_owned();
    }
    let mut texts = editor.edited_texts(&response["result"]);
    let [main, lib] =
        ["Main.snk", "lib.snk"].map(|name| texts.remove(name).unwrap_or_else(|| editor.text_of(name)));
    if lib.is_empty() { main } else { format!("{main}|{lib}") }
}

/// Each case has a `§` wherever the name is to change, from `old` to `新`.
#[test]
fn a_name_changes_wherever_it_means_the_same() {
    for case in [
        "func f(§‸) { { var old = §; print(old); } return \"🐍 old \\(§)\" $ {old: §}.old; } // old",
        "import \"lib\"; import \"lib\" as l; var a = §‸() + l.§();|func §() { return §; }",
        "import \"lib\" as §; var a: §.E = §‸.E.A;|enum E { A }",
        "import \"lib\" as l; class B : l.§ { var c: array<l.§>; func f(x) { return x is l.§; } }|class §‸ {}",
        "import \"lib\"; var a = E.§‸;|enum E { §, B = § + 1 } enum F { old = E.§ }",
        "const §‸ = 2; enum E { A = § }",
        "import \"lib\"; var old = 1;|var §‸ = 2;",
        "import \"lib\"; class B : A { func §() { super.§(); } } func f(x) { x.§‸(); }|class A { func §() {} }",
        "class A { var §‸; } class B { var old; } func f(a: A, b: B) { return a.§ + b.old + a[\"§\"]; }",
        "class A { var §‸; } func f() { const a = A(), m = {old: 1}; return a?.§ + m.old; }",
        "import \"lib\"; var n = one.§ + {old: 1}.old;|class A { var §‸; } var one = A();",
        "func f(§‸) { § + ; }",
    ] {
        assert_eq!(rename(&case.replace('§', "old"), "新"), case.replace('§', "新").replace(CARET, ""));
    }
}

#[test]
fn a_rename_that_would_change_the_program_is_refused() {
    for (files, new_name, reason) in [
        ("var a‸;", "2b", "is not a name"),
        ("var a‸;", "", "is not a name"),
        ("var a‸;", "b c", "is not a name"),
        ("var a‸;", "while", "is reserved"),
        ("var a‸, b;", "b", "`b` is already declared"),
        ("func f(a‸) { var b; }", "b", "`b` is already declared"),
        ("var a‸; func f(b) { return a + b; }", "b", "at Main.snk:1, `b` already means something else"),
        (
            "var b; func f(a‸) { return a + b; }",
            "b",
            "the `b` at Main.snk:1 would come to mean something else",
        ),
        ("func a‸(x) {} func f() { print(1); }", "print", "would come to mean something else"),
        ("var a‸; var b = Game.Add(1);", "Game", "would come to mean something else"),
        ("import \"lib\"; var b = a;|var a‸;", "_a", "private"),
        ("import \"lib\"; var b; var c = a;|var a‸;", "b", "already means something else"),
        ("import \"lib\"; var c = len([]);|func a‸(x) {}", "len", "would come to mean something else"),
        ("func OnUp‸date(dt) {}", "Tick", "Plait calls `OnUpdate`"),
        ("func ti‸ck(dt) {}", "OnUpdate", "Plait calls"),
        ("func h‸it() {}|func f(e) { send(e, \"hit\"); }", "hurt", "the message at lib.snk:1"),
        ("var a = Game.A‸dd(1);", "Sum", "declared by the engine"),
        ("var a = le‸n([]);", "size", "built in"),
        ("class A { func in‸it() {} }", "make", "Plait calls `init`"),
        ("class A { func a‸() {} } class B : A { func b() {} }", "b", "already has a `b`"),
        ("class A { var h‸p; } class B { var hp; } func f(x) { return x.hp; }", "life", "give the value"),
        ("class A { var h‸p; } func f(x) { return x.hp; }|var m = {hp: 1};", "life", "give the value"),
        ("class A { var h‸p; } var a = A(); func f() { a = {hp: a.hp}; }", "life", "give the value"),
        ("class A { var Ma‸ss; } func f(x) { return x.Mass; }", "weight", "give the value"),
        ("class A { var h‸p; } func f(t) { return from_json(t).hp; }", "life", "give the value"),
        ("var a‸; func f() { print(1 2, a); }", "b", "a syntax error hides"),
        ("var a = 1 +‸ 2;", "b", "nothing to rename"),
    ] {
        let outcome = rename(files, new_name);
        assert!(outcome.contains(reason), "{files} to {new_name}: {outcome}");
    }
}

#[test]
fn a_name_that_assembly_may_use_is_left_alone() {
    let mut editor =
        Editor::with(&[("lib.snk", "var total = 1;"), ("User.snk", "import \"lib\"; var a = total;")]);
    assert_eq!(editor.folder.plait(&["compile", "User.snk", "-A", "-o", "Fast.sasm"]), "");
    let mut params = editor.edit("lib.snk", "var to‸tal = 1;");
    params["newName"] = "sum_so_far".into();
    let response = editor.request("textDocument/rename", params);
    assert_eq!(response["error"]["message"], "Fast.sasm may use `total`, and is not source");
}

#[test]
fn a_file_that_has_just_changed_on_disk_is_read_again() {
    let mut editor = Editor::with(&[("User.snk", "import \"lib\"; var a = total;")]);
    let mut params = editor.edit("lib.snk", "var to‸tal = 1;");
    editor.problems();
    editor.folder.write("User.snk", "import \"lib\";\nvar b = total;");
    params["newName"] = "gold".into();
    let edit = editor.ask("textDocument/rename", params);
    assert_eq!(editor.edited_texts(&edit)["User.snk"], "import \"lib\";\nvar b = gold;");
}

#[test]
fn preparing_gives_the_word_or_the_reason() {
    let mut editor = Editor::with_game();
    let found = editor.ask_at("prepareRename", "/*🐍*/  var 速‸度;");
    assert_eq!((&found["placeholder"], &found["range"]["start"]["character"]), (&"速度".into(), &12.into()));
    assert_eq!(editor.ask_at("prepareRename", "var a = ‸1;"), Value::Null);

    let params = editor.edit("Main.snk", "var a = P‸I;");
    assert_eq!(editor.request("textDocument/prepareRename", params)["error"]["message"], "`PI` is built in");
}
