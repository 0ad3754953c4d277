use crate::editor::{Editor, apply};
use serde_json::{Value, json};

#[test]
fn formatting_gives_what_plait_fmt_does() {
    let mut editor = Editor::with(&[]);
    for text in [
        "var a = 1;\nvar 蛇=[\"🐍\",2];\nvar b = 2;\n",
        "\u{feff}var a=1; // one\r\n\r\n\r\n\r\nfunc f( ){ }",
    ] {
        editor.folder.write("Saved.snk", text);
        editor.folder.plait(&["fmt", "Saved.snk"]);
        let expected = editor.text_of("Saved.snk");
        assert_ne!(expected, text);

        assert_eq!(apply(text, &editor.ask_at("formatting", text)), expected);
        assert_eq!(editor.ask_at("formatting", &expected), json!([]));
    }
}

#[test]
fn code_that_does_not_parse_is_left_alone() {
    assert_eq!(Editor::with(&[]).ask_at("formatting", "var a=;"), Value::Null);
}
