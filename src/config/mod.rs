//! From files to one resolved configuration for each target. Each pass is a file; `PASSES` gives their order.
//! Nothing here reads a clock, a socket or the environment by itself.

pub mod artifacts;
mod clusters;
mod context;
pub mod defaults;
pub mod files;
pub mod fit;
pub mod fold;
mod git;
pub mod glob;
pub mod history;
mod implicit;
pub mod inline;
pub mod legacy;
pub mod load;
pub mod lower;
pub mod merge;
pub mod paths;
pub mod permissions;
pub mod presets;
pub mod project;
pub mod root;
pub mod settings;
pub mod substitute;
mod sync;
pub mod target;
pub mod unknown_key;
pub mod variables;
pub mod workspace;

use std::path::{Path, PathBuf};

use context::Scope;
pub use context::{Context, Options, PARALLEL_FROM};
pub use load::Loaded;
pub use paths::LocalPath;

use crate::syntax::{Node, Span, Text};

type Pass = fn(&Scope, &mut Node);

/// Each pass, with the words that `bundle explain` uses for a change that it makes.
const PASSES: [(&str, Pass); 19] = [
    ("target", target::apply),
    ("sync root", sync::apply),
    ("git", git::apply),
    ("default", workspace::apply),
    ("variable", variables::apply),
    ("substitution", substitute::outside_resources),
    ("mode", presets::from_mode),
    ("substitution", substitute::inside_resources),
    ("merged by key", fold::apply),
    ("implicit reference", implicit::apply),
    ("run_as", permissions::apply_run_as),
    ("cluster rules", clusters::apply),
    ("preset", presets::apply),
    ("default", defaults::apply),
    ("permissions", permissions::apply),
    ("artifact", artifacts::apply),
    ("lowered", lower::apply),
    ("file content", inline::apply),
    ("path translation", paths::apply),
];

/// One target's configuration, as `validate -o json` prints it.
#[derive(Debug)]
pub struct Resolved {
    pub target: String,
    pub tree: Node,
    /// The folder that is uploaded to `workspace.file_path`.
    pub sync_root: PathBuf,
    /// Every local file or folder that a resource names, by the resolved text that names it.
    pub local_paths: foldhash::HashMap<Text, Vec<LocalPath>>,
    /// The maps that lost a key to a variable's `default: ""`, which whoever deploys is meant to override.
    pub emptied: foldhash::HashSet<Span>,
    pub repository: Option<git::Repository>,
    /// Whether the target itself sets `workspace.root_path`.
    pub has_own_root_path: bool,
    /// Whether some configuration could not be read, so that a name which seems undefined may not be.
    pub is_incomplete: bool,
}

impl Resolved {
    /// What a path in the resolved configuration names on disk.
    pub fn local_path(&self, path: &Node) -> Option<&Path> {
        self.local_paths.get(path.as_str()?)?.first().map(|local| local.path.as_path())
    }
}

pub fn resolve(context: &Context, loaded: &Loaded, target: &str) -> Resolved {
    let scope = Scope::new(context, loaded, target);
    let mut tree = loaded.tree.clone();
    context.history.note(&format!("target {target}"), loaded.target(target));
    for (name, pass) in PASSES {
        pass(&scope, &mut tree);
        context.history.note_change(name, &tree);
    }
    scope.finish(tree)
}
