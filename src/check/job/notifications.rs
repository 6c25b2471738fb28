use crate::check::Check;
use crate::model::Job;
use crate::syntax::{Node, rule};

rule! {
    /// A notification is refused or can never be sent.
    ///
    /// A webhook's `id` is that of a notification destination, not a URL, and an event takes at most three. A duration
    /// warning needs a `health` rule on `RUN_DURATION_SECONDS`.
    BAD_NOTIFICATION: Error = "bad-notification"
}

pub(super) fn check(check: &Check, job: &Job) {
    for owner in job.all_tasks().map(|task| task.node).chain([job.node]) {
        for event in owner.entries_at("webhook_notifications") {
            if let Some(extra) = event.value.items().get(3) {
                check.add(
                    BAD_NOTIFICATION
                        .at(extra, format!("`{}` takes at most 3 destinations", event.key)),
                );
            }
            for id in event
                .value
                .items()
                .iter()
                .filter_map(|it| it.get("id"))
                .filter(|id| id.known_str().is_some_and(|id| id.contains("://")))
            {
                check.add(
                    BAD_NOTIFICATION
                        .at(id, "this must be the id of a notification destination, not a URL"),
                );
            }
        }
        for channel in
            ["email_notifications", "webhook_notifications"].iter().filter_map(|key| owner.get(key))
        {
            let warning = channel
                .entry("on_duration_warning_threshold_exceeded")
                .filter(|it| !it.value.items().is_empty());
            if let Some(warning) = warning.filter(|_| !may_have_duration_rule(owner)) {
                let problem = BAD_NOTIFICATION
                    .at(warning, "this is never sent: no `health` rule sets a duration")
                    .error_if(false);
                check.add(problem.help("add a rule on `RUN_DURATION_SECONDS`"));
            }
        }
    }
}

fn may_have_duration_rule(owner: &Node) -> bool {
    let mut found = false;
    owner.each("health.**", &mut |it| {
        found |= it.is_opaque() || it.as_str() == Some("RUN_DURATION_SECONDS")
    });
    found
}
