//! Just enough of SQL to find its parameter markers.

use std::ops::Range;

/// Each `:name` outside quotes and comments. Neither a `::` cast nor a `column:path` is one.
pub fn markers(sql: &str) -> Vec<(Range<usize>, &str)> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut markers, mut at) = (Vec::new(), 0);
    while let Some(first) = sql[at..].chars().next() {
        let rest = &sql[at..];
        let through = |start: usize, end: &str| {
            rest[start..].find(end).map_or(rest.len(), |found| start + found + end.len())
        };
        let word = |start: usize| {
            rest[start..].find(|c| !is_word(c)).map_or(rest.len(), |found| start + found)
        };
        at += match first {
            '\'' | '"' | '`' => through(1, &rest[..1]),
            _ if rest.starts_with("--") => through(2, "\n"),
            _ if rest.starts_with("/*") => through(2, "*/"),
            _ if rest.starts_with("::") => 2,
            ':' if rest[1..].starts_with(|c: char| c.is_alphabetic() || c == '_')
                && !sql[..at].ends_with(is_word) =>
            {
                markers.push((at..at + word(1), &rest[1..word(1)]));
                word(1)
            }
            other => other.len_utf8(),
        };
    }
    markers
}

#[cfg(test)]
mod tests {
    #[test]
    fn markers_are_found_only_in_code() {
        let sql =
            "SELECT a::int, raw:b, ':c' -- :d\n/* :e */ FROM t WHERE x = :day AND y IN (:n_2)";
        assert_eq!(
            super::markers(sql).into_iter().map(|(_, name)| name).collect::<Vec<_>>(),
            ["day", "n_2"]
        );
    }
}
