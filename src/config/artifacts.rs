//! Fills in how each artifact is built and what it yields. Nothing is built here.

use super::paths::MISSING_FILE;
use super::{Scope, glob};
use crate::syntax::{Node, rule};

rule! {
    /// An artifact says neither how to build it nor which files it is.
    ///
    /// Give it `type: whl`, a `build` command with the `files` that it makes, or the `files` alone.
    BAD_ARTIFACT: Error = "bad-artifact"
}

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    if !tree.has("artifacts")
        && scope.files.is_file(&scope.root.join("setup.py"))
        && has_local_library(tree)
    {
        tree.set_at("artifacts.python_artifact.type", "whl");
    }
    let mut absolute = |node: &mut Node| {
        if let Some(path) = node.known_str() {
            node.value = scope.locate(node, path).to_string_lossy().as_ref().into();
        }
    };
    for entry in tree.get_mut("artifacts").map_or(&mut [][..], Node::entries_mut) {
        let artifact = &mut entry.value;
        artifact.set_default("path", ".");
        artifact.each_mut("path", &mut absolute);
        artifact.each_mut("files.*.source", &mut absolute);
        let Some(folder) = artifact.known_at("path").map(String::from) else { continue };
        if artifact.str_at("type") == Some("whl") && !artifact.has("files") {
            artifact
                .push("files", Node::map_of([("source", format!("{folder}/dist/*.whl").into())]));
            artifact.set_default("build", "python3 setup.py bdist_wheel");
        }
        if let Some(path) = artifact.get("path").filter(|_| !scope.files.is_folder(folder.as_ref()))
        {
            scope.add(
                MISSING_FILE
                    .at(path, format!("the folder of artifact `{}` does not exist", entry.key)),
            );
        } else if !artifact.has("build")
            && !artifact.has("files")
            && !artifact.children().any(Node::is_invalid)
        {
            scope.add(BAD_ARTIFACT.at(
                entry.key_span,
                format!("artifact `{}` has neither `build` nor `files`", entry.key),
            ));
        } else if !artifact.has("build") {
            artifact.each("files.*.source", &mut |source| {
                let matches = source
                    .known_str()
                    .and_then(|pattern| glob::expand(scope.files, "/".as_ref(), pattern));
                if matches.is_some_and(|it| it.is_empty()) {
                    scope.add(MISSING_FILE.at(
                        source,
                        "no file matches, and the artifact has no `build` to make one",
                    ));
                }
            });
        }
    }
}

fn has_local_library(tree: &Node) -> bool {
    let mut found = false;
    for pattern in [
        "tasks.*.libraries.*.whl",
        "tasks.*.for_each_task.task.libraries.*.whl",
        "environments.*.spec.dependencies.*",
    ] {
        tree.each(&format!("resources.jobs.*.{pattern}"), &mut |library| {
            found |= library.as_str().is_some_and(super::paths::is_local_dependency)
        });
    }
    found
}
