//! Decides from one listing after another when watched files or tables have changed, and have settled.

use super::rule::{Subject, Watch};
use crate::store::Millis;
use crate::tasks::Listing;

/// A burst of changes makes one run, but a steady stream must not hold that run back for ever.
const LONGEST_BURST: Millis = 10_000;

/// What has been seen since the last firing. It is not stored, since the next listing shows it again.
#[derive(Default)]
pub struct Pending {
    changes: Listing,
    changed_at: Millis,
    first_changed_at: Millis,
}

impl Pending {
    /// Returns the changes to fire for. It takes two listings that agree, so a file that is still growing does not count yet.
    pub fn observe(
        &mut self,
        watch: &Watch,
        seen: &Listing,
        listing: &Listing,
        last_firing: Option<Millis>,
        now: Millis,
    ) -> Option<Listing> {
        let (is_tables, fewest) = match &watch.subject {
            Subject::Files(_) => (false, 1),
            Subject::Tables { names, needs_all } => {
                (true, if *needs_all { names.len() } else { 1 })
            }
        };
        let is_news = |(name, stamp): &(&String, &(i64, Millis))| {
            seen.get(*name).is_none_or(|known| is_tables && known != *stamp)
        };
        let changes: Listing =
            listing.iter().filter(is_news).map(|(name, stamp)| (name.clone(), *stamp)).collect();
        let is_settled = changes == self.changes;
        if self.changes.is_empty() {
            self.first_changed_at = now;
        }
        let is_steady = |(name, stamp): &(&String, &(i64, Millis))| {
            is_tables || self.changes.get(*name) == Some(stamp)
        };
        let ready: Listing =
            changes.iter().filter(is_steady).map(|(name, stamp)| (name.clone(), *stamp)).collect();
        if !is_settled {
            (self.changes, self.changed_at) = (changes, now);
        }
        let is_overdue = watch.quiet_time == 0 && now >= self.first_changed_at + LONGEST_BURST;
        let is_due = (is_overdue || (is_settled && now >= self.changed_at + watch.quiet_time))
            && ready.len() >= fewest
            && last_firing.is_none_or(|last| now >= last + watch.cool_down);
        is_due.then(|| *self = Pending::default()).map(|()| ready)
    }
}
