use crate::check::Check;
use indexmap::IndexSet;

use crate::check::value::Link;
use crate::model::graph::TaskGraph;
use crate::syntax::rule;

rule! {
    /// Resources refer to each other in a cycle, or jobs start each other in one.
    ///
    /// A deploy creates a resource after those that it names with `${resources...}`, so there is no order for a cycle.
    /// A resource cannot name its own id either; in a task, use `{{job.id}}`. Databricks also allows only three levels
    /// of `run_job_task`, which is a warning here.
    RESOURCE_CYCLE: Error = "resource-cycle"
}

const DEEPEST_NESTING: usize = 3;

pub(super) fn check(check: &Check) {
    let starts = check.jobs.iter().flat_map(|job| {
        job.all_tasks().filter_map(|task| task.child_job()).map(|(child, node)| Link {
            from: ("jobs", job.key),
            to: ("jobs", child),
            node,
        })
    });
    let starts: Vec<Link> = starts.collect();
    let mut links: Vec<&Link> = check.links.iter().map(|(_, link)| link).chain(&starts).collect();
    links.sort_by_key(|link| (link.from, link.to, link.node.span.start));
    let resources: IndexSet<(&str, &str)> =
        links.iter().flat_map(|link| [link.from, link.to]).collect();
    let edge =
        |link: &Link| resources.get_index_of(&link.to).zip(resources.get_index_of(&link.from));

    for cycle in
        TaskGraph::new(resources.len(), links.iter().filter_map(|link| edge(link))).cycles()
    {
        let steps = cycle.iter().zip(cycle.iter().cycle().skip(1));
        let steps: Vec<&&Link> = steps
            .filter_map(|(&from, &to)| links.iter().find(|link| edge(link) == Some((to, from))))
            .collect();
        let Some(first) = steps.first() else { continue };
        let path: Vec<String> = steps
            .iter()
            .chain([first])
            .map(|link| format!("{}.{}", link.from.0, link.from.1))
            .collect();
        let problem = RESOURCE_CYCLE
            .at(first.node, format!("these resources need each other: {}", path.join(" → ")));
        let problem = steps.iter().take(8).fold(problem, |problem, link| {
            problem.related(link.node.span, format!("`{}` needs `{}`", link.from.1, link.to.1))
        });
        check.add(problem.help("remove one of these references"));
    }

    let depths = TaskGraph::new(resources.len(), starts.iter().filter_map(edge))
        .depths()
        .unwrap_or_default();
    for link in starts.iter().filter(|link| {
        edge(link).is_some_and(|(child, _)| depths.get(child) == Some(&DEEPEST_NESTING))
    }) {
        let message = format!(
            "this nests jobs more than {DEEPEST_NESTING} levels deep, which Databricks does not support"
        );
        check.add(RESOURCE_CYCLE.at(link.node, message).error_if(false));
    }
}
