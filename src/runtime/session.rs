//! The processes and the log of one attempt.

use std::ffi::OsStr;
use std::io::{PipeWriter, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::log::{Capture, Log, QUIET_MARK};
use super::watchdog::ATTEMPT_MARK;
use super::{Runtime, Stopper};
use crate::language::sensitive::Masker;

pub struct Session {
    pub runtime: Arc<Runtime>,
    pub stopper: Stopper,
    /// For the log. It starts with the runtime's secrets, and a run has more.
    pub masker: Masker,
    log_path: PathBuf,
    label: String,
    capture: std::cell::OnceCell<Capture>,
}

impl Session {
    pub fn new(
        runtime: Arc<Runtime>,
        stopper: Stopper,
        log_path: PathBuf,
        label: String,
    ) -> Session {
        let masker = runtime.secrets.masker.clone();
        Session { runtime, stopper, masker, log_path, label, capture: Default::default() }
    }

    /// The way into the attempt's log.
    pub(super) fn output(&self) -> Result<&PipeWriter> {
        if let Some(capture) = self.capture.get() {
            return Ok(&capture.writer);
        }
        let log = Log::new(
            self.log_path.clone(),
            self.label.clone(),
            self.runtime.echo.clone(),
            self.masker.clone(),
        );
        let capture = log.capture().context("cannot open a pipe for the task's output")?;
        Ok(&self.capture.get_or_init(|| capture).writer)
    }

    pub fn say(&self, line: &str) {
        if let Ok(mut output) = self.output() {
            output.write_all(format!("{line}\n").as_bytes()).ok();
        }
    }

    /// For detail such as Java's stack, which `bundle runs logs` shows and the terminal does not.
    pub(super) fn log_quietly(&self, text: &str) {
        for line in text.lines() {
            self.say(&format!("{QUIET_MARK}{line}"));
        }
    }

    /// A command that runs in the bundle root, with the tasks' environment and its output in the log.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let (runtime, program) = (&self.runtime, program.as_ref());
        let path = which::which_in(program, runtime.variables.get("PATH"), &runtime.root);
        let mut command = Command::new(path.ok().with_context(|| {
            format!("`{}` is not a program that can be run", program.display())
        })?);
        command
            .env_clear()
            .envs(&runtime.variables)
            .env(ATTEMPT_MARK, self.stopper.mark())
            .current_dir(&runtime.root)
            .process_group(0);
        command
            .stdin(Stdio::null())
            .stdout(self.output()?.try_clone()?)
            .stderr(self.output()?.try_clone()?);
        Ok(command)
    }

    /// Runs a command to its end, and then ends whatever it left behind. Anything but exit code 0 is an error.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        let name = PathBuf::from(command.get_program())
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        ensure!(!self.stopper.is_stopped(), "stopped before `{name}` started");
        let mut child = command.spawn().with_context(|| format!("cannot start `{name}`"))?;
        let _group = self.stopper.adopt(child.id());
        let status = child.wait()?;
        ensure!(status.success(), "`{name}` {}", ending(status));
        Ok(())
    }

    /// An error says that the log is incomplete.
    pub fn close(self) -> Result<()> {
        let finished = self.capture.into_inner().map_or(Ok(()), Capture::finish);
        finished.with_context(|| {
            format!("its output could not be written to `{}`", self.log_path.display())
        })
    }
}

pub(super) fn ending(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with code {code}"),
        (_, Some(9)) => "was killed by signal 9, as happens when memory runs out".into(),
        (_, Some(14)) => "ran out of time".into(),
        (_, signal) => format!("was killed by signal {}", signal.unwrap_or(0)),
    }
}
