use crate::check::Check;
use crate::language::substitution::find_all;
use crate::syntax::rule;

rule! {
    /// A script is empty, or holds a `${...}`.
    ///
    /// In `content`, write `$NAME` for a shell variable, and pass bundle values in through `env`. Those may not name
    /// resources.
    BAD_SCRIPT: Error = "bad-script"
}

pub(super) fn check(check: &Check) {
    check.tree.each("scripts.*.content", &mut |content| {
        let typed = check.context.sources.text(content.span);
        if let Some(found) = find_all(typed).next() {
            let place = check.context.sources.within(content, &typed[found.range]);
            check.add(
                BAD_SCRIPT
                    .at(place, "a script cannot hold `${...}`")
                    .help("write `$NAME`, and set it under `env`"),
            );
        } else if content.as_str().is_some_and(|text| text.trim().is_empty()) {
            check.add(BAD_SCRIPT.at(content, "this script is empty"));
        }
    });
    check.tree.each("scripts.*.env.*", &mut |value| {
        if find_all(value.as_str().unwrap_or_default()).any(|it| {
            !["var", "bundle.", "workspace."].iter().any(|prefix| it.path.starts_with(prefix))
        }) {
            check.add(BAD_SCRIPT.at(
                value,
                "a script's `env` may use only `var`, `bundle` and `workspace` references",
            ));
        }
    });
}
