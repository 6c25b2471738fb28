//! The list of runs, and a run's page.

use anyhow::Result;
use axum::response::{IntoResponse, Response};
use serde_json::{Value as Json, json};

use super::{go_to, page, words};
use crate::drawing::Shape;
use crate::engine::view::span;
use crate::plan::{Plan, Task};
use crate::server::Call;
use crate::server::exchange::{overlay, reply};
use crate::store::{Attempt, Filter, Outcome, Rerun, Run, latest_attempts};

const RUNS_PER_PAGE: usize = 50;
const ITEMS_SHOWN: usize = 200;
const LOG_SHOWN: u64 = 256 << 10;

pub(super) fn list(call: &Call) -> Result<Response> {
    let only = call.request.text("only").unwrap_or_default();
    let filter = Filter {
        before: call.request.number("before")?,
        limit: RUNS_PER_PAGE + 1,
        ..Filter::default()
    };
    let runs = call.runs_of(
        None,
        Filter {
            only_failed: only == "failed",
            is_active: (only == "active").then_some(true),
            ..filter
        },
    )?;
    let rows: Json = runs.iter().take(RUNS_PER_PAGE).map(words::run).collect();
    page(
        200,
        "runs.html",
        json!({ "runs": rows, "only": only, "older": runs.get(RUNS_PER_PAGE).map(|run| run.id + 1) }),
    )
}

fn has_failed(attempt: &Attempt) -> bool {
    attempt.outcome.is_some_and(Outcome::is_failure) && attempt.start_time.is_some()
}

pub(super) fn show(call: &Call, id: &str) -> Result<Response> {
    let run = call.run(id)?;
    let (plan, attempts) = (call.store.plan(run.id)?, call.store.attempts(run.id)?);
    let latest = latest_attempts(&attempts);
    let last_of = |task: &Task| latest.get(task.key.as_str()).copied();
    // Unless one is asked for, the task that most needs a look.
    let of_note = || {
        let urgency = |it: &&Attempt| {
            (
                has_failed(it),
                it.outcome.is_none(),
                it.start_time.is_some(),
                if it.outcome == Some(Outcome::Success) { it.id } else { -it.id },
            )
        };
        plan.tasks.iter().filter_map(last_of).max_by_key(urgency)
    };
    let (asked_attempt, asked_task) = (call.request.number("attempt")?, call.request.text("task"));
    let chosen = attempts
        .iter()
        .find(|it| Some(it.id) == asked_attempt)
        .or_else(|| asked_task.as_deref().map_or_else(of_note, |key| latest.get(key).copied()));
    let outer = chosen.map(|it| {
        it.item
            .as_ref()
            .and_then(|(outer, ..)| attempts.iter().find(|it| it.id == *outer))
            .unwrap_or(it)
    });
    let task = plan
        .tasks
        .iter()
        .find(|task| Some(&task.key) == outer.map(|it| &it.task).or(asked_task.as_ref()))
        .or(plan.tasks.first());

    let shape = |own: &Task| {
        let (attempt, is_chosen) = (last_of(own), task.is_some_and(|it| it.key == own.key));
        let (state, class) = words::attempt_state(attempt);
        let time = attempt
            .and_then(|it| words::duration(it.start_time, it.end_time))
            .map(|it| format!(" · {}", span(it)));
        let link = format!(
            "/runs/{}?task={}",
            run.id,
            form_urlencoded::byte_serialize(own.key.as_bytes()).collect::<String>()
        );
        Shape {
            label: own.key.clone(),
            detail: format!("{state}{}", time.unwrap_or_default()),
            class: format!("{class}{}", if is_chosen { " chosen" } else { "" }),
            link: Some(link),
        }
    };
    let job = call.store.resource_keyed(&run.target, &run.job)?.filter(|_| !run.is_one_off);
    let values = json!({
        "run": words::run(&run), "job": job.map(|it| it.id), "message": run.message, "warnings": run.warnings, "repairs": run.repairs.len(),
        "logical_time": run.inputs.logical_time.as_millisecond(), "parameters": run.parameters, "notices": call.store.notices(run.id)?,
        "parent": run.parent_attempt.map(|it| it / crate::store::ATTEMPTS_PER_RUN), "is_active": run.outcome().is_none(), "is_deployed": run.inputs.is_deployed,
        "can_repair": run.outcome().is_some_and(|it| it != Outcome::Success), "picture": words::picture(&plan, shape),
        "timeline": timeline(&run, &plan.tasks, &attempts), "task": task.map(|task| details(call, &plan, task, chosen, &attempts)).transpose()?,
    });
    page(200, "run.html", values)
}

/// A bar for each attempt, in percent of the run's length. The pause before a repair is left out.
fn timeline(run: &Run, tasks: &[Task], attempts: &[Attempt]) -> Json {
    let pauses: Vec<(i64, i64)> = run
        .repairs
        .iter()
        .map(|it| (it.start_time, it.start_time - it.earlier_end_time.unwrap_or(it.start_time)))
        .collect();
    let clock = |time: Option<i64>| {
        let time = time.unwrap_or_else(crate::engine::now);
        (time
            - run.start_time.unwrap_or(run.queue_time)
            - pauses.iter().filter(|(at, _)| *at <= time).map(|(_, pause)| pause).sum::<i64>())
            as f64
    };
    let (length, mut own) =
        (clock(run.end_time).max(1.0) / 100.0, foldhash::HashMap::<&str, Vec<&Attempt>>::default());
    attempts
        .iter()
        .filter(|it| it.item.is_none())
        .for_each(|it| own.entry(&it.task).or_default().push(it));
    let bar = |it: &&Attempt| {
        let (start, end) = (clock(it.start_time) / length, clock(it.end_time) / length);
        json!([
            format!("{:.1}", start.min(99.0)),
            format!("{:.1}", (end - start).max(1.0)),
            words::attempt_state(Some(it)).1
        ])
    };
    let row = |task: &Task| {
        let own = own.get(task.key.as_str()).map_or(&[][..], Vec::as_slice);
        let (last, bars) =
            (own.last().copied(), own.iter().filter(|it| it.start_time.is_some()).map(bar));
        let duration = last.and_then(|it| words::duration(it.start_time, it.end_time));
        json!({ "key": task.key, "state": words::attempt_state(last), "duration": duration, "bars": bars.collect::<Json>() })
    };
    tasks.iter().map(row).collect()
}

fn details(
    call: &Call,
    plan: &Plan,
    task: &Task,
    chosen: Option<&Attempt>,
    attempts: &[Attempt],
) -> Result<Json> {
    let mut view = json!({ "key": task.key, "label": task.key, "kind": words::kind(task), "state": words::attempt_state(chosen) });
    let Some(attempt) = chosen else { return Ok(view) };
    let brief = |it: &Attempt| {
        let input = it
            .item
            .as_ref()
            .map(|(.., input)| format!("{:.80}", crate::language::reference::as_text(input)));
        json!({ "id": it.id, "label": it.label(), "state": words::attempt_state(Some(it)), "duration": words::duration(it.start_time, it.end_time), "input": input })
    };
    let outers: Vec<i64> = attempts
        .iter()
        .filter(|it| it.item.is_none() && it.task == task.key)
        .map(|it| it.id)
        .collect();
    let inside = attempts.iter().filter_map(|it| {
        Some((it.item.as_ref().filter(|(outer, ..)| outers.contains(outer))?.1, it))
    });
    let mut items: Vec<&Attempt> =
        inside.collect::<std::collections::BTreeMap<_, _>>().into_values().collect();
    if items.len() > ITEMS_SHOWN {
        items.sort_by_key(|it| (!has_failed(it), it.outcome.is_some()));
    }
    let is_same_step = |it: &&Attempt| {
        it.task == attempt.task
            && it.item.as_ref().map(|item| item.1) == attempt.item.as_ref().map(|item| item.1)
    };
    let (log, range) = read_log(call, plan, attempt.id, 0, LOG_SHOWN)?;
    let values = attempt
        .output
        .values
        .iter()
        .map(|(key, value)| json!([key, format!("{:.2000}", value.to_string())]));
    let more = json!({
        "label": attempt.label(), "attempt": attempt, "values": values.collect::<Json>(),
        "tries": attempts.iter().filter(is_same_step).map(brief).collect::<Json>(), "has_log": attempt.item.is_some() || !["for each", "condition", "run job"].contains(&words::kind(task).as_str()),
        "log": log, "log_range": [range.start, range.end],
        "each": items.iter().take(ITEMS_SHOWN).map(|it| brief(it)).collect::<Json>(), "unshown": items.len().saturating_sub(ITEMS_SHOWN),
    });
    overlay(&mut view, more);
    Ok(view)
}

/// Tracebacks name files as the bundle does, and not by their long path in the snapshot.
fn read_log(
    call: &Call,
    plan: &Plan,
    attempt: i64,
    from: u64,
    most: u64,
) -> Result<(String, std::ops::Range<u64>)> {
    let (text, range) = call
        .store
        .read_log(attempt / crate::store::ATTEMPTS_PER_RUN, attempt, from, most)?
        .unwrap_or_default();
    let start = plan
        .snapshot
        .as_ref()
        .map(|root| format!("File \"{}/", call.store.folder().join(root).display()));
    Ok((start.map(|start| text.replace(&start, "File \"")).unwrap_or(text), range))
}

/// `id` is an attempt's. With `from`, only what has come since.
pub(super) fn log(call: &Call, id: &str) -> Result<Response> {
    let (run, from) = (call.run(id)?, call.request.number("from")?.map(|it| it.max(0) as u64));
    let (text, range) = read_log(
        call,
        &*call.store.plan(run.id)?,
        id.parse()?,
        from.unwrap_or(0),
        from.map_or(u64::MAX, |_| LOG_SHOWN),
    )?;
    Ok(([("x-next", range.end.to_string())], reply(200, "text/plain; charset=utf-8", text))
        .into_response())
}

pub(super) fn repair(call: &Call, id: &str) -> Result<Response> {
    let rerun = call.request.text("task").map_or(Rerun::Failed, |key| Rerun::Named(vec![key]));
    call.repair(call.run(id)?, rerun, Default::default()).map(|_| go_to(&format!("/runs/{id}")))
}
