//! A JVM of one task's own, for `spark-submit`, with the same tables and files as the server has.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::SparkTask;
use super::launch::ServerSpec;
use super::settings::STORAGE;
use crate::runtime::Session;
use crate::runtime::python::Libraries;

impl Session {
    /// With `main_class` the task's libraries hold the program, and else `arguments` name it.
    pub fn spark_submit(
        &self,
        task: &SparkTask,
        main_class: Option<&str>,
        mut arguments: Vec<String>,
    ) -> Result<()> {
        let runtime = &self.runtime;
        let kit = self.install_spark()?;
        let jars = self.jars(&kit, &task.environment)?;
        ensure!(main_class.is_none() || !jars.is_empty(), "the task has no `jar` in its libraries");
        let mut spec = ServerSpec::new(runtime, task, jars)?;
        spec.properties.extend(self.session_settings(task)?);
        spec.properties.insert(format!("spark.hadoop.{STORAGE}"), spec.properties[STORAGE].clone());

        if let Some(class) = main_class {
            arguments.splice(..0, ["--class", class, "spark-internal"].map(String::from));
        } else if let Some(at) = arguments.iter().position(|it| it == "--jars") {
            // The flag would take the place of ours.
            let theirs = arguments.get_mut(at + 1).context("`--jars` needs a list")?;
            *theirs = [spec.jars_to_ship(&kit), vec![theirs.clone()]].concat().join(",");
        }

        let folder = tempfile::Builder::new().prefix("bundle-spark-").tempdir()?;
        let mut command = self.command(kit.java.program())?;
        spec.prepare(&mut command, &kit, folder.path())?;
        command
            .env("PYSPARK_PYTHON", self.submit_python(task)?)
            .env("PYTHONPATH", self.spark_packages()?)
            .env("TZ", "UTC")
            .args(arguments)
            .current_dir(&runtime.storage.folder);
        self.run_jvm(&mut command)
    }

    fn submit_python(&self, task: &SparkTask) -> Result<PathBuf> {
        self.interpreter(&Libraries::of(&task.environment, self)?)
    }

    /// Java's stack goes to the log, and its first line becomes the task's result.
    fn run_jvm(&self, command: &mut std::process::Command) -> Result<()> {
        use std::io::BufRead;
        let (errors, writer) = std::io::pipe()?;
        let mut process = command.stderr(writer).spawn().context("cannot start Java")?;
        command.stderr(std::process::Stdio::null());
        let group = self.stopper.adopt(process.id());
        let status = std::thread::scope(|scope| {
            let ended = scope.spawn(move || {
                let status = process.wait();
                // What it left behind would keep the pipe open.
                drop(group);
                status
            });
            let mut cause = None;
            for line in std::io::BufReader::new(errors).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                cause = cause_in(&line).or(cause);
                if is_sparks_frame(&line) { self.log_quietly(&line) } else { self.say(&line) }
            }
            ended.join().ok().map(|status| (status, cause))
        });
        let (status, cause) = status.context("cannot wait for Java")?;
        let status = status?;
        let ending = format!("`spark-submit` {}", crate::runtime::session::ending(status));
        ensure!(status.success(), "{}", cause.unwrap_or(ending));
        Ok(())
    }
}

fn cause_in(line: &str) -> Option<String> {
    let starts = ["Exception in thread \"main\" ", "Caused by: ", "Error: "];
    starts.iter().find_map(|start| line.strip_prefix(start)).map(String::from)
}

fn is_sparks_frame(line: &str) -> bool {
    let starts = ["\tat org.apache.", "\tat scala.", "\tat java.", "\tat io.delta.", "\t... "];
    starts.iter().any(|start| line.starts_with(start))
}
