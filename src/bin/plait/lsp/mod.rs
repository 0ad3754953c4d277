//! `plait lsp`: Snake's language server, on standard input and output. What it knows of Snake is in `ide`.
//!
//! One thread does all the work. It takes each message as it comes, and checks files while there is none.
//!
//! | | |
//! |---|---|
//! | `transport`, `client` | the messages, and what the other end can do |
//! | `server` | the life cycle, and the notifications |
//! | `requests`, `convert` | the answers, in the protocol's types |
//! | `publisher` | the errors and warnings, the most urgent first |
//! | `workspace`, `documents` | the projects, and the files that are open |
//! | `layout`, `survey` | finding the projects, and noticing when the disk changes |
//! | `positions`, `uri` | places and files as the protocol names them |

mod client;
mod convert;
mod documents;
mod layout;
mod positions;
mod publisher;
mod requests;
mod server;
mod survey;
mod transport;
mod uri;
mod workspace;

use crate::ide::Engine;
use crate::minimal_engine;
use lsp_server::{ErrorCode, Message, Response};
use plait::runtime::{Result, Runtime};
use server::Server;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver};

#[derive(clap::Args)]
pub struct Arguments {
    /// The engine's declarations [default: the project's, or else those of plait run]
    #[arg(long, value_name = "FILE")]
    api: Option<PathBuf>,
    /// Changes nothing. Some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

enum Event {
    Message(Message),
    /// What came is no message.
    Nonsense(ErrorCode, String),
    DiskChanged,
    InputEnded,
}

pub fn serve(rt: &Runtime, arguments: &Arguments) -> Result<ExitCode> {
    minimal_engine::declare(rt)?;
    let (sender, events) = mpsc::channel();
    transport::read_in_background(sender.clone());

    while let Some((id, params)) = wait_for_initialize(&events) {
        if !params.is_object() {
            let message = "the parameters of `initialize` must be an object".to_owned();
            transport::send(Response::new_err(id, ErrorCode::InvalidParams as i32, message));
            continue;
        }
        let server = Server::new(&params, arguments.api.as_deref(), Engine::new(rt.api()), sender);
        transport::send(Response::new_ok(id, server.introduction()));
        return Ok(server.run(&events));
    }
    Ok(ExitCode::FAILURE)
}

/// Gives `None` if the client leaves first.
fn wait_for_initialize(events: &Receiver<Event>) -> Option<(lsp_server::RequestId, serde_json::Value)> {
    loop {
        match events.recv().ok()? {
            Event::Message(Message::Request(request)) if request.method == "initialize" => {
                return Some((request.id, request.params));
            }
            Event::Message(Message::Request(request)) => {
                let message = "the first request must be `initialize`".to_owned();
                transport::send(Response::new_err(
                    request.id,
                    ErrorCode::ServerNotInitialized as i32,
                    message,
                ));
            }
            Event::Message(Message::Notification(notification)) if notification.method == "exit" => {
                return None;
            }
            Event::InputEnded => return None,
            Event::Nonsense(code, message) => transport::refuse(code, &message),
            Event::Message(_) | Event::DiskChanged => {}
        }
    }
}
