use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ignore::Match;
use ignore::gitignore::Gitignore;

use crate::check::Check;
use crate::config::Context;
use crate::config::files::relative;
use crate::config::glob::{self, gitignore};
use crate::config::paths::{MISSING_FILE, Role};
use crate::language::notebook;
use crate::syntax::{Node, Place, Span, rule};

rule! {
    /// A file that a resource needs, directly or through `%run`, would never be uploaded.
    ///
    /// A deploy uploads what is under `sync.paths`, less what git ignores, plus `sync.include`, less `sync.exclude`.
    /// Of two notebooks that differ only in their extension, one replaces the other.
    /// The official CLI deploys the job anyway, and its run fails.
    NOT_SYNCED: Error = "not-synced"
}

rule! {
    /// A `sync.include` pattern names a file or folder that does not exist.
    UNMATCHED_PATTERN: Warning = "unmatched-pattern"
}

pub(super) fn check(check: &Check) {
    let (root, files) = (check.resolved.sync_root.as_path(), check.context.files);
    let list = |key: &str| {
        check.tree.items_at(key).iter().filter_map(|node| Some((node, node.known_str()?)))
    };
    for (node, path) in
        list("sync.paths").filter(|(_, path)| files.kind(&root.join(path)).is_none())
    {
        check.add(
            MISSING_FILE
                .at(node, format!("`{path}` does not exist"))
                .error_if(!check.tree.has("artifacts")),
        );
    }
    for (node, pattern) in list("sync.include") {
        // With no slash a pattern matches at any depth, which only a walk of the whole tree could rule out.
        let folders: PathBuf = pattern
            .trim_start_matches('/')
            .split('/')
            .take_while(|it| !glob::has_wildcard(it))
            .collect();
        if pattern.contains('/')
            && !pattern.starts_with('!')
            && !pattern.contains("dist")
            && files.kind(&root.join(folders)).is_none()
        {
            check.add(UNMATCHED_PATTERN.at(node, format!("`{pattern}` matches no file")));
        }
    }
    if check
        .tree
        .entries_at("sync")
        .iter()
        .any(|it| it.value.is_opaque() || it.value.children().any(Node::is_opaque))
    {
        return;
    }

    let [include, exclude] = ["sync.include", "sync.exclude"]
        .map(|key| gitignore(root, list(key).map(|(_, pattern)| pattern)));
    let paths: Vec<PathBuf> =
        list("sync.paths").map(|(_, path)| path_clean::clean(root.join(path))).collect();
    let mut ignores = GitIgnores {
        context: check.context,
        sync_root: root,
        top: check.context.repository_root().filter(|top| root.starts_with(top)).unwrap_or(root),
        read: HashMap::default(),
    };
    let mut cause = |path: &Path| {
        if let Match::Ignore(glob) = exclude.matched_path_or_any_parents(path, false) {
            let entry = list("sync.exclude").find(|(_, pattern)| *pattern == glob.original());
            let cause = format!("`{}` in `sync.exclude` matches it", glob.original());
            Some((cause, entry.map_or(Span::NONE, |(node, _)| node.span)))
        } else if include.matched_path_or_any_parents(path, false).is_ignore() {
            None
        } else if !paths.iter().any(|folder| path.starts_with(folder)) {
            Some((
                "it is not under `sync.paths`".into(),
                check.tree.at("sync.paths").map_or(Span::NONE, |it| it.span),
            ))
        } else {
            ignores.cause(path).map(|cause| (cause, Span::NONE))
        }
    };
    let named = check.resolved.local_paths.values().filter_map(|uses| {
        let first = uses
            .first()
            .filter(|it| it.is_synced && it.role != Role::Folder && it.path.starts_with(root))?;
        Some((&first.path, first.role, uses.iter().map(|it| Place::from(&it.node)).collect()))
    });
    let run_targets = check
        .run_targets
        .iter()
        .map(|(_, (path, line))| (path, Role::Notebook, vec![Place::from(*line)]));
    for ((path, role, uses), is_by_stem) in
        named.map(|it| (it, false)).chain(run_targets.map(|it| (it, true)))
    {
        let shown = |path: &Path| relative(path, check.context.root);
        let left_out = match role {
            _ if !path.starts_with(root) => {
                Some(("it is outside the folder that is uploaded".into(), Span::NONE))
            }
            Role::Tree => {
                let matches =
                    glob::expand(files, check.context.root, &shown(path)).unwrap_or_default();
                matches
                    .iter()
                    .map(|it| cause(it))
                    .collect::<Option<Vec<_>>>()
                    .and_then(|mut causes| causes.pop())
            }
            _ => cause(path),
        };
        let problem = |used, cause: &str| {
            NOT_SYNCED.at(used, format!("`{}` would not be uploaded: {cause}", shown(path)))
        };
        let uploaded_twin = path
            .starts_with(root)
            .then(|| twins(check, path, role).into_iter().find(|it| cause(it).is_none()));
        match (left_out, uploaded_twin.flatten()) {
            (None, None) => {}
            // A path with no extension finds whichever of them is uploaded.
            (Some(_), Some(_)) if is_by_stem => {}
            (Some((cause, place)), _) => {
                let list = if path.starts_with(root) { "include" } else { "paths" };
                let help = || place.is_none().then(|| format!("add it to `sync.{list}`"));
                uses.into_iter().for_each(|it| {
                    check
                        .add(problem(it, &cause).related(place, "left out here").maybe_help(help()))
                });
            }
            (None, Some(twin)) => {
                let cause = format!(
                    "a notebook loses its extension, so `{}` takes the same place",
                    shown(&twin)
                );
                uses.into_iter().for_each(|it| {
                    check.add(problem(it, &cause).help("rename or exclude one of them"))
                });
            }
        }
    }
}

/// The other notebooks of the same name.
fn twins(check: &Check, path: &Path, role: Role) -> Vec<PathBuf> {
    let (Some(stem), Role::Notebook) = (path.file_stem().and_then(|it| it.to_str()), role) else {
        return Vec::new();
    };
    let (names, start) = (check.context.siblings(path), format!("{stem}."));
    let is_notebook = |path: &PathBuf| {
        let file = check.context.source(path);
        file.is_some_and(|(_, file)| {
            notebook::recognise(path, &file.text, file.byte_order_mark.is_some()).is_ok()
        })
    };
    let alike = names
        .range(start.clone()..)
        .take_while(|it| it.starts_with(&start))
        .map(|it| path.with_file_name(it));
    alike
        .filter(|it| it != path && it.file_stem() == path.file_stem())
        .filter(is_notebook)
        .collect()
}

/// The repository's ignore files. A user's global one is left out, so that the verdict is the same for everyone.
struct GitIgnores<'a> {
    context: &'a Context<'a>,
    sync_root: &'a Path,
    top: &'a Path,
    read: HashMap<PathBuf, Option<Gitignore>>,
}

impl GitIgnores<'_> {
    fn cause(&mut self, path: &Path) -> Option<String> {
        let context = self.context;
        for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(self.top)) {
            let file = folder.join(".gitignore");
            let rules = self.read.entry(folder.into()).or_insert_with(|| {
                context.files.text(&file).map(|text| gitignore(folder, text.lines()))
            });
            // Folders at or above the sync root are not ignored by name: the bundle was chosen on purpose.
            let mut inside =
                path.ancestors().take_while(|it| *it != folder && *it != self.sync_root);
            match rules.as_ref().and_then(|rules| {
                inside.find_map(|it| Some(rules.matched(it, it != path)).filter(|it| !it.is_none()))
            }) {
                Some(Match::Ignore(glob)) => {
                    return Some(format!(
                        "`{}` in `{}` matches it",
                        glob.original(),
                        relative(&file, context.root)
                    ));
                }
                Some(_) => return None,
                None => {}
            }
        }
        None
    }
}
