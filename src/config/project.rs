//! The Python projects that a bundle builds wheels from, as far as their files say without being run.

use std::path::{Path, PathBuf};

use super::files::Files;
use crate::syntax::Node;

/// The name and the `module:function` of each, from every group.
type EntryPoints = Vec<(String, String)>;

#[derive(Clone, Debug)]
pub struct Project {
    pub folder: PathBuf,
    /// The distribution's name, normalised.
    pub name: String,
    /// `None` if code or a plug-in may add more.
    pub entry_points: Option<EntryPoints>,
    /// Where the bundle's build leaves the wheel, if the bundle builds it.
    pub wheel: Option<PathBuf>,
}

pub fn normalise(name: &str) -> String {
    name.to_lowercase().replace(['-', '.'], "_")
}

/// The project of each artifact, then the one in the bundle root.
pub fn all(files: &dyn Files, root: &Path, tree: &Node) -> Vec<Project> {
    let built = tree.entries_at("artifacts").iter().filter_map(|artifact| {
        let wheel = artifact
            .value
            .items_at("files")
            .iter()
            .filter_map(|file| file.known_at("source"))
            .find(|it| it.ends_with(".whl"));
        read(files, Path::new(artifact.value.known_at("path")?), wheel.map(PathBuf::from))
    });
    built.chain(read(files, root, None)).collect()
}

fn read(files: &dyn Files, folder: &Path, wheel: Option<PathBuf>) -> Option<Project> {
    let (name, entry_points) =
        from_pyproject(files, folder).or_else(|| Some((from_setup(files, folder)?, None)))?;
    Some(Project { folder: folder.into(), name: normalise(&name), entry_points, wheel })
}

fn from_pyproject(files: &dyn Files, folder: &Path) -> Option<(String, Option<EntryPoints>)> {
    let file: serde_json::Value =
        toml::from_str(&files.text(&folder.join("pyproject.toml"))?).ok()?;
    let (project, poetry) = (&file["project"], &file["tool"]["poetry"]);
    let name = project["name"].as_str().or(poetry["name"].as_str())?;
    let groups = [&project["entry-points"], &poetry["plugins"]]
        .into_iter()
        .filter_map(|it| it.as_object())
        .flat_map(|it| it.values());
    let groups = groups.chain([&project["scripts"], &project["gui-scripts"], &poetry["scripts"]]);
    let entries = groups.filter_map(|group| group.as_object()).flatten();
    let entries = entries
        .map(|(name, code)| (name.clone(), code.as_str().unwrap_or_default().into()))
        .collect();
    let is_dynamic = project["dynamic"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|it| it == "entry-points" || it == "scripts");
    Some((
        name.into(),
        (!is_dynamic && !files.is_file(&folder.join("setup.py"))).then_some(entries),
    ))
}

fn from_setup(files: &dyn Files, folder: &Path) -> Option<String> {
    crate::language::python::setup_name(&files.text(&folder.join("setup.py"))?)
}
