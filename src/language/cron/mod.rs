//! Quartz cron expressions: what they say, and when they fire.

mod parse;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

pub use parse::{CronError, with_question_mark};

const YEARS: std::ops::RangeInclusive<i16> = 1970..=2199;

/// The values that a field allows, in order.
type Values = Vec<i16>;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Days {
    OfMonth(Values),
    /// `L-n`, and with `W` the weekday nearest to it.
    BeforeLast {
        days: i16,
        weekday: bool,
    },
    NearestWeekday(i16),
    /// Days of the week run from 1, Sunday, to 7.
    OfWeek(Values),
    LastOfWeek(i16),
    NthOfWeek {
        day: i16,
        nth: i16,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cron {
    seconds: Values,
    minutes: Values,
    hours: Values,
    days: Days,
    months: Values,
    years: Values,
}

impl Cron {
    /// The fire times after `after`. Matching is by wall clock: a time that daylight saving skips does not fire, and
    /// a repeated one fires once, the first time round.
    pub fn times_after<'a>(
        &'a self,
        after: Timestamp,
        zone: &'a TimeZone,
    ) -> impl Iterator<Item = Timestamp> + 'a {
        self.wall_times_after(zone.to_datetime(after))
            .filter_map(|wall| {
                zone.to_ambiguous_timestamp(wall)
                    .earlier()
                    .ok()
                    .filter(|it| zone.to_datetime(*it) == wall)
            })
            .filter(move |time| *time > after)
    }

    /// The first time that it would fire in each hour that daylight saving skips between the two.
    pub fn skipped_times(
        &self,
        first: Timestamp,
        last: Timestamp,
        zone: &TimeZone,
    ) -> Vec<DateTime> {
        let changes = zone.following(first).take_while(|change| change.timestamp() <= last);
        changes.filter_map(|change| self.skipped_by(change.timestamp(), zone)).collect()
    }

    fn skipped_by(&self, change: Timestamp, zone: &TimeZone) -> Option<DateTime> {
        let second = SignedDuration::from_secs(1);
        let gap_start = zone.to_offset(change - second).to_datetime(change);
        self.next_wall_time(gap_start - second).filter(|time| *time < zone.to_datetime(change))
    }

    pub fn ever_fires(&self) -> bool {
        self.wall_times_after(jiff::civil::date(1969, 12, 31).at(23, 59, 59, 0)).next().is_some()
    }

    /// A time of day at which this fires and that some change of clocks in `year` skips or repeats.
    pub fn time_lost_to_daylight_saving(&self, zone: &TimeZone, year: i16) -> Option<Time> {
        let start = zone.to_timestamp(Date::new(year, 1, 1).ok()?.into()).ok()?;
        let lost =
            zone.following(start).take(2).find_map(|it| self.skipped_by(it.timestamp(), zone))?;
        // An hourly schedule only shows a gap; one that names the hour loses a whole run.
        (self.hours.len() < 12).then(|| lost.time())
    }

    fn wall_times_after(&self, after: DateTime) -> impl Iterator<Item = DateTime> + '_ {
        std::iter::successors(self.next_wall_time(after), |time| self.next_wall_time(*time))
    }

    fn next_wall_time(&self, after: DateTime) -> Option<DateTime> {
        let months = self
            .years
            .iter()
            .flat_map(|&year| self.months.iter().map(move |&month| (year, month as i8)));
        months
            .skip_while(|month| *month < (after.year(), after.month()))
            .flat_map(|(year, month)| {
                (1..=31).filter_map(move |day| Date::new(year, month, day).ok())
            })
            .filter(|date| *date >= after.date() && self.days.matches(*date))
            .find_map(|date| {
                Some(
                    date.to_datetime(
                        self.first_time((date == after.date()).then(|| after.time()))?,
                    ),
                )
            })
    }

    fn first_time(&self, after: Option<Time>) -> Option<Time> {
        let after = after.map_or((-1, 0, 0), |time| {
            (time.hour().into(), time.minute().into(), time.second().into())
        });
        let hours = self.hours.iter().filter(|&&hour| hour >= after.0);
        let minutes =
            hours.flat_map(|&hour| self.minutes.iter().map(move |&minute| (hour, minute)));
        let (hour, minute, second) = minutes
            .filter(|minute| *minute >= (after.0, after.1))
            .flat_map(|(hour, minute)| {
                self.seconds.iter().map(move |&second| (hour, minute, second))
            })
            .find(|time| *time > after)?;
        Time::new(hour as i8, minute as i8, second as i8, 0).ok()
    }
}

impl Days {
    fn matches(&self, date: Date) -> bool {
        let (day, last) = (i16::from(date.day()), i16::from(date.days_in_month()));
        let weekday = i16::from(date.weekday().to_sunday_one_offset());
        let nearest_weekday = |target: i16| match (weekday - 1 + target - day).rem_euclid(7) {
            _ if !(1..=last).contains(&target) => 0,
            6 if target == 1 => 3,
            6 => target - 1,
            0 if target == last => target - 2,
            0 => target + 1,
            _ => target,
        };
        match *self {
            Days::OfMonth(ref days) => days.contains(&day),
            Days::BeforeLast { days, weekday: false } => day == last - days,
            Days::BeforeLast { days, weekday: true } => day == nearest_weekday(last - days),
            Days::NearestWeekday(target) => day == nearest_weekday(target),
            Days::OfWeek(ref days) => days.contains(&weekday),
            Days::LastOfWeek(wanted) => weekday == wanted && day + 7 > last,
            Days::NthOfWeek { day: wanted, nth } => weekday == wanted && (day + 6) / 7 == nth,
        }
    }
}
