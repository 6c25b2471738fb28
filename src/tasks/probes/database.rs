//! Runs a sensor's query on SQLite or PostgreSQL. Parameters are bound, and the connection is read-only.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use anyhow::{Context, Result, bail};
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{Format, FromSql, IsNull, ToSql, Type, to_sql_checked};
use rusqlite::OpenFlags;
use rusqlite::types::ValueRef;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::language::sql::markers;

/// Whether the first cell of the first row is true; `None` if there is no row. Null, zero, false and empty text are not.
pub(super) fn first_cell(
    url: &str,
    root: &Path,
    query: &str,
    values: &BTreeMap<String, String>,
) -> Result<Option<bool>> {
    let (mut numbered, mut bound, mut done) = (String::new(), Vec::new(), 0);
    for (range, name) in markers(query) {
        bound.push(values.get(name).with_context(|| format!("`:{name}` has no value"))?.as_str());
        numbered.push_str(&format!("{}${}", &query[done..range.start], bound.len()));
        done = range.end;
    }
    numbered.push_str(&query[done..]);
    match url.split_once(':') {
        // As in SQLAlchemy, three slashes come before a relative path and four before an absolute one.
        Some(("sqlite", path)) => sqlite(
            &root.join(path.strip_prefix("///").or(path.strip_prefix("//")).unwrap_or(path)),
            &numbered,
            &bound,
        ),
        Some(("postgres" | "postgresql", _)) => postgresql(url, &numbered, &bound),
        _ => bail!("a connection starts with `sqlite:` or `postgresql://`"),
    }
}

fn sqlite(path: &Path, query: &str, values: &[&str]) -> Result<Option<bool>> {
    let database = rusqlite::Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut statement = database.prepare(query)?;
    // SQLite holds any text to be greater than any number, so `count(*) >= :n` needs `n` bound as a number.
    let typed = |text: &&str| {
        text.parse::<i64>()
            .ok()
            .filter(|it| it.to_string() == *text)
            .map_or(text.to_string().into(), rusqlite::types::Value::Integer)
    };
    let mut rows = statement.query(rusqlite::params_from_iter(values.iter().map(typed)))?;
    let truth = |cell: ValueRef| match cell {
        ValueRef::Null => false,
        ValueRef::Integer(number) => number != 0,
        ValueRef::Real(number) => number != 0.0,
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => !bytes.is_empty(),
    };
    Ok(rows.next()?.map(|row| row.get_ref(0).map(truth)).transpose()?)
}

fn postgresql(url: &str, query: &str, values: &[&str]) -> Result<Option<bool>> {
    let (tls, _) = MakeRustlsConnect::with_native_certs()
        .ok()
        .context("this machine has no trusted certificates")?;
    let mut client = url
        .parse::<postgres::Config>()?
        .connect_timeout(std::time::Duration::from_secs(30))
        .connect(tls)?;
    let mut transaction = client.build_transaction().read_only(true).start()?;
    let row = transaction.query_raw(query, values.iter().map(|value| Untyped(value)))?.next()?;
    Ok(row
        .map(|row| row.try_get::<_, Option<Truth>>(0))
        .transpose()?
        .map(|cell| cell.is_some_and(|it| it.0)))
}

/// Text that the server reads as whatever type the query needs.
#[derive(Debug)]
struct Untyped<'a>(&'a str);

impl ToSql for Untyped<'_> {
    fn to_sql(
        &self,
        _: &Type,
        out: &mut bytes::BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        out.extend_from_slice(self.0.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

struct Truth(bool);

impl FromSql<'_> for Truth {
    fn from_sql(ty: &Type, raw: &[u8]) -> Result<Truth, Box<dyn Error + Sync + Send>> {
        let is_set = |bytes: &[u8]| bytes.iter().any(|byte| *byte != 0);
        Ok(Truth(match *ty {
            Type::BOOL | Type::INT2 | Type::INT4 | Type::INT8 | Type::FLOAT4 | Type::FLOAT8 => {
                is_set(raw)
            }
            // It starts with its count of digits, and zero has none.
            Type::NUMERIC => raw.get(..2).is_some_and(is_set),
            _ => !raw.is_empty(),
        }))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// SQLite's errors repeat themselves down their chain, while PostgreSQL's say what is wrong only at its end.
pub(super) fn describe(error: &anyhow::Error) -> String {
    if error.is::<rusqlite::Error>() { error.to_string() } else { format!("{error:#}") }
}
