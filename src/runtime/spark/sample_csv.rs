//! Rewrites a CSV sample, as a person or a spreadsheet saved it, in the one form that Spark is given.

use std::path::Path;

use anyhow::{Context, Result, bail};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

struct Row {
    line: usize,
    fields: Vec<String>,
}

/// Returns the columns that hold a code such as `01234`, which must stay text.
pub(super) fn tidy(file: &Path, text: &str, copy: &Path) -> Result<Vec<String>> {
    let is_filled = |line: &&str| line.contains(|it: char| !SEPARATORS.contains(&it) && it != ' ');
    let mut lines = text.split(['\n', '\r']).filter(is_filled);
    let first = lines.find(|line| !line.starts_with("sep=")).unwrap_or_default();
    let separator = separator(file, first)?;

    let mut rows = read_rows(text, separator, first.contains(&format!("{separator} ")))?;
    if rows.first().is_some_and(|row| row.fields[0].starts_with("sep=")) {
        rows.remove(0);
    }
    if rows.is_empty() {
        bail!("the sample `{}` is empty; it needs at least a header", file.display());
    }
    let names = column_names(file, &rows.remove(0), &rows)?;

    let mut codes = Vec::new();
    for (at, name) in names.iter().enumerate() {
        // Where a semicolon separates the fields, the comma is the decimal mark.
        if separator == ';' && rows.iter().all(|row| is_number_with_comma(&row.fields[at])) {
            for row in &mut rows {
                row.fields[at] = row.fields[at].replace(',', ".");
            }
        }
        if rows.iter().any(|row| is_code(row.fields[at].trim())) {
            codes.push(name.clone());
        }
    }

    let mut writer = csv::Writer::from_path(copy)?;
    writer.write_record(&names)?;
    for row in &rows {
        writer.write_record(&row.fields[..names.len()])?;
    }
    writer.flush()?;
    Ok(codes)
}

fn separator(file: &Path, header: &str) -> Result<char> {
    if file.extension().is_some_and(|it| it.eq_ignore_ascii_case("tsv")) {
        return Ok('\t');
    }
    let unquoted: String = header.split('"').step_by(2).collect();
    let found: Vec<char> = SEPARATORS.into_iter().filter(|it| unquoted.contains(*it)).collect();
    match found[..] {
        [] => Ok(','),
        [only] => Ok(only),
        [first, second, ..] => bail!(
            "the header of the sample `{}` has both {first:?} and {second:?}, so its separator is \
             unclear; put the column names in double quotes",
            file.display()
        ),
    }
}

/// Those that are not empty.
fn read_rows(text: &str, separator: char, is_padded: bool) -> Result<Vec<Row>> {
    let text = if is_padded { without_padding(text, separator) } else { text.into() };
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator as u8)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut rows = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    for record in reader.records() {
        let record = record?;
        // The reader's position is before any blank lines that it passed over.
        let after_previous = record.position().context("a record has no position")?.byte() as usize;
        let start = text.len() - text[after_previous..].trim_start_matches(['\r', '\n']).len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        if record.iter().any(|field| !field.trim().is_empty()) {
            rows.push(Row { line, fields: record.iter().map(String::from).collect() });
        }
    }
    Ok(rows)
}

/// Drops the spaces that start a field, so that a quote after them counts as one.
fn without_padding(text: &str, separator: char) -> String {
    let mut out = String::with_capacity(text.len());
    let mut is_quoted = false;
    for character in text.chars() {
        let starts_field = !is_quoted && (out.is_empty() || out.ends_with([separator, '\n']));
        if character == '"' && (is_quoted || starts_field || out.ends_with('"')) {
            is_quoted = !is_quoted;
        }
        if character != ' ' || !starts_field {
            out.push(character);
        }
    }
    out
}

fn column_names(file: &Path, header: &Row, rows: &[Row]) -> Result<Vec<String>> {
    let mut names: Vec<String> = header.fields.iter().map(|name| name.trim().into()).collect();
    while names.last().is_some_and(String::is_empty) {
        names.pop();
    }
    let fits = |row: &Row| match row.fields.get(names.len()..) {
        Some(further) => further.iter().all(|field| field.trim().is_empty()),
        None => false,
    };
    let cause = if let Some(misfit) = rows.iter().find(|row| !fits(row)) {
        format!("line {} has {} fields", misfit.line, misfit.fields.len())
    } else if names.iter().any(String::is_empty) || (names.len() == 1 && has_separator(rows)) {
        "it does not name every column".into()
    } else {
        return Ok(names);
    };
    bail!(
        "in the sample `{}`, line {} is taken for the header of {} columns, but {cause}",
        file.display(),
        header.line,
        names.len()
    )
}

/// Whether rows of one field look like several, as they do under a title.
fn has_separator(rows: &[Row]) -> bool {
    let [.., before, last] = rows else { return false };
    SEPARATORS[1..].iter().any(|it| before.fields[0].contains(*it) && last.fields[0].contains(*it))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_number_with_comma(field: &str) -> bool {
    field.is_empty() || field.strip_prefix('-').unwrap_or(field).splitn(2, ',').all(is_digits)
}

fn is_code(field: &str) -> bool {
    if let Some(rest) = field.strip_prefix('+') {
        return is_digits(rest);
    }
    let unsigned = field.strip_prefix('-').unwrap_or(field);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    whole.strip_prefix('0').is_some_and(is_digits) && (fraction.is_empty() || is_digits(fraction))
}
