//! What the text between the braces means.

use super::time::{CLOCKS, PARTS};
use super::{
    Clock, FACTS, Fact, Meaning, Reference, Spelling, TASK_FIELDS, TaskField, TimePart, expression,
    segment,
};
use crate::syntax::{near_miss, nearest};

const NAMESPACES: [&str; 6] = ["job", "task", "tasks", "workspace", "input", "backfill"];

fn lookup<T: Clone>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(it, _)| *it == name).map(|(_, value)| value.clone())
}

/// `None` for text that is not meant as a reference, such as `secrets/scope/key` or dbt's own Jinja.
pub(super) fn meaning(text: &str) -> Option<Meaning> {
    let known = |reference, spelling| Some(Meaning::Known(reference, spelling));
    let time = |clock, part| Reference::Time { clock, days: 0, part };
    let renamed =
        |fact| known(Reference::Fact(fact), Spelling::Deprecated(Some(Reference::Fact(fact))));
    let task_start = |part| {
        known(time(Clock::TaskStart, part), Spelling::Deprecated(Some(time(Clock::JobStart, part))))
    };
    match text {
        "ds" => return known(time(Clock::Trigger, TimePart::IsoDate), Spelling::Superset),
        "run.id" => return known(Reference::Fact(Fact::JobRunId), Spelling::Superset),
        "job_id" => return renamed(Fact::JobId),
        "parent_run_id" => return renamed(Fact::JobRunId),
        "task_key" => return renamed(Fact::TaskName),
        "run_id" => return renamed(Fact::TaskRunId),
        "start_date" => return task_start(TimePart::IsoDate),
        "start_time" => return task_start(TimePart::TimestampMs),
        "task_retry_count" => {
            return known(Reference::Fact(Fact::TaskRetryCount), Spelling::Deprecated(None));
        }
        _ => {}
    }
    let path = segments(text);
    if let Some(reference) = path.as_deref().and_then(standard).or_else(|| shifted_time(text)) {
        return known(reference, Spelling::Standard);
    }
    match path.as_deref() {
        Some(["pipelines", key]) => Some(Meaning::Pipeline(key.to_string())),
        Some(path) if NAMESPACES.contains(&path[0]) => Some(Meaning::Bad {
            cause: "is not a known reference".into(),
            nearest: nearest_reference(path),
        }),
        _ if expression::is_over_dates(text) => {
            match expression::evaluate(text, jiff::Timestamp::UNIX_EPOCH) {
                Ok(_) => known(Reference::Expression(text.into()), Spelling::Standard),
                Err(cause) => Some(Meaning::Bad {
                    cause: format!("cannot be evaluated: {cause}"),
                    nearest: None,
                }),
            }
        }
        Some(path) => {
            let namespace = near_miss(path[0], NAMESPACES).or((path[0] == "jobs").then_some("job"));
            let mended = namespace.map(|namespace| [&[namespace], &path[1..]].concat());
            Some(Meaning::Unknown {
                nearest: mended.as_deref().and_then(standard).map(|it| it.to_string()),
            })
        }
        None => None,
    }
}

fn segments(mut text: &str) -> Option<Vec<&str>> {
    let mut segments = Vec::with_capacity(4);
    loop {
        let (name, rest) = match text.strip_prefix('`') {
            Some(quoted) => quoted.split_once('`')?,
            None => text.split_at(
                text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
                    .unwrap_or(text.len()),
            ),
        };
        segments.push(Some(name).filter(|name| !name.is_empty())?);
        if rest.is_empty() {
            return Some(segments);
        }
        text = rest.strip_prefix('.')?;
    }
}

fn standard(path: &[&str]) -> Option<Reference> {
    let task = |key: &str, field| Reference::Task { key: key.into(), field };
    Some(match *path {
        ["input"] => Reference::Input(None),
        ["input", ref key @ ..] => Reference::Input(Some(key.join("."))),
        // A parameter's name may hold dots.
        ["job", "parameters", ref name @ ..] if !name.is_empty() => {
            Reference::Parameter(name.join("."))
        }
        ["tasks", key, "values", ref name @ ..] if !name.is_empty() => {
            task(key, TaskField::Value(name.join(".")))
        }
        ["tasks", key, "output", "first_row", column] => {
            task(key, TaskField::Column(column.into()))
        }
        ["tasks", key, ref field @ ..] => task(key, lookup(&TASK_FIELDS, &field.join("."))?),
        ["job", "trigger", "table_update", ref table @ .., "version"]
        | ["job", "trigger", "table_update", ref table @ .., "commit_timestamp", "iso_datetime"] => {
            let timestamp = path.last() != Some(&"version");
            Reference::TableCommit {
                table: (!table.is_empty()).then(|| table.join(".")),
                timestamp,
            }
        }
        [ref clock @ .., part] => match (lookup(&CLOCKS, &clock.join(".")), lookup(&PARTS, part)) {
            (Some(clock), Some(part)) => Reference::Time { clock, days: 0, part },
            _ => Reference::Fact(lookup(&FACTS, &path.join("."))?),
        },
        [] => return None,
    })
}

/// `(job.start_time - 1.day).iso_date`
fn shifted_time(text: &str) -> Option<Reference> {
    let (shifted, part) = text.strip_prefix('(')?.split_once(").")?;
    let (clock, shift) = shifted.split_once(['+', '-'])?;
    let (count, unit) = shift.trim().split_once('.')?;
    let unit = lookup(&[("day", 1), ("days", 1), ("week", 7), ("weeks", 7)], unit)?;
    let days =
        i32::from(count.parse::<u16>().ok()?) * if shifted.contains('-') { -unit } else { unit };
    Some(Reference::Time {
        clock: lookup(&CLOCKS, clock.trim())?,
        days,
        part: lookup(&PARTS, part)?,
    })
}

fn nearest_reference(path: &[&str]) -> Option<String> {
    let typed = path.iter().map(|name| segment(name)).collect::<Vec<_>>().join(".");
    if lookup(&CLOCKS, &typed).is_some() {
        return Some(format!("{typed}.iso_date"));
    }
    let last = segment(path.last()?);
    let mut candidates: Vec<String> = FACTS.iter().map(|(name, _)| name.to_string()).collect();
    candidates.extend(
        CLOCKS
            .iter()
            .flat_map(|(clock, _)| PARTS.iter().map(move |(part, _)| format!("{clock}.{part}"))),
    );
    candidates.push(format!("job.parameters.{last}"));
    if let [_, key, _, ..] = path {
        candidates
            .extend(TASK_FIELDS.iter().map(|(field, _)| format!("tasks.{}.{field}", segment(key))));
        candidates.push(format!("tasks.{}.values.{last}", segment(key)));
    }
    nearest(&typed, candidates.iter().map(String::as_str)).map(String::from)
}
