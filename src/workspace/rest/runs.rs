//! The runs of deployed jobs and pipelines.

use std::time::Duration;

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::client::Repeat;
use super::{Rest, items, job_id};
use crate::language::reference::as_text;
use crate::plan::Inputs;

/// Asks often at first, and then every ten seconds, telling `on_state` of each change.
fn wait(
    mut ask: impl FnMut() -> Result<Json>,
    state_at: &str,
    final_states: [&str; 3],
    on_state: &dyn Fn(&str),
) -> Result<Json> {
    let (mut pause, mut last) = (Duration::from_millis(200), String::new());
    loop {
        let answer = ask()?;
        let state = answer.pointer(state_at).and_then(Json::as_str).unwrap_or("UNKNOWN");
        if final_states.contains(&state) {
            return Ok(answer);
        }
        if std::mem::replace(&mut last, state.into()) != state {
            on_state(
                format!("{state} {}", answer["run_page_url"].as_str().unwrap_or_default())
                    .trim_end(),
            );
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_secs(10));
    }
}

/// Adds the inputs that are set to a request.
fn with_inputs(mut request: Json, inputs: &Inputs) -> Json {
    let chosen = [("job_parameters", json!(inputs.parameters)), ("only", json!(inputs.only))];
    let given = chosen
        .into_iter()
        .chain(inputs.overrides.iter().map(|(name, value)| (name.as_str(), value.clone())));
    given
        .filter(|(_, value)| *value != json!({}) && *value != json!([]))
        .for_each(|(name, value)| request[name] = value);
    request
}

impl Rest {
    pub fn jobs(&self) -> Result<Vec<Json>> {
        Ok(items(&self.client.get_all("2.2/jobs/list", &[("limit", "100")])?["jobs"]).into())
    }

    /// Latest first.
    pub fn runs(&self, job: Option<&str>, limit: usize) -> Result<Vec<Json>> {
        let (mut runs, mut token) = (Vec::new(), None::<String>);
        loop {
            let query = [("limit", Some("25")), ("job_id", job), ("page_token", token.as_deref())];
            let page = self.client.get(
                "2.2/jobs/runs/list",
                &query
                    .into_iter()
                    .filter_map(|(name, value)| Some((name, value?)))
                    .collect::<Vec<_>>(),
            )?;
            runs.extend(items(&page["runs"]).iter().take(limit - runs.len()).cloned());
            token = page["next_page_token"].as_str().filter(|it| !it.is_empty()).map(String::from);
            if token.is_none() || runs.len() == limit {
                return Ok(runs);
            }
        }
    }

    /// Returns the run's id.
    pub fn start_run(&self, job: &str, inputs: &Inputs) -> Result<String> {
        // The token makes it safe to send again.
        let request = with_inputs(
            json!({ "job_id": job_id(job)?, "idempotency_token": uuid::Uuid::new_v4().to_string() }),
            inputs,
        );
        Ok(as_text(
            &self.client.send(Method::POST, "2.2/jobs/run-now", Repeat::Safe, &request)?["run_id"],
        ))
    }

    /// With no `tasks`, those that failed.
    pub fn repair_run(&self, run: &str, tasks: &[String], inputs: &Inputs) -> Result<()> {
        let known = self
            .client
            .get_all("2.2/jobs/runs/get", &[("run_id", run), ("include_history", "true")])?;
        let mut request = with_inputs(
            json!({ "run_id": known["run_id"], "rerun_dependent_tasks": true }),
            inputs,
        );
        let (field, chosen) = if tasks.is_empty() {
            ("rerun_all_failed_tasks", json!(true))
        } else {
            ("rerun_tasks", json!(tasks))
        };
        request[field] = chosen;
        items(&known["repair_history"])
            .iter()
            .rfind(|it| it["type"] == "REPAIR")
            .into_iter()
            .for_each(|it| request["latest_repair_id"] = it["id"].clone());
        self.client.send(Method::POST, "2.2/jobs/runs/repair", Repeat::Unsafe, &request).map(drop)
    }

    pub fn cancel_run(&self, run: &str) -> Result<()> {
        self.post("2.2/jobs/runs/cancel", json!({ "run_id": job_id(run)? }))
    }

    pub fn wait_for_run(&self, run: &str, on_state: &dyn Fn(&str)) -> Result<()> {
        let ask = || self.client.get("2.2/jobs/runs/get", &[("run_id", run)]);
        wait(ask, "/state/life_cycle_state", ["TERMINATED", "SKIPPED", "INTERNAL_ERROR"], on_state)
            .map(drop)
    }

    /// The `runs/get` object, in which each task also has its output.
    pub fn run_with_output(&self, run: &str) -> Result<Json> {
        let mut run = self.client.get_all("2.2/jobs/runs/get", &[("run_id", run)])?;
        let with_output = |task: &Json| {
            // A task that never ran has no output to ask for.
            let output = self
                .client
                .get("2.2/jobs/runs/get-output", &[("run_id", &as_text(&task["run_id"]))])
                .unwrap_or_default();
            let fields =
                output.as_object().into_iter().flatten().filter(|(name, _)| *name != "metadata");
            task.as_object()
                .into_iter()
                .flatten()
                .chain(fields)
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect::<Json>()
        };
        run["tasks"] = items(&run["tasks"]).iter().map(with_output).collect();
        Ok(run)
    }

    /// Returns the update as it ended.
    pub fn run_pipeline(&self, id: &str, inputs: &Inputs, on_state: &dyn Fn(&str)) -> Result<Json> {
        let request = inputs.overrides.get("pipeline_params").cloned().unwrap_or(json!({}));
        let started = as_text(
            &self.client.send(
                Method::POST,
                &format!("2.0/pipelines/{id}/updates"),
                Repeat::Unsafe,
                &request,
            )?["update_id"],
        );
        let ask = || self.client.get(&format!("2.0/pipelines/{id}/updates/{started}"), &[]);
        let mut update = wait(ask, "/update/state", ["COMPLETED", "FAILED", "CANCELED"], on_state)?
            ["update"]
            .take();
        if update["state"] == "FAILED" {
            let events = self
                .client
                .get(&format!("2.0/pipelines/{id}/events"), &[("max_results", "100")])
                .unwrap_or_default();
            let errors = items(&events["events"])
                .iter()
                .filter(|it| it["level"] == "ERROR" && it["origin"]["update_id"] == started);
            update["error"] =
                errors.filter_map(|it| it["message"].as_str()).collect::<Vec<_>>().join(" ").into();
        }
        Ok(update)
    }
}
