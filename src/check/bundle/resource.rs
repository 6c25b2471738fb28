use crate::check::Check;
use foldhash::HashMap;

use crate::check::value::constraints::{BAD_ENUM, MISSING_FIELD};
use crate::language::substitution::whole;
use crate::syntax::{Node, choices, near_miss, rule};

rule! {
    /// A resource is defined in a way that a deploy refuses.
    ///
    /// Two apps cannot share a source folder. A secret's `value` is one `${var.NAME}`, and that variable has no
    /// default, so that the value is never in a file. A job, a pipeline or a warehouse has one `IS_OWNER`.
    BAD_RESOURCE: Error = "bad-resource"
}

pub(super) fn check(check: &Check) {
    let mut sources: HashMap<&str, &Node> = HashMap::default();
    check.tree.each("resources.apps.*.source_code_path", &mut |path| {
        if let Some(first) = path.as_str().and_then(|text| sources.insert(text, path)) {
            check.add(
                BAD_RESOURCE
                    .at(path, "two apps cannot share a source folder")
                    .related(first.span, "the other app"),
            );
        }
    });
    check.tree.each("resources.secrets.*.value", &mut |value| {
        if !value.span.is_none()
            && value.as_str().and_then(whole).is_none()
            && !value.is_invalid()
            && !is_from_overrides(check, value)
        {
            let problem = BAD_RESOURCE
                .at(value, "a secret's value must come from a variable that has no default");
            check
                .add(problem.help("write `${var.NAME}`, and set `BUNDLE_VAR_NAME` when deploying"));
        }
    });
    check.tree.each("resources.*.*.permissions", &mut |list| {
        let is_owner = |it: &&Node| {
            it.str_at("level") == Some("IS_OWNER") && !it.children().any(Node::is_opaque)
        };
        if let [first, second, ..] = list.items().iter().filter(is_owner).collect::<Vec<_>>()[..] {
            check.add(
                BAD_RESOURCE
                    .at(second, "a resource has only one owner")
                    .related(first.span, "the other"),
            );
        }
    });
    for (field, allowed) in
        [("edition", &["CORE", "PRO", "ADVANCED"][..]), ("channel", &["CURRENT", "PREVIEW"])]
    {
        check.tree.each(&format!("resources.pipelines.*.{field}"), &mut |node| {
            // The API takes these in any case.
            let is_allowed = |text: &&str| allowed.iter().any(|it| it.eq_ignore_ascii_case(text));
            if let Some(text) = node.known_str().filter(|it| !it.is_empty() && !is_allowed(it)) {
                let problem = BAD_ENUM.at(node, format!("`{text}` is not a valid `{field}`"));
                let is_slip = near_miss(text, allowed.iter().copied()).is_some();
                check.add(
                    problem.maybe_help(choices(text, allowed.iter().copied())).error_if(is_slip),
                );
            }
        });
    }
    check.tree.each("resources.*.*.grants.*.privileges", &mut |privileges| {
        if privileges.is_container() && privileges.items().is_empty() {
            check.add(MISSING_FIELD.at(privileges, "a grant needs at least one privilege"));
        }
    });
}

fn is_from_overrides(check: &Check, value: &Node) -> bool {
    check
        .context
        .sources
        .get(value.span.file)
        .is_some_and(|file| file.path.ends_with("variable-overrides.json"))
}
