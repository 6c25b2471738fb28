//! The one call that front ends make: files and options in, checked targets and diagnostics out.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::check::{self, CodeCache, levels, reach};
use crate::config::files::Files;
use crate::config::history::Change;
use crate::config::settings::{self, Settings};
use crate::config::test_files::{self, TestFile};
use crate::config::{self, Context, Loaded, Options, Resolved};
use crate::syntax::{Diagnostic, Sources};

pub struct Compilation {
    pub root: PathBuf,
    pub root_file: PathBuf,
    pub sources: Sources,
    pub settings: Settings,
    pub targets: Vec<Resolved>,
    /// None, unless the options ask for them.
    pub tests: Vec<TestFile>,
    /// In order of file and place. A fault that several targets share is here once.
    pub diagnostics: Vec<Diagnostic>,
    /// What shaped the value that `Options::watch` names.
    pub history: Vec<Change>,
    pub unknown_types: Vec<config::unknown_key::UnknownType>,
}

/// One target of a bundle that has no error, or none in what one job uses. Only this can be planned.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    compilation: &'a Compilation,
    resolved: &'a Resolved,
}

pub fn compile(files: &dyn Files, root_file: &Path, options: &Options) -> Compilation {
    let start = std::time::Instant::now();
    let compilation = compile_targets(files, root_file, options);
    let milliseconds = start.elapsed().as_millis();
    tracing::debug!(targets = compilation.targets.len(), milliseconds, "compiled the bundle");
    compilation
}

fn compile_targets(files: &dyn Files, root_file: &Path, options: &Options) -> Compilation {
    let root = root_of(root_file);
    let sources = Sources::default();
    let context = Context::new(files, options, root, &sources);
    let mut loaded = config::load::load(&context, root_file);
    let mut names = Vec::new();
    if let Some(loaded) = &loaded {
        check::check_variables(&context, loaded);
        names = config::target::select(&context, loaded);
    }
    let settings = settings::load(&context);
    levels::check_names(&context, &settings);

    let mut faults = Faults::new(&sources);
    faults.add(context.report.take(), &names);
    let mut targets = Vec::new();
    let mut tests = Vec::new();
    if let Some(loaded) = &mut loaded {
        targets = resolve_and_check(&context, loaded, &names, &mut faults);
        if options.reads_tests {
            tests = test_files::load_all(&context);
            check::check_tests(&context, loaded, &targets, &tests);
            faults.add(context.report.take(), &names);
        }
    }

    let mut diagnostics = faults.into_sorted();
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
        tests,
        diagnostics,
        history,
    }
}

fn resolve_and_check(
    context: &Context,
    loaded: &mut Loaded,
    names: &[String],
    faults: &mut Faults,
) -> Vec<Resolved> {
    let code = CodeCache::default();
    let mut targets = Vec::new();
    for name in names {
        let tree = loaded.tree.clone();
        if names.last() == Some(name) {
            // With one owner, they are changed in place and not copied.
            loaded.tree.remove("resources");
        }
        let resolved = config::resolve(context, loaded, name, tree);
        if !context.options.skips_rules {
            check::check(context, &resolved, &code);
        }
        faults.add(context.report.take(), std::slice::from_ref(name));
        targets.push(resolved);
    }
    targets
}

/// The targets that `compile` would resolve, with none of that work.
pub fn chosen_targets(files: &dyn Files, root_file: &Path, options: &Options) -> Vec<String> {
    let sources = Sources::default();
    let context = Context::new(files, options, root_of(root_file), &sources);
    match config::load::load(&context, root_file) {
        Some(loaded) => config::target::select(&context, &loaded),
        None => Vec::new(),
    }
}

fn root_of(root_file: &Path) -> &Path {
    root_file.parent().unwrap_or(root_file)
}

/// Only the `bundle.toml` of a folder, which need not hold a bundle.
pub fn compile_settings(files: &dyn Files, root: &Path) -> Compilation {
    let sources = Sources::default();
    let options = Options::default();
    let context = Context::new(files, &options, root, &sources);
    let settings = settings::load(&context);
    let diagnostics = context.report.take();
    Compilation {
        root: root.into(),
        root_file: root.join("bundle.toml"),
        sources,
        settings,
        targets: Vec::new(),
        tests: Vec::new(),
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
        if self.has_errors() {
            return None;
        }
        Some(Checked { compilation: self, resolved })
    }

    /// For a run of the job or pipeline `key`, which an error in a resource that it does not use cannot harm.
    pub fn checked_for(&self, key: &str) -> Option<Checked<'_>> {
        let [resolved] = &self.targets[..] else { return None };
        if !reach::errors_that_block(&resolved.tree, key, &self.diagnostics).is_empty() {
            return None;
        }
        Some(Checked { compilation: self, resolved })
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

/// The diagnostics of all targets, with a fault that several share kept once.
struct Faults<'a> {
    sources: &'a Sources,
    found: IndexMap<FaultKey<'a>, Diagnostic>,
}

/// What makes two diagnostics one fault. They sort by these fields, in this order.
#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
struct FaultKey<'a> {
    /// `None`, with a `start` of 0, for a fault that is in no file.
    file: Option<&'a Path>,
    start: u32,
    code: &'static str,
    message: String,
}

impl<'a> Faults<'a> {
    fn new(sources: &'a Sources) -> Faults<'a> {
        Faults { sources, found: IndexMap::new() }
    }

    /// Adds diagnostics that show in each of `targets`.
    fn add(&mut self, diagnostics: Vec<Diagnostic>, targets: &[String]) {
        for diagnostic in diagnostics {
            let key = self.key_of(&diagnostic);
            let known = self.found.entry(key).or_insert(diagnostic);
            for target in targets {
                if !known.targets.contains(target) {
                    known.targets.push(target.clone());
                }
            }
        }
    }

    fn key_of(&self, diagnostic: &Diagnostic) -> FaultKey<'a> {
        let span = diagnostic.primary.span;
        let file = self.sources.get(span.file).map(|file| file.path.as_path());
        FaultKey {
            file,
            start: if file.is_some() { span.start } else { 0 },
            code: diagnostic.rule.code,
            message: diagnostic.message.clone(),
        }
    }

    fn into_sorted(mut self) -> Vec<Diagnostic> {
        self.found.sort_unstable_keys();
        self.found.into_values().collect()
    }
}
