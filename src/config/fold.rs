//! Folds the items of a keyed list that share a key, which is how a target overrides one task.

use foldhash::{HashMap, HashSet};

use super::context::Context;
use super::group_facts::Group;
use super::groups::JOBS;
use super::merge::merge;
use super::scope::Scope;
use super::visit::each_resource;
use crate::language::keyed_list::{KEYED_LISTS, KeyedList, MergedIn};
use crate::syntax::{Node, Report, Text, rule};

rule! {
    /// One list has two tasks, job clusters or parameters with the same key.
    ///
    /// They are merged into one, as a target's override would be: the later settings win, and lists such as
    /// `depends_on` are joined. If two tasks were meant, give each its own key.
    DUPLICATE_ITEM: Warning = "duplicate-item"
}

/// Runs on each file, where a repeat is a slip rather than an override.
pub(super) fn report_repeats(context: &Context, file: &Node) {
    for pattern in ["resources.jobs.*", "targets.*.resources.jobs.*"] {
        file.each(pattern, &mut |job| {
            for list in KEYED_LISTS.iter().filter(|list| list.merged_in == MergedIn::Group(JOBS)) {
                report_repeats_in(context, job.items_at(list.field), list);
            }
        });
    }
}

fn report_repeats_in(context: &Context, items: &[Node], list: &KeyedList) {
    let mut first_uses: HashMap<&str, &Node> = HashMap::default();
    for item in items {
        let Some(key) = item.get(list.key) else { continue };
        let Some(name) = key.as_str() else { continue };
        let first = *first_uses.entry(name).or_insert(key);
        if !std::ptr::eq(first, key) {
            let message =
                format!("`{}` has `{name}` twice, so the two are merged into one", list.field);
            let problem = DUPLICATE_ITEM.at(key, message).related(first.span, "first used here");
            context.add(problem.help(format!("give each its own `{}`", list.key)));
        }
    }
}

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    each_resource(tree, |group, resource| {
        for list in KEYED_LISTS.iter().filter(|list| list.is_merged_in(group.key)) {
            if let Some(items) = resource.get_mut(list.field).and_then(Node::as_list_mut) {
                fold(items, list, group, &scope.report);
                tidy(items, list);
            }
        }
    });
}

fn fold(items: &mut Vec<Node>, list: &KeyedList, group: &Group, report: &Report) {
    let later_replaces = group.replaced_lists.contains(&list.field);
    let mut positions: HashMap<Text, usize> = HashMap::default();
    let unfolded = std::mem::replace(items, Vec::with_capacity(items.len()));
    for mut item in unfolded {
        if list.key == "label" {
            normalise_label(&mut item);
        }
        let Some(key) = item.get(list.key).and_then(Node::as_text) else {
            // Items with no key stay apart, so that each gets its own error.
            items.push(item);
            continue;
        };
        let position = *positions.entry(key.clone()).or_insert(items.len());
        match items.get_mut(position) {
            None => items.push(item),
            Some(earlier) if later_replaces => *earlier = item,
            Some(earlier) => {
                // Faults of the item as a whole are shown where it was first defined.
                item.remove(list.key);
                merge(earlier, item, report);
            }
        }
    }
}

/// The label of a pipeline's cluster has no case, and is `default` if absent.
fn normalise_label(cluster: &mut Node) {
    let label = match cluster.get("label") {
        Some(label) if label.is_opaque() => return,
        Some(label) => Node::new(label.as_str().unwrap_or("default").to_lowercase(), label.span),
        None => Node::new("default", cluster.span),
    };
    cluster.set("label", label);
}

/// What some lists need once they are folded.
fn tidy(items: &mut [Node], list: &KeyedList) {
    match list.field {
        "tasks" => items.sort_by_cached_key(|task| task.get(list.key)?.as_text().cloned()),
        "grants" => {
            for grant in items {
                drop_repeated_privileges(grant);
            }
        }
        _ => {}
    }
}

fn drop_repeated_privileges(grant: &mut Node) {
    let Some(privileges) = grant.get_mut("privileges").and_then(Node::as_list_mut) else { return };
    let mut seen = HashSet::default();
    privileges.retain(|privilege| seen.insert(privilege.as_text().cloned()));
}
