//! What stops a deploy before its first write.

use anyhow::{Result, ensure};
use serde_json::Value as Json;

use super::Deployment;
use super::diff::changes;
use super::state::{Entry, kind};
use crate::language::reference::{Reference, as_text};
use crate::language::schema::Type;
use crate::model::{Job, Use};
use crate::syntax::{Node, Span};
use crate::workspace::DEPLOYABLE;

/// Settings that would run code or change what is deployed, and that `bundle` does not carry out.
const NOT_CARRIED_OUT: [&str; 5] = [
    "python",
    "experimental.scripts",
    "experimental.python_wheel_wrapper",
    "experimental.immutable_folder",
    "experimental.record_deployment_history",
];

impl Deployment<'_> {
    fn place(&self, span: Span) -> String {
        let compilation = self.bundle.compilation();
        let Some(file) = compilation.sources.get(span.file) else { return String::new() };
        let path = crate::config::files::relative(&file.path, &compilation.root);
        format!("{path}:{}: ", file.position(span.start).line)
    }

    fn refuse_unknown_types(&self, select: &[String]) -> Result<()> {
        let own_target = &self.bundle.resolved().target;
        for unknown in &self.bundle.compilation().unknown_types {
            ensure!(
                !select.is_empty() || unknown.target.as_ref().is_some_and(|it| it != own_target),
                "{}`{}` is not a type of resource that `bundle` knows, so nothing was changed; `--select` deploys the rest",
                self.place(unknown.span),
                unknown.name
            );
        }
        Ok(())
    }

    /// Names everything that a Databricks workspace would not get.
    pub fn refuse_what_cannot_be_deployed(&self, select: &[String]) -> Result<()> {
        self.refuse_unknown_types(select)?;
        if self.workspace.is_embedded() {
            return Ok(());
        }
        let (tree, mut found) = (&self.tree, Vec::new());
        let mut refuse =
            |span: Span, what: String| found.push(format!("\n  {}{what}", self.place(span)));
        let is_on = |node: &&Node| node.as_bool() != Some(false);
        for (path, node) in NOT_CARRIED_OUT
            .iter()
            .filter_map(|path| Some((path, tree.at(path).filter(is_on)?)))
            .filter(|_| select.is_empty())
        {
            refuse(node.span, format!("`{path}` is not carried out"));
        }
        tree.each("artifacts.*.dynamic_version", &mut |flag| {
            Some(flag)
                .filter(is_on)
                .into_iter()
                .for_each(|it| refuse(it.span, "`dynamic_version` is not carried out".into()))
        });
        for kind in tree.entries_at("resources") {
            for resource in kind.value.entries().iter().filter(|it| {
                super::plan::is_chosen(select, &format!("resources.{}.{}", kind.key, it.key))
            }) {
                if !DEPLOYABLE.contains(&kind.key.as_str()) {
                    refuse(
                        resource.key_span,
                        format!(
                            "`{}.{}` is of a type that `bundle` does not deploy",
                            kind.key, resource.key
                        ),
                    );
                } else if kind.key == "jobs" && !self.workspace.has_extensions() {
                    embedded_only(
                        &resource.value,
                        Type::ROOT.at("resources.jobs.*").unwrap_or(Type::Any),
                        &mut refuse,
                    );
                    let job = Job::new(resource);
                    let defaults: Vec<Use> = job
                        .node
                        .items_at("parameters")
                        .iter()
                        .filter_map(|it| it.get("default"))
                        .flat_map(Use::all_in)
                        .collect();
                    for used in job
                        .all_tasks()
                        .flat_map(|task| &task.uses)
                        .chain(&defaults)
                        .filter(|it| matches!(it.reference(), Some(Reference::Expression(_))))
                    {
                        refuse(
                            used.node.span,
                            format!("`{}` works only on the embedded engine", used.found.text),
                        );
                    }
                }
            }
        }
        let rest = "`--select` deploys the rest, and the official CLI can deploy beside it";
        ensure!(
            found.is_empty(),
            "nothing was changed, because Databricks would not get these:{}\n{rest}",
            found.concat()
        );
        Ok(())
    }

    /// Whether some setting would have this text in it now, and was deployed otherwise.
    pub fn lacks_value(&self, node: &str, entry: &Entry, value: &str) -> bool {
        let wanted = self.tree.at(node).map(Node::to_json).unwrap_or_default();
        let sent = self.as_sent(&entry.settings, [&wanted, &Json::Null]);
        let is_deployed_apart = |path: &str| {
            ["permissions", "grants", "lifecycle"].iter().any(|it| path.starts_with(it))
                || path.contains("libraries")
                || path.contains("dependencies")
        };
        changes(kind(node), &sent, &wanted, &sent).iter().any(|(path, change)| {
            let text = as_text(&change.new);
            !is_deployed_apart(path)
                && !change.new.is_null()
                && text.contains(value)
                && !text.contains("${")
        })
    }

    pub(super) fn owner(&self) -> String {
        format!(
            "target `{}` of bundle `{}`",
            self.bundle.resolved().target,
            self.tree.str_at("bundle.name").unwrap_or_default()
        )
    }

    /// Two targets with one `root_path` would overwrite and delete each other's resources.
    pub fn refuse_another_owner(&self, plan: &super::Plan) -> Result<()> {
        let owner = &plan.state.owner;
        ensure!(
            owner.is_empty() || *owner == self.owner() || plan.state.entries.is_empty(),
            "`{}` holds {owner}; give this target its own `workspace.root_path` or, after a rename, deploy with `--force`",
            self.path("root_path")?
        );
        Ok(())
    }

    /// The checks that need the caller, or the branch, and that `--force` overrides.
    pub fn refuse_a_wrong_setting(&self) -> Result<()> {
        let (wanted, actual) =
            (self.tree.str_at("bundle.git.branch"), self.tree.str_at("bundle.git.actual_branch"));
        ensure!(
            actual.is_none() || wanted == actual,
            "the target is for branch `{}`, and this is `{}`; `--force` deploys anyway",
            wanted.unwrap_or_default(),
            actual.unwrap_or_default()
        );
        let is_personal =
            !self.bundle.resolved().has_own_root_path && uuid::Uuid::try_parse(&self.user).is_err();
        let has_run_as =
            self.tree.entries_at("resources.jobs").iter().all(|job| job.value.has("run_as"));
        let is_production =
            self.tree.str_at("bundle.mode") == Some("production") && !self.workspace.is_embedded();
        ensure!(
            !(is_production && is_personal && !has_run_as),
            "a production target needs its own `workspace.root_path`, or each person would deploy a copy"
        );
        Ok(())
    }
}

fn embedded_only(node: &Node, ty: Type, refuse: &mut impl FnMut(Span, String)) {
    node.items()
        .iter()
        .for_each(|item| embedded_only(item, ty.item().unwrap_or(Type::Any), refuse));
    for (entry, field) in
        node.entries().iter().filter_map(|entry| Some((entry, ty.as_struct()?.field(&entry.key)?)))
    {
        if field.embedded_only {
            refuse(entry.key_span, format!("`{}` works only on the embedded engine", entry.key))
        } else {
            embedded_only(&entry.value, field.ty, refuse)
        }
    }
}
