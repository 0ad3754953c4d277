//! How the server finds the scripts and the declarations, and follows the disk.

use crate::editor::{Editor, Folder};
use serde_json::json;

const USES_ENGINE: &str = "var a = Game.Add(1);";
const USES_MODULE: &str = "import \"lib/util\"; var a = Game.Add(one);";
const NO_ENGINE: &str = "Main.snk:1:9: undeclared name `Game`";

#[test]
fn the_declarations_are_named_by_a_flag_an_option_or_the_project_or_are_found() {
    let folder =
        Folder::with(&[("Main.snk", USES_ENGINE), ("out/engine.txt", crate::ENGINE), ("java.api", "x")]);
    let is_clean = |arguments: &[&str], options| {
        Editor::start(&folder, arguments, json!({"initializationOptions": options})).problems().is_empty()
    };
    assert!(!is_clean(&[], json!(null)));
    assert!(is_clean(&["--stdio", "--api", "out/engine.txt"], json!({"api": "java.api"})));
    assert!(is_clean(&[], json!({"api": "out/engine.txt", "scripts": []})));

    folder.write("out/game.api", crate::ENGINE);
    assert!(is_clean(&[], json!({"api": ""})));
    folder.write("near.api", "plait declarations 1");
    assert!(!is_clean(&[], json!({})));
    folder.write("plait.json", "\u{feff}{\"api\": \"out/engine.txt\"}");
    assert!(is_clean(&[], json!({})));
}

#[test]
fn the_folder_of_scripts_is_found_below_the_workspace() {
    let mut editor = Editor::with(&[
        ("build/game.api", crate::ENGINE),
        ("one/scripts/ai/Guard.snk", USES_MODULE),
        ("one/scripts/lib/util.snk", "const one = 1;"),
        ("two/Main.snk", "import \"lib/util\"; var a = two;"),
        ("two/lib/util.snk", "const two = 2;"),
    ]);
    assert!(editor.problems().is_empty());

    // As in the game, a path does not start from the file that has it.
    editor.edit("two/lib/more.snk", "import \"util\";");
    assert!(editor.problems()[0].contains("cannot find the module \"util\""));
}

#[test]
fn a_first_import_settles_which_folder_it_is() {
    let mut editor = Editor::with(&[("game.api", crate::ENGINE), ("lib/util.snk", "const one = 1;")]);
    editor.edit("lib/more.snk", "");
    editor.problems();
    editor.replace("lib/more.snk", 0..0, USES_MODULE);
    assert!(editor.problems().is_empty());
}

#[test]
fn a_project_may_load_several_folders_and_lie_above_the_workspace() {
    let folder = Folder::with(&[
        ("plait.json", include_str!("project1.json")),
        ("game.api", crate::ENGINE),
        ("game/Main.snk", USES_MODULE),
        ("shared/lib/util.snk", "const one = 1;"),
        ("tests/Bad.snk", "not Snake"),
    ]);
    for root in [json!(folder.uri("")), json!(folder.uri("game")), json!(null)] {
        let mut editor = Editor::start(&folder, &[], json!({"rootUri": root}));
        editor.edit("game/Main.snk", USES_MODULE);
        assert!(editor.problems().is_empty(), "{root}");
    }
}

#[test]
fn a_rename_reaches_each_project_that_shares_the_folder() {
    let project = r#"{"scripts": [".", "../shared"]}"#;
    let user = "import \"util\"; var a = one;";
    let mut editor = Editor::with(&[
        ("a/plait.json", project),
        ("a/A.snk", user),
        ("b/plait.json", project),
        ("b/B.snk", user),
        ("shared/util.snk", "const one = 1;"),
    ]);
    let mut params = editor.edit("a/A.snk", "import \"util\"; var a = o‸ne;");
    params["newName"] = "two".into();
    let edit = editor.ask("textDocument/rename", params);
    assert_eq!(
        Vec::from_iter(editor.edited_texts(&edit).into_keys()),
        ["a/A.snk", "b/B.snk", "shared/util.snk"]
    );
}

#[test]
fn a_file_outside_any_project_imports_from_its_own_folder() {
    let folder = Folder::with(&[("game.api", crate::ENGINE), ("lib/util.snk", "const one = 1;")]);
    let mut editor = Editor::start(&folder, &[], json!({"rootUri": folder.uri("elsewhere")}));
    editor.edit("Main.snk", USES_MODULE);
    editor.edit("untitled:Untitled-1", "var a = nobody;");
    assert_eq!(editor.problems(), ["untitled:Untitled-1:1:9: undeclared name `nobody`"]);

    editor.close("untitled:Untitled-1");
    editor.edit("lib/util.snk", "const two = 1;");
    assert_eq!(editor.problems(), ["Main.snk:1:37: undeclared name `one`"]);
}

#[test]
fn with_no_workspace_an_open_file_says_where_the_project_is() {
    let folder = Folder::with(&[
        ("game.api", crate::ENGINE),
        ("lib/util.snk", "const one = 1;"),
        ("Bad.snk", "var a = b;"),
    ]);
    let mut editor = Editor::start(&folder, &[], json!({"rootUri": null}));
    editor.edit("ai/Guard.snk", USES_MODULE);
    assert_eq!(editor.problems(), ["Bad.snk:1:9: undeclared name `b`"]);
}

#[test]
fn a_workspace_folder_may_come_and_go() {
    let folder = Folder::with(&[("Main.snk", USES_ENGINE)]);
    let mut editor = Editor::start(&folder, &[], json!({"rootUri": null}));
    let folders = json!([{"uri": folder.uri(""), "name": "game"}]);
    editor.tell("workspace/didChangeWorkspaceFolders", json!({"event": {"added": folders, "removed": []}}));
    assert_eq!(editor.problems(), [NO_ENGINE]);
    editor.tell("workspace/didChangeWorkspaceFolders", json!({"event": {"added": [], "removed": folders}}));
    assert!(editor.problems().is_empty());
}

#[test]
fn changes_on_disk_are_noticed_with_no_word_from_the_editor() {
    let mut editor = Editor::with(&[("Main.snk", USES_ENGINE)]);
    editor.await_problems(&[NO_ENGINE]);
    editor.folder.write("game.api", crate::ENGINE);
    editor.await_problems(&[]);
    editor.folder.write("game.api", "plait declarations 1\nfunction Game.Add()\n");
    editor.await_problems(&["Main.snk:1:9: `Game.Add` takes 0 arguments but is given 1: Game.Add()"]);
    std::fs::remove_file(editor.folder.path("Main.snk")).unwrap();
    editor.await_problems(&[]);
}

#[test]
fn a_fault_in_the_set_up_is_shown_once() {
    let folder =
        Folder::with(&[("plait.json", "{\n\"api\": 1,,}"), ("bad.api", "plait declarations 1\nfunction (")]);
    let mut editor = Editor::start(&folder, &[], json!({}));
    editor.problems();
    editor.edit("Main.snk", "");
    let found = editor.problems();
    assert!(
        found[0].starts_with("bad.api:2:1: ") && found[1].starts_with("plait.json:2:1: this is not JSON"),
        "{found:?}"
    );
    assert_eq!(editor.heard.iter().filter(|message| message["method"] == "window/showMessage").count(), 2);

    let mut editor = Editor::start(&Folder::with(&[]), &["--api", "gone.api"], json!({}));
    editor.edit("Main.snk", "");
    editor.problems();
    assert!(editor.heard[0]["params"]["message"].as_str().unwrap().contains("gone.api"));
}

#[test]
fn a_project_file_from_a_newer_release_is_refused() {
    let folder = Folder::with(&[("plait.json", r#"{"version": 2, "scripts": 5}"#)]);
    let refusal = "the file has version 2, but this Plait reads up to 1";
    assert_eq!(Editor::start(&folder, &[], json!({})).problems(), [format!("plait.json:1:1: {refusal}")]);
    assert!(folder.plait(&["init", "."]).contains(refusal));
}
