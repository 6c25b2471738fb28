//! The text of a Quartz expression, with errors that name the field at fault.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{Cron, Days, Values, YEARS};

#[derive(Debug, PartialEq, Eq)]
pub struct CronError {
    pub message: String,
    pub help: Option<String>,
}

impl From<String> for CronError {
    fn from(message: String) -> CronError {
        CronError { message, help: None }
    }
}

struct Field {
    name: &'static str,
    range: RangeInclusive<i16>,
    /// Words for the values, from the lowest.
    words: &'static str,
}

const SECOND: Field = Field { name: "second", range: 0..=59, words: "" };
const MINUTE: Field = Field { name: "minute", range: 0..=59, words: "" };
const HOUR: Field = Field { name: "hour", range: 0..=23, words: "" };
const DAY: Field = Field { name: "day of the month", range: 1..=31, words: "" };
const MONTH: Field = Field {
    name: "month",
    range: 1..=12,
    words: "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC",
};
const WEEKDAY: Field =
    Field { name: "day of the week", range: 1..=7, words: "SUN MON TUE WED THU FRI SAT" };
const YEAR: Field = Field { name: "year", range: YEARS, words: "" };

impl Field {
    fn value(&self, text: &str) -> Result<i16, String> {
        let word =
            self.words.split_whitespace().position(|word| word == text).map(|at| at as i16 + 1);
        word.or(text.parse().ok()).filter(|value| self.range.contains(value)).ok_or_else(|| {
            let note = if self.name == WEEKDAY.name { " (1 is Sunday), or SUN to SAT" } else { "" };
            format!(
                "the {} must be {} to {}{note}, not `{text}`",
                self.name,
                self.range.start(),
                self.range.end()
            )
        })
    }

    fn values(&self, text: &str) -> Result<Values, String> {
        let (low, high) = (*self.range.start(), *self.range.end());
        let mut values = Vec::new();
        for part in text.split(',') {
            let (span, step) =
                part.split_once('/').map_or((part, None), |(span, step)| (span, Some(step)));
            let (first, last) = match span.split_once('-') {
                _ if span == "*" || (span.is_empty() && step.is_some()) => (low, high),
                Some((first, last)) => (self.value(first)?, self.value(last)?),
                None => (self.value(span)?, if step.is_some() { high } else { self.value(span)? }),
            };
            if last < first && self.name == YEAR.name {
                return Err(format!("the years `{span}` run backwards"));
            }
            let length = high - low + 1;
            let count = (last - first).rem_euclid(length) + 1;
            // Quartz reads a step of 0 as the first value alone.
            let step = match step.map(|step| (step, step.parse::<i16>())) {
                None => 1,
                Some((_, Ok(0))) => count,
                Some((_, Ok(step))) if (1..=high).contains(&step) => step,
                Some((step, _)) => {
                    return Err(format!(
                        "a step in the {} must be 1 to {high}, not `{step}`",
                        self.name
                    ));
                }
            };
            values.extend(
                (0..count).step_by(step as usize).map(|at| low + (first - low + at) % length),
            );
        }
        values.sort_unstable();
        values.dedup();
        Ok(values)
    }
}

fn days_of_month(text: &str) -> Result<Days, String> {
    if text.contains(',') && text.contains(['L', 'W']) {
        return Err("`L` and `W` cannot be part of a list".into());
    }
    let (plain, weekday) = text.strip_suffix('W').map_or((text, false), |plain| (plain, true));
    match plain.strip_prefix('L') {
        Some("") => Ok(Days::BeforeLast { days: 0, weekday }),
        Some(offset) => match offset.strip_prefix('-').and_then(|days| days.parse().ok()) {
            Some(days @ 0..=30) => Ok(Days::BeforeLast { days, weekday }),
            _ => Err(format!("`{text}` must be `L`, or `L-` and a number up to 30")),
        },
        None if weekday => DAY.value(plain).map(Days::NearestWeekday),
        None => DAY.values(plain).map(Days::OfMonth),
    }
}

fn days_of_week(text: &str) -> Result<Days, String> {
    if text.contains(',') && text.contains(['L', '#']) {
        return Err("`L` and `#` cannot be part of a list".into());
    }
    match (text.split_once('#'), text.strip_suffix('L')) {
        (Some((day, nth)), _) => match nth.parse() {
            Ok(nth @ 1..=5) => Ok(Days::NthOfWeek { day: WEEKDAY.value(day)?, nth }),
            _ => Err(format!("the number after `#` must be 1 to 5, not `{nth}`")),
        },
        (_, Some("")) => Ok(Days::OfWeek(vec![7])),
        (_, Some(day)) => WEEKDAY.value(day).map(Days::LastOfWeek),
        _ => WEEKDAY.values(text).map(Days::OfWeek),
    }
}

/// The expression with `?` in place of a `*` day field, if it has no `?` and so is not valid Quartz.
pub fn with_question_mark(text: &str) -> Option<String> {
    let fields: Vec<&str> = text.split_whitespace().collect();
    let star = match fields[..] {
        _ if !(6..=7).contains(&fields.len()) || text.contains('?') => return None,
        [_, _, _, _, _, "*", ..] => fields[5],
        [_, _, _, "*", ..] => fields[3],
        _ => return None,
    };
    let at = star.as_ptr().addr() - text.as_ptr().addr();
    Some(format!("{}?{}", &text[..at], &text[at + 1..]))
}

fn wrong_field_count(text: &str, fields: &[&str]) -> CronError {
    let message = format!(
        "Quartz cron has 6 or 7 fields, starting with seconds, and this has {}",
        fields.len()
    );
    // Unix counts days of the week from 0, so one given as a number cannot be carried over.
    let converted =
        matches!(fields, [_, _, _, _, day] if !day.contains(|c: char| c.is_ascii_digit()))
            .then(|| format!("0 {}", text.trim()))
            .map(|text| with_question_mark(&text).unwrap_or(text))
            .filter(|text| text.parse::<Cron>().is_ok());
    let order = "the order is second, minute, hour, day of month, month, day of week (1 is Sunday)";
    CronError {
        message,
        help: Some(converted.map_or(order.into(), |text| format!("did you mean `{text}`?"))),
    }
}

impl FromStr for Cron {
    type Err = CronError;

    fn from_str(text: &str) -> Result<Cron, CronError> {
        let upper = text.to_uppercase();
        let fields: Vec<&str> = upper.split_whitespace().collect();
        let [second, minute, hour, day, month, weekday, ref year @ ..] = fields[..] else {
            return Err(wrong_field_count(text, &fields));
        };
        if year.len() > 1 {
            return Err(wrong_field_count(text, &fields));
        }
        let (seconds, minutes, hours) =
            (SECOND.values(second)?, MINUTE.values(minute)?, HOUR.values(hour)?);
        let days = match (day, weekday) {
            ("?", "?") => {
                return Err("only one of the two day fields may be `?`".to_string().into());
            }
            (day, "?") => days_of_month(day)?,
            ("?", weekday) => days_of_week(weekday)?,
            _ => {
                return Err("one of the two day fields must be `?`: Quartz cannot match on both"
                    .to_string()
                    .into());
            }
        };
        let (months, years) = (MONTH.values(month)?, YEAR.values(year.first().unwrap_or(&"*"))?);
        Ok(Cron { seconds, minutes, hours, days, months, years })
    }
}
