//! `bundle.toml`: what the bundle format has no place for.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::Context;
use crate::syntax::{FileId, Span, rule};

rule! {
    /// `bundle.toml` is not valid, or names a setting or a rule that does not exist.
    BAD_SETTINGS: Error = "bad-settings"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Warning,
    Error,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub rules: BTreeMap<Spanned<String>, Level>,
    pub run: RunSettings,
    /// Database URLs for SQL sensors, by name.
    pub connections: BTreeMap<String, String>,
    /// The key of the local job or pipeline that stands in for an outside id.
    pub ids: BTreeMap<String, String>,
    #[serde(skip)]
    pub file: Option<FileId>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    /// Environment variables that tasks get besides the allow list. A name may end in `*`.
    pub pass_env: Vec<String>,
    /// The interpreter for Python tasks.
    pub python: Option<String>,
    /// Days to keep a finished run.
    pub keep_days: Option<u32>,
}

pub fn load(context: &Context) -> Settings {
    let Some((id, file)) = context.source(&context.root.join("bundle.toml")) else { return Settings::default() };
    match toml::from_str(&file.text) {
        Ok(settings) => Settings { file: Some(id), ..settings },
        Err(error) => {
            context.add(BAD_SETTINGS.at(Span::new(id, error.span().unwrap_or(0..0)), error.message()));
            Settings::default()
        }
    }
}
