//! Who is told of what, for a job or a task.

use serde::{Deserialize, Serialize};

use super::stand_ins::Reader;
use crate::syntax::Node;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notifications {
    pub recipients: Vec<Recipient>,
    pub no_alert_for_skipped_runs: bool,
    pub no_alert_for_canceled_runs: bool,
    pub alert_on_last_attempt: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    /// Such as `on_failure`.
    pub event: String,
    /// `email` or `webhook`.
    pub channel: String,
    pub address: String,
}

/// A recipient whose variable has no value is left out, since a run does not need it.
pub(super) fn of(read: Reader, owner: &Node) -> Option<Box<Notifications>> {
    let mut recipients = Vec::new();
    for channel in ["email", "webhook"] {
        for event in owner.entries_at(&format!("{channel}_notifications")) {
            let addresses = event
                .value
                .items()
                .iter()
                .filter_map(|it| read.text(it.get("id").unwrap_or(it)).ok());
            recipients.extend(addresses.map(|address| Recipient {
                event: event.key.to_string(),
                channel: channel.into(),
                address,
            }));
        }
    }
    let is_set = |name: &str| {
        ["notification_settings", "email_notifications"]
            .iter()
            .any(|block| owner.is_true_at(&format!("{block}.{name}")))
    };
    (!recipients.is_empty()).then(|| {
        Box::new(Notifications {
            recipients,
            no_alert_for_skipped_runs: is_set("no_alert_for_skipped_runs"),
            no_alert_for_canceled_runs: is_set("no_alert_for_canceled_runs"),
            alert_on_last_attempt: is_set("alert_on_last_attempt"),
        })
    })
}
