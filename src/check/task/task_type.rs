use crate::check::Check;
use crate::model::{Job, Task};
use crate::syntax::{nearest, rule};

rule! {
    /// A task does not say what to run.
    ///
    /// It needs one `*_task` key, such as `notebook_task`. In a target, this usually means that `task_key` is mistyped,
    /// so that the override makes a new task instead of changing one.
    NO_TASK_TYPE: Error = "no-task-type"
}

rule! {
    /// A task has more than one `*_task` key.
    ///
    /// Often the `-` before the next `task_key` is missing. A target cannot change a task's type, since it cannot
    /// remove a key.
    SEVERAL_TASK_TYPES: Error = "several-task-types"
}

pub(super) fn check(check: &Check, job: &Job, task: &Task) {
    let mut types = task
        .node
        .entries()
        .iter()
        .filter(|entry| entry.key.ends_with("_task") && !entry.value.is_invalid());
    if let (Some(first), Some(second)) = (types.next(), types.next()) {
        let problem = SEVERAL_TASK_TYPES.at(
            second,
            format!("task `{}` is both a `{}` and a `{}`", task.key, first.key, second.key),
        );
        check.add(
            problem
                .related(first.key_span, "its first type")
                .help("keep one, or split it into two tasks"),
        );
    } else if task.body.is_none() && !task.key.is_empty() {
        let typed = job.tasks.iter().filter(|it| it.body.is_some()).map(|it| it.key);
        let help = nearest(task.key, typed)
            .map(|key| format!("to override `{key}`, spell its key the same"));
        let problem =
            NO_TASK_TYPE.at(task.place(), format!("task `{}` does not say what to run", task.key));
        check.add(problem.help("add a task type, such as `notebook_task`").maybe_help(help));
    }
}
