//! Scopes, variables and expressions, and the numbers by which the client knows frames and values during one stop.

use super::session::{Session, StopPlace};
use crate::runtime::{
    Debuggee, Error, FrameKind, FrameRef, Inspector, LanguageId, Result, Status, TaskId, Variable,
    VariableHandle,
};
use dapts::{
    EvaluateArguments, EvaluateResponse, ScopePresentationHint, ScopesArguments, ScopesResponse,
    SetVariableArguments, SetVariableResponse, VariablesArguments, VariablesArgumentsFilter,
    VariablesResponse,
};

/// Of a value's items, and of its other parts. A client can ask for any stretch of the items.
const MOST_PARTS: usize = 5000;

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
pub struct FrameContext {
    pub language: LanguageId,
    pub task: Option<TaskId>,
    /// `None` for only what is global.
    pub place: Option<FrameRef>,
}

#[derive(Clone, Copy)]
struct Parent {
    context: FrameContext,
    handle: VariableHandle,
    items: usize,
}

/// They go on counting from one stop to the next, so that one from an earlier stop is an error and never another value.
#[derive(Default)]
pub struct Numbers {
    used_before: u32,
    /// `None` for a frame that has no variables.
    frames: Vec<Option<FrameContext>>,
    parents: Vec<Parent>,
}

impl Numbers {
    /// The protocol's numbers are positive in 32 bits.
    const WRAP_AT: u32 = 1 << 30;

    pub fn for_next_stop(&self) -> Self {
        let used = self.used_before + self.frames.len().max(self.parents.len()) as u32;
        Self { used_before: used % Self::WRAP_AT, ..Self::default() }
    }

    pub fn add_frame(&mut self, context: Option<FrameContext>) -> u64 {
        self.frames.push(context);
        u64::from(self.used_before) + self.frames.len() as u64
    }

    fn add_parent(&mut self, parent: Parent) -> u32 {
        self.parents.push(parent);
        self.used_before + self.parents.len() as u32
    }

    fn find<T: Copy>(&self, list: &[T], number: u64, what: &str) -> Result<T> {
        let index =
            number.checked_sub(u64::from(self.used_before) + 1).and_then(|index| usize::try_from(index).ok());
        let found = index.and_then(|index| list.get(index).copied());
        found.ok_or_else(|| Error::not_found(format!("there is no {what} {number} in this stop")))
    }
}

fn frame_numbered(session: &Session, number: u64) -> Result<Option<FrameContext>> {
    session.with_stop(|stop| stop.numbers.find(&stop.numbers.frames, number, "frame"))?
}

fn parent_numbered(session: &Session, number: u32) -> Result<Parent> {
    session.with_stop(|stop| stop.numbers.find(&stop.numbers.parents, number.into(), "value"))?
}

fn ask<R>(
    session: &Session,
    game: &Inspector,
    context: FrameContext,
    question: impl FnOnce(&dyn Debuggee) -> Result<R>,
) -> Result<R> {
    if session.with_stop(|stop| stop.place)? == StopPlace::InBuiltIn {
        return Err(Error::unavailable(
            "the game is stopped inside a built-in function; step to see variables",
        ));
    }
    game.with_debuggee(context.language, context.task, question)
}

pub fn scopes(session: &Session, game: &Inspector, asked: ScopesArguments) -> Result<ScopesResponse> {
    let Some(context @ FrameContext { place: Some(place), .. }) = frame_numbered(session, asked.frame_id)?
    else {
        return Ok(ScopesResponse::default());
    };
    let mut scopes = Vec::new();
    for scope in ask(session, game, context, |debuggee| Ok(debuggee.scopes(place)))? {
        let parent = Parent { context, handle: scope.handle, items: 0 };
        scopes.push(dapts::Scope {
            name: scope.name.into(),
            variables_reference: session.with_stop(|stop| stop.numbers.add_parent(parent))?,
            presentation_hint: scopes.is_empty().then_some(ScopePresentationHint::Locals),
            expensive: false,
            named_variables: None,
            indexed_variables: None,
            source: None,
            line: None,
            column: None,
            end_line: None,
            end_column: None,
        });
    }
    Ok(ScopesResponse { scopes })
}

pub fn list(session: &Session, game: &Inspector, asked: VariablesArguments) -> Result<VariablesResponse> {
    let Parent { context, handle, items } = parent_numbered(session, asked.variables_reference)?;
    let item_count = if asked.filter == Some(VariablesArgumentsFilter::Named) { 0 } else { items };
    let has_named_parts = asked.filter != Some(VariablesArgumentsFilter::Indexed);
    let clamped = |number: u64| number.min(u32::MAX.into()) as usize;
    let start = clamped(asked.start.unwrap_or(0));
    let count = asked.count.filter(|count| *count > 0).map_or(usize::MAX, clamped);

    // The items come first, and the other parts after them.
    let mut parts = Vec::new();
    let wanted_items = item_count.saturating_sub(start).min(count);
    if wanted_items > 0 {
        let range = start..start + wanted_items.min(MOST_PARTS + 1);
        parts = cut_short(ask(session, game, context, |debuggee| debuggee.items(handle, range))?);
    }
    if has_named_parts && wanted_items < count {
        let named =
            cut_short(ask(session, game, context, |debuggee| debuggee.named_parts(handle, MOST_PARTS + 1))?);
        parts.extend(named.into_iter().skip(start.saturating_sub(item_count)).take(count - wanted_items));
    }

    let variables = parts.into_iter().map(|part| describe(session, context, part)).collect::<Result<_>>()?;
    Ok(VariablesResponse { variables })
}

fn cut_short(mut parts: Vec<Variable>) -> Vec<Variable> {
    if parts.len() > MOST_PARTS {
        parts.truncate(MOST_PARTS);
        let value = format!("only {MOST_PARTS} are listed; evaluate an expression for any other");
        parts.push(Variable { name: "...".into(), value, ..Variable::default() });
    }
    parts
}

fn describe(session: &Session, context: FrameContext, variable: Variable) -> Result<dapts::Variable> {
    let parent = variable.handle.map(|handle| Parent { context, handle, items: variable.items });
    let reference = session.with_stop(|stop| parent.map_or(0, |parent| stop.numbers.add_parent(parent)))?;
    Ok(dapts::Variable {
        name: variable.name,
        value: variable.value,
        ty: Some(variable.type_name).filter(|name| !name.is_empty()),
        variables_reference: reference,
        indexed_variables: Some(variable.items.min(i32::MAX as usize) as u32).filter(|items| *items > 0),
        named_variables: None,
        evaluate_name: None,
        memory_reference: None,
        presentation_hint: None,
        declaration_location_reference: None,
        value_location_reference: None,
    })
}

pub fn set(session: &Session, game: &Inspector, asked: SetVariableArguments) -> Result<SetVariableResponse> {
    let Parent { context, handle, .. } = parent_numbered(session, asked.variables_reference)?;
    let changed =
        ask(session, game, context, |debuggee| debuggee.set_variable(handle, &asked.name, &asked.value))?;
    let shown = describe(session, context, changed)?;
    Ok(SetVariableResponse {
        value: shown.value,
        ty: shown.ty,
        variables_reference: Some(shown.variables_reference),
        indexed_variables: shown.indexed_variables,
        ..Default::default()
    })
}

pub fn evaluate(session: &Session, game: &Inspector, asked: EvaluateArguments) -> Result<EvaluateResponse> {
    let context = match asked.frame_id {
        Some(number) => frame_numbered(session, number)?,
        None => None,
    };
    let mut outcome = Err(Error::unavailable("the game has loaded no script in Lua or Snake"));
    for (attempt, context) in
        context.map_or_else(|| global_contexts(game), |context| vec![context]).into_iter().enumerate()
    {
        let evaluated =
            ask(session, game, context, |debuggee| debuggee.evaluate(context.place, &asked.expression));
        let is_other_language = evaluated.as_ref().is_err_and(|error| error.status == Status::Compile);
        if attempt == 0 || !is_other_language {
            outcome = evaluated.and_then(|evaluated| describe(session, context, evaluated.variable));
        }
        if !is_other_language {
            break;
        }
    }

    let shown = outcome?;
    Ok(EvaluateResponse {
        result: shown.value,
        ty: shown.ty,
        variables_reference: shown.variables_reference,
        indexed_variables: shown.indexed_variables,
        ..Default::default()
    })
}

/// With no frame, the code is in the first of these languages that can compile it. The one that is running comes first.
fn global_contexts(game: &Inspector) -> Vec<FrameContext> {
    let innermost = game.stack(None, 2).into_iter().find(|found| found.frame.kind == FrameKind::Script);
    let running = innermost.map(|found| found.language);
    let mut contexts = Vec::new();
    game.for_each_debuggee(|language, _| contexts.push(FrameContext { language, task: None, place: None }));
    contexts.sort_by_key(|context| Some(context.language) != running);
    contexts
}
