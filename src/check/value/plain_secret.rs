use super::Site;
use crate::check::Check;
use crate::syntax::rule;

rule! {
    /// A credential is typed into the configuration.
    ///
    /// It is then in the repository's history and visible to everyone who can view the job. Revoke it, put the new one
    /// in a secret scope, and read it with `dbutils.secrets.get` or `{{secrets/scope/key}}`.
    PLAIN_SECRET: Warning = "plain-secret"
}

/// The start of a well-known kind of token, and how many letters and digits follow it.
const TOKENS: [(&str, usize); 5] =
    [("dapi", 32), ("dose", 32), ("AKIA", 16), ("ghp_", 36), ("xoxb-", 10)];
const SHORTEST: usize = 8;

pub(super) fn check(check: &Check, site: &Site, text: &str) {
    if text.len() < SHORTEST || text.starts_with('/') || site.part.starts_with("serialized_") {
        return;
    }
    let is_token = |word: &str| {
        let tail = |prefix: &str| {
            word.strip_prefix(prefix)
                .map(|rest| rest.bytes().take_while(u8::is_ascii_alphanumeric).count())
        };
        TOKENS.iter().any(|(prefix, length)| tail(prefix) >= Some(*length))
    };
    let has_token = text.len() >= 15
        && (text.split([' ', '=', ':']).any(is_token) || text.contains("PRIVATE KEY-----"));
    let ends_in = |word: &str| {
        site.key
            .len()
            .checked_sub(word.len())
            .and_then(|at| site.key.get(at..))
            .is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    let is_named_secret =
        ["password", "secret", "token", "api_key", "access_key"].into_iter().any(ends_in)
            && text.contains(|c: char| c.is_ascii_digit())
            && text.contains(char::is_alphabetic)
            && !text.contains(['{', ' ', '<']);
    // A value from `--var` or the environment is not in any file.
    if (has_token || is_named_secret)
        && check.context.sources.text(site.node.span).contains(text.lines().next().unwrap_or(text))
    {
        check.add(
            PLAIN_SECRET
                .at(site.node.span, "this looks like a credential")
                .help("keep it in a secret scope, and revoke this one"),
        );
    }
}
