//! Nearest-name suggestions.

const MOST_CHOICES_SHOWN: usize = 12;
const LONGEST_NAME_COMPARED: usize = 200;

/// Case, `_` and `-` are slips that cost nothing.
fn simplified(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).flat_map(char::to_lowercase).collect()
}

fn closest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    allowed: impl Fn(usize) -> usize,
) -> Option<&'a str> {
    let wanted = Some(simplified(name)).filter(|name| name.len() <= LONGEST_NAME_COMPARED)?;
    let allowed = allowed(wanted.chars().count());
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name)
        .map(|candidate| (simplified(candidate), candidate))
        .filter(|(simple, _)| simple.len().abs_diff(wanted.len()) <= allowed)
        .map(|(simple, candidate)| (strsim::osa_distance(&wanted, &simple), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The candidate that `name` is almost surely a slip for. Strict enough to base an error on.
pub fn near_miss<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    closest(name, candidates, |length| match length {
        0..=3 => 0,
        4..=8 => 1,
        _ => 2,
    })
}

/// The candidate that `name` may have meant. Good enough for a hint.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    closest(name, candidates, |length| if length < 2 { 0 } else { length.max(3).div_ceil(3).min(4) })
}

pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(name, candidates).map(|candidate| format!("did you mean `{candidate}`?"))
}

/// The nearest name if there is one, else what there is to choose from.
pub fn choices<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str> + Clone) -> Option<String> {
    did_you_mean(name, candidates.clone()).or_else(|| {
        let mut names = candidates.into_iter().peekable();
        names.peek().is_some().then(|| format!("choose from {}", quoted_list(names)))
    })
}

/// "`a`, `b`, `c`", cut short when there are many.
pub fn quoted_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(MOST_CHOICES_SHOWN).map(|name| format!("`{name}`")).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
