//! What a Python process is asked to run, and with which libraries.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use serde_json::{Value as Json, json};

use crate::config::files::{Disk, Files};
use crate::language::notebook;
use crate::plan::{Environment, Parameters, USER_NAME};
use crate::runtime::Session;
use crate::runtime::python::{Libraries, Preload};
use crate::runtime::spark::SparkTask;
use crate::syntax::SourceFile;
use crate::syntax::yaml::MAX_FILE_BYTES;
use crate::tasks::Context;
use crate::tasks::spark::Signs;

#[derive(Clone)]
pub struct Request {
    pub body: Json,
    pub libraries: Libraries,
    pub spark: SparkTask,
    pub preload: Preload,
}

pub fn texts(parameters: &Parameters) -> Json {
    parameters.iter().map(|(name, value)| (name.clone(), Json::from(value.to_string()))).collect()
}

pub(super) fn read(path: &Path) -> Result<String> {
    let bytes = Disk
        .read(path, MAX_FILE_BYTES)
        .with_context(|| format!("cannot read `{}`", path.display()))?;
    let file = SourceFile::decode(path.into(), &bytes);
    if let Some(at) = file.text.find('\u{fffd}').filter(|_| file.malformed) {
        bail!(
            "line {} of `{}` is not UTF-8 text; save the file as UTF-8",
            file.position(at as u32).line,
            path.display()
        );
    }
    Ok(file.text.to_string())
}

/// Each cell names its file, since `%run` mixes the cells of several.
pub(super) fn cells(path: &Path) -> Result<Json> {
    let cells = notebook::cells(path, &read(path)?)
        .map_err(|cause| anyhow::anyhow!("`{}` is not a notebook: {cause}", path.display()))?;
    Ok(cells
        .iter()
        .map(|cell| json!({ "path": path, "magic": cell.magic, "source": cell.source, "line": cell.line }))
        .collect())
}

impl Request {
    pub fn new(
        session: &Session,
        context: &Context,
        kind: &str,
        environment: &Environment,
    ) -> Result<Request> {
        let (runtime, Context { run, attempt, plan, .. }) = (&session.runtime, context);
        let with_secrets = |settings: &Parameters| -> Result<Json> {
            settings
                .iter()
                .map(|(name, value)| {
                    Ok((name.clone(), Json::from(runtime.secrets.expand(&value.to_string())?)))
                })
                .collect()
        };
        let import_roots = environment
            .import_roots
            .iter()
            .map(|path| context.locate(session, path))
            .collect::<Result<Vec<_>>>()?;
        let spark = context.spark_task(session, environment)?;
        let mut variables = with_secrets(&environment.variables)?;
        // Databricks' clocks are in UTC, and PySpark reads a time with no zone by Python's.
        let keeps_zone =
            kind == "probe" || runtime.settings.run.pass_env.iter().any(|it| it == "TZ");
        if !keeps_zone && variables.get("TZ").is_none() {
            variables["TZ"] = "UTC".into();
        }
        let body = json!({
            "kind": kind,
            "folder": runtime.root,
            "widgets": plan.parameters.iter().filter_map(|it| Some((it.name.clone(), Json::from(it.value.text()?)))).collect::<Json>(),
            "variables": variables,
            "import_roots": import_roots,
            "own_folders": spark.own_folders,
            "data": runtime.storage.folder,
            "samples": runtime.storage.samples,
            "context": {
                "jobId": run.job_id.to_string(), "jobName": run.job_name, "taskKey": attempt.task,
                "jobRunId": run.id.to_string(), "multitaskParentRunId": run.id.to_string(), "rootRunId": run.id.to_string(),
                "runId": attempt.id.to_string(), "currentRunId": attempt.id.to_string(),
                "user": USER_NAME, "userName": USER_NAME, "clusterId": "local", "workspaceId": "0", "orgId": "0", "browserHostName": "localhost",
            },
        });
        Ok(Request {
            body,
            libraries: Libraries::of(environment, session)?,
            spark,
            preload: Preload::Nothing,
        })
    }

    pub fn with(mut self, name: &str, value: Json) -> Request {
        self.body[name] = value;
        self
    }

    pub fn with_spark(self) -> Request {
        Request { preload: Preload::Spark, ..self }
    }

    /// Code in a file runs in that file's folder, as on Databricks.
    pub fn file(mut self, path: &Path) -> Result<Request> {
        // Python reads a script itself, in the encoding that it declares.
        let text = Disk.text(path).with_context(|| format!("cannot read `{}`", path.display()))?;
        let signs = Signs::of(path, &text);
        self.preload = signs.preload();
        self.spark.changes_jvm |= signs.changes_jvm;
        Ok(self.with("path", json!(path)).with("folder", json!(path.parent())))
    }

    pub fn notebook(self, path: &Path) -> Result<Request> {
        Ok(self.file(path)?.with("kind", "notebook".into()).with("cells", cells(path)?))
    }
}
