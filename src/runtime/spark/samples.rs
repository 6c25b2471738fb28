//! The samples of tables, made ready for `Samples.scala`, which loads one when a task first names it.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::sample_csv;
use crate::runtime::Session;
use crate::runtime::python::fingerprint;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct TableSample {
    table: String,
    stamp: String,
    format: String,
    path: PathBuf,
    options: BTreeMap<String, String>,
    text_columns: Vec<String>,
    /// A bad sample fails only the tasks that use it.
    fault: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Csv,
    Json,
    Parquet,
}

impl Format {
    fn of(file: &Path) -> Option<Format> {
        match file.extension()?.to_str()?.to_lowercase().as_str() {
            "csv" | "tsv" => Some(Format::Csv),
            "json" | "jsonl" | "ndjson" => Some(Format::Json),
            "parquet" => Some(Format::Parquet),
            _ => None,
        }
    }
}

impl Session {
    pub(super) fn table_samples(&self) -> Result<Vec<TableSample>> {
        let storage = &self.runtime.storage;
        let mut samples = Vec::new();
        for (table, source) in &storage.samples {
            if storage.local(table).is_none() {
                let name = fingerprint([source.as_os_str().as_encoded_bytes()]);
                let sample = self.prepared(source, &storage.folder.join("samples").join(name))?;
                samples.push(TableSample { table: table.clone(), ..sample });
            }
        }
        Ok(samples)
    }

    /// What was made of the sample is kept in `folder` until the sample changes.
    fn prepared(&self, source: &Path, folder: &Path) -> Result<TableSample> {
        let files = files_of(source);
        let stamp = stamp(&files);
        std::fs::create_dir_all(folder)?;
        let turn = File::open(folder)?;
        self.wait_until(|| turn.try_lock().ok())?;

        let note = folder.join("sample.json");
        let known =
            serde_json::from_slice::<TableSample>(&std::fs::read(&note).unwrap_or_default());
        if let Some(sample) = known.ok().filter(|sample| sample.stamp == stamp) {
            return Ok(sample);
        }
        let copies = folder.join("files");
        std::fs::remove_dir_all(&copies).ok();
        match prepare(source, &files, &copies) {
            Ok(sample) => {
                let sample = TableSample { stamp, ..sample };
                std::fs::write(note, serde_json::to_vec(&sample)?)?;
                Ok(sample)
            }
            Err(error) => {
                Ok(TableSample { stamp, fault: Some(format!("{error:#}")), ..Default::default() })
            }
        }
    }
}

fn files_of(source: &Path) -> Vec<PathBuf> {
    if !source.is_dir() {
        return vec![source.into()];
    }
    let entries = walkdir::WalkDir::new(source).follow_links(true).min_depth(1).into_iter();
    let visible = entries.filter_entry(|it| !it.file_name().to_string_lossy().starts_with('.'));
    let mut files: Vec<_> = visible.flatten().map(walkdir::DirEntry::into_path).collect();
    files.retain(|file| file.extension().is_some());
    files.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    files
}

/// Tables hold this text, a Python list, so another form would load them again over their changes.
fn stamp(files: &[PathBuf]) -> String {
    let mut items = Vec::new();
    for file in files {
        let Ok(facts) = file.metadata() else { continue };
        let changed = i128::from(facts.mtime()) * 1_000_000_000 + i128::from(facts.mtime_nsec());
        let name = file.to_string_lossy();
        let quote = if name.contains('\'') { '"' } else { '\'' };
        items.push(format!("({quote}{name}{quote}, {changed}, {})", facts.len()));
    }
    format!("[{}]", items.join(", "))
}

fn prepare(source: &Path, files: &[PathBuf], copies: &Path) -> Result<TableSample> {
    let mut sample = TableSample { path: source.into(), ..TableSample::default() };
    if !source.exists() {
        bail!("the sample `{}` does not exist", source.display());
    }
    if source.join("_delta_log").is_dir() {
        return Ok(TableSample { format: "delta".into(), ..sample });
    }
    let format = files.iter().find_map(|file| Format::of(file)).with_context(|| {
        format!("the sample `{}` is not CSV, JSON, Parquet or a Delta table", source.display())
    })?;
    let mut options = vec![("recursiveFileLookup", is_nested(source).to_string())];
    let files: Vec<_> =
        files.iter().filter(|file| file.is_file() && Format::of(file) == Some(format)).collect();
    match format {
        Format::Parquet => sample.format = "parquet".into(),
        Format::Json => {
            sample.format = "json".into();
            sample.path = copies.into();
            let mut values = 0;
            for file in files {
                values += tidy_json(file, &copy_of(file, source, copies)?)?;
            }
            if values == 0 {
                bail!("the sample `{}` is empty; it needs at least one record", source.display());
            }
        }
        Format::Csv => {
            sample.format = "csv".into();
            sample.path = copies.into();
            for file in files {
                let copy = copy_of(file, source, copies)?;
                sample.text_columns.extend(sample_csv::tidy(file, &read_text(file)?, &copy)?);
            }
            options.extend(
                [("header", "true"), ("multiLine", "true"), ("escape", "\"")]
                    .map(|(name, value)| (name, value.to_string())),
            );
        }
    }
    sample.options = options.into_iter().map(|(name, value)| (name.into(), value)).collect();
    Ok(sample)
}

/// Every file under a folder counts. Spark goes into partition folders only, unless it is told to.
fn is_nested(source: &Path) -> bool {
    let Ok(entries) = std::fs::read_dir(source) else { return false };
    !entries.flatten().any(|entry| entry.file_name().to_string_lossy().contains('='))
}

fn read_text(file: &Path) -> Result<String> {
    let bytes = std::fs::read(file).with_context(|| format!("cannot read `{}`", file.display()))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        bail!(
            "the sample `{}` is not UTF-8, and a file does not say which encoding it has; convert \
             it, as `iconv -f ISO-8859-1 -t UTF-8` does from Latin-1",
            file.display()
        );
    }
    Ok(text.into_owned())
}

/// In the same partition folders, and with a name that Spark does not take for hidden.
fn copy_of(file: &Path, source: &Path, copies: &Path) -> Result<PathBuf> {
    let inside = file.strip_prefix(source)?;
    let folder = copies.join(inside.parent().unwrap_or(inside));
    std::fs::create_dir_all(&folder)?;
    Ok(folder.join(format!("sample-{}", file.file_name().unwrap_or_default().display())))
}

/// Puts each record or list of records on one line, whatever the layout, with numbers as typed.
/// Returns the number of lines.
fn tidy_json(file: &Path, copy: &Path) -> Result<usize> {
    let text = read_text(file)?;
    let mut lines = String::new();
    for value in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let value =
            value.with_context(|| format!("the sample `{}` is not JSON", file.display()))?;
        lines.push_str(&value.get().replace(['\n', '\r'], " "));
        lines.push('\n');
    }
    std::fs::write(copy, &lines)?;
    Ok(lines.lines().count())
}
