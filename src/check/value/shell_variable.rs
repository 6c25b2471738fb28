use super::Site;
use crate::check::Check;
use crate::language::substitution::{braces, is_name};
use crate::syntax::{near_miss, rule};

rule! {
    /// A `${...}` is shell syntax or has an unknown prefix, so nothing replaces it.
    ///
    /// Bundles do not read the environment. Declare a variable, write `${var.name}`, and set it with
    /// `BUNDLE_VAR_name`. For a literal `${...}`, write `$${...}`.
    SHELL_VARIABLE: Error = "shell-variable"
}

const PREFIXES: [&str; 6] = ["var", "variables", "bundle", "workspace", "resources", "artifacts"];

pub(super) fn check(check: &Check, site: &Site, text: &str) {
    let is_shell_or_foreign =
        matches!(site.section, "variables" | "definitions" | "scripts" | "experimental")
            || matches!(site.key, "build" | "query_text")
            || site.part.starts_with("serialized_");
    for found in braces(text).filter(|_| !is_shell_or_foreign) {
        let typed = &text[found.range.clone()];
        let (prefix, rest) = found.path.split_once('.').unwrap_or((found.path, ""));
        let is_well_formed = crate::language::substitution::whole(typed).is_some();
        let problem = |message: String| {
            SHELL_VARIABLE.at(check.context.sources.within(site.node, typed), message)
        };
        if is_well_formed && !PREFIXES.contains(&prefix) {
            let help = match near_miss(prefix, PREFIXES)
                .or((prefix == "vars").then_some("var"))
                .filter(|_| !rest.is_empty())
            {
                Some(real) => format!("did you mean `${{{real}.{rest}}}`?"),
                None if matches!(prefix, "job" | "task" | "tasks" | "input") => {
                    format!("a value of the run is written `{{{{{}}}}}`", found.path)
                }
                None if check.tree.get("variables").is_some_and(|it| it.has(found.path)) => {
                    format!("did you mean `${{var.{prefix}}}`?")
                }
                None => {
                    "declare a variable and write `${var.NAME}`; `BUNDLE_VAR_NAME` sets it from the environment".into()
                }
            };
            let is_deployed = matches!(site.section, "resources" | "run_as" | "permissions");
            check.add(
                problem(format!("nothing replaces `{typed}`: it is not a bundle reference"))
                    .help(help)
                    .error_if(is_deployed),
            );
        } else if !is_well_formed && is_name(prefix.trim()) && PREFIXES.contains(&prefix.trim()) {
            let help = "a reference has no spaces or fallback, and each name starts with a letter and ends with a letter or digit";
            check.add(
                problem(format!("`{typed}` is not a valid reference, so it stays as text"))
                    .help(help)
                    .error_if(false),
            );
        }
    }
}
