//! One condition of a line of the table, such as `name longer 30`. What is not known meets none.

use std::sync::OnceLock;

use regex_lite::Regex;

use super::surroundings::{Surroundings, access_mode_of, runtime_of};
use crate::syntax::{Node, Value};

pub(super) struct Condition {
    pub start: Start,
    /// Dotted. `*` is each item or value, and a last `#` each key.
    pub path: &'static str,
    pub test: Test,
    /// A key that an object must have to meet it. Most lines are settled by that alone.
    pub needed_key: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    Object,
    Resource,
    Cluster,
    Cloud,
    Kind,
    Runtime,
    Access,
}

pub(super) enum Test {
    Present,
    Absent,
    Set,
    Unset,
    Empty,
    Is(&'static str),
    IsNot(&'static str),
    Matches(Pattern),
    Fails(Pattern),
    Longer(usize),
    More(usize),
    Below(f64),
    Above(f64),
    Outside(f64, f64),
    Exceeds(&'static str),
    Repeats,
    Lacks(&'static str),
    UnsortedBy(&'static str),
    NotJson,
}

/// It is compiled on first use, since most never are.
pub(super) struct Pattern(&'static str, OnceLock<Option<Regex>>);

impl Pattern {
    pub fn regex(&self) -> Option<&Regex> {
        self.1.get_or_init(|| Regex::new(self.0).ok()).as_ref()
    }
}

impl Test {
    fn parse(name: &str, argument: &'static str) -> Option<Test> {
        Some(match (name, argument) {
            ("present", "") => Test::Present,
            ("absent", "") => Test::Absent,
            ("set", "") => Test::Set,
            ("unset", "") => Test::Unset,
            ("empty", "") => Test::Empty,
            ("repeats", "") => Test::Repeats,
            ("not-json", "") => Test::NotJson,
            (_, "") => return None,
            ("is", list) => Test::Is(list),
            ("is-not", list) => Test::IsNot(list),
            ("matches", pattern) => Test::Matches(Pattern(pattern, OnceLock::new())),
            ("fails", pattern) => Test::Fails(Pattern(pattern, OnceLock::new())),
            ("longer", length) => Test::Longer(length.parse().ok()?),
            ("more", count) => Test::More(count.parse().ok()?),
            ("below", limit) => Test::Below(limit.parse().ok()?),
            ("above", limit) => Test::Above(limit.parse().ok()?),
            ("outside", range) => {
                let (least, most) = range.split_once("..")?;
                Test::Outside(least.parse().ok()?, most.parse().ok()?)
            }
            ("exceeds", field) => Test::Exceeds(field),
            ("lacks", field) => Test::Lacks(field),
            ("unsorted-by", field) => Test::UnsortedBy(field),
            _ => return None,
        })
    }

    fn accepts(&self, value: &Node, object: &Node) -> bool {
        match self {
            Test::Present => true,
            Test::Set => is_on(value),
            Test::More(count) => value.children().count() > *count,
            Test::Empty if value.is_container() => value.children().next().is_none(),
            // A local path is translated to one that starts with the user's name.
            Test::Matches(pattern) if value.is_opaque() && !pattern.0.starts_with('^') => {
                let known_end = value.as_str().and_then(|text| text.rsplit_once("}/"));
                known_end.is_some_and(|(_, end)| !end.contains("${") && self.accepts_text(end))
            }
            _ if value.is_opaque() => false,
            Test::Lacks(field) => !value.get(field).is_some_and(is_on),
            Test::UnsortedBy(field) => is_unsorted(value, field),
            Test::Exceeds(field) => {
                let limit = object.at(field).and_then(Node::as_f64);
                limit.is_some_and(|limit| value.as_f64().is_some_and(|own| own > limit))
            }
            _ => value.scalar_text().is_some_and(|text| self.accepts_text(text)),
        }
    }

    fn accepts_text(&self, text: &str) -> bool {
        // A duration is written as `60s`.
        let number = || text.trim_end_matches('s').parse::<f64>().ok();
        match self {
            Test::Empty => text.trim().is_empty(),
            Test::Is(list) => list.split(',').any(|item| item == text),
            Test::IsNot(list) => !list.split(',').any(|item| item == text),
            Test::Matches(pattern) => pattern.regex().is_some_and(|regex| regex.is_match(text)),
            Test::Fails(pattern) => pattern.regex().is_some_and(|regex| !regex.is_match(text)),
            Test::Longer(length) => text.len() > *length && text.chars().count() > *length,
            Test::Below(limit) => number().is_some_and(|number| number < *limit),
            Test::Above(limit) => number().is_some_and(|number| number > *limit),
            Test::Outside(least, most) => number().is_some_and(|it| it < *least || it > *most),
            Test::NotJson => {
                !serde_json::from_str::<serde_json::Value>(text).is_ok_and(|it| it.is_object())
            }
            _ => false,
        }
    }
}

/// `false`, `0`, `""` and an empty list say that a setting is off. An id that a deploy fills in is on.
fn is_on(value: &Node) -> bool {
    match &value.value {
        Value::List(items) => !items.is_empty(),
        _ if value.is_opaque() => value.as_str().is_some_and(|text| text.contains("${resources.")),
        _ => !matches!(value.scalar_text(), Some("false" | "0" | "")),
    }
}

/// The sources do not say whether case counts, so either order passes.
fn is_unsorted(list: &Node, field: &str) -> bool {
    let keys: Vec<&str> = list.items().iter().filter_map(|item| item.known_at(field)).collect();
    !keys.is_sorted() && !keys.is_sorted_by_key(|key| key.to_lowercase())
}

impl Condition {
    pub fn parse(text: &'static str) -> Option<Condition> {
        let (place, rest) = text.split_once(' ')?;
        let (name, argument) = rest.split_once(' ').unwrap_or((rest, ""));
        let (first, path) = place.split_once('.').unwrap_or((place, ""));
        let start = match first {
            "$resource" => Start::Resource,
            "$cluster" => Start::Cluster,
            "$cloud" => Start::Cloud,
            "$kind" => Start::Kind,
            "$runtime" => Start::Runtime,
            "$access" => Start::Access,
            _ => Start::Object,
        };
        let path = if start == Start::Object { place } else { path };
        let test = Test::parse(name, argument)?;
        let needs_key = start == Start::Object
            && !matches!(test, Test::Absent | Test::Unset)
            && !matches!(first, "*" | "**");
        Some(Condition { start, path, test, needed_key: needs_key.then_some(first) })
    }

    /// The values that meet it. Where a lack does, or a fact of the surroundings, that is the object itself.
    pub fn met_by(&self, object: &Node, around: &Surroundings) -> Vec<Node> {
        let cluster = || around.cluster_of(object);
        let fact = match self.start {
            Start::Object => return self.met_below(object, object, around),
            Start::Resource => return self.met_below(around.resource, object, around),
            Start::Cluster => {
                return cluster().map(|it| self.met_below(it, object, around)).unwrap_or_default();
            }
            Start::Cloud => around.cloud.map(<&str>::from),
            Start::Kind => Some(around.kind),
            Start::Runtime => cluster().and_then(runtime_of),
            Start::Access => cluster().and_then(access_mode_of),
        };
        if fact.is_some_and(|fact| self.test.accepts_text(fact)) {
            vec![object.clone()]
        } else {
            Vec::new()
        }
    }

    fn met_below(&self, top: &Node, object: &Node, around: &Surroundings) -> Vec<Node> {
        if matches!(self.test, Test::Absent | Test::Unset) {
            let is_met = !around.may_lack_fields && self.is_lacking(top);
            return if is_met { vec![object.clone()] } else { Vec::new() };
        }
        let mut met = self.values(top);
        if matches!(self.test, Test::Repeats) {
            let mut seen = foldhash::HashSet::default();
            met.retain(|value| {
                value.known_str().is_some_and(|text| !seen.insert(text.to_string()))
            });
        } else {
            met.retain(|value| self.test.accepts(value, top));
        }
        met
    }

    fn values(&self, top: &Node) -> Vec<Node> {
        let mut values = Vec::new();
        match self.path.strip_suffix(".#") {
            Some(maps) => top.each(maps, &mut |map| {
                values
                    .extend(map.entries().iter().map(|it| Node::new(it.key.clone(), it.key_span)));
            }),
            None => top.each(self.path, &mut |value| values.push(value.clone())),
        }
        values
    }

    fn is_lacking(&self, top: &Node) -> bool {
        let mut node = top;
        for key in self.path.split('.') {
            match node.get(key) {
                Some(next) if next.is_opaque() => return false,
                Some(next) => node = next,
                None => return true,
            }
        }
        matches!(self.test, Test::Unset) && !is_on(node)
    }
}
