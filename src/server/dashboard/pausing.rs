//! Pauses a job's triggers, and puts them back as they were.

use anyhow::Result;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::pages::go_to;
use crate::deploy::last_deployed_job;
use crate::engine::triggers::rule::{set_paused, trigger_settings};
use crate::operations::runs::active_runs_of;
use crate::server::call::Call;
use crate::store::{Phase, Resource, Run, Trigger};
use crate::workspace::Embedded;

/// A job's triggers at the time of a pause.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Pause {
    before: Json,
    /// As the bundle had them. A deploy that pauses a job which is paused here changes nothing else.
    deployed: Json,
}

fn deployed_triggers(call: &Call, job: &Resource) -> Result<Json> {
    let workspace = Embedded::new(&call.server.state, &job.target);
    let deployed = last_deployed_job(&workspace, &job.id, &job.settings)?;
    Ok(trigger_settings(&deployed.unwrap_or_default()))
}

fn mark_of(job: &Resource) -> String {
    format!("before-pause/{}", job.id)
}

fn job_page(job: &Resource) -> Response {
    go_to(&format!("/jobs/{}", job.id))
}

/// The job's triggers before a pause from here, unless a deploy has changed them since.
pub(super) fn before_pause(call: &Call, job: &Resource) -> Result<Option<Json>> {
    let Some(mark) = call.store.mark(&mark_of(job))? else { return Ok(None) };
    let Pause { before, deployed } = serde_json::from_str(&mark.value)?;
    let mut paused = before.clone();
    set_paused(&mut paused, true);
    let is_unchanged =
        paused == trigger_settings(&job.settings) && deployed == deployed_triggers(call, job)?;
    Ok(is_unchanged.then_some(before))
}

pub(super) fn pause(call: &Call, mut job: Resource) -> Result<Response> {
    let before = trigger_settings(&job.settings);
    set_paused(&mut job.settings, true);
    if before != trigger_settings(&job.settings) {
        let pause = Pause { before, deployed: deployed_triggers(call, &job)? };
        call.store.put_mark(&mark_of(&job), &serde_json::to_string(&pause)?, None)?;
        call.save(&job)?;
    }
    Ok(job_page(&job))
}

/// A trigger that the YAML had paused stays so.
pub(super) fn resume(call: &Call, mut job: Resource) -> Result<Response> {
    if let Some(Json::Object(before)) = before_pause(call, &job)? {
        for (field, settings) in before {
            job.settings[field] = settings;
        }
        call.save(&job)?;
        call.store.remove_mark(&mark_of(&job))?;
    }
    Ok(job_page(&job))
}

/// For a job that was deployed paused, as in development mode.
pub(super) fn switch_on(call: &Call, mut job: Resource) -> Result<Response> {
    set_paused(&mut job.settings, false);
    call.save(&job)?;
    Ok(job_page(&job))
}

/// Those that a trigger has started. A pause does not stop them, since each may stand for a file that has arrived.
pub(super) fn queued_by_triggers(call: &Call, job: &Resource) -> Result<Vec<Run>> {
    let mut runs = active_runs_of(call.store, Some(job))?;
    runs.retain(|run| {
        run.phase == Phase::Queued
            && ![Trigger::OneTime, Trigger::RunJobTask].contains(&run.trigger)
    });
    Ok(runs)
}

pub(super) fn cancel_queued(call: &Call, job: &Resource) -> Result<Response> {
    call.cancel(&queued_by_triggers(call, job)?)?;
    Ok(job_page(job))
}
