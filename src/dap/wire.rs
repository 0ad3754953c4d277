//! The protocol's messages: each is a `Content-Length` header, an empty line, and that many bytes of JSON.

use crate::runtime::{Error, Result};
use dapts::{IEvent, IRequest, Request};
use serde_json::{Value, json};
use std::io::{self, BufRead, Read, Write};

/// A request is a few names and an expression, and the longest lists a file's breakpoints.
pub const LONGEST_REQUEST: u64 = 1 << 20;
const LONGEST_HEADER: u64 = 256;

/// Gives `None` if the input ends between two messages.
///
/// A line that is no header of this protocol is an error. That also keeps out a web page, whose browser could otherwise
/// post a request to the port.
pub fn read_message(input: &mut impl BufRead, longest: u64) -> io::Result<Option<Value>> {
    let invalid = |message: String| io::Error::new(io::ErrorKind::InvalidData, message);
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }

    let mut length = None;
    loop {
        let mut line = String::new();
        input.take(LONGEST_HEADER).read_line(&mut line)?;
        match line.trim_end().split_once(':') {
            _ if !line.ends_with('\n') => return Err(invalid("a header has no end".into())),
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") && length.is_none() => {
                let parsed = value.trim().parse::<u64>();
                length = Some(parsed.map_err(|_| invalid(format!("{:?} is no length", value.trim())))?);
            }
            Some((name, _)) if name.eq_ignore_ascii_case("Content-Type") => {}
            None if line.trim_end().is_empty() => break,
            _ => {
                return Err(invalid(format!(
                    "{:?} is no header of the Debug Adapter Protocol",
                    line.trim_end()
                )));
            }
        }
    }

    let length = length.ok_or_else(|| invalid("a message has no Content-Length".into()))?;
    if length > longest {
        return Err(invalid(format!("a message may have {longest} bytes, not {length}")));
    }
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body)?;
    serde_json::from_slice(&body)
        .map_err(|cause| invalid(format!("a message is not JSON: {cause}")))
        .map(Some)
}

/// The same for a request. Plait asks a client nothing, so any other message is an error.
pub fn read_request(input: &mut impl BufRead) -> io::Result<Option<Request>> {
    let not_a_request =
        |cause| io::Error::new(io::ErrorKind::InvalidData, format!("a message is no request: {cause}"));
    read_message(input, LONGEST_REQUEST)?.map(serde_json::from_value).transpose().map_err(not_a_request)
}

/// Numbers the messages that one side sends.
#[derive(Default)]
pub struct Encoder {
    last_number: u64,
}

impl Encoder {
    pub fn encode(&mut self, mut message: Value) -> Vec<u8> {
        self.last_number += 1;
        message["seq"] = json!(self.last_number);
        to_bytes(&message)
    }
}

/// A request goes on under the client's own number, which its response will name.
pub fn forward(output: &mut impl Write, request: &Request) -> io::Result<()> {
    let mut message = json!(request);
    message["type"] = json!("request");
    output.write_all(&to_bytes(&message))
}

fn to_bytes(message: &Value) -> Vec<u8> {
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes()
}

pub fn arguments<R: IRequest>(request: &Request) -> Result<R::Arguments> {
    let given = if request.arguments.is_null() { json!({}) } else { request.arguments.clone() };
    serde_json::from_value(given)
        .map_err(|cause| Error::argument(format!("the arguments of '{}' are wrong: {cause}", R::COMMAND)))
}

/// A body of null is left out.
pub fn response(request: &Request, outcome: Result<Value>) -> Value {
    let mut message = json!({
        "type": "response",
        "request_seq": request.seq,
        "command": request.command,
        "success": outcome.is_ok(),
    });
    match outcome {
        Ok(Value::Null) => {}
        Ok(body) => message["body"] = body,
        Err(error) => {
            message["message"] = json!(error.message);
            message["body"] = json!({});
        }
    }
    message
}

pub fn event<E: IEvent>(body: E::Body) -> Value {
    let mut message = json!({ "type": "event", "event": E::EVENT });
    let body = json!(body);
    if !body.is_null() {
        message["body"] = body;
    }
    message
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn refusal(bytes: &[u8]) -> String {
        read_request(&mut &*bytes).unwrap_err().to_string()
    }

    #[test]
    fn what_is_not_the_protocol_is_refused_with_its_cause() {
        let posted = b"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}";
        assert_eq!(refusal(posted), "\"POST / HTTP/1.1\" is no header of the Debug Adapter Protocol");
        assert_eq!(refusal(b"Content-Length: -1\r\n\r\n"), "\"-1\" is no length");
        assert_eq!(
            refusal(b"Content-Length: 99999999999\r\n\r\n"),
            "a message may have 1048576 bytes, not 99999999999"
        );
        assert_eq!(refusal(b"\r\n"), "a message has no Content-Length");
        assert_eq!(refusal(&[b'x'; 5000]), "a header has no end");
        assert!(refusal(b"Content-Length: 1\r\n\r\n{").starts_with("a message is not JSON"));
        assert!(refusal(b"Content-Length: 2\r\n\r\n{}").starts_with("a message is no request"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn messages_are_read_as_they_were_written(texts in prop::collection::vec(any::<String>(), 0..4)) {
            let mut encoder = Encoder::default();
            let bytes: Vec<u8> = texts.iter().flat_map(|text| encoder.encode(json!({ "text": text }))).collect();
            let mut input = &bytes[..];
            for (number, text) in (1..).zip(&texts) {
                let message = read_message(&mut input, LONGEST_REQUEST).unwrap();
                prop_assert_eq!(message, Some(json!({ "text": text, "seq": number })));
            }
            prop_assert_eq!(read_message(&mut input, LONGEST_REQUEST).unwrap(), None);
        }

        #[test]
        fn a_message_that_is_cut_short_is_an_error(text: String, cut: prop::sample::Index) {
            let bytes = Encoder::default().encode(json!({ "text": text }));
            let kept = 1 + cut.index(bytes.len() - 1);
            prop_assert!(read_message(&mut &bytes[..kept], LONGEST_REQUEST).is_err());
        }
    }
}
