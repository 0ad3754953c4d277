//! The way to a client. Messages wait in a queue for a thread that writes them, so sending never blocks.

use super::wire::{self, Encoder};
use dapts::{IEvent, OutputEvent, OutputEventCategory, event};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};

/// Output is left out while this many bytes wait, as when a log point is hit by a whole crowd in every frame.
const ROOM_FOR_OUTPUT: usize = 8 << 20;
/// A client that asks and does not read the answers is cut off at this many.
const ROOM_FOR_ANSWERS: usize = 64 << 20;

/// The connection ends when this is dropped, once all that was sent has been written.
pub struct Client {
    stream: Arc<TcpStream>,
    queue: Sender<Vec<u8>>,
    waiting_bytes: Arc<AtomicUsize>,
    encoder: RefCell<Encoder>,
    lines_left_out: Cell<u64>,
}

/// The other end of the queue.
pub struct Writer {
    stream: Arc<TcpStream>,
    queue: Receiver<Vec<u8>>,
    waiting_bytes: Arc<AtomicUsize>,
}

impl Client {
    pub fn new(stream: Arc<TcpStream>) -> (Self, Writer) {
        let (sender, receiver) = mpsc::channel();
        let waiting_bytes = Arc::<AtomicUsize>::default();
        let writer = Writer { stream: stream.clone(), queue: receiver, waiting_bytes: waiting_bytes.clone() };
        let client = Self {
            stream,
            queue: sender,
            waiting_bytes,
            encoder: RefCell::default(),
            lines_left_out: Cell::new(0),
        };
        (client, writer)
    }

    pub fn send(&self, message: Value) {
        let left_out = self.lines_left_out.take();
        if left_out > 0 {
            let notice = format!("{left_out} lines of output are left out here, since they came too fast.\n");
            self.send_event::<event::Output>(output(OutputEventCategory::Console, notice));
        }

        let bytes = self.encoder.borrow_mut().encode(message);
        if self.waiting_bytes.fetch_add(bytes.len(), Relaxed) > ROOM_FOR_ANSWERS
            || self.queue.send(bytes).is_err()
        {
            // The thread that reads then finds the connection closed, and says so.
            let _ = self.stream.shutdown(Shutdown::Both);
        }
    }

    pub fn send_event<E: IEvent>(&self, body: E::Body) {
        self.send(wire::event::<E>(body));
    }

    pub fn send_output(&self, body: OutputEvent) {
        // Once some is left out, the queue must drain a good way, or there would be a notice for every other line.
        let room = if self.lines_left_out.get() > 0 { ROOM_FOR_OUTPUT / 2 } else { ROOM_FOR_OUTPUT };
        if self.waiting_bytes.load(Relaxed) > room {
            self.lines_left_out.update(|count| count + 1);
        } else {
            self.send_event::<event::Output>(body);
        }
    }

    pub fn print(&self, category: OutputEventCategory, line: &str) {
        self.send_output(output(category, format!("{line}\n")));
    }
}

pub fn output(category: OutputEventCategory, output: String) -> OutputEvent {
    OutputEvent { category: Some(category), output, ..Default::default() }
}

impl Writer {
    /// Returns when the `Client` is gone, or the connection.
    pub fn run(self) {
        let write = |bytes: Vec<u8>| -> io::Result<()> {
            (&*self.stream).write_all(&bytes)?;
            self.waiting_bytes.fetch_sub(bytes.len(), Relaxed);
            Ok(())
        };
        // Either way there is nobody left to tell.
        let _ = self.queue.iter().try_for_each(write);
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}
