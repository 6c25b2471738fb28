//! The schema for editors. They see one file as it is typed, so nothing is required and `${...}` fits anywhere.

use std::sync::LazyLock;

use serde_json::{Map, Value as Json, json};

use super::StructId;

const REFERENCE: &str = r"\$\{.+\}";
const BOOLEAN: &str = "^(true|false|[yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$";

static SCHEMA: LazyLock<Json> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../schemas/bundle.schema.json")).unwrap_or_default()
});

fn definition(schema: &Json) -> Option<&'static Json> {
    SCHEMA["$defs"].get(schema["$ref"].as_str()?.strip_prefix("#/$defs/")?)
}

impl StructId {
    fn property(self, field: &str) -> &'static Json {
        &SCHEMA["$defs"].get(self.name()).unwrap_or(&SCHEMA)["properties"][field]
    }

    pub fn description_of(self, field: &str) -> Option<&'static str> {
        self.property(field)["description"].as_str()
    }

    pub fn is_deprecated(self, field: &str) -> bool {
        self.property(field)["deprecated"] == true
    }

    /// The values that a field, or each of its items, may take. None if it is free.
    pub fn values_of(self, field: &str) -> Vec<&'static str> {
        let own = self.property(field).get("items").unwrap_or(self.property(field));
        definition(own).unwrap_or(own)["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Json::as_str)
            .collect()
    }
}

/// In draft 7, which every editor reads.
pub fn for_editors() -> Json {
    let definitions = SCHEMA["$defs"].as_object().into_iter().flatten();
    // Databricks keeps adding values outside jobs, where `validate` only warns of one that it does not know.
    let is_closed = |name: &str| {
        name != "bundle.Variable"
            && ["jobs.", "compute.", "bundle."].iter().any(|it| name.starts_with(it))
    };
    let mut definitions: Json =
        definitions.map(|(name, it)| (name.clone(), loosened(it, is_closed(name)))).collect();
    // Under a target, a variable's value may stand alone.
    definitions["bundle.Target"]["properties"]["variables"]["additionalProperties"] = json!({ "properties": definitions["bundle.Variable"]["properties"].as_object().map(without_types) });

    let mut root = loosened(&SCHEMA, true);
    let keys: Vec<&str> =
        super::Type::ROOT.as_struct().into_iter().flat_map(StructId::field_names).collect();
    // Any other key may hold an anchor, so only a slip of a real one is refused.
    let slips = format!(
        "^(?!({})$)({})$",
        keys.join("|"),
        keys.iter().flat_map(|key| slips_of(key)).collect::<Vec<_>>().join("|")
    );
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#", "title": "Databricks bundle", "type": ["object", "null"],
        "properties": root["properties"].take(), "patternProperties": { slips: false }, "definitions": definitions,
    })
}

fn without_types(properties: &Map<String, Json>) -> Json {
    properties
        .iter()
        .map(|(name, it)| {
            (name.clone(), json!({ "description": it["description"].as_str().unwrap_or_default() }))
        })
        .collect()
}

/// Patterns for the key with one letter dropped, changed, added or swapped.
fn slips_of(key: &str) -> impl Iterator<Item = String> {
    (0..key.len()).map(|at| {
        let (before, letter, after) = (&key[..at], &key[at..=at], &key[at + 1..]);
        let swapped = after
            .get(..1)
            .map(|next| format!("|{before}{next}{letter}{}", &after[1..]))
            .unwrap_or_default();
        format!("{before}([a-z]?|{letter}[a-z]){after}{swapped}")
    })
}

fn loosened(schema: &Json, is_closed: bool) -> Json {
    let mut loose = json!({});
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match keyword.as_str() {
            "description" => loose[keyword] = value.clone(),
            "deprecated" => loose["doNotSuggest"] = value.clone(),
            "$ref" => {
                loose[keyword] = value.as_str().map(|it| it.replace("$defs", "definitions")).into()
            }
            "properties" => {
                loose[keyword] = value
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, it)| (name.clone(), loosened(it, is_closed)))
                    .collect()
            }
            "items" | "additionalProperties" if value.is_object() => {
                loose[keyword] = loosened(value, is_closed)
            }
            "additionalProperties" | "minimum" | "maximum" => loose[keyword] = value.clone(),
            _ => {}
        }
    }
    match (schema["type"].as_str(), schema.get("enum")) {
        (None, _) => {}
        (_, Some(values)) => {
            let other = json!({ "type": ["string", "null"], "pattern": if is_closed { format!("{REFERENCE}|^$") } else { String::new() } });
            loose["anyOf"] = json!([{ "enum": values }, other]);
        }
        (Some("string"), _) => loose["type"] = json!(["string", "number", "boolean", "null"]),
        (Some(kind), _) => {
            let (spelled, noun) = match kind {
                "boolean" => (format!("|{BOOLEAN}"), "true or false"),
                "integer" | "number" => (r"|^[-+]?[0-9.]+$".into(), "a number"),
                "array" => (String::new(), "a list"),
                _ => (String::new(), "a map"),
            };
            (loose["type"], loose["pattern"]) =
                (json!([kind, "string", "null"]), format!("{REFERENCE}{spelled}").into());
            loose["patternErrorMessage"] =
                format!("This must be {noun}, or a ${{...}} reference.").into();
        }
    }
    loose
}
