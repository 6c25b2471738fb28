//! Everyone who deploys can read the state, so there a text that holds a secret is replaced by its hash.

use serde_json::Value as Json;

use super::secrets::strings;
use super::{Deployment, sha256};
use crate::language::sensitive::edit_strings;

const START: &str = "[REDACTED sha256:";

impl Deployment<'_> {
    fn stand_in(&self, text: &str) -> String {
        let salt = self.path("state_path").unwrap_or_default();
        format!("{START}{}]", sha256(format!("{salt}\n{text}").as_bytes()))
    }

    pub(super) fn for_the_state(&self, settings: &Json) -> Json {
        let mut hidden = settings.clone();
        edit_strings(&mut hidden, &|text| {
            if self.masker.finds(text) {
                *text = self.stand_in(text);
            }
        });
        hidden
    }

    /// The settings as they were last sent, as far as the configuration or the workspace still has each text.
    pub(super) fn as_sent(&self, recorded: &Json, sources: [&Json; 2]) -> Json {
        let mut sent = recorded.clone();
        if strings(recorded).iter().any(|text| text.starts_with(START)) {
            let texts = sources.into_iter().flat_map(strings);
            let known: foldhash::HashMap<_, _> = texts.map(|it| (self.stand_in(it), it)).collect();
            edit_strings(&mut sent, &|text| {
                if let Some(original) = known.get(text) {
                    text.clone_from(original);
                }
            });
        }
        sent
    }
}
