//! Checks and plans the jobs that are deployed to the embedded engine. Each job's stored settings go through the same
//! compiler as any YAML, as a bundle of that one job.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value as Json, json};

use super::embedded::{Embedded, in_workspace};
use super::{SOURCE_FIELD, snapshots};
use crate::compile::{Compilation, compile};
use crate::config::Options;
use crate::config::files::{Disk, Files, Kind, relative};
use crate::config::paths::is_relative;
use crate::config::settings::Settings;
use crate::engine::JobSource;
use crate::language::reference::as_text;
use crate::language::sensitive::Secret;
use crate::plan::{self, Inputs, Plan, PlanError};
use crate::store::{Resource, Store};
use crate::syntax::Diagnostic;

const MOST_CACHED: usize = 256;

pub struct Catalog<'a> {
    store: &'a Store,
    settings: &'a Settings,
    /// By target and key.
    compiled: RefCell<foldhash::HashMap<(String, String), (Overlay, Compilation)>>,
}

/// The deployed files, with a root file that exists only in memory and nothing around them.
#[derive(PartialEq)]
struct Overlay {
    top: PathBuf,
    root_file: PathBuf,
    text: String,
}

impl Overlay {
    fn hides(&self, path: &Path) -> bool {
        !path.starts_with(&self.top)
            || [".gitignore", "bundle.toml"].iter().any(|name| path.ends_with(name))
    }

    fn compile(&self) -> Compilation {
        compile(self, &self.root_file, &Options { has_other_jobs: true, ..Options::default() })
    }
}

impl Files for Overlay {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        match path {
            _ if path == self.root_file => Ok(self.text.clone().into()),
            _ if self.hides(path) => Err(io::ErrorKind::NotFound.into()),
            _ => Disk.read(path, limit),
        }
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        Disk.kind(path).filter(|_| !self.hides(path))
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        Disk.list(folder)
    }
}

/// Visits each scalar with the name of its field, and the type of task or the `libraries` that it is under.
fn each_field(
    value: &mut Json,
    owner: &str,
    field: &str,
    visit: &mut impl FnMut(&str, &str, &mut Json) -> Result<()>,
) -> Result<()> {
    let owner = match field {
        "parameters" | "base_parameters" | "named_parameters" | "job_parameters" | "conf"
        | "values" | "env" => "",
        _ if field == "libraries" || (field.ends_with("_task") && field != "external_task") => {
            field
        }
        _ => owner,
    };
    match value {
        Json::Object(members) => {
            members.iter_mut().try_for_each(|(name, member)| each_field(member, owner, name, visit))
        }
        Json::Array(items) => {
            items.iter_mut().try_for_each(|item| each_field(item, owner, field, visit))
        }
        scalar => visit(owner, field, scalar),
    }
}

/// The secret variables that these settings were deployed with.
pub fn secrets_in(settings: &Json) -> Vec<Secret> {
    let values = super::items(&settings[SOURCE_FIELD]["sensitive"]);
    values.iter().map(|value| Secret::unnamed(as_text(value))).collect()
}

/// JSON may hold characters raw that YAML takes only as escapes.
fn as_yaml_text(json: &Json) -> String {
    let mut text = String::new();
    for c in json.to_string().chars() {
        match c {
            '\u{7f}'..='\u{9f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                text += &format!("\\u{:04x}", c as u32)
            }
            _ => text.push(c),
        }
    }
    text
}

impl<'a> Catalog<'a> {
    pub fn new(store: &'a Store, settings: &'a Settings) -> Catalog<'a> {
        Catalog { store, settings, compiled: RefCell::default() }
    }

    /// What `validate` would refuse in these settings.
    pub fn errors(&self, resource: &Resource) -> Result<Vec<Diagnostic>> {
        let top = Embedded::new(self.store.folder(), &resource.target).top();
        let overlay = self.as_bundle(resource, top, &mut self.settings.clone())?;
        std::fs::create_dir_all(overlay.top.join("Workspace"))?;
        let mut compilation = overlay.compile();
        crate::check::levels::apply(
            &mut compilation.diagnostics,
            self.settings,
            &compilation.sources,
        );
        Ok(compilation.diagnostics.into_iter().filter(Diagnostic::is_error).collect())
    }

    /// Also notes in `settings` the key of each id that the resource names.
    fn as_bundle(
        &self,
        resource: &Resource,
        top: PathBuf,
        settings: &mut Settings,
    ) -> Result<Overlay> {
        let (mut resources, mut waiting) = (json!({}), vec![resource.clone()]);
        while let Some(Resource { kind, key, settings: mut body, .. }) = waiting.pop() {
            body.as_object_mut().map(|it| it.shift_remove(SOURCE_FIELD));
            each_field(&mut body, "", "", &mut |owner, field, value| {
                match (owner, field, as_text(value)) {
                    ("run_job_task", "job_id", id) | ("pipeline_task", "pipeline_id", id) => {
                        let stand_in = settings
                            .ids
                            .get(&id)
                            .map(|key| self.sibling(resource, key))
                            .transpose()?
                            .flatten();
                        if let Some(other) = self
                            .store
                            .runnable(&id)?
                            .filter(|it| it.target == resource.target)
                            .or(stand_in)
                        {
                            settings.ids.insert(id, other.key.clone());
                            waiting.extend(
                                (other.kind == "pipelines" && kind != "pipelines").then_some(other),
                            );
                        }
                    }
                    ("run_job_task", "trigger_dag_id", key) | ("sensor_task", "job", key) => {
                        *value = self.sibling(resource, &key)?.map_or(key, |it| it.key).into()
                    }
                    // No file would ever arrive in a snapshot.
                    ("sensor_task", "path", path)
                        if is_relative(&path) && !path.starts_with("{{") =>
                    {
                        *value = path_clean::clean(self.settings.folder.join(path))
                            .display()
                            .to_string()
                            .into();
                    }
                    ("notebook_task", "notebook_path", path)
                    | ("spark_python_task" | "sensor_task", "python_file", path)
                    | ("sql_task" | "libraries", "path", path)
                        if path.starts_with('/') =>
                    {
                        *value = in_workspace(&path).into();
                    }
                    _ => {}
                }
                if let Json::String(text) = value {
                    *text = text.replace("${", "$${");
                }
                Ok(())
            })?;
            resources[if kind == "pipelines" { "pipelines" } else { "jobs" }][key] = body;
        }
        settings.deployed_ids.insert(resource.key.clone(), resource.id.clone());
        let source = &resource.settings[SOURCE_FIELD];
        let root = top.join(&in_workspace(source["root"].as_str().unwrap_or("/"))[1..]);
        settings.deployed_files =
            source["files"].as_str().map(|it| (it.into(), top.join(&in_workspace(it)[1..])));
        let config = json!({
            "bundle": { "name": source["bundle"].as_str().unwrap_or("deployed") },
            "targets": { &resource.target: {} },
            "workspace": { "file_path": "/Workspace/" },
            "sync": { "paths": [relative(&top.join("Workspace"), &root)] },
            "resources": resources,
        });
        Ok(Overlay { top, root_file: root.join("deployed.json"), text: as_yaml_text(&config) })
    }

    /// What another job of the same bundle means by a key.
    fn sibling(&self, of: &Resource, key: &str) -> Result<Option<Resource>> {
        let found = self.store.resources_keyed(&of.target, key)?;
        Ok(found.into_iter().min_by_key(|it| {
            it.settings[SOURCE_FIELD]["root"] != of.settings[SOURCE_FIELD]["root"]
        }))
    }
}

impl JobSource for Catalog<'_> {
    fn secrets(&self, target: &str) -> Result<Vec<Secret>> {
        Ok(self.store.deployed_secrets(target)?.into_iter().map(Secret::unnamed).collect())
    }

    fn plan(&self, target: &str, key: &str, inputs: Inputs) -> Result<Plan> {
        crate::contain(|| self.plan_deployed(target, key, inputs))
    }
}

impl Catalog<'_> {
    fn plan_deployed(&self, target: &str, key: &str, inputs: Inputs) -> Result<Plan> {
        let gate = snapshots::gate(self.store.folder(), target)?;
        gate.lock_shared()?;
        let resource = self.store.resource_keyed(target, key)?;
        let resource = resource
            .ok_or_else(|| PlanError(format!("no job `{key}` is deployed to target `{target}`")))?;
        let mut settings = self.settings.clone();
        let overlay =
            self.as_bundle(&resource, snapshots::current(self.store, target)?, &mut settings)?;
        let (mut cache, name) = (self.compiled.borrow_mut(), (target.to_string(), key.to_string()));
        let is_current = |known: &&(Overlay, Compilation)| {
            known.0 == overlay
                && (&known.1.settings.ids, &known.1.settings.deployed_ids)
                    == (&settings.ids, &settings.deployed_ids)
        };
        if cache.get(&name).filter(is_current).is_none() {
            if cache.len() >= MOST_CACHED {
                cache.clear();
            }
            overlay.root_file.parent().map(std::fs::create_dir_all).transpose()?;
            // These settings passed their checks when they were deployed, at the levels that the bundle chose.
            let compilation =
                Compilation { diagnostics: Vec::new(), settings, ..overlay.compile() };
            cache.insert(name.clone(), (overlay, compilation));
        }
        let (overlay, compilation) = &cache[&name];
        let plan = plan::plan(
            overlay,
            compilation.checked().context("the stored settings are damaged")?,
            key,
            Inputs { is_deployed: true, ..inputs },
        )?;
        Ok(Plan {
            snapshot: Some(relative(&compilation.root, self.store.folder())),
            sensitive: secrets_in(&resource.settings),
            ..plan
        })
    }
}
