//! A task's session in a server, and the thread that copies its output and notices the server's end.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, PipeWriter, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::clusters::{Holder, Lease};
use super::launch::ServerSpec;
use super::servers::{self, Address, ENDED_BECAUSE, Line, Reply, Request, Server};
use super::{Kit, SparkTask};
use crate::runtime::Session;

/// A server may end for being idle just as a task comes, or have hung since its last.
const MOST_SERVERS_TRIED: usize = 3;
const LONGEST_START: Duration = Duration::from_secs(300);

/// Where the task's Python calls Java.
#[derive(Clone, Serialize, Deserialize)]
pub struct Gateway {
    port: u16,
    secret: String,
    task: String,
}

pub struct Attachment {
    pub(super) gateway: Gateway,
    stream: TcpStream,
    watcher: JoinHandle<Result<()>>,
}

impl Attachment {
    /// Returns once the task's queries and streams have ended. An error says why the server went first.
    pub fn leave(self) -> Result<()> {
        self.stream.shutdown(Shutdown::Write).ok();
        self.watcher.join().unwrap_or(Ok(()))
    }
}

/// A line on which a server has answered.
struct Opened {
    line: Line,
    reply: Reply,
}

impl Session {
    pub(super) fn attach(&self, task: &SparkTask) -> Result<Attachment> {
        let kit = self.install_spark()?;
        let spec = ServerSpec::new(&self.runtime, task, self.jars(&kit, &task.environment)?)?;
        let settings = self.session_settings(task)?;
        for _ in 0..MOST_SERVERS_TRIED {
            if let Some(attachment) = self.try_attach(task, &kit, &spec, &settings)? {
                return Ok(attachment);
            }
        }
        bail!("no Spark server would take the task; `bundle spark status` shows them")
    }

    fn try_attach(
        &self,
        task: &SparkTask,
        kit: &Kit,
        spec: &ServerSpec,
        settings: &BTreeMap<String, String>,
    ) -> Result<Option<Attachment>> {
        let Some((server, address)) = self.hold_cluster(task, kit, spec)? else { return Ok(None) };
        let log = File::open(server.log_path());
        let cluster = task.cluster_name(&self.runtime);
        let request = Request { cluster: Some(&cluster), settings: Some(settings) };
        let Some(Opened { line, reply }) = self.ask(&server, &address, &request)? else {
            return Ok(None);
        };
        if let Some(error) = reply.error {
            bail!("Spark refuses the task's `spark_conf`: {error}");
        }
        let watch = Watch {
            server,
            log: log?,
            output: self.output()?.try_clone()?,
            patience: servers::patience(&self.runtime)?,
        };
        Ok(Some(Attachment {
            gateway: reply.gateway.context("Spark gave the task no gateway")?,
            stream: line.stream().try_clone()?,
            watcher: std::thread::Builder::new().spawn(move || watch.follow(line))?,
        }))
    }

    /// The server that has the state of the task's cluster, which lasts beyond this one session.
    fn hold_cluster(
        &self,
        task: &SparkTask,
        kit: &Kit,
        spec: &ServerSpec,
    ) -> Result<Option<(Server, Address)>> {
        let runtime = &self.runtime;
        let cluster = task.cluster_name(runtime);
        let key = spec.key(kit);
        if let Some(held) = runtime.spark_leases.find(&cluster, &key) {
            return Ok(Some(held));
        }
        let server = servers::find_or_launch(runtime, kit, spec)?;
        let Some(address) = self.await_address(&server)? else { return Ok(None) };

        let mut wanted = vec![(task.holder(), cluster)];
        let run = task.run_name(runtime);
        if spec.only_for.as_ref() == Some(&run) && runtime.spark_leases.find(&run, &key).is_none() {
            wanted.push((Holder::Run(task.run), run));
        }
        for (holder, cluster) in wanted {
            let request = Request { cluster: Some(&cluster), settings: None };
            let Some(opened) = self.ask(&server, &address, &request)? else { return Ok(None) };
            runtime.spark_leases.add(Lease {
                holder,
                cluster,
                key: key.clone(),
                server: server.clone(),
                address: address.clone(),
                _line: opened.line,
            });
        }
        Ok(Some((server, address)))
    }

    /// `None` if the server has stopped taking tasks.
    pub(super) fn await_address(&self, server: &Server) -> Result<Option<Address>> {
        if let Some(address) = server.address() {
            return Ok(Some(address));
        }
        let Ok(mut log) = File::open(server.log_path()) else { return Ok(None) };
        self.say("Starting Spark");
        let start = Instant::now();
        self.wait_until(|| {
            if start.elapsed() > LONGEST_START {
                server.end("it took five minutes to start");
            }
            let is_starting = server.is_alive() && server.takes_tasks();
            (server.address().is_some() || !is_starting).then_some(())
        })?;
        if !server.is_alive() {
            let text = text_of(&mut log);
            self.log_quietly(&text);
            bail!("Spark did not start: {}", cause_of_end(&text));
        }
        Ok(server.address())
    }

    /// `None` if the server is gone, or hangs and has been ended.
    fn ask(&self, server: &Server, address: &Address, request: &Request) -> Result<Option<Opened>> {
        let patience = servers::patience(&self.runtime)?;
        let Ok(mut line) = Line::open(address, request, patience) else { return Ok(None) };
        let exchange = move || loop {
            match line.next()? {
                Some(reply) if reply.output.is_some() => {}
                Some(reply) => return Ok(Some(Opened { line, reply })),
                None => return Ok(None),
            }
        };
        match self.stopper.unless_stopped(exchange).context("stopped while it waited for Spark")? {
            Ok(opened) => Ok(opened),
            Err(error) => {
                if is_timeout(&error) {
                    server.end(&silence(patience));
                }
                Ok(None)
            }
        }
    }
}

struct Watch {
    server: Server,
    /// Kept open, since a dead server's folder is soon removed.
    log: File,
    output: PipeWriter,
    patience: Duration,
}

impl Watch {
    fn follow(mut self, mut line: Line) -> Result<()> {
        loop {
            match line.next() {
                Ok(Some(reply)) if reply.has_ended => return Ok(()),
                Ok(Some(reply)) => {
                    let bytes = BASE64_STANDARD.decode(reply.output.unwrap_or_default())?;
                    self.output.write_all(&bytes).ok();
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if is_timeout(&error) => {
                    self.server.end(&silence(self.patience));
                    break;
                }
                Ok(None) | Err(_) => break,
            }
        }
        Err(anyhow!("the Spark server ended: {}", cause_of_end(&text_of(&mut self.log))))
    }
}

fn is_timeout(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}

fn silence(patience: Duration) -> String {
    format!("it hung, with no sign of life for {} seconds", patience.as_secs())
}

fn text_of(log: &mut File) -> String {
    let mut bytes = Vec::new();
    log.read_to_end(&mut bytes).ok();
    String::from_utf8_lossy(&bytes).into_owned()
}

fn cause_of_end(log: &str) -> String {
    let is_cause = |line: &&str| {
        [ENDED_BECAUSE, "Terminating due to", "Exception in", "Caused by", "Error", "#  SIG"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    match log.lines().rfind(is_cause) {
        Some(line) if line.contains("OutOfMemoryError") => "it ran out of memory".into(),
        Some(line) => line.trim_start_matches(ENDED_BECAUSE).into(),
        None => "it was killed, as happens when the machine's memory runs out".into(),
    }
}
