//! Publishes the compiler's diagnostics: for the edited file at once, and for the whole bundle when typing pauses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use lsp_server::{Message, Notification};
use serde_json::{Value as Json, json};

use super::document::range;
use super::workspace::Workspace;
use crate::compile::{Compilation, compile};
use crate::config::root;
use crate::lock;
use crate::syntax::{Diagnostic, Span};

const PAUSE: Duration = Duration::from_millis(250);

/// The files as they stood after the change of this number.
type Change = (u64, Workspace, PathBuf);

pub(super) struct Checker {
    changes: Sender<Change>,
    shown: Arc<Mutex<Shown>>,
}

struct Shown {
    send: Option<Box<dyn Fn(Message) + Send>>,
    latest_change: u64,
    /// For each file: its bundle's root file, and its diagnostics.
    files: BTreeMap<PathBuf, (PathBuf, Vec<Json>)>,
}

impl Checker {
    pub fn start(send: impl Fn(Message) + Send + 'static) -> Result<Checker> {
        let shown = Arc::new(Mutex::new(Shown {
            send: Some(Box::new(send)),
            latest_change: 0,
            files: BTreeMap::new(),
        }));
        let ((changes, edits), (to_whole, roots), [quick, whole]) =
            (channel(), channel(), [shown.clone(), shown.clone()]);
        std::thread::spawn(move || check_edited(&edits, &to_whole, &quick));
        // With threads of its own, a whole compilation keeps no quick one waiting.
        let pool = rayon::ThreadPoolBuilder::new().build()?;
        std::thread::spawn(move || check_whole(&roots, &pool, &whole));
        Ok(Checker { changes, shown })
    }

    pub fn check(&self, workspace: &Workspace, path: PathBuf) {
        let mut shown = lock(&self.shown);
        shown.latest_change += 1;
        self.changes.send((shown.latest_change, workspace.clone(), path)).ok();
    }

    pub fn stop(self) {
        lock(&self.shown).send = None;
    }
}

/// The next changes as one: the latest number and files, and every path. It waits until `pause` passes with none.
fn gather(
    changes: &Receiver<Change>,
    pause: Duration,
) -> Option<(u64, Workspace, BTreeSet<PathBuf>)> {
    let (mut number, mut workspace, path) = changes.recv().ok()?;
    let mut paths = BTreeSet::from([path]);
    while let Ok((later, files, path)) = changes.recv_timeout(pause) {
        (number, workspace) = (later, files);
        paths.insert(path);
    }
    Some((number, workspace, paths))
}

fn check_edited(edits: &Receiver<Change>, to_whole: &Sender<Change>, shown: &Mutex<Shown>) {
    while let Some((number, workspace, paths)) = gather(edits, Duration::ZERO) {
        for path in paths {
            let is_open = !workspace.version(&path).is_null();
            let bundle = is_open
                .then(|| workspace.bundle_holding(&path))
                .flatten()
                .filter(|it| it.document(&path).is_some());
            if let Some(bundle) = bundle {
                let (compilation, is_whole) = bundle.compile_for(&path);
                lock(shown).publish(&workspace, &compilation, is_whole, Some(&path));
                if is_whole {
                    // With no root file to add, this only wakes a whole check that the edit has outdated.
                    to_whole.send((number, workspace.clone(), PathBuf::new())).ok();
                    continue;
                }
            }
            let root_file = path.parent().and_then(|folder| root::enclosing(&workspace, folder));
            // With no root file left, the path may have been one.
            to_whole.send((number, workspace.clone(), root_file.unwrap_or(path))).ok();
        }
    }
}

fn check_whole(roots: &Receiver<Change>, pool: &rayon::ThreadPool, shown: &Mutex<Shown>) {
    let mut waiting = BTreeSet::new();
    while let Some((number, workspace, root_files)) = gather(roots, PAUSE) {
        // Only a bundle that the editor has had a file of is checked.
        waiting.extend(
            root_files
                .into_iter()
                .filter(|root_file| lock(shown).files.values().any(|(it, _)| it == root_file)),
        );
        waiting.retain(|root_file| {
            let compilation = pool.install(|| compile(&workspace, root_file, &workspace.options));
            let mut shown = lock(shown);
            let is_stale = shown.latest_change != number;
            if !is_stale {
                shown.publish(&workspace, &compilation, true, None);
            }
            is_stale
        });
    }
}

impl Shown {
    /// The edited file's are always sent, and any other's only if they differ.
    fn publish(
        &mut self,
        workspace: &Workspace,
        compilation: &Compilation,
        is_whole: bool,
        edited: Option<&Path>,
    ) {
        let known = self
            .files
            .iter()
            .filter(|(_, (root_file, _))| is_whole && *root_file == compilation.root_file)
            .map(|(path, _)| path.as_path());
        let mut fresh: BTreeMap<PathBuf, Vec<Json>> =
            known.chain(edited).map(|path| (path.into(), Vec::new())).collect();
        for diagnostic in
            compilation.diagnostics.iter().filter(|_| compilation.sources.iter().next().is_some())
        {
            let path = compilation
                .sources
                .get(diagnostic.primary.span.file)
                .map_or(&compilation.root_file, |it| &it.path);
            if is_whole || Some(path.as_path()) == edited {
                fresh.entry(path.clone()).or_default().push(described(
                    workspace,
                    compilation,
                    diagnostic,
                    is_whole,
                ));
            }
        }
        for (path, diagnostics) in fresh {
            let earlier = self
                .files
                .insert(path.clone(), (compilation.root_file.clone(), diagnostics.clone()));
            if Some(path.as_path()) == edited
                || earlier.is_none_or(|(_, known)| known != diagnostics)
            {
                let mut params = json!({ "uri": workspace.uri(&path), "diagnostics": diagnostics });
                workspace
                    .version(&path)
                    .as_i64()
                    .into_iter()
                    .for_each(|version| params["version"] = version.into());
                self.send.iter().for_each(|send| {
                    send(
                        Notification::new("textDocument/publishDiagnostics".into(), &params).into(),
                    )
                });
            }
        }
    }
}

/// Unless the compilation `is_whole`, a place in another file may be in a stub, and is left out.
pub(super) fn described(
    workspace: &Workspace,
    compilation: &Compilation,
    diagnostic: &Diagnostic,
    is_whole: bool,
) -> Json {
    let (sources, own) = (&compilation.sources, diagnostic.primary.span);
    let place = |span: Span| {
        sources.get(span.file).map(
            |file| json!({ "uri": workspace.uri(&file.path), "range": range(file, span.range()) }),
        )
    };
    let related = diagnostic.related.iter().filter(|it| is_whole || it.span.file == own.file);
    let related =
        related.filter_map(|it| Some(json!({ "location": place(it.span)?, "message": it.text })));
    let targets = (diagnostic.targets.len() < compilation.targets.len())
        .then(|| format!(" (in target {})", diagnostic.targets.join(", ")));
    let top = json!({ "line": 0, "character": 0 });
    json!({
        "range": place(own).map_or(json!({ "start": top, "end": top }), |mut it| it["range"].take()),
        "severity": if diagnostic.is_error() { 1 } else { 2 }, "code": diagnostic.rule.code, "source": "bundle",
        "message": format!("{}{}{}", diagnostic.message, targets.unwrap_or_default(), diagnostic.help.iter().map(|it| format!("\n{it}")).collect::<String>()),
        "relatedInformation": related.collect::<Json>(),
    })
}
