//! The references that have a value only while a run is under way.

use jiff::Timestamp;
use serde_json::Value as Json;

use super::run::ActiveRun;
use crate::language::reference::{Clock, Fact, Reference, TaskField, as_text};
use crate::plan::{Action, Task};
use crate::store::Trigger;

impl ActiveRun {
    pub fn filled_action(&self, index: usize) -> Result<Action, String> {
        let mut action = self.task(index).action.clone();
        let mut value = |reference: &Reference| {
            self.value_of(index, reference)
                .map(Some)
                .map_err(|cause| format!("`{}` has no value: {cause}", reference.braced()))
        };
        action.each_template(|template| template.fill(&mut value))?;
        Ok(action)
    }

    fn value_of(&self, index: usize, reference: &Reference) -> Result<String, String> {
        let (step, run) = (&self.steps[index], &self.record);
        let item =
            step.item.as_ref().map(|(_, input)| reference.of_item(input)).transpose()?.flatten();
        if let Some(text) = item.or(self.plan.value_of(reference)?) {
            return Ok(text);
        }
        let commits = || {
            run.details.as_object().filter(|_| run.trigger == Trigger::Table).into_iter().flatten()
        };
        Ok(match reference {
            Reference::Fact(Fact::JobRunId) => run.id.to_string(),
            Reference::Fact(Fact::RepairCount) => run.repairs.len().to_string(),
            Reference::Fact(Fact::TriggerType) => run.trigger.name(),
            Reference::Fact(Fact::TaskName) => step.attempt.task.clone(),
            Reference::Fact(Fact::TaskRunId) => step.attempt.id.to_string(),
            Reference::Fact(Fact::TaskNotebookPath) => notebook_path(self.task(index)),
            Reference::Fact(Fact::TaskExecutionCount) => step.attempt.executions.to_string(),
            Reference::Fact(Fact::TaskRetryCount) => step.retries.to_string(),
            Reference::Time { clock, days, part } => {
                let time = if *clock == Clock::TaskStart {
                    step.attempt.start_time
                } else {
                    run.start_time
                };
                part.of(Timestamp::from_millisecond(time.unwrap_or(0)).unwrap_or_default(), *days)?
            }
            Reference::Parameter(name) => {
                let mut value = self
                    .plan
                    .parameters
                    .iter()
                    .find(|it| it.name == *name)
                    .ok_or("the job has no such parameter")?
                    .value
                    .clone();
                value.fill(&mut |inner| match inner {
                    Reference::Parameter(_) => {
                        Err("one parameter's default cannot name another".to_string())
                    }
                    other => self.value_of(index, other).map(Some),
                })?;
                value.to_string()
            }
            Reference::Task { key, field } => self.of_task(key, field)?,
            Reference::Fact(Fact::UpdatedTables) => {
                commits().map(|(table, _)| table.as_str()).collect::<Json>().to_string()
            }
            Reference::Fact(Fact::ModelUpdates) => "[]".into(),
            Reference::Fact(Fact::FileArrivalLocation) => {
                self.plan.job.file_arrival_url.clone().unwrap_or_default()
            }
            Reference::TableCommit { table, timestamp } => {
                let commit = commits()
                    .find(|(name, _)| table.as_ref().is_none_or(|it| it == *name))
                    .map(|(_, commit)| commit);
                let time = |commit: &Json| {
                    Some(format!("{:.3}", Timestamp::from_millisecond(commit[1].as_i64()?).ok()?))
                };
                commit
                    .and_then(|it| if *timestamp { time(it) } else { Some(it[0].to_string()) })
                    .unwrap_or_default()
            }
            _ => return Err("it is not available here".into()),
        })
    }

    fn of_task(&self, key: &str, field: &TaskField) -> Result<String, String> {
        let is_omitted = self.plan.omitted.iter().any(|it| it == key);
        if let TaskField::Value(name) = field {
            let value = self.values.get(key).and_then(|values| values.get(name)).map(as_text);
            let looped_over_nothing = |(task, step): (&Task, &super::step::Step)| {
                task.inner().is_some_and(|it| it.key == key)
                    && step.attempt.output.items.is_some_and(|it| it.total == 0)
            };
            let value = value.or_else(|| {
                self.plan
                    .tasks
                    .iter()
                    .zip(&self.steps)
                    .any(looped_over_nothing)
                    .then(|| "[]".into())
            });
            let help = if is_omitted {
                format!(" in any earlier run; pass `--task-value {key}.{name}=JSON`")
            } else {
                String::new()
            };
            return value.ok_or_else(|| format!("task `{key}` did not set it{help}"));
        }
        let inner = || {
            self.plan
                .tasks
                .iter()
                .position(|task| task.inner().is_some_and(|inner| inner.key == key))
        };
        let position = self
            .positions
            .get(key)
            .copied()
            .or_else(inner)
            .ok_or_else(|| format!("task `{key}` is not part of this run"))?;
        let attempt = &self.steps[position].attempt;
        let rows = || {
            attempt.output.rows.as_deref().ok_or_else(|| format!("task `{key}` has no output rows"))
        };
        let first_row =
            || rows()?.first().ok_or_else(|| format!("the query of task `{key}` returned no rows"));
        Ok(match field {
            TaskField::RunId => attempt.id.to_string(),
            TaskField::ExecutionCount => attempt.executions.to_string(),
            TaskField::NotebookPath => notebook_path(&self.plan.tasks[position]),
            TaskField::ResultState => attempt
                .outcome
                .ok_or_else(|| format!("task `{key}` has not ended"))?
                .name()
                .to_lowercase(),
            TaskField::ErrorCode => attempt.error_code.clone(),
            TaskField::Rows => Json::from(rows()?).to_string(),
            TaskField::FirstRow => first_row()?.to_string(),
            TaskField::Column(name) => as_text(
                first_row()?
                    .get(name)
                    .ok_or_else(|| format!("the result has no column `{name}`"))?,
            ),
            _ => return Err(format!("task `{key}` has no such output when it runs locally")),
        })
    }
}

fn notebook_path(task: &Task) -> String {
    task.definition
        .get("notebook_task")
        .and_then(|it| it["notebook_path"].as_str())
        .unwrap_or_default()
        .into()
}
