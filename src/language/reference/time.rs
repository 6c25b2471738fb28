//! The times that a reference can name, and their parts. All are in UTC.

use jiff::Timestamp;
use jiff::tz::Offset;

use super::name_in;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    JobStart,
    /// The run's logical time.
    Trigger,
    Backfill,
    /// Only the deprecated `start_date` and `start_time` read this one.
    TaskStart,
}

pub(super) const CLOCKS: [(&str, Clock); 3] = [
    ("job.start_time", Clock::JobStart),
    ("job.trigger.time", Clock::Trigger),
    ("backfill", Clock::Backfill),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimePart {
    IsoDate,
    IsoDatetime,
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    TimestampMs,
    IsoWeekday,
    IsWeekday,
}

pub(super) const PARTS: [(&str, TimePart); 11] = [
    ("iso_date", TimePart::IsoDate),
    ("iso_datetime", TimePart::IsoDatetime),
    ("year", TimePart::Year),
    ("month", TimePart::Month),
    ("day", TimePart::Day),
    ("hour", TimePart::Hour),
    ("minute", TimePart::Minute),
    ("second", TimePart::Second),
    ("timestamp_ms", TimePart::TimestampMs),
    ("iso_weekday", TimePart::IsoWeekday),
    ("is_weekday", TimePart::IsWeekday),
];

impl Clock {
    pub(super) fn name(self) -> &'static str {
        name_in(&CLOCKS, &self)
    }
}

impl TimePart {
    pub(super) fn name(self) -> &'static str {
        name_in(&PARTS, &self)
    }

    /// This part of `time`, moved by `days`.
    pub fn of(self, time: Timestamp, days: i32) -> Result<String, String> {
        let time = time.checked_add(jiff::SignedDuration::from_hours(24 * i64::from(days)));
        let time = time.map_err(|_| format!("a shift of {days} days is out of range"))?;
        let wall = Offset::UTC.to_datetime(time);
        let weekday = wall.weekday().to_monday_one_offset();
        Ok(match self {
            TimePart::IsoDate => wall.date().to_string(),
            TimePart::IsoDatetime => format!("{wall:.3}"),
            TimePart::Year => wall.year().to_string(),
            TimePart::Month => wall.month().to_string(),
            TimePart::Day => wall.day().to_string(),
            TimePart::Hour => wall.hour().to_string(),
            TimePart::Minute => wall.minute().to_string(),
            TimePart::Second => wall.second().to_string(),
            TimePart::TimestampMs => time.as_millisecond().to_string(),
            TimePart::IsoWeekday => weekday.to_string(),
            TimePart::IsWeekday => (weekday <= 5).to_string(),
        })
    }
}
