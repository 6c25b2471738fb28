//! Records each step that shaped one value, for `bundle explain`.

use super::fold::KEYED_LISTS;
use crate::language::substitution::{Step, steps};
use crate::syntax::Node;

#[derive(Clone, Debug)]
pub struct Change {
    pub cause: String,
    pub value: Node,
}

#[derive(Debug)]
pub struct History {
    path: Option<String>,
    changes: boxcar::Vec<Change>,
}

/// The values at a dotted path. A list item is named by its key or its index; before folding, a key can repeat.
pub fn find<'a>(tree: &'a Node, path: &str) -> Vec<&'a Node> {
    steps(path).fold(vec![tree], |nodes, step| nodes.into_iter().flat_map(|node| children(node, step)).collect())
}

fn children<'a>(node: &'a Node, step: Step) -> Vec<&'a Node> {
    let Step::Key(name) = step else { return node.step(step).into_iter().collect() };
    let keyed: Vec<&Node> = node.items().iter().filter(|item| item_name(item) == Some(name)).collect();
    let indexed = || node.get(name).or_else(|| node.items().get(name.parse::<usize>().ok()?));
    if keyed.is_empty() { indexed().into_iter().collect() } else { keyed }
}

pub fn item_name(item: &Node) -> Option<&str> {
    KEYED_LISTS.iter().map(|list| list.key).chain(["environment_key"]).find_map(|key| item.str_at(key))
}

impl History {
    pub(super) fn new(path: Option<String>) -> History {
        History { path, changes: boxcar::Vec::new() }
    }

    /// Records what one file or target says about the value.
    pub(super) fn note(&self, cause: &str, tree: Option<&Node>) {
        for value in self.path.as_ref().zip(tree).map(|(path, tree)| find(tree, path)).unwrap_or_default() {
            self.changes.push(Change { cause: cause.into(), value: value.clone() });
        }
    }

    /// Records the value if a pass has changed it.
    pub(super) fn note_change(&self, cause: &str, tree: &Node) {
        let Some(value) = self.path.as_ref().and_then(|path| find(tree, path).pop()) else { return };
        if self.changes.iter().last().is_none_or(|(_, last)| !last.value.same_value(value)) {
            self.changes.push(Change { cause: cause.into(), value: value.clone() });
        }
    }

    pub fn into_changes(self) -> Vec<Change> {
        self.changes.into_iter().collect()
    }
}
