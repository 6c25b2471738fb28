//! Reads the root file and its includes into one tree.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::files::relative;
use super::merge::merge;
use super::root::ROOT_FILES;
use super::{Context, PARALLEL_FROM, fit, fold, glob, legacy, variables, workspace};
use crate::language::schema::Type;
use crate::language::substitution::is_unknown;
use crate::syntax::yaml::{self, LIMIT_EXCEEDED, UNREADABLE_FILE};
use crate::syntax::{Map, Node, Span, Text, Value, did_you_mean, quoted_list, rule};

rule! {
    /// The bundle's folder cannot be a root: it holds two root files, or its path has a glob character.
    ///
    /// Keep one of `databricks.yml`, `databricks.yaml`, `bundle.yml` and `bundle.yaml`. The official CLI expands
    /// includes from the absolute path, so it refuses a path with `*`, `?`, `[`, `]` or `^`; here that only warns.
    BAD_ROOT: Error = "bad-root"
}

rule! {
    /// An `include` entry cannot be loaded.
    ///
    /// An entry is a path or a glob relative to the bundle root. It is not substituted, it must match if it has no
    /// wildcard, and it may match only `.yml`, `.yaml` and `.json` files.
    BAD_INCLUDE: Error = "bad-include"
}

rule! {
    /// Files that look included are not.
    ///
    /// `**` matches exactly one folder level, not any number, so list each depth: `resources/*.yml` and
    /// `resources/*/*.yml`. `*.yml` does not match `.yaml`. An `include` inside an included file is not followed.
    NOT_INCLUDED: Warning = "not-included"
}

rule! {
    /// A resource key is defined twice, is empty, or holds a reference.
    ///
    /// Under the top-level `resources`, a key is defined in one file and is unique across all types and `scripts`.
    /// To change a resource for one target, extend it under `targets`.
    BAD_RESOURCE_KEY: Error = "bad-resource-key"
}

/// Every file merged, with the targets not yet applied.
#[derive(Debug)]
pub struct Loaded {
    pub tree: Node,
    pub root_file: Span,
    pub is_incomplete: bool,
    pub(super) may_have_redundant_prefix: bool,
}

impl Loaded {
    pub fn target(&self, name: &str) -> Option<&Node> {
        self.tree.get("targets")?.get(name)
    }
}

pub fn load(context: &Context, root_file: &Path) -> Option<Loaded> {
    let mut tree = load_file(context, root_file, Span::NONE)?;
    let top = Span { start: 0, end: 0, ..tree.span };
    check_root(context, root_file, top);
    context.history.note("written", Some(&tree));
    let mut keys = HashMap::default();
    claim_keys(context, &mut tree, &mut keys);

    let (includes, mut is_incomplete) = expand_includes(context, &tree);
    let load = |(path, place): &(PathBuf, Span)| load_file(context, path, *place);
    let included: Vec<Option<Node>> = if includes.len() >= PARALLEL_FROM {
        includes.par_iter().map(load).collect()
    } else {
        includes.iter().map(load).collect()
    };
    for file in included {
        let Some(mut file) = file else {
            is_incomplete = true;
            continue;
        };
        if let Some(nested) = file.remove("include").filter(|it| !it.items().is_empty()) {
            context.add(
                NOT_INCLUDED
                    .at(&nested, "`include` is followed only in the root file")
                    .help("move these entries there"),
            );
        }
        context.history.note("written", Some(&file));
        claim_keys(context, &mut file, &mut keys);
        merge(&mut tree, file, &context.report);
    }
    if !includes.is_empty() {
        tree.set(
            "include",
            includes
                .iter()
                .map(|(path, place)| Node::new(relative(path, context.root), *place))
                .collect::<Vec<_>>(),
        );
    }
    is_incomplete |= legacy::apply(context, &mut tree);
    is_incomplete |= tree.children().any(Node::is_invalid);
    let may_have_redundant_prefix =
        context.sources.iter().any(|file| workspace::may_have_redundant_prefix(&file.text));
    Some(Loaded { tree, root_file: top, is_incomplete, may_have_redundant_prefix })
}

fn check_root(context: &Context, root_file: &Path, top: Span) {
    let present: Vec<&str> = ROOT_FILES
        .into_iter()
        .filter(|name| context.files.is_file(&root_file.with_file_name(name)))
        .collect();
    if present.len() > 1 {
        context.add(
            BAD_ROOT
                .at(top, format!("this folder has several root files: {}", quoted_list(present)))
                .help("keep one"),
        );
    }
    if context.root.to_string_lossy().contains(['*', '?', '[', ']', '^']) {
        context.add(
            BAD_ROOT
                .at(top, "the official CLI refuses a bundle whose path holds any of `* ? [ ] ^`")
                .error_if(false),
        );
    }
}

fn load_file(context: &Context, path: &Path, named_at: Span) -> Option<Node> {
    let id = context.read(path).map_err(|error| {
        let name = relative(path, context.root);
        context.add(match error.kind() {
            ErrorKind::FileTooLarge => {
                LIMIT_EXCEEDED.at(named_at, format!("`{name}` is larger than 64 MiB"))
            }
            _ => UNREADABLE_FILE.at(named_at, format!("`{name}` cannot be read: {error}")),
        });
    });
    let mut tree = yaml::parse(context.sources, id.ok()?, &context.report)?;
    if tree.is_null() {
        tree.value = Value::from(Map::default());
    }
    tree.each_mut("targets.*.variables.*", &mut |value| {
        variables::expand_shorthand(context, value)
    });
    for pattern in ["resources.*.*", "variables.*", "targets.*", "environments.*"] {
        tree.each_mut(pattern, &mut |body| {
            if body.is_null() {
                if pattern.starts_with("resources") {
                    context.add(
                        BAD_RESOURCE_KEY
                            .at(&*body, "this resource has no settings")
                            .help("indent its settings under it"),
                    );
                }
                body.value = if pattern.starts_with("resources") {
                    Value::Invalid
                } else {
                    Map::default().into()
                };
            }
        });
    }
    fit::fit(context, &mut tree, Type::ROOT, "a bundle file");
    fold::report_repeats(context, &tree);
    Some(tree).filter(|tree| !tree.is_invalid())
}

/// The files to load, each with the entry that names it, and whether any entry failed.
fn expand_includes(context: &Context, tree: &Node) -> (Vec<(PathBuf, Span)>, bool) {
    let mut seen: HashSet<PathBuf> =
        ROOT_FILES.iter().map(|name| context.root.join(name)).collect();
    let (mut includes, mut has_failed) = (Vec::new(), false);
    for entry in tree.items_at("include") {
        match entry.as_str().map(|pattern| matches(context, entry, pattern)) {
            Some(Some(paths)) => includes.extend(
                paths.into_iter().filter(|it| seen.insert(it.clone())).map(|it| (it, entry.span)),
            ),
            _ => has_failed = true,
        }
    }
    for entry in tree.items_at("include") {
        let missed = glob::missed_by_double_star(
            context.files,
            context.root,
            entry.as_str().unwrap_or_default(),
        );
        let missed: Vec<String> = missed
            .iter()
            .filter(|it| !seen.contains(*it))
            .map(|it| relative(it, context.root))
            .collect();
        if !missed.is_empty() {
            let message = format!(
                "`**` matches one folder level, so this misses {}",
                quoted_list(missed.iter().map(String::as_str))
            );
            context.add(NOT_INCLUDED.at(entry, message).help("add an entry for each depth"));
        }
    }
    // `*.yml` does not match `.yaml`, and a bundle with no `include` reads nothing but its root file.
    let usual = Node::new("resources/*.yml", Span { start: 0, end: 0, ..tree.span });
    for entry in tree.items_at("include").iter().chain(
        (!tree.has("include") && !tree.has("resources") && !tree.has("python")).then_some(&usual),
    ) {
        let Some((stem, _)) = entry
            .as_str()
            .and_then(|it| it.rsplit_once(".y"))
            .filter(|(stem, _)| stem.ends_with("/*"))
        else {
            continue;
        };
        let found =
            glob::expand(context.files, context.root, &format!("{stem}.y*ml")).unwrap_or_default();
        let is_resource = |path: &&PathBuf| {
            context
                .files
                .text(path)
                .is_some_and(|text| text.lines().any(|line| line.starts_with("resources:")))
        };
        if let Some(missed) = found.iter().filter(|it| !seen.contains(*it)).find(is_resource) {
            let problem = NOT_INCLUDED.at(
                entry,
                format!("no `include` entry matches `{}`", relative(missed, context.root)),
            );
            context.add(problem.help(format!(
                "add `{stem}.{}`",
                missed.extension().unwrap_or_default().display()
            )));
        }
    }
    (includes, has_failed)
}

/// Whether a file may be included.
pub fn is_config(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "yml" || it == "yaml" || it == "json")
}

fn matches(context: &Context, entry: &Node, pattern: &str) -> Option<Vec<PathBuf>> {
    let problem = |cause: &str| BAD_INCLUDE.at(entry, format!("include `{pattern}` {cause}"));
    context.add(match glob::expand(context.files, context.root, pattern) {
        _ if is_unknown(pattern) => problem("holds a reference, and includes are not substituted")
            .help("include every file, and put what differs under `targets`"),
        _ if pattern.starts_with('/') => {
            problem("is absolute").help("make it relative to the bundle root")
        }
        None => problem("is not a valid glob"),
        Some(paths) if paths.is_empty() && !glob::has_wildcard(pattern) => {
            let (folder, name) = pattern.rsplit_once('/').unwrap_or(("", pattern));
            let names = context.files.list(&context.root.join(folder));
            problem("matches no file")
                .maybe_help(did_you_mean(name, names.iter().map(String::as_str)))
        }
        Some(paths) => match paths.iter().find(|path| !is_config(path)) {
            None => return Some(paths),
            Some(other) => problem(&format!(
                "matches `{}`, which is not a YAML or JSON file",
                relative(other, context.root)
            ))
            .help("end the pattern with `*.yml`"),
        },
    });
    None
}

/// Drops a resource that is defined a second time, so that the two do not merge into something that neither file says.
fn claim_keys(context: &Context, file: &mut Node, keys: &mut HashMap<Text, (String, Span)>) {
    let mut claim = |kind: &str, group: &mut Node| {
        let Some(group) = group.as_map_mut() else { return };
        group.retain(|entry| {
            if is_unknown(&entry.key) {
                let problem = BAD_RESOURCE_KEY.at(
                    &*entry,
                    "a resource key cannot hold a reference: keys are not substituted",
                );
                context.add(problem.help("use a fixed key, and put the reference in `name`"));
            }
            let (first_kind, first) =
                keys.entry(entry.key.clone()).or_insert_with(|| (kind.into(), entry.key_span));
            if *first != entry.key_span {
                let problem = BAD_RESOURCE_KEY.at(
                    &*entry,
                    format!("the key `{}` is already used in `{first_kind}`", entry.key),
                );
                context.add(
                    problem
                        .related(*first, "first used here")
                        .help("rename one; to override a resource, use a target"),
                );
            }
            *first == entry.key_span || first_kind != kind
        });
    };
    file.each_mut("resources", &mut |it| {
        it.entries_mut().iter_mut().for_each(|kind| claim(&kind.key, &mut kind.value))
    });
    file.each_mut("scripts", &mut |scripts| claim("scripts", scripts));
}
