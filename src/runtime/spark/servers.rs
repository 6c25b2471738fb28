//! This user's Spark servers. Each has a folder, and holds a lock in it for as long as it lives.

use std::collections::BTreeMap;
use std::fs::{DirBuilder, File};
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use super::Kit;
use super::launch::{SERVER_CLASS, ServerSpec};
use crate::runtime::{Runtime, cache};

const IDLE_SECONDS: u64 = 30 * 60;
const PATIENCE_SECONDS: u64 = 60;
/// Each holds a gigabyte or more, so the oldest makes way for a new one.
const MOST_SHARED: usize = 3;

#[derive(Clone, Debug)]
pub struct Server {
    pub folder: PathBuf,
    pub about: About,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct About {
    pub pid: i32,
    pub started: jiff::Timestamp,
    pub purpose: String,
    pub java: PathBuf,
    key: String,
    is_shared: bool,
}

/// The server writes this once it listens, and deletes it when it takes no further tasks.
#[derive(Clone, Deserialize)]
pub(super) struct Address {
    port: u16,
    secret: String,
}

#[derive(Default, Serialize)]
pub(super) struct Request<'a> {
    pub cluster: Option<&'a str>,
    pub settings: Option<&'a BTreeMap<String, String>>,
}

#[derive(Deserialize)]
pub(super) struct Reply {
    pub gateway: Option<super::attachment::Gateway>,
    /// In base 64.
    pub output: Option<String>,
    pub error: Option<String>,
    pub has_ended: bool,
    status: Option<Load>,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Load {
    pub tasks: usize,
    pub idle_seconds: u64,
}

pub enum State {
    Starting,
    Ready(Load),
    /// It takes no further tasks, and ends with those that it has.
    Ending,
    NotAnswering,
}

fn seconds(environment: &BTreeMap<String, String>, name: &str, default: u64) -> Result<u64> {
    match environment.get(name) {
        Some(text) => text.parse().with_context(|| format!("{name} must be a number of seconds")),
        None => Ok(default),
    }
}

/// How long a server may give no sign of life.
pub(super) fn patience(runtime: &Runtime) -> Result<Duration> {
    let limit = seconds(&runtime.inherited, "BUNDLE_SPARK_PATIENCE", PATIENCE_SECONDS)?;
    Ok(Duration::from_secs(limit.max(2)))
}

/// Several machines or users may share one cache, and none of them another's servers.
pub fn home(environment: &BTreeMap<String, String>, bundle_folder: &Path) -> Result<PathBuf> {
    let home = match environment.get("BUNDLE_SPARK_SERVERS") {
        Some(folder) => bundle_folder.join(folder),
        None => {
            let user = rustix::process::getuid().as_raw();
            let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
            cache::folder(environment, bundle_folder)?.join(format!("servers-{user}-{machine}"))
        }
    };
    Ok(home)
}

/// The servers that are alive, oldest first. The folders of others are removed.
pub fn list(home: &Path) -> Result<Vec<Server>> {
    if !home.exists() {
        return Ok(Vec::new());
    }
    let _turn = take_turn(home)?;
    list_in_turn(home)
}

fn take_turn(home: &Path) -> Result<File> {
    let cannot = || format!("cannot write to `{}`", home.display());
    DirBuilder::new().recursive(true).mode(0o700).create(home).with_context(cannot)?;
    let turn = File::create(home.join("turn.lock")).with_context(cannot)?;
    turn.lock()?;
    Ok(turn)
}

fn list_in_turn(home: &Path) -> Result<Vec<Server>> {
    let mut servers = Vec::new();
    for entry in std::fs::read_dir(home)? {
        let folder = entry?.path();
        if !folder.join("alive.lock").exists() {
            continue;
        }
        match Server::read(&folder) {
            Some(server) if server.is_alive() => servers.push(server),
            _ => drop(std::fs::remove_dir_all(&folder)),
        }
    }
    servers.sort_by_key(|server| server.about.started);
    Ok(servers)
}

/// It may still be starting.
pub(super) fn find_or_launch(runtime: &Runtime, kit: &Kit, spec: &ServerSpec) -> Result<Server> {
    let home = home(&runtime.inherited, &runtime.settings.folder)?;
    let _turn = take_turn(&home)?;
    let mut open = list_in_turn(&home)?;
    open.retain(Server::takes_tasks);
    let key = spec.key(kit);
    if let Some(server) = open.iter().find(|server| server.about.key == key) {
        return Ok(server.clone());
    }
    open.retain(|server| server.about.is_shared);
    if spec.is_shared() && open.len() >= MOST_SHARED {
        open[0].retire();
    }
    launch(runtime, kit, spec, &home).context("cannot start Spark")
}

fn launch(runtime: &Runtime, kit: &Kit, spec: &ServerSpec, home: &Path) -> Result<Server> {
    let idle = seconds(&runtime.inherited, "BUNDLE_SPARK_IDLE", IDLE_SECONDS)?;
    let folder = home.join(uuid::Uuid::new_v4().simple().to_string());
    DirBuilder::new().mode(0o700).create(&folder)?;
    let alive = File::create(folder.join("alive.lock"))?;
    alive.lock()?;
    File::create(folder.join("address.json"))?;
    let log = File::create(folder.join("log"))?;

    let mut command = Command::new(kit.java.program());
    spec.prepare(command.env_clear(), kit, &folder)?;
    let mut process = command
        .args(["--class", SERVER_CLASS, "spark-internal"])
        .arg(&folder)
        .arg(if spec.is_shared() { idle } else { 0 }.to_string())
        .current_dir(&folder)
        // In a group of its own, it is spared by a Ctrl-C.
        .process_group(0)
        .stdin(alive)
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let about = About {
        pid: process.id() as i32,
        started: jiff::Timestamp::now(),
        purpose: spec.purpose(),
        java: kit.java.home.clone(),
        key: spec.key(kit),
        is_shared: spec.is_shared(),
    };
    std::thread::Builder::new().spawn(move || process.wait())?;
    std::fs::write(folder.join("about.json"), serde_json::to_vec(&about)?)?;
    Ok(Server { folder, about })
}

impl Server {
    fn read(folder: &Path) -> Option<Server> {
        let about = serde_json::from_slice(&std::fs::read(folder.join("about.json")).ok()?).ok()?;
        Some(Server { folder: folder.into(), about })
    }

    pub(super) fn is_alive(&self) -> bool {
        File::open(self.folder.join("alive.lock")).is_ok_and(|it| it.try_lock_shared().is_err())
    }

    pub(super) fn takes_tasks(&self) -> bool {
        self.folder.join("address.json").exists()
    }

    fn retire(&self) {
        std::fs::remove_file(self.folder.join("address.json")).ok();
    }

    pub(super) fn address(&self) -> Option<Address> {
        serde_json::from_slice(&std::fs::read(self.folder.join("address.json")).ok()?).ok()
    }

    pub fn log_path(&self) -> PathBuf {
        self.folder.join("log")
    }

    pub fn state(&self) -> State {
        let Some(address) = self.address() else {
            return if self.takes_tasks() { State::Starting } else { State::Ending };
        };
        let answer = Line::open(&address, &Request::default(), Duration::from_secs(5))
            .and_then(|mut line| line.next());
        match answer {
            Ok(Some(Reply { status: Some(load), .. })) => State::Ready(load),
            _ => State::NotAnswering,
        }
    }

    /// Returns once it is gone. Its tasks then fail with this reason.
    pub fn end(&self, reason: &str) {
        self.retire();
        if let Ok(mut log) = File::options().append(true).open(self.log_path()) {
            writeln!(log, "{ENDED_BECAUSE}{reason}").ok();
        }
        let start = Instant::now();
        while self.is_alive() && start.elapsed() < Duration::from_secs(10) {
            if let Some(pid) = Pid::from_raw(self.about.pid) {
                kill_process(pid, Signal::KILL).ok();
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// Starts the line of a server's log that says why we ended it.
pub(super) const ENDED_BECAUSE: &str = "Ended, because ";

/// A connection to a server. What its request took is given up when it closes.
pub(super) struct Line(BufReader<TcpStream>);

impl Line {
    pub fn open(address: &Address, request: &Request, patience: Duration) -> std::io::Result<Line> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, address.port))?;
        stream.set_read_timeout(Some(patience))?;
        let text = format!("{}\n{}\n", address.secret, serde_json::to_string(request)?);
        stream.write_all(text.as_bytes())?;
        Ok(Line(BufReader::new(stream)))
    }

    /// `None` once the server has closed its side.
    pub fn next(&mut self) -> std::io::Result<Option<Reply>> {
        let mut text = String::new();
        if self.0.read_line(&mut text)? == 0 {
            return Ok(None);
        }
        Ok(Some(serde_json::from_str(&text)?))
    }

    pub fn stream(&self) -> &TcpStream {
        self.0.get_ref()
    }
}
