//! A second process that outlives the engine just long enough to end its tasks, even after `kill -9`.
//!
//! The engine tells it of each process group through a pipe. When the pipe closes, it kills those groups and, on
//! Linux, every process that carries the engine's mark in its environment, which finds those that left their group.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::lock;

pub const SUBCOMMAND: &str = "watchdog";
pub(super) const ENGINE_MARK: &str = "BUNDLE_ENGINE_ID";
pub(super) const ATTEMPT_MARK: &str = "BUNDLE_ATTEMPT_ID";

pub(super) struct Watchdog {
    pub id: String,
    process: Mutex<Child>,
}

impl Watchdog {
    pub fn start(id: &str, tasks_lock: File) -> io::Result<Watchdog> {
        let mut command = Command::new(std::env::current_exe()?);
        // In a group of its own, it is spared by a Ctrl-C and by a kill of the engine's group.
        command
            .args([SUBCOMMAND, id])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(tasks_lock)
            .stderr(Stdio::null());
        Ok(Watchdog { id: id.into(), process: Mutex::new(command.spawn()?) })
    }

    /// A positive number adds a group, and a negative one takes it off.
    pub fn tell(&self, group: i32) {
        if let Some(pipe) = &mut lock(&self.process).stdin {
            pipe.write_all(format!("{group}\n").as_bytes()).ok();
        }
    }

    pub fn finish(&self) {
        lock(&self.process).wait().ok();
    }
}

/// The watchdog process itself.
pub fn watch(id: &str) {
    let mut groups = BTreeSet::new();
    for number in
        io::stdin().lock().lines().map_while(Result::ok).filter_map(|line| line.parse::<i32>().ok())
    {
        if number > 0 {
            groups.insert(number)
        } else {
            groups.remove(&-number)
        };
    }
    for group in groups.into_iter().filter_map(Pid::from_raw) {
        kill_process_group(group, Signal::KILL).ok();
    }
    kill_marked(&format!("{ENGINE_MARK}={id}"));
}

/// Kills until none is left, since a process may fork while the list is read.
pub(super) fn kill_marked(mark: &str) {
    for _ in 0..1000 {
        let pids = std::fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let is_marked = |pid: &i32| {
            std::fs::read(format!("/proc/{pid}/environ"))
                .is_ok_and(|all| all.split(|&byte| byte == 0).any(|it| it == mark.as_bytes()))
        };
        if pids
            .filter(is_marked)
            .filter_map(Pid::from_raw)
            .filter(|pid| kill_process(*pid, Signal::KILL).is_ok())
            .count()
            == 0
        {
            return;
        }
    }
}
