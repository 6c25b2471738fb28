//! The glob dialect of bundles: `*`, `?`, `[a-z]` and `[^a]`. No wildcard crosses a `/`, not even `**`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::files::Files;

/// Symbolic links can make a folder tree endless.
const DEEPEST: usize = 12;

pub fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}

pub fn segment_pattern(segment: &str) -> Option<glob::Pattern> {
    let mut text = segment.replace("[^", "[!");
    while text.contains("**") {
        text = text.replace("**", "*");
    }
    glob::Pattern::new(&text).ok()
}

/// The paths that match, sorted bytewise; `None` if the pattern is malformed.
pub fn expand(files: &dyn Files, base: &Path, pattern: &str) -> Option<Vec<PathBuf>> {
    let mut found = vec![base.to_path_buf()];
    let mut is_listed = false;
    for segment in pattern.split('/').filter(|segment| !segment.is_empty()) {
        is_listed = has_wildcard(segment);
        found = if is_listed {
            let pattern = segment_pattern(segment)?;
            let matches = |folder: &PathBuf| {
                let names = files.list(folder).into_iter().filter(|name| pattern.matches(name));
                names.map(|name| folder.join(name)).collect::<Vec<_>>()
            };
            found.iter().flat_map(matches).collect()
        } else {
            found.iter().map(|folder| path_clean::clean(folder.join(segment))).collect()
        };
    }
    // A dangling link counts, so that reading it reports why it is no good.
    let exists = |path: &Path| {
        let is_named = |(folder, name): (&Path, &std::ffi::OsStr)| {
            files.list(folder).iter().any(|it| name == it.as_str())
        };
        files.kind(path).is_some()
            || (!has_wildcard(pattern) && path.parent().zip(path.file_name()).is_some_and(is_named))
    };
    found.retain(|path| is_listed || exists(path));
    found.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Some(found)
}

/// What a pattern with `**` would also match if `**` spanned any number of folders.
pub fn missed_by_double_star(files: &dyn Files, base: &Path, pattern: &str) -> Vec<PathBuf> {
    let Some((before, after)) = pattern.split_once("**/") else { return Vec::new() };
    let at_depth = |depth: usize, last: &str| {
        expand(files, base, &format!("{before}{}{last}", "*/".repeat(depth)))
    };
    let depths = (0..DEEPEST).take_while(|&depth| {
        at_depth(depth, "*").is_some_and(|it| (1..100_000).contains(&it.len()))
    });
    depths
        .filter(|&depth| depth != 1)
        .filter_map(|depth| at_depth(depth, after))
        .flatten()
        .collect()
}

/// Patterns in git's own dialect, which `sync` uses too.
pub fn gitignore<'a>(folder: &Path, lines: impl IntoIterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for line in lines {
        // Git passes over a malformed pattern too.
        builder.add_line(None, line).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// Of several wheels of one package, the one with the highest version among those that `is_fresh` accepts, or else among
/// all. Other files all stay.
pub fn newest_of_each_package(
    files: Vec<PathBuf>,
    is_fresh: impl Fn(&Path) -> bool,
) -> Vec<PathBuf> {
    let ranked = files.into_iter().map(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut fields = name.split('-').filter(|_| name.ends_with(".whl"));
        let package = fields.next().unwrap_or(&name).to_string();
        (
            package,
            is_fresh(&file),
            fields.next().and_then(|it| it.parse::<pep440_rs::Version>().ok()),
            file,
        )
    });
    let in_order =
        ranked.collect::<BTreeSet<_>>().into_iter().map(|(package, .., file)| (package, file));
    in_order.collect::<BTreeMap<_, _>>().into_values().collect()
}
