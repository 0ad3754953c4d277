use crate::editor::{Editor, apply};
use serde_json::{Value, json};

fn labels(editor: &mut Editor, marked: &str) -> Vec<String> {
    let items = editor.ask_at("completion", marked);
    items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
}

/// Each case has code, words that must be offered, and after a `!` each, words that must not.
fn check(cases: &[(&str, &str)], complete: impl Fn(&str) -> String) {
    let mut editor = Editor::with_game();
    let mut misses = Vec::new();
    for (code, words) in cases {
        let found = labels(&mut editor, &complete(code));
        let is_right = |word: &str| match word.strip_prefix('!') {
            Some("") => found.is_empty(),
            Some(unwanted) => found.iter().all(|label| label != unwanted),
            None => found.iter().any(|label| label == word),
        };
        misses
            .extend(words.split(' ').filter(|word| !is_right(word)).map(|word| format!("{word} in {code}")));
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

/// The function is never closed.
fn in_function(code: &str) -> String {
    format!(
        "import \"lib/units\";\nimport \"lib/units\" as units;\nvar speed = 1;\nfunc act(dt) {{\n    {code}"
    )
}

#[test]
fn names_are_those_in_scope() {
    let cases = [
        ("‸", "dt speed act spawn Unit State units Game print PI while return true !_secret !Body !class"),
        ("var early = 1; { var gone = 2; } ea‸; var late = 3; }", "early !gone !late"),
        ("var own = ‸", "dt !own !while"),
        ("for (var 项目 in army) ‸", "项目"),
        ("army.map(unit => ‸", "unit"),
        ("print(\"hp \\(‸", "dt speed"),
        ("if dt > sp‸", "speed dt"),
        ("var ‸", "!"),
        ("// a comment ‸", "!"),
        ("/* a ‸ */", "!"),
        ("print(\"a ‸\");", "!"),
        ("print(1.‸", "!"),
    ];
    check(&cases, in_function);
}

#[test]
fn members_follow_what_is_known_of_the_value() {
    let cases = [
        ("Creep(1).‸", "armour hp hurt at !push"),
        ("var unit = Unit(1);\n unit.‸\n var next = 1;", "hp !armour"),
        ("var unit = Unit(1);\n unit.‸\n print(unit);", "hp !print"),
        ("spawn(1)?.ar‸", "armour"),
        ("army[0].at.‸", "x y length rotated !z !cross"),
        ("for (var unit in army) unit.‸", "hp !armour !push"),
        ("army.filter(unit => unit.‸", "hp !push"),
        ("army.first().‸", "hp !push"),
        ("army.‸", "push len map min !keys !upper"),
        ("var all = []; all.push(spawn(1)); all[0].‸", "armour !push"),
        ("\"text\".‸", "upper split len !push"),
        ("(vec3(1, 2, 3) * dt).‸", "z cross !w !push"),
        ("var point = {left: 1, top: {deep: 2}}; point.‸", "left top keys !deep"),
        ("var line = heap(); line.‸", "push peek_priority !keys"),
        ("State.‸", "Idle Chase Flee !push"),
        ("units.‸", "spawn Unit LIMIT army !_secret !print"),
        ("units.State.‸", "Idle"),
        ("dt.‸", "hp armour push x !print"),
        ("var unit = Unit(1); print(1 2, unit.‸", "hp !push"),
        ("var unit = Unit(1); if unit.at.‸", "x !hp"),
    ];
    check(&cases, in_function);
}

#[test]
fn the_engines_names_and_members_are_offered() {
    let cases = [
        ("Game.‸", "Add Scored !Raycast !push"),
        ("Input.‸", "Key"),
        ("Input.Key.‸", "Space Left"),
        ("Arena.Size.‸", "x length"),
        ("get_component(self, \"‸", "Body Sprite !Hit"),
        ("get_component(self, \"B‸\");", "Body"),
        ("entities_with(\"Body\", \"‸\")", "Sprite"),
        ("get_component(self, \"Body\").‸", "Position Mass Look Push !Color"),
        ("var body = get_component(self, \"Body\"); body.Look.‸", "Pixel Name"),
        ("Physics.Raycast(vec2(0, 0)).‸", "Other Point"),
        ("wait_for(Assets.Load(\"a\")).‸", "Pixel"),
        ("_body.‸ }\nvar _body;\nfunc OnCreate() { _body = get_component(self, \"Body\"); }", "Mass !push"),
        ("send(self, \"‸", "act"),
    ];
    check(&cases, in_function);
}

#[test]
fn declarations_get_keywords_callbacks_types_and_modules() {
    let cases = [
        ("‸", "func var class import OnUpdate !print !while"),
        ("fu‸\nfunc later() {}", "func"),
        ("func OnCreate() {}\nfunc ‸", "OnUpdate _Main !OnCreate !print"),
        ("func On‸\nfunc later() {}", "OnUpdate"),
        ("class Boss : Creep { func ‸ }", "hurt init !OnUpdate"),
        ("class Boss : Creep {\n ‸ }", "var func hurt !class"),
        ("class Boss : Creep { func hurt() { super.‸ } }", "hurt hp"),
        ("class Boss : Creep { var rage; func roar() { this.‸ } }", "rage roar armour hp"),
        ("class Boss : Creep { func roar() { ‸ } }", "this super !hp"),
        ("class Boss : ‸", "Unit !spawn"),
        ("var boss: ‸", "Unit State int Body Hit Input !spawn !print !Game"),
        ("func f(a: array<Cr‸>) {}", "Creep"),
        ("var key: Input.‸", "Key"),
        ("var first = sp‸", "spawn"),
        ("@‸\nvar speed;", "range Slider"),
        ("host Game.‸", "Add"),
        ("import \"‸", "lib/units Other !Main"),
        ("import \"lib/‸\";", "lib/units"),
    ];
    check(&cases, |code| format!("import \"lib/units\";\n{code}"));
}

fn item<'a>(items: &'a Value, label: &str) -> &'a Value {
    items.as_array().unwrap().iter().find(|item| item["label"] == label).unwrap()
}

#[test]
fn an_item_replaces_what_has_been_typed_and_is_described() {
    let mut editor = Editor::with_game();
    let items = editor.ask_at("completion", "/* 🐍 */ import \"lib/u‸\";");
    let edits = json!([item(&items, "lib/units")["textEdit"]]);
    assert_eq!(apply(&editor.texts["Main.snk"], &edits), "/* 🐍 */ import \"lib/units\";");

    let items = editor.ask_at("completion", "func f() { Game.A‸ }");
    assert_eq!(item(&items, "Add")["detail"], "Game.Add(int a, int b = 1) -> int");
    assert_eq!(item(&items, "Add")["documentation"]["value"], "Adds two numbers.");
}

#[test]
fn a_closing_quote_or_a_division_offers_nothing() {
    let mut editor = Editor::with_game();
    for (code, trigger) in [("func f() { print(\"a\"‸", "\""), ("func f(a) { a /‸", "/")] {
        let mut params = editor.edit("Main.snk", code);
        params["context"] = json!({"triggerKind": 2, "triggerCharacter": trigger});
        assert_eq!(editor.ask("textDocument/completion", params), json!([]));
    }
}

#[test]
fn signatures_mark_the_parameter_that_is_being_typed() {
    let mut editor = Editor::with_game();
    for (code, expected) in [
        ("spawn(‸", "spawn([hp: int], ...tags) -> Creep"),
        ("units.spawn(1, [2, 3], {a: 1, b: ‸", "spawn(hp: int, [...tags]) -> Creep"),
        ("Creep(‸);", "Creep([hp])"),
        ("army[0].hurt(‸", "hurt([amount: int = 1])"),
        ("Game.Add(max(1, 2)， ‸", "Game.Add(int a, [int b = 1]) -> int"),
        ("Game.Add(max(1, ‸), 2)", "max(a, [b], ...)"),
        ("Physics.Raycast(dt, ‸", "Physics.Raycast(vec2 from, [vec2 way]) -> Hit?"),
        ("get_component(self, \"Body\").Push(dt, ‸", "Body:Push(vec2 impulse, [bool wake = true])"),
        ("army.insert(0, ‸", "insert(index, [value])"),
        ("range(1, \"a,‸", "range(start, [end])"),
        ("Hit(self, ‸", "Hit(entity Other, [vec2 Point])"),
        ("var twice = n => n * 2; twice(‸", "func([n])"),
        ("if Game.Add(‸", "Game.Add([int a], int b = 1) -> int"),
        ("print(1; spawn(1)‸", ""),
        ("army.map(func(unit) { ‸", ""),
        ("func inner(a, ‸", ""),
    ] {
        let help = editor.ask_at("signatureHelp", &in_function(code));
        let shown = help["activeSignature"].as_u64().map(|active| {
            let signature = &help["signatures"][active as usize];
            let parameter = &signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize];
            let (label, parameter) =
                (signature["label"].as_str().unwrap(), parameter["label"].as_str().unwrap());
            let (name, list) = label.split_once('(').unwrap();
            format!("{name}({}", list.replacen(parameter, &format!("[{parameter}]"), 1))
        });
        assert_eq!(shown.unwrap_or_default(), expected, "{code}");
    }
}
