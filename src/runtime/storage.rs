//! The local folders that stand in for `/Volumes`, `dbfs:` and cloud storage.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub struct Storage {
    pub folder: PathBuf,
    /// The file or folder that fills each table, path or URL that `bundle.toml` names.
    pub samples: BTreeMap<String, PathBuf>,
}

impl Storage {
    /// Samples of files are copied in, so that no task can change or delete the originals.
    pub(super) fn open(
        folder: &Path,
        root: &Path,
        samples: &BTreeMap<String, String>,
    ) -> Result<Storage> {
        let samples = samples
            .iter()
            .map(|(name, path)| (name.clone(), path_clean::clean(root.join(path))))
            .collect();
        let storage = Storage { folder: folder.into(), samples };
        std::fs::create_dir_all(storage.empty_folder())
            .with_context(|| format!("cannot write to `{}`", folder.display()))?;
        for (name, source) in &storage.samples {
            storage
                .local(name)
                .map(|place| copy_changed(source, &place))
                .transpose()
                .with_context(|| format!("cannot copy the sample for `{name}`"))?;
        }
        Ok(storage)
    }

    /// Where cloud tools look for configuration, and find none.
    pub(super) fn empty_folder(&self) -> PathBuf {
        self.folder.join("no-credentials")
    }

    /// The local place of a path in Databricks storage, or of a URL that has a sample; `None` for any other.
    pub fn local(&self, path: &str) -> Option<PathBuf> {
        let is_sampled = || {
            self.samples.keys().any(|prefix| {
                format!("{path}/").starts_with(&format!("{}/", prefix.trim_end_matches('/')))
            })
        };
        let in_dbfs = path
            .strip_prefix("dbfs:")
            .or(path.strip_prefix("/dbfs").filter(|rest| rest.starts_with('/')));
        let (area, rest) = match (
            in_dbfs.or(path.starts_with("/Volumes/").then_some(path)),
            path.split_once("://"),
        ) {
            (Some(rest), _) => (
                if rest.trim_start_matches('/').starts_with("Volumes/") {
                    String::new()
                } else {
                    "dbfs".into()
                },
                rest,
            ),
            (None, Some((scheme, rest))) if is_sampled() => (format!("cloud/{scheme}"), rest),
            _ => return None,
        };
        Some(
            self.folder
                .join(area)
                .join(path_clean::clean(Path::new("/").join(rest)).strip_prefix("/").ok()?),
        )
    }
}

fn copy_changed(source: &Path, place: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(source).follow_links(true) {
        let entry = entry?;
        let copy = path_clean::clean(place.join(entry.path().strip_prefix(source)?));
        if entry.file_type().is_file()
            && copy.metadata().and_then(|it| it.modified()).ok()
                < Some(entry.metadata()?.modified()?)
        {
            copy.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
