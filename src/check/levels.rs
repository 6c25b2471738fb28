//! Applies the levels in `bundle.toml` and the `# bundle: ignore[code]` comments.

use super::catalogue;
use crate::config::Context;
use crate::config::settings::{BAD_SETTINGS, Level, Settings};
use crate::syntax::{Diagnostic, Severity, Sources, Span, did_you_mean};

/// After one of these, part of the bundle was never read, so passing would mean nothing.
const ALWAYS_ON: [&str; 5] =
    ["yaml-syntax", "unreadable-file", "limit-exceeded", "bad-settings", "bad-target"];

pub fn check_names(context: &Context, settings: &Settings) {
    for code in settings.rules.keys() {
        let place = settings.file.map_or(Span::NONE, |file| Span::new(file, code.span()));
        let code = code.get_ref().as_str();
        if catalogue::find(code).is_none() {
            let help = did_you_mean(code, catalogue::RULES.iter().map(|rule| rule.code));
            context
                .add(BAD_SETTINGS.at(place, format!("there is no rule `{code}`")).maybe_help(help));
        } else if ALWAYS_ON.contains(&code) {
            context.add(BAD_SETTINGS.at(place, format!("the level of `{code}` cannot be changed")));
        }
    }
}

pub fn apply(diagnostics: &mut Vec<Diagnostic>, settings: &Settings, sources: &Sources) {
    let mut has_comments = foldhash::HashMap::default();
    diagnostics.retain_mut(|diagnostic| {
        let code = diagnostic.rule.code;
        match settings.rules.iter().find(|(name, _)| name.get_ref() == code).map(|(_, level)| level)
        {
            _ if ALWAYS_ON.contains(&code) => return true,
            Some(Level::Off) => return false,
            Some(Level::Warning) => diagnostic.severity = Severity::Warning,
            Some(Level::Error) => diagnostic.severity = Severity::Error,
            None => {}
        }
        let file = diagnostic.primary.span.file;
        let may_be = has_comments
            .entry(file)
            .or_insert_with(|| sources.get(file).is_some_and(|it| it.text.contains("ignore[")));
        let listed =
            if *may_be { ignored_at(sources, diagnostic.primary.span) } else { Vec::new() };
        if let Some(slip) = listed.iter().find(|it| catalogue::find(it).is_none()) {
            diagnostic.help =
                Some(format!("there is no rule `{slip}`; to silence this, write `ignore[{code}]`"));
        }
        !listed.contains(&code)
    });
}

/// The comment stands at the end of the line, or alone on the line above. For a `|` block, that is its first line.
fn ignored_at(sources: &Sources, span: Span) -> Vec<&str> {
    let Some(file) = sources.get(span.file) else { return Vec::new() };
    let line = |number: usize| &file.text[file.line_range(number)];
    let indent = |number: usize| line(number).len() - line(number).trim_start().len();
    let own = file.position(span.start).line;
    let is_block = |number: &usize| {
        line(*number)
            .split(" #")
            .next()
            .unwrap_or_default()
            .trim_end()
            .trim_end_matches(['-', '+'])
            .ends_with(['|', '>'])
    };
    let mut outer = (own.saturating_sub(500).max(1)..own)
        .rev()
        .filter(|&it| !line(it).trim().is_empty())
        .scan(indent(own), |depth, it| {
            let is_outer = indent(it) < *depth;
            *depth = indent(it).min(*depth);
            Some(is_outer.then_some(it))
        })
        .flatten();
    let number = outer.find(is_block).unwrap_or(own);
    let above =
        (number > 1).then(|| line(number - 1)).filter(|line| line.trim_start().starts_with('#'));
    let lists = [Some(line(number)), above].into_iter().flatten().filter_map(|line| {
        let (_, rest) =
            line.rsplit_once("bundle:").filter(|(before, _)| before.trim_end().ends_with('#'))?;
        Some(rest.trim_start().strip_prefix("ignore[")?.split_once(']')?.0)
    });
    lists.flat_map(|codes| codes.split(',').map(str::trim)).collect()
}
