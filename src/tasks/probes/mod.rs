//! One check of a sensor. The engine answers `external_task` itself, from its history.

mod database;
pub(super) mod listing;
mod local_files;
mod object_files;

use anyhow::{Context as _, Result, bail, ensure};
use jiff::Timestamp;
use serde_json::json;

use super::python::Request;
use super::{Context, Fault, Report, Status, python};
use crate::config::paths::is_relative;
use crate::plan::{Parameters, Probe, Template};
use crate::runtime::Session;

pub(super) fn check(session: &Session, probe: &Probe, context: &Context) -> Result<Report> {
    match probe {
        Probe::File { path, folder, recursive } => {
            files(session, &from_folder(folder, path)?, *recursive)
        }
        Probe::FolderPartition { path, folder, values } => {
            partition(session, &from_folder(folder, path)?, values)
        }
        Probe::Sql { query, parameters, connection: Some(name), fail_on_empty } => {
            let Some(url) = session.runtime.settings.connections.get(name) else {
                return Ok(Report::failed(
                    Fault::Configuration,
                    format!("there is no `{name}` under `[connections]` in `bundle.toml`"),
                ));
            };
            let (url, root, query) = (
                session.runtime.secrets.expand(url)?,
                session.runtime.settings.folder.clone(),
                query.clone(),
            );
            let values =
                parameters.iter().map(|(name, value)| (name.clone(), value.to_string())).collect();
            let first_cell = session
                .stopper
                .unless_stopped(move || database::first_cell(&url, &root, &query, &values))
                .context("stopped")?;
            query_result(
                first_cell.map_err(|error| {
                    anyhow::anyhow!("the query on `{name}` failed: {}", database::describe(&error))
                })?,
                *fail_on_empty,
            )
        }
        Probe::Python { path, function, parameters, environment } => {
            let request = Request::new(session, context, "probe", environment)?
                .file(&context.locate(session, path)?)?;
            let time =
                context.run.inputs.logical_time.strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string();
            let request = request
                .with("function", json!(function))
                .with("parameters", json!(parameters.to_string()));
            let (report, said) =
                python::converse(session, request.with("logical_time", json!(time)), context)?;
            match said["is_ready"].as_bool() {
                Some(false) => {
                    Ok(Report::not_yet(format!("waiting for `{function}` to return true")))
                }
                None if report.status == Status::Succeeded => {
                    bail!("`{function}` exited instead of returning")
                }
                _ => Ok(report),
            }
        }
        Probe::Time { until } if *until <= Timestamp::now() => Ok(Report::succeeded(String::new())),
        Probe::Time { until } => {
            let status = Status::NotYet { until: Some(until.as_millisecond() + 1) };
            Ok(Report { status, ..Report::not_yet(format!("waiting until {until:.0}")) })
        }
        Probe::Sql { query, parameters, fail_on_empty, .. } => {
            on_spark(session, context, "query_probe", ("query", query), parameters, |cell| {
                query_result(cell, *fail_on_empty)
            })
        }
        Probe::TablePartition { table, values } => on_spark(
            session,
            context,
            "partition_probe",
            ("table", &table.to_string()),
            values,
            |cell| {
                let waiting = || {
                    Report::not_yet(format!(
                        "waiting for rows of `{table}` with {}",
                        folders(values).join(" and ")
                    ))
                };
                Ok(if cell == Some(true) { Report::succeeded(String::new()) } else { waiting() })
            },
        ),
        Probe::ExternalTask { .. } => bail!("the engine checks `external_task` itself"),
    }
}

fn on_spark(
    session: &Session,
    context: &Context,
    kind: &str,
    (field, text): (&str, &str),
    values: &Parameters,
    judge: impl Fn(Option<bool>) -> Result<Report>,
) -> Result<Report> {
    let request = Request::new(session, context, kind, &Default::default())?.with_spark();
    let (report, said) = python::converse(
        session,
        request.with(field, json!(text)).with("widgets", python::texts(values)),
        context,
    )?;
    if report.status == Status::Succeeded { judge(said["cell"].as_bool()) } else { Ok(report) }
}

/// Like every other path, a relative one starts from the folder of its YAML file.
fn from_folder(folder: &str, path: &Template) -> Result<String> {
    let path = path.to_string();
    ensure!(!path.trim().is_empty(), "the sensor's `path` is empty");
    Ok(if is_relative(&path) && folder != "." {
        path_clean::clean(format!("{folder}/{path}")).display().to_string()
    } else {
        path
    })
}

fn folders(values: &Parameters) -> Vec<String> {
    values.iter().map(|(column, value)| format!("{column}={value}")).collect()
}

/// `cell` is whether the first cell of the first row is true, if there is a row.
fn query_result(cell: Option<bool>, fail_on_empty: bool) -> Result<Report> {
    Ok(match cell {
        Some(true) => Report::succeeded(String::new()),
        Some(false) => Report::not_yet("waiting for the query's first value to be true".into()),
        None if fail_on_empty => bail!("the query returned no rows"),
        None => Report::not_yet("waiting for the query to return a row".into()),
    })
}

/// `None` for what is in an object store.
fn local_place(runtime: &crate::runtime::Runtime, path: &str) -> Option<std::path::PathBuf> {
    let local = runtime.storage.local(path).or_else(|| path.strip_prefix("file:").map(Into::into));
    local.or_else(|| (!path.contains("://")).then(|| runtime.root.join(path)))
}

/// The first file that matches, on this machine or in an object store.
fn find(
    session: &Session,
    pattern: &str,
    recursive: bool,
    accept: impl Fn(&str) -> bool + Send + 'static,
) -> Result<Option<String>> {
    let runtime = &session.runtime;
    match local_place(runtime, pattern) {
        Some(path) => {
            // The folders that are ours may have wildcard characters in their names.
            let base = [&runtime.storage.folder, &runtime.root]
                .into_iter()
                .find(|base| path.starts_with(base))
                .map_or("/".as_ref(), |it| it.as_path());
            Ok(local_files::find(
                base,
                &path.strip_prefix(base)?.to_string_lossy(),
                recursive,
                &accept,
            ))
        }
        None => {
            let (url, settings) = (pattern.to_string(), runtime.variables.clone());
            session
                .stopper
                .unless_stopped(move || object_files::find(&url, &settings, recursive, &accept))
                .context("stopped")?
        }
    }
}

fn files(session: &Session, pattern: &str, recursive: bool) -> Result<Report> {
    Ok(match find(session, pattern, recursive, |_| true)? {
        Some(found) => {
            Report::succeeded(format!("found `{}`", found.rsplit('/').next().unwrap_or_default()))
        }
        None => Report::not_yet(format!("waiting for a file at `{pattern}`")),
    })
}

/// A partition is there once a data file lies under a folder for each value, in any order and at any depth.
fn partition(session: &Session, root: &str, values: &Parameters) -> Result<Report> {
    let wanted = folders(values);
    let shown = wanted.join("/");
    let accept = move |path: &str| {
        let mut names = path
            .split('/')
            .map(|name| percent_encoding::percent_decode_str(name).decode_utf8_lossy())
            .collect::<Vec<_>>();
        let is_data = names.pop().is_some_and(|file| !file.starts_with(['.', '_']))
            && !names.iter().any(|name| name == "_temporary");
        is_data && wanted.iter().all(|folder| names.iter().any(|name| name == folder))
    };
    Ok(match find(session, root, false, accept)? {
        Some(_) => Report::succeeded(String::new()),
        None => Report::not_yet(format!("waiting for the partition `{shown}` of `{root}`")),
    })
}
