//! Names that say their value is a secret.

/// What stands in for a secret wherever one would be shown.
pub const MASK: &str = "[REDACTED]";

/// Whether a word of the name is "secret", "token", "password" or "key".
pub fn is_sensitive_name(name: &str) -> bool {
    let name = name.to_lowercase();
    ["secret", "token", "password", "passwd"].iter().any(|word| name.contains(word))
        || name.split(['_', '-', '.']).any(|word| matches!(word, "key" | "apikey"))
}

/// Changes every string in a JSON value, but no key.
pub fn edit_strings(value: &mut serde_json::Value, edit: &impl Fn(&mut String)) {
    match value {
        serde_json::Value::String(text) => edit(text),
        serde_json::Value::Array(items) => items.iter_mut().for_each(|item| edit_strings(item, edit)),
        serde_json::Value::Object(members) => members.values_mut().for_each(|member| edit_strings(member, edit)),
        _ => {}
    }
}
