//! A deploy's plan for people: in a terminal, or as Markdown for a pull request.

use serde_json::Value as Json;
use similar::{ChangeTag, TextDiff};

use super::style::{self, count, inert, paint};
use crate::deploy::diff::Change;
use crate::deploy::state::{kind, resource};
use crate::deploy::{Action, Deployment, Plan};
use crate::language::sensitive::Masker;
use crate::workspace::DEPLOYABLE;

const FILES_SHOWN: usize = 20;
const LONGEST_VALUE: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Terminal,
    Markdown,
}

pub fn describe(plan: &Plan, deployment: &Deployment, secrets: &Masker, form: Form) -> String {
    // Each line starts with a mark that a `diff` block colours, so no text of the user's can close the block.
    let mut lines: Vec<(char, String)> = Vec::new();
    for (node, step) in plan.changed() {
        let name = node.trim_start_matches("resources.");
        lines.push(match (step.action, &step.renamed_from) {
            (_, Some(old)) => (
                '!',
                format!(
                    "rename {} to {name}, keeping its history",
                    old.trim_start_matches("resources.")
                ),
            ),
            (Action::Create, _) => ('+', format!("create {name}")),
            _ if plan.lets_go_of(node) => ('-', format!("stop managing {name}")),
            (Action::Delete, _) => ('-', format!("delete {name}{}", data_warning(node, step))),
            (Action::Recreate, _) => ('-', format!("recreate {name}{}", data_warning(node, step))),
            _ => ('!', format!("update {name}")),
        });
        lines.extend(
            step.changes
                .iter()
                .filter(|(path, _)| !path.starts_with(crate::workspace::SOURCE_FIELD))
                .flat_map(|(path, change)| field(path, change, secrets)),
        );
    }
    for (mark, verb, files) in
        [('+', "upload", &plan.files.upload), ('-', "remove", &plan.files.delete)]
    {
        lines.extend(files.iter().take(FILES_SHOWN).map(|file| (mark, format!("{verb} {file}"))));
        lines.extend(
            (files.len() > FILES_SHOWN)
                .then(|| (mark, format!("{verb} {} more", files.len() - FILES_SHOWN))),
        );
    }
    let line = |(mark, text): &(char, String)| {
        let colour = [('+', style::GOOD), ('-', style::BAD), ('!', style::CAUTION)]
            .into_iter()
            .find(|(it, _)| it == mark && form == Form::Terminal);
        format!(
            "{} {}\n",
            colour.map_or(mark.to_string(), |(_, colour)| paint(colour, mark)),
            inert(text)
        )
    };
    let (body, closing) = (
        lines.iter().map(line).collect::<String>(),
        tally(plan, false) + &not_created(plan, deployment),
    );
    match form {
        _ if lines.is_empty() => format!("{closing}\n"),
        Form::Terminal => format!("\n{body}\n{closing}\n"),
        Form::Markdown => format!("**{}**\n\n```diff\n{body}```\n", tally(plan, false)),
    }
}

fn data_warning(node: &str, step: &crate::deploy::Step) -> &'static str {
    let has_data = matches!(kind(node), "pipelines" | "schemas" | "volumes");
    if has_data && !step.keeps_data() { ", and its data with it" } else { "" }
}

fn field(path: &str, change: &Change, secrets: &Masker) -> Vec<(char, String)> {
    let [mut from, mut to] = [change.remote.clone(), change.new.clone()];
    [&mut from, &mut to].into_iter().for_each(|value| secrets.mask_settings(value));
    let drift = if change.is_drift { "  (drift: changed outside the bundle)" } else { "" };
    let shown = |value: &Json| {
        if value.is_null() {
            "(none)".into()
        } else {
            format!("{:.LONGEST_VALUE$}", value.to_string())
        }
    };
    let Some((from, to)) = from
        .as_str()
        .zip(to.as_str())
        .filter(|(from, to)| from.contains('\n') || to.contains('\n'))
    else {
        return vec![(' ', format!("  | {path}: {} → {}{drift}", shown(&from), shown(&to)))];
    };
    let diff = TextDiff::from_lines(from, to);
    let changed = diff.iter_all_changes().filter(|it| it.tag() != ChangeTag::Equal);
    let lines = changed.map(|it| {
        (
            if it.tag() == ChangeTag::Insert { '+' } else { '-' },
            format!("  |   {}", it.value().trim_end()),
        )
    });
    std::iter::once((' ', format!("  | {path}:{drift}"))).chain(lines).collect()
}

pub fn tally(plan: &Plan, is_done: bool) -> String {
    let steps = |action: Action| plan.changed().filter(|(_, step)| step.action == action).count();
    let let_go = plan.changed().filter(|(node, _)| plan.lets_go_of(node)).count();
    let parts = [
        (steps(Action::Create), "to create", "created"),
        (steps(Action::Update), "to update", "updated"),
        (steps(Action::Recreate), "to recreate", "recreated"),
        (steps(Action::Delete) - let_go, "to delete", "deleted"),
        (let_go, "to stop managing", "no longer managed"),
    ];
    let resources =
        parts.into_iter().filter(|(number, ..)| *number > 0).map(|(number, before, after)| {
            format!("{number} {}", if is_done { after } else { before })
        });
    let files = [
        (plan.files.upload.len(), "to upload", "uploaded"),
        (plan.files.delete.len(), "to remove", "removed"),
    ];
    let files =
        files.into_iter().filter(|(number, ..)| *number > 0).map(|(number, before, after)| {
            format!("{} {}", count(number, "file"), if is_done { after } else { before })
        });
    if plan.is_empty() {
        "No changes.".into()
    } else {
        resources.chain(files).collect::<Vec<_>>().join(", ") + "."
    }
}

/// What the embedded engine only records.
pub fn not_created(plan: &Plan, deployment: &Deployment) -> String {
    let is_recorded = |node: &&String| {
        deployment.workspace.is_embedded()
            && resource(node) == *node
            && !DEPLOYABLE.contains(&kind(node))
    };
    let names: Vec<&str> = plan
        .steps
        .iter()
        .filter(|(_, it)| it.action != Action::Delete)
        .map(|(node, _)| node)
        .filter(is_recorded)
        .map(|it| it.trim_start_matches("resources."))
        .collect();
    if names.is_empty() {
        String::new()
    } else {
        format!("\nRecorded, but not created locally: {}.", inert(&names.join(", ")))
    }
}
