//! Old names for keys, and the parts of a bundle that would run the user's code.

use super::Context;
use crate::syntax::{Edit, Node, rule};

rule! {
    /// A key or value has a newer name, or is no longer supported.
    ///
    /// `environments` is now `targets`, `compute_id` is `cluster_id`, and the `terraform` engine and
    /// `use_legacy_run_as` are on their way out. Using both `environments` and `targets`, or enabling
    /// `experimental.pydabs`, is an error.
    DEPRECATED_SETTING: Warning = "deprecated-setting"
}

rule! {
    /// The bundle has hooks or Python-defined resources, which `bundle` does not run.
    ///
    /// `validate` runs none of your code, so that it is safe in an editor and a pre-commit hook. Whatever
    /// `experimental.scripts` or `python` would add or change is missing from the result, and names that they may
    /// define are not reported as undefined.
    CODE_NOT_RUN: Warning = "code-not-run"
}

/// Returns whether code that is not run may add to the configuration.
pub(super) fn apply(context: &Context, tree: &mut Node) -> bool {
    match (tree.entry("environments"), tree.entry("targets")) {
        (Some(old), Some(new)) => {
            let problem = DEPRECATED_SETTING.at(
                old,
                "`environments` is the old name of `targets`, and a bundle cannot have both",
            );
            context.add(problem.related(new.key_span, "the new name").error_if(true));
            tree.remove("environments");
        }
        _ => rename(context, tree, "environments", "targets"),
    }
    for pattern in ["bundle", "targets.*", "targets.*.bundle"] {
        tree.each_mut(pattern, &mut |block| rename(context, block, "compute_id", "cluster_id"));
    }
    let settings = [
        ("bundle.engine", "terraform", "the Terraform engine is being removed; use `direct`"),
        ("experimental.use_legacy_run_as", "true", "`use_legacy_run_as` is deprecated"),
        ("experimental.pydabs.enabled", "true", "`pydabs` is no longer supported; use `python`"),
    ];
    for (path, value, message) in settings {
        if let Some(node) = tree.at(path).filter(|node| node.scalar_text() == Some(value)) {
            context.add(DEPRECATED_SETTING.at(node, message).error_if(path.contains("pydabs")));
        }
    }
    mirror_python(context, tree);

    let present = |parent: &str, key: &str| {
        tree.at(parent)?
            .entry(key)
            .filter(|it| it.value.is_container() || it.value.as_str().is_some())
    };
    let generators = [
        present("python", "resources"),
        present("python", "mutators"),
        present("experimental.scripts", "preinit"),
    ];
    let mut code = generators.iter().flatten().copied().chain(present("experimental", "scripts"));
    if let Some(first) = code.next() {
        let problem = CODE_NOT_RUN.at(
            first,
            "hooks and `python:` are not run, so what they add or change is not checked",
        );
        context.add(problem);
    }
    generators.iter().any(Option::is_some)
}

fn rename(context: &Context, block: &mut Node, old: &str, new: &str) {
    let Some(entry) = block.entry(old).cloned() else { return };
    let fix = (!block.has(new)).then(|| Edit { span: entry.key_span, text: new.into() });
    // Variable shorthand means something only under the new name, so renaming that block is not safe.
    context.add(
        DEPRECATED_SETTING
            .at(&entry, format!("`{old}` is now called `{new}`"))
            .fix(fix.filter(|_| new != "targets")),
    );
    block.remove(old);
    block.set_default(new, entry.value);
}

fn mirror_python(context: &Context, tree: &mut Node) {
    let python = match (tree.get("python"), tree.at("experimental.python")) {
        (Some(new), Some(old)) if !new.same_value(old) => {
            let problem = DEPRECATED_SETTING
                .at(old, "`experimental.python` is the old name of `python`, and the two differ");
            return context.add(problem.related(new.span, "the new name").error_if(true));
        }
        (Some(python), _) | (_, Some(python)) => python.clone(),
        _ => return,
    };
    tree.set("python", python.clone());
    tree.set_at("experimental.python", python);
}
