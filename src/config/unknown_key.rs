//! Keys that the schema does not have: a slip, a real key in the wrong place, or something new.

use super::Context;
use super::fit::Trail;
use crate::language::schema::{StructId, Type};
use crate::syntax::{Diagnostic, Entry, Node, Origin, Span, Value, did_you_mean, near_miss, rule};

rule! {
    /// A key is not part of the bundle format, so its value is dropped.
    ///
    /// It is a warning, since Databricks adds fields every month, but an error when it is a near miss of a real key.
    /// A key that only holds an anchor (`x-base: &base ...`) is fine, as is anything under `definitions`.
    UNKNOWN_KEY: Warning = "unknown-key"
}

rule! {
    /// A real key stands in the wrong place, so its value is dropped.
    ///
    /// The usual cause is indentation: `max_concurrent_runs` under a task instead of its job, or `base_parameters`
    /// beside `notebook_task` instead of inside it. A pipeline has no `schedule`: schedule a job that runs it.
    MISPLACED_KEY: Error = "misplaced-key"
}

/// A key under `resources`. No deploy may pass over one, even if its warning is silenced.
pub struct UnknownType {
    pub name: String,
    pub span: Span,
    /// The target that has it, unless all do.
    pub target: Option<String>,
}

/// Removes the unknown keys of a struct. Where the intended key is clear, a tombstone takes its place, so that it is
/// not also reported as missing.
pub(super) fn remove_all(context: &Context, node: &mut Node, trail: &Trail) {
    let unknown: Vec<Entry> = node
        .entries()
        .iter()
        .filter(|entry| trail.id.field(&entry.key).is_none())
        .cloned()
        .collect();
    if let Some(map) = node.as_map_mut() {
        map.retain(|entry| trail.id.field(&entry.key).is_some());
    }
    for entry in unknown.iter().filter(|entry| !holds_only_anchors(&entry.value)) {
        let (problem, intended) = diagnose(node, entry, trail);
        if trail.id.name() == "bundle.Resources" {
            let target = trail.outer.filter(|it| it.id.name() == "bundle.Target");
            crate::lock(&context.unknown_types).push(UnknownType {
                name: entry.key.to_string(),
                span: entry.key_span,
                target: target.map(|it| it.key.into()),
            });
        }
        context.add(problem);
        if let Some(intended) = intended {
            node.set_default(&intended, Node::new(Value::Invalid, entry.key_span));
        }
    }
}

fn holds_only_anchors(node: &Node) -> bool {
    matches!(node.origin, Origin::Anchor | Origin::Alias)
        || (node.children().next().is_some() && node.children().all(holds_only_anchors))
}

fn place(id: StructId, key: &str) -> String {
    id.noun().map_or_else(|| format!("`{key}`"), String::from)
}

fn diagnose(node: &Node, entry: &Entry, trail: &Trail) -> (Diagnostic, Option<String>) {
    let key = entry.key.as_str();
    let message = format!("`{key}` is not a key of {}", place(trail.id, trail.key));
    let misplaced =
        |help: String| MISPLACED_KEY.at(entry, &message).label("this is dropped").help(help);

    if let Some(real) = near_miss(key, trail.id.field_names()) {
        let problem =
            UNKNOWN_KEY.at(entry, &message).error_if(true).help(format!("did you mean `{real}`?"));
        return (problem, Some(real.into()));
    }
    let owns = |name: &&str| {
        trail
            .id
            .field(name)
            .and_then(|it| it.ty.as_struct())
            .is_some_and(|it| it.field(key).is_some())
    };
    if let Some(child) = node.keys().find(owns) {
        return (misplaced(format!("indent it under `{child}`")), Some(format!("{child}.{key}")));
    }
    // Words this common are more likely a note than a misplaced setting.
    let is_generic =
        matches!(key, "name" | "description" | "comment" | "tags" | "type" | "id" | "default");
    let outers = std::iter::successors(trail.outer, |it| {
        it.outer.filter(|next| next.id.name() != "bundle.Resources")
    });
    if let Some(outer) = outers.filter(|_| !is_generic).find(|outer| outer.id.field(key).is_some())
    {
        if let Some(own) = trail
            .id
            .field_names()
            .find(|it| it.strip_suffix(key).is_some_and(|it| it.ends_with('_')))
        {
            return (misplaced(format!("did you mean `{own}`?")), Some(own.into()));
        }
        let is_task_part = trail.id.name() != "jobs.Task" && key.ends_with("_task");
        return (
            misplaced(format!("it belongs to {}", place(outer.id, outer.key))),
            is_task_part.then(|| key.into()),
        );
    }
    let has = |path: &str| Type::ROOT.at(path).and_then(|ty| ty.key(key)).is_some();
    let (help, intended) = match trail.id.name() {
        "resources.Pipeline" if matches!(key, "schedule" | "tasks") => {
            ("it belongs to a job; run the pipeline from one with a `pipeline_task`", None)
        }
        "resources.Job" if has("resources.jobs.*.tasks.*") => ("it belongs to a task", None),
        "jobs.Task" if !is_generic && has("resources.pipelines.*") => {
            ("it belongs to a pipeline", None)
        }
        "jobs.JobCluster" if has("resources.jobs.*.job_clusters.*.new_cluster") => {
            ("indent it under `new_cluster`", Some("new_cluster"))
        }
        "root" | "bundle.Target" if has("workspace") => ("indent it under `workspace`", None),
        "root" | "bundle.Target" if has("resources") => {
            ("indent it under `resources`", Some("resources"))
        }
        _ => {
            let problem = UNKNOWN_KEY.at(entry, &message).label("this is dropped");
            // A task type that is newer than the schema is still a task type.
            let is_task_type = trail.id.name() == "jobs.Task" && key.ends_with("_task");
            return (
                problem.maybe_help(did_you_mean(key, trail.id.field_names())),
                is_task_type.then(|| key.into()),
            );
        }
    };
    (misplaced(help.into()), intended.map(String::from))
}
