//! The `plait` command.

mod bindings;
mod check;
#[cfg(any(feature = "snake", feature = "csharp"))]
mod compile;
mod dap;
mod defines;
mod diagnostics;
mod diff;
#[cfg(feature = "snake")]
mod fmt;
#[cfg(feature = "snake")]
mod ide;
mod init;
mod log;
#[cfg(feature = "snake")]
mod lsp;
mod minimal_engine;
mod profile;
mod run;
mod settings;
#[cfg(feature = "snake")]
mod snake;

use clap::{Parser, Subcommand};
use plait::languages::PROVIDERS;
use plait::runtime::{Api, Error, Result, Runtime, Status, decode};
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::rc::Rc;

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
    /// Format Snake files in place
    #[cfg(feature = "snake")]
    Fmt(fmt::Arguments),
    /// Write C# source or Lua editor stubs from an engine's declarations
    Bindings(bindings::Arguments),
    /// Make a folder of scripts ready for editors, language servers and debuggers
    Init(init::Arguments),
    /// Say which instances and fields differ between two saved worlds
    Diff(diff::Arguments),
    /// Debug Lua and Snake from an editor: speak the Debug Adapter Protocol on standard input and output
    Dap,
    /// Serve an editor as Snake's language server, on standard input and output
    #[cfg(feature = "snake")]
    Lsp(lsp::Arguments),
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let rt = match Runtime::new(&PROVIDERS) {
        Ok(rt) => rt,
        Err(error) => {
            eprintln!("plait: {error}");
            return ExitCode::FAILURE;
        }
    };
    rt.set_log_handler(Some(Rc::new(log::print_line)));
    let exit_code = match execute(&rt, command) {
        Ok(exit_code) => exit_code,
        Err(error) => {
            print_error(&rt, &error);
            ExitCode::FAILURE
        }
    };
    // The process is ending, and taking the heaps apart first would only make that slower.
    std::mem::forget(rt);
    exit_code
}

fn execute(rt: &Runtime, command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(arguments) => return run::run(rt, &arguments),
        #[cfg(any(feature = "snake", feature = "csharp"))]
        Command::Compile(arguments) => compile::compile(rt, &arguments)?,
        #[cfg(feature = "snake")]
        Command::Disasm(arguments) => snake::disassemble(rt, &arguments)?,
        Command::Check(arguments) => check::check(rt, &arguments)?,
        #[cfg(feature = "snake")]
        Command::Fmt(arguments) => return fmt::format(rt, &arguments),
        Command::Bindings(arguments) => bindings::write(rt, &arguments)?,
        Command::Init(arguments) => init::init(rt, &arguments)?,
        Command::Diff(arguments) => return Ok(diff::diff(rt, &arguments)),
        Command::Dap => dap::serve()?,
        #[cfg(feature = "snake")]
        Command::Lsp(arguments) => return lsp::serve(rt, &arguments),
    }
    Ok(ExitCode::SUCCESS)
}

fn read_text(rt: &Runtime, path: &Path) -> Result<String> {
    decode(&path.to_string_lossy(), &read_file(rt, path)?)
}

fn read_file(rt: &Runtime, path: &Path) -> Result<Vec<u8>> {
    rt.files().system.read(path, &path.to_string_lossy())
}

/// Prints an error, and quotes the files that it names.
fn print_error(rt: &Runtime, error: &Error) {
    diagnostics::print(error, &|path| rt.files().table.source_at(path));
}

fn read_declarations(rt: &Runtime, path: &Path) -> Result<Api> {
    Api::from_text(&path.to_string_lossy(), &read_text(rt, path)?)
}

/// A reader that has gone away, as `head` does, is no error.
fn write_to_stdout(bytes: &[u8]) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::new(Status::Io, format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}
