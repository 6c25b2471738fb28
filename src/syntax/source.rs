//! Source files, and places in them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use arcstr::ArcStr;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use foldhash::HashSet;

use super::{Node, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A range of bytes in a file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The place of a value that no file holds, such as a default or a command-line flag.
    pub const NONE: Span = Span { file: FileId(u32::MAX), start: 0, end: 0 };

    pub fn new(file: FileId, range: Range<usize>) -> Span {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn is_none(self) -> bool {
        self.file == Span::NONE.file
    }

    pub fn or(self, other: Span) -> Span {
        if self.is_none() { other } else { self }
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: ArcStr,
    /// The encoding that the file's byte order mark names, if it has one.
    pub byte_order_mark: Option<&'static Encoding>,
    /// Whether some bytes could not be decoded, and stand in `text` as U+FFFD.
    pub malformed: bool,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    pub fn decode(path: PathBuf, bytes: &[u8]) -> SourceFile {
        let (text, _, malformed) = UTF_8.decode(bytes);
        let byte_order_mark = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        SourceFile {
            path,
            text: ArcStr::from(&*text),
            byte_order_mark,
            malformed,
            line_starts: OnceLock::new(),
        }
    }

    /// Changed text as bytes, in the encoding that the file had.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let marked = || std::iter::once(0xfeff).chain(text.encode_utf16());
        match self.byte_order_mark {
            None => text.into(),
            Some(encoding) if encoding == UTF_16LE => marked().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => marked().flat_map(u16::to_be_bytes).collect(),
            Some(_) => format!("\u{feff}{text}").into(),
        }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain(breaks.map(|at| at as u32 + 1)).collect()
        })
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_starts().partition_point(|&start| start <= offset);
        let before = self
            .text
            .get(self.line_starts()[line - 1] as usize..offset as usize)
            .unwrap_or_default();
        Position { line, column: before.chars().count() + 1 }
    }

    /// The bytes of a line (from 1), without its line break. A line past the end is empty.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of =
            |index: usize| self.line_starts().get(index).map_or(self.text.len(), |&at| at as usize);
        let start = start_of(line.saturating_sub(1));
        start..start + self.text[start..start_of(line)].trim_end_matches(['\r', '\n']).len()
    }
}

/// Every file that one compilation has read. Threads add to it through a shared reference.
#[derive(Debug, Default)]
pub struct Sources {
    files: boxcar::Vec<SourceFile>,
    /// The values that an alias repeats.
    pub(super) aliased: Mutex<HashSet<Span>>,
}

impl Sources {
    pub fn add(&self, file: SourceFile) -> FileId {
        FileId(self.files.push(file) as u32)
    }

    pub fn get(&self, id: FileId) -> Option<&SourceFile> {
        self.files.get(id.0 as usize)
    }

    pub fn iter(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().map(|(_, file)| file)
    }

    /// The text of a span as it was typed, quotes included.
    pub fn text(&self, span: Span) -> &str {
        self.get(span.file).and_then(|file| file.text.get(span.range())).unwrap_or_default()
    }

    /// Whether an edit to the value would change only this use of it, with no variable or alias to carry it further.
    pub fn has_one_use(&self, node: &Node) -> bool {
        node.used_at.is_none()
            && self
                .aliased
                .lock()
                .is_ok_and(|aliased| !aliased.iter().any(|it| it.contains(node.span)))
    }

    /// The place of a part of a value, or else of the whole value.
    pub fn within(&self, node: &Node, fragment: &str) -> Place {
        Place { span: self.find(node.span, fragment).unwrap_or(node.span), used_at: node.used_at }
    }

    /// Where `fragment` was typed inside `span`. It may not have been: escapes and variables change text.
    pub fn find(&self, span: Span, fragment: &str) -> Option<Span> {
        let start = span.start as usize + self.text(span).find(fragment)?;
        Some(Span::new(span.file, start..start + fragment.len()))
    }
}
