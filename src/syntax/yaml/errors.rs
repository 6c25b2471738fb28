//! The parser's errors in words that name the usual cause.

use granit_parser::{ErrorKind, ScanError};

use super::{LIMIT_EXCEEDED, MAX_NESTING, YAML_SYNTAX};
use crate::syntax::{Diagnostic, FileId, Span};

pub(super) fn too_deep(span: Span) -> Diagnostic {
    LIMIT_EXCEEDED.at(span, format!("values are nested more than {MAX_NESTING} levels deep"))
}

pub(super) fn describe(error: &ScanError, file: FileId, text: &str) -> Diagnostic {
    let marker = error.marker();
    let at =
        marker.byte_offset().or_else(|| text.char_indices().nth(marker.index()).map(|(at, _)| at));
    let at = at.filter(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
    let span = Span::new(file, at..at + text[at..].chars().next().map_or(0, char::len_utf8));
    let line =
        text[text[..at].rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];

    let (message, help) = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return too_deep(span),
        _ if line.starts_with("<<<<<<<") || text.contains("\n<<<<<<< ") => (
            "this file holds an unresolved merge conflict".into(),
            Some("resolve the `<<<<<<<` block"),
        ),
        _ if indent.contains('\t') => {
            ("this line is indented with a tab".into(), Some("YAML indents with spaces only"))
        }
        _ if indent.contains('\u{a0}') => (
            "this line is indented with a no-break space".into(),
            Some("retype the indentation with plain spaces"),
        ),
        _ if text[..at]
            .lines()
            .rev()
            .take(2)
            .chain([line])
            .any(|it| it.contains(":\u{a0}") || it.contains("-\u{a0}")) =>
        {
            (
                "there is a no-break space after a `:` or `-` here or just above".into(),
                Some("retype it as a plain space"),
            )
        }
        _ if line.contains(": [${") || line.contains(": {{") => (
            "a value that starts with `[` or `{` is read as a list or a map".into(),
            Some("put the whole value in quotes"),
        ),
        _ if line
            .split_once("${")
            .is_some_and(|(before, _)| before.ends_with(' ') && before.contains(['{', '['])) =>
        {
            (
                "inside `{...}` or `[...]`, the braces of a `${...}` are read as YAML's own".into(),
                Some("put the reference in quotes"),
            )
        }
        ErrorKind::UnknownAnchor => (
            "this alias names no anchor above it".into(),
            Some("anchors do not cross files; a value that starts with `*` needs quotes"),
        ),
        ErrorKind::ExpectedBlockMappingKey
        | ErrorKind::ExpectedBlockSequenceEntry
        | ErrorKind::InvalidIndentation => (
            "this does not line up with the keys or items around it".into(),
            Some(
                "indent it like its siblings; a value that starts with `{`, `[` or a quote must be quoted whole",
            ),
        ),
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => (
            "a `key: value` pair cannot start here".into(),
            Some(
                "check the indentation of this line and the one above, or quote a value that holds `: `",
            ),
        ),
        ErrorKind::SimpleKeyExpected => ("this key has no `: ` after it".into(), None),
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => (
            "this backslash does not start a valid escape".into(),
            Some("use single quotes, where a backslash is plain text"),
        ),
        _ => (format!("this is not valid YAML: {}", error.info()), None),
    };
    YAML_SYNTAX.at(span, message).maybe_help(help.map(String::from))
}
