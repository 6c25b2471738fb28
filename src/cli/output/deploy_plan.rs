//! A deploy's plan for people: in a terminal, or as Markdown for a pull request.

use serde_json::Value as Json;
use similar::{ChangeTag, TextDiff};

use super::style::{self, count, inert, paint};
use crate::deploy::diff::FieldChange;
use crate::deploy::{DeployAction, DeployPlan, DeployStep, Deployment, NodeId};
use crate::language::sensitive::Masker;
use crate::workspace::SOURCE_FIELD;

const FILES_SHOWN: usize = 20;
const LONGEST_VALUE: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Terminal,
    Markdown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tense {
    Future,
    Past,
}

/// Each line starts with a mark that a `diff` block colours, so no text of the user's can close the block.
#[derive(Clone, Copy)]
enum Mark {
    Added,
    Removed,
    Changed,
    Plain,
}

impl Mark {
    fn drawn(self, form: Form) -> String {
        let (sign, colour) = match self {
            Mark::Added => ('+', style::GOOD),
            Mark::Removed => ('-', style::BAD),
            Mark::Changed => ('!', style::CAUTION),
            Mark::Plain => return " ".into(),
        };
        match form {
            Form::Terminal => paint(colour, sign),
            Form::Markdown => sign.into(),
        }
    }
}

struct Lines {
    form: Form,
    text: String,
}

pub fn describe(
    plan: &DeployPlan,
    deployment: &Deployment,
    secrets: &Masker,
    form: Form,
) -> String {
    let mut lines = Lines { form, text: String::new() };
    for (node, step) in plan.changed() {
        lines.add_step(plan, node, step);
        if let Some(reason) = step.reason {
            lines.add(Mark::Plain, &format!("  | {reason}"));
        }
        for change in &step.changes {
            if !change.path.starts_with(SOURCE_FIELD) {
                lines.add_field(change, secrets);
            }
        }
    }
    lines.add_files(Mark::Added, "upload", &plan.files.upload);
    lines.add_files(Mark::Removed, "remove", &plan.files.delete);

    for note in plan.notes.iter().chain(&plan.differences_that_stay()) {
        lines.add(Mark::Plain, &secrets.masked(note));
    }

    let body = lines.text;
    let tally = tally(plan, Tense::Future);
    if body.is_empty() {
        return format!("{tally}{}\n", not_created(plan, deployment));
    }
    match form {
        Form::Terminal => format!("\n{body}\n{tally}{}\n", not_created(plan, deployment)),
        Form::Markdown => format!("**{tally}**\n\n```diff\n{body}```\n"),
    }
}

impl Lines {
    fn add(&mut self, mark: Mark, text: &str) {
        self.text += &format!("{} {}\n", mark.drawn(self.form), inert(text));
    }

    fn add_step(&mut self, plan: &DeployPlan, node: &NodeId, step: &DeployStep) {
        let name = node.short();
        if let Some(old) = &step.renamed_from {
            return self.add(
                Mark::Changed,
                &format!("rename {} to {name}, keeping its history", old.short()),
            );
        }
        let warning = if step.loses_data(node) { ", and its data with it" } else { "" };
        match step.action {
            DeployAction::Skip => {}
            DeployAction::Create => self.add(Mark::Added, &format!("create {name}")),
            DeployAction::Update => self.add(Mark::Changed, &format!("update {name}")),
            DeployAction::Recreate => self.add(Mark::Removed, &format!("recreate {name}{warning}")),
            DeployAction::Delete if plan.lets_go_of(node) => {
                self.add(Mark::Removed, &format!("stop managing {name}"))
            }
            DeployAction::Delete => self.add(Mark::Removed, &format!("delete {name}{warning}")),
        }
    }

    fn add_field(&mut self, change: &FieldChange, secrets: &Masker) {
        let path = &change.path;
        let from = masked(&change.remote, secrets);
        let to = masked(&change.new, secrets);
        let drift = if change.is_drift { "  (drift: changed outside the bundle)" } else { "" };
        match (from.as_str(), to.as_str()) {
            (Some(from), Some(to)) if from.contains('\n') || to.contains('\n') => {
                self.add(Mark::Plain, &format!("  | {path}:{drift}"));
                self.add_changed_lines(from, to);
            }
            _ => self
                .add(Mark::Plain, &format!("  | {path}: {} → {}{drift}", shown(&from), shown(&to))),
        }
    }

    fn add_changed_lines(&mut self, from: &str, to: &str) {
        for line in TextDiff::from_lines(from, to).iter_all_changes() {
            let mark = match line.tag() {
                ChangeTag::Equal => continue,
                ChangeTag::Insert => Mark::Added,
                ChangeTag::Delete => Mark::Removed,
            };
            self.add(mark, &format!("  |   {}", line.value().trim_end()));
        }
    }

    fn add_files(&mut self, mark: Mark, verb: &str, files: &[String]) {
        for file in files.iter().take(FILES_SHOWN) {
            self.add(mark, &format!("{verb} {file}"));
        }
        if files.len() > FILES_SHOWN {
            self.add(mark, &format!("{verb} {} more", files.len() - FILES_SHOWN));
        }
    }
}

fn masked(value: &Json, secrets: &Masker) -> Json {
    let mut value = value.clone();
    secrets.mask_settings(&mut value);
    value
}

fn shown(value: &Json) -> String {
    if value.is_null() { "(none)".into() } else { format!("{:.LONGEST_VALUE$}", value.to_string()) }
}

/// Such as "2 to create, 1 file to upload."
pub fn tally(plan: &DeployPlan, tense: Tense) -> String {
    if plan.is_empty() {
        return "No changes.".into();
    }
    let steps = |action| plan.changed().filter(|(_, step)| step.action == action).count();
    let let_go = plan.changed().filter(|(node, _)| plan.lets_go_of(node)).count();
    let mut tally = Tally { tense, parts: Vec::new() };
    tally.add_resources(steps(DeployAction::Create), "to create", "created");
    tally.add_resources(steps(DeployAction::Update), "to update", "updated");
    tally.add_resources(steps(DeployAction::Recreate), "to recreate", "recreated");
    tally.add_resources(steps(DeployAction::Delete) - let_go, "to delete", "deleted");
    tally.add_resources(let_go, "to stop managing", "no longer managed");
    tally.add_files(plan.files.upload.len(), "to upload", "uploaded");
    tally.add_files(plan.files.delete.len(), "to remove", "removed");
    tally.parts.join(", ") + "."
}

struct Tally {
    tense: Tense,
    parts: Vec<String>,
}

impl Tally {
    fn add_resources(&mut self, number: usize, future: &str, past: &str) {
        if number > 0 {
            self.add(&number.to_string(), future, past);
        }
    }

    fn add_files(&mut self, number: usize, future: &str, past: &str) {
        if number > 0 {
            self.add(&count(number, "file"), future, past);
        }
    }

    fn add(&mut self, subject: &str, future: &str, past: &str) {
        let verb = if self.tense == Tense::Past { past } else { future };
        self.parts.push(format!("{subject} {verb}"));
    }
}

/// A line for what the embedded engine only records.
pub fn not_created(plan: &DeployPlan, deployment: &Deployment) -> String {
    let mut names = Vec::new();
    for (node, step) in &plan.steps {
        let is_only_recorded = node.is_resource() && node.kind().is_only_recorded_locally();
        if is_only_recorded && step.action != DeployAction::Delete {
            names.push(node.short());
        }
    }
    if names.is_empty() || !deployment.workspace.is_embedded() {
        return String::new();
    }
    format!("\nRecorded, but not created locally: {}.", inert(&names.join(", ")))
}
