//! What a task needs of Spark, as far as its plan and its files show; and the tasks that are a JVM.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::{Context, Report};
use crate::config::files::{Disk, Files};
use crate::language::notebook;
use crate::model::RunIf;
use crate::plan::{Action, Environment, Plan, Probe, Template};
use crate::runtime::python::Preload;
use crate::runtime::spark::SparkTask;
use crate::runtime::{Runtime, Session};

const USES_SPARK: [&str; 8] = [
    "import pyspark",
    "from pyspark",
    "spark.sql(",
    "spark.table(",
    "spark.read",
    "spark.range(",
    "spark.createDataFrame(",
    "spark.catalog.",
];
const USES_PANDAS: [&str; 3] = ["createDataFrame", "pandas", "Pandas"];
/// What these leave in a JVM would reach other tasks.
const CHANGES_JVM: [&str; 9] = [
    ".addFile(",
    ".addPyFile(",
    ".addArchive(",
    ".addJar(",
    ".setCheckpointDir(",
    ".setSystemProperty(",
    "System.setProperty(",
    "ADD JAR",
    "ADD FILE",
];

/// What a file and the notebooks that it `%run`s show. A miss costs only time.
#[derive(Default)]
pub(super) struct Signs {
    uses_spark: bool,
    uses_pandas: bool,
    pub changes_jvm: bool,
}

impl Signs {
    pub fn of(path: &Path, text: &str) -> Signs {
        let mut signs = Signs::default();
        signs.read_file(path, text, &mut Vec::new());
        signs
    }

    fn read_file(&mut self, path: &Path, text: &str, seen: &mut Vec<std::path::PathBuf>) {
        seen.push(path.into());
        for cell in notebook::cells(path, text).unwrap_or_default() {
            self.uses_spark |= matches!(cell.magic.as_str(), "sql" | "scala");
            self.changes_jvm |= cell.magic == "scala";
            match cell.magic.as_str() {
                "python" | "sql" => self.read_code(&cell.source),
                "run" => self.read_included(path, &cell.source, seen),
                _ => {}
            }
        }
    }

    fn read_included(
        &mut self,
        caller: &Path,
        directive: &str,
        seen: &mut Vec<std::path::PathBuf>,
    ) {
        let Some((typed, _)) = notebook::run_directive(directive) else { return };
        let Ok(other) = super::python::other_notebook(&caller.to_string_lossy(), &typed) else {
            return;
        };
        if !seen.contains(&other) {
            self.read_file(&other, &Disk.text(&other).unwrap_or_default(), seen);
        }
    }

    fn read_code(&mut self, code: &str) {
        for line in code.lines().filter(|line| !line.trim_start().starts_with('#')) {
            self.uses_spark |= USES_SPARK.iter().any(|sign| line.contains(sign));
            self.uses_pandas |= USES_PANDAS.iter().any(|sign| line.contains(sign));
            self.changes_jvm |= CHANGES_JVM.iter().any(|sign| line.contains(sign));
        }
    }

    pub fn preload(&self) -> Preload {
        match (self.uses_spark, self.uses_pandas) {
            (false, _) => Preload::Nothing,
            (true, false) => Preload::Spark,
            (true, true) => Preload::SparkAndPandas,
        }
    }
}

impl Context<'_> {
    pub(super) fn spark_task(
        &self,
        session: &Session,
        environment: &Environment,
    ) -> Result<SparkTask> {
        let mut own_folders = Vec::new();
        for path in environment.import_roots.iter().chain([&self.plan.sync_root]) {
            own_folders.push(self.locate(session, path)?);
        }
        Ok(SparkTask {
            run: self.run.id,
            attempt: self.attempt.id,
            environment: environment.clone(),
            own_folders,
            changes_jvm: false,
        })
    }
}

/// Starts Spark beside the run's first tasks, if a task that is bound to run will use it.
pub fn start_spark_early(runtime: Arc<Runtime>, plan: Arc<Plan>) {
    let may_need_it = |action: &Action| !matches!(action, Action::Command { .. });
    if plan.tasks.iter().any(|task| may_need_it(&task.action)) {
        // A task that needs the server reports what goes wrong.
        let start = move || runtime.start_spark_early(&first_need(&runtime, &plan)?).ok();
        std::thread::Builder::new().spawn(start).ok();
    }
}

fn first_need(runtime: &Runtime, plan: &Plan) -> Option<SparkTask> {
    let mut in_doubt = foldhash::HashSet::default();
    let mut files_read = foldhash::HashSet::default();
    for task in &plan.tasks {
        let is_on_a_branch = task
            .depends_on
            .iter()
            .any(|it| it.outcome.is_some() || in_doubt.contains(&it.task_key));
        let is_for_failure = matches!(task.run_if, RunIf::AllFailed | RunIf::AtLeastOneFailed);
        if task.disabled || is_on_a_branch || is_for_failure {
            in_doubt.insert(&task.key);
            continue;
        }
        let action = match &task.action {
            Action::ForEach { task: inner, .. } => &inner.action,
            action => action,
        };
        if let Some(environment) = spark_environment(runtime, action, &mut files_read) {
            let own_folders = Vec::new();
            return Some(SparkTask {
                run: 0,
                attempt: 0,
                environment,
                own_folders,
                changes_jvm: false,
            });
        }
    }
    None
}

/// `None` unless the action will use a shared server.
fn spark_environment<'a>(
    runtime: &Runtime,
    action: &'a Action,
    files_read: &mut foldhash::HashSet<&'a str>,
) -> Option<Environment> {
    match action {
        Action::Sql { environment, .. } | Action::Dbt { environment, .. } => {
            Some(environment.clone())
        }
        Action::Pipeline(pipeline) => Some(pipeline.environment.clone()),
        Action::Sensor(sensor) => match sensor.probe {
            Probe::Sql { connection: None, .. } | Probe::TablePartition { .. } => {
                Some(Environment::default())
            }
            _ => None,
        },
        Action::Notebook { path, environment, .. } | Action::Script { path, environment, .. }
            if files_read.insert(path) =>
        {
            let file = path_clean::clean(runtime.root.join(path));
            let signs = Signs::of(&file, &Disk.text(&file)?);
            (signs.uses_spark && !signs.changes_jvm).then(|| environment.clone())
        }
        _ => None,
    }
}

/// `spark_submit_task` and `spark_jar_task`.
pub(super) fn submit(
    session: &Session,
    context: &Context,
    main_class: Option<&str>,
    arguments: &[Template],
    environment: &Environment,
) -> Result<Report> {
    let task = SparkTask { changes_jvm: true, ..context.spark_task(session, environment)? };
    let arguments = arguments.iter().map(|it| with_local_path(&session.runtime, it.to_string()));
    session.spark_submit(&task, main_class, arguments.collect())?;
    Ok(Report::succeeded(String::new()))
}

/// Java's own file calls know nothing of Databricks storage, and nor does `spark-submit` itself.
fn with_local_path(runtime: &Runtime, argument: String) -> String {
    let start = match argument.find('=') {
        Some(at) if argument.starts_with('-') => at + 1,
        _ => 0,
    };
    match runtime.storage.local(&argument[start..]) {
        Some(place) => format!("{}{}", &argument[..start], place.display()),
        None => argument,
    }
}
