//! `plait init`.

use crate::Desk;
use serde_json::{Value, json};

const API: &str = "plait declarations 1\nfunction Game.Jump(float height)\n";

fn read(desk: &Desk, name: &str) -> String {
    std::fs::read_to_string(desk.path(name)).unwrap()
}

fn read_json(desk: &Desk, name: &str) -> Value {
    serde_json::from_str(&read(desk, name)).unwrap()
}

#[test]
fn a_new_folder_runs_in_all_three_languages() {
    let desk = Desk::with(&[]);
    assert!(desk.output_of("init game/脚本").contains("created game/脚本/Door.lua\n"));
    // What an editor's build leaves behind is no script.
    desk.write("game/脚本/obj/Debug/Info.cs", "not C#");
    desk.write("game/脚本/plait/obj/Debug/Info.cs", "not C#");

    let outcome = desk.plait("run game/脚本 --frames 70");
    let mut lines: Vec<_> = outcome.out.lines().collect();
    lines.sort();
    let expected =
        ["The door is entity 0", "The guard has made round 1", "The guard is on duty", "The player is ready"];
    assert_eq!((outcome.code, lines, outcome.errors.as_str()), (0, expected.to_vec(), ""));
    assert_eq!(desk.output_of("check game/脚本 --deny-warnings"), "");

    assert_eq!(read_json(&desk, "game/脚本/plait.json"), json!({ "version": 1, "scripts": ["."] }));
    assert!(read(&desk, "game/脚本/.plait/lua/engine.lua").contains("---@class Transform"));
    assert_eq!(desk.output_of("init game/脚本"), "");
}

#[test]
fn it_renews_what_the_declarations_make_and_nothing_else() {
    let desk = Desk::with(&[("build/engine.api", API)]);
    desk.output_of("init scripts --api build/engine.api");
    assert_eq!(read_json(&desk, "scripts/plait.json")["api"], "../build/engine.api");
    assert_eq!(desk.output_of("check scripts --api build/engine.api"), "");

    let edited = ["Guard.snk", "Scripts.csproj", ".luarc.json", ".vscode/launch.json", ".gitignore"];
    for name in edited {
        desk.write(&format!("scripts/{name}"), "mine");
    }
    std::fs::remove_file(desk.path("scripts/Door.lua")).unwrap();
    desk.write("build/engine.api", &API.replace("Jump", "Leap"));

    let said = desk.output_of("init scripts");
    assert!(said.contains("renewed scripts/.plait/lua/engine.lua\n"), "{said}");
    assert!(said.contains("kept    scripts/.luarc.json\n"), "{said}");
    assert!(read(&desk, "scripts/.plait/lua/engine.lua").contains("Game.Leap"));
    assert!(read(&desk, "scripts/plait/Plait.Bindings.cs").contains("Leap"));
    for name in edited {
        assert_eq!(read(&desk, &format!("scripts/{name}")), "mine");
    }
    assert!(!desk.path("scripts/Door.lua").exists());
}

#[test]
fn a_folder_that_is_in_use_gets_no_starters_and_no_second_project() {
    let with_bom_and_crlf = format!("\u{feff}{}", API.replace('\n', "\r\n"));
    let desk =
        Desk::with(&[("ai/Wolf.lua", "return {}"), ("Game.csproj", ""), ("my.api", &with_bom_and_crlf)]);
    desk.output_of("init");
    assert_eq!(read_json(&desk, "plait.json")["api"], "my.api");
    assert!(desk.path("plait/Plait.Bindings.csproj").exists());
    for name in ["Door.lua", "Guard.snk", "Player.cs", "Scripts.csproj"] {
        assert!(!desk.path(name).exists(), "{name}");
    }
}

#[test]
fn other_declarations_leave_the_project_file_to_its_owner() {
    let project = "\u{feff}{ \"api\": \"old.api\" }\r\n";
    let desk = Desk::with(&[("plait.json", project), ("old.api", API), ("new.api", API)]);
    assert_eq!(desk.plait("init --api ./old.api").errors, "");
    assert!(desk.plait("init --api new.api").errors.contains("put \"api\": \"new.api\" in"));
    assert_eq!(read(&desk, "plait.json"), project);
}

#[test]
fn bad_input_is_named_and_nothing_is_written() {
    let desk = Desk::with(&[
        ("bad.api", "plait declarations 1\nfunction (\n"),
        ("comma/plait.json", "{\n\"api\": \"a\",\n}"),
        ("number/plait.json", "{ \"api\": 1 }"),
        ("lost/plait.json", "{ \"api\": \"lost.api\" }"),
    ]);
    for (arguments, cause) in [
        ("new --api bad.api", "bad.api:2"),
        ("new --api absent.api", "absent.api"),
        ("bad.api", "cannot make 'bad.api'"),
        ("comma", "plait.json:3"),
        ("number", "not 1"),
        ("lost", "lost.api"),
    ] {
        let outcome = desk.plait(&format!("init {arguments}"));
        assert!(outcome.code == 1 && outcome.out.is_empty(), "{outcome:?}");
        assert!(outcome.errors.contains(cause), "{outcome:?}");
    }
    assert!(!desk.path("new").exists());
}
