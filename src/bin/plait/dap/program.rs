//! The process of `plait run --debug` that `launch` starts.

use super::News;
use super::configuration::LaunchConfiguration;
use dapts::OutputEventCategory;
use plait::runtime::{Error, Result, Status};
use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::mpsc::SyncSender;
use std::thread;

/// The first line that the process writes to its standard error, before the number.
const ANNOUNCEMENT: &str = "Waiting for a debugger on port ";
/// A longer line of output goes to the editor in parts.
const LONGEST_LINE: u64 = 1 << 20;

pub fn announce_port(port: u16) {
    eprintln!("{ANNOUNCEMENT}{port}");
}

/// The process is ended when this is dropped.
pub struct Program {
    process: Child,
    errors: Option<BufReader<ChildStderr>>,
}

impl Program {
    /// Gives the port at which it waits too.
    pub fn start(configuration: &LaunchConfiguration) -> Result<(Self, u16)> {
        let program = configuration.cwd.clone().unwrap_or_default().join(&configuration.program);
        if !program.exists() {
            return Err(Error::not_found(format!("there is no file or folder '{}'", program.display())));
        }
        let cannot_start = |cause| Error::new(Status::Io, format!("cannot start 'plait run': {cause}"));
        let mut process = spawn(configuration).map_err(cannot_start)?;
        let mut errors = BufReader::new(process.stderr.take().expect("it is piped"));
        let mut program = Self { process, errors: None };

        let mut said = String::new();
        loop {
            let mut line = String::new();
            if errors.read_line(&mut line).map_err(cannot_start)? == 0 {
                return Err(Error::argument(format!(
                    "'plait run' has refused to start: {}",
                    said.trim_end()
                )));
            }
            if let Some(port) = line.strip_prefix(ANNOUNCEMENT).and_then(|port| port.trim_end().parse().ok())
            {
                program.errors = Some(errors);
                return Ok((program, port));
            }
            said += &line;
        }
    }

    /// Returns how many streams will say that they have ended.
    pub fn pass_output_on(&mut self, news: &SyncSender<News>) -> usize {
        let output = self
            .process
            .stdout
            .take()
            .map(|output| pass_lines_on(BufReader::new(output), OutputEventCategory::Stdout, news));
        let errors =
            self.errors.take().map(|errors| pass_lines_on(errors, OutputEventCategory::Stderr, news));
        output.into_iter().chain(errors).count()
    }

    /// The exit code, which is 1 if a signal has ended it.
    pub fn wait(&mut self) -> u64 {
        let code = self.process.wait().ok().and_then(|status| status.code());
        code.map_or(1, |code| code.cast_unsigned().into())
    }

    pub fn kill(&mut self) {
        // It may have ended by itself.
        let _ = self.process.kill();
        self.wait();
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.kill();
    }
}

fn spawn(configuration: &LaunchConfiguration) -> io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["run", "--debug", "0"]);
    command.args(configuration.frames.map(|frames| format!("--frames={frames}")));
    // It comes before any other files, since linked Snake files are named after the first.
    let is_like_flag = configuration.program.as_os_str().as_encoded_bytes().starts_with(b"-");
    command.arg(if is_like_flag {
        std::path::Path::new(".").join(&configuration.program)
    } else {
        configuration.program.clone()
    });
    command.args(&configuration.args);

    if let Some(folder) = &configuration.cwd {
        command.current_dir(folder);
    }
    for (name, value) in &configuration.env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}

fn pass_lines_on(
    mut input: impl BufRead + Send + 'static,
    category: OutputEventCategory,
    news: &SyncSender<News>,
) {
    let news = news.clone();
    thread::spawn(move || {
        let mut line = Vec::new();
        while input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            let _ = news.send(News::Output(category.clone(), String::from_utf8_lossy(&line).into_owned()));
            line.clear();
        }
        let _ = news.send(News::StreamEnded);
    });
}
