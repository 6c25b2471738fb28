//! What a task's notebook or script does with widgets and task values, following `%run`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};

use super::Check;
use crate::language::notebook::{self, Cell};
use crate::language::python::Usage;
use crate::model::Task;
use crate::syntax::{FileId, SourceFile, Span};

/// Modules that neither declare widgets nor set task values. Any other import may be the user's own code.
const HARMLESS_IMPORTS: &str = "__future__ abc argparse ast base64 calendar collections concurrent contextlib copy csv \
    dataclasses datetime decimal enum functools glob hashlib io itertools json logging math operator os pathlib pprint \
    random re shutil string sys tempfile textwrap time traceback typing urllib uuid warnings zipfile zoneinfo \
    boto3 databricks dateutil delta dlt matplotlib mlflow numpy pandas pyarrow pyspark pytz requests scipy sklearn yaml";

#[derive(Default)]
pub struct CodeCache(Mutex<HashMap<PathBuf, Option<Arc<Code>>>>);

pub(super) struct Code {
    pub file: FileId,
    pub usage: Usage,
    pub runs: Vec<Run>,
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
    /// `None` for a path in the workspace, which cannot be checked.
    pub target: Option<Result<PathBuf, PathBuf>>,
}

impl Check<'_> {
    /// The task's own file, then each that it reaches through `%run`.
    pub(super) fn code_of(&self, task: &Task) -> Vec<Arc<Code>> {
        let path = task
            .body
            .and_then(|body| body.value.get("notebook_path").or(body.value.get("python_file")));
        let mut found: Vec<Arc<Code>> = path
            .filter(|_| !task.may_be_disabled())
            .and_then(|path| self.code_at(self.resolved.local_path(path)?))
            .into_iter()
            .collect();
        let mut seen = HashSet::default();
        let mut next = 0;
        while let Some(code) = found.get(next).cloned() {
            let targets = code
                .runs
                .iter()
                .filter(|run| run.is_inline)
                .filter_map(|run| run.target.as_ref()?.as_ref().ok());
            found.extend(
                targets
                    .filter(|path| seen.insert(path.to_path_buf()))
                    .filter_map(|path| self.code_at(path)),
            );
            next += 1;
        }
        found
    }

    /// Whether the task's code comes from the files that a deploy uploads, and not from git.
    pub(super) fn is_synced(&self, task: &Task) -> bool {
        let path = task.body.and_then(|body| body.value.str_at("notebook_path"));
        path.and_then(|path| self.resolved.local_paths.get(path)?.first())
            .is_some_and(|it| it.is_synced)
    }

    pub(super) fn line_in(&self, code: &Code, line: usize) -> Span {
        let Some(file) = self.context.sources.get(code.file) else { return Span::NONE };
        let range = file.line_range(line);
        Span::new(code.file, range.end - file.text[range.clone()].trim_start().len()..range.end)
    }

    fn code_at(&self, path: &Path) -> Option<Arc<Code>> {
        let cache = || crate::lock(&self.code.0);
        let known = cache().get(path).cloned();
        known.unwrap_or_else(|| {
            let code =
                self.context.source(path).map(|(id, file)| Arc::new(self.read_code(id, file)));
            cache().entry(path.into()).or_insert(code).clone()
        })
    }

    fn read_code(&self, id: FileId, file: &SourceFile) -> Code {
        let cells = notebook::cells(&file.path, &file.text).unwrap_or_default();
        let is_notebook = notebook::is_ipynb(&file.path)
            || notebook::recognise(&file.path, &file.text, false).is_ok();
        let script =
            || vec![Cell { magic: "python".into(), source: file.text.to_string(), line: 1 }];
        let cells = if is_notebook || cells.is_empty() { cells } else { script() };
        let target_of = |typed: &str| {
            notebook::run_target(&file.path, typed, |path| self.context.files.text(path))
        };
        let (mut usage, mut runs) = (Usage::default(), Vec::new());
        // A file with no code yet is a placeholder, and an `.ipynb` may have widgets saved in it.
        let mut is_fully_known = !cells.is_empty() && !file.text.contains("\"currentValue\"");
        for cell in &cells {
            if usage.has_exited {
                break;
            }
            match (
                cell.magic.as_str(),
                notebook::run_directive(&cell.source).filter(|_| cell.magic == "run"),
            ) {
                ("python", _) => usage.read(&cell.source, cell.line, is_notebook),
                ("run", Some((typed, widgets))) => {
                    let target = target_of(&typed);
                    is_fully_known &= matches!(target, Some(Ok(_)));
                    usage.widgets_declared.extend(widgets.into_iter().map(|(name, _)| name));
                    runs.push(Run {
                        typed: format!("%run {typed}"),
                        line: cell.line,
                        target,
                        is_inline: true,
                    });
                }
                ("sql", _) => is_fully_known &= !cell.source.to_uppercase().contains("WIDGET"),
                (magic, _) => {
                    is_fully_known &= matches!(magic, "md" | "pip" | "sh" | "fs" | "restart_python")
                }
            }
        }
        runs.extend(usage.notebooks_run.iter().filter(|_| is_notebook).map(|it| Run {
            typed: format!("dbutils.notebook.run(\"{}\")", it.name),
            line: it.line,
            target: target_of(&it.name),
            is_inline: false,
        }));
        // A script may declare another encoding.
        usage.syntax_error.take_if(|_| file.malformed);
        is_fully_known &= !usage.is_dynamic;
        is_fully_known &= usage
            .imports
            .iter()
            .all(|name| HARMLESS_IMPORTS.split_whitespace().any(|it| it == name));
        let python_line = cells.iter().find(|cell| cell.magic == "python").map(|cell| cell.line);
        Code { file: id, usage, runs, python_line, is_fully_known }
    }
}
