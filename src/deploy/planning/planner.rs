//! Decides each node's step in a deploy.
//!
//! A *node* is a resource, or its permissions or grants. Its settings may hold the ids of other nodes, so
//! they are planned in *waves*: each has the nodes that refer only to earlier waves.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};

use super::containers;
use super::examine::{Found, Subject};
use super::renames::Renames;
use crate::deploy::desired::Desired;
use crate::deploy::state::State;
use crate::deploy::waves::waves;
use crate::deploy::{DeployAction, DeployPlan, DeployStep, Deployment, NodeId, Selection};

/// What to do about an object that looks like one of the bundle's, but is not in its state.
#[derive(Clone, Copy, PartialEq)]
pub enum Strays {
    Refuse,
    Adopt,
}

impl Deployment<'_> {
    pub fn plan(&self, select: &Selection, strays: Strays) -> Result<DeployPlan> {
        let libraries = self.libraries()?;
        let read_local_side = || -> Result<_> {
            Ok((self.desired(&libraries, select)?, self.file_changes(&libraries, select)?))
        };
        let (state, local_side) = rayon::join(|| self.read_state(), read_local_side);
        let state = state?;
        let (mut desired, mut files) = local_side?;
        self.add_source_digests(&mut desired, &files)?;
        self.refuse_unknown_names(select, &state)?;

        let mut notes = BTreeMap::new();
        for (node, wanted) in &mut desired {
            notes.insert(node.clone(), std::mem::take(&mut wanted.notes));
        }
        let renames = Renames::new(&state, self.dropped_nodes(&state, &desired, select), &desired);
        let steps = Planner::new(self, &state, renames, strays).plan(desired, select)?;
        if self.artifact_volume(&steps).is_some_and(|volume| steps[&volume].action.creates()) {
            files.upload_every_library();
        }
        notes.retain(|node, _| steps[node].action != DeployAction::Skip);
        let mut notes: Vec<String> = notes.into_values().flatten().collect();
        if self.is_anothers(&state) {
            notes.push(format!("the resources of {} become this target's", state.owner));
        }
        let plan = DeployPlan { steps, files, select: select.clone(), notes, state };
        containers::refuse_to_delete_what_is_kept(&plan)?;
        plan.refuse_to_destroy_what_is_protected()?;
        Ok(plan)
    }

    fn refuse_unknown_names(&self, select: &Selection, state: &State) -> Result<()> {
        for name in &select.0 {
            self.node_named(name, state)?;
        }
        Ok(())
    }

    /// The nodes of the state that the configuration no longer has.
    fn dropped_nodes(
        &self,
        state: &State,
        desired: &BTreeMap<NodeId, Desired>,
        select: &Selection,
    ) -> BTreeSet<NodeId> {
        let mut dropped = BTreeSet::new();
        for node in state.entries.keys() {
            if desired.contains_key(node) || !self.manages(node) {
                continue;
            }
            // One that is not selected is never deleted, but a selected node may take it over.
            if select.includes(node) || self.configured(node).is_none() {
                dropped.insert(node.clone());
            }
        }
        dropped
    }
}

/// A node that is about to be compared with the workspace.
struct Candidate {
    wanted: Desired,
    renamed_from: Option<NodeId>,
}

#[derive(PartialEq, Eq, Hash)]
struct Object {
    kind: String,
    id: String,
}

impl Object {
    fn new(node: &NodeId, id: &str) -> Object {
        Object { kind: node.kind().name().into(), id: id.into() }
    }
}

struct Planner<'a> {
    deployment: &'a Deployment<'a>,
    state: &'a State,
    renames: Renames<'a>,
    strays: Strays,
    steps: BTreeMap<NodeId, DeployStep>,
    /// The id that each node has after the steps so far. One that is yet to be created has none.
    ids: BTreeMap<NodeId, String>,
    /// The objects that the state has, which no other node may adopt.
    in_state: foldhash::HashSet<Object>,
    adopted: foldhash::HashSet<Object>,
    /// The nodes of whose objects another needs more than the id.
    referred_to: BTreeSet<NodeId>,
    /// A line for each adoption that the user has not asked for.
    unasked_adoptions: Vec<String>,
}

impl<'a> Planner<'a> {
    fn new(
        deployment: &'a Deployment,
        state: &'a State,
        renames: Renames<'a>,
        strays: Strays,
    ) -> Planner<'a> {
        let entries = state.entries.iter();
        Planner {
            deployment,
            state,
            renames,
            strays,
            steps: BTreeMap::new(),
            ids: entries.clone().map(|(node, entry)| (node.clone(), entry.id.clone())).collect(),
            in_state: entries.map(|(node, entry)| Object::new(node, &entry.id)).collect(),
            adopted: Default::default(),
            referred_to: BTreeSet::new(),
            unasked_adoptions: Vec::new(),
        }
    }

    fn plan(
        mut self,
        mut desired: BTreeMap<NodeId, Desired>,
        select: &Selection,
    ) -> Result<BTreeMap<NodeId, DeployStep>> {
        for link in desired.values().flat_map(|wanted| &wanted.depends_on) {
            if !link.label.ends_with(".id}") {
                self.referred_to.insert(link.node.clone());
            }
        }
        let links = desired.iter().map(|(node, wanted)| (node, &wanted.depends_on[..])).collect();
        for wave in waves(&links)? {
            self.plan_wave(wave.iter().filter_map(|node| desired.remove(node)).collect())?;
        }
        self.refuse_unasked_adoptions()?;
        for node in self.renames.dropped {
            if select.includes(&node) {
                let step = DeployStep::delete(&self.state.entries[&node]);
                self.steps.insert(node, step);
            }
        }
        Ok(self.steps)
    }

    fn plan_wave(&mut self, wave: Vec<Desired>) -> Result<()> {
        let mut candidates = Vec::new();
        for wanted in wave {
            self.check_links(&wanted)?;
            let renamed_from = self.find_rename(&wanted)?;
            candidates.push(Candidate { wanted, renamed_from });
        }
        let findings =
            self.deployment.in_parallel(&candidates, |candidate| self.examine(candidate));
        for (candidate, found) in candidates.into_iter().zip(findings) {
            let step = self.choose_step(&candidate.wanted.node, found?);
            self.add_step(candidate, step)?;
        }
        Ok(())
    }

    fn is_known(&self, node: &NodeId) -> bool {
        self.steps.contains_key(node) || self.ids.contains_key(node)
    }

    /// Every reference must lead to an object by the time that the node is applied.
    fn check_links(&self, Desired { node, depends_on, .. }: &Desired) -> Result<()> {
        for link in depends_on {
            ensure!(
                self.is_known(&link.node) || self.deployment.is_filled(link, &|_| None),
                "`{node}` uses `{}`, which is neither selected nor deployed",
                link.label
            );
        }
        Ok(())
    }

    /// The dropped node whose object this one takes over.
    fn find_rename(&mut self, wanted: &Desired) -> Result<Option<NodeId>> {
        let node = &wanted.node;
        let may_be_renamed =
            !self.renames.dropped.is_empty() && !self.state.entries.contains_key(node);
        if !may_be_renamed && node.kind().name_fields().is_empty() {
            return Ok(None);
        }
        let id_of = |other: &NodeId| self.ids.get(other).cloned();
        let settings =
            self.deployment.with_references(node, &wanted.settings, &wanted.depends_on, &id_of)?;
        let mut renamed_from = None;
        if may_be_renamed {
            renamed_from =
                self.renames.claim(wanted, &self.deployment.for_the_state(node.kind(), &settings));
        }
        self.renames.refuse_a_taken_name(node, &settings, renamed_from.as_ref().unwrap_or(node))?;
        Ok(renamed_from)
    }

    fn examine(&self, Candidate { wanted, renamed_from }: &Candidate) -> Result<Found> {
        let node = &wanted.node;
        let subject = Subject {
            wanted,
            entry: self.state.entries.get(renamed_from.as_ref().unwrap_or(node)),
            is_unfinished: self.state.creating.contains(node),
            is_referred_to: self.referred_to.contains(node),
        };
        let id_of = |other: &NodeId| self.ids.get(other).cloned();
        let is_in_state = |id: &str| self.in_state.contains(&Object::new(node, id));
        self.deployment
            .examine(&subject, &id_of, &is_in_state)
            .with_context(|| format!("cannot read `{node}`"))
    }

    fn choose_step(&mut self, node: &NodeId, found: Found) -> DeployStep {
        let adoptions = match found {
            Found::Deployed(step) => return *step,
            Found::Missing { adoptions } => adoptions,
        };
        for step in adoptions {
            let id = step.id.as_deref().unwrap_or_default();
            if !self.adopted.insert(Object::new(node, id)) {
                continue;
            }
            // A deploy that was cut short may have made the object, and not lived to note its id.
            let is_our_own = self.state.creating.contains(node);
            if self.strays == Strays::Refuse && !is_our_own {
                self.unasked_adoptions.push(format!("\n  {node} looks like {id}"));
            }
            return step;
        }
        DeployStep { action: DeployAction::Create, is_unrecorded: true, ..DeployStep::default() }
    }

    fn add_step(
        &mut self,
        Candidate { wanted, renamed_from }: Candidate,
        mut step: DeployStep,
    ) -> Result<()> {
        let Desired { node, settings, depends_on, prevent_destroy, .. } = wanted;
        if let Some(id) = &step.id
            && containers::removed_container(&self.steps, &node, id, &settings).is_some()
        {
            step.action = DeployAction::Recreate;
        }
        ensure!(
            step.action != DeployAction::Recreate || !prevent_destroy,
            "`{node}` has `prevent_destroy`, and this change would recreate it"
        );
        if renamed_from.is_some() && step.action == DeployAction::Skip {
            step.action = DeployAction::Update;
        }
        match step.id_after_deploy() {
            Some(id) => self.ids.insert(node.clone(), id.clone()),
            None => self.ids.remove(&node),
        };
        self.steps.insert(
            node,
            DeployStep { renamed_from, settings, depends_on, prevent_destroy, ..step },
        );
        Ok(())
    }

    fn refuse_unasked_adoptions(&self) -> Result<()> {
        ensure!(
            self.unasked_adoptions.is_empty(),
            "these exist in the workspace but not in the deployment's state, so a deploy would duplicate them:{}\n`--adopt` takes them all over, and `bundle deployment bind KEY ID` one. Make sure that no other target owns them, since `destroy` would then delete them with their data",
            self.unasked_adoptions.concat()
        );
        Ok(())
    }
}
