//! Finds the sync root, and makes the `sync` lists relative to it.

use std::path::PathBuf;

use super::Scope;
use super::files::relative;
use crate::syntax::Node;

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    tree.set_default("sync.paths", vec![Node::from(".")]);
    let located = |entry: &Node| Some(scope.locate(entry, entry.as_str()?));
    let paths: Vec<PathBuf> = tree.items_at("sync.paths").iter().filter_map(located).collect();
    let root = scope
        .root
        .ancestors()
        .find(|folder| paths.iter().all(|path| path.starts_with(folder)))
        .unwrap_or(scope.root);
    tree.each_mut("sync.*.*", &mut |entry| {
        // In a pattern, a leading slash anchors and a leading `!` negates; neither is part of the path.
        let Some(text) = entry.as_str() else { return };
        let (mark, path) = text.split_at(usize::from(text.starts_with(['/', '!'])));
        entry.value =
            format!("{mark}{}", relative(&scope.locate(entry, path.trim_start_matches('/')), root))
                .into();
    });
    scope.sync_root.get_or_init(|| root.into());
}
