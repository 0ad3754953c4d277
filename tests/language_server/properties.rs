//! What must hold for any edits. The programs are the examples, changed at random. `PLAIT_SEEDS=N` tries more of them.

use crate::diagnostics::checked;
use crate::editor::{Editor, Folder, position_of, scripts_in};
use fastrand::Rng;
use serde_json::json;
use std::ops::Range;

const REQUESTS: [&str; 8] = [
    "completion",
    "hover",
    "signatureHelp",
    "definition",
    "references",
    "documentHighlight",
    "prepareRename",
    "rename",
];

const SCRAPS: [&str; 24] = [
    ".",
    "?.",
    "(",
    ")",
    "{",
    "}",
    "[",
    "\"",
    "\\(",
    "\"\"\"",
    ";",
    ",",
    ":",
    "=>",
    "/*",
    "//",
    "\n",
    "@",
    "🐍",
    "蛇",
    "（",
    " class ",
    " func ",
    " import \"",
];

fn seeds(usual: u64) -> Range<u64> {
    0..std::env::var("PLAIT_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

fn folder_of(files: &[(String, String)]) -> Folder {
    Folder::with(&Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text.as_str()))))
}

fn words_in(text: &str) -> Vec<Range<usize>> {
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    let range_of = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    };
    words.filter(|word| !word.is_empty()).map(range_of).collect()
}

fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

fn slip(random: &mut Rng, text: &str) -> (Range<usize>, &'static str) {
    let start = text.floor_char_boundary(random.usize(..=text.len()));
    let end = text.floor_char_boundary(start + pick(random, &[0, 0, 1, 5, 30]));
    (start..end, if random.bool() { *pick(random, &SCRAPS) } else { "" })
}

#[test]
fn every_request_is_answered_at_every_position_of_broken_code() {
    let mut editor = Editor::with_game();
    let programs = [scripts_in("examples"), vec![(String::new(), crate::UNITS.to_owned()); 8]].concat();
    for seed in seeds(4) {
        let random = &mut Rng::with_seed(seed);
        let lines: Vec<_> =
            pick(random, &programs).1.lines().filter(|line| !line.trim().starts_with("//")).collect();
        let starts: Vec<_> =
            (0..lines.len()).filter(|&line| lines[line].starts_with(char::is_alphabetic)).collect();
        let mut text = format!("import \"lib/units\";\n{}", lines[*pick(random, &starts)..].join("\n"));
        text.truncate(text.floor_char_boundary(250));
        for _ in 0..4 {
            let (bytes, new_text) = slip(random, &text);
            text.replace_range(bytes, new_text);
        }

        let start = editor.edit("Main.snk", &text);
        editor.ask("textDocument/documentSymbol", start.clone());
        editor.ask("textDocument/formatting", start);
        for offset in (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)) {
            let mut params = editor.params_at("Main.snk", position_of(&text, offset));
            params["newName"] = "hp".into();
            for request in REQUESTS {
                const REFUSED: i32 = -32803;
                let error = &editor.request(&format!("textDocument/{request}"), params.clone())["error"];
                assert!(
                    error.is_null() || error["code"] == REFUSED,
                    "{request} at {offset} of {text}: {error}"
                );
            }
        }
    }
}

/// Lines that a module may have or lack. Each matters to some other file, often one that does not have its words.
const DECLARATIONS: [(&str, &[&[&str]]); 6] = [
    (
        "base.snk",
        &[
            &[
                "class Root { var id; }",
                "class Root { var id: int; func init(id) {} }",
                "class Root { func id() {} }",
            ],
            &["enum Mood { Calm }", "enum Mood { Calm, Wild }", "class Mood { var calm; }"],
            &[
                "func OnUpdate(dt) {}",
                "const LIMIT = 1;",
                "const LIMIT = \"a\";",
                "var LIMIT: string;",
                "func abs() {}",
            ],
        ],
    ),
    (
        "middle.snk",
        &[
            &["import \"base\";", "import \"base\";", "import \"base\" as b;", "import \"side\";"],
            &[
                "class Unit : Root { var hp; }",
                "class Unit { var hp: int; }",
                "class Unit : Root { func act(a) {} }",
            ],
            &[
                "func make() -> Unit { return null; }",
                "func make() -> Mood? { return null; }",
                "func make(a) {}",
            ],
        ],
    ),
    (
        "side.snk",
        &[
            &["import \"middle\";", "import \"middle\";", "import \"base\";"],
            &[
                "class Boss : Unit { var rage; }",
                "class Boss : Root { var rage; }",
                "class Boss : Unit { func act() {} }",
            ],
            &["class Root { var other; }", "const LIMIT = 2;", "var spare;", "var spare;"],
        ],
    ),
    (
        "A.snk",
        &[
            &["import \"middle\";"],
            &["var a = make().id;", "var a = make().rage;", "var a: string = make();", "var a = Unit();"],
        ],
    ),
    (
        "B.snk",
        &[
            &["import \"middle\";"],
            &["func f(u: Unit) { u.act(); }", "class Own : Unit { var id; }", "var a = make().idd;"],
        ],
    ),
    (
        "C.snk",
        &[
            &["import \"base\";"],
            &["import \"side\";"],
            &["var a: int = LIMIT + abs(1);", "func OnUpdat(dt) {}", "var a = Boss();"],
        ],
    ),
];

fn fresh_problems(editor: &Editor) -> Vec<String> {
    let mut fresh = Editor::start(&editor.folder, &[], json!({}));
    for (name, text) in &editor.texts {
        fresh.edit(name, text);
    }
    fresh.problems()
}

#[test]
fn problems_after_edits_of_declarations_are_those_of_plait_check() {
    for seed in seeds(6) {
        let random = &mut Rng::with_seed(seed);
        let choose = |random: &mut Rng, choices: &[&'static str]| {
            if random.u8(..8) == 0 { "" } else { *pick(random, choices) }
        };
        let mut lines =
            DECLARATIONS.map(|(_, slots)| Vec::from_iter(slots.iter().map(|slot| choose(random, slot))));
        let (mut editor, saved) = (Editor::with(&[("plait.json", "{}")]), Folder::with(&[]));
        for step in 0..40 {
            let file = if step < lines.len() {
                step
            } else {
                random.usize(..lines.len()).min(random.usize(..lines.len()))
            };
            let ((name, slots), slot) = (DECLARATIONS[file], random.usize(..lines[file].len()));
            lines[file][slot] = choose(random, slots[slot]);
            editor.edit(name, &lines[file].join("\n"));
            saved.write(name, lines[file].join("\n"));

            let mut found = editor.problems();
            found.sort();
            assert_eq!(found, checked(&saved, &[]), "seed {seed}, after {name} of {:#?}", editor.texts);
        }
    }
}

#[test]
fn problems_after_any_edits_are_those_of_a_fresh_server() {
    let files = scripts_in("examples/tower_defence");
    for seed in seeds(3) {
        let random = &mut Rng::with_seed(seed);
        let mut editor = Editor::start(&folder_of(&files), &[], json!({}));
        for _ in 0..12 {
            let (name, original) = pick(random, &files);
            if !editor.texts.contains_key(name) {
                editor.edit(name, original);
            }
            let (text, words) = (editor.text_of(name), words_in(&editor.text_of(name)));
            match random.u8(..8) {
                0 => editor.close(name),
                1 => editor.replace(name, 0..text.len(), original),
                2 => {
                    editor.folder.write(name, &text);
                    editor.close(name);
                }
                3..6 => {
                    editor.replace(name, pick(random, &words).clone(), &text[pick(random, &words).clone()])
                }
                _ => {
                    let (bytes, new_text) = slip(random, &text);
                    editor.replace(name, bytes, new_text);
                }
            }
            if random.bool() {
                assert_eq!(editor.problems(), fresh_problems(&editor), "seed {seed}");
            }
        }
    }
}

/// The new name is often one that the file has, so that it may collide.
#[test]
fn a_rename_leaves_a_program_that_does_the_same() {
    let mut files = scripts_in("examples/tower_defence");
    let play = |folder: &Folder| folder.plait(&["run", ".", "--frames", "1500", "--no-jit"]);
    // The game must not depend on chance.
    for (_, text) in &mut files {
        *text = text.replace("random_float(0, TAU)", "len(creeps)").replace("random_weighted()", "keys()[0]");
    }
    let expected = play(&folder_of(&files));
    assert!(expected.contains("wave 1"), "{expected}");

    for seed in seeds(3) {
        let random = &mut Rng::with_seed(seed);
        let mut editor = Editor::start(&folder_of(&files), &[], json!({}));
        let mut renamed = Vec::new();
        while renamed.len() < 15 {
            let name = &pick(random, &files).0;
            let (text, words) = (editor.text_of(name), words_in(&editor.text_of(name)));
            let (word, other) = (pick(random, &words).clone(), &text[pick(random, &words).clone()]);
            let mut params = editor.params_at(name, position_of(&text, word.start));
            params["newName"] =
                if random.bool() { other.into() } else { format!("名{}", renamed.len()).into() };

            let response = editor.request("textDocument/rename", params.clone());
            if response["error"].is_null() {
                renamed.push(format!("{} to {}", &text[word], params["newName"]));
                for (name, text) in editor.edited_texts(&response["result"]) {
                    editor.folder.write(&name, &text);
                    editor.edit(&name, &text);
                }
            }
        }
        assert_eq!(play(&editor.folder), expected, "seed {seed}: {renamed:#?}");
    }
}
