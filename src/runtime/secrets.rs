//! Secrets, which come from `BUNDLE_SECRET_<SCOPE>_<KEY>` and must not reach a log or the database.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

const PREFIX: &str = "BUNDLE_SECRET_";

/// Each name, without the prefix, and its value. Longer values come first, since one may hold another.
pub struct Secrets(Vec<(String, String)>);

fn variable_name(text: &str) -> String {
    text.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn placeholder(name: &str) -> String {
    format!("[REDACTED:{name}]")
}

impl Secrets {
    pub fn from_environment(environment: &BTreeMap<String, String>) -> Secrets {
        let named = environment
            .iter()
            .filter_map(|(name, value)| Some((variable_name(name.strip_prefix(PREFIX)?), value.clone())));
        let mut secrets: Vec<(String, String)> = named.collect();
        secrets.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Secrets(secrets)
    }

    pub fn get(&self, scope: &str, key: &str) -> Result<&str> {
        let name = variable_name(&format!("{scope}_{key}"));
        let found = self.0.iter().find(|(it, _)| *it == name).map(|(_, value)| value.as_str());
        found.with_context(|| format!("the secret `{scope}/{key}` has no local value; set {PREFIX}{name}"))
    }

    /// The keys of a scope, in lower case.
    pub fn keys(&self, scope: &str) -> Vec<String> {
        let start = variable_name(&format!("{scope}_"));
        self.0.iter().filter_map(|(name, _)| name.strip_prefix(&start)).map(str::to_lowercase).collect()
    }

    pub fn values(&self) -> Vec<String> {
        self.0.iter().map(|(_, value)| value.clone()).filter(|value| !value.is_empty()).collect()
    }

    /// Replaces each `{{secrets/SCOPE/KEY}}`.
    pub fn expand(&self, text: &str) -> Result<String> {
        let mut pieces = text.split("{{secrets/");
        let first = pieces.next().unwrap_or_default().to_string();
        pieces.try_fold(first, |expanded, piece| {
            let parts = piece.split_once("}}").and_then(|(name, rest)| Some((name.split_once('/')?, rest)));
            let ((scope, key), rest) = parts.context("a secret is written `{{secrets/SCOPE/KEY}}`")?;
            Ok(expanded + self.get(scope, key)? + rest)
        })
    }

    /// Masks secrets in a way that `unseal` can undo, so that a repair gets back the task values that held one.
    pub fn seal(&self, text: &mut String) {
        let found =
            |at: usize| self.0.iter().find(|(_, value)| !value.is_empty() && text[at..].starts_with(value.as_str()));
        if !self.0.iter().any(|(_, value)| !value.is_empty() && text.contains(value.as_str())) {
            return;
        }
        let (mut sealed, mut done) = (String::new(), 0);
        for (at, _) in text.char_indices() {
            if let Some((name, value)) = found(at).filter(|_| at >= done) {
                sealed.extend([&text[done..at], &placeholder(name)]);
                done = at + value.len();
            }
        }
        *text = sealed + &text[done..];
    }

    pub fn unseal(&self, text: &mut String) {
        if text.contains("[REDACTED:") {
            *text =
                self.0.iter().fold(std::mem::take(text), |text, (name, value)| text.replace(&placeholder(name), value));
        }
    }
}
