//! Passes C#'s part of a saved world to and from ScriptCore, whose `managed/Worlds` does the work.
//! `managed/Worlds/Graph/Kinds.cs` describes the nodes.

mod incoming;
mod load;
mod outgoing;

pub use load::begin_load;

use super::CSharp;
use crate::csharp::protocol::{FunctionNumber, SaveWorld};
use crate::runtime::{LiveState, Result, WorldWriter, WrittenState};

pub fn save(csharp: &CSharp, live: &LiveState, writer: &mut WorldWriter) -> Result<WrittenState> {
    let Some(domain) = csharp.current.borrow().clone() else { return Ok(WrittenState::default()) };
    let functions = Vec::from_iter(live.functions.iter().copied().map(FunctionNumber::from_token));
    let request = SaveWorld {
        instances: live.instances[..].into(),
        coroutines: live.tasks[..].into(),
        functions: functions[..].into(),
    };

    let mut roots = domain.send_and_read(&request, |graph| outgoing::write(&graph, writer))?.into_iter();
    Ok(WrittenState {
        shared: roots.next().expect("the first root is the shared state"),
        instances: roots.by_ref().take(live.instances.len()).collect(),
        tasks: roots.by_ref().take(live.tasks.len()).collect(),
        functions: roots.collect(),
    })
}
