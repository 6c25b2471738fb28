//! Names that say their value is a secret.

/// What stands in for a secret wherever one would be shown.
pub const MASK: &str = "[REDACTED]";

/// Before "key", these name a column or a part of a job, and not a credential.
const PLAIN_KEYS: [&str; 12] = [
    "partition",
    "primary",
    "foreign",
    "sort",
    "merge",
    "join",
    "unique",
    "business",
    "surrogate",
    "task",
    "cluster",
    "environment",
];

/// Whether the name says "secret", "token", "password" or "key". A secret's scope is only where it is kept.
pub fn is_sensitive_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let words: Vec<&str> = std::iter::once("").chain(name.split(['_', '-', '.'])).collect();
    let says_key = words
        .windows(2)
        .any(|pair| matches!(pair[1], "key" | "apikey") && !PLAIN_KEYS.contains(&pair[0]));
    (says_key || ["secret", "token", "password", "passwd"].iter().any(|word| name.contains(word)))
        && words.last() != Some(&"scope")
}

/// The values of the variables whose names are sensitive.
pub fn sensitive_values(tree: &crate::syntax::Node) -> Vec<String> {
    let mut values = Vec::new();
    for variable in
        tree.entries_at("variables").iter().filter(|variable| is_sensitive_name(&variable.key))
    {
        variable.value.each("value.**", &mut |value| {
            values.extend(value.scalar_text().filter(|it| !it.is_empty()).map(String::from))
        });
    }
    tree.each("resources.secrets.*.value", &mut |value| {
        values.extend(value.known_str().map(String::from))
    });
    values
}

pub fn mask(text: &mut String, secrets: &[String]) {
    for secret in secrets.iter().filter(|secret| !secret.is_empty()) {
        if text.contains(secret.as_str()) {
            *text = text.replace(secret.as_str(), MASK);
        }
    }
}

pub fn mask_strings(value: &mut serde_json::Value, secrets: &[String]) {
    edit_strings(value, &|text| mask(text, secrets));
}

/// Changes every string in a JSON value, but no key.
pub fn edit_strings(value: &mut serde_json::Value, edit: &impl Fn(&mut String)) {
    match value {
        serde_json::Value::String(text) => edit(text),
        serde_json::Value::Array(items) => {
            items.iter_mut().for_each(|item| edit_strings(item, edit))
        }
        serde_json::Value::Object(members) => {
            members.values_mut().for_each(|member| edit_strings(member, edit))
        }
        _ => {}
    }
}
