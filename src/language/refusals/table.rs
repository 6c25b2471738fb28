//! Reads the table. A section is parsed only once an object of its type is met.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use include_dir::{Dir, include_dir};

use super::condition::{Condition, Start, Test};
use super::embedded::with_parsed_json;
use super::surroundings::Surroundings;
use crate::language::schema::StructId;
use crate::syntax::Node;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/language/refusals/table");
static SECTIONS: LazyLock<HashMap<&str, Sections>> = LazyLock::new(sections);

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Refused,
    /// The sources are in doubt, or it depends on the workspace.
    Doubtful,
    /// It is accepted, and does nothing.
    Ignored,
}

pub struct Refusal {
    pub verdict: Verdict,
    /// All must be met. The first says where the fault is.
    conditions: Vec<Condition>,
    pub message: &'static str,
    pub help: &'static str,
}

pub struct Finding {
    pub refusal: &'static Refusal,
    /// `None` if the fault is that the object lacks something.
    pub value: Option<Node>,
}

/// Those about one definition of the schema.
#[derive(Default)]
struct Sections {
    texts: Vec<&'static str>,
    refusals: OnceLock<Vec<Refusal>>,
}

fn texts() -> Vec<&'static str> {
    let tables = FILES.files().filter(|file| file.path().extension().is_some_and(|it| it == "txt"));
    tables.filter_map(|file| file.contents_utf8()).collect()
}

fn sections() -> HashMap<&'static str, Sections> {
    let mut sections: HashMap<&str, Sections> = HashMap::default();
    for section in texts().into_iter().flat_map(|text| text.split("\n[").skip(1)) {
        let (names, text) = section.split_once("]\n").unwrap_or_default();
        for name in names.split(' ') {
            sections.entry(name).or_default().texts.push(text);
        }
    }
    sections
}

impl Sections {
    fn lines(&self) -> impl Iterator<Item = &'static str> {
        let lines = self.texts.iter().flat_map(|text| text.lines());
        lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
    }
}

impl Refusal {
    fn parse(line: &'static str) -> Option<Refusal> {
        let columns: Vec<&str> = line.split(" | ").collect();
        let [verdict, conditions, message, help, _source] = columns[..] else { return None };
        let conditions = conditions.split(" & ").map(Condition::parse).collect::<Option<_>>()?;
        Some(Refusal { verdict: verdict.trim().parse().ok()?, conditions, message, help })
    }

    fn has_its_keys_in(&self, object: &Node) -> bool {
        let mut needed = self.conditions.iter().filter_map(|condition| condition.needed_key);
        needed.all(|key| object.has(key))
    }
}

/// What is wrong with one object of the type `id`. A value gets only the first line that it meets.
pub fn findings(id: StructId, object: &Node, around: &Surroundings) -> Vec<Finding> {
    let Some(sections) = SECTIONS.get(id.name()) else { return Vec::new() };
    let opened = with_parsed_json(object);
    let object = opened.as_ref().unwrap_or(object);
    let mut findings: Vec<Finding> = Vec::new();
    for refusal in
        sections.refusals.get_or_init(|| sections.lines().filter_map(Refusal::parse).collect())
    {
        if !refusal.has_its_keys_in(object) {
            continue;
        }
        let Some((first, others)) = refusal.conditions.split_first() else { continue };
        let values = first.met_by(object, around);
        if values.is_empty() || others.iter().any(|other| other.met_by(object, around).is_empty()) {
            continue;
        }
        if first.start != Start::Object || matches!(first.test, Test::Absent | Test::Unset) {
            findings.push(Finding { refusal, value: None });
            continue;
        }
        for value in values {
            let mut found = findings.iter().filter_map(|finding| finding.value.as_ref());
            if value.span.is_none() || !found.any(|other| other.span == value.span) {
                findings.push(Finding { refusal, value: Some(value) });
            }
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::refusals::embedded::PARSED_JSON;
    use crate::language::schema::Type;

    /// Every struct that a bundle can hold.
    fn structs() -> HashMap<&'static str, StructId> {
        let mut found = HashMap::default();
        let mut waiting = vec![Type::ROOT];
        while let Some(ty) = waiting.pop() {
            match ty {
                Type::Struct(id) if found.insert(id.name(), id).is_none() => {
                    waiting.extend(id.fields().iter().map(|field| field.ty));
                }
                Type::List(inner) | Type::Map(inner) => waiting.push(*inner),
                _ => {}
            }
        }
        found
    }

    fn has_path(id: StructId, path: &str) -> bool {
        if path.starts_with(PARSED_JSON) {
            return true;
        }
        let mut steps = path.trim_end_matches(".#").trim_end_matches(".**").split('.');
        steps
            .try_fold(Type::Struct(id), |ty, step| {
                ty.item().filter(|_| step == "*").or(ty.key(step))
            })
            .is_some()
    }

    #[test]
    fn every_line_parses_and_names_real_fields() {
        let structs = structs();
        let mut usable: HashMap<&str, bool> = HashMap::default();
        for (name, sections) in SECTIONS.iter() {
            let id = *structs.get(name).unwrap_or_else(|| panic!("there is no `{name}`"));
            for line in sections.lines() {
                let refusal = Refusal::parse(line).unwrap_or_else(|| panic!("{line}"));
                let is_usable = refusal.conditions.iter().all(|condition| match &condition.test {
                    Test::Matches(pattern) | Test::Fails(pattern) if pattern.regex().is_none() => {
                        false
                    }
                    _ => condition.start != Start::Object || has_path(id, condition.path),
                });
                // Of several types that share a section, one may lack the field.
                *usable.entry(line).or_default() |= is_usable;
            }
        }
        usable.retain(|_, is_usable| !*is_usable);
        assert!(usable.is_empty(), "{:#?}", usable.keys());
    }
}
