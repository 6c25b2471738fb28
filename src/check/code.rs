//! What one notebook or script does with widgets and task values, and which notebooks it runs.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::HashSet;

use crate::config::Context;
use crate::language::notebook::{self, Cell};
use crate::language::python::{Mention, Usage};
use crate::language::sql::{SyntaxFault, first_fault, published_tables};
use crate::syntax::{FileId, SourceFile};

/// Modules that neither declare widgets nor set task values. Any other import may be the user's own code.
const HARMLESS_IMPORTS: &str = "__future__ abc argparse ast base64 calendar collections concurrent contextlib copy csv \
    dataclasses datetime decimal enum functools glob hashlib io itertools json logging math operator os pathlib pprint \
    random re shutil string sys tempfile textwrap time traceback typing urllib uuid warnings zipfile zoneinfo \
    boto3 databricks dateutil delta dlt matplotlib mlflow numpy pandas pyarrow pyspark pytz requests scipy sklearn yaml";

pub(super) struct Code {
    pub file: FileId,
    pub usage: Usage,
    pub runs: Vec<Run>,
    /// The first of each cell or file that has one.
    pub sql_faults: Vec<Mention>,
    /// Where the first Python cell starts.
    pub python_line: Option<usize>,
    /// Whether the lists in `usage` are all that the file declares and sets.
    pub is_fully_known: bool,
}

/// A `%run` cell, or a call of `dbutils.notebook.run`.
pub(super) struct Run {
    pub typed: String,
    pub line: usize,
    /// Whether the other notebook shares the widgets of this one.
    pub is_inline: bool,
    pub target: RunTarget,
}

pub(super) enum RunTarget {
    Found(PathBuf),
    Missing(PathBuf),
    /// An absolute path, which cannot be checked.
    InWorkspace,
}

impl Code {
    /// `None` if the file cannot be read.
    pub fn read(context: &Context, path: &Path) -> Option<Code> {
        let (id, file) = context.source(path)?;
        let is_notebook =
            notebook::is_ipynb(path) || notebook::recognise(path, &file.text, false).is_ok();
        let mut cells = notebook::cells(path, &file.text).unwrap_or_default();
        if !is_notebook && !cells.is_empty() {
            cells = vec![as_one_cell(file)];
        }
        let mut code = Code {
            file: id,
            usage: Usage::default(),
            runs: Vec::new(),
            sql_faults: Vec::new(),
            python_line: cells.iter().find(|cell| cell.magic == "python").map(|cell| cell.line),
            // A file with no code yet is a placeholder, and an `.ipynb` may have widgets saved in it.
            is_fully_known: !cells.is_empty() && !file.text.contains("\"currentValue\""),
        };
        if is_notebook {
            code.read_notebook(context, path, &cells);
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql")) {
            code.read_sql(&file.text, 1);
        } else if let Some(script) = cells.first() {
            code.usage.read(&script.source, script.line, is_notebook);
        }
        // A script may declare another encoding.
        if file.malformed {
            code.usage.syntax_error = None;
        }
        if code.usage.is_dynamic || !code.usage.imports.iter().all(|name| is_harmless(name)) {
            code.is_fully_known = false;
        }
        Some(code)
    }

    fn read_notebook(&mut self, context: &Context, path: &Path, cells: &[Cell]) {
        for cell in cells {
            if self.usage.has_exited {
                break;
            }
            match cell.magic.as_str() {
                "python" => self.usage.read(&cell.source, cell.line, true),
                "run" => self.read_run_cell(context, path, cell),
                "sql" => self.read_sql(&cell.source, cell.line),
                "md" | "pip" | "sh" | "fs" | "restart_python" => {}
                _ => self.is_fully_known = false,
            }
        }
        for call in &self.usage.notebooks_run {
            self.runs.push(Run {
                typed: format!("dbutils.notebook.run(\"{}\")", call.name),
                line: call.line,
                is_inline: false,
                target: find_target(context, path, &call.name),
            });
        }
    }

    fn read_sql(&mut self, sql: &str, first_line: usize) {
        self.is_fully_known &= !sql.to_uppercase().contains("WIDGET");
        if let Some(SyntaxFault { message, line }) = first_fault(sql) {
            self.sql_faults.push(Mention { name: message, line: first_line + line });
        }
        for name in published_tables(sql) {
            let before = &sql[..name.as_ptr().addr() - sql.as_ptr().addr()];
            let line = first_line + before.matches('\n').count();
            self.usage.tables.push(Mention { name: name.into(), line });
        }
    }

    fn read_run_cell(&mut self, context: &Context, path: &Path, cell: &Cell) {
        let Some(notebook::RunDirective { path: typed, widgets }) =
            notebook::run_directive(&cell.source)
        else {
            self.is_fully_known = false;
            return;
        };
        let target = find_target(context, path, &typed);
        self.is_fully_known &= matches!(target, RunTarget::Found(_));
        self.usage.widgets_declared.extend(widgets.into_iter().map(|(name, _)| name));
        self.runs.push(Run {
            typed: format!("%run {typed}"),
            line: cell.line,
            is_inline: true,
            target,
        });
    }
}

fn as_one_cell(script: &SourceFile) -> Cell {
    Cell { magic: "python".into(), source: script.text.to_string(), line: 1 }
}

fn is_harmless(import: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| HARMLESS_IMPORTS.split_whitespace().collect());
    NAMES.contains(import)
}

fn find_target(context: &Context, caller: &Path, typed: &str) -> RunTarget {
    // `source` keeps the file, so following the run does not read it again.
    let read = |path: &Path| context.source(path).map(|(_, file)| file.text.to_string());
    match notebook::run_target(caller, typed, read) {
        Some(Ok(path)) => RunTarget::Found(path),
        Some(Err(path)) => RunTarget::Missing(path),
        None => RunTarget::InWorkspace,
    }
}
