//! Plans one task: the settings that every type has, and the action of its own type.

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::context::Planner;
use super::monitoring::{limits, notifications};
use super::no_action::WhyNoAction;
use crate::language::reference::{Fact, Reference};
use crate::language::task_kind::TaskKind;
use crate::model::{RunIf, Task};
use crate::plan::legacy_override::LegacyOverride;
use crate::plan::{Action, Environment, PlanError, Retry, Template};
use crate::syntax::Node;

impl Planner<'_> {
    /// The task with no edges, since those depend on which tasks the run takes.
    pub(super) fn task(&self, task: &Task) -> Result<crate::plan::Task, PlanError> {
        // Fails if the key holds a variable with no value.
        self.read.text(task.place())?;
        let mut action = self.action(task)?;
        self.fill_what_is_known(&mut action, task)?;
        Ok(crate::plan::Task {
            key: task.key.into(),
            depends_on: Vec::new(),
            run_if: self.run_if(task)?,
            disabled: self.read.is_on(task.node, "disabled")?,
            retry: self.retry(task.node)?,
            limits: limits(self.read, task.node)?,
            notifications: notifications(self.read, task.node),
            compute: self.compute(task),
            caveat: self.caveat(&action),
            action,
            definition: self.definition(task),
        })
    }

    fn run_if(&self, task: &Task) -> Result<RunIf, PlanError> {
        // Fails if it holds a variable with no value.
        self.read.text_at(task.node, "run_if")?;
        Ok(task.run_if().unwrap_or_default())
    }

    fn retry(&self, task: &Node) -> Result<Retry, PlanError> {
        let read = self.read;
        Ok(Retry {
            max_retries: read.whole_number(task, "max_retries")?.unwrap_or(0),
            min_interval_millis: read.whole_number(task, "min_retry_interval_millis")?.unwrap_or(0),
            on_timeout: read.is_on(task, "retry_on_timeout")?,
        })
    }

    fn definition(&self, task: &Task) -> IndexMap<String, Json> {
        // Room for more would add up over thousands of tasks.
        let mut definition = IndexMap::with_capacity(1);
        if let Some(body) = task.body {
            definition.insert(body.key.to_string(), self.read.data_for_display(&body.value));
        }
        definition
    }

    fn fill_what_is_known(&self, action: &mut Action, task: &Task) -> Result<(), PlanError> {
        action.edit_templates(|template| template.splice(|reference| self.parameter(reference)));
        action.each_template(|template| {
            template.fill(&mut |reference| self.known_now(reference, task))
        })?;
        if let Action::ForEach { inputs, items, .. } = action {
            *items = inputs.text().and_then(|text| serde_json::from_str(text).ok());
        }
        Ok(())
    }

    fn known_now(&self, reference: &Reference, task: &Task) -> Result<Option<String>, PlanError> {
        match reference {
            Reference::Fact(Fact::TaskName) => Ok(Some(task.key.into())),
            Reference::Parameter(_) => {
                Ok(self.parameter(reference).and_then(Template::text).map(String::from))
            }
            other => self.plan.value_of(other).map_err(PlanError),
        }
    }

    /// The value of the job parameter that a reference names, if it names one.
    fn parameter(&self, reference: &Reference) -> Option<&Template> {
        let Reference::Parameter(name) = reference else { return None };
        let parameter = self.plan.parameters.iter().find(|parameter| parameter.name == *name)?;
        Some(&parameter.value)
    }

    fn action(&self, task: &Task) -> Result<Action, PlanError> {
        if self.plan.inputs.skip.iter().any(|key| key == task.key) {
            return Ok(Action::Skip);
        }
        if task.body.is_none() {
            return Err(PlanError("it does not say what to run".into()));
        }
        let body = self.read.group(task.node, task.type_key())?;
        let action = match task.kind {
            Some(kind) => self.action_of_kind(kind, task, &body),
            None => Err(unsupported_type(task)),
        };
        match action {
            Ok(action) => Ok(action),
            Err(WhyNoAction::Unsupported(reason)) => Ok(Action::Unsupported { reason }),
            Err(WhyNoAction::Invalid(error)) => Err(error),
        }
    }

    fn action_of_kind(
        &self,
        kind: TaskKind,
        task: &Task,
        body: &Node,
    ) -> Result<Action, WhyNoAction> {
        match kind {
            TaskKind::Alert => self.alert(body),
            TaskKind::Command => self.command(body),
            TaskKind::Condition => self.condition(body),
            TaskKind::Dashboard => self.dashboard(body),
            TaskKind::Dbt => self.dbt(task, body),
            TaskKind::ForEach => self.for_each(task, body),
            TaskKind::Notebook => self.notebook(task, body),
            TaskKind::Pipeline => self.pipeline(body).map(Action::Pipeline),
            TaskKind::PythonWheel => self.wheel(task, body),
            TaskKind::RunJob => self.child_run(task, body).map(Action::RunJob),
            TaskKind::Sensor => self.sensor(task, body).map(Action::Sensor),
            TaskKind::SparkJar => self.spark_submit(task, body, LegacyOverride::Jar),
            TaskKind::SparkPython => self.script(task, body),
            TaskKind::SparkSubmit => self.spark_submit(task, body, LegacyOverride::SparkSubmit),
            TaskKind::Sql => self.sql(body),
            TaskKind::AiFunction
            | TaskKind::AiRuntime
            | TaskKind::CleanRoomsNotebook
            | TaskKind::DbtCloud
            | TaskKind::DbtPlatform
            | TaskKind::GenAiCompute
            | TaskKind::PowerBi
            | TaskKind::PythonOperator => Err(unsupported_type(task)),
        }
    }

    fn command(&self, body: &Node) -> Result<Action, WhyNoAction> {
        Ok(Action::Command {
            command: self.listed(body, "command")?,
            env: self.named(body, "env")?,
        })
    }

    fn condition(&self, body: &Node) -> Result<Action, WhyNoAction> {
        Ok(Action::Condition {
            op: self.read.required(body, "op")?,
            left: self.template_at(body, "left")?,
            right: self.template_at(body, "right")?,
        })
    }

    fn dbt(&self, task: &Task, body: &Node) -> Result<Action, WhyNoAction> {
        let folder = if body.has("project_directory") {
            self.code_path(body, "project_directory")?
        } else {
            self.repository_root().unwrap_or(".".into())
        };
        Ok(Action::Dbt {
            folder,
            commands: self.listed_or_given(body, "commands", LegacyOverride::Dbt)?,
            catalog: self.read.text_at(body, "catalog")?,
            schema: self.read.text_at(body, "schema")?.unwrap_or("default".into()),
            environment: self.environment(task)?,
        })
    }

    fn for_each(&self, task: &Task, body: &Node) -> Result<Action, WhyNoAction> {
        let inputs = self.template_at(body, "inputs")?;
        let concurrency = self.read.whole_number(body, "concurrency")?.unwrap_or(1) as usize;
        let Some(inner) = &task.inner else {
            // A variable with no value is the better explanation, if that is the cause.
            self.read.group(body, "task")?;
            return Err(WhyNoAction::Invalid(PlanError(
                "a for-each needs one plain `task`".into(),
            )));
        };
        Ok(Action::ForEach { inputs, items: None, concurrency, task: Box::new(self.task(inner)?) })
    }

    fn notebook(&self, task: &Task, body: &Node) -> Result<Action, WhyNoAction> {
        Ok(Action::Notebook {
            path: self.code_path(body, "notebook_path")?,
            parameters: self.merged_parameters(
                body,
                "base_parameters",
                LegacyOverride::Notebook,
            )?,
            environment: self.environment(task)?,
        })
    }

    fn wheel(&self, task: &Task, body: &Node) -> Result<Action, WhyNoAction> {
        Ok(Action::Wheel {
            package: self.read.required(body, "package_name")?,
            entry_point: self.read.required(body, "entry_point")?,
            arguments: self.wheel_arguments(body)?,
            environment: self.environment(task)?,
        })
    }

    fn script(&self, task: &Task, body: &Node) -> Result<Action, WhyNoAction> {
        Ok(Action::Script {
            path: self.code_path(body, "python_file")?,
            arguments: self.listed_or_given(body, "parameters", LegacyOverride::Python)?,
            environment: self.environment(task)?,
        })
    }

    fn spark_submit(
        &self,
        task: &Task,
        body: &Node,
        legacy: LegacyOverride,
    ) -> Result<Action, WhyNoAction> {
        Ok(Action::SparkSubmit {
            main_class: self.read.text_at(body, "main_class_name")?,
            arguments: self.listed_or_given(body, "parameters", legacy)?,
            environment: self.environment(task)?,
        })
    }

    fn sql(&self, body: &Node) -> Result<Action, WhyNoAction> {
        if !body.has("file") {
            let reason =
                "a saved query, alert or dashboard lives in the workspace; put the SQL in a `file`";
            return Err(WhyNoAction::Unsupported(reason.into()));
        }
        Ok(Action::Sql {
            path: self.code_path(body, "file.path")?,
            parameters: self.merged_parameters(body, "parameters", LegacyOverride::Sql)?,
            environment: Environment::default(),
        })
    }
}

fn unsupported_type(task: &Task) -> WhyNoAction {
    WhyNoAction::Unsupported(format!("a `{}` cannot run locally", task.type_key()))
}
