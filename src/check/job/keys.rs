use foldhash::HashMap;

use crate::check::Check;
use crate::model::Job;
use crate::syntax::{Node, rule};

rule! {
    /// A task, cluster, environment or parameter has a name that Databricks refuses.
    ///
    /// Keys hold 1 to 100 letters, digits, `_` and `-`, and parameter names also `.`. An `environment_key` appears
    /// once: unlike tasks, environments are not merged by key, so a target cannot override one. The task inside a
    /// for-each needs a key of its own.
    BAD_KEY: Error = "bad-key"
}

const LONGEST: usize = 100;

pub(super) fn check(check: &Check, job: &Job) {
    let listed = |list: &str, key: &'static str| {
        job.node.items_at(list).iter().filter_map(move |item| item.get(key))
    };
    let tasks = job.tasks.iter().chain(job.tasks.iter().filter_map(|task| task.inner.as_deref()));
    names(check, tasks.filter_map(|task| task.node.get("task_key")), "task key", "_-");
    names(check, listed("job_clusters", "job_cluster_key"), "cluster key", "_-");
    names(check, listed("environments", "environment_key"), "environment key", "_-");
    names(check, listed("parameters", "name"), "parameter name", "_-.");
}

fn names<'a>(check: &Check, nodes: impl Iterator<Item = &'a Node>, what: &str, marks: &str) {
    let mut seen: HashMap<&str, &Node> = HashMap::default();
    for (node, name) in nodes.filter_map(|node| Some((node, node.known_str()?))) {
        if let Some(bad) = name.chars().find(|&c| !c.is_ascii_alphanumeric() && !marks.contains(c))
        {
            check.add(
                BAD_KEY
                    .at(node, format!("a {what} cannot hold `{bad}`"))
                    .help("use letters, digits, `_` and `-`"),
            );
        } else if name.len() > LONGEST {
            check.add(
                BAD_KEY
                    .at(
                        node,
                        format!(
                            "a {what} may have {LONGEST} characters; a longer one is refused or cut"
                        ),
                    )
                    .error_if(false),
            );
        } else if let Some(first) = seen.insert(name, node) {
            check.add(
                BAD_KEY
                    .at(node, format!("the {what} `{name}` is used twice"))
                    .related(first.span, "first used here"),
            );
        }
    }
}
