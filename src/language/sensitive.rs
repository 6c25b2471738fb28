//! Names that say their value is a secret.

/// What stands in for a secret wherever one would be shown.
pub const MASK: &str = "[REDACTED]";

/// Whether a word of the name is "secret", "token", "password" or "key".
pub fn is_sensitive_name(name: &str) -> bool {
    let name = name.to_lowercase();
    ["secret", "token", "password", "passwd"].iter().any(|word| name.contains(word))
        || name.split(['_', '-', '.']).any(|word| matches!(word, "key" | "apikey"))
}
