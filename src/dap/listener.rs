//! The port, and the threads that accept connections and read their requests.

use super::client::Client;
use super::wire;
use crate::runtime::{ControlBlock, Error, Result, Status};
use dapts::{IRequest, OutputEventCategory, Request, request};
use parking_lot::Mutex;
use std::io::{self, BufReader};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// A reader waits while this many messages do, and so a flood stays in the client's own buffers.
const INBOX_SIZE: usize = 32;
/// One is the client. The others have not said anything yet, or are on their way out. The oldest of those makes room.
const MOST_CONNECTIONS: usize = 8;
/// How long the last messages to a client may take when the port is closed.
const LONGEST_GOODBYE: Duration = Duration::from_secs(2);
/// How long to wait before accepting again, when the process has no file descriptor to spare, say.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// Tells connections apart.
pub type ConnectionId = u64;

pub enum Incoming {
    /// A connection has sent `initialize`, and so is a client.
    Connected(ConnectionId, Client, Request),
    Request(ConnectionId, Request),
    /// With the cause, if it has sent something that is not the protocol.
    Closed(ConnectionId, Option<io::Error>),
}

/// The port closes when this is dropped, and all the threads end.
pub struct Listener {
    address: SocketAddr,
    /// Taken only at the end, which frees any reader that waits for room in it.
    inbox: Option<Receiver<Incoming>>,
    shared: Arc<Shared>,
    acceptor: Option<JoinHandle<()>>,
}

struct Shared {
    control: Arc<ControlBlock>,
    sender: SyncSender<Incoming>,
    has_news: AtomicBool,
    must_end: AtomicBool,
    /// Oldest first.
    connections: Mutex<Vec<Connection>>,
}

struct Connection {
    stream: Arc<TcpStream>,
    is_client: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Listener {
    /// With 0, the system chooses the port.
    pub fn open(port: u16, control: Arc<ControlBlock>) -> Result<Self> {
        let open = || -> io::Result<Self> {
            let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            let address = socket.local_addr()?;
            let (sender, inbox) = mpsc::sync_channel(INBOX_SIZE);
            let shared = Arc::new(Shared {
                control,
                sender,
                has_news: AtomicBool::new(false),
                must_end: AtomicBool::new(false),
                connections: Mutex::default(),
            });
            let for_thread = shared.clone();
            let acceptor = named_thread().spawn(move || accept_all(&socket, &for_thread))?;
            Ok(Self { address, inbox: Some(inbox), shared, acceptor: Some(acceptor) })
        };
        open().map_err(|cause| {
            Error::new(Status::Io, format!("cannot open port {port} for a debugger: {cause}"))
        })
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// Whether anything may have come since the last `take_all`.
    pub fn has_news(&self) -> bool {
        self.shared.has_news.load(SeqCst)
    }

    /// What has come. It is a bounded amount, however fast a client sends.
    pub fn take_all(&self) -> Vec<Incoming> {
        self.shared.has_news.store(false, SeqCst);
        let taken: Vec<_> = self.inbox.iter().flat_map(Receiver::try_iter).take(INBOX_SIZE).collect();
        self.shared.has_news.fetch_or(taken.len() == INBOX_SIZE, SeqCst);
        taken
    }

    pub fn wait(&self, timeout: Duration) -> Option<Incoming> {
        self.inbox.as_ref()?.recv_timeout(timeout).ok()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.shared.must_end.store(true, SeqCst);
        self.inbox = None;
        // Only a connection wakes a thread that is accepting. If none can be made, the next one ends it.
        if let (Ok(_), Some(acceptor)) = (TcpStream::connect(self.address), self.acceptor.take()) {
            let _ = acceptor.join();
        }

        let deadline = Instant::now() + LONGEST_GOODBYE;
        for connection in std::mem::take(&mut *self.shared.connections.lock()) {
            while connection.is_client.load(SeqCst)
                && !connection.thread.is_finished()
                && Instant::now() < deadline
            {
                thread::sleep(Duration::from_millis(1));
            }
            let _ = connection.stream.shutdown(Shutdown::Both);
            let _ = connection.thread.join();
        }
    }
}

fn named_thread() -> thread::Builder {
    thread::Builder::new().name("plait-dap".into())
}

fn accept_all(socket: &TcpListener, shared: &Arc<Shared>) {
    for (id, stream) in (1..).zip(socket.incoming()) {
        if shared.must_end.load(SeqCst) {
            return;
        }
        if stream.and_then(|stream| admit(shared, id, stream)).is_err() {
            thread::sleep(PAUSE_AFTER_FAILURE);
        }
    }
}

fn admit(shared: &Arc<Shared>, id: ConnectionId, stream: TcpStream) -> io::Result<()> {
    let mut connections = shared.connections.lock();
    connections.retain(|connection| !connection.thread.is_finished());
    if connections.len() >= MOST_CONNECTIONS {
        let newest_client = connections.iter().rposition(|connection| connection.is_client.load(SeqCst));
        let oldest_other = usize::from(newest_client == Some(0));
        connections[oldest_other].stream.shutdown(Shutdown::Both)?;
    }
    if connections.len() >= 2 * MOST_CONNECTIONS {
        return Err(io::ErrorKind::ConnectionRefused.into());
    }

    stream.set_nodelay(true)?;
    let (stream, is_client) = (Arc::new(stream), Arc::<AtomicBool>::default());
    let for_thread = (shared.clone(), stream.clone(), is_client.clone());
    let thread = named_thread().spawn(move || converse(&for_thread.0, id, &for_thread.1, &for_thread.2))?;
    connections.push(Connection { stream, is_client, thread });
    Ok(())
}

/// A connection's whole life. The game hears nothing of one that does not begin as a client does.
fn converse(shared: &Shared, id: ConnectionId, stream: &Arc<TcpStream>, is_client: &AtomicBool) {
    let mut input = BufReader::new(&**stream);
    let (client, writer) = Client::new(stream.clone());
    let first = match wire::read_request(&mut input) {
        Ok(Some(first)) if first.command == request::Initialize::COMMAND => first,
        refused => {
            match refused {
                Ok(Some(first)) => {
                    client.send(wire::response(
                        &first,
                        Err(Error::argument("the first request must be 'initialize'")),
                    ));
                }
                Ok(None) => {}
                Err(cause) => client.print(OutputEventCategory::Stderr, &cause.to_string()),
            }
            drop(client);
            return writer.run();
        }
    };

    is_client.store(true, SeqCst);
    thread::scope(|scope| {
        if named_thread().spawn_scoped(scope, || writer.run()).is_err() {
            let _ = stream.shutdown(Shutdown::Both);
            return;
        }
        let mut is_open = shared.post(Incoming::Connected(id, client, first));
        while is_open {
            let incoming = match wire::read_request(&mut input) {
                Ok(Some(request)) => Incoming::Request(id, request),
                ended => Incoming::Closed(
                    id,
                    ended.err().filter(|cause| cause.kind() == io::ErrorKind::InvalidData),
                ),
            };
            let is_last = matches!(incoming, Incoming::Closed(..));
            is_open = shared.post(incoming) && !is_last;
        }
    });
}

impl Shared {
    /// Returns false if the port has been closed.
    fn post(&self, incoming: Incoming) -> bool {
        let is_taken = self.sender.send(incoming).is_ok();
        self.has_news.store(true, SeqCst);
        self.control.raise_alarm();
        is_taken
    }
}
