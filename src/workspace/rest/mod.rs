//! The Databricks side.

mod access;
mod client;
mod credentials;
mod lookups;
mod runs;
mod tokens;

use anyhow::{Context, Result, bail};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::{Value as Json, json};

pub use credentials::{Credentials, names_workspace};

use super::{Deletion, Stamps, Workspace, items, natural_id};
use crate::language::reference::as_text;
use client::Repeat::{Safe, Unsafe};
use client::{Client, is_missing, is_not_empty, is_taken, unless_missing};

pub const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

pub struct Rest {
    client: Client,
    has_extensions: std::sync::OnceLock<bool>,
}

fn encoded(path: &str) -> String {
    utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_PATH).to_string()
}

fn job_id(id: &str) -> Result<i64> {
    id.parse().ok().with_context(|| format!("`{id}` is not the id of a job"))
}

/// The path of a schema, a volume or a pipeline.
fn object(kind: &str, id: &str) -> String {
    format!(
        "{}/{kind}/{}",
        if kind == "pipelines" { "2.0" } else { "2.1/unity-catalog" },
        encoded(id)
    )
}

impl Rest {
    pub fn new(credentials: Credentials) -> Result<Rest> {
        Ok(Rest { client: Client::new(credentials)?, has_extensions: Default::default() })
    }

    fn post(&self, path: &str, body: Json) -> Result<()> {
        self.client.send(Method::POST, path, Safe, &body).map(drop)
    }
}

impl Workspace for Rest {
    fn name(&self) -> String {
        self.client.credentials.host.clone()
    }

    fn is_embedded(&self) -> bool {
        false
    }

    fn has_extensions(&self) -> bool {
        self.has_extensions.get() == Some(&true)
    }

    fn current_user(&self) -> Result<Json> {
        let user = self.client.get("2.0/preview/scim/v2/Me", &[])?;
        self.has_extensions.get_or_init(|| user[super::EXTENSIONS_FIELD] == true);
        Ok(user)
    }

    fn look_up(&self, kind: &str, name: &str) -> Result<String> {
        // The embedded engine has no clusters or warehouses, and needs none.
        if self.has_extensions() && !matches!(kind, "job" | "pipeline") {
            return Ok(crate::plan::local_id(name).to_string());
        }
        self.only_id_named(kind, name)
    }

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let query = [("path", path), ("direct_download", "true")];
        unless_missing(
            self.client
                .call(Method::GET, "2.0/workspace/export", Safe, |request| request.query(&query)),
        )
    }

    fn list(&self, folder: &str) -> Result<Stamps> {
        let listing =
            unless_missing(self.client.get_all("2.0/workspace/list", &[("path", folder)]))?
                .unwrap_or_default();
        let mut stamps = Stamps::default();
        for object in items(&listing["objects"]) {
            let Some(path) = object["path"].as_str() else { continue };
            let facts = ["size", "modified_at"].iter().filter_map(|field| object.get(field));
            let stamp = facts.map(as_text).collect::<Vec<_>>().join(" ");
            stamps.insert(path.rsplit('/').next().unwrap_or(path).into(), stamp);
        }
        Ok(stamps)
    }

    fn write(&self, path: &str, content: &[u8], overwrite: bool) -> Result<bool> {
        let (method, route) = if path.starts_with("/Volumes/") {
            (Method::PUT, "2.0/fs/files")
        } else {
            (Method::POST, "2.0/workspace-files/import-file")
        };
        let time_limit = std::time::Duration::from_secs(60 + (content.len() as u64 >> 16));
        let fill = |request: reqwest::blocking::RequestBuilder| {
            request.query(&[("overwrite", overwrite)]).body(content.to_vec()).timeout(time_limit)
        };
        let upload =
            || self.client.call(method.clone(), &format!("{route}/{}", encoded(path)), Safe, fill);
        let uploaded =
            upload().or_else(|error| match path.rsplit_once('/').filter(|_| is_missing(&error)) {
                Some((folder, _)) => self
                    .post("2.0/workspace/mkdirs", json!({ "path": folder }))
                    .and_then(|()| upload()),
                None => Err(error),
            });
        uploaded
            .map(|_| true)
            .or_else(|error| if !overwrite && is_taken(&error) { Ok(false) } else { Err(error) })
    }

    fn delete(&self, path: &str, deletion: Deletion) -> Result<()> {
        let deleted = if path.starts_with("/Volumes/") {
            self.client
                .call(Method::DELETE, &format!("2.0/fs/files/{}", encoded(path)), Safe, |request| {
                    request
                })
                .map(drop)
        } else {
            let stored = path
                .rsplit_once('.')
                .filter(|_| deletion == Deletion::Notebook)
                .map_or(path, |(stem, _)| stem);
            self.post(
                "2.0/workspace/delete",
                json!({ "path": stored, "recursive": deletion == Deletion::Tree }),
            )
        };
        unless_missing(deleted)
            .map(drop)
            .or_else(|error| if is_not_empty(&error) { Ok(()) } else { Err(error) })
    }

    fn share_folder(&self, path: &str, permissions: &[Json]) -> Result<()> {
        let folder = self.client.get("2.0/workspace/get-status", &[("path", path)])?;
        self.set_permissions(
            &format!("/directories/{}", as_text(&folder["object_id"])),
            permissions,
        )
    }

    fn get(&self, kind: &str, id: &str) -> Result<Option<Json>> {
        unless_missing(match kind {
            "jobs" => self
                .client
                .get_all("2.2/jobs/get", &[("job_id", id)])
                .map(|mut job| job["settings"].take()),
            "pipelines" => {
                self.client.get(&object(kind, id), &[]).map(|mut pipeline| pipeline["spec"].take())
            }
            "permissions" => self.permissions(id),
            "grants" => self.grants(id),
            _ => self.client.get(&object(kind, id), &[]),
        })
    }

    fn find(&self, kind: &str, settings: &Json) -> Result<Vec<String>> {
        match natural_id(kind, settings) {
            Some(id) => Ok(self.get(kind, &id)?.map(|_| id).into_iter().collect()),
            None => self.ids_named(
                kind.trim_end_matches('s'),
                settings["name"].as_str().unwrap_or_default(),
            ),
        }
    }

    fn create(&self, kind: &str, settings: &Json) -> Result<String> {
        let (path, field) = match (kind, natural_id(kind, settings)) {
            ("permissions" | "grants", Some(id)) => {
                return self.update(kind, &id, settings).map(|()| id);
            }
            ("jobs", _) => ("2.2/jobs/create".into(), "job_id"),
            ("pipelines", _) => ("2.0/pipelines".into(), "pipeline_id"),
            ("schemas" | "volumes", _) => (format!("2.1/unity-catalog/{kind}"), "full_name"),
            _ => bail!("`{kind}` cannot be deployed to a workspace"),
        };
        let created = self.client.send(Method::POST, &path, Unsafe, settings)?;
        created.get(field).map(as_text).with_context(|| format!("the answer has no `{field}`"))
    }

    fn update(&self, kind: &str, id: &str, settings: &Json) -> Result<()> {
        match kind {
            "jobs" => self
                .post("2.2/jobs/reset", json!({ "job_id": job_id(id)?, "new_settings": settings })),
            "pipelines" => {
                self.client.send(Method::PUT, &object(kind, id), Safe, settings).map(drop)
            }
            "permissions" => self.set_permissions(id, items(&settings["__embed__"])),
            "grants" => self.set_grants(id, items(&settings["__embed__"])),
            // Every other field is fixed at creation, and a change to one makes the plan recreate the object.
            _ => {
                let mut changeable =
                    json!({ "comment": settings["comment"].as_str().unwrap_or_default() });
                ["properties", "owner"]
                    .into_iter()
                    .filter(|field| settings.get(field).is_some())
                    .for_each(|field| changeable[field] = settings[field].clone());
                if natural_id(kind, settings).is_some_and(|new| !new.eq_ignore_ascii_case(id)) {
                    changeable["new_name"] = settings["name"].clone();
                }
                self.client.send(Method::PATCH, &object(kind, id), Safe, &changeable).map(drop)
            }
        }
    }

    fn remove(&self, kind: &str, id: &str, last_settings: &Json) -> Result<()> {
        let query = match kind {
            // As in the official CLI, removing the block leaves access as it is.
            "permissions" | "grants" => return Ok(()),
            "jobs" => {
                return unless_missing(
                    self.post("2.2/jobs/delete", json!({ "job_id": job_id(id)? })),
                )
                .map(drop);
            }
            "pipelines" => vec![("cascade", last_settings[super::CASCADE] != false)],
            "schemas" => vec![("force", true)],
            _ => Vec::new(),
        };
        unless_missing(
            self.client
                .call(Method::DELETE, &object(kind, id), Safe, |request| request.query(&query)),
        )
        .map(drop)
    }

    fn is_running(&self, kind: &str, id: &str) -> Result<bool> {
        let answer = match kind {
            "jobs" => {
                self.client.get("2.2/jobs/runs/list", &[("job_id", id), ("active_only", "true")])
            }
            "pipelines" => self.client.get(&object(kind, id), &[]),
            _ => return Ok(false),
        };
        Ok(unless_missing(answer)?
            .is_some_and(|it| !items(&it["runs"]).is_empty() || it["state"] == "RUNNING"))
    }

    fn url(&self, kind: &str, id: &str) -> Option<String> {
        let page = match kind {
            "jobs" | "pipelines" => format!("{kind}/{id}"),
            "schemas" => format!("explore/data/{}", id.replace('.', "/")),
            "volumes" => format!("explore/data/volumes/{}", id.replace('.', "/")),
            _ => return None,
        };
        Some(format!("{}/{page}", self.name()))
    }
}
