//! `spark_submit_task` and `spark_jar_task`, through Apache Spark's own `spark-submit`.

use anyhow::{Context as _, Result};

use super::Report;
use crate::config::files::Disk;
use crate::config::glob;
use crate::plan::{Environment, Template};
use crate::runtime::Session;

pub(super) fn run(
    session: &Session,
    main_class: Option<&str>,
    arguments: &[Template],
    environment: &Environment,
) -> Result<Report> {
    let runtime = &session.runtime;
    let mut command = session.spark_submit()?;
    for (name, value) in environment.spark_conf.iter().filter(|(name, _)| *name != "spark.master") {
        command
            .arg("--conf")
            .arg(format!("{name}={}", runtime.secrets.expand(&value.to_string())?));
    }
    for (name, value) in &environment.variables {
        command.env(name, runtime.secrets.expand(&value.to_string())?);
    }
    if let Some(class) = main_class {
        let found = |pattern: &String| {
            let path = runtime.storage.local(pattern).unwrap_or_else(|| runtime.root.join(pattern));
            let jars = glob::expand(
                &Disk,
                path.parent().unwrap_or(&path),
                &path.file_name().unwrap_or_default().to_string_lossy(),
            );
            jars.filter(|jars| !jars.is_empty())
                .with_context(|| format!("there is no `{pattern}` on this machine; build it first"))
        };
        let jars = environment.jars.iter().map(found).collect::<Result<Vec<_>>>()?.concat();
        let (first, others) =
            jars.split_first().context("the task has no `jar` in its libraries")?;
        let lists = [
            ("--jars", others.iter().map(|jar| jar.display().to_string()).collect()),
            ("--packages", environment.maven.clone()),
        ];
        for (flag, items) in lists.iter().filter(|(_, items): &&(_, Vec<String>)| !items.is_empty())
        {
            command.arg(flag).arg(items.join(","));
        }
        command.args(["--class", class]).arg(first);
    }
    // The JVM knows nothing of Databricks storage, so an argument that names it is pointed at the local folder.
    let local = |text: String| {
        let (flag, path) =
            text.split_at(text.find('=').filter(|_| text.starts_with('-')).map_or(0, |at| at + 1));
        runtime
            .storage
            .local(path)
            .map_or(text.clone(), |place| format!("{flag}{}", place.display()))
    };
    session.run(
        command
            .args(arguments.iter().map(Template::to_string).map(local))
            .current_dir(&runtime.storage.folder),
    )?;
    Ok(Report::succeeded(String::new()))
}
