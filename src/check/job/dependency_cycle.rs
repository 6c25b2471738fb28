use crate::check::Check;
use crate::model::Job;
use crate::syntax::rule;

rule! {
    /// Tasks wait for each other, so none of them can start.
    ///
    /// Databricks refuses the job in the middle of a deploy. Remove one of the `depends_on` entries shown.
    DEPENDENCY_CYCLE: Error = "dependency-cycle"
}

pub(super) fn check(check: &Check, job: &Job) {
    for cycle in job.graph.cycles() {
        let tasks = || cycle.iter().map(|&position| &job.tasks[position]);
        let mut edges: Vec<_> = tasks()
            .zip(tasks().cycle().skip(1))
            .filter_map(|(task, next)| {
                Some((task, task.depends_on.iter().find(|it| it.key == next.key)?))
            })
            .collect();
        // Tasks are mostly written in running order, so the edge that points furthest down the file is the odd one.
        let reach = |at: usize| {
            job.task(edges[at].1.key).map(|it| {
                i64::from(it.place().span.start) - i64::from(edges[at].0.place().span.start)
            })
        };
        let odd = (0..edges.len()).max_by_key(|&at| reach(at)).unwrap_or(0);
        edges.rotate_left(odd);
        let Some((first, edge)) = edges.first() else { continue };
        let path: Vec<&str> = edges.iter().map(|(task, _)| task.key).chain([first.key]).collect();
        let message = format!(
            "the tasks of job `{}` depend on each other in a cycle: {}",
            job.key,
            path.join(" → ")
        );
        let label = |task: &str, key: &str| format!("`{task}` waits for `{key}`");
        let problem = DEPENDENCY_CYCLE
            .at(edge.key_node, message)
            .label(label(first.key, edge.key))
            .help("remove one of these dependencies");
        check.add(edges.iter().skip(1).take(8).fold(problem, |problem, (task, edge)| {
            problem.related(edge.key_node.span, label(task.key, edge.key))
        }));
    }
}
