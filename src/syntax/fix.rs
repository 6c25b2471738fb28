//! Edits to YAML text that touch nothing but the value they are about.

use super::{Entry, Node, Sources, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    /// Replaces `old` with `new` inside a scalar, adding quotes if YAML would now need them.
    /// There is no edit if `old` was not typed there.
    pub fn in_scalar(sources: &Sources, node: &Node, old: &str, new: &str) -> Option<Edit> {
        let found = sources.find(node.span, old)?;
        let typed = sources.text(node.span);
        let is_plain = node.scalar_text().is_some()
            && !typed.starts_with(['"', '\''])
            && !is_block(sources, node.span);
        // Braces already inside a plain scalar show that it is not in a flow collection, where they end it.
        let needs_quotes =
            new.contains('{') && (!typed.contains('{') || found.start == node.span.start);
        match (is_plain && needs_quotes, typed.contains('\n')) {
            (false, _) => Some(Edit { span: found, text: new.into() }),
            (true, false) => {
                Some(Edit { span: node.span, text: quoted(&typed.replacen(old, new, 1)) })
            }
            (true, true) => None,
        }
    }

    /// Puts quotes around a plain scalar.
    pub fn quote(sources: &Sources, span: Span) -> Option<Edit> {
        (!span.is_none()).then(|| Edit { span, text: quoted(sources.text(span)) })
    }

    /// Adds lines to a block map, before one of its keys and at that key's depth.
    pub fn insert_before(sources: &Sources, entry: &Entry, lines: &[&str]) -> Option<Edit> {
        let prefix = line_prefix(sources, entry.key_span)
            .filter(|it| it.chars().all(|c| matches!(c, ' ' | '-')))?;
        let line_break =
            if sources.get(entry.key_span.file)?.text.contains("\r\n") { "\r\n" } else { "\n" };
        let text =
            lines.iter().map(|line| format!("{line}{line_break}{:1$}", "", prefix.len())).collect();
        Some(Edit { span: Span { end: entry.key_span.start, ..entry.key_span }, text })
    }

    /// Removes an entry that has its lines to itself.
    pub fn remove(sources: &Sources, entry: &Entry) -> Option<Edit> {
        let (key, value) = (entry.key_span, entry.value.span);
        let prefix = line_prefix(sources, key).filter(|it| it.trim().is_empty())?;
        let is_in_place = entry.value.origin == super::Origin::Plain
            && value.file == key.file
            && value.start >= key.end;
        let rest = sources.get(key.file).filter(|_| is_in_place)?.text.get(value.end as usize..)?;
        let rest = rest.split_inclusive('\n').next().unwrap_or_default();
        let span = Span {
            start: key.start - prefix.len() as u32,
            end: value.end + rest.len() as u32,
            ..key
        };
        rest.trim().is_empty().then_some(Edit { span, text: String::new() })
    }
}

fn line_prefix(sources: &Sources, span: Span) -> Option<&str> {
    sources.get(span.file)?.text.get(..span.start as usize)?.rsplit('\n').next()
}

fn quoted(text: &str) -> String {
    if text.contains(['"', '\\']) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        format!("\"{text}\"")
    }
}

/// Whether the scalar is the body of a `|` or `>` block.
fn is_block(sources: &Sources, span: Span) -> bool {
    let before = sources.text(Span { start: 0, end: span.start, ..span });
    let header = before.trim_end().rsplit('\n').next().unwrap_or_default();
    let header = header.split(" #").next().unwrap_or_default().trim_end();
    header
        .trim_end_matches(|c: char| c == '-' || c == '+' || c.is_ascii_digit())
        .ends_with(['|', '>'])
}
