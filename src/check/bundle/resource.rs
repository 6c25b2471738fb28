use crate::check::Check;
use foldhash::HashMap;

use crate::check::value::constraints::MISSING_FIELD;
use crate::language::substitution::whole;
use crate::syntax::{Node, rule};

rule! {
    /// An app or a secret is defined in a way that a deploy refuses.
    ///
    /// Two apps cannot share a source folder. A secret's `value` is one `${var.NAME}`, and that variable has no
    /// default, so that the value is never in a file.
    BAD_RESOURCE: Error = "bad-resource"
}

pub(super) fn check(check: &Check) {
    let mut sources: HashMap<&str, &Node> = HashMap::default();
    check.tree.each("resources.apps.*.source_code_path", &mut |path| {
        if let Some(first) = path.as_str().and_then(|text| sources.insert(text, path)) {
            check.add(
                BAD_RESOURCE.at(path, "two apps cannot share a source folder").related(first.span, "the other app"),
            );
        }
    });
    check.tree.each("resources.secrets.*.value", &mut |value| {
        if !value.span.is_none()
            && value.as_str().and_then(whole).is_none()
            && !value.is_invalid()
            && !is_from_overrides(check, value)
        {
            let problem = BAD_RESOURCE.at(value, "a secret's value must come from a variable that has no default");
            check.add(problem.help("write `${var.NAME}`, and set `BUNDLE_VAR_NAME` when deploying"));
        }
    });
    check.tree.each("resources.*.*.grants.*.privileges", &mut |privileges| {
        if privileges.is_container() && privileges.items().is_empty() {
            check.add(MISSING_FIELD.at(privileges, "a grant needs at least one privilege"));
        }
    });
}

fn is_from_overrides(check: &Check, value: &Node) -> bool {
    check.context.sources.get(value.span.file).is_some_and(|file| file.path.ends_with("variable-overrides.json"))
}
