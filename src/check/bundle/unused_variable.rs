use foldhash::HashSet;

use crate::config::{Context, Loaded};
use crate::syntax::rule;

rule! {
    /// A variable is declared, but no target uses it.
    ///
    /// Setting it changes nothing, and the official CLI still demands a value for it.
    UNUSED_VARIABLE: Warning = "unused-variable"
}

/// Looks at the files as written, so that a use in any target counts.
pub fn check(context: &Context, loaded: &Loaded) {
    let variables = loaded.tree.entries_at("variables");
    if variables.is_empty() || loaded.is_incomplete {
        return;
    }
    // `${var.size_${var.env}}` may use any name with that start.
    let (mut used, mut starts) = (HashSet::default(), HashSet::default());
    for text in context.sources.iter().map(|file| file.text.as_str()) {
        for rest in memchr::memmem::find_iter(text.as_bytes(), "${var")
            .filter_map(|at| Some(text[at..].split_once('.')?.1))
        {
            let (name, after) = rest.split_at(
                rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
                    .unwrap_or(rest.len()),
            );
            if after.starts_with('$') {
                starts.insert(name)
            } else {
                used.insert(name)
            };
        }
    }
    // A name that is used but not declared is most likely a slip for one of the others.
    let slips: Vec<&str> = used
        .iter()
        .filter(|name| loaded.tree.get("variables").is_some_and(|it| !it.has(name)))
        .copied()
        .collect();
    for variable in variables.iter().filter(|it| {
        !used.contains(it.key.as_str()) && !starts.iter().any(|start| it.key.starts_with(start))
    }) {
        if crate::syntax::nearest(&variable.key, slips.iter().copied()).is_none() {
            context.add(
                UNUSED_VARIABLE
                    .at(variable, format!("nothing uses the variable `{}`", variable.key)),
            );
        }
    }
}
