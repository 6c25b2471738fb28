use jiff::tz::TimeZone;

use crate::check::Check;
use crate::language::cron::Cron;
use crate::language::time_zone;
use crate::model::Job;
use crate::syntax::{Node, rule};

rule! {
    /// A schedule is not a valid Quartz cron expression, or never fires.
    ///
    /// The fields are second, minute, hour, day of month, month, day of week and an optional year. One of the two day
    /// fields is `?`, and days of the week run from 1, Sunday, to 7. Weekdays at 08:30 is `0 30 8 ? * MON-FRI`.
    BAD_CRON: Error = "bad-cron"
}

rule! {
    /// A `timezone_id` is not a Java time zone id, such as `UTC` or `America/Sao_Paulo`. Case matters.
    BAD_TIME_ZONE: Error = "bad-time-zone"
}

rule! {
    /// A schedule fires at a time of day that daylight saving skips, so it misses one run a year.
    ///
    /// Choose another hour, or schedule in `UTC`.
    DAYLIGHT_SAVING: Warning = "daylight-saving"
}

/// A fixed year keeps the verdict the same from day to day.
const SAMPLE_YEAR: i16 = 2027;

pub(super) fn check(check: &Check, job: &Job) {
    for schedule in job.schedules() {
        let zone = schedule.zone.and_then(|zone| check_zone(check, zone));
        let Some((node, text)) = schedule.cron.and_then(|node| Some((node, node.known_str()?)))
        else {
            continue;
        };
        match text.parse::<Cron>() {
            Err(error) => check.add(BAD_CRON.at(node, error.message).maybe_help(error.help)),
            Ok(cron) if !cron.ever_fires() => check
                .add(BAD_CRON.at(node, "this schedule never fires: no month in it has that day")),
            Ok(cron) => {
                if let Some(time) =
                    zone.and_then(|zone| cron.time_lost_to_daylight_saving(&zone, SAMPLE_YEAR))
                {
                    let message = format!(
                        "{} does not exist on the day that clocks go forward, so that run is skipped",
                        time.strftime("%H:%M")
                    );
                    check.add(
                        DAYLIGHT_SAVING.at(node, message).help("choose another hour, or use `UTC`"),
                    );
                }
            }
        }
    }
}

pub(in crate::check) fn check_zone(check: &Check, node: &Node) -> Option<TimeZone> {
    let id = node.known_str()?;
    let zone = time_zone::parse(id);
    if zone.is_none() {
        let help = time_zone::nearest_id(id)
            .map_or("use an id such as `UTC` or `Europe/Lisbon`".into(), |id| {
                format!("did you mean `{id}`?")
            });
        check.add(BAD_TIME_ZONE.at(node, format!("`{id}` is not a time zone")).help(help));
    }
    zone
}
