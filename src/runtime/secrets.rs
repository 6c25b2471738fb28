//! Secrets, which come from `BUNDLE_SECRET_<SCOPE>_<KEY>` and must not reach a log or the database.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const PREFIX: &str = "BUNDLE_SECRET_";

/// Each name, without the prefix, and its value. Longer values come first, since one may hold another.
#[derive(Clone)]
pub struct Secrets(Vec<(String, String)>);

fn variable_name(text: &str) -> String {
    text.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn placeholder(name: &str) -> String {
    format!("[REDACTED:{name}]")
}

/// The value, and the forms that it takes in JSON, a Python `repr`, a URL and base 64, each under a name of its own.
fn spellings(name: &str, value: &str) -> Vec<(String, String)> {
    const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');
    let json = serde_json::Value::from(value).to_string();
    let json = &json[1..json.len() - 1];
    let ascii = |c: char| {
        if c.is_ascii() {
            c.into()
        } else {
            c.encode_utf16(&mut [0; 2])
                .iter()
                .map(|unit| format!("\\u{unit:04x}"))
                .collect::<String>()
        }
    };
    let (repr, url) = (json.replace("\\\"", "\""), utf8_percent_encode(value, IN_URL).to_string());
    let forms = [
        ("", value.into()),
        (":json", json.into()),
        (":ascii", json.chars().map(ascii).collect()),
        (":quoted", repr.replace('\'', "\\'")),
        (":repr", repr),
        (":path", url.replace("%2F", "/")),
        (":form", url.replace("%20", "+")),
        (":url", url),
        (":base64", BASE64_STANDARD.encode(value)),
    ];
    let mut seen = foldhash::HashSet::default();
    forms
        .into_iter()
        .filter(|(_, text)| seen.insert(text.clone()))
        .map(|(form, text)| (format!("{name}{form}"), text))
        .collect()
}

impl Secrets {
    pub fn from_environment(environment: &BTreeMap<String, String>) -> Secrets {
        let named = environment.iter().filter_map(|(name, value)| {
            Some((variable_name(name.strip_prefix(PREFIX)?), value.clone()))
        });
        let mut secrets: Vec<(String, String)> =
            named.flat_map(|(name, value)| spellings(&name, &value)).collect();
        secrets.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Secrets(secrets)
    }

    pub fn get(&self, scope: &str, key: &str) -> Result<&str> {
        let name = variable_name(&format!("{scope}_{key}"));
        let found = self.0.iter().find(|(it, _)| *it == name).map(|(_, value)| value.as_str());
        found.with_context(|| {
            format!("the secret `{scope}/{key}` has no local value; set {PREFIX}{name}")
        })
    }

    /// The keys of a scope, in lower case.
    pub fn keys(&self, scope: &str) -> Vec<String> {
        let start = variable_name(&format!("{scope}_"));
        self.0
            .iter()
            .filter_map(|(name, _)| name.strip_prefix(&start).filter(|key| !key.contains(':')))
            .map(str::to_lowercase)
            .collect()
    }

    pub fn values(&self) -> Vec<String> {
        self.0.iter().map(|(_, value)| value.clone()).filter(|value| !value.is_empty()).collect()
    }

    /// Replaces each `{{secrets/SCOPE/KEY}}`.
    pub fn expand(&self, text: &str) -> Result<String> {
        let mut pieces = text.split("{{secrets/");
        let first = pieces.next().unwrap_or_default().to_string();
        pieces.try_fold(first, |expanded, piece| {
            let parts =
                piece.split_once("}}").and_then(|(name, rest)| Some((name.split_once('/')?, rest)));
            let ((scope, key), rest) =
                parts.context("a secret is written `{{secrets/SCOPE/KEY}}`")?;
            Ok(expanded + self.get(scope, key)? + rest)
        })
    }

    /// Masks secrets in a way that `unseal` can undo, so that a repair gets back the task values that held one.
    pub fn seal(&self, text: &mut String) {
        let found = |at: usize| {
            self.0
                .iter()
                .find(|(_, value)| !value.is_empty() && text[at..].starts_with(value.as_str()))
        };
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
            *text = self.0.iter().fold(std::mem::take(text), |text, (name, value)| {
                text.replace(&placeholder(name), value)
            });
        }
    }
}
