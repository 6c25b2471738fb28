//! Cancels and repairs. Each form says how many repairs the run had when it was shown, so that a click which comes
//! twice, or from a stale page, does nothing.

use anyhow::Result;
use axum::response::Response;

use super::pages::go_to;
use super::repair_page::RepairPage;
use crate::operations::runs::RunError;
use crate::plan::Inputs;
use crate::server::call::Call;
use crate::store::Run;

fn is_as_it_was_shown(call: &Call, run: &Run) -> Result<bool> {
    Ok(call.request.number("repairs")?.is_none_or(|shown| shown == run.repairs.len() as i64))
}

pub(super) fn cancel(call: &Call, run: Run) -> Result<Response> {
    let page = go_to(&format!("/runs/{}", run.id));
    if is_as_it_was_shown(call, &run)? {
        call.cancel(&[run])?;
    }
    Ok(page)
}

pub(super) fn repair(call: &Call, run: Run) -> Result<Response> {
    let page = go_to(&format!("/runs/{}", run.id));
    if !is_as_it_was_shown(call, &run)? {
        return Ok(page);
    }
    match start_repair(call, run) {
        // The same click has got there first.
        Err(error) if matches!(error.downcast_ref(), Some(RunError::UnderWay(_))) => Ok(page),
        outcome => Ok(outcome?.unwrap_or(page)),
    }
}

/// Returns a new preview, and starts nothing, if other tasks would run than were shown.
fn start_repair(call: &Call, run: Run) -> Result<Option<Response>> {
    let preview = RepairPage::new(call, &run)?;
    if preview.has_changed {
        return Ok(Some(preview.render()?));
    }
    call.repair(run, Vec::from_iter(call.request.text("task")), Inputs::default())?;
    Ok(None)
}
