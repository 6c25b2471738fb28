//! One interface to the place that a bundle is deployed to, with two sides: the embedded engine, and a Databricks
//! workspace over REST. Nothing here compares or decides.

mod catalog;
mod embedded;
pub mod rest;
mod snapshots;
mod task_files;

use anyhow::Result;
use serde_json::Value as Json;

pub use catalog::{Catalog, secrets_in};
pub use embedded::{Embedded, in_workspace};

/// The resource types that every side can deploy.
pub const DEPLOYABLE: [&str; 4] = ["jobs", "pipelines", "schemas", "volumes"];

/// A field of a job or a pipeline for a side that has our extensions: its `key`, its `bundle`, that one's `root` and `files`, and
/// the `sensitive` values in its settings.
pub const SOURCE_FIELD: &str = "bundlec_source";
/// A field of a pipeline that only its deletion reads. With `false`, its tables stay.
pub const CASCADE: &str = "cascade_on_destroy";
/// A field of the current user, by which `bundle serve` says that it has our extensions.
pub const EXTENSIONS_FIELD: &str = "bundlecExtensions";

/// Marks an error after which the call may or may not have taken effect.
#[derive(Debug)]
pub struct Uncertain;

impl std::fmt::Display for Uncertain {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("the call may have taken effect")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Deletion {
    /// A file, or a folder with all that it holds.
    Tree,
    /// Named with its extension.
    Notebook,
    FolderIfEmpty,
}

/// Each name in a folder, with a text that changes when its file does. That is empty if the workspace gives none.
pub type Stamps = foldhash::HashMap<String, String>;

/// A `kind` is a resource type, or `permissions` or `grants`, whose id is that of their object, such as `/jobs/42`.
pub trait Workspace: Sync {
    fn name(&self) -> String;
    /// Whether it is on this machine, and records the types of resource that it cannot create.
    fn is_embedded(&self) -> bool;
    /// Known once the current user is.
    fn has_extensions(&self) -> bool;
    /// The SCIM user.
    fn current_user(&self) -> Result<Json>;
    /// The id of the one object of this kind and name.
    fn look_up(&self, kind: &str, name: &str) -> Result<String>;

    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
    /// The names in a folder, which need not exist. A notebook's may lack its extension.
    fn list(&self, folder: &str) -> Result<Stamps>;
    /// Makes what deployed tasks have written show in the files.
    fn collect_task_files(&self) -> Result<()> {
        Ok(())
    }
    /// No run starts while the result is held, on a side that can see to that.
    fn hold_runs(&self) -> Result<Option<std::fs::File>> {
        Ok(None)
    }
    /// Makes the folders on the way. Returns false if the file is there and may not be overwritten.
    fn write(&self, path: &str, content: &[u8], overwrite: bool) -> Result<bool>;
    /// It need not exist.
    fn delete(&self, path: &str, deletion: Deletion) -> Result<()>;
    fn share_folder(&self, path: &str, permissions: &[Json]) -> Result<()>;

    fn get(&self, kind: &str, id: &str) -> Result<Option<Json>>;
    /// The ids of the objects that have the name in these settings.
    fn find(&self, kind: &str, settings: &Json) -> Result<Vec<String>>;
    fn create(&self, kind: &str, settings: &Json) -> Result<String>;
    /// Replaces all settings. A volume with a new name moves to its new id.
    fn update(&self, kind: &str, id: &str, settings: &Json) -> Result<()>;
    /// What is already gone counts as removed.
    fn remove(&self, kind: &str, id: &str, last_settings: &Json) -> Result<()>;
    fn is_running(&self, kind: &str, id: &str) -> Result<bool>;
    fn url(&self, kind: &str, id: &str) -> Option<String>;
}

/// The id of an object whose settings decide it.
pub fn natural_id(kind: &str, settings: &Json) -> Option<String> {
    let joined = |fields: &[&str], between| {
        Some(
            fields
                .iter()
                .map(|it| settings[it].as_str())
                .collect::<Option<Vec<_>>>()?
                .join(between),
        )
    };
    match kind {
        "schemas" => joined(&["catalog_name", "name"], "."),
        "volumes" => joined(&["catalog_name", "schema_name", "name"], "."),
        "permissions" => joined(&["object_id"], ""),
        "grants" => joined(&["securable_type", "full_name"], "/"),
        _ => None,
    }
}

/// The items of a list; none for any other value.
pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}
