//! Airflow's date macros, as `minijinja` expressions over the run's logical time.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime;
use jiff::tz::Offset;
use jiff::{Span, Timestamp};
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, Value, context};

const NAMES: [&str; 10] = [
    "ds",
    "ds_nodash",
    "ts",
    "ts_nodash",
    "ts_nodash_with_tz",
    "logical_date",
    "execution_date",
    "yesterday_ds",
    "tomorrow_ds",
    "macros",
];
const FUEL: u64 = 10_000;

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(FUEL));
    for (name, format) in
        [("ds", "%Y-%m-%d"), ("ds_nodash", "%Y%m%d"), ("ts", "%Y-%m-%dT%H:%M:%S+00:00")]
    {
        environment.add_filter(name, move |time: &str| {
            strtime::format(format, time.parse::<DateTime>().map_err(invalid)?).map_err(invalid)
        });
    }
    let macros = context! { ds_add => Value::from_function(ds_add), ds_format => Value::from_function(ds_format) };
    environment.add_global("macros", macros);
    environment
});

fn invalid(error: jiff::Error) -> Error {
    Error::new(ErrorKind::InvalidOperation, error.to_string())
}

fn ds_add(date: &str, days: i64) -> Result<String, Error> {
    let moved = date.parse::<Date>().and_then(|date| date.checked_add(Span::new().try_days(days)?));
    moved.map(|date| date.to_string()).map_err(invalid)
}

fn ds_format(text: &str, from: &str, to: &str) -> Result<String, Error> {
    strtime::parse(from, text)
        .and_then(|time| strtime::format(to, time.to_datetime()?))
        .map_err(invalid)
}

/// Whether the text is an expression that reads the run's dates. Other Jinja belongs to the task, as in dbt.
pub(super) fn is_over_dates(text: &str) -> bool {
    let words = || text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words().any(|word| NAMES.contains(&word))
        && ENVIRONMENT.compile_expression(text).map_or(text.starts_with("macros."), |expression| {
            expression.undeclared_variables(false).iter().all(|name| NAMES.contains(&name.as_str()))
        })
}

pub fn evaluate(source: &str, logical_time: Timestamp) -> Result<String, String> {
    let time = Offset::UTC.to_datetime(logical_time);
    let text = |format: &str| time.strftime(format).to_string();
    let (ds, ts) = (text("%Y-%m-%d"), text("%Y-%m-%dT%H:%M:%S%.f+00:00"));
    let evaluate = || {
        let names = context! {
            yesterday_ds => ds_add(&ds, -1)?,
            tomorrow_ds => ds_add(&ds, 1)?,
            ds => ds.clone(),
            ds_nodash => text("%Y%m%d"),
            logical_date => ts.clone(),
            execution_date => ts.clone(),
            ts => ts.clone(),
            ts_nodash => text("%Y%m%dT%H%M%S"),
            ts_nodash_with_tz => text("%Y%m%dT%H%M%S+0000"),
        };
        ENVIRONMENT.compile_expression(source)?.eval(names)
    };
    match evaluate() {
        Ok(value) if value.is_undefined() => Err("it has no value".into()),
        Ok(value) => Ok(value.to_string()),
        Err(error) => Err(error.detail().map_or(error.kind().to_string(), String::from)),
    }
}
