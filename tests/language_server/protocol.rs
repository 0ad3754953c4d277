//! The life cycle, and editors that get the protocol wrong.

use crate::editor::{Editor, Folder};
use serde_json::{Value, json};

#[test]
fn the_exit_code_says_whether_it_was_shut_down() {
    let mut editor = Editor::with(&[]);
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.request("workspace/symbol", json!({"query": ""}))["error"]["code"], -32600);
    editor.tell("exit", Value::Null);
    assert_eq!(editor.exit_code(), 0);

    let mut editor = Editor::with(&[]);
    editor.tell("exit", Value::Null);
    assert_eq!(editor.exit_code(), 1);
}

#[test]
fn it_ends_with_its_input() {
    assert_eq!(Folder::with(&[]).plait(&["lsp"]), "");
}

#[test]
fn nothing_comes_before_initialize_and_that_comes_once() {
    let mut editor = Editor::spawn(&Folder::with(&[]), &[]);
    editor.edit("Main.snk", "var a = b;");
    assert_eq!(editor.request("shutdown", Value::Null)["error"]["code"], -32002);
    assert_eq!(editor.request("initialize", json!(5))["error"]["code"], -32602);
    assert_eq!(
        editor.ask("initialize", json!({"capabilities": 5}))["capabilities"]["positionEncoding"],
        "utf-16"
    );
    assert_eq!(editor.request("initialize", json!({}))["error"]["code"], -32600);
    assert!(editor.problems().is_empty());
}

#[test]
fn nonsense_gets_an_error_and_the_server_goes_on() {
    let mut editor = Editor::with(&[]);
    for (body, code) in
        [("{", -32700), ("", -32700), ("[]", -32600), (r#"{"id": {}, "method": "shutdown"}"#, -32600)]
    {
        editor.send_body(body);
        assert_eq!(editor.receive()["error"]["code"], code, "{body}");
    }
    let frames: [&[u8]; 3] = [
        b"Content-Length: 2\r\n\r\n\xff\xfe",
        b"Content-Length: 99999999999999\r\n\r\n",
        b"Length: 2\r\n\r\n{}",
    ];
    for frame in frames {
        editor.send_bytes(frame);
        assert_eq!(editor.receive()["error"]["code"], -32700);
    }

    assert_eq!(editor.request("snake/charm", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.request("textDocument/hover", json!({"position": -1}))["error"]["code"], -32602);
    editor.tell("$/cancelRequest", json!({"id": 1}));
    editor.tell("textDocument/didOpen", json!({"textDocument": 7}));
    editor.tell(
        "textDocument/didChange",
        json!({"textDocument": {"uri": "a:b", "version": 1}, "contentChanges": []}),
    );
    editor.edit("Main.snk", "var a = b;");
    assert_eq!(editor.problems().len(), 1);
    assert_eq!(editor.heard.iter().filter(|message| message["method"] == "window/logMessage").count(), 2);
}

#[test]
fn a_position_past_the_end_is_at_the_end() {
    let mut editor = Editor::with(&[]);
    editor.edit("Main.snk", "var a = [\"🐍\"]; var b = a");
    let far = json!({"line": u32::MAX, "character": u32::MAX});
    for position in [json!({"line": 0, "character": 999}), far.clone()] {
        let hover = editor.ask("textDocument/hover", editor.params_at("Main.snk", position));
        assert_eq!(hover["range"]["end"]["character"], 25);
    }

    let inside_emoji = json!({"line": 0, "character": 11});
    let changes = [(&far, ";"), (&inside_emoji, "x")]
        .map(|(at, text)| json!({"range": {"start": at, "end": at}, "text": text}));
    let document = json!({"uri": editor.folder.uri("Main.snk"), "version": 2});
    editor.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
    assert!(editor.problems().is_empty());
}

#[test]
fn code_that_is_as_deep_as_the_parser_allows_is_answered() {
    let mut editor = Editor::with(&[]);
    let (open, close) = ("[".repeat(900), "]".repeat(900));
    let chain = ".next".repeat(9000);
    let text =
        format!("class Link {{ var next: Link; }} var deep = {open}{close}; var la‸st = Link(){chain};");
    assert_eq!(editor.ask_at("hover", &text)["contents"]["value"], "```snake\nvar last: Link\n```");
    assert_eq!(editor.ask_at("documentSymbol", &text).as_array().unwrap().len(), 4);
}
