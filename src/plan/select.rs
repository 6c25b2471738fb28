//! Which tasks a run takes: `--only a,+b,c+`.

use super::{Edge, PlanError};
use crate::model::{Job, Task};
use crate::syntax::choices;

pub(super) fn find<'a>(job: &'a Job, key: &str, flag: &str) -> Result<&'a Task<'a>, PlanError> {
    job.task(key).ok_or_else(|| {
        let help =
            choices(key, job.task_keys()).map(|help| format!("; {help}")).unwrap_or_default();
        PlanError(format!("`{flag}` names `{key}`, which is not a task of job `{}`{help}", job.key))
    })
}

/// For each task, whether it runs. `+key` adds what the task waits for, and `key+` what waits for it.
pub(super) fn selected(job: &Job, only: &[String]) -> Result<Vec<bool>, PlanError> {
    let mut selected = vec![only.is_empty(); job.tasks.len()];
    for choice in only {
        let task = find(job, choice.trim_matches('+'), "--only")?.position;
        let upstream = job.graph.upstream(task).filter(|_| choice.starts_with('+'));
        let downstream = job.graph.downstream(task).filter(|_| choice.ends_with('+'));
        upstream.chain(downstream).chain([task]).for_each(|position| selected[position] = true);
    }
    Ok(selected)
}

/// A task's edges among the selected tasks. In place of a parent that is left out stand the selected tasks above that
/// parent, so that the order holds.
pub(super) fn edges(job: &Job, task: &Task, selected: &[bool]) -> Vec<Edge> {
    let mut edges = indexmap::IndexSet::new();
    let mut left_out = Vec::new();
    for (dependency, parent) in
        task.depends_on.iter().filter_map(|it| Some((it, job.task(it.key)?)))
    {
        if selected[parent.position] {
            edges.insert((parent.key, dependency.outcome.and_then(|it| it.as_str())));
        } else {
            left_out.push(parent.position);
        }
    }
    let mut seen = foldhash::HashSet::default();
    while let Some(position) = left_out.pop() {
        for parent in job.graph.parents(position).filter(|parent| seen.insert(*parent)) {
            if selected[parent] {
                edges.insert((job.tasks[parent].key, None));
            } else {
                left_out.push(parent);
            }
        }
    }
    // Where one branch of a condition is all that leads here, the task stays on that branch.
    if let (1, Some(&(only, None))) = (edges.len(), edges.first())
        && !task.depends_on.iter().any(|it| it.key == only)
        && let Some(outcome) = branch(job, task, only, selected)
    {
        edges = [(only, Some(outcome))].into();
    }
    edges
        .into_iter()
        .map(|(key, outcome)| Edge { task_key: key.into(), outcome: outcome.map(String::from) })
        .collect()
}

/// The one outcome of `condition` that every way up from the task, through tasks that are left out, ends in.
fn branch<'a>(
    job: &Job<'a>,
    task: &Task<'a>,
    condition: &str,
    selected: &[bool],
) -> Option<&'a str> {
    let (mut waiting, mut seen, mut outcomes) =
        (vec![task], foldhash::HashSet::default(), indexmap::IndexSet::new());
    while let Some(task) = waiting.pop() {
        outcomes.extend(task.depends_on.is_empty().then_some(None));
        for dependency in &task.depends_on {
            if dependency.key == condition {
                outcomes.insert(dependency.outcome.and_then(|it| it.as_str()));
            } else {
                waiting.extend(
                    job.task(dependency.key)
                        .filter(|it| !selected[it.position] && seen.insert(it.position)),
                );
            }
        }
    }
    outcomes.pop().filter(|_| outcomes.is_empty())?
}
