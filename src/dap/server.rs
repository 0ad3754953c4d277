//! The runtime's [`Debugger`]. It has one client at a time, and a new one takes the place of the last.

use super::listener::{Incoming, Listener};
use super::requests::{self, Host};
use super::session::{Cause, Session, Stage};
use crate::runtime::{
    Debugger, Error, Files, Inspector, LanguageId, LogLevel, Moment, Result, Runtime, Tracing,
};
use dapts::{OutputEventCategory, event};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How often the engine gets its turn while the game is stopped.
const STOP_HANDLER_INTERVAL: Duration = Duration::from_millis(16);

/// For a process that a client may have started: what it does when that client has gone.
pub type Launcher = Box<dyn Fn()>;

/// Opens a port of the loopback address, in the place of any other, and gives its number. With 0 the system chooses one.
pub fn listen(rt: &Runtime, port: u16, launcher: Option<Launcher>) -> Result<u16> {
    // The old port may be the same one.
    rt.set_debugger(None)?;
    let listener = Listener::open(port, rt.control())?;
    let port = listener.port();
    let server =
        Server { session: RefCell::default(), listener, launcher, is_waiting_for_client: Cell::new(false) };
    rt.set_debugger(Some(Rc::new(server)))?;
    Ok(port)
}

struct Server {
    /// It is dropped before the listener, which waits for its last messages to be written.
    session: RefCell<Option<Rc<Session>>>,
    listener: Listener,
    launcher: Option<Launcher>,
    is_waiting_for_client: Cell<bool>,
}

impl Server {
    fn session(&self) -> Option<Rc<Session>> {
        self.session.borrow().clone()
    }

    fn receive(&self, game: &Inspector, incoming: Incoming) {
        let host = Host {
            can_be_launched: self.launcher.is_some(),
            is_waiting_for_client: self.is_waiting_for_client.get(),
        };
        let session_of = |connection| self.session().filter(|session| session.connection == connection);
        match incoming {
            Incoming::Connected(connection, client, request) => {
                self.end_session(game, Some("Another debugger has attached to the game."));
                let session = Rc::new(Session::new(connection, client));
                self.session.replace(Some(session.clone()));
                requests::answer(&session, game, host, &request);
            }
            Incoming::Request(connection, request) => {
                let Some(session) = session_of(connection) else { return };
                requests::answer(&session, game, host, &request);
                if session.stage.get() == Stage::Ended {
                    self.end_session(game, None);
                } else if !session.is_stopped() {
                    game.set_tracing(session.tracing());
                }
            }
            Incoming::Closed(connection, cause) => {
                if session_of(connection).is_some() {
                    self.end_session(game, cause.map(|cause| cause.to_string()).as_deref());
                }
            }
        }
    }

    /// The game goes on as if there had been no client. `cause` is for one that has not asked for that.
    fn end_session(&self, game: &Inspector, cause: Option<&str>) {
        let Some(session) = self.session.take() else { return };
        if let Some(cause) = cause {
            session.client.print(OutputEventCategory::Console, cause);
            session.client.send_event::<event::Terminated>(Default::default());
        }
        session.end_stop();
        game.set_tracing(Tracing::Off);
        if let Some(launcher) = self.launcher.as_ref().filter(|_| session.has_launched.get()) {
            launcher();
        }
    }

    /// Answers requests and gives the engine its turns, until `is_over`. Returns false if the engine has ended the wait.
    fn serve_until(&self, game: &Inspector, is_over: impl Fn() -> bool) -> bool {
        let mut next_turn = Instant::now();
        while !is_over() {
            if Instant::now() >= next_turn {
                // It is counted from now, so that a handler which waits for the screen is not kept waiting again.
                next_turn = Instant::now() + STOP_HANDLER_INTERVAL;
                if !game.may_stay_stopped() {
                    return false;
                }
            }
            if let Some(incoming) = self.listener.wait(next_turn.saturating_duration_since(Instant::now())) {
                self.receive(game, incoming);
            }
        }
        true
    }

    fn stop_if(&self, game: &Inspector, find_cause: impl FnOnce(&Session) -> Option<Cause>) {
        if let Some(session) = self.session()
            && let Some(cause) = find_cause(&session)
        {
            game.hold(|| {
                session.begin_stop(game, cause);
                if !self.serve_until(game, || !session.is_stopped()) {
                    self.end_session(game, Some("The engine has taken the game back."));
                }
                game.for_each_debuggee(|_, debuggee| debuggee.release_handles());
            });
        }
        // Code runs many times more slowly while each of its lines is looked at.
        let goal = self.session.borrow().as_ref().and_then(|session| session.goal());
        game.set_clocks_stopped(goal.is_some_and(|goal| goal.is_under_way(game)));
    }
}

impl Debugger for Server {
    fn wants_attention(&self) -> bool {
        let has_work = |session: &Rc<Session>| session.goal().is_some() || session.expects_files.get();
        self.listener.has_news() || self.session.borrow().as_ref().is_some_and(has_work)
    }

    fn serve(&self, game: &Inspector, moment: Moment) {
        if self.listener.has_news() {
            game.hold(|| {
                self.listener.take_all().into_iter().for_each(|incoming| self.receive(game, incoming))
            });
        }
        if let Some(session) = self.session().filter(|_| moment == Moment::BetweenFrames)
            && session.expects_files.replace(false)
        {
            session.report_changed(&session.breakpoints.borrow().stop_expecting());
        }
        self.stop_if(game, |session| session.cause_to_stop_at(game, moment));
    }

    fn wait_for_client(&self, game: &Inspector, deadline: Option<Instant>) -> bool {
        let is_ready = || self.session().is_some_and(|session| session.stage.get() == Stage::Ready);
        self.is_waiting_for_client.set(true);
        game.hold(|| {
            self.serve_until(game, || {
                is_ready() || deadline.is_some_and(|deadline| Instant::now() >= deadline)
            })
        });
        self.is_waiting_for_client.set(false);
        is_ready()
    }

    fn reach_line(&self, game: &Inspector, language: LanguageId, file: &str, line: u32, depth: u32) {
        self.stop_if(game, |session| session.cause_to_stop_at_line(game, language, file, line, depth));
    }

    fn reach_fault(&self, game: &Inspector, error: &Error, is_caught: bool) {
        self.stop_if(game, |session| session.cause_to_stop_at_fault(game, error, is_caught));
    }

    fn has_breakpoints_in(&self, files: &Files, file: &str) -> bool {
        let Some(session) = self.session() else { return false };
        !session.breakpoints.borrow().matching(&session.sources.borrow(), files, file).is_empty()
    }

    fn place_breakpoints(&self, files: &Files, file: &str, lines_with_code: &[u32]) -> Vec<u32> {
        let Some(session) = self.session() else { return Vec::new() };
        let (lines, moved) =
            session.breakpoints.borrow_mut().place(&session.sources.borrow(), files, file, lines_with_code);
        session.report_changed(&moved);
        lines
    }

    fn log(&self, level: LogLevel, message: &str) {
        let is_attached =
            |session: &Rc<Session>| session.stage.get() != Stage::Connected && !session.has_launched.get();
        let Some(session) = self.session().filter(is_attached) else { return };
        match level {
            LogLevel::Debug => {}
            LogLevel::Info => session.client.print(OutputEventCategory::Stdout, message),
            LogLevel::Warning | LogLevel::Error => session.client.print(OutputEventCategory::Stderr, message),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(session) = self.session.take() {
            session.client.send_event::<event::Terminated>(Default::default());
        }
    }
}
