//! The flags that shape a run, which `plan`, `run` and `backfill` share.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value as Json;

use super::global::pairs;
use super::usage;
use crate::language::time_zone::parse_instant;
use crate::plan::{Action, Inputs, Plan};

#[derive(clap::Args, Default, PartialEq)]
pub struct InputFlags {
    /// Job parameters, which beat the defaults and each task's own
    #[arg(long, value_name = "NAME=VALUE,...")]
    params: Vec<String>,
    /// Parameters for every notebook of a job that declares none, as pairs or as a JSON object
    #[arg(long, value_name = "NAME=VALUE,...", conflicts_with = "params")]
    notebook_params: Vec<String>,
    /// Run only these tasks; `+a` adds what `a` waits for, and `a+` what waits for it
    #[arg(long, value_delimiter = ',', value_name = "TASK,...")]
    only: Vec<String>,
    /// Do not run this task, but run what depends on it
    #[arg(long, value_delimiter = ',', value_name = "TASK")]
    skip: Vec<String>,
    /// A value for a task that does not run; text that is not JSON is taken as a string
    #[arg(long, value_name = "TASK.KEY=JSON")]
    task_value: Vec<String>,
    /// For pipelines: build only these tables
    #[arg(long, value_delimiter = ',', value_name = "TABLE,...")]
    refresh: Vec<String>,
    /// For pipelines: reset these tables, and build them again
    #[arg(long, value_delimiter = ',', value_name = "TABLE,...")]
    full_refresh: Vec<String>,
    /// For pipelines: ask for a full refresh, which locally every update is
    #[arg(long, conflicts_with_all = ["refresh", "full_refresh"])]
    full_refresh_all: bool,
}

pub fn instant(text: &str) -> Result<Timestamp, String> {
    parse_instant(text).ok_or_else(|| {
        "write a date such as 2026-05-01, or a time such as 2026-05-01T06:00:00Z".into()
    })
}

/// A logical time as it was typed.
#[derive(Clone, Copy)]
pub struct When {
    pub time: Timestamp,
    is_bare_date: bool,
}

pub fn when(text: &str) -> Result<When, String> {
    Ok(When { time: instant(text)?, is_bare_date: !text.contains(':') })
}

/// With one `=`, commas belong to the value, so that `regions=SP,RJ` needs no quotes.
fn parameters(flag: &str, texts: &[String]) -> Result<Vec<(String, String)>> {
    let parse = |text: &String| match (
        serde_json::from_str::<serde_json::Map<String, Json>>(text),
        text.split_once('='),
    ) {
        (Ok(object), _) => Ok(object
            .into_iter()
            .map(|(name, value)| (name, crate::language::reference::as_text(&value)))
            .collect()),
        (_, Some((name, value)))
            if !value.contains('=') && !name.is_empty() && !name.contains(['"', ',']) =>
        {
            Ok(vec![(name.into(), value.into())])
        }
        _ => pairs(flag, text),
    };
    Ok(texts.iter().map(parse).collect::<Result<Vec<_>>>()?.concat())
}

impl InputFlags {
    /// Lays the flags over `inputs`.
    pub fn apply(&self, mut inputs: Inputs) -> Result<Inputs> {
        inputs.parameters.extend(parameters("--params", &self.params)?);
        for (name, value) in parameters("--notebook-params", &self.notebook_params)? {
            inputs.overrides.entry("notebook_params".into()).or_default()[name] = value.into();
        }
        if self.refreshes() {
            let mut asked = serde_json::json!({ "full_refresh": self.full_refresh_all, "refresh_selection": self.refresh });
            if !self.full_refresh.is_empty() {
                asked["full_refresh_selection"] = self.full_refresh.clone().into();
            }
            inputs.overrides.insert("pipeline_params".into(), asked);
        }
        inputs.only.extend(self.only.iter().map(|key| key.trim().to_string()));
        inputs.skip.extend(self.skip.iter().map(|key| key.trim().to_string()));
        for flag in &self.task_value {
            let parts =
                flag.split_once('=').and_then(|(name, value)| Some((name.split_once('.')?, value)));
            let ((task, key), value) = parts
                .ok_or_else(|| usage(format!("--task-value takes TASK.KEY=JSON, not `{flag}`")))?;
            inputs
                .task_values
                .entry(task.into())
                .or_default()
                .insert(key.into(), serde_json::from_str(value).unwrap_or(value.into()));
        }
        Ok(inputs)
    }

    fn refreshes(&self) -> bool {
        self.full_refresh_all || !self.refresh.is_empty() || !self.full_refresh.is_empty()
    }

    pub fn for_a_pipeline_update(&self) -> Result<Inputs> {
        anyhow::ensure!(
            self.params.is_empty() && self.notebook_params.is_empty() && self.only.is_empty(),
            usage(
                "a pipeline's update takes no `--params`, `--notebook-params` or `--only`; set its `configuration`, and deploy"
            )
        );
        self.for_a_workspace()
    }

    /// A flag that no task of the plan would act on is a slip.
    pub fn must_have_an_effect(&self, plan: &Plan) -> Result<()> {
        let has = |is_wanted: fn(&Action) -> bool| plan.all_tasks().any(|it| is_wanted(&it.action));
        anyhow::ensure!(
            !self.refreshes() || has(|it| matches!(it, Action::Pipeline(_))),
            usage("no task of this run updates a pipeline, so there is nothing to refresh")
        );
        anyhow::ensure!(
            self.notebook_params.is_empty() || has(|it| matches!(it, Action::Notebook { .. })),
            usage("no task of this run is a notebook, so `--notebook-params` would do nothing")
        );
        Ok(())
    }

    pub fn selects_tasks(&self) -> bool {
        !self.only.is_empty()
    }

    pub fn for_a_workspace(&self) -> Result<Inputs> {
        anyhow::ensure!(
            self.skip.is_empty() && self.task_value.is_empty(),
            usage("`--skip` and `--task-value` work only on the embedded engine")
        );
        self.at(None)
    }

    pub fn at(&self, date: Option<When>) -> Result<Inputs> {
        let now =
            When { time: Timestamp::from_millisecond(crate::engine::now())?, is_bare_date: false };
        let When { time, is_bare_date } = date.unwrap_or(now);
        self.apply(Inputs { logical_time: time, is_bare_date, ..Inputs::default() })
    }
}
