//! Answers what a running task asks of the engine.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Value as Json, json};

use super::request::{self, Request};
use crate::config::files::{Disk, Files};
use crate::language::notebook;
use crate::runtime::Session;
use crate::runtime::python::{Libraries, site_packages};
use crate::runtime::spark::Attachment;
use crate::store::Output;
use crate::tasks::Context;

const LARGEST_VALUE: usize = 48 << 10;
const MOST_VALUES: usize = 250;
const DEEPEST_NOTEBOOK: usize = 20;

pub(super) struct Calls<'a> {
    pub session: &'a Session,
    pub context: &'a Context<'a>,
    pub request: Request,
    pub output: Output,
    /// How many `dbutils.notebook.run` calls enclose this one.
    pub depth: usize,
    /// The session outlasts a restart of Python, as on Databricks.
    pub attachment: Option<Attachment>,
}

impl Calls<'_> {
    pub fn run(&mut self) -> Result<Json> {
        let said = self.run_processes();
        // What Python makes of a server's end hides the cause.
        if let Some(attachment) = self.attachment.take() {
            attachment.leave()?;
        }
        said
    }

    fn run_processes(&mut self) -> Result<Json> {
        loop {
            let channel = self.session.python(&self.request.libraries, self.request.preload)?;
            let mut said = channel
                .converse(self.request.body.clone(), |call, message| self.answer(call, message))?;
            let Some(rest) = said.get_mut("restart").and_then(Json::as_object_mut) else {
                return Ok(said);
            };
            std::mem::take(rest)
                .into_iter()
                .for_each(|(name, value)| self.request.body[name] = value);
        }
    }

    fn answer(&mut self, call: &str, message: &Json) -> Result<Json> {
        let (session, secrets) = (self.session, &self.session.runtime.secrets);
        let text =
            |name: &str| message[name].as_str().with_context(|| format!("`{name}` must be text"));
        match call {
            "set_value" => self.set_value(text("key")?, &message["value"]),
            "get_value" => self.get_value(text("task")?, text("key")?, message["default"] == true),
            "secret" => secrets.get(text("scope")?, text("key")?).map(Json::from),
            "secret_keys" => Ok(secrets.keys(text("scope")?).into()),
            "spark_packages" => Ok(json!(session.spark_packages()?)),
            "spark" => Ok(json!(session.spark_access(&self.request.spark, &mut self.attachment)?)),
            "install" => {
                let arguments: Vec<String> = serde_json::from_value(message["arguments"].clone())?;
                self.request
                    .libraries
                    .extend(Libraries::from_pip(&arguments, text("folder")?.as_ref()));
                Ok(json!(site_packages(&session.environment(&self.request.libraries)?)?))
            }
            "include" => {
                let (typed, widgets) = notebook::run_directive(text("directive")?)
                    .context("`%run` needs the path of a notebook")?;
                Ok(
                    json!({ "cells": request::cells(&other_notebook(text("caller")?, &typed)?)?, "widgets": widgets }),
                )
            }
            "run_notebook" => {
                self.run_notebook(&other_notebook(text("caller")?, text("path")?)?, message)
            }
            other => bail!("the engine has no call `{other}`"),
        }
    }

    /// Returns the value as it is stored, so that the task can see whether anything was lost.
    fn set_value(&mut self, key: &str, value: &Json) -> Result<Json> {
        let (size, values) = (value.to_string().len(), &mut self.output.values);
        ensure!(size <= LARGEST_VALUE, "it is {size} bytes as JSON, and the limit is 48 KiB");
        ensure!(
            values.len() < MOST_VALUES || values.contains_key(key),
            "a task may set {MOST_VALUES} values"
        );
        values.insert(key.into(), value.clone());
        Ok(value.clone())
    }

    fn get_value(&self, task: &str, key: &str, has_default: bool) -> Result<Json> {
        let Context { attempt, run, plan, values } = self.context;
        let values =
            if task == attempt.task { Some(&self.output.values) } else { values.get(task) };
        let found =
            values.with_context(|| format!("job `{}` has no task `{task}`", run.job))?.get(key);
        let help = if plan.omitted.iter().any(|it| it == task) {
            format!("; pass `--task-value {task}.{key}=JSON`")
        } else {
            String::new()
        };
        ensure!(
            found.is_some() || has_default,
            "task `{task}` has not set the value `{key}`{help}"
        );
        Ok(found.map_or(json!({}), |value| json!({ "value": value })))
    }

    fn run_notebook(&self, path: &Path, message: &Json) -> Result<Json> {
        ensure!(
            self.depth < DEEPEST_NOTEBOOK,
            "`dbutils.notebook.run` is nested {DEEPEST_NOTEBOOK} deep; do these notebooks run each other?"
        );
        let request = self
            .request
            .clone()
            .notebook(path)?
            .with("widgets", message["widgets"].clone())
            .with("widget_defaults", json!({}));
        let request = request.with(
            "timeout",
            message["timeout"].as_f64().map_or(0, |seconds| seconds.ceil() as i32).into(),
        );
        let mut inner = Calls {
            request,
            output: Output::default(),
            depth: self.depth + 1,
            attachment: None,
            ..*self
        };
        let name = path.file_stem().unwrap_or_default().display();
        let mut said = inner.run().with_context(|| format!("notebook `{name}` failed"))?;
        said["error"]
            .as_str()
            .map_or(Ok(()), |error| Err(anyhow::anyhow!("notebook `{name}` failed: {error}")))?;
        Ok(said["result"].take())
    }
}

/// An absolute path works if it came from `${workspace.file_path}` or the notebook context, which are local here.
pub fn other_notebook(caller: &str, typed: &str) -> Result<PathBuf> {
    let local = typed.strip_prefix("/Workspace").unwrap_or(typed);
    let (caller, relative) = local.strip_prefix('/').map_or((caller, local), |rest| ("/any", rest));
    let place =
        if typed.starts_with('/') { "among this bundle's files" } else { "beside this one" };
    notebook::run_target(caller.as_ref(), relative, |path| Disk.text(path))
        .and_then(Result::ok)
        .with_context(|| format!("there is no notebook `{typed}` {place}"))
}
