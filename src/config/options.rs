//! What the command line and the environment tell the compiler.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::code_runner::CodeRunner;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Option<String>,
    pub all_targets: bool,
    /// Whether the `*.test.yml` files are read and checked too.
    pub reads_tests: bool,
    /// For a command that needs only the resolved settings. The rules read all the code, which takes longest.
    pub skips_rules: bool,
    /// Whether what only Databricks refuses is an error, and not a warning.
    pub is_for_a_workspace: bool,
    /// With none, no schedule counts as past.
    pub now: Option<jiff::Timestamp>,
    /// The `--var` flags.
    pub variables: Vec<(String, String)>,
    pub environment: BTreeMap<String, String>,
    /// The `--cluster-id` flag.
    pub cluster_id: Option<String>,
    /// Whether this is one job of a workspace, where other jobs may be named by it or start it.
    pub has_other_jobs: bool,
    /// A configuration path whose history to record.
    pub watch: Option<String>,
    /// With none, `python:` is not run.
    pub code_runner: Option<Arc<dyn CodeRunner>>,
}

impl Options {
    /// The value that `--var` or the environment gives a variable.
    pub fn variable(&self, name: &str) -> Option<&String> {
        match self.variables.iter().find(|(flagged, _)| flagged == name) {
            Some((_, value)) => Some(value),
            None => self.environment.get(&format!("BUNDLE_VAR_{name}")),
        }
    }
}
