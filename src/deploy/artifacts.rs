//! Builds the artifacts, and finds the local libraries that resources name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Deployment;
use crate::config::files::Disk;
use crate::config::glob;
use crate::config::paths::Role;
use crate::config::paths::without_extras;
use crate::syntax::Node;

/// The lists that may name a local library, and the fields of an item that do. `""` is the item itself.
const LISTS: [(&str, &str, &[&str]); 4] = [
    ("jobs", "tasks.*.libraries", &["whl", "jar"]),
    ("jobs", "tasks.*.for_each_task.task.libraries", &["whl", "jar"]),
    ("jobs", "environments.*.spec.dependencies", &[""]),
    ("pipelines", "environment.dependencies", &[""]),
];

const BUILD_TIME: &str = "SOURCE_DATE_EPOCH";
const EARLIEST_ZIP_TIME: &str = "315532800";
/// The kernel stamps files by a coarser clock than the one that programs read.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Libraries {
    /// What each text in the configuration becomes. A wildcard may become several.
    replacements: BTreeMap<String, Vec<String>>,
    /// The local file behind each name under `.internal`.
    pub files: BTreeMap<String, PathBuf>,
}

impl Libraries {
    pub fn rewrite(&self, kind: &str, resource: &mut Node) {
        for (_, pattern, fields) in
            LISTS.iter().filter(|(it, ..)| *it == kind && !self.replacements.is_empty())
        {
            let expand = |item: &Node| {
                let text =
                    |field: &str| if field.is_empty() { item.as_str() } else { item.str_at(field) };
                let Some((field, paths)) = fields
                    .iter()
                    .find_map(|field| Some((*field, self.replacements.get(text(field)?)?)))
                else {
                    return vec![item.clone()];
                };
                paths
                    .iter()
                    .map(|path| {
                        if field.is_empty() {
                            path.as_str().into()
                        } else {
                            Node::map_of([(field, path.as_str().into())])
                        }
                    })
                    .collect()
            };
            resource.each_mut(pattern, &mut |list| {
                list.as_list_mut()
                    .into_iter()
                    .for_each(|items| *items = items.iter().flat_map(expand).collect())
            });
        }
    }
}

impl Deployment<'_> {
    /// In key order. Their output goes to stderr or, if it `is_quiet`, into the error of one that fails.
    pub fn build(&self, is_quiet: bool, on_start: &dyn Fn(&str)) -> Result<()> {
        let artifacts: BTreeMap<&str, &Node> = self
            .tree
            .entries_at("artifacts")
            .iter()
            .map(|it| (it.key.as_str(), &it.value))
            .collect();
        for (key, artifact, line) in
            artifacts.into_iter().filter_map(|(key, it)| Some((key, it, it.str_at("build")?)))
        {
            on_start(key);
            let shell = artifact.str_at("executable").unwrap_or(if which::which("bash").is_ok() {
                "bash"
            } else {
                "sh"
            });
            let mut command = Command::new(shell);
            command
                .arg("-ec")
                .arg(&*crate::language::substitution::unescape(line))
                .current_dir(artifact.str_at("path").unwrap_or("."));
            // Build tools stamp files with this in place of the time, so the same source gives the same bytes.
            if std::env::var_os(BUILD_TIME).is_none() {
                command.env(BUILD_TIME, self.commit_time().unwrap_or(EARLIEST_ZIP_TIME.into()));
            }
            if !is_quiet {
                command.stdout(std::io::stderr()).stderr(Stdio::inherit());
            }
            let built =
                command.output().with_context(|| format!("cannot build artifact `{key}`"))?;
            let said = String::from_utf8_lossy(&[built.stdout, built.stderr].concat()).into_owned();
            ensure!(
                built.status.success(),
                "{}",
                format!("the build of artifact `{key}` failed with {}\n{said}", built.status)
                    .trim_end()
            );
        }
        Ok(())
    }

    fn commit_time(&self) -> Option<String> {
        let mut git = Command::new("git");
        let said = git
            .args(["log", "-1", "--format=%ct"])
            .current_dir(&self.bundle.compilation().root)
            .output()
            .ok()?;
        str::from_utf8(&said.stdout).ok()?.trim().parse::<u64>().ok().map(|it| it.to_string())
    }

    /// After a rollback, `dist` may still hold a higher version than the one that the source now builds.
    fn has_built(&self, file: &Path) -> bool {
        file.metadata()
            .and_then(|it| it.modified())
            .is_ok_and(|time| time + FILE_CLOCK_LAG >= self.opened)
    }

    pub(super) fn libraries(&self) -> Result<Libraries> {
        let (mut libraries, folder) =
            (Libraries::default(), format!("{}/.internal", self.path("artifact_path")?));
        let named = self.bundle.resolved().local_paths.iter().filter_map(|(text, uses)| {
            Some((text.as_str(), &uses.iter().find(|it| it.role == Role::Library)?.path))
        });
        let mut built = Vec::new();
        self.tree.each("artifacts.*.files.*.source", &mut |source| {
            built.extend(source.as_str().map(PathBuf::from))
        });
        for (text, pattern) in named
            .filter(|(text, _)| !text.starts_with('/'))
            .chain(built.iter().map(|path| ("", path)))
        {
            let (_, extras) = without_extras(text);
            // A project folder is installed from the synced files.
            if pattern.is_dir() {
                libraries.replacements.insert(
                    text.into(),
                    vec![
                        path_clean::clean(format!("{}/{text}", self.path("file_path")?))
                            .display()
                            .to_string(),
                    ],
                );
                continue;
            }
            let root = &self.bundle.compilation().root;
            let shown = crate::config::files::relative(pattern, root);
            let found = glob::expand(&Disk, root, &shown).unwrap_or_default();
            let found = glob::newest_of_each_package(found, |file| self.has_built(file));
            ensure!(!found.is_empty(), "after the builds, no file matches `{shown}`");
            for file in found {
                let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
                libraries
                    .replacements
                    .entry(text.into())
                    .or_default()
                    .push(format!("{folder}/{name}{extras}"));
                let other = libraries.files.insert(name.clone(), file.clone());
                ensure!(
                    other.is_none_or(|other| other == file),
                    "two different libraries are both called `{name}`"
                );
            }
        }
        libraries.replacements.remove("");
        Ok(libraries)
    }
}
