use foldhash::HashSet;

use crate::check::Check;
use crate::model::Job;
use crate::syntax::rule;

rule! {
    /// No task uses a job cluster or an environment.
    ///
    /// A notebook task that names no compute runs serverless, so a forgotten `job_cluster_key` goes unnoticed.
    UNUSED_COMPUTE: Warning = "unused-compute"
}

pub(super) fn check(check: &Check, job: &Job) {
    // The cluster override takes every task off its own compute.
    if job.has_unknown_tasks
        || check.tree.at("bundle.cluster_id").is_some()
        || job.all_tasks().any(|task| task.body.is_none())
    {
        return;
    }
    for (list, key) in [("job_clusters", "job_cluster_key"), ("environments", "environment_key")] {
        let (Some(defined), true) = (job.keys_of(list, key), job.node.has(list)) else { continue };
        let used: Option<HashSet<&str>> = job
            .all_tasks()
            .filter_map(|task| task.node.get(key))
            .map(|it| it.known_str())
            .collect();
        // A mistyped key is reported where it is used.
        let Some(used) = used.filter(|used| used.iter().all(|name| defined.contains(name))) else {
            continue;
        };
        for (item, name) in
            job.node.items_at(list).iter().zip(defined).filter(|(_, name)| !used.contains(name))
        {
            let problem = UNUSED_COMPUTE.at(
                item.get(key).unwrap_or(item),
                format!("no task of job `{}` uses `{name}`", job.key),
            );
            check.add(problem.help(format!("set `{key}: {name}` on a task, or remove it")));
        }
    }
}
