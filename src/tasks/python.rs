//! Notebooks, scripts, wheels and sensor functions: the request that each sends to Python, and the calls that come back.

use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Value as Json, json};

use super::{Context, Fault, Report};
use crate::config::files::{Disk, Files};
use crate::language::notebook;
use crate::plan::{Action, Environment, Parameters, Template};
use crate::runtime::Session;
use crate::runtime::python::Libraries;
use crate::store::Output;

const LARGEST_VALUE: usize = 48 << 10;
const MOST_VALUES: usize = 250;
const LONGEST_EXIT_VALUE: usize = 5 << 20;

pub(super) fn texts(parameters: &Parameters) -> Json {
    parameters.iter().map(|(name, value)| (name.clone(), Json::from(value.to_string()))).collect()
}

pub(super) fn run(session: &Session, action: &Action, context: &Context) -> Result<Report> {
    let listed = |arguments: &[Template]| arguments.iter().map(Template::to_string).collect::<Json>();
    let (request, environment) = match action {
        Action::Notebook { path, parameters, environment } => {
            let mut request = in_file(session, "notebook", path);
            (request["cells"], request["widgets"]) = (cells(&session.runtime.root.join(path))?, texts(parameters));
            (request, environment)
        }
        Action::Script { path, arguments, environment } => {
            let mut request = in_file(session, "script", path);
            request["arguments"] = listed(arguments);
            (request, environment)
        }
        Action::Wheel { package, entry_point, arguments, environment } => (
            json!({ "kind": "wheel", "package": package, "entry_point": entry_point, "arguments": listed(arguments) }),
            environment,
        ),
        _ => bail!("the engine runs this type of task itself"),
    };
    converse(session, request, environment, context).map(|(report, _)| report)
}

/// Code in a file runs in that file's folder, as on Databricks.
pub(super) fn in_file(session: &Session, kind: &str, path: &str) -> Json {
    let path = path_clean::clean(session.runtime.root.join(path));
    json!({ "kind": kind, "folder": path.parent(), "path": path })
}

fn cells(path: &Path) -> Result<Json> {
    let text = Disk.text(path).with_context(|| format!("cannot read `{}`", path.display()))?;
    let cells = notebook::cells(path, &text)
        .map_err(|cause| anyhow::anyhow!("`{}` is not a notebook: {cause}", path.display()))?;
    Ok(json!(cells))
}

/// Runs a request in a new Python process. Also returns all that the process said at its end.
pub(super) fn converse(
    session: &Session,
    mut request: Json,
    environment: &Environment,
    context: &Context,
) -> Result<(Report, Json)> {
    let runtime = &session.runtime;
    let variables = environment
        .variables
        .iter()
        .map(|(name, value)| Ok((name.clone(), Json::from(runtime.secrets.expand(&value.to_string())?))));
    let common = [
        ("folder", json!(runtime.root)),
        (
            "widgets",
            context
                .plan
                .parameters
                .iter()
                .filter_map(|it| Some((it.name.clone(), Json::from(it.value.text()?))))
                .collect(),
        ),
        ("data", json!(runtime.storage.folder)),
        ("variables", variables.collect::<Result<_>>()?),
    ];
    common
        .into_iter()
        .filter(|(name, _)| request.get(name).is_none())
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|(name, value)| request[name] = value);

    let mut output = Output::default();
    let channel = session.python(&Libraries::of(environment, session)?)?;
    let said = channel.converse(request, |call, message| answer(session, context, &mut output, call, message))?;
    let text = |name: &str| said[name].as_str().map(String::from);
    (output.result, output.error_trace) = (text("result"), text("trace"));
    if let Some(result) = output.result.as_mut().filter(|result| result.len() > LONGEST_EXIT_VALUE) {
        result.truncate(result.floor_char_boundary(LONGEST_EXIT_VALUE));
        output.is_truncated = true;
    }
    let report =
        text("error").map_or(Report::succeeded(String::new()), |error| Report::failed(Fault::Execution, error));
    Ok((Report { output, ..report }, said))
}

fn answer(session: &Session, context: &Context, output: &mut Output, call: &str, message: &Json) -> Result<Json> {
    let text = |name: &str| message[name].as_str().with_context(|| format!("`{name}` must be text"));
    match call {
        "set_value" => {
            let size = message["value"].to_string().len();
            ensure!(size <= LARGEST_VALUE, "it is {size} bytes as JSON, and the limit is 48 KiB");
            ensure!(
                output.values.len() < MOST_VALUES || output.values.contains_key(text("key")?),
                "a task may set {MOST_VALUES} values"
            );
            output.values.insert(text("key")?.into(), message["value"].clone());
            Ok(Json::Null)
        }
        "get_value" => {
            let (task, key) = (text("task")?, text("key")?);
            let values = if task == context.attempt.task { Some(&output.values) } else { context.values.get(task) };
            let found = values.with_context(|| format!("job `{}` has no task `{task}`", context.run.job))?.get(key);
            let help = if context.plan.omitted.iter().any(|it| it == task) {
                format!("; pass `--task-value {task}.{key}=JSON`")
            } else {
                String::new()
            };
            ensure!(found.is_some() || message["default"] == true, "task `{task}` has not set the value `{key}`{help}");
            Ok(found.map_or(json!({}), |value| json!({ "value": value })))
        }
        "secret" => session.runtime.secrets.get(text("scope")?, text("key")?).map(Json::from),
        "secret_keys" => Ok(session.runtime.secrets.keys(text("scope")?).into()),
        "notebook" => {
            let (typed, widgets) =
                notebook::run_directive(text("directive")?).context("`%run` needs the path of a notebook")?;
            let found = notebook::run_target(text("caller")?.as_ref(), &typed, Path::is_file);
            let path = found
                .with_context(|| format!("`{typed}` is in the workspace; use a path relative to this notebook"))?;
            let path = path.ok().with_context(|| format!("there is no notebook `{typed}`"))?;
            Ok(json!({ "cells": cells(&path)?, "path": path, "widgets": widgets }))
        }
        other => bail!("the engine has no call `{other}`"),
    }
}
