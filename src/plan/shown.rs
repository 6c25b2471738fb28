//! A plan with its secrets masked. It can be printed and stored, and the engine does not take it.

use serde::{Deserialize, Serialize};

use super::{Action, Inputs, Plan, Probe, Sensor, Task};
use crate::language::sensitive::{Masker, Original, Unavailable};

#[derive(Clone, Serialize, Deserialize)]
pub struct ShownPlan(Plan);

impl std::ops::Deref for ShownPlan {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.0
    }
}

impl ShownPlan {
    /// `masker` must know the plan's own secrets.
    pub fn with_original(plan: &Plan, masker: &Masker) -> (ShownPlan, Original) {
        let plain = Plan { sensitive: Vec::new(), ..plan.clone() };
        if masker.is_empty() {
            return (ShownPlan(plain), Original::AsShown);
        }
        let mut shown = plain.clone();
        mask_plan(&mut shown, masker);
        let original = Original::of(&plain, &shown, masker);
        shown.masked = original != Original::AsShown;
        (ShownPlan(shown), original)
    }

    pub fn restore(self, original: &Original, masker: &Masker) -> Result<Plan, Unavailable> {
        original.restore(self.0, masker)
    }
}

impl Plan {
    /// Masks its own secrets, and those that `others` knows.
    pub fn shown(&self, others: &Masker) -> ShownPlan {
        ShownPlan::with_original(self, &others.with(&self.sensitive)).0
    }
}

fn mask_plan(plan: &mut Plan, masker: &Masker) {
    let mask = |text: &mut String| masker.mask(text);
    plan.inputs.mask(masker);
    mask(&mut plan.job.name);
    plan.job.file_arrival_url.iter_mut().for_each(mask);
    plan.repository.iter_mut().for_each(|it| mask(&mut it.url));
    for parameter in &mut plan.parameters {
        parameter.default.iter_mut().for_each(mask);
        parameter.value.edit_text(mask);
    }
    for task in &mut plan.tasks {
        mask_task(task, masker);
    }
}

fn mask_task(task: &mut Task, masker: &Masker) {
    let mask = |text: &mut String| masker.mask(text);
    task.definition.values_mut().for_each(|value| masker.mask_settings(value));
    task.action.edit_templates(|template| template.edit_text(mask));
    if let Some(environment) = task.action.environment() {
        environment.requirements.iter_mut().for_each(mask);
        environment.maven_repositories.iter_mut().for_each(mask);
    }
    match &mut task.action {
        Action::Sensor(Sensor { probe: Probe::Sql { query, .. }, .. }) => mask(query),
        Action::Unsupported { reason } => mask(reason),
        Action::ForEach { task, items, .. } => {
            items.iter_mut().flatten().for_each(|item| masker.mask_data(item));
            mask_task(task, masker);
        }
        _ => {}
    }
}

impl Inputs {
    pub fn mask(&mut self, masker: &Masker) {
        for text in self.parameters.values_mut().chain(self.variables.values_mut().flatten()) {
            masker.mask(text);
        }
        for values in self.task_values.values_mut() {
            *values = masker.masked_members(std::mem::take(values));
        }
        self.overrides.values_mut().for_each(|value| masker.mask_data(value));
    }
}
