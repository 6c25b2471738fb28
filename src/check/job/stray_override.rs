use crate::check::Check;
use crate::model::Job;
use crate::syntax::{near_miss, nearest, rule};

rule! {
    /// A job has no tasks, and its key is nearly that of another job.
    ///
    /// It is most likely a target's override with a mistyped key, which makes a new, empty job and changes nothing in
    /// the one that was meant.
    STRAY_OVERRIDE: Error = "stray-override"
}

pub(super) fn check(check: &Check, job: &Job) {
    let others = || check.jobs.iter().filter(|it| it.node.has("tasks")).map(|it| it.key);
    if !job.node.has("tasks")
        && let Some(meant) = nearest(job.key, others())
    {
        let problem = STRAY_OVERRIDE
            .at(job.entry, format!("job `{}` has no tasks, and overrides no job", job.key));
        check.add(
            problem
                .help(format!("did you mean `{meant}`?"))
                .error_if(near_miss(job.key, others()).is_some() || job.key.len() <= 3),
        );
    }
}
