//! One YAML file as far as it can be read, and positions in it. The protocol counts columns in UTF-16 units.

use std::ops::Range;
use std::path::Path;

use serde_json::{Value as Json, json};

use crate::syntax::{Node, Report, SourceFile, Sources, yaml};

const MOST_LINES_BLANKED: usize = 12;

pub(super) struct Document {
    file: SourceFile,
    pub tree: Node,
    /// Whether lines had to be left out of the tree.
    pub is_broken: bool,
}

/// The tree, or the offset of the fault.
pub(super) fn parse(text: &str) -> Result<Node, usize> {
    let (sources, report) = (Sources::default(), Report::default());
    let id = sources.add(SourceFile::decode(Default::default(), text.as_bytes()));
    yaml::parse(&sources, id, &report)
        .ok_or_else(|| report.take().pop().map_or(0, |it| it.primary.span.range().start))
}

pub(super) fn line_around(text: &str, offset: usize) -> Range<usize> {
    let offset = text.floor_char_boundary(offset);
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
        ..text[offset..].find(['\r', '\n']).map_or(text.len(), |at| offset + at)
}

/// Blanks the lines that are at fault, but never the one at `kept`, so that every other place stays where it is.
pub(super) fn parse_what_is_whole(text: &str, kept: Option<usize>) -> Option<Node> {
    let mut text = text.to_string();
    for _ in 0..MOST_LINES_BLANKED {
        let mut line = match parse(&text) {
            Ok(tree) => return Some(tree),
            Err(offset) => line_around(&text, offset),
        };
        while text[line.clone()].trim().is_empty() || kept.is_some_and(|at| line.contains(&at)) {
            line = line_around(&text, text[..line.start].trim_end().len().checked_sub(1)?);
        }
        text.replace_range(line.clone(), &" ".repeat(line.len()));
    }
    None
}

impl Document {
    pub fn new(path: &Path, bytes: &[u8]) -> Document {
        let file = SourceFile::decode(path.into(), bytes);
        let whole = parse(&file.text).ok();
        Document {
            is_broken: whole.is_none(),
            tree: whole.or_else(|| parse_what_is_whole(&file.text, None)).unwrap_or_default(),
            file,
        }
    }

    pub fn file(&self) -> &SourceFile {
        &self.file
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }
}

pub(super) fn offset(file: &SourceFile, position: &Json) -> usize {
    let [line, character] = ["line", "character"]
        .map(|name| position[name].as_u64().unwrap_or(0).min(u32::MAX.into()) as usize);
    let (range, mut units) = (file.line_range(line + 1), 0);
    let mut characters = file.text[range.clone()].char_indices();
    let found = characters.find(|(_, c)| {
        units += c.len_utf16();
        units > character
    });
    found.map_or(range.end, |(at, _)| range.start + at)
}

pub(super) fn range(file: &SourceFile, bytes: Range<usize>) -> Json {
    let position = |offset: usize| {
        let line = file.position(offset as u32).line;
        json!({ "line": line - 1, "character": file.text.get(file.line_range(line).start..offset).map_or(0, |it| it.encode_utf16().count()) })
    };
    json!({ "start": position(bytes.start), "end": position(bytes.end) })
}
