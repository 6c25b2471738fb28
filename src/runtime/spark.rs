//! The Spark engine. It is installed and started when a task first needs it, shared by all tasks, and ends with the
//! runtime.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use serde_json::{Value as Json, json};

use super::Session;
use super::python::{Libraries, site_packages};
use super::watchdog::ATTEMPT_MARK;
use crate::config::settings::SparkEngine;

/// The client's version must be one that Sail speaks. Databricks runtimes have pandas 2.
pub const CLIENT: [&str; 2] = ["pyspark-client==4.2.0", "pandas==2.3.3"];
const SAIL: &str = "pysail==0.7.2";
const APACHE_SPARK: [&str; 2] = ["pyspark[connect]==4.3.0", "pandas==2.3.3"];
const CONNECT_SERVER: &str = "org.apache.spark.sql.connect.service.SparkConnectServer";

#[derive(Default)]
pub(super) struct Spark(Mutex<Option<Server>>);

struct Server {
    url: String,
    process: Option<Child>,
    /// The server's working folder, which also holds plain names for paths that Sail would mangle.
    scratch: tempfile::TempDir,
}

impl Spark {
    pub fn remove_scratch(&self) {
        self.0.try_lock().map(|mut server| server.take()).ok();
    }
}

impl Session {
    fn client_libraries(&self) -> Libraries {
        let has_sail = self.runtime.settings.spark.engine() == SparkEngine::Sail
            && self.runtime.settings.spark.url.is_none();
        Libraries::named(CLIENT.into_iter().chain(has_sail.then_some(SAIL)))
    }

    /// The `site-packages` that holds the client.
    pub fn spark_packages(&self) -> Result<PathBuf> {
        site_packages(
            &self
                .environment(&self.client_libraries())
                .context("Spark needs Python 3.10 to 3.14")?,
        )
    }

    /// The same, unless it would have to be installed first.
    pub(super) fn installed_spark_packages(&self) -> Option<PathBuf> {
        site_packages(&self.built_environment(&self.client_libraries())?).ok()
    }

    /// How a task reaches the server, which is started if need be.
    pub fn spark_server(&self) -> Result<Json> {
        let settings = &self.runtime.settings.spark;
        let mut known = self.wait_for(&self.runtime.spark.0)?;
        known.take_if(|server| {
            server.process.as_mut().is_some_and(|process| !matches!(process.try_wait(), Ok(None)))
        });
        let server = match &mut *known {
            Some(server) => server,
            none => none.insert(self.start_spark()?),
        };
        let is_sail = settings.engine() == SparkEngine::Sail;
        Ok(json!({
            "url": server.url,
            "is_sail": is_sail,
            "format": if is_sail { "delta" } else { "parquet" },
            "catalog": settings.catalog.as_deref().unwrap_or("main"),
            "links": server.scratch.path(),
        }))
    }

    fn start_spark(&self) -> Result<Server> {
        let settings = &self.runtime.settings.spark;
        let scratch = tempfile::Builder::new().prefix("bundle-spark-").tempdir()?;
        if let Some(url) = &settings.url {
            return Ok(Server { url: self.runtime.secrets.expand(url)?, process: None, scratch });
        }
        let log = self.runtime.storage.folder.join("spark.log");
        let started = if settings.engine() == SparkEngine::Sail {
            self.start_sail(scratch.path(), &log)
        } else {
            self.start_apache_spark(scratch.path(), &log)
        };
        let (port, process) = started.with_context(|| {
            format!("Spark did not start; its output is in `{}`", log.display())
        })?;
        Ok(Server { url: format!("sc://127.0.0.1:{port}"), process: Some(process), scratch })
    }

    /// A server outlives the attempt that starts it.
    fn spawn_server(&self, command: &mut Command, folder: &Path, log: &Path) -> Result<Child> {
        let process = command
            .env_remove(ATTEMPT_MARK)
            .current_dir(folder)
            .stderr(std::fs::File::create(log)?)
            .spawn()?;
        self.runtime.watchdog.tell(process.id() as i32);
        Ok(process)
    }

    fn start_sail(&self, folder: &Path, log: &Path) -> Result<(u16, Child)> {
        let mut command = self.command(self.interpreter(&self.client_libraries())?)?;
        command
            .arg(self.runtime.python_package()?.join("spark/sail_server.py"))
            .env("RUST_LOG", "error");
        let mut process =
            self.spawn_server(command.stdin(Stdio::piped()).stdout(Stdio::piped()), folder, log)?;
        let mut port = String::new();
        BufReader::new(process.stdout.take().context("it has no output")?).read_line(&mut port)?;
        Ok((port.trim().parse().ok().context("it ended at once")?, process))
    }

    fn start_apache_spark(&self, folder: &Path, log: &Path) -> Result<(u16, Child)> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let mut command = self.spark_submit()?;
        for setting in [
            "spark.connect.grpc.binding.address=127.0.0.1".into(),
            format!("spark.connect.grpc.binding.port={port}"),
        ] {
            command.arg("--conf").arg(setting);
        }
        self.say("Starting Apache Spark");
        let mut process = self.spawn_server(
            command.args(["--class", CONNECT_SERVER, "spark-internal"]).stdout(Stdio::null()),
            folder,
            log,
        )?;
        let listening = self.wait_until(|| {
            if TcpStream::connect(("127.0.0.1", port)).is_ok() {
                Some(true)
            } else {
                process.try_wait().ok()?.map(|_| false)
            }
        });
        if !listening? {
            bail!("it ended at once; Apache Spark needs Java 17 or 21");
        }
        Ok((port, process))
    }

    /// Apache Spark's `spark-submit`, with the master that `bundle.toml` names.
    pub fn spark_submit(&self) -> Result<Command> {
        let settings = &self.runtime.settings.spark;
        let (program, python) = match &settings.home {
            Some(home) => (
                self.runtime.settings.folder.join(home).join("bin/spark-submit"),
                self.interpreter(&Libraries::default())?,
            ),
            None => {
                let environment = self.environment(&Libraries::named(APACHE_SPARK))?;
                (
                    site_packages(&environment)?.join("pyspark/bin/spark-submit"),
                    environment.join("bin/python"),
                )
            }
        };
        let mut command = self.command(&program)?;
        command
            .env("PYSPARK_PYTHON", python)
            .env("SPARK_HOME", program.ancestors().nth(2).unwrap_or(&program));
        let master = settings.master.as_deref().unwrap_or("local[*]");
        let on_this_machine = ["spark.sql.shuffle.partitions=4", "spark.driver.host=127.0.0.1"]
            .into_iter()
            .filter(|_| master.starts_with("local"));
        if !["local", "127.0.0.1"].iter().any(|name| master.contains(name)) {
            // Executors on other machines must be able to reach the driver.
            command.env_remove("SPARK_LOCAL_IP");
        }
        command.args(["--master", master]);
        for setting in
            ["spark.ui.enabled=false", "spark.log.level=WARN", "spark.sql.session.timeZone=UTC"]
                .into_iter()
                .chain(on_this_machine)
        {
            command.args(["--conf", setting]);
        }
        Ok(command)
    }
}
