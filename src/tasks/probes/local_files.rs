//! Looks for files on this machine, as Airflow's FileSensor does.

use std::path::Path;

use glob::MatchOptions;
use walkdir::WalkDir;

/// A wildcard matches neither a `/` nor a leading dot.
pub(super) const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// Without `recursive`, `**` is `*`.
pub(super) fn dialect(pattern: &str, recursive: bool) -> String {
    let segment = |mut name: String| {
        while name.contains("**") && !(recursive && name == "**") {
            name = name.replace("**", "*");
        }
        if glob::Pattern::new(&name).is_ok() { name } else { glob::Pattern::escape(&name) }
    };
    pattern.split('/').map(|name| segment(name.into())).collect::<Vec<_>>().join("/")
}

/// The first file that matches, or that lies at any depth under a folder that matches.
pub(super) fn find(
    base: &Path,
    pattern: &str,
    recursive: bool,
    accept: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let mut pattern = format!(
        "{}/{}",
        glob::Pattern::escape(base.to_str()?.trim_end_matches('/')),
        dialect(pattern, recursive)
    );
    if pattern.ends_with("/**") {
        pattern.truncate(pattern.len() - 3);
    }
    let below = |path| {
        WalkDir::new(path)
            .follow_links(true)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
    };
    let files = glob::glob_with(&pattern, OPTIONS).ok()?.flatten().flat_map(below);
    files.map(|entry| entry.path().to_string_lossy().into_owned()).find(|path| accept(path))
}
