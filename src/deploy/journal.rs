//! Each change, noted on this machine as soon as it is made, until the state that holds it has been pushed.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Deployment;
use super::state::{Entry, State};

#[derive(Serialize, Deserialize)]
struct Line {
    /// The state that the change was made on. Once anyone has pushed a later one, the line no longer counts.
    base: (String, u64),
    node: String,
    /// `None` once the node is deleted.
    entry: Option<Entry>,
}

impl Deployment<'_> {
    fn journal(&self) -> PathBuf {
        self.local_folder.join("journal-1.jsonl")
    }

    pub(super) fn note_change(
        &self,
        state: &mut State,
        node: &str,
        entry: Option<Entry>,
    ) -> Result<()> {
        let line = Line { base: (state.lineage.clone(), state.serial), node: node.into(), entry };
        let text = format!("\n{}", serde_json::to_string(&line)?);
        line.apply(state);
        crate::store::make_private_folder(&self.local_folder)?;
        let written = std::fs::File::options()
            .create(true)
            .append(true)
            .open(self.journal())
            .and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write to `{}`", self.journal().display()))
    }

    /// A line that was cut short is passed over. The live state shows what it would have said.
    pub(super) fn replay_journal(&self, state: &mut State) {
        let (bytes, base) = (
            std::fs::read(self.journal()).unwrap_or_default(),
            (state.lineage.clone(), state.serial),
        );
        let lines = bytes
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        for line in lines.filter(|line| line.base == base) {
            state.is_ahead = true;
            line.apply(state);
        }
    }

    pub(super) fn clear_journal(&self) -> Result<()> {
        Ok(if self.journal().exists() { std::fs::remove_file(self.journal()) } else { Ok(()) }?)
    }
}

impl Line {
    fn apply(self, state: &mut State) {
        match self.entry {
            Some(entry) => state.entries.insert(self.node, entry),
            None => state.entries.remove(&self.node),
        };
    }
}
