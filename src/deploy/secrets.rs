//! A plan shows old values too, and those may hold secrets that the configuration no longer has.

use serde_json::Value as Json;

use super::{Plan, sha256};
use crate::language::sensitive::{Masker, Secret};

pub(super) fn strings(value: &Json) -> Vec<&String> {
    match value {
        Json::String(text) => vec![text],
        Json::Array(items) => items.iter().flat_map(strings).collect(),
        Json::Object(members) => members.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

impl Plan {
    /// Notes in the state which texts to mask once they are old. `passed` is masked only in a published plan.
    pub fn remember_secrets(&mut self, secrets: &Masker, passed: &Masker) {
        if self.state.masked.is_empty() && passed.is_empty() {
            return;
        }
        let deployed = self
            .state
            .entries
            .values()
            .map(|it| &it.settings)
            .chain(self.steps.values().map(|it| &it.settings));
        let noted =
            deployed.flat_map(strings).collect::<foldhash::HashSet<_>>().into_iter().filter_map(
                |text| {
                    let hash = sha256(text.as_bytes());
                    let is_secret = self
                        .state
                        .masked
                        .get(&hash)
                        .copied()
                        .max(passed.finds(text).then(|| secrets.finds(text)))?;
                    Some((hash, is_secret))
                },
            );
        self.state.masked = noted.collect();
    }

    /// Adds what the state has noted. Another tool notes nothing, so what a secret replaces is taken for one too.
    pub fn with_earlier_secrets(&self, secrets: &Masker, is_published: bool) -> Masker {
        let mut earlier = Vec::new();
        for (_, change) in self.changed().flat_map(|(_, step)| &step.changes) {
            let new = strings(&change.new);
            let is_now_secret =
                new.iter().any(|text| secrets.finds(text) || text.contains("{{secrets/"));
            let is_noted = |text: &str| {
                self.state
                    .masked
                    .get(&sha256(text.as_bytes()))
                    .is_some_and(|is_secret| *is_secret || is_published)
            };
            let old = [&change.old, &change.remote].into_iter().flat_map(strings);
            earlier.extend(
                old.filter(|text| is_noted(text) || (is_now_secret && !new.contains(text)))
                    .cloned()
                    .map(Secret::unnamed),
            );
        }
        secrets.with(&earlier)
    }
}
