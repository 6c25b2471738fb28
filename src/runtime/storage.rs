//! The local folders that stand in for `/Volumes` and `dbfs:`.

use std::path::{Path, PathBuf};

pub struct Storage {
    pub folder: PathBuf,
}

impl Storage {
    pub(super) fn open(folder: &Path) -> std::io::Result<Storage> {
        let storage = Storage { folder: folder.into() };
        std::fs::create_dir_all(storage.empty_folder())?;
        Ok(storage)
    }

    /// Where cloud tools look for configuration, and find none.
    pub(super) fn empty_folder(&self) -> PathBuf {
        self.folder.join("no-credentials")
    }

    /// The local place of a path in Databricks storage; `None` for any other path.
    pub fn local(&self, path: &str) -> Option<PathBuf> {
        let in_dbfs = path.strip_prefix("dbfs:").or(path.strip_prefix("/dbfs").filter(|rest| rest.starts_with('/')));
        let clean = path_clean::clean(Path::new("/").join(in_dbfs.or(path.starts_with("/Volumes/").then_some(path))?));
        let area = if clean.starts_with("/Volumes") { "" } else { "dbfs" };
        Some(self.folder.join(area).join(clean.strip_prefix("/").ok()?))
    }
}
