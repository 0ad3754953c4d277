//! What the editor has said that it can do, and what is sent to it unasked.

use super::positions::Encoding;
use super::transport;
use gen_lsp_types::{LogMessageParams, MessageType, ShowMessageParams};
use lsp_server::Notification;
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Client {
    pub encoding: Encoding,
    pub shows_markdown: bool,
    pub nests_symbols: bool,
    pub takes_parameter_offsets: bool,
    pub can_watch_files: bool,
}

impl Client {
    /// It takes only what it needs from the capabilities, so a fault in any other does no harm.
    pub fn new(capabilities: &Value) -> Self {
        let has = |path: &str| capabilities.pointer(path) == Some(&Value::Bool(true));
        let list = |path: &str| {
            capabilities
                .pointer(path)
                .and_then(Value::as_array)
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
        };
        Self {
            encoding: list("/general/positionEncodings").find_map(Encoding::named).unwrap_or(Encoding::Utf16),
            shows_markdown: list("/textDocument/hover/contentFormat").next() != Some("plaintext"),
            nests_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            takes_parameter_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            can_watch_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
        }
    }
}

/// For what the user has to put right.
pub fn show_error(message: String) {
    let params = ShowMessageParams { kind: MessageType::Error, message };
    transport::send(Notification::new("window/showMessage".to_owned(), params));
}

/// For a fault of the editor's or of the server's, which goes to the editor's log.
pub fn log_error(message: String) {
    let params = LogMessageParams { kind: MessageType::Error, message };
    transport::send(Notification::new("window/logMessage".to_owned(), params));
}
