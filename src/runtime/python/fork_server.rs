//! A warm interpreter that forks for each task, and the channel to one such task.
//!
//! The server gets two descriptors for each task: the log, and one end of the channel. On the channel, each line is a
//! JSON object. The task sends its `pid` and then calls; the server adds `exit` when the task's process has ended.

use std::io::{BufRead, BufReader, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde_json::{Value as Json, json};

use crate::runtime::session::ending;
use crate::runtime::stopper::Group;
use crate::runtime::watchdog::{ATTEMPT_MARK, Watchdog};
use crate::runtime::{Session, lock};

const LONGEST_MESSAGE: u64 = 64 << 20;

/// What a task is likely to import, and so is best imported once, before the fork.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preload {
    Nothing,
    Spark,
    SparkAndPandas,
}

pub(super) struct ForkServer {
    socket: Mutex<UnixStream>,
    process: Mutex<Child>,
    watchdog: Arc<Watchdog>,
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        let mut process = lock(&self.process);
        process.kill().ok();
        self.watchdog.tell(-(process.id() as i32));
        process.wait().ok();
    }
}

pub struct Channel<'a> {
    session: &'a Session,
    stream: BufReader<UnixStream>,
    group: Option<Group<'a>>,
}

impl ForkServer {
    /// With `spark_packages`, it imports PySpark before its first fork.
    pub fn start(
        session: &Session,
        python: &Path,
        spark_packages: Option<PathBuf>,
    ) -> Result<ForkServer> {
        let (socket, theirs) = UnixStream::pair()?;
        let launcher = session.runtime.python_package()?.join("launch.py");
        let mut command = session.command(python).context(
            "Python tasks need Python 3.9 or later; `run.python` in `bundle.toml` names one",
        )?;
        // It outlives this attempt, and ends with the runtime.
        let process = command
            .arg(launcher)
            .args(spark_packages)
            .env_remove(ATTEMPT_MARK)
            .stdin(OwnedFd::from(theirs))
            .spawn()
            .context("cannot start Python")?;
        session.runtime.watchdog.tell(process.id() as i32);
        Ok(ForkServer {
            socket: socket.into(),
            process: process.into(),
            watchdog: session.runtime.watchdog.clone(),
        })
    }

    pub fn is_alive(&self) -> bool {
        matches!(lock(&self.process).try_wait(), Ok(None))
    }

    pub fn fork<'a>(&self, session: &'a Session, preload: Preload) -> Result<Channel<'a>> {
        let message = if preload == Preload::SparkAndPandas { b"p" } else { b"." };
        let (ours, theirs) = UnixStream::pair()?;
        let descriptors = [session.output()?.as_fd(), theirs.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut ancillary = SendAncillaryBuffer::new(&mut space);
        ancillary.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(&*lock(&self.socket), &[IoSlice::new(message)], &mut ancillary, SendFlags::empty())
            .context("Python did not start; its output says why")?;
        Ok(Channel { session, stream: BufReader::new(ours), group: None })
    }
}

impl Channel<'_> {
    /// Sends the request, and answers the task's calls until it says that it is done. Returns what it said then.
    pub fn converse(
        mut self,
        mut request: Json,
        mut answer: impl FnMut(&str, &Json) -> Result<Json>,
    ) -> Result<Json> {
        request["variables"][ATTEMPT_MARK] = self.session.stopper.mark().into();
        let mut request = Some(request);
        loop {
            let mut line = Vec::new();
            let is_read = (&mut self.stream)
                .take(LONGEST_MESSAGE)
                .read_until(b'\n', &mut line)
                .is_ok_and(|length| length > 0);
            if !is_read {
                bail!(if request.is_some() {
                    "Python did not start; its output says why"
                } else {
                    "Python ended without a result"
                });
            }
            let mut message: Json = serde_json::from_slice(&line)
                .context("the task sent something that is not a message")?;
            let reply = match message["call"].as_str().unwrap_or_default() {
                // The task waits for its request, so none of the user's code runs before it can be stopped.
                "hello" => {
                    self.group =
                        message["pid"].as_u64().map(|pid| self.session.stopper.adopt(pid as u32));
                    request.take().unwrap_or_default()
                }
                "done" => return Ok(message["result"].take()),
                "exit" => bail!(
                    "Python {} before the task had ended",
                    ending(ExitStatus::from_raw(message["status"].as_i64().unwrap_or(0) as i32))
                ),
                call => answer(call, &message).map_or_else(
                    |error| json!({ "error": format!("{error:#}") }),
                    |value| json!({ "value": value }),
                ),
            };
            // If the task has died, the next read says how.
            self.stream.get_ref().write_all(format!("{reply}\n").as_bytes()).ok();
        }
    }
}
