//! Random programs under a debugger, which must change nothing that they do, and must show what they have.

use crate::assert_same_lines;
use crate::engine::{Engine, Recording};
use crate::fuel::play_with_edits;
use crate::generator::Generator;
use crate::random::seeds;
use fastrand::Rng;
use plait::languages::SNAKE;
use plait::runtime::{
    Debuggee, Debugger, Error, Files, FrameKind, FrameRef, Inspector, LanguageId, LogLevel, Moment, Result,
    Scope, Tracing, Value, Variable,
};
use plait::snake::{Collection, JitMode, Stress};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

const OPTIMIZED_OUT: &str = "<optimized out>";

type Action = Box<dyn Fn(&Inspector)>;
/// It gets the line and its depth.
type LineAction = Box<dyn Fn(&Inspector, u32, u32)>;

/// In the random program.
#[derive(Default)]
struct Breakpoints {
    /// There is one on each line whose number is a multiple of this, unless it is 0.
    spacing: Cell<u32>,
    placed: RefCell<Vec<u32>>,
}

/// A debugger that does what a test says.
struct Client {
    at_line: LineAction,
    /// At each poll, and between frames.
    at_poll: Action,
    /// When the test asks for it, by `Client::act`.
    asked: RefCell<Option<Action>>,
    breakpoints: Rc<Breakpoints>,
}

impl Client {
    fn attach(
        engine: &Engine,
        at_line: impl Fn(&Inspector, u32, u32) + 'static,
        at_poll: Action,
    ) -> Rc<Client> {
        let client = Rc::new(Client {
            at_line: Box::new(at_line),
            at_poll,
            asked: RefCell::default(),
            breakpoints: Rc::default(),
        });
        engine.rt.set_debugger(Some(client.clone())).unwrap();
        client
    }

    fn tracing_every_line(engine: &Engine, at_line: impl Fn(&Inspector, u32, u32) + 'static) -> Rc<Client> {
        let client = Client::attach(engine, at_line, Box::new(|_| {}));
        client.act(engine, |game| game.set_tracing(Tracing::EveryLine));
        client
    }

    fn act(&self, engine: &Engine, action: impl Fn(&Inspector) + 'static) {
        self.asked.replace(Some(Box::new(action)));
        engine.rt.wait_for_debugger(None).unwrap();
    }
}

impl Debugger for Client {
    fn wants_attention(&self) -> bool {
        true
    }

    fn serve(&self, game: &Inspector, _: Moment) {
        (self.at_poll)(game);
    }

    fn wait_for_client(&self, game: &Inspector, _: Option<Instant>) -> bool {
        self.asked.take().unwrap()(game);
        true
    }

    fn reach_line(&self, game: &Inspector, _: LanguageId, _: &str, line: u32, depth: u32) {
        (self.at_line)(game, line, depth);
    }

    fn reach_fault(&self, game: &Inspector, _: &Error, _: bool) {
        read_everything(game);
    }

    fn has_breakpoints_in(&self, _: &Files, file: &str) -> bool {
        file == "Test.snk" && self.breakpoints.spacing.get() > 0
    }

    fn place_breakpoints(&self, _: &Files, _: &str, lines: &[u32]) -> Vec<u32> {
        let placed =
            Vec::from_iter(lines.iter().copied().filter(|line| line % self.breakpoints.spacing.get() == 0));
        self.breakpoints.placed.replace(placed.clone());
        placed
    }

    fn log(&self, _: LogLevel, _: &str) {}
}

fn stopped<R>(game: &Inspector, work: impl FnOnce(&dyn Debuggee) -> Result<R>) -> R {
    let work_and_release = |snake: &dyn Debuggee| work(snake).inspect(|_| snake.release_handles());
    game.hold(|| game.with_debuggee(SNAKE, None, work_and_release)).unwrap()
}

fn running(index: usize) -> FrameRef {
    FrameRef { task: None, index }
}

/// The frame's locals and captures, each with the handle of its scope.
fn own_variables(snake: &dyn Debuggee, frame: FrameRef) -> Result<Vec<(u32, Variable)>> {
    let mut all = Vec::new();
    for Scope { name, handle } in snake.scopes(frame) {
        if matches!(name, "Locals" | "Captures") {
            all.extend(snake.named_parts(handle, usize::MAX)?.into_iter().map(|variable| (handle, variable)));
        }
    }
    Ok(all)
}

/// All the variables of the innermost frames, and their parts.
fn read_everything(game: &Inspector) {
    let frames = game.stack(None, 3).len();
    stopped(game, |snake| {
        for scope in (0..frames).flat_map(|index| snake.scopes(running(index))) {
            for handle in snake.named_parts(scope.handle, usize::MAX)?.iter().filter_map(|part| part.handle) {
                snake.named_parts(handle, 3)?;
                snake.items(handle, 0..3)?;
            }
        }
        Ok(())
    });
}

fn play(engine: Engine, seed: u64) -> Recording {
    let mut rng = Rng::with_seed(seed);
    let versions = [Generator::program(seed), Generator::program(!seed)];
    play_with_edits(&engine, &versions, &[rng.u64(1..50), rng.u64(50..2000)]);
    engine.finish()
}

fn about(seed: u64) -> String {
    format!("{}{}seed {seed}", Generator::program(seed), Generator::program(!seed))
}

#[test]
fn reading_at_every_line_changes_no_result_no_fuel_and_no_pause() {
    for seed in seeds(0..2) {
        let expected = play(Engine::new(JitMode::Off, None), seed);
        let collection = if seed % 2 == 0 { Collection::Creeping } else { Collection::Full };
        let stress = Stress { period: 5, pauses: false, collection, separate_objects: true, seed };
        let engine = Engine::new(JitMode::On, Some(stress));
        let lines = Rc::new(Cell::new(0));
        let counted = lines.clone();
        Client::tracing_every_line(&engine, move |game, line, depth| {
            counted.update(|count| count + 1);
            let stack = game.stack(None, usize::MAX);
            let of_this_run = stack.iter().filter(|found| found.frame.nesting == game.nesting()).count();
            assert_eq!((stack[0].frame.line, of_this_run), (line, depth as usize + 1));
            if counted.get() % 64 == 0 {
                read_everything(game);
            }
            for (_, variable) in stopped(game, |snake| own_variables(snake, running(0))) {
                assert_ne!(
                    variable.value,
                    OPTIMIZED_OUT,
                    "{} at line {line} of\n{}",
                    variable.name,
                    about(seed)
                );
            }
        });
        expected.assert_same(&play(engine, seed), &about(seed), "under the debugger");
        assert!(lines.get() > 1000, "only {} lines were reached", lines.get());
    }
}

#[test]
fn a_debugger_may_come_and_go_under_compiled_code() {
    for seed in seeds(0..2) {
        let expected = play(Engine::new(JitMode::Off, None), seed);
        let stress = Stress {
            period: 20,
            pauses: false,
            collection: Collection::Usual,
            separate_objects: false,
            seed,
        };
        let engine = Engine::new(JitMode::Forced, Some(stress));
        let rng = RefCell::new(Rng::with_seed(seed));
        let toggle = move |game: &Inspector| {
            game.set_tracing(if rng.borrow_mut().u8(..3) == 0 { Tracing::EveryLine } else { Tracing::Off });
        };
        let read = |game: &Inspector, _, _| drop(stopped(game, |snake| own_variables(snake, running(0))));
        Client::attach(&engine, read, Box::new(toggle));
        expected.assert_same(&play(engine, seed), &about(seed), "under the debugger");
    }
}

/// A line for each hit of a breakpoint, and one for each of its variables.
fn hits(engine: Engine, seed: u64, tracing: Tracing) -> (Recording, Vec<String>) {
    let seen = Rc::new(RefCell::new(Vec::new()));
    let breakpoints =
        Rc::new(Breakpoints { spacing: (5 + seed as u32 % 9).into(), placed: RefCell::default() });
    let (noted, wanted) = (seen.clone(), breakpoints.clone());
    let at_line = move |game: &Inspector, line, _| {
        if game.stack(None, 1)[0].frame.file == "Test.snk" && wanted.placed.borrow().contains(&line) {
            noted.borrow_mut().push(format!("line {line}"));
            let variables = stopped(game, |snake| own_variables(snake, running(0)));
            noted
                .borrow_mut()
                .extend(variables.iter().map(|(_, local)| format!("{} = {}", local.name, local.value)));
        }
    };
    let client = Rc::new(Client {
        at_line: Box::new(at_line),
        at_poll: Box::new(|_| {}),
        asked: RefCell::default(),
        breakpoints,
    });
    engine.rt.set_debugger(Some(client.clone())).unwrap();
    client.act(&engine, move |game| game.set_tracing(tracing));
    (play(engine, seed), seen.take())
}

/// Under stress, code is stepped for only a few instructions before it hurries.
#[test]
fn code_that_hurries_misses_no_breakpoint() {
    for seed in seeds(0..3) {
        let (expected, all_hits) = hits(Engine::new(JitMode::Off, None), seed, Tracing::EveryLine);
        let stress =
            Stress { period: 3, pauses: false, collection: Collection::Usual, separate_objects: false, seed };
        let (found, mut hits) = hits(Engine::new(JitMode::Off, Some(stress)), seed, Tracing::Breakpoints);
        expected.assert_same(&found, &about(seed), "with breakpoints");

        assert!(all_hits.len() > 100, "only {} lines were compared", all_hits.len());
        for (hit, whole) in hits.iter_mut().zip(&all_hits).filter(|(hit, _)| hit.ends_with(OPTIMIZED_OUT)) {
            hit.clone_from(whole);
        }
        assert_same_lines(&all_hits, &hits, &about(seed), "with breakpoints");
    }
}

/// An edited frame runs on the values that the debugger shows, so a wrong one would change a result. Its fuel may differ,
/// since it makes strings that the optimizer has left out.
#[test]
fn setting_a_local_to_its_own_value_changes_no_result() {
    for seed in seeds(0..2) {
        let program = Generator::program(seed);
        let run = |engine: Engine| {
            engine.load(&program);
            for round in 0..2 {
                engine.call("Run", round);
                engine.call("Dump", 0);
            }
            engine.finish().transcript
        };

        let engine = Engine::new(JitMode::Off, None);
        let (rng, edits) = (RefCell::new(Rng::with_seed(seed)), Rc::new(Cell::new(0)));
        let counted = edits.clone();
        Client::tracing_every_line(&engine, move |game, _, _| {
            let index = rng.borrow_mut().usize(..2);
            stopped(game, |snake| {
                if let Some((scope, Variable { name, .. })) =
                    rng.borrow_mut().choice(own_variables(snake, running(index))?)
                {
                    counted
                        .update(|count| count + usize::from(snake.set_variable(scope, &name, &name).is_ok()));
                }
                Ok(())
            });
        });
        assert_same_lines(&run(Engine::new(JitMode::Off, None)), &run(engine), &program, "with edits");
        assert!(edits.get() > 100, "only {} variables were set", edits.get());
    }
}

/// After each frame, the checksum and a line for each frame of each task and for each of its variables.
fn waiting_variables(engine: Engine, seed: u64, between_looks: Tracing) -> Vec<String> {
    let client = Client::attach(&engine, |_, _, _| {}, Box::new(|_| {}));
    client.act(&engine, move |game| game.set_tracing(between_looks));
    engine.load(&Generator::program(seed));
    engine.rt.start_task(engine.rt.function_named("Test.Task").unwrap(), &[Value::Int(1)], 0).unwrap();

    let seen = Rc::new(RefCell::new(Vec::new()));
    let mut rng = Rng::with_seed(seed);
    for _ in 0..150 {
        engine.frame(rng.u64(1..60));
        seen.borrow_mut().push(format!("checksum {:x}", engine.rt.checksum().unwrap()));
        let seen = seen.clone();
        client.act(&engine, move |game| {
            game.set_tracing(Tracing::Breakpoints);
            let frames = game.tasks().into_iter().flat_map(|task| game.stack(Some(task.id), usize::MAX));
            for found in frames.filter(|found| found.frame.kind == FrameKind::Script) {
                for (_, variable) in stopped(game, |snake| own_variables(snake, found.place)) {
                    seen.borrow_mut()
                        .push(format!("{} in {} = {}", variable.name, found.frame.function, variable.value));
                }
            }
            seen.borrow_mut().push(String::new());
            game.set_tracing(between_looks);
        });
    }
    engine.finish();
    seen.take()
}

#[test]
fn a_task_that_was_not_followed_shows_no_wrong_value() {
    for seed in seeds(0..2) {
        let followed =
            waiting_variables(Engine::deterministic(JitMode::Off, None), seed, Tracing::Breakpoints);
        for mode in [JitMode::Off, JitMode::Forced] {
            let found = waiting_variables(Engine::deterministic(mode, None), seed, Tracing::Off);
            let mut known = 0;
            let is_known = |line: &str| !line.ends_with(OPTIMIZED_OUT);
            for (expected, found) in followed.split(String::is_empty).zip(found.split(String::is_empty)) {
                assert_eq!(expected.first(), found.first(), "the checksums differ");
                // Where it is not known which way a task has come, its variables may be those of a later line.
                let name_of = |line: &str| line.split(" = ").next().map(str::to_owned);
                if expected.iter().map(|line| name_of(line)).ne(found.iter().map(|line| name_of(line))) {
                    continue;
                }
                for (expected, found) in expected
                    .iter()
                    .zip(found)
                    .filter(|(expected, found)| is_known(expected) && is_known(found))
                {
                    assert_eq!(expected, found, "{}seed {seed}, {mode:?}", Generator::program(seed));
                    known += 1;
                }
            }
            assert!(
                known * 2 > followed.len() - 150,
                "only {known} of {} lines were compared",
                followed.len()
            );
        }
    }
}
