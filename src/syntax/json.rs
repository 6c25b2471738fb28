//! The tree as JSON or YAML data, with keys sorted.

use serde::{Serialize, Serializer};

use super::scalar::{is_timestamp, resolve_plain};
use super::{Entry, Map, Node, Span, Text, Value};

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Null | Value::Invalid => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Number(number) => match (number.as_i64(), number.as_f64()) {
                (Some(integer), _) => serializer.serialize_i64(integer),
                (None, Some(float)) if float.is_finite() => serializer.serialize_f64(float),
                _ => serializer.serialize_str(number.spelling()),
            },
            Value::String(text) => serializer.serialize_str(text),
            Value::List(items) => {
                serializer.collect_seq(items.iter().filter(|item| !item.is_invalid()))
            }
            Value::Map(map) => {
                let mut entries: Vec<&Entry> =
                    map.entries().iter().filter(|it| !it.value.is_invalid()).collect();
                entries.sort_unstable_by_key(|entry| entry.key.as_str());
                serializer
                    .collect_map(entries.iter().map(|entry| (entry.key.as_str(), &entry.value)))
            }
        }
    }
}

impl Node {
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// YAML that reads back as the same tree in the dialect of bundles, which takes more for numbers and dates than
    /// `serde_yaml` does. A tab makes it quote such text, and is taken out again afterwards.
    pub fn to_yaml(&self) -> Result<String, serde_yaml::Error> {
        const MARK: &str = "\t\u{e000}";
        let mut marked = self.clone();
        marked.each_mut("**", &mut |node| {
            // Readers of YAML 1.1 also take these for booleans, and `1:30` for ninety.
            let is_old_form = |text: &str| {
                ["y", "n", "yes", "no", "on", "off"].iter().any(|it| text.eq_ignore_ascii_case(it))
                    || text.split(':').all(|it| it.parse::<u32>().is_ok())
            };
            let is_ambiguous = |text: &&Text| {
                is_old_form(text)
                    || is_timestamp(text)
                    || matches!(resolve_plain((*text).clone()), Value::Number(_))
            };
            if let Some(text) = node.as_text().filter(is_ambiguous) {
                node.value = format!("{MARK}{text}").into();
            }
        });
        Ok(serde_yaml::to_string(&marked)?.replace("\\t\u{e000}", ""))
    }

    /// JSON data as a tree in which every value has the place `span`.
    pub fn from_json(json: &serde_json::Value, span: Span) -> Node {
        use serde_json::Value as Json;
        let value = match json {
            Json::Null => Value::Null,
            Json::Bool(value) => Value::Bool(*value),
            Json::Number(number) => resolve_plain(number.to_string().into()),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => {
                items.iter().map(|item| Node::from_json(item, span)).collect::<Vec<_>>().into()
            }
            Json::Object(members) => {
                let mut map = Map::with_capacity(members.len());
                for (key, member) in members {
                    map.insert(Entry {
                        key: key.into(),
                        key_span: span,
                        value: Node::from_json(member, span),
                    });
                }
                map.into()
            }
        };
        Node::new(value, span)
    }
}
