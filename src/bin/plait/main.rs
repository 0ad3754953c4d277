//! The `plait` command.

mod bindings;
mod check;
#[cfg(any(feature = "snake", feature = "csharp"))]
mod compile;
mod diagnostics;
mod run;
#[cfg(feature = "snake")]
mod snake;
mod world;

use clap::{Parser, Subcommand};
use plait::languages::PROVIDERS;
use plait::runtime::{Api, Result, Runtime, decode};
use std::path::Path;
use std::process::ExitCode;

/// Runs, compiles and checks scripts in C#, Lua and Snake.
#[derive(Parser)]
#[command(name = "plait", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a Lua chunk, Snake's _Main or C#'s Main; or with --frames, run scripts on entities
    Run(run::Arguments),
    /// Link Snake source and assembly into one .sbc, or compile C# into a .dll
    #[cfg(any(feature = "snake", feature = "csharp"))]
    Compile(compile::Arguments),
    /// Print a .sbc as assembly
    #[cfg(feature = "snake")]
    Disasm(snake::DisasmArguments),
    /// Report every compile error, in any language, and run nothing
    Check(check::Arguments),
    /// Write C# source or Lua editor stubs from an engine's declarations
    Bindings(bindings::Arguments),
}

fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().filter_or("PLAIT_LOG", "plait=warn"));
    let command = Arguments::parse().command;
    let execute = |rt: &Runtime| match command {
        Command::Run(arguments) => run::run(rt, &arguments),
        #[cfg(any(feature = "snake", feature = "csharp"))]
        Command::Compile(arguments) => compile::compile(rt, &arguments).map(|()| ExitCode::SUCCESS),
        #[cfg(feature = "snake")]
        Command::Disasm(arguments) => snake::disassemble(rt, &arguments).map(|()| ExitCode::SUCCESS),
        Command::Check(arguments) => check::check(rt, &arguments).map(|()| ExitCode::SUCCESS),
        Command::Bindings(arguments) => bindings::write(rt, &arguments).map(|()| ExitCode::SUCCESS),
    };
    let outcome = Runtime::new(&PROVIDERS).map(|rt| {
        let outcome = execute(&rt).inspect_err(|error| diagnostics::print(error, &|path| rt.source_at(path)));
        // The process is ending, and taking the heaps apart first would only make it slower.
        std::mem::forget(rt);
        outcome.unwrap_or(ExitCode::FAILURE)
    });
    outcome.inspect_err(|error| eprintln!("plait: {error}")).unwrap_or(ExitCode::FAILURE)
}

fn read_text(rt: &Runtime, path: &Path) -> Result<String> {
    let path = path.to_string_lossy();
    decode(&path, &rt.read_file(&path)?)
}

fn read_declarations(rt: &Runtime, path: &Path) -> Result<Api> {
    Api::from_text(&path.to_string_lossy(), &read_text(rt, path)?)
}

/// A reader that has gone away, as `head` does, is no error.
#[cfg(any(feature = "snake", feature = "csharp"))]
fn write_to_stdout(bytes: &[u8]) -> Result<()> {
    use plait::runtime::{Error, Status};
    use std::io::Write;
    let mut out = std::io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::new(Status::Io, format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}
