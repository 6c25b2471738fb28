use crate::check::Check;
use crate::model::RunIf;
use crate::model::{Job, Task};
use crate::syntax::rule;

rule! {
    /// A task can never run.
    ///
    /// It waits for a failure but depends on nothing, needs both outcomes of one condition, or needs the success of a
    /// disabled task.
    NEVER_RUNS: Warning = "never-runs"
}

pub(super) fn check(check: &Check, job: &Job, task: &Task) {
    let problem = |place, cause: String| {
        NEVER_RUNS.at(place, format!("task `{}` can never run: {cause}", task.key))
    };
    match task.run_if() {
        _ if task.is_inner || task.may_be_disabled() => {}
        Some(RunIf::AllFailed | RunIf::AtLeastOneFailed) if !task.node.has("depends_on") => {
            check.add(problem(
                task.node.get("run_if").unwrap_or(task.node),
                "it waits for a failure, but depends on nothing".into(),
            ));
        }
        Some(RunIf::AllSuccess) => {
            let with_outcome = |outcome: &'static str| {
                task.depends_on
                    .iter()
                    .filter(move |it| it.outcome.and_then(|it| it.as_str()) == Some(outcome))
            };
            if let Some(both) =
                with_outcome("false").find(|no| with_outcome("true").any(|yes| yes.key == no.key))
            {
                let cause = format!("it needs `{}` to be both true and false", both.key);
                check.add(
                    problem(both.key_node, cause)
                        .help("to run on either, set `run_if: AT_LEAST_ONE_SUCCESS`"),
                );
            }
            if let Some(disabled) = task
                .depends_on
                .iter()
                .find(|it| job.task(it.key).is_some_and(|it| it.node.is_true_at("disabled")))
            {
                let cause = format!("`{}` is disabled", disabled.key);
                check.add(
                    problem(disabled.key_node, cause)
                        .help("disable this one too, or set `run_if: ALL_DONE`"),
                );
            }
        }
        _ => {}
    }
}
