//! A run as the Jobs API's `runs/get` object, with each task's `runs/get-output` fields.

use anyhow::Result;
use foldhash::HashMap;
use serde_json::{Map, Value as Json, json};

use crate::plan::{Action, Task};
use crate::store::{Attempt, Outcome, Phase, Run, Store, latest_attempts};

/// A length of time for people.
pub fn span(millis: crate::store::Millis) -> String {
    match millis.max(0) {
        millis @ ..1_000 => format!("{millis}ms"),
        millis @ ..60_000 => format!("{:.1}s", millis as f64 / 1000.0),
        millis @ ..3_600_000 => format!("{}m{:02}s", millis / 60_000, millis / 1000 % 60),
        millis => format!("{}h{:02}m", millis / 3_600_000, millis / 60_000 % 60),
    }
}

/// The run without its tasks, as `runs/list` has it.
pub fn summary(run: &Run) -> Json {
    let life_cycle = match run.phase {
        Phase::Queued => "QUEUED",
        Phase::Running => "RUNNING",
        Phase::Ended(_) if run.is_interrupted => "INTERNAL_ERROR",
        Phase::Ended(Outcome::MaximumConcurrentRunsReached) => "SKIPPED",
        Phase::Ended(_) => "TERMINATED",
    };
    let start = run.start_time.unwrap_or(run.queue_time);
    let mut view = json!({
        "job_id": run.job_id, "run_id": run.id, "job_run_id": run.id, "number_in_job": run.id, "original_attempt_run_id": run.id,
        "run_name": run.job_name, "run_type": if run.is_one_off { "SUBMIT_RUN" } else { "JOB_RUN" }, "trigger": run.trigger.name().to_uppercase(),
        "creator_user_name": crate::plan::USER_NAME,
        "start_time": start, "end_time": run.end_time.unwrap_or(0), "run_duration": run.end_time.map_or(0, |end| end - start),
        "queue_duration": start - run.queue_time, "setup_duration": 0, "execution_duration": 0, "cleanup_duration": 0,
        "job_key": run.job, "logical_time": run.inputs.logical_time,
    });
    add_state(&mut view, life_cycle, run.outcome(), &run.message, "RunExecutionError");
    if run.phase == Phase::Queued {
        view["state"]["queue_reason"] = "the job is at its `max_concurrent_runs`".into();
        view["status"]["queue_details"] = json!({ "code": "MAX_CONCURRENT_RUNS_REACHED", "message": view["state"]["queue_reason"] });
    }
    let optional = [
        ("trigger_info", run.parent_attempt.map(|attempt| json!({ "run_id": attempt }))),
        ("trigger_reason", (!run.reason.is_empty()).then(|| json!(run.reason))),
        ("trigger_run_id", run.name.clone().map(Json::from)),
        (
            "overriding_parameters",
            (!run.inputs.overrides.is_empty()).then(|| json!(run.inputs.overrides)),
        ),
        ("warnings", (!run.warnings.is_empty()).then(|| json!(run.warnings))),
    ];
    extend(&mut view, optional);
    view
}

pub fn whole(store: &Store, run: &Run) -> Result<Json> {
    let (plan, attempts) = (store.plan(run.id)?, store.attempts(run.id)?);
    let planned: HashMap<&str, &Task> = plan.all_tasks().map(|it| (it.key.as_str(), it)).collect();
    let mut items: HashMap<i64, Vec<Json>> = HashMap::default();
    for (attempt, (outer, ..)) in attempts.iter().filter_map(|it| Some((it, it.item.as_ref()?))) {
        items.entry(*outer).or_default().push(task(
            attempt,
            planned.get(attempt.task.as_str()).copied(),
            run,
        ));
    }
    let latest = latest_attempts(&attempts);
    let unstarted = plan.tasks.iter().filter(|it| !latest.contains_key(it.key.as_str()));
    let unstarted: Vec<Attempt> =
        unstarted.map(|it| Attempt { task: it.key.clone(), ..Attempt::default() }).collect();
    let tasks = attempts.iter().filter(|it| it.item.is_none()).chain(&unstarted).map(|attempt| {
        let mut view = task(attempt, planned.get(attempt.task.as_str()).copied(), run);
        extend(&mut view, [("iterations", items.remove(&attempt.id).map(Json::from))]);
        view
    });
    let mut view = summary(run);
    view["tasks"] = tasks.collect();
    view["job_parameters"] = plan
        .parameters
        .iter()
        .map(|it| json!({ "name": it.name, "default": it.default, "value": it.value.to_string() }))
        .collect();
    view["repair_history"] = history(run, &attempts);
    let notice = |it: &crate::store::Notice| json!({ "event": it.event, "channel": it.channel, "recipient": it.recipient, "status": it.status });
    let notices: Vec<Json> = store.notices(run.id)?.iter().map(notice).collect();
    extend(&mut view, [("notifications", (!notices.is_empty()).then(|| notices.into()))]);
    Ok(view)
}

fn extend<const N: usize>(view: &mut Json, fields: [(&str, Option<Json>); N]) {
    fields
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .for_each(|(name, value)| view[name] = value);
}

fn add_state(
    view: &mut Json,
    life_cycle: &str,
    outcome: Option<Outcome>,
    message: &str,
    error_code: &str,
) {
    let was_stopped = matches!(outcome, Some(Outcome::Canceled | Outcome::Timedout));
    view["state"] = json!({ "life_cycle_state": life_cycle, "state_message": message, "user_cancelled_or_timedout": was_stopped });
    view["status"] = json!({ "state": life_cycle.trim_end_matches("_FOR_RETRY") });
    let Some(outcome) = outcome else { return };
    let code = match (outcome, error_code) {
        _ if life_cycle == "INTERNAL_ERROR" => "INTERNAL_ERROR".into(),
        (Outcome::Failed, "InvalidRunConfiguration") => "INVALID_RUN_CONFIGURATION".into(),
        (Outcome::Failed, "LibraryInstallationError") => "LIBRARY_INSTALLATION_ERROR".into(),
        (Outcome::Failed, _) => "RUN_EXECUTION_ERROR".into(),
        (Outcome::Timedout, _) => "CANCELED".into(),
        (Outcome::Canceled, _) => "USER_CANCELED".into(),
        (Outcome::Excluded | Outcome::UpstreamFailed | Outcome::UpstreamCanceled, _) => {
            "SKIPPED".into()
        }
        (Outcome::MaximumConcurrentRunsReached, _) => "MAX_CONCURRENT_RUNS_EXCEEDED".into(),
        (other, _) => other.name(),
    };
    let kind = if life_cycle == "INTERNAL_ERROR" {
        life_cycle
    } else if outcome.is_failure() {
        "CLIENT_ERROR"
    } else {
        "SUCCESS"
    };
    view["state"]["result_state"] = json!(outcome);
    view["status"] = json!({ "state": "TERMINATED", "termination_details": { "code": code, "type": kind, "message": message } });
}

fn task(attempt: &Attempt, planned: Option<&Task>, run: &Run) -> Json {
    let life_cycle = match (attempt.outcome, attempt.start_time) {
        _ if attempt.is_interrupted => "INTERNAL_ERROR",
        (Some(Outcome::Excluded), _) | (Some(_), None) => "SKIPPED",
        (Some(_), Some(_)) => "TERMINATED",
        (None, Some(_)) => "RUNNING",
        (None, None) if attempt.next_time.is_some() => "WAITING_FOR_RETRY",
        (None, None) if run.outcome().is_some() => "SKIPPED",
        (None, None) => "BLOCKED",
    };
    let duration = attempt.start_time.zip(attempt.end_time).map_or(0, |(start, end)| end - start);
    let mut view = json!({
        "task_key": attempt.task, "run_id": attempt.id, "attempt_number": attempt.number,
        "start_time": attempt.start_time.unwrap_or(0), "end_time": attempt.end_time.unwrap_or(0),
        "setup_duration": 0, "execution_duration": duration, "cleanup_duration": 0,
    });
    add_state(&mut view, life_cycle, attempt.outcome, &attempt.message, &attempt.error_code);
    let output = &attempt.output;
    if let Some(planned) = planned {
        extend(
            &mut view,
            [
                ("run_if", Some(json!(planned.run_if))),
                ("depends_on", (!planned.depends_on.is_empty()).then(|| json!(planned.depends_on))),
            ],
        );
        for (kind, settings) in
            planned.definition.iter().filter(|(_, settings)| settings.is_object())
        {
            view[kind] = settings.clone();
            let outcome = output
                .result
                .clone()
                .filter(|_| matches!(planned.action, Action::Condition { .. }))
                .map(Json::from);
            extend(&mut view[kind], [("outcome", outcome), ("stats", output.items.map(stats))]);
            extend(
                &mut view,
                [(
                    "resolved_values",
                    (!attempt.arguments.is_empty())
                        .then(|| json!({ kind: resolved(kind, attempt) })),
                )],
            );
        }
    }
    let is_notebook =
        view.get("notebook_task").is_some() && attempt.outcome == Some(Outcome::Success);
    let exit_value = || {
        output.result.as_ref().map_or(
            json!({}),
            |result| json!({ "result": result, "truncated": output.is_truncated }),
        )
    };
    let outputs = [
        ("notebook_output", is_notebook.then(exit_value)),
        ("run_job_output", output.child_run.map(|id| json!({ "run_id": id }))),
        (
            "sql_output",
            output
                .rows
                .as_ref()
                .map(|rows| json!({ "rows": rows, "truncated": output.is_truncated })),
        ),
        (
            "error",
            attempt
                .outcome
                .filter(|it| it.is_failure() && attempt.start_time.is_some())
                .map(|_| json!(attempt.message)),
        ),
        ("error_trace", output.error_trace.clone().map(Json::from)),
        ("task_values", (!output.values.is_empty()).then(|| json!(output.values))),
        (
            "iteration",
            attempt
                .item
                .as_ref()
                .map(|(_, index, input)| json!({ "index": index, "input": input })),
        ),
    ];
    extend(&mut view, outputs);
    view
}

fn stats(tally: crate::store::Tally) -> Json {
    let completed = tally.succeeded + tally.failed;
    json!({ "task_run_stats": {
        "total_iterations": tally.total, "scheduled_iterations": tally.total - completed, "active_iterations": 0,
        "completed_iterations": completed, "succeeded_iterations": tally.succeeded, "failed_iterations": tally.failed,
    }})
}

fn resolved(kind: &str, attempt: &Attempt) -> Json {
    let (listed, named): (Vec<_>, Vec<_>) =
        attempt.arguments.iter().partition(|(name, _)| name.is_empty());
    let named: Map<String, Json> =
        named.into_iter().map(|(name, value)| (name.clone(), json!(value))).collect();
    match kind {
        "notebook_task" => json!({ "base_parameters": named }),
        "run_job_task" => json!({ "job_parameters": named }),
        "sql_task" => json!({ "parameters": named }),
        _ if listed.is_empty() => named.into(),
        _ => {
            json!({ "parameters": listed.into_iter().map(|(_, value)| value).collect::<Vec<_>>() })
        }
    }
}

fn history(run: &Run, attempts: &[Attempt]) -> Json {
    let starts = std::iter::once(run.start_time.unwrap_or(run.queue_time))
        .chain(run.repairs.iter().map(|it| it.start_time));
    let ends = run
        .repairs
        .iter()
        .map(|it| (it.earlier_end_time, it.earlier_outcome))
        .chain([(run.end_time, run.outcome())]);
    let entry = |number: usize, start: i64, end: Option<i64>, outcome: Option<Outcome>| {
        let ids: Vec<i64> = attempts
            .iter()
            .filter(|it| it.repair == number && it.item.is_none())
            .map(|it| it.id)
            .collect();
        let mut view = json!({ "type": if number == 0 { "ORIGINAL" } else { "REPAIR" }, "start_time": start, "end_time": end.unwrap_or(0), "task_run_ids": ids });
        extend(&mut view, [("id", (number > 0).then(|| json!(number)))]);
        add_state(
            &mut view,
            if outcome.is_some() { "TERMINATED" } else { "RUNNING" },
            outcome,
            "",
            "",
        );
        view
    };
    starts
        .zip(ends)
        .enumerate()
        .map(|(number, (start, (end, outcome)))| entry(number, start, end, outcome))
        .collect()
}
