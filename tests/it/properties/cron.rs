use bundlec::language::cron::Cron;
use bundlec::language::time_zone;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::pick;

fn times(cron: &str, after: &str, zone: &str, count: usize) -> Vec<String> {
    let (cron, zone) = (cron.parse::<Cron>().unwrap(), time_zone::parse(zone).unwrap());
    cron.times_after(after.parse().unwrap(), &zone)
        .take(count)
        .map(|time| time.to_string())
        .collect()
}

#[test]
fn special_days() {
    let cases = [
        ("L-2 2 ?", "2026-02-26"),
        ("15W 2 ?", "2026-02-16"),
        ("1W 8 ?", "2026-08-03"),
        ("LW 5 ?", "2026-05-29"),
        ("? 5 6#3", "2026-05-15"),
        ("? 5 6L", "2026-05-29"),
        ("? 1 L", "2026-01-03"),
        ("29 2 ?", "2028-02-29"),
        ("? 1 sat-mon 2027", "2027-01-02"),
    ];
    for (days, date) in cases {
        assert_eq!(
            times(&format!("0 0 0 {days}"), "2026-01-01T00:00:00Z", "UTC", 1),
            [format!("{date}T00:00:00Z")],
            "{days}"
        );
    }
}

#[test]
fn daylight_saving_skips_a_missing_time_and_serves_a_repeated_one_once() {
    assert_eq!(
        times("0 30 2 * * ?", "2026-03-07T00:00:00Z", "America/New_York", 2),
        ["2026-03-07T07:30:00Z", "2026-03-09T06:30:00Z"]
    );
    assert_eq!(
        times("0 30 1 * * ?", "2026-11-01T00:00:00Z", "America/New_York", 2),
        ["2026-11-01T05:30:00Z", "2026-11-02T06:30:00Z"]
    );
}

#[test]
fn random_schedules_agree_with_croner_and_only_move_forward() {
    let mut random = fastrand::Rng::with_seed(3);
    let oracle = croner::parser::CronParser::builder()
        .seconds(croner::parser::Seconds::Required)
        .alternative_weekdays(true)
        .build();
    for _ in 0..1_500 {
        let fields: [&[&str]; 4] = [
            &["0", "*/20", "5,50"],
            &["0", "*", "10-40/15", "*/35"],
            &["*", "2", "1-3", "9-17/4"],
            &[
                "* * ?",
                "1,15 * ?",
                "31 * ?",
                "L * ?",
                "? * MON-FRI",
                "? 3,11 1",
                "? * 6#2",
                "? JAN-JUN 2L",
                "10-20 */2 ?",
            ],
        ];
        let text = fields.map(|choices| pick(&mut random, choices)).join(" ");
        let (cron, after) = (
            text.parse::<Cron>().unwrap(),
            Timestamp::from_second(random.i64(1_700_000_000..1_900_000_000)).unwrap(),
        );
        let expected = oracle
            .parse(&text)
            .unwrap()
            .find_next_occurrence(&after.to_zoned_datetime(TimeZone::UTC), false)
            .unwrap();
        assert_eq!(
            cron.times_after(after, &TimeZone::UTC).next(),
            Some(expected.timestamp()),
            "{text} after {after}"
        );

        let zone = time_zone::parse(pick(
            &mut random,
            &["America/New_York", "Europe/Lisbon", "Australia/Lord_Howe"],
        ))
        .unwrap();
        let near_a_change = zone.following(after).next().unwrap().timestamp()
            - jiff::SignedDuration::from_mins(random.i64(-60..120));
        let times: Vec<Timestamp> = std::iter::once(near_a_change)
            .chain(cron.times_after(near_a_change, &zone).take(30))
            .collect();
        assert!(
            times.len() == 31 && times.is_sorted_by(|a, b| a < b),
            "{text} after {near_a_change}"
        );
    }
}
