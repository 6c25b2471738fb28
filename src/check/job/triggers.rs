use crate::check::Check;
use crate::model::Job;
use crate::syntax::rule;

rule! {
    /// A trigger cannot work with this job.
    ///
    /// A continuous job has no `depends_on` and runs one at a time. A file arrival URL has no wildcards, and a watched
    /// table has a three-part name.
    BAD_TRIGGER: Error = "bad-trigger"
}

pub(super) fn check(check: &Check, job: &Job) {
    if let Some(continuous) = job.node.entry("continuous").filter(|it| !it.value.is_opaque())
        && let Some(dependency) = job.tasks.iter().find_map(|task| task.depends_on.first())
    {
        let problem = BAD_TRIGGER
            .at(dependency.key_node, "the tasks of a continuous job cannot depend on each other");
        check.add(problem.related(continuous.key_span, "continuous"));
    }
    for trigger in job.node.get("trigger").into_iter().chain(job.node.items_at("triggers")) {
        if let Some(url) = trigger
            .at("file_arrival.url")
            .filter(|url| url.known_str().is_some_and(|url| url.contains(['*', '?'])))
        {
            check.add(
                BAD_TRIGGER
                    .at(url, "a file arrival URL cannot hold wildcards")
                    .help("name the folder; all of it is watched"),
            );
        }
        for table in trigger.items_at("table_update.table_names") {
            if table.known_str().is_some_and(|name| name.split('.').count() < 3) {
                check.add(
                    BAD_TRIGGER
                        .at(table, "a watched table needs its full name: `catalog.schema.table`"),
                );
            }
        }
    }
}
