//! The server between `initialize` and `exit`.

use super::client::{Client, log_error, show_error};
use super::layout::with_plain_paths;
use super::publisher::Publisher;
use super::requests::{self, Answerer};
use super::survey::{WATCHED_FILES, Watcher};
use super::uri::{normalized, path_of};
use super::workspace::Workspace;
use super::{Event, transport};
use crate::ide::Engine;
use crate::settings::Settings;
use gen_lsp_types::{
    DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use plait::runtime::Error;
use serde_json::{Value, from_value, json};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc::{Receiver, Sender};

pub struct Server {
    client: Client,
    workspace: Workspace,
    publisher: Publisher,
    is_shut_down: bool,
}

impl Server {
    /// `params` are those of `initialize`, and `api` is the file that the command names.
    pub fn new(params: &Value, api: Option<&Path>, default_engine: Engine, events: Sender<Event>) -> Self {
        let client = Client::new(&params["capabilities"]);
        let folders = workspace_folders(params);
        let here = std::env::current_dir().unwrap_or_default();
        let settings =
            Settings::from_json(&params["initializationOptions"], folders.first().unwrap_or(&here));
        let mut settings = settings.unwrap_or_else(|error| {
            show_error(format!("initializationOptions: {error}"));
            Settings::default()
        });
        settings.api = api.map(|file| here.join(file)).or(settings.api);
        let settings = with_plain_paths(settings);

        let workspace =
            Workspace::new(folders, settings, client.encoding, default_engine, Watcher::start(events));
        Self { client, workspace, publisher: Publisher::default(), is_shut_down: false }
    }

    /// The result of `initialize`.
    pub fn introduction(&self) -> Value {
        const INCREMENTAL: u32 = 2;
        json!({
            "serverInfo": {"name": "plait", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": self.client.encoding.kind(),
                "textDocumentSync": {"openClose": true, "change": INCREMENTAL},
                "completionProvider": {"triggerCharacters": [".", "@", "\"", "/"]},
                "hoverProvider": true,
                "signatureHelpProvider": {"triggerCharacters": ["(", ",", "（", "，"]},
                "definitionProvider": true,
                "referencesProvider": true,
                "documentHighlightProvider": true,
                "renameProvider": {"prepareProvider": true},
                "documentSymbolProvider": true,
                "workspaceSymbolProvider": true,
                "documentFormattingProvider": true,
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        })
    }

    pub fn run(mut self, events: &Receiver<Event>) -> ExitCode {
        loop {
            let has_work = !self.publisher.is_done() && !self.is_shut_down;
            let event = if has_work {
                events.try_recv().ok()
            } else {
                Some(events.recv().unwrap_or(Event::InputEnded))
            };
            match event {
                None => self.check_a_little(),
                Some(Event::Message(Message::Request(request))) => transport::send(self.answer(request)),
                Some(Event::Message(Message::Notification(notification)))
                    if notification.method == "exit" =>
                {
                    break;
                }
                Some(Event::Message(Message::Notification(Notification { method, params }))) => {
                    if let Err(error) = guarded(|| self.take_note(&method, params)).flatten() {
                        log_error(format!("{method}: {error}"));
                    }
                }
                Some(Event::Message(Message::Response(_))) => {}
                Some(Event::Nonsense(code, message)) => transport::refuse(code, &message),
                Some(Event::DiskChanged) => self.reload(),
                Some(Event::InputEnded) => break,
            }
        }
        if self.is_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn check_a_little(&mut self) {
        if let Err(error) = guarded(|| self.publisher.step(&mut self.workspace)) {
            log_error(error);
        }
    }

    fn reload(&mut self) {
        self.workspace.invalidate();
        self.publisher.restart();
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let refusal =
            |code: ErrorCode, message: &str| Response::new_err(id.clone(), code as i32, message.to_owned());
        if self.is_shut_down {
            return refusal(ErrorCode::InvalidRequest, "the server has been shut down");
        }
        match method.as_str() {
            "initialize" => return refusal(ErrorCode::InvalidRequest, "the server is already initialized"),
            "shutdown" => {
                self.is_shut_down = true;
                return Response::new_ok(id, ());
            }
            // Edits that were made for an older text of a file would damage it.
            "textDocument/rename" => self.reload(),
            _ => {}
        }

        // So an editor that has an answer also has the problems of all that it had sent before.
        while !self.publisher.is_done() && !requests::comes_while_typing(&method) {
            self.check_a_little();
        }
        let answered = guarded(|| {
            self.workspace.update();
            Answerer { workspace: &self.workspace, client: self.client }.answer(&method, &params)
        });
        match answered {
            Ok(response_result) => Response { id, response_result },
            Err(panic) => refusal(ErrorCode::InternalError, &panic),
        }
    }

    fn take_note(&mut self, method: &str, params: Value) -> Result<(), String> {
        let documents = &mut self.workspace.documents;
        let bad_params = |cause: serde_json::Error| cause.to_string();
        match method {
            "initialized" => {
                self.ask_to_watch_files();
                self.publisher.restart();
            }
            "textDocument/didOpen" => {
                let params: DidOpenTextDocumentParams = from_value(params).map_err(bad_params)?;
                self.publisher.note_edit(documents.open(params.text_document));
                self.reload();
            }
            "textDocument/didChange" => self.change(from_value(params).map_err(bad_params)?)?,
            "textDocument/didClose" => {
                let params: DidCloseTextDocumentParams = from_value(params).map_err(bad_params)?;
                documents.close(&documents.path_of(&params.text_document.uri).unwrap_or_default());
                self.reload();
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => self.reload(),
            "workspace/didChangeWorkspaceFolders" => {
                let DidChangeWorkspaceFoldersParams { event } = from_value(params).map_err(bad_params)?;
                let folders = &mut self.workspace.folders;
                folders.retain(|path| {
                    event.removed.iter().all(|gone| path_of(&gone.uri.0).as_ref() != Some(path))
                });
                folders.extend(event.added.iter().filter_map(|folder| path_of(&folder.uri.0)));
                self.reload();
            }
            _ => {}
        }
        Ok(())
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) -> Result<(), String> {
        let (uri, documents) =
            (&params.text_document.text_document_identifier.uri, &mut self.workspace.documents);
        let path = documents.path_of(uri).unwrap_or_default();
        let document = documents.get_mut(&path).ok_or_else(|| format!("{} is not open", uri.0))?;
        document.version = params.text_document.version;
        for change in params.content_changes {
            document.apply(change, self.client.encoding);
        }
        self.workspace.note_edit(&path);
        self.publisher.note_edit(path);
        Ok(())
    }

    fn ask_to_watch_files(&self) {
        const METHOD: &str = "workspace/didChangeWatchedFiles";
        if self.client.can_watch_files {
            let watchers = WATCHED_FILES.map(|pattern| json!({"globPattern": pattern}));
            let registration =
                json!({"id": METHOD, "method": METHOD, "registerOptions": {"watchers": watchers}});
            let params = json!({"registrations": [registration]});
            transport::send(Request::new(1.into(), "client/registerCapability".to_owned(), params));
        }
    }
}

/// Older editors name one root, in one of two ways.
fn workspace_folders(params: &Value) -> Vec<PathBuf> {
    let listed = params["workspaceFolders"].as_array().into_iter().flatten();
    let mut folders: Vec<_> = listed.filter_map(|folder| path_of(folder["uri"].as_str()?)).collect();
    if folders.is_empty() {
        let by_path = || params["rootPath"].as_str().map(|path| normalized(Path::new(path)));
        folders.extend(
            params["rootUri"].as_str().and_then(path_of).or_else(by_path).filter(|it| it.is_absolute()),
        );
    }
    folders
}

/// Turns a panic into its message.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| Error::from_panic(panic).to_string())
}
