//! The grammar of `${...}`, which the compiler replaces. `$${...}` is a literal `${...}`.
//!
//! A string that still holds a substitution after compiling is an *unknown*: it passes every check.

use std::borrow::Cow;
use std::ops::Range;

use crate::syntax::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Substitution<'a> {
    /// The bytes from `$` to `}`.
    pub range: Range<usize>,
    pub path: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// Each `${...}` that is not escaped, whatever it holds. Of nested ones, only the inner.
pub fn braces(text: &str) -> impl Iterator<Item = Substitution<'_>> {
    memchr::memchr_iter(b'$', text.as_bytes()).filter_map(move |start| braces_at(text, start))
}

fn braces_at(text: &str, start: usize) -> Option<Substitution<'_>> {
    let rest = text[start..].strip_prefix("${")?;
    let is_escaped = text[..start].ends_with('$');
    if is_escaped {
        return None;
    }
    let length = rest.bytes().position(|byte| matches!(byte, b'}' | b'$' | b'{' | b'\n'))?;
    if !rest[length..].starts_with('}') {
        return None;
    }
    Some(Substitution { range: start..start + length + "${}".len(), path: &rest[..length] })
}

pub fn find_all(text: &str) -> impl Iterator<Item = Substitution<'_>> {
    braces(text).filter(|found| is_path(found.path))
}

/// The path, if the text is one substitution and nothing else.
pub fn whole(text: &str) -> Option<&str> {
    text.strip_prefix("${")?.strip_suffix('}').filter(|path| is_path(path))
}

pub fn is_unknown(text: &str) -> bool {
    find_all(text).next().is_some()
}

/// The text with each substitution replaced that `value` has an answer for.
pub fn replace(text: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut replaced = String::new();
    let mut done = 0;
    for found in find_all(text) {
        let Some(answer) = value(found.path) else { continue };
        replaced.push_str(&text[done..found.range.start]);
        replaced.push_str(&answer);
        done = found.range.end;
    }
    replaced + &text[done..]
}

pub fn unescape(text: &str) -> Cow<'_, str> {
    if text.contains("$${") { text.replace("$${", "${").into() } else { text.into() }
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.ends_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

fn is_path(path: &str) -> bool {
    path.split(['.']).all(is_segment)
}

fn is_segment(segment: &str) -> bool {
    let (name, indexes) = split_indexes(segment);
    if !is_name(name) {
        return false;
    }
    indexes.is_empty() || indexes.split_inclusive(']').all(|part| index(part).is_some())
}

/// `libs[0][1]` as `libs` and `[0][1]`.
fn split_indexes(segment: &str) -> (&str, &str) {
    segment.split_at(segment.bytes().position(|byte| byte == b'[').unwrap_or(segment.len()))
}

fn index(part: &str) -> Option<usize> {
    let digits = part.strip_prefix('[')?.strip_suffix(']')?;
    if digits.starts_with('+') {
        return None;
    }
    digits.parse().ok()
}

pub fn steps(path: &str) -> impl Iterator<Item = Step<'_>> {
    path.split('.').flat_map(steps_of_segment)
}

fn steps_of_segment(segment: &str) -> impl Iterator<Item = Step<'_>> {
    let (name, indexes) = split_indexes(segment);
    let indexes = indexes.split_inclusive(']').filter_map(index).map(Step::Index);
    std::iter::once(Step::Key(name)).chain(indexes)
}

impl Node {
    /// Whether the value is not known offline, or has a fault that is already reported.
    pub fn is_opaque(&self) -> bool {
        self.is_invalid() || self.as_str().is_some_and(is_unknown)
    }

    /// The text, if all of it is known.
    pub fn known_str(&self) -> Option<&str> {
        self.as_str().filter(|text| !is_unknown(text))
    }

    pub fn known_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.known_str()
    }

    pub fn step(&self, step: Step) -> Option<&Node> {
        match step {
            Step::Key(key) => self.get(key),
            Step::Index(at) => self.items().get(at),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<&str> {
        find_all(text).map(|found| found.path).collect()
    }

    #[test]
    fn finds_only_what_fits_the_grammar() {
        assert_eq!(
            paths("a ${var.x} ${var.c.libs[0].jar}${var.região}"),
            ["var.x", "var.c.libs[0].jar", "var.região"]
        );
        assert_eq!(paths("${var.size_${var.env}}"), ["var.env"]);
        for text in [
            "${var._x}",
            "${var.x_}",
            "${var.1a}",
            "${ var.x }",
            "${X:-1}",
            "${a[\"k\"]}",
            "$${var.x}",
            "${}",
            "$",
        ] {
            assert_eq!(paths(text), [""; 0], "{text}");
        }
    }
}
