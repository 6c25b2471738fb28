//! Decides from one listing after another when watched files or tables have changed, and have settled.

use super::rule::{Subject, Watch};
use crate::store::Millis;
use crate::tasks::Listing;

/// What has been seen since the last firing. It is not stored, since the next listing shows it again.
#[derive(Default)]
pub struct Pending {
    pub changes: Listing,
    changed_at: Millis,
}

impl Pending {
    /// Returns whether to fire. It takes two listings that agree, so a file that is still growing does not count yet.
    pub fn observe(
        &mut self,
        watch: &Watch,
        seen: &Listing,
        listing: &Listing,
        last_firing: Option<Millis>,
        now: Millis,
    ) -> bool {
        let (is_tables, fewest) = match &watch.subject {
            Subject::Files(_) => (false, 1),
            Subject::Tables { names, needs_all } => (true, if *needs_all { names.len() } else { 1 }),
        };
        let is_news = |(name, stamp): &(&String, &(i64, Millis))| {
            seen.get(*name).is_none_or(|known| is_tables && known != *stamp)
        };
        let changes: Listing = listing.iter().filter(is_news).map(|(name, stamp)| (name.clone(), *stamp)).collect();
        let is_settled = changes == self.changes;
        if !is_settled {
            *self = Pending { changes, changed_at: now };
        }
        is_settled
            && self.changes.len() >= fewest
            && now >= self.changed_at + watch.quiet_time
            && last_firing.is_none_or(|last| now >= last + watch.cool_down)
    }
}
