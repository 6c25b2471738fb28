//! What a trigger watches: the files under a folder, and the versions of local tables.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::runtime::Runtime;
use crate::store::Millis;

pub(super) const MOST_FILES: usize = 100_000;
/// As the Python package names a table's folders.
const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'~');

/// Each name, with its size or version, and the time of its last change.
pub type Listing = BTreeMap<String, (i64, Millis)>;

/// A hidden name is one that a tool is still writing.
pub(super) fn is_hidden(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with('.') || name == "_temporary")
}

/// A folder that does not exist yet is empty.
fn walk(folder: &Path) -> Result<Listing> {
    let entries = walkdir::WalkDir::new(folder).follow_links(true).into_iter();
    let mut listing = Listing::new();
    for entry in
        entries.filter_entry(|it| it.depth() == 0 || !is_hidden(&it.file_name().to_string_lossy()))
    {
        let (metadata, entry) = match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
            Err(error)
                if error.io_error().is_none_or(|it| it.kind() == std::io::ErrorKind::NotFound) =>
            {
                continue;
            }
            other => other?,
        };
        if metadata.is_file() && listing.len() <= MOST_FILES {
            let changed = jiff::Timestamp::try_from(metadata.modified()?)?.as_millisecond();
            listing.insert(
                crate::config::files::relative(entry.path(), folder),
                (metadata.len() as i64, changed),
            );
        }
    }
    Ok(listing)
}

pub fn list_files(runtime: &Runtime, url: &str) -> Result<Listing> {
    let listing = super::local_place(runtime, url).map_or_else(
        || super::object_files::list(url, &runtime.variables),
        |folder| walk(&folder),
    )?;
    ensure!(listing.len() <= MOST_FILES, "`{url}` holds more than {MOST_FILES} files");
    Ok(listing)
}

/// A table that does not exist yet is left out.
pub fn list_tables(runtime: &Runtime, names: &[String]) -> Listing {
    let latest = |name: &String| {
        let parts = name
            .to_lowercase()
            .split('.')
            .map(|it| utf8_percent_encode(it.trim_matches('`'), ESCAPED_IN_NAME).to_string())
            .collect::<Vec<_>>();
        let folder = runtime.storage.folder.join("tables").join(parts.join("/"));
        let commits =
            walk(&folder.join("_delta_log")).ok()?.into_iter().filter_map(|(file, (_, time))| {
                Some((file.strip_suffix(".json")?.parse().ok()?, time))
            });
        Some((
            name.clone(),
            commits
                .max()
                .or_else(|| walk(&folder).ok()?.into_values().map(|(_, time)| (0, time)).max())?,
        ))
    };
    names.iter().filter_map(latest).collect()
}
