//! The answer to each request.

use super::breakpoints::{Placement, Wish};
use super::goal::{Goal, StepKind};
use super::session::{FaultFilters, Session, Stage};
use super::sources::{ClientFile, Roots};
use super::{stack, variables, wire};
use crate::runtime::{Error, Inspector, Result, Status};
use dapts::request::*;
use dapts::{
    Capabilities, ContinueResponse, ExceptionBreakMode, ExceptionBreakpointsFilter, ExceptionInfoResponse,
    Request, SetBreakpointsArguments, SetBreakpointsResponse, SetExceptionBreakpointsArguments,
    SetExceptionBreakpointsResponse, SourceResponse, ThreadsResponse, event,
};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::Instant;

const UNCAUGHT_FILTER: &str = "uncaught";
const CAUGHT_FILTER: &str = "caught";

/// The answer to `initialize` with these arguments.
pub fn capabilities(arguments: &Value) -> Result<Capabilities> {
    if arguments["pathFormat"] == "uri" {
        return Err(Error::unavailable("Plait's debugger names files by their paths, not by URIs"));
    }
    let filter = |filter: &str, label: &str, description: &str| ExceptionBreakpointsFilter {
        filter: filter.into(),
        label: label.into(),
        description: Some(description.into()),
        default: Some(filter == UNCAUGHT_FILTER),
        supports_condition: None,
        condition_description: None,
    };
    Ok(Capabilities {
        supports_configuration_done_request: Some(true),
        supports_conditional_breakpoints: Some(true),
        supports_hit_conditional_breakpoints: Some(true),
        supports_log_points: Some(true),
        supports_evaluate_for_hovers: Some(true),
        supports_set_variable: Some(true),
        supports_exception_info_request: Some(true),
        supports_delayed_stack_trace_loading: Some(true),
        exception_breakpoint_filters: Some(vec![
            filter(UNCAUGHT_FILTER, "Faults", "Errors that no script catches, and runaways"),
            filter(CAUGHT_FILTER, "Caught errors", "Errors that pcall or try will catch"),
        ]),
        ..Default::default()
    })
}

/// What the game says of itself to a client.
#[derive(Clone, Copy)]
pub struct Host {
    /// Whether it is a process that a client may have started.
    pub can_be_launched: bool,
    pub is_waiting_for_client: bool,
}

pub fn answer(session: &Session, game: &Inspector, host: Host, request: &Request) {
    let stage = session.stage.get();
    session.client.send(wire::response(request, dispatch(session, game, host, request)));
    if stage == Stage::Connected && session.stage.get() == Stage::Configuring {
        session.client.send_event::<event::Initialized>(None);
    }
}

fn dispatch(session: &Session, game: &Inspector, host: Host, request: &Request) -> Result<Value> {
    let step = |kind, thread| {
        let task = session.threads.borrow().task_of(thread)?;
        resume(session, Some(Goal::step(game, kind, task)))
    };
    match request.command.as_str() {
        Initialize::COMMAND => initialize(session, &request.arguments),
        Attach::COMMAND | Launch::COMMAND => begin(session, host, request),
        Disconnect::COMMAND => {
            session.stage.set(Stage::Ended);
            Ok(Value::Null)
        }
        other if session.stage.get() == Stage::Connected => {
            Err(Error::argument(format!("'{other}' must come after 'attach'")))
        }
        ConfigurationDone::COMMAND => {
            session.stage.set(Stage::Ready);
            Ok(Value::Null)
        }

        SetBreakpoints::COMMAND => {
            typed::<SetBreakpoints>(request, |asked| set_breakpoints(session, game, asked))
        }
        SetExceptionBreakpoints::COMMAND => {
            typed::<SetExceptionBreakpoints>(request, |asked| set_filters(session, asked))
        }

        Pause::COMMAND => {
            if !session.is_stopped() {
                session.set_goal(Some(Goal::Pause { since: Instant::now(), has_frame_begun: false }));
            }
            Ok(Value::Null)
        }
        Continue::COMMAND => {
            resume(session, None).map(|()| json!(ContinueResponse { all_threads_continued: Some(true) }))
        }
        Next::COMMAND => typed::<Next>(request, |asked| step(StepKind::Over, asked.thread_id)),
        StepIn::COMMAND => typed::<StepIn>(request, |asked| step(StepKind::In, asked.thread_id)),
        StepOut::COMMAND => typed::<StepOut>(request, |asked| step(StepKind::Out, asked.thread_id)),

        Threads::COMMAND => Ok(json!(ThreadsResponse { threads: session.threads.borrow_mut().list(game) })),
        StackTrace::COMMAND => typed::<StackTrace>(request, |asked| stack::trace(session, game, asked)),
        Scopes::COMMAND => typed::<Scopes>(request, |asked| variables::scopes(session, game, asked)),
        Variables::COMMAND => typed::<Variables>(request, |asked| variables::list(session, game, asked)),
        SetVariable::COMMAND => typed::<SetVariable>(request, |asked| variables::set(session, game, asked)),
        Evaluate::COMMAND => typed::<Evaluate>(request, |asked| variables::evaluate(session, game, asked)),
        ExceptionInfo::COMMAND => typed::<ExceptionInfo>(request, |_| describe_fault(session)),
        Source::COMMAND => typed::<Source>(request, |asked| {
            let content = session.sources.borrow().text(game.files(), asked.source_reference)?;
            Ok(SourceResponse { content, mime_type: None })
        }),
        other => Err(Error::unavailable(format!("Plait's debugger has no request '{other}'"))),
    }
}

fn typed<R: IRequest>(
    request: &Request,
    answer: impl FnOnce(R::Arguments) -> Result<R::Response>,
) -> Result<Value> {
    Ok(json!(answer(wire::arguments::<R>(request)?)?))
}

fn initialize(session: &Session, arguments: &Value) -> Result<Value> {
    session.first_line.set((arguments["linesStartAt1"] != false).into());
    session.first_column.set((arguments["columnsStartAt1"] != false).into());
    Ok(json!(capabilities(arguments)?))
}

fn begin(session: &Session, host: Host, request: &Request) -> Result<Value> {
    let is_launch = request.command == Launch::COMMAND;
    if session.stage.get() != Stage::Connected {
        return Err(Error::argument("the debugger is attached already"));
    }
    if is_launch && !host.can_be_launched {
        return Err(Error::argument("the game is running already; use 'attach'"));
    }

    let arguments = &request.arguments;
    let folder = |key: &str| arguments[key].as_str().map(PathBuf::from);
    session.sources.borrow_mut().roots = match (folder("localRoot"), folder("remoteRoot")) {
        (Some(client), Some(game)) => Some(Roots { client, game }),
        (None, None) => None,
        _ => return Err(Error::argument("'localRoot' and 'remoteRoot' go together")),
    };
    session.has_launched.set(is_launch);
    session.wants_debugging.set(arguments["noDebug"] != true);
    session.expects_files.set(host.is_waiting_for_client);
    session.set_goal((arguments["stopOnEntry"] == true).then_some(Goal::Entry));
    session.stage.set(Stage::Configuring);
    Ok(Value::Null)
}

fn resume(session: &Session, goal: Option<Goal>) -> Result<()> {
    session.with_stop(|_| ())?;
    session.end_stop();
    session.set_goal(goal);
    Ok(())
}

fn set_breakpoints(
    session: &Session,
    game: &Inspector,
    asked: SetBreakpointsArguments,
) -> Result<SetBreakpointsResponse> {
    let file = session.sources.borrow().client_file(&asked.source)?;
    let placement = match &file {
        ClientFile::Path(path) if path.extension().is_some_and(|extension| extension == "cs") => {
            Placement::Foreign
        }
        ClientFile::Path(path) if session.expects_files.get() && path.is_file() => Placement::Expected,
        _ => Placement::NotLoaded,
    };
    let wish = |asked: dapts::SourceBreakpoint| {
        let line = session.line_from_client(asked.line);
        Wish::new(asked, line)
    };
    let wishes = asked.breakpoints.into_iter().flatten().map(wish).collect();
    let breakpoints = session.breakpoints.borrow_mut().replace(file.clone(), wishes, placement);

    session.is_setting_breakpoints.set(true);
    let loaded = game.files().table.running_sources();
    game.for_each_debuggee(|language, debuggee| {
        let mut names = debuggee.other_files();
        names.extend(
            loaded.iter().filter(|source| source.language == language).map(|source| source.path.clone()),
        );
        names.retain(|name| session.sources.borrow().is_same(game.files(), name, &file));
        names.iter().for_each(|name| debuggee.renew_breakpoints(name));
    });
    session.is_setting_breakpoints.set(false);

    let breakpoints = breakpoints.iter().map(|breakpoint| session.describe_breakpoint(breakpoint)).collect();
    Ok(SetBreakpointsResponse { breakpoints })
}

fn set_filters(
    session: &Session,
    asked: SetExceptionBreakpointsArguments,
) -> Result<SetExceptionBreakpointsResponse> {
    let mut filters = FaultFilters::default();
    for filter in &asked.filters {
        match filter.as_str() {
            UNCAUGHT_FILTER => filters.uncaught = true,
            CAUGHT_FILTER => filters.caught = true,
            other => {
                let message =
                    format!("'{other}' is no filter; there are '{UNCAUGHT_FILTER}' and '{CAUGHT_FILTER}'");
                return Err(Error::argument(message));
            }
        }
    }
    session.fault_filters.set(filters);
    Ok(SetExceptionBreakpointsResponse::default())
}

fn describe_fault(session: &Session) -> Result<ExceptionInfoResponse> {
    let fault = session.with_stop(|stop| stop.fault.clone())?;
    let fault = fault.ok_or_else(|| Error::not_found("the game is not stopped at an error"))?;
    let kind = match fault.error.status {
        Status::Timeout => "timeout",
        Status::Memory => "out of memory",
        _ => "error",
    };
    Ok(ExceptionInfoResponse {
        exception_id: kind.into(),
        description: Some(fault.error.message.clone()),
        break_mode: if fault.is_caught { ExceptionBreakMode::Always } else { ExceptionBreakMode::Unhandled },
        details: None,
    })
}
