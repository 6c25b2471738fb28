//! A job's triggers as plain data, read from its settings in the Jobs API's form.

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value as Json;

use crate::language::cron::Cron;
use crate::language::reference::as_text;
use crate::language::time_zone;
use crate::store::Millis;

/// As on Databricks, whatever the expression says.
const SHORTEST_SCHEDULE: Millis = 10_000;

pub struct Rule {
    pub kind: Kind,
    pub is_paused: bool,
    pub parameters: IndexMap<String, String>,
    /// Tells this trigger's stored progress from that of any other. Its waits and parameters are no part of it.
    pub identity: String,
}

pub enum Kind {
    Timed(Timetable),
    Watch(Watch),
    Continuous { retries_tasks: bool },
    Completion { jobs: Vec<i64>, status: String },
    Push { branch: Option<String> },
    Unsupported(String),
}

pub enum Timetable {
    Cron { cron: Box<Cron>, zone: TimeZone, text: String },
    Every(Millis, String),
}

#[derive(Clone)]
pub struct Watch {
    pub subject: Subject,
    pub cool_down: Millis,
    pub quiet_time: Millis,
}

#[derive(Clone)]
pub enum Subject {
    Files(String),
    Tables { names: Vec<String>, needs_all: bool },
}

pub fn rules(job: &Json) -> Vec<Rule> {
    let alone = ["schedule", "continuous"]
        .into_iter()
        .filter_map(|name| Some((name, job.get(name)?, &job[name])));
    let blocks =
        job.get("trigger").into_iter().chain(job["triggers"].as_array().into_iter().flatten());
    let is_kind = |(name, _): &(&String, &Json)| {
        !matches!(name.as_str(), "pause_status" | "overrides" | "sql_condition")
    };
    let listed = blocks.flat_map(|block| {
        block
            .as_object()
            .into_iter()
            .flatten()
            .filter(is_kind)
            .map(move |(name, body)| (name.as_str(), body, block))
    });
    let rule = |(name, body, block): (&str, &Json, &Json)| {
        let mut identity = body.clone();
        identity.as_object_mut().into_iter().for_each(|it| {
            it.retain(|name, _| name != "pause_status" && !name.ends_with("_seconds"))
        });
        identity.sort_all_objects();
        let name = if block.get("sql_condition").is_some() { "sql_condition" } else { name };
        let given = block["overrides"]["job_parameters"].as_object().into_iter().flatten();
        Rule {
            kind: kind(name, body).unwrap_or_else(|| Kind::Unsupported(name.into())),
            is_paused: block["pause_status"] == "PAUSED"
                || (name == "continuous" && job["trigger"]["pause_status"] == "PAUSED"),
            parameters: given.map(|(name, value)| (name.clone(), as_text(value))).collect(),
            identity: format!("{name}{identity}"),
        }
    };
    let mut rules: Vec<Rule> = Vec::new();
    for mut rule in alone.chain(listed).map(rule) {
        while rules.iter().any(|it| it.identity == rule.identity) {
            rule.identity.push('+');
        }
        rules.push(rule);
    }
    rules
}

/// Pauses or resumes every trigger in a job's settings.
pub fn set_paused(job: &mut Json, is_paused: bool) {
    let blocks = job.as_object_mut().into_iter().flatten().filter(|(name, _)| {
        ["schedule", "continuous", "trigger", "triggers"].contains(&name.as_str())
    });
    for (_, block) in blocks {
        let each = if let Json::Array(items) = block {
            &mut items[..]
        } else {
            std::slice::from_mut(block)
        };
        each.iter_mut().filter(|it| it.is_object()).for_each(|it| {
            it["pause_status"] = if is_paused { "PAUSED" } else { "UNPAUSED" }.into()
        });
    }
}

fn kind(name: &str, body: &Json) -> Option<Kind> {
    let number = |value: &Json| as_text(value).parse::<i64>().ok();
    let list = |field: &str| body[field].as_array().into_iter().flatten();
    let watch = |subject| {
        let millis = |field: &str| number(&body[field]).unwrap_or(0).clamp(0, 1 << 32) * 1000;
        Kind::Watch(Watch {
            subject,
            cool_down: millis("min_time_between_triggers_seconds"),
            quiet_time: millis("wait_after_last_change_seconds"),
        })
    };
    Some(match name {
        "schedule" => {
            let (text, zone) =
                (body["quartz_cron_expression"].as_str()?, body["timezone_id"].as_str()?);
            let cron = text
                .parse()
                .ok()
                .or_else(|| crate::language::cron::with_question_mark(text)?.parse().ok())?;
            Kind::Timed(Timetable::Cron {
                cron: Box::new(cron),
                zone: time_zone::parse(zone)?,
                text: format!("{text} ({zone})"),
            })
        }
        "periodic" => {
            let (count, unit) = (
                number(&body["interval"]).filter(|it| (1..1 << 20).contains(it))?,
                body["unit"].as_str()?,
            );
            let (_, minutes) = [("MINUTES", 1), ("HOURS", 60), ("DAYS", 1440), ("WEEKS", 10_080)]
                .into_iter()
                .find(|(it, _)| *it == unit)?;
            let words = if count == 1 {
                unit.trim_end_matches('S').into()
            } else {
                format!("{count} {unit}")
            };
            Kind::Timed(Timetable::Every(
                count * minutes * 60_000,
                format!("every {}", words.to_lowercase()),
            ))
        }
        "file_arrival" => watch(Subject::Files(body["url"].as_str()?.into())),
        "table_update" => watch(Subject::Tables {
            names: list("table_names").map(as_text).collect(),
            needs_all: body["condition"] == "ALL_UPDATED",
        }),
        "continuous" => Kind::Continuous { retries_tasks: body["task_retry_mode"] == "ON_FAILURE" },
        "job_completion" => Kind::Completion {
            jobs: list("jobs").filter_map(|it| number(&it["job_id"])).collect(),
            status: body["if_status"].as_str().unwrap_or("SUCCESS").into(),
        },
        "git_push" => Kind::Push { branch: body["branch"].as_str().map(String::from) },
        _ => return None,
    })
}

impl Timetable {
    fn after(&self, time: Millis) -> Option<Millis> {
        match self {
            Timetable::Cron { cron, zone, .. } => Some(
                cron.times_after(Timestamp::from_millisecond(time).ok()?, zone)
                    .next()?
                    .as_millisecond(),
            ),
            Timetable::Every(interval, _) => Some(time + interval),
        }
    }

    /// `last` is the time that it last fired for or, if it has not `fired`, the time that it was first seen.
    pub fn next(&self, last: Millis, has_fired: bool) -> Option<Millis> {
        self.after(
            last + if has_fired && matches!(self, Timetable::Cron { .. }) {
                SHORTEST_SCHEDULE - 1
            } else {
                0
            },
        )
    }

    /// The latest of its times from `due` to `now`. Those before it were missed, and are passed over.
    pub fn latest(&self, due: Millis, now: Millis) -> Millis {
        if let Timetable::Every(interval, _) = self {
            return now - (now - due) % interval;
        }
        let (mut low, mut high) = (due, now);
        while low < high {
            let middle = low + (high - low) / 2;
            match self.after(middle).filter(|time| *time <= now) {
                Some(time) => low = time,
                None => high = middle,
            }
        }
        low
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Kind::Timed(Timetable::Cron { text, .. } | Timetable::Every(_, text)) => {
                out.write_str(text)
            }
            Kind::Watch(Watch { subject: Subject::Files(url), .. }) => {
                write!(out, "files in {url}")
            }
            Kind::Watch(Watch { subject: Subject::Tables { names, needs_all }, .. }) => {
                write!(out, "updates of {}", names.join(if *needs_all { " and " } else { " or " }))
            }
            Kind::Continuous { .. } => out.write_str("continuous"),
            Kind::Completion { jobs, status } => write!(
                out,
                "after {}: {}",
                if jobs.len() == 1 {
                    "another job".into()
                } else {
                    format!("{} other jobs", jobs.len())
                },
                status.to_lowercase()
            ),
            Kind::Push { branch } => {
                write!(out, "a push to {}", branch.as_deref().unwrap_or("any branch"))
            }
            Kind::Unsupported(name) => write!(out, "{name}"),
        }
    }
}
