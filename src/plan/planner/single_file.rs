//! Plans `bundle run FILE` for a file that no job names, as a job of one task. Its key is the file's path.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::own_python::packages;
use crate::compile::Checked;
use crate::config::files::Files;
use crate::config::presets::slug;
use crate::language::notebook;
use crate::language::task_kind::TaskKind;
use crate::plan::{Action, Environment, Parameters, Plan, PlanError, Task, Template};
use crate::syntax::{Entry, Node};

/// A job with no tasks yet, if the key is the path of a file. A resource's key has no dot.
pub(super) fn as_job(files: &dyn Files, bundle: Checked, key: &str) -> Option<Entry> {
    if !key.contains('.') || !files.is_file(&bundle.compilation().root.join(key)) {
        return None;
    }
    let holder = Node::map_of([(key, Node::map_of([("tasks", Vec::<Node>::new().into())]))]);
    holder.entries().first().cloned()
}

pub(super) fn add_task(
    files: &dyn Files,
    bundle: Checked,
    plan: &mut Plan,
) -> Result<(), PlanError> {
    for parameter in &mut plan.parameters {
        parameter.is_declared = true;
    }
    let stem = Path::new(&plan.job.key).file_stem().unwrap_or_default().to_string_lossy();
    let key = slug(&deunicode::deunicode(&stem));
    let action = action(files, bundle, plan)?;
    plan.stages = vec![vec![key.clone()]];
    let definition = definition(&action, &plan.job.key);
    plan.tasks = vec![Task { key, action, definition, ..Task::default() }];
    Ok(())
}

fn definition(action: &Action, path: &str) -> IndexMap<String, Json> {
    let (kind, settings) = match action {
        Action::Notebook { .. } => (TaskKind::Notebook, json!({ "notebook_path": path })),
        Action::Sql { .. } => (TaskKind::Sql, json!({ "file": { "path": path } })),
        _ => (TaskKind::SparkPython, json!({ "python_file": path })),
    };
    IndexMap::from([(kind.key().into(), settings)])
}

fn action(files: &dyn Files, bundle: Checked, plan: &Plan) -> Result<Action, PlanError> {
    let path = plan.job.key.clone();
    let file = bundle.compilation().root.join(&path);
    let mut parameters = Parameters::new();
    for parameter in &plan.parameters {
        parameters.insert(parameter.name.clone(), parameter.value.clone());
    }
    let environment = Environment {
        projects: packages(files, bundle),
        import_roots: vec![plan.sync_root.clone()],
        ..Environment::default()
    };
    let text = files.text(&file).unwrap_or_default();
    let is_notebook = notebook::is_ipynb(&file) || notebook::recognise(&file, &text, false).is_ok();
    let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
    let arguments = arguments(plan);
    if !arguments.is_empty() && (is_notebook || extension != "py") {
        return Err(PlanError(format!(
            "only a Python script takes arguments; give `{path}` its values with `--params NAME=VALUE`"
        )));
    }
    if is_notebook {
        Ok(Action::Notebook { path, parameters, environment })
    } else if extension == "py" {
        Ok(Action::Script { path, arguments, environment })
    } else if extension == "sql" {
        Ok(Action::Sql { path, parameters, environment: Environment::default() })
    } else {
        Err(PlanError(format!("`{path}` is no notebook, Python script or SQL file")))
    }
}

fn arguments(plan: &Plan) -> Vec<Template> {
    let given = plan.inputs.overrides.get("python_params").and_then(|list| list.as_array());
    given.into_iter().flatten().filter_map(|item| item.as_str()).map(Template::from).collect()
}
