//! A plan as it is printed, saved and read back.

use serde_json::Value as Json;

use super::{Action, Plan, Task, VERSION};
use crate::language::sensitive::{edit_strings, mask};

impl Plan {
    /// Replaces each secret, given those that the plan does not know of itself.
    pub fn mask_text(&self, text: &mut String, secrets: &[String]) {
        mask(text, secrets);
        mask(text, &self.sensitive);
    }

    /// A copy that is safe to show.
    pub fn masked(&self, secrets: &[String]) -> Plan {
        let mut copy = Plan { sensitive: Vec::new(), ..self.clone() };
        copy.edit_text(&|text| self.mask_text(text, secrets));
        copy.masked = self.masked
            || copy.tasks != self.tasks
            || copy.parameters != self.parameters
            || copy.inputs != self.inputs;
        copy
    }

    /// Changes every piece of text that may hold a secret.
    pub fn edit_text(&mut self, edit: &impl Fn(&mut String)) {
        self.inputs.edit_text(edit);
        for parameter in &mut self.parameters {
            parameter.default.iter_mut().for_each(edit);
            parameter.value.edit_text(edit);
        }
        self.tasks.iter_mut().for_each(|task| edit_task(task, edit));
    }

    /// Reads a saved plan, and refuses one that could not be run as it says.
    pub fn from_json(text: &str) -> Result<Plan, String> {
        let json: Json =
            serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
        match json["plan_version"].as_u64().filter(|_| json.get("tasks").is_some()) {
            None => return Err("it is not a plan that `bundle plan JOB --out` saved".into()),
            Some(version) if version > VERSION.into() => {
                return Err(format!("it has format {version}, from a newer `bundle`"));
            }
            Some(_) => {}
        }
        let plan: Plan =
            serde_json::from_str(text).map_err(|error| format!("it is damaged: {error}"))?;
        let positions = plan.positions();
        let is_ordered = |(at, task): (usize, &Task)| {
            task.depends_on
                .iter()
                .all(|edge| positions.get(&edge.task_key).is_some_and(|it| *it < at))
        };
        let is_flat = |task: &Task| task.inner().is_none_or(|inner| inner.inner().is_none());
        if plan.masked {
            Err("its secrets were masked for printing; save it with `--out`".into())
        } else if positions.len() != plan.tasks.len()
            || !plan.tasks.iter().enumerate().all(is_ordered)
            || !plan.tasks.iter().all(is_flat)
        {
            Err("it is damaged: its tasks do not form a graph in running order".into())
        } else {
            Ok(plan)
        }
    }
}

fn edit_task(task: &mut Task, edit: &impl Fn(&mut String)) {
    task.definition.values_mut().for_each(|value| edit_strings(value, edit));
    task.action.edit_templates(|template| template.edit_text(edit));
    task.action.environment().into_iter().flat_map(|it| &mut it.requirements).for_each(edit);
    if let Action::ForEach { task, items, .. } = &mut task.action {
        items.iter_mut().flatten().for_each(|item| edit_strings(item, edit));
        edit_task(task, edit);
    }
}

impl super::Inputs {
    /// Changes every piece of text that the user gave.
    pub fn edit_text(&mut self, edit: &impl Fn(&mut String)) {
        self.parameters.values_mut().chain(self.variables.values_mut().flatten()).for_each(edit);
        let given = self.task_values.values_mut().flat_map(|values| values.values_mut());
        given.chain(self.overrides.values_mut()).for_each(|value| edit_strings(value, edit));
    }
}
