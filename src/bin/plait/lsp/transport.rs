//! Messages on standard input and output.
//!
//! The frames are read here, since the reader of `lsp_server` ends at the first bad one, and allocates whatever length a
//! header claims.

use super::Event;
use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::Sender;

const LENGTH_HEADER: &str = "content-length:";

/// It has room for the largest script, with its escapes.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

pub fn read_in_background(events: Sender<Event>) {
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(event) = read(&mut input) {
            if events.send(event).is_err() {
                return;
            }
        }
        // The server may have ended already.
        let _ = events.send(Event::InputEnded);
    });
}

fn read(input: &mut impl BufRead) -> io::Result<Event> {
    let Some(length) = read_headers(input)? else {
        return Ok(Event::Nonsense(
            ErrorCode::ParseError,
            "a message needs a valid Content-Length".to_owned(),
        ));
    };
    let mut body = Vec::new();
    if input.take(length).read_to_end(&mut body)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }

    let value: Value = match serde_json::from_slice(&body) {
        Ok(value) => value,
        Err(cause) => {
            return Ok(Event::Nonsense(ErrorCode::ParseError, format!("this is not JSON: {cause}")));
        }
    };
    // A request whose id cannot be read would pass for a notification, and get no answer.
    let has_id = value.get("id").is_some_and(|id| !id.is_null());
    Ok(match serde_json::from_value(value) {
        Ok(message) if !(has_id && matches!(message, Message::Notification(_))) => Event::Message(message),
        _ => Event::Nonsense(ErrorCode::InvalidRequest, "this is no request or notification".to_owned()),
    })
}

/// Reads up to and with a blank line, and gives the length that it has met.
fn read_headers(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let (mut length, mut has_begun) = (None, false);
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // The rest of a broken message may come before the header, on the same line.
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = value.trim().parse().ok().filter(|&length| length <= MAX_MESSAGE_BYTES);
        }
        match line.trim() {
            "" if has_begun => return Ok(length),
            "" => {}
            _ => has_begun = true,
        }
    }
}

/// A client that has stopped listening has closed the input too, which ends the server.
pub fn send(message: impl Into<Message>) {
    let mut frame = Vec::new();
    let _ = message.into().write(&mut frame).and_then(|()| write(&frame));
}

/// Answers something that has no id, which a `Response` cannot.
pub fn refuse(code: ErrorCode, message: &str) {
    let body =
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": code as i32, "message": message}}).to_string();
    let _ = write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
}

fn write(frame: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(frame)?;
    out.flush()
}
