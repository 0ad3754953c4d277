//! `plait dap`: the debug adapter that an editor starts.
//!
//! The debugger itself is in the game. This passes messages between the editor's pipes and the game's port, and for
//! `launch` it starts `plait run` as that game. So a program that is stuck can still be ended, and nothing that it writes
//! gets into the protocol.

mod configuration;
mod program;

use configuration::{AttachConfiguration, LaunchConfiguration};
use dapts::request::{Attach, Disconnect, IRequest, Initialize, Launch, Terminate};
use dapts::{Capabilities, ExitedEvent, OutputEvent, OutputEventCategory, Request, event};
use plait::dap::wire::{self, Encoder};
use plait::runtime::{Error, Result, Status};
use program::Program;
use serde_json::{Value, json};
use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::mpsc::{self, SyncSender};
use std::thread;

pub use program::announce_port;

/// A program that prints faster than the editor reads is held up at this many lines.
const QUEUE_LENGTH: usize = 256;
/// The game's answers have limits of their own, which keep them far below this.
const LONGEST_ANSWER: u64 = 1 << 30;

/// What the threads that read tell the main one.
enum News {
    FromEditor(io::Result<Option<Request>>),
    FromGame(Value),
    Output(OutputEventCategory, String),
    /// One of the streams from the game has ended: its connection, or an output of its process.
    StreamEnded,
}

struct Adapter {
    news: SyncSender<News>,
    encoder: Encoder,
    /// The editor's, to pass on once there is a game.
    initialize: Option<Request>,
    game: Option<TcpStream>,
    program: Option<Program>,
    open_streams: usize,
    /// The requests that the game has not answered yet.
    unanswered: Vec<Request>,
}

pub fn serve() -> Result<()> {
    let (sender, news) = mpsc::sync_channel(QUEUE_LENGTH);
    let from_editor = sender.clone();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            let read = wire::read_request(&mut input);
            let is_last = !matches!(read, Ok(Some(_)));
            if from_editor.send(News::FromEditor(read)).is_err() || is_last {
                return;
            }
        }
    });

    let mut adapter = Adapter {
        news: sender,
        encoder: Encoder::default(),
        initialize: None,
        game: None,
        program: None,
        open_streams: 0,
        unanswered: Vec::new(),
    };
    for news in news {
        match news {
            News::FromEditor(Ok(Some(request))) if request.command == Disconnect::COMMAND => {
                adapter.leave_game();
                return adapter.send(wire::response(&request, Ok(Value::Null)));
            }
            News::FromEditor(Ok(Some(request))) => adapter.handle(request)?,
            News::FromEditor(Ok(None)) => break,
            News::FromEditor(Err(cause)) => {
                return Err(Error::new(Status::Io, format!("cannot read a request: {cause}")));
            }
            News::FromGame(message) => adapter.pass_on(message)?,
            News::Output(category, output) => {
                let body = OutputEvent { category: Some(category), output, ..Default::default() };
                adapter.send(wire::event::<event::Output>(body))?;
            }
            News::StreamEnded => adapter.note_ended_stream()?,
        }
    }
    Ok(())
}

impl Adapter {
    fn send(&mut self, message: Value) -> Result<()> {
        crate::write_to_stdout(&self.encoder.encode(message))
    }

    fn handle(&mut self, request: Request) -> Result<()> {
        let outcome = match request.command.as_str() {
            Initialize::COMMAND => plait::dap::capabilities(&request.arguments).map(|of_game| {
                self.initialize = Some(request.clone());
                json!(Capabilities { supports_terminate_request: Some(true), ..of_game })
            }),
            Terminate::COMMAND => {
                self.leave_game();
                Ok(Value::Null)
            }
            _ => match self.forward(&request) {
                Ok(()) => {
                    self.unanswered.push(request);
                    return Ok(());
                }
                Err(error) => Err(error),
            },
        };
        self.send(wire::response(&request, outcome))
    }

    fn forward(&mut self, request: &Request) -> Result<()> {
        if self.open_streams == 0 && [Launch::COMMAND, Attach::COMMAND].contains(&request.command.as_str()) {
            self.connect(request)?;
        }
        let Some(game) = &mut self.game else {
            return Err(Error::unavailable(format!(
                "'{}' needs a game; 'launch' or 'attach' comes first",
                request.command
            )));
        };
        wire::forward(game, request).map_err(|_| game_is_gone())
    }

    fn connect(&mut self, request: &Request) -> Result<()> {
        let initialize = self
            .initialize
            .clone()
            .ok_or_else(|| Error::argument("the first request must be 'initialize'"))?;
        let (program, port) = if request.command == Launch::COMMAND {
            let (program, port) = Program::start(&LaunchConfiguration::read(&request.arguments)?)?;
            (Some(program), port)
        } else {
            (None, AttachConfiguration::read(&request.arguments)?.port)
        };

        let connect = || -> io::Result<_> {
            let mut game = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
            game.set_nodelay(true)?;
            wire::forward(&mut game, &initialize)?;
            game.flush()?;
            Ok((BufReader::new(game.try_clone()?), game))
        };
        let (mut from_game, game) = connect().map_err(|cause| {
            let hint = "the engine opens it with PLAIT_OPTION_DAP_PORT";
            Error::new(Status::Io, format!("cannot reach a game on port {port}: {cause}; {hint}"))
        })?;

        let news = self.news.clone();
        thread::spawn(move || {
            while let Ok(Some(message)) = wire::read_message(&mut from_game, LONGEST_ANSWER) {
                let _ = news.send(News::FromGame(message));
            }
            let _ = news.send(News::StreamEnded);
        });
        self.game = Some(game);
        self.program = program;
        self.open_streams = 1 + self.program.as_mut().map_or(0, |program| program.pass_output_on(&self.news));
        Ok(())
    }

    fn pass_on(&mut self, message: Value) -> Result<()> {
        if message["type"] == "response" {
            // That to `initialize` is not waited for, since the editor has had one.
            let Some(position) =
                self.unanswered.iter().position(|request| message["request_seq"] == request.seq)
            else {
                return Ok(());
            };
            self.unanswered.remove(position);
        } else if message["type"] != "event" || message["event"] == "terminated" {
            // The editor hears of the end once all the output has come.
            return Ok(());
        }
        self.send(message)
    }

    fn note_ended_stream(&mut self) -> Result<()> {
        self.open_streams -= 1;
        if self.open_streams > 0 {
            return Ok(());
        }
        self.game = None;
        for request in std::mem::take(&mut self.unanswered) {
            self.send(wire::response(&request, Err(game_is_gone())))?;
        }
        if let Some(mut program) = self.program.take() {
            self.send(wire::event::<event::Exited>(ExitedEvent { exit_code: program.wait() }))?;
        }
        self.send(wire::event::<event::Terminated>(Default::default()))
    }

    /// Ends a program that was launched, and lets any other game go on.
    fn leave_game(&mut self) {
        if let Some(program) = &mut self.program {
            program.kill();
        }
        if let Some(game) = &self.game {
            let _ = game.shutdown(Shutdown::Both);
        }
    }
}

fn game_is_gone() -> Error {
    Error::unavailable("the game has ended")
}
