//! The one call that front ends make: files and options in, checked targets and diagnostics out.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::check::{self, CodeCache, levels};
use crate::config::files::Files;
use crate::config::history::Change;
use crate::config::settings::{self, Settings};
use crate::config::{self, Context, Options, Resolved};
use crate::syntax::{Diagnostic, Sources};

pub struct Compilation {
    pub root: PathBuf,
    pub root_file: PathBuf,
    pub sources: Sources,
    pub settings: Settings,
    pub targets: Vec<Resolved>,
    /// In order of file and place. A fault that several targets share is here once.
    pub diagnostics: Vec<Diagnostic>,
    /// What shaped the value that `Options::watch` names.
    pub history: Vec<Change>,
    pub unknown_types: Vec<config::unknown_key::UnknownType>,
}

/// One target of a bundle that has no error. Only this can be planned.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    compilation: &'a Compilation,
    resolved: &'a Resolved,
}

pub fn compile(files: &dyn Files, root_file: &Path, options: &Options) -> Compilation {
    let root = root_file.parent().unwrap_or(root_file);
    let sources = Sources::default();
    let context = Context::new(files, options, root, &sources);
    let loaded = config::load::load(&context, root_file);
    loaded.iter().for_each(|loaded| check::check_variables(&context, loaded));
    let names =
        loaded.as_ref().map(|loaded| config::target::select(&context, loaded)).unwrap_or_default();
    let settings = settings::load(&context);
    levels::check_names(&context, &settings);

    let mut found = IndexMap::new();
    let mut collect = |targets: &[String]| {
        for diagnostic in context.report.take() {
            let place = sources
                .get(diagnostic.primary.span.file)
                .map(|file| (file.path.as_path(), diagnostic.primary.span.start));
            let known: &mut Diagnostic = found
                .entry((place, diagnostic.rule.code, diagnostic.message.clone()))
                .or_insert(diagnostic);
            let added: Vec<String> =
                targets.iter().filter(|target| !known.targets.contains(target)).cloned().collect();
            known.targets.extend(added);
        }
    };
    collect(&names);
    let (code, mut targets) = (CodeCache::default(), Vec::new());
    for (loaded, name) in
        loaded.iter().flat_map(|loaded| names.iter().map(move |name| (loaded, name)))
    {
        let resolved = config::resolve(&context, loaded, name);
        check::check(&context, &resolved, &code);
        collect(std::slice::from_ref(name));
        targets.push(resolved);
    }

    found.sort_unstable_keys();
    let mut diagnostics = found.into_values().collect();
    levels::apply(&mut diagnostics, &settings, &sources);
    let unknown_types = std::mem::take(&mut *crate::lock(&context.unknown_types));
    let history = context.history.into_changes();
    Compilation {
        unknown_types,
        root: root.into(),
        root_file: root_file.into(),
        sources,
        settings,
        targets,
        diagnostics,
        history,
    }
}

/// The targets that `compile` would resolve, with none of that work.
pub fn chosen_targets(files: &dyn Files, root_file: &Path, options: &Options) -> Vec<String> {
    let sources = Sources::default();
    let context = Context::new(files, options, root_file.parent().unwrap_or(root_file), &sources);
    config::load::load(&context, root_file)
        .map(|loaded| config::target::select(&context, &loaded))
        .unwrap_or_default()
}

/// Only the `bundle.toml` of a folder, which need not hold a bundle.
pub fn compile_settings(files: &dyn Files, root: &Path) -> Compilation {
    let (sources, options) = (Sources::default(), Options::default());
    let context = Context::new(files, &options, root, &sources);
    let (settings, diagnostics) = (settings::load(&context), context.report.take());
    Compilation {
        root: root.into(),
        root_file: root.join("bundle.toml"),
        sources,
        settings,
        targets: Vec::new(),
        diagnostics,
        history: Vec::new(),
        unknown_types: Vec::new(),
    }
}

impl Compilation {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// `None` if there is an error, or if no single target was chosen.
    pub fn checked(&self) -> Option<Checked<'_>> {
        let [resolved] = &self.targets[..] else { return None };
        (!self.has_errors()).then_some(Checked { compilation: self, resolved })
    }
}

impl<'a> Checked<'a> {
    pub fn compilation(self) -> &'a Compilation {
        self.compilation
    }

    pub fn resolved(self) -> &'a Resolved {
        self.resolved
    }
}
