//! Finds a bundle's root file.

use std::path::{Path, PathBuf};

use super::files::Files;

pub const ROOT_FILES: [&str; 4] =
    ["databricks.yml", "databricks.yaml", "bundle.yml", "bundle.yaml"];

/// The root file of the bundle that holds `start`. Names are tried one at a time all the way up, so a distant
/// `databricks.yml` beats a near `bundle.yml`.
pub fn enclosing(files: &dyn Files, start: &Path) -> Option<PathBuf> {
    ROOT_FILES.iter().find_map(|name| {
        start.ancestors().map(|folder| folder.join(name)).find(|it| files.kind(it).is_some())
    })
}

/// The root file directly in `folder`.
pub fn in_folder(files: &dyn Files, folder: &Path) -> Option<PathBuf> {
    ROOT_FILES.iter().map(|name| folder.join(name)).find(|path| files.kind(path).is_some())
}
