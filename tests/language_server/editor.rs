//! A small editor, with a folder of its own and a server.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// Stands for the caret in a text.
pub const CARET: char = '‸';

/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Folder(Rc<tempfile::TempDir>);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("plait 桌 #").tempdir().unwrap().into());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// No server sees the file half written.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(".draft"), content).unwrap();
        std::fs::rename(self.path(".draft"), self.path(name)).unwrap();
    }

    pub fn uri(&self, name: &str) -> String {
        let escape = |byte: u8| match byte {
            b'/' | b'.' | b'_' | b'-' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
                char::from(byte).to_string()
            }
            _ => format!("%{byte:02X}"),
        };
        let path: String = self.path(name).to_str().unwrap().bytes().map(escape).collect();
        if name.starts_with("untitled:") { name.to_owned() } else { format!("file://{path}") }
    }

    pub fn name_of(&self, uri: &str) -> String {
        uri.strip_prefix(&self.uri("")).unwrap_or(uri).to_owned()
    }

    /// Gives what the command prints, on both of its outputs.
    pub fn plait(&self, arguments: &[&str]) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plait"));
        let output = command.args(arguments).current_dir(self.path("")).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }
}

pub struct Editor {
    pub folder: Folder,
    server: Child,
    input: ChildStdin,
    messages: Receiver<Value>,
    last_id: u32,
    /// The open files.
    pub texts: BTreeMap<String, String>,
    /// The latest of each file that has any.
    pub diagnostics: BTreeMap<String, Vec<Value>>,
    /// All that the server has sent unasked.
    pub heard: Vec<Value>,
}

impl Editor {
    /// With the engine's declarations and the module `lib/units`.
    pub fn with_game() -> Self {
        Self::with(&[("game.api", crate::ENGINE), ("lib/units.snk", crate::UNITS), ("Other.snk", "")])
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::start(&Folder::with(files), &[], json!({}))
    }

    /// `params` add to those of `initialize`, or replace them.
    pub fn start(folder: &Folder, arguments: &[&str], params: Value) -> Self {
        let mut editor = Self::spawn(folder, arguments);
        let mut all = json!({"processId": null, "rootUri": folder.uri(""), "capabilities": {}});
        all.as_object_mut().unwrap().extend(params.as_object().unwrap().clone());
        editor.ask("initialize", all);
        editor.tell("initialized", json!({}));
        editor
    }

    pub fn spawn(folder: &Folder, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plait"));
        command.arg("lsp").args(arguments).current_dir(folder.path(""));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut output) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));

        let (sender, messages) = mpsc::channel();
        std::thread::spawn(
            move || while read_message(&mut output).is_some_and(|it| sender.send(it).is_ok()) {},
        );
        let (texts, diagnostics) = Default::default();
        Self {
            folder: folder.clone(),
            server,
            input,
            messages,
            last_id: 0,
            texts,
            diagnostics,
            heard: Vec::new(),
        }
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub fn send_body(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn tell(&mut self, method: &str, params: Value) {
        self.send_body(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Gives the whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send_body(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
        loop {
            let message = self.receive();
            if message["id"] == id && message["method"].is_null() {
                return message;
            }
        }
    }

    /// Gives the result of a request that must work.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    pub fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(PATIENCE).unwrap();
        if message["method"] == "textDocument/publishDiagnostics" {
            let name = self.folder.name_of(message["params"]["uri"].as_str().unwrap());
            self.diagnostics.insert(name, message["params"]["diagnostics"].as_array().unwrap().clone());
            self.diagnostics.retain(|_, found| !found.is_empty());
        }
        assert!(!message.to_string().contains("internal error"), "{message}");
        if !message["method"].is_null() {
            self.heard.push(message.clone());
        }
        message
    }

    /// Opens a file, or gives an open one a whole new text. Gives the parameters of a request at its caret.
    pub fn edit(&mut self, name: &str, marked: &str) -> Value {
        let (uri, text) = (self.folder.uri(name), marked.replace(CARET, ""));
        if self.texts.insert(name.to_owned(), text.clone()).is_some() {
            let document = json!({"uri": uri, "version": self.last_id});
            self.tell(
                "textDocument/didChange",
                json!({"textDocument": document, "contentChanges": [{"text": text}]}),
            );
        } else {
            let language = if name.starts_with("untitled:") { "snake" } else { "" };
            let document = json!({"uri": uri, "languageId": language, "version": 0, "text": text});
            self.tell("textDocument/didOpen", json!({"textDocument": document}));
        }
        self.params_at(name, position_of(&text, marked.find(CARET).unwrap_or(0)))
    }

    /// Replaces some bytes of an open file.
    pub fn replace(&mut self, name: &str, bytes: std::ops::Range<usize>, new_text: &str) {
        let text = self.texts.get_mut(name).unwrap();
        let range = json!({"start": position_of(text, bytes.start), "end": position_of(text, bytes.end)});
        text.replace_range(bytes, new_text);
        let document = json!({"uri": self.folder.uri(name), "version": self.last_id});
        let changes = json!([{"range": range, "text": new_text}]);
        self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(name);
        self.tell("textDocument/didClose", json!({"textDocument": {"uri": self.folder.uri(name)}}));
    }

    /// They have what any request at a position needs.
    pub fn params_at(&self, name: &str, position: Value) -> Value {
        let document = json!({"uri": self.folder.uri(name)});
        json!({"textDocument": document, "position": position, "context": {"includeDeclaration": true, "triggerKind": 1}})
    }

    /// Asks about the caret of `Main.snk`, which gets this text.
    pub fn ask_at(&mut self, method: &str, marked: &str) -> Value {
        let params = self.edit("Main.snk", marked);
        self.ask(&format!("textDocument/{method}"), params)
    }

    /// Waits for all the problems, and gives each as `plait check` would.
    pub fn problems(&mut self) -> Vec<String> {
        self.ask("textDocument/hover", self.params_at("no file", json!({"line": 0, "character": 0})));
        self.problems_so_far()
    }

    fn problems_so_far(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, found) in &self.diagnostics {
            for diagnostic in found {
                let [line, column] = numbers_of(&diagnostic["range"]["start"]).map(|number| number + 1);
                let label = if diagnostic["severity"] == 2 { "warning: " } else { "" };
                lines.push(format!(
                    "{label}{name}:{line}:{column}: {}",
                    diagnostic["message"].as_str().unwrap()
                ));
            }
        }
        lines
    }

    /// Sends nothing, and waits until the server has told of just these.
    pub fn await_problems(&mut self, expected: &[&str]) {
        while self.problems_so_far() != expected {
            self.receive();
        }
    }

    pub fn text_of(&self, name: &str) -> String {
        let on_disk = || std::fs::read_to_string(self.folder.path(name)).unwrap();
        self.texts.get(name).cloned().unwrap_or_else(on_disk)
    }

    /// `lib/units.snk:3 hp`, for each location.
    pub fn places(&self, locations: &Value) -> Vec<String> {
        let describe = |location: &Value| {
            let name = self.folder.name_of(location["uri"].as_str().unwrap());
            let (text, range) = (self.text_of(&name), &location["range"]);
            format!("{name}:{} {}", numbers_of(&range["start"])[0] + 1, &text[bytes_of(&text, range)])
        };
        locations.as_array().unwrap().iter().map(describe).collect()
    }

    /// The new text of each file that a workspace edit changes.
    pub fn edited_texts(&self, edit: &Value) -> BTreeMap<String, String> {
        let with_edits = |(uri, edits): (&String, &Value)| {
            let name = self.folder.name_of(uri);
            let text = apply(&self.text_of(&name), edits);
            (name, text)
        };
        edit["changes"].as_object().unwrap().iter().map(with_edits).collect()
    }

    pub fn exit_code(&mut self) -> i32 {
        self.server.wait().unwrap().code().unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|&length| length > 0)?;
    }
    let length = header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    serde_json::from_reader(output.take(length)).ok()
}

pub fn numbers_of(position: &Value) -> [usize; 2] {
    ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize)
}

/// In UTF-16, and so for the next.
pub fn position_of(text: &str, offset: usize) -> Value {
    let (before, line_start) = (&text[..offset], text[..offset].rfind('\n').map_or(0, |end| end + 1));
    json!({"line": before.matches('\n').count(), "character": before[line_start..].encode_utf16().count()})
}

pub fn bytes_of(text: &str, range: &Value) -> std::ops::Range<usize> {
    let offset_of = |position: &Value| {
        let [line, column] = numbers_of(position);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let units: Vec<_> = text[start..].encode_utf16().take(column).collect();
        start + String::from_utf16(&units).unwrap().len()
    };
    offset_of(&range["start"])..offset_of(&range["end"])
}

/// The edits are in order.
pub fn apply(text: &str, edits: &Value) -> String {
    let mut edited = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        edited.replace_range(bytes_of(text, &edit["range"]), edit["newText"].as_str().unwrap());
    }
    edited
}

/// The Snake files below a folder of this project, by their paths from there.
pub fn scripts_in(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let paths =
        walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let with_text = |path: PathBuf| {
        (
            path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned(),
            std::fs::read_to_string(&path).unwrap(),
        )
    };
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "snk")).map(with_text).collect()
}
