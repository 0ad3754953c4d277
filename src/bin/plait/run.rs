//! `plait run`.

use crate::defines::DefineArguments;
use crate::{minimal_engine, print_error};
use clap::ValueEnum;
use plait::languages::SNAKE;
use plait::runtime::{
    Budget, Entity, Error, Result, Runtime, ScriptId, ScriptInfo, SourceId, Status, TaskState,
};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scripts, or folders of them. Snake files given together are linked into one script
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Attach each script to an entity with a Transform, and run this many frames
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Seconds of game time in a frame
    #[arg(long, value_name = "S", default_value = "0.016666668", hide_default_value = true, value_parser = duration)]
    dt: f64,
    /// Milliseconds for tasks in a frame [default: the whole frame]
    #[arg(long, value_name = "MS", value_parser = duration)]
    budget_ms: Option<f64>,
    /// Reload scripts as they are saved, with frames in real time
    #[arg(long)]
    watch: bool,
    /// Run Snake on the interpreter alone
    #[arg(long)]
    no_jit: bool,
    /// Print where the time went, and write a profile for speedscope [default file: profile.speedscope.json]
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "profile.speedscope.json")]
    profile: Option<PathBuf>,
    /// Wait for a debugger of Lua and Snake to attach on this loopback port; with 0, on any that is free
    #[arg(long, value_name = "PORT")]
    debug: Option<u16>,
    /// What runs C# [default: PLAIT_CSHARP, else Mono if it is installed]
    #[arg(long)]
    runtime: Option<CSharpHost>,
    /// Leave C# unoptimized, for a debugger of .NET's
    #[arg(long)]
    csharp_debug: bool,
    #[command(flatten)]
    defines: DefineArguments,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CSharpHost {
    Mono,
    Coreclr,
}

#[cfg(feature = "csharp")]
impl From<CSharpHost> for plait::csharp::CSharpRuntime {
    fn from(host: CSharpHost) -> Self {
        match host {
            CSharpHost::Mono => Self::Mono,
            CSharpHost::Coreclr => Self::CoreClr,
        }
    }
}

fn duration(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|time| (0.0..=1e6).contains(time)).ok_or("expected a number from 0 to 1000000")
}

/// Under a debugger, a frame in real time that took longer has been stopped, and game time should not jump.
const LONGEST_DEBUGGED_FRAME: Duration = Duration::from_millis(100);

/// The shortest time that a frame gives to tasks by default, and that a loop in real time waits.
const SHORTEST_FRAME: Duration = Duration::from_millis(1);

struct Session<'a> {
    rt: &'a Runtime,
    arguments: &'a Arguments,
    /// Reported, and not printed yet.
    errors: Rc<RefCell<Vec<Error>>>,
    failed: bool,
    /// The scripts that have been given an entity.
    attached: BTreeSet<ScriptId>,
    #[cfg(feature = "snake")]
    linked: Option<crate::snake::Linked>,
}

pub fn run(rt: &Runtime, arguments: &Arguments) -> Result<ExitCode> {
    rt.set_limits(|limits| limits.call_ms = 0);
    #[cfg(feature = "snake")]
    if arguments.no_jit {
        rt.set_options(|options: &mut plait::snake::SnakeOptions| options.jit = plait::snake::JitMode::Off);
    }
    #[cfg(feature = "csharp")]
    rt.set_options(|options: &mut plait::csharp::CSharpOptions| {
        options.runtime = arguments.runtime.map(Into::into);
        options.is_for_debugging = arguments.csharp_debug;
        options.defines = arguments.defines.added_to(Default::default());
    });
    minimal_engine::declare(rt)?;
    let errors = Rc::<RefCell<Vec<Error>>>::default();
    let inbox = errors.clone();
    rt.set_error_handler(Some(Rc::new(move |error| inbox.borrow_mut().push(error.clone()))));
    rt.set_watching(arguments.watch)?;

    let mut session = Session {
        rt,
        arguments,
        errors,
        failed: false,
        attached: BTreeSet::new(),
        #[cfg(feature = "snake")]
        linked: None,
    };
    if let Some(port) = arguments.debug {
        // The editor that has launched the program can no longer end it.
        let end_with_launcher = Box::new(|| std::process::exit(1));
        crate::dap::announce_port(plait::dap::listen(rt, port, Some(end_with_launcher))?);
        rt.wait_for_debugger(None)?;
    }
    if arguments.profile.is_some() {
        rt.start_profile(0)?;
    }
    let outcome = session.run();
    let profiled = match &arguments.profile {
        Some(file) if outcome.is_ok() => crate::profile::report(rt, file),
        _ => Ok(()),
    };
    rt.close();
    session.print_errors();
    rt.set_debugger(None)?;
    outcome.and(profiled)?;
    Ok(if session.failed { ExitCode::FAILURE } else { ExitCode::from(rt.exit_code().unwrap_or(0) as u8) })
}

fn is_snake_with_callbacks(rt: &Runtime, script: &ScriptInfo) -> bool {
    let has = |callback| rt.serve(|| rt.function_named(&format!("{}.{callback}", script.name))).is_ok();
    script.language == SNAKE && (script.has_update || has("OnCreate"))
}

impl Session<'_> {
    fn run(&mut self) -> Result<()> {
        let files = self.rt.serve(|| self.load())?;
        let Some(frames) = self.arguments.frames else { return self.run_program(&files) };

        let rt = self.rt;
        self.attach_scripts(&files, |script| !rt.is_imported(script) || is_snake_with_callbacks(rt, script))?;
        if self.attached.is_empty() {
            let hint = "a Lua script returns a table, and a C# script is a subclass of Plait.Entity";
            return Err(Error::not_found(format!("there is no script to attach: {hint}")));
        }
        for _ in 0..frames {
            self.frame(self.arguments.dt, self.arguments.watch)?;
        }
        Ok(())
    }

    fn run_program(&mut self, files: &[SourceId]) -> Result<()> {
        let rt = self.rt;
        let is_watching = self.arguments.watch;
        let mut programs = files.to_vec();
        if is_watching {
            // On its entity such a script starts its own `_Main`, which must not run twice.
            let is_for_entity = |script: &ScriptInfo| is_snake_with_callbacks(rt, script);
            self.attach_scripts(files, is_for_entity)?;
            programs.retain(|file| !rt.scripts_in(*file).iter().any(is_for_entity));
        }

        let started = rt.serve(|| rt.start_entries(&programs));
        // Scripts that are watched as they run on entities need no entry point, and so a bad one is no error.
        let has_frames = is_watching && rt.scripts().iter().any(|script| script.has_update);
        if !has_frames && self.attached.is_empty() && started?.is_empty() {
            let hint = "give Snake a _Main or C# a static Main, or use --frames N to run scripts on entities";
            return Err(Error::not_found(format!("there is nothing to run: {hint}")));
        }

        let mut dt = 0.0;
        loop {
            dt = self.frame(dt, true)?;
            if is_watching {
                // A Lua program is a script only once its top-level code has run, and any script may gain an `OnUpdate`.
                self.attach_scripts(files, |script| script.has_update)?;
            }
            if self.is_over() {
                return Ok(());
            }
        }
    }

    fn is_over(&self) -> bool {
        // Tasks that are all paused can never go on.
        let has_tasks = self.rt.busiest_task_state().is_some_and(|state| state != TaskState::Paused);
        if !self.arguments.watch {
            return self.failed || !has_tasks;
        }
        // A failure is part of editing, and scripts for entities are being watched to see them run.
        !has_tasks && self.attached.is_empty()
    }

    fn load(&mut self) -> Result<Vec<SourceId>> {
        let as_entries = self.arguments.frames.is_none();
        let mut paths: Vec<&Path> = self.arguments.files.iter().map(PathBuf::as_path).collect();
        let mut files = Vec::new();
        #[cfg(feature = "snake")]
        if let Some(mut linked) = crate::snake::Linked::among(self.rt, &paths, as_entries) {
            paths.retain(|path| !linked.contains(path));
            files.extend(linked.load_if_changed(self.rt)?);
            self.linked = Some(linked);
        }
        // What is in a folder is there to be used: only a file that is named is a program.
        let (folders, named): (Vec<&Path>, Vec<&Path>) =
            std::mem::take(&mut paths).into_iter().partition(|path| path.is_dir());
        let programs = self.rt.read_paths(&named, as_entries);
        let libraries = self.rt.read_paths(&folders, false);
        Error::collect(programs.errors.into_iter().chain(libraries.errors))?;

        let mut ids = programs.ids;
        for id in libraries.ids {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        self.rt.load_files(&ids)?;
        files.extend(ids);
        Ok(files)
    }

    /// Gives each wanted script of these files an entity of its own, unless it has had one.
    fn attach_scripts(&mut self, files: &[SourceId], is_wanted: impl Fn(&ScriptInfo) -> bool) -> Result<()> {
        for script in files.iter().flat_map(|file| self.rt.scripts_in(*file)) {
            let entity = self.attached.len() as Entity;
            if script.attachable && is_wanted(&script) && self.attached.insert(script.id) {
                self.rt.serve(|| self.rt.attach(entity, script.id))?;
            }
        }
        Ok(())
    }

    /// Gives the real time that the frame took, in seconds.
    fn frame(&mut self, dt: f64, in_real_time: bool) -> Result<f64> {
        let start = Instant::now();
        let length = Duration::from_secs_f64(self.arguments.dt).max(SHORTEST_FRAME);
        let budget = self.arguments.budget_ms.map_or(length, |ms| Duration::from_secs_f64(ms / 1000.0));
        #[cfg(feature = "snake")]
        if let Some(linked) = self.linked.as_mut().filter(|_| self.arguments.watch) {
            // The error handler may run during the load, so the list is borrowed only afterwards.
            let loaded = linked.load_if_changed(self.rt);
            self.errors.borrow_mut().extend(loaded.err());
        }
        let budget = Budget::Time(budget.max(Duration::from_micros(1)));
        self.rt.serve(|| self.rt.update(dt as f32, budget))?;
        self.print_errors();
        let is_over = !self.arguments.watch && (self.failed || self.rt.busiest_task_state().is_none());
        if in_real_time && !is_over {
            std::thread::sleep(length.saturating_sub(start.elapsed()));
        }
        let longest =
            if self.arguments.debug.is_some() { LONGEST_DEBUGGED_FRAME.max(length) } else { Duration::MAX };
        Ok(start.elapsed().min(longest).as_secs_f64())
    }

    fn print_errors(&mut self) {
        for error in self.errors.take() {
            print_error(self.rt, &error);
            // A broken edit is part of editing.
            let is_broken_edit = self.arguments.watch && error.status == Status::Compile;
            self.failed |= !is_broken_edit;
        }
    }
}
