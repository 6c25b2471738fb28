//! A plan as it is saved and read back.

use serde_json::Value as Json;

use super::{Plan, Task, VERSION};

impl Plan {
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
