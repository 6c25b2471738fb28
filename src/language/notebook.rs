//! Notebook source: what makes a file a notebook, and its cells.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

pub const HEADER: &str = "Databricks notebook source";
const SEPARATOR: &str = "COMMAND ----------";
pub const EXTENSIONS: [&str; 5] = ["py", "ipynb", "sql", "scala", "r"];

/// Why a file is not a notebook.
#[derive(Debug, PartialEq, Eq)]
pub enum NotANotebook {
    Extension,
    /// The first line is not this header.
    NoHeader(String),
    /// The header is there, but behind a byte order mark, a blank line or spaces, or in another case.
    SpoiledHeader(&'static str),
    BadIpynb(String),
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Cell {
    /// The magic without its `%`, or else the notebook's language: `python`, `sql`, `run`, `pip`, `md` and so on.
    pub magic: String,
    /// What follows the magic. Its first line is line `line` of the file, so that line numbers carry over.
    pub source: String,
    pub line: usize,
}

/// The language and comment marker that go with a file's extension.
fn dialect(path: &Path) -> Option<(&'static str, &'static str)> {
    Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
        "py" => ("python", "#"),
        "r" => ("r", "#"),
        "sql" => ("sql", "--"),
        "scala" => ("scala", "//"),
        _ => return None,
    })
}

pub fn is_ipynb(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"))
}

/// Whether Databricks would import the file as a notebook.
pub fn recognise(path: &Path, text: &str, has_byte_order_mark: bool) -> Result<(), NotANotebook> {
    if is_ipynb(path) {
        return ipynb(text).map(drop).map_err(NotANotebook::BadIpynb);
    }
    let header = format!("{} {HEADER}", dialect(path).ok_or(NotANotebook::Extension)?.1);
    let is_exact = text.lines().next() == Some(&header);
    let is_close = || {
        text.trim_start()
            .lines()
            .next()
            .is_some_and(|line| line.trim().eq_ignore_ascii_case(&header))
    };
    match (is_exact, has_byte_order_mark) {
        (true, false) => Ok(()),
        (true, true) => {
            Err(NotANotebook::SpoiledHeader("a byte order mark comes before its header"))
        }
        _ if is_close() => Err(NotANotebook::SpoiledHeader(
            "its header is not exactly as required, on the first line",
        )),
        _ => Err(NotANotebook::NoHeader(header)),
    }
}

pub fn cells(path: &Path, text: &str) -> Result<Vec<Cell>, String> {
    if is_ipynb(path) {
        return ipynb_cells(text);
    }
    let (language, marker) = dialect(path).ok_or("its extension is not that of a notebook")?;
    let comment = |line: &'_ str, word: &str| {
        let rest = line.strip_prefix(marker)?.strip_prefix(' ')?.strip_prefix(word)?;
        Some(rest.strip_prefix(' ').unwrap_or(rest).to_string())
    };
    let lines: Vec<(usize, &str)> = (1..).zip(text.lines()).collect();
    let mut cells = Vec::new();
    for chunk in lines.split(|(_, line)| comment(line, SEPARATOR).is_some()) {
        let is_preamble = |line: &str| {
            line.trim().is_empty() || comment(line, HEADER).or(comment(line, "DBTITLE")).is_some()
        };
        // Serverless notebooks are saved with their environment in a block between `/// script` and `///`.
        let mut is_in_block = false;
        let is_code = |(_, line): &(usize, &str)| {
            let edge = comment(line, "///").map(|rest| !rest.trim().is_empty());
            is_in_block = edge.unwrap_or(is_in_block && line.starts_with(marker));
            !is_in_block && edge.is_none() && !is_preamble(line)
        };
        let Some(first) = chunk.iter().position(is_code) else { continue };
        let (number, opening) = chunk[first];
        let is_magic = comment(opening, "MAGIC").is_some();
        let source = chunk[first..].iter().map(|(_, line)| {
            comment(line, "MAGIC").filter(|_| is_magic).unwrap_or(line.to_string())
        });
        cells.push(cell(language, &source.collect::<Vec<_>>().join("\n"), number));
    }
    Ok(cells)
}

fn cell(language: &str, source: &str, line: usize) -> Cell {
    let blank = source.len() - source.trim_start().len();
    match source[blank..].strip_prefix('%').map(|rest| rest.trim_start_matches('%')) {
        Some(rest) => {
            let (magic, body) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
            let (magic, line) =
                (magic.to_lowercase(), line + source[..blank].matches('\n').count());
            let magic = match magic.as_str() {
                "py" => "python".into(),
                "md-sandbox" => "md".into(),
                _ => magic,
            };
            Cell { magic, source: body.trim_start_matches([' ', '\t']).trim_end().into(), line }
        }
        None => Cell { magic: language.into(), source: source.trim_end().into(), line },
    }
}

fn ipynb(text: &str) -> Result<Json, String> {
    let notebook: Json =
        serde_json::from_str(text).map_err(|error| format!("it is not valid JSON: {error}"))?;
    let is_whole = notebook["cells"].is_array()
        && notebook["metadata"].is_object()
        && notebook["nbformat"].as_u64() >= Some(4);
    if is_whole {
        Ok(notebook)
    } else {
        Err("it needs `cells`, `metadata` and an `nbformat` of 4 or more".into())
    }
}

fn ipynb_cells(text: &str) -> Result<Vec<Cell>, String> {
    let notebook = ipynb(text)?;
    let metadata = &notebook["metadata"];
    let language = metadata["application/vnd.databricks.v1+notebook"]["language"].as_str();
    let language =
        language.or(metadata["language_info"]["name"].as_str()).unwrap_or("python").to_lowercase();
    // Editors save one line of source on each line of the file, after a line that holds only this key.
    let mut starts =
        (2..).zip(text.lines()).filter(|(_, line)| line.trim_start().starts_with("\"source\":"));
    let mut cells = Vec::new();
    for saved in notebook["cells"].as_array().into_iter().flatten() {
        let line = starts.next().map_or(1, |(line, _)| line);
        let source: String = match &saved["source"] {
            Json::Array(lines) => lines.iter().filter_map(Json::as_str).collect(),
            other => other.as_str().unwrap_or_default().into(),
        };
        if saved["cell_type"] == "code" && !source.trim().is_empty() {
            cells.push(cell(&language, &source, line));
        }
    }
    Ok(cells)
}

/// The notebook that a `%run` cell names, and the widgets that it sets with `$name="value"`.
pub fn run_directive(source: &str) -> Option<(String, Vec<(String, String)>)> {
    let code: Vec<&str> =
        source.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let mut words = shlex::split(&code.join(" "))?.into_iter();
    let path = words.next()?;
    let widgets = words.filter_map(|word| {
        word.strip_prefix('$')?.split_once('=').map(|(k, v)| (k.into(), v.into()))
    });
    Some((path, widgets.collect()))
}

/// The file that `%run PATH` names, where the extension is optional and a notebook comes before a plain file.
/// `Err` holds the path that is missing, and `None` is for an absolute path, which is in the workspace.
pub fn run_target(
    caller: &Path,
    typed: &str,
    read: impl Fn(&Path) -> Option<String>,
) -> Option<Result<PathBuf, PathBuf>> {
    let path = path_clean::clean(caller.parent().filter(|_| !typed.starts_with('/'))?.join(typed));
    let candidates = EXTENSIONS
        .iter()
        .chain(&["R"])
        .map(|it| path.with_added_extension(it))
        .chain([path.clone()]);
    let mut plain = None;
    for (text, candidate) in candidates.filter_map(|it| Some((read(&it)?, it))) {
        if recognise(&candidate, &text, false).is_ok() {
            return Some(Ok(candidate));
        }
        plain.get_or_insert(candidate);
    }
    Some(plain.ok_or(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_keep_their_line_numbers() {
        let text = "# Databricks notebook source\r\nx = 1\r\n\r\n# COMMAND ----------\r\n\r\n# DBTITLE 1,Count\r\n\
                    # MAGIC %sql\r\n# MAGIC SELECT 1\r\n# MAGIC\r\n# MAGIC FROM t\r\n";
        let cell = |magic: &str, source: &str, line| Cell {
            magic: magic.into(),
            source: source.into(),
            line,
        };
        let expected = [cell("python", "x = 1", 2), cell("sql", "\nSELECT 1\n\nFROM t", 7)];
        assert_eq!(cells(Path::new("a.py"), text).unwrap(), expected);
        let text = "# Databricks notebook source\n# /// script\n# [tool.databricks.environment]\n# ///\n# MAGIC %run ./c";
        assert_eq!(cells(Path::new("a.py"), text).unwrap(), [cell("run", "./c", 5)]);
    }
}
