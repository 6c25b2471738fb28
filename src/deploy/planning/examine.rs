//! Compares one node with its object in the workspace.

use anyhow::Result;
use serde_json::Value as Json;

use super::edits::is_edited;
use crate::deploy::desired::Desired;
use crate::deploy::diff::{Answers, FieldChange, Sides, changes};
use crate::deploy::orphans::Orphan;
use crate::deploy::references::IdOf;
use crate::deploy::secrets::without_secret;
use crate::deploy::state::{ETAG, Entry, PUBLISHED};
use crate::deploy::{DeployAction, DeployStep, Deployment};
use crate::language::sensitive::MASK;
use crate::resources::{Kind, ResourceType};

const UNFINISHED: &str = "the last deploy did not finish with it";
const EDITED: &str =
    "it has been edited in the workspace, so a deploy stops unless it has `--force`";

pub(super) enum Found {
    Deployed(Box<DeployStep>),
    /// The node has no object. Each step would take over one that looks like it.
    Missing {
        adoptions: Vec<DeployStep>,
    },
}

/// A node, and what the state says of it.
pub(super) struct Subject<'a> {
    pub wanted: &'a Desired,
    pub entry: Option<&'a Entry>,
    /// Whether a deploy began to write it, and did not finish.
    pub is_unfinished: bool,
    /// Whether another node refers to a field of its live object.
    pub is_referred_to: bool,
}

impl Deployment<'_> {
    pub(super) fn examine(
        &self,
        subject: &Subject,
        id_of: IdOf,
        is_in_state: &dyn Fn(&str) -> bool,
    ) -> Result<Found> {
        let Desired { node, settings, depends_on, .. } = subject.wanted;
        let kind = node.kind();
        let settings = self.with_references(node, settings, depends_on, id_of)?;
        if let Some(entry) = subject.entry
            && let Some(live) = self.workspace.get(kind, &entry.id)?
        {
            if subject.is_referred_to {
                self.note_live(node, Some(&live));
            }
            return Ok(Found::Deployed(self.compare(subject, &settings, entry, &live).into()));
        }
        let mut adoptions = Vec::new();
        if kind.resource_type().is_some_and(|known| subject.is_unfinished || !known.has_namesakes())
        {
            for orphan in self.orphans(kind, &settings, is_in_state)? {
                adoptions.push(adoption(kind, &settings, orphan));
            }
        }
        Ok(Found::Missing { adoptions })
    }

    /// `settings` has the references filled in that the subject's lack.
    fn compare(
        &self,
        subject: &Subject,
        settings: &Json,
        entry: &Entry,
        live: &Json,
    ) -> DeployStep {
        let wanted = subject.wanted;
        let kind = wanted.node.kind();
        let sides = Sides {
            old: &self.last_sent(kind, entry, settings, live),
            new: settings,
            remote: live,
        };
        let mut step = DeployStep {
            changes: effective_changes(kind, sides, &entry.answers),
            unapplied: unapplied_fields(kind, sides),
            id: Some(entry.id.clone()),
            renamed_id: kind
                .natural_id(settings)
                .filter(|new| kind.can_be_renamed() && !new.eq_ignore_ascii_case(&entry.id)),
            overwrites_an_edit: is_edited(kind, entry, sides, subject.is_unfinished),
            is_unrecorded: entry.sent() != self.for_the_state(kind, settings)
                || entry.depends_on != wanted.depends_on
                || kind.facts().is_some_and(|facts| {
                    facts.edited_content.is_some() && entry.settings[ETAG] != live[ETAG]
                }),
            ..DeployStep::default()
        };
        if entry.is_protected != wanted.prevent_destroy {
            step.changes.push(change_of_protection(entry.is_protected));
        }
        step.action = action_for(kind, &step.changes);
        if !self.workspace.is_embedded() {
            add_reason(&mut step, subject, entry, sides);
        }
        if step.action != DeployAction::Skip {
            step.remote = without_secret(kind, live);
        }
        step
    }

    /// The settings as they were last sent, as far as that can be known.
    fn last_sent(&self, kind: Kind, entry: &Entry, settings: &Json, live: &Json) -> Json {
        let mut sent = self.as_sent(&entry.sent(), &[settings, live]);
        if sent.as_object().is_some_and(serde_json::Map::is_empty) {
            sent = settings.clone();
            for &field in kind.name_fields().iter().filter(|field| live[field].is_string()) {
                sent[field] = live[field].clone();
            }
        }
        if let Some(field) = kind.facts().and_then(|facts| facts.secret) {
            sent[field] = live[field].clone();
        }
        sent
    }
}

/// For what calls for a step although no field may differ.
fn add_reason(step: &mut DeployStep, subject: &Subject, entry: &Entry, sides: Sides) {
    let Some(resource_type) = subject.wanted.node.kind().resource_type() else { return };
    let is_unsettled = subject.is_unfinished || entry.settings[PUBLISHED] == false;
    if let Some(reason) = resource_type.is_spent(sides.remote, sides.new, subject.is_unfinished) {
        step.reason = Some(reason);
        step.action = DeployAction::Recreate;
    } else if step.overwrites_an_edit {
        step.reason = Some(EDITED);
    } else if is_unsettled && resource_type.facts().settles {
        step.reason = Some(UNFINISHED);
    }
    if step.reason.is_some() && step.action == DeployAction::Skip {
        step.action = DeployAction::Update;
    }
}

/// An object that is taken over gets all that an update can give it.
pub(in crate::deploy) fn adoption(
    kind: Kind,
    settings: &Json,
    Orphan { id, live }: Orphan,
) -> DeployStep {
    let sides = Sides { old: &Json::Null, new: settings, remote: &live };
    DeployStep {
        action: DeployAction::Update,
        changes: effective_changes(kind, sides, &Answers::new()),
        unapplied: unapplied_fields(kind, sides),
        id: Some(id),
        remote: without_secret(kind, &live),
        is_unrecorded: true,
        ..DeployStep::default()
    }
}

fn change_of_protection(was_protected: bool) -> FieldChange {
    FieldChange {
        path: "lifecycle.prevent_destroy".into(),
        old: was_protected.into(),
        new: (!was_protected).into(),
        remote: was_protected.into(),
        is_drift: false,
    }
}

/// Those that a step can act on, with no secret's value in them.
fn effective_changes(kind: Kind, sides: Sides, answers: &Answers) -> Vec<FieldChange> {
    let mut changes = changes(kind, sides, answers);
    let Some(resource_type) = kind.resource_type() else { return changes };
    changes.retain(|change| has_an_effect(resource_type, change, sides.new));
    for change in &mut changes {
        if resource_type.facts().secret == Some(&change.path) {
            (change.old, change.new, change.remote) = (MASK.into(), MASK.into(), MASK.into());
        }
    }
    changes
}

/// What the workspace answered after a write is no excuse for these, since no write has sent them.
fn unapplied_fields(kind: Kind, sides: Sides) -> Vec<String> {
    let Some(facts) = kind.facts() else { return Vec::new() };
    if facts.set_once.0.is_empty() {
        return Vec::new();
    }
    let all = changes(kind, sides, &Answers::new());
    all.into_iter().map(|change| change.path).filter(|path| facts.set_once.contains(path)).collect()
}

/// Only an edit of the bundle recreates, and never drift.
fn has_an_effect(resource_type: &dyn ResourceType, change: &FieldChange, settings: &Json) -> bool {
    let FieldChange { path, old, new, remote, .. } = change;
    if resource_type.facts().set_once.contains(path)
        || resource_type.cannot_change(path, settings)
        || resource_type.is_same(path, new, remote)
    {
        return false;
    }
    !resource_type.facts().is_fixed(path) || !resource_type.is_same(path, new, old)
}

fn action_for(kind: Kind, changes: &[FieldChange]) -> DeployAction {
    let is_fixed =
        |change: &FieldChange| kind.facts().is_some_and(|facts| facts.is_fixed(&change.path));
    if changes.is_empty() {
        DeployAction::Skip
    } else if changes.iter().any(is_fixed) {
        DeployAction::Recreate
    } else {
        DeployAction::Update
    }
}
