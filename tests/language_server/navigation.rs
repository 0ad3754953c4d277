//! Hover, definitions, references and symbols.

use crate::editor::{Editor, Folder, numbers_of};
use serde_json::{Value, json};

fn script(code: &str) -> String {
    format!("import \"lib/units\";\nimport \"lib/units\" as units;\nfunc act(dt) {{ {code} }}")
}

#[test]
fn hover_shows_the_declaration_and_its_doc() {
    let mut editor = Editor::with_game();
    for (code, heading, doc) in [
        ("sp‸awn(1);", "func spawn(hp: int, ...tags) -> Creep", "Makes a creep,\nand enlists it."),
        ("units.Un‸it(1);", "class Unit\nUnit(hp)", "Anything that can be hurt."),
        ("spawn(1).h‸p;", "var Unit.hp: int = 10", "What is left."),
        ("spawn(1).hu‸rt();", "func Creep.hurt(amount = 1)", "Takes some health."),
        ("State.Fl‸ee;", "State.Flee = 5", ""),
        ("un‸its.LIMIT;", "import \"lib/units\" as units", "Things that fight."),
        ("LIMIT‸;", "const LIMIT: int = 3", ""),
        ("var all‸ = army.map(unit => unit.at);", "var all: array<vec2>", ""),
        ("Game.A‸dd(1);", "Game.Add(int a, int b = 1) -> int", "Adds two numbers."),
        ("Input.Key.Sp‸ace;", "Input.Key.Space = 32", "The long one."),
        ("get_component(self, \"Bo‸dy\");", "component Body", "Something that moves."),
        ("get_component(self, \"Body\").Ma‸ss;", "Body.Mass: float // read-only", "In kilograms."),
        ("var b: Body; b.Pu‸sh(dt);", "Body:Push(vec2 impulse, bool wake = true)", "Gives it a shove."),
        ("sq‸rt(dt);", "sqrt(x)", "The square root."),
        ("dt.pu‸sh(1);", "push(array, value)", "Adds an item at the end."),
        ("}\n@tooltip(\"In metres\") var fa‸r = 1.5;\nfunc f() {", "var far: float = 1.5", "In metres"),
        ("}\n/**\n * Two\n * lines.\n */\nfunc f‸() {", "func f()", "Two\nlines."),
    ] {
        let hover = editor.ask_at("hover", &script(code));
        let expected = format!("```snake\n{heading}\n```\n\n{doc}");
        assert_eq!(hover["contents"]["value"], expected.trim_end(), "{code}");
    }
    assert_eq!(editor.ask_at("hover", &script("nob‸ody;")), Value::Null);
}

#[test]
fn definitions_are_found_in_modules_and_in_the_declarations() {
    let mut editor = Editor::with_game();
    for (code, expected) in [
        ("{ var dt = 1;\n print(d‸t); }", "Main.snk:3 dt"),
        ("spa‸wn(1);", "lib/units.snk:26 spawn"),
        ("units.State.Cha‸se;", "lib/units.snk:3 Chase"),
        ("var c: units.Cr‸eep;", "lib/units.snk:19 Creep"),
        ("uni‸ts.spawn(1);", "Main.snk:2 units"),
        ("Creep(1).h‸p = 2;", "lib/units.snk:11 hp"),
        ("Creep(1).hu‸rt();", "lib/units.snk:21 hurt"),
        ("dt.arm‸our;", "lib/units.snk:20 armour"),
        ("} import \"lib.un‸its\"; func f() {", "lib/units.snk:1 "),
        ("Game.Ad‸d(1);", "game.api:14 Game.Add"),
        ("var b: Body; b.Ma‸ss;", "game.api:9 Mass"),
        ("var b: Body; b.Lo‸ok;", "game.api:11 Body.Look"),
        ("var t: Tex‸ture;", "game.api:5 Texture"),
        ("pri‸nt(1);", ""),
    ] {
        let found = editor.ask_at("definition", &script(code));
        assert_eq!(editor.places(&found).join(", "), expected, "{code}");
    }
}

#[test]
fn a_module_may_be_assembly() {
    let mut editor = Editor::with(&[("fast.sasm", "; Quick code.\nFunc twice\n{\n    Param a\n}\n")]);
    let found = editor.ask_at("definition", "import \"fast\"; func _Main() { twi‸ce(1); }");
    assert_eq!(editor.places(&found), ["fast.sasm:2 twice"]);
}

#[test]
fn references_reach_files_that_are_not_open() {
    let mut editor = Editor::with_game();
    editor
        .folder
        .write("Other.snk", "import \"lib/units\" as u;\nvar LIMIT = u.LIMIT; // LIMIT\nvar b = LIMIT;");
    let mut params = editor.edit("Main.snk", &script("print(\"\\(LIM‸IT)\", {LIMIT: 1});"));
    let found = editor.ask("textDocument/references", params.clone());
    let mut places = editor.places(&found);
    places.sort();
    assert_eq!(places, ["Main.snk:3 LIMIT", "Other.snk:2 LIMIT", "lib/units.snk:5 LIMIT"]);

    params["context"]["includeDeclaration"] = false.into();
    assert_eq!(editor.ask("textDocument/references", params).as_array().unwrap().len(), 2);
}

#[test]
fn the_references_of_a_method_include_its_overrides() {
    let mut editor = Editor::with_game();
    let found = editor.ask_at("references", &script("dt.hu‸rt();"));
    let mut places = editor.places(&found);
    places.sort();
    assert_eq!(
        places,
        ["Main.snk:3 hurt", "lib/units.snk:16 hurt", "lib/units.snk:21 hurt", "lib/units.snk:21 hurt"]
    );
}

#[test]
fn highlights_tell_reads_from_writes() {
    let mut editor = Editor::with_game();
    let found = editor.ask_at("documentHighlight", "func f(n) {\nn++;\nn‸.x = 1;\nreturn n => n; }");
    let lines_and_kinds: Vec<_> = found
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (numbers_of(&it["range"]["start"])[0], it["kind"].clone()))
        .collect();
    assert_eq!(lines_and_kinds, [(0, json!(3)), (1, json!(3)), (2, json!(2))]);
}

fn names(symbols: &Value) -> Vec<&str> {
    symbols.as_array().unwrap().iter().map(|symbol| symbol["name"].as_str().unwrap()).collect()
}

#[test]
fn symbols_are_nested_for_an_editor_that_can_show_that() {
    let folder = Folder::with(&[("units.snk", crate::UNITS)]);
    let params = json!({"textDocument": {"uri": folder.uri("units.snk")}});
    let nesting = json!({"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}});

    let nested = Editor::start(&folder, &[], json!({"capabilities": nesting}))
        .ask("textDocument/documentSymbol", params.clone());
    assert_eq!(names(&nested), ["State", "LIMIT", "army", "_secret", "Unit", "Creep", "spawn"]);
    assert_eq!(names(&nested[4]["children"]), ["hp", "at", "init", "hurt"]);

    let flat = Editor::start(&folder, &[], json!({})).ask("textDocument/documentSymbol", params);
    assert_eq!((&flat[1]["name"], &flat[1]["containerName"]), (&json!("Idle"), &json!("State")));
}

#[test]
fn the_workspaces_symbols_match_letters_in_their_order() {
    let mut editor = Editor::with_game();
    assert_eq!(names(&editor.ask("workspace/symbol", json!({"query": "ARM"}))), ["army", "armour"]);
    assert_eq!(names(&editor.ask("workspace/symbol", json!({"query": "spwn"}))), ["spawn"]);
}
