//! How jobs and pipelines lead to each other.

use super::{Job, linked_resource};

/// `from` goes first, or starts `to`. Each is the key of a job or a pipeline, or an outside id.
#[derive(PartialEq, Eq, Hash)]
pub struct Link<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub how: &'static str,
}

impl<'a> Job<'a> {
    pub fn links(&self) -> Vec<Link<'a>> {
        let named = |id: &'a crate::syntax::Node, kind: &str| {
            linked_resource(id, kind).or(id.scalar_text())
        };
        let mut links = Vec::new();
        for task in self.all_tasks() {
            let child = task
                .child_job()
                .map(|(key, _)| key)
                .or_else(|| named(task.node.at("run_job_task.job_id")?, "jobs"));
            let pipeline =
                task.node.at("pipeline_task.pipeline_id").and_then(|id| named(id, "pipelines"));
            links.extend(child.or(pipeline).map(|to| Link { from: self.key, to, how: "task" }));
            links.extend(task.node.str_at("sensor_task.external_task.job").map(|from| Link {
                from,
                to: self.key,
                how: "sensor",
            }));
        }
        for trigger in self.node.get("trigger").into_iter().chain(self.node.items_at("triggers")) {
            let watched = trigger
                .items_at("job_completion.jobs")
                .iter()
                .filter_map(|it| named(it.get("job_id")?, "jobs"));
            links.extend(watched.map(|from| Link { from, to: self.key, how: "trigger" }));
        }
        links
    }
}
