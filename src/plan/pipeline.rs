//! A pipeline's definition as an action, and a pipeline as a job of one task.

use std::path::Path;

use serde_json::Value as Json;

use super::actions::Refusal;
use super::planner::Planner;
use super::{Environment, Pipeline, Template};
use crate::config::files::Kind;
use crate::config::glob;
use crate::syntax::{Entry, Node};

/// The job that `bundle run PIPELINE` stands for.
pub(super) fn as_job(pipeline: &Entry) -> Entry {
    let update = Node::map_of([(
        "pipeline_id",
        format!("${{resources.pipelines.{}.id}}", pipeline.key).into(),
    )]);
    let task = Node::map_of([("task_key", "update".into()), ("pipeline_task", update)]);
    let name = pipeline.value.get("name").cloned().unwrap_or(pipeline.key.clone().into());
    Entry {
        value: Node::map_of([("name", name), ("tasks", vec![task].into())]),
        ..pipeline.clone()
    }
}

impl Planner<'_> {
    pub(super) fn pipeline(&self, task: &Node) -> Result<Pipeline, Refusal> {
        let read = self.read;
        let key = self.resource_key(task.get("pipeline_id").unwrap_or(task), "pipelines")?;
        let pipeline = read.tree.at("resources.pipelines").and_then(|all| all.get(&key));
        let pipeline = pipeline
            .ok_or_else(|| Refusal::Unsupported(format!("this bundle has no pipeline `{key}`")))?;
        if !pipeline.has("libraries") {
            return Err(Refusal::Unsupported(format!(
                "pipeline `{key}` has no code; a managed ingestion pipeline cannot run locally"
            )));
        }
        let mut environment = Environment::default();
        for line in read.group(pipeline, "environment.dependencies")?.items() {
            self.add_dependency(&mut environment, line)?;
        }
        environment.import_roots.extend(
            pipeline
                .get("root_path")
                .and_then(|it| self.bundle.resolved().local_path(it))
                .map(|it| self.relative(it)),
        );
        for setting in read.group(pipeline, "configuration")?.entries() {
            environment.spark_conf.insert(
                setting.key.to_string(),
                self.localise(Template::from(read.text(&setting.value)?.as_str())),
            );
        }
        environment.spark_conf.extend(self.named(task, "parameters", "")?);

        let mut files = indexmap::IndexSet::new();
        for library in read.group(pipeline, "libraries")?.items() {
            let Some(field) = ["notebook.path", "file.path", "glob.include"]
                .into_iter()
                .find(|field| library.at(field).is_some())
            else {
                continue;
            };
            let local = self.local(library, field)?;
            let root = &self.bundle.compilation().root;
            let matches = if field == "glob.include" {
                glob::expand(self.files, root, &local).unwrap_or_default()
            } else {
                vec![path_clean::clean(root.join(local))]
            };
            files.extend(matches.iter().flat_map(|path| self.sources_under(path, 0)));
        }

        let asked = self
            .plan
            .inputs
            .overrides
            .get("pipeline_params")
            .map_or(task.clone(), |given: &Json| Node::from_json(given, task.span));
        let refreshed_fully = read.texts(&asked, "full_refresh_selection")?;
        Ok(Pipeline {
            key,
            files: files.into_iter().collect(),
            catalog: read.text_at(pipeline, "catalog")?,
            schema: read.text_at(pipeline, "schema")?.or(read.text_at(pipeline, "target")?),
            full_refresh: read.flag(&asked, "full_refresh")? == Some(true)
                || !refreshed_fully.is_empty(),
            selection: [read.texts(&asked, "refresh_selection")?, refreshed_fully].concat(),
            environment,
        })
    }

    fn sources_under(&self, path: &Path, depth: usize) -> Vec<String> {
        if self.files.kind(path) != Some(Kind::Folder) {
            let is_code = path.extension().is_some_and(|it| {
                ["py", "sql", "ipynb"].iter().any(|known| it.eq_ignore_ascii_case(known))
            });
            return is_code.then(|| self.relative(path)).into_iter().collect();
        }
        let mut names = self.files.list(path);
        // The depth guards against a loop of links.
        names.retain(|name| !name.starts_with('.') && depth < 20);
        names.sort_unstable();
        names.iter().flat_map(|name| self.sources_under(&path.join(name), depth + 1)).collect()
    }
}
