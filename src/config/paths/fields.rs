//! Visits the fields of a resource that hold paths.

use super::dependency::translate_dependency;
use super::spelling::is_relative;
use super::translator::Translator;
use crate::config::context::Context;
use crate::config::files::relative;
use crate::config::glob;
use crate::config::group_facts::Group;
use crate::config::groups::{JOBS, PIPELINES};
use crate::config::visit::each_task;
use crate::language::task_kind::{PathField, Role, TaskKind};
use crate::syntax::Node;

const LIBRARY_PATHS: &[PathField] = &[
    PathField { pattern: "*.requirements", role: Role::File },
    PathField { pattern: "*.whl", role: Role::Library },
    PathField { pattern: "*.jar", role: Role::Library },
];

const INIT_SCRIPTS: [&str; 2] = [
    "job_clusters.*.new_cluster.init_scripts.*.workspace.destination",
    "tasks.*.new_cluster.init_scripts.*.workspace.destination",
];

pub(super) fn translate_resource(translator: &Translator, group: &Group, resource: &mut Node) {
    match group.key {
        JOBS => translate_job(translator, resource),
        PIPELINES => translate_pipeline(translator, group, resource),
        // Its paths lead into that repository.
        _ if resource.has("git_source") => {}
        _ => translate_fields(translator, group, resource),
    }
}

fn translate_fields(translator: &Translator, group: &Group, resource: &mut Node) {
    for field in group.path_fields {
        resource.each_mut(field.pattern, &mut |node| translator.translate(node, field.role));
    }
}

fn translate_job(translator: &Translator, job: &mut Node) {
    job.each_mut("environments.*.spec.dependencies.*", &mut |line| {
        translate_dependency(translator, line)
    });
    if let Some(git_source) = job.get("git_source").cloned() {
        each_task_path(job, |node, role| match role {
            Role::Library => translator.translate(node, role),
            _ => translator.note_in_git_source(node, role, &git_source),
        });
        return;
    }
    each_task_path(job, |node, role| translator.translate(node, role));
    for pattern in INIT_SCRIPTS {
        job.each(pattern, &mut |script| translator.note_if_uploaded(script, Role::File));
    }
}

fn each_task_path(job: &mut Node, visit: impl Fn(&mut Node, Role)) {
    each_task(job, |task| {
        for entry in task.entries_mut() {
            for field in task_paths(&entry.key) {
                entry.value.each_mut(field.pattern, &mut |node| visit(node, field.role));
            }
        }
    });
}

/// The paths under one field of a task.
fn task_paths(key: &str) -> &'static [PathField] {
    match TaskKind::from_key(key) {
        Some(kind) => kind.facts().path_fields,
        None if key == "libraries" => LIBRARY_PATHS,
        None => &[],
    }
}

fn translate_pipeline(translator: &Translator, group: &Group, pipeline: &mut Node) {
    if let Some(libraries) = pipeline.get_mut("libraries").and_then(Node::as_list_mut) {
        expand_libraries(translator.scope, libraries);
    }
    translate_fields(translator, group, pipeline);
    pipeline
        .each_mut("environment.dependencies.*", &mut |line| translate_dependency(translator, line));
}

/// One library for each file that a wildcard matches. With no match, the wildcard stays and is reported missing.
fn expand_libraries(context: &Context, libraries: &mut Vec<Node>) {
    for library in std::mem::take(libraries) {
        let copies = copy_for_each_match(context, &library, "notebook.path")
            .or_else(|| copy_for_each_match(context, &library, "file.path"))
            .unwrap_or_default();
        if copies.is_empty() {
            libraries.push(library);
        } else {
            libraries.extend(copies);
        }
    }
}

/// `None` unless the field holds a relative path with a valid wildcard.
fn copy_for_each_match(context: &Context, library: &Node, field: &str) -> Option<Vec<Node>> {
    let node = library.at(field)?;
    let pattern = node.known_str().filter(|path| is_relative(path) && glob::has_wildcard(path))?;
    let home = context.home(node);
    let mut copies = Vec::new();
    for path in glob::expand(context.files, home, pattern)? {
        let mut copy = library.clone();
        copy.each_mut(field, &mut |node| node.value = relative(&path, home).into());
        copies.push(copy);
    }
    Some(copies)
}
