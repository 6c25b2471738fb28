//! Finds the references in a piece of text.

use std::ops::Range;

use super::{Reference, parse};

/// No reference is longer, so an unclosed `{{` costs a short look.
const LONGEST: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spelling {
    Standard,
    /// Databricks still takes it. Holds the reference to use instead, if one means the same.
    Deprecated(Option<Reference>),
    /// Ours: lowers to the standard spelling.
    Superset,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Known(Reference, Spelling),
    /// `{{pipelines.KEY}}`, which lowers to a substitution.
    Pipeline(String),
    /// A wrong name in a known namespace, which Databricks refuses.
    Bad {
        cause: String,
        nearest: Option<String>,
    },
    /// A name that Databricks passes on as text.
    Unknown {
        nearest: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found<'a> {
    pub range: Range<usize>,
    /// As typed, delimiters included.
    pub text: &'a str,
    pub meaning: Meaning,
}

pub fn scan(text: &str) -> impl Iterator<Item = Found<'_>> {
    let mut done = 0;
    memchr::memchr2_iter(b'{', b'<', text.as_bytes()).filter_map(move |start| {
        let found = found_at(text, start).filter(|_| start >= done)?;
        done = found.range.end;
        Some(found)
    })
}

fn found_at(text: &str, start: usize) -> Option<Found<'_>> {
    let (rest, is_angled) = match &text.as_bytes()[start..] {
        [b'{', b'{', rest @ ..] => (rest, false),
        [b'<', b'<', rest @ ..] => (rest, true),
        _ => return None,
    };
    let (open, close) = if is_angled { (b'<', b'>') } else { (b'{', b'}') };
    let length = memchr::memchr2(open, close, &rest[..rest.len().min(LONGEST)])?;
    rest[length..].starts_with(&[close, close]).then_some(())?;
    let meaning = match (parse::meaning(text[start + 2..start + 2 + length].trim())?, is_angled) {
        (Meaning::Known(reference, _), true) => Meaning::Known(reference, Spelling::Superset),
        (Meaning::Unknown { .. }, true) => return None,
        (meaning, _) => meaning,
    };
    let range = start..start + length + 4;
    Some(Found { text: &text[range.clone()], range, meaning })
}
