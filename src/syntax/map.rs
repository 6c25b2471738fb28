//! A mapping that keeps its order and the place of each key.

use super::{Entry, Map};

/// Most maps hold a few keys, where a scan beats a hash. Those of jobs and variables hold thousands.
const INDEX_FROM: usize = 24;

impl Map {
    pub fn with_capacity(capacity: usize) -> Map {
        Map { entries: Vec::with_capacity(capacity), key_bits: 0, index: None }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// For changing values. Keys must stay as they are.
    pub fn entries_mut(&mut self) -> &mut [Entry] {
        &mut self.entries
    }

    pub fn into_entries(self) -> Vec<Entry> {
        self.entries
    }

    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        if self.key_bits & key_bit(key) == 0 {
            return None;
        }
        self.search(key)
    }

    fn search(&self, key: &str) -> Option<usize> {
        match &self.index {
            Some(index) => index.get(key).copied(),
            None => self.entries.iter().position(|entry| entry.key.as_str() == key),
        }
    }

    #[inline]
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.position(key).map(|at| &self.entries[at])
    }

    pub fn entry_mut(&mut self, key: &str) -> Option<&mut Entry> {
        self.position(key).map(|at| &mut self.entries[at])
    }

    /// Adds the entry, or puts it in the place of the one with its key, which is returned.
    pub fn insert(&mut self, entry: Entry) -> Option<Entry> {
        if let Some(earlier) = self.entry_mut(&entry.key) {
            return Some(std::mem::replace(earlier, entry));
        }
        if let Some(index) = &mut self.index {
            index.insert(entry.key.clone(), self.entries.len());
        }
        self.key_bits |= key_bit(&entry.key);
        self.entries.push(entry);
        if self.index.is_none() {
            self.reindex();
        }
        None
    }

    pub fn remove(&mut self, key: &str) -> Option<Entry> {
        let entry = self.entries.remove(self.position(key)?);
        self.reindex();
        Some(entry)
    }

    pub fn retain(&mut self, keep: impl FnMut(&mut Entry) -> bool) {
        let before = self.entries.len();
        self.entries.retain_mut(keep);
        if self.entries.len() != before {
            self.reindex();
        }
    }

    fn reindex(&mut self) {
        if self.entries.len() < INDEX_FROM {
            self.index = None;
            return;
        }
        let positions = self.entries.iter().enumerate().map(|(at, entry)| (entry.key.clone(), at));
        self.index = Some(Box::new(positions.collect()));
    }
}

/// One of 64 bits, chosen by what is quickest to learn of a key.
#[inline]
fn key_bit(key: &str) -> u64 {
    let first = key.bytes().next().unwrap_or_default();
    1 << ((key.len() * 7 + usize::from(first)) % 64)
}
