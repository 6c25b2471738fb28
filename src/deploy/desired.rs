//! What the configuration asks for: each node's settings, and the nodes that they refer to.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde_json::{Value as Json, json};

use super::state::Link;
use super::{Deployment, artifacts::Libraries};
use crate::config::paths::is_relative;
use crate::language::schema::Type;
use crate::language::substitution::{find_all, is_unknown, replace, steps, unescape};
use crate::syntax::Node;
use crate::workspace::CASCADE;

const FILE_CONTENT: [&str; 4] =
    ["serialized_dashboard", "serialized_space", "query_text", "custom_description"];

const DEEPEST: usize = 20;

pub(super) struct Desired {
    /// With `${resources...}` still in it, if `depends_on` is not empty.
    pub settings: Json,
    pub depends_on: Vec<Link>,
    pub prevent_destroy: bool,
}

impl Deployment<'_> {
    pub(super) fn desired(
        &self,
        libraries: &Libraries,
        is_chosen: &(impl Fn(&str) -> bool + Sync),
    ) -> Result<BTreeMap<String, Desired>> {
        let all =
            self.tree.entries_at("resources").iter().flat_map(|kind| {
                kind.value.entries().iter().map(move |it| (kind.key.as_str(), it))
            });
        let chosen: Vec<_> = all
            .map(|(kind, it)| (kind, format!("resources.{kind}.{}", it.key), &it.value))
            .filter(|(_, node, _)| is_chosen(node))
            .collect();
        let nodes = chosen
            .par_iter()
            .map(|(kind, node, body)| self.nodes_of(kind, node, (*body).clone(), libraries))
            .collect::<Result<Vec<_>>>()?;
        Ok(nodes.into_iter().flatten().collect())
    }

    fn nodes_of(
        &self,
        kind: &str,
        node: &str,
        mut body: Node,
        libraries: &Libraries,
    ) -> Result<Vec<(String, Desired)>> {
        let lifecycle = body.remove("lifecycle").unwrap_or_default();
        lifecycle.get(CASCADE).into_iter().for_each(|flag| body.set(CASCADE, flag.clone()));
        let (permissions, grants, id) =
            (body.remove("permissions"), body.remove("grants"), format!("${{{node}.id}}"));
        let permissions = permissions.map(|list| self.never_empty(kind, list));
        body.remove("volume_path");
        if kind == "secrets" {
            body.remove("value");
        }
        // What a file supplied is not substituted.
        if body.has("file_path") {
            for field in FILE_CONTENT {
                body.each_mut(field, &mut |it| {
                    it.value = it.as_str().unwrap_or_default().replace("${", "$${").into()
                });
            }
        }
        libraries.rewrite(kind, &mut body);
        if self.workspace.is_embedded() && kind == "jobs" {
            self.anchor_sensors(&mut body);
        }
        if self.workspace.has_extensions() && matches!(kind, "jobs" | "pipelines") {
            let inside = crate::config::files::relative(
                &self.bundle.compilation().root,
                &self.bundle.resolved().sync_root,
            );
            let root = path_clean::clean(format!("{}/{inside}", self.path("file_path")?))
                .display()
                .to_string();
            let (key, bundle) = (
                node.rsplit('.').next().unwrap_or_default(),
                self.tree.at("bundle.name").cloned().unwrap_or_default(),
            );
            let mut source = Node::map_of([
                ("key", key.into()),
                ("bundle", bundle),
                ("root", root.into()),
                ("files", self.path("file_path")?.into()),
            ]);
            // Its runs mask these, as those of the working tree do.
            for secret in self.sensitive.iter().map(|it| &it.value) {
                let mut is_held = false;
                body.each("**", &mut |it| {
                    is_held |= it.as_str().is_some_and(|text| text.contains(secret))
                });
                is_held.then(|| source.push("sensitive", secret.as_str().into()));
            }
            body.set(crate::workspace::SOURCE_FIELD, source);
        }
        let access = [
            ("permissions", permissions.map(|list| json!({ "object_id": format!("/{kind}/{id}"), "__embed__": list }))),
            (
                "grants",
                grants.map(
                    |list| json!({ "securable_type": kind.trim_end_matches('s'), "full_name": id, "__embed__": list }),
                ),
            ),
        ];
        let access = access
            .into_iter()
            .filter_map(|(part, settings)| Some((format!("{node}.{part}"), settings?)));
        let describe = |(name, mut settings): (String, Json)| {
            let mut depends_on = Vec::new();
            self.link(&settings, "", &mut depends_on)
                .map_err(|error| error.context(format!("cannot deploy `{name}`")))?;
            if depends_on.is_empty() {
                self.fill(
                    &mut settings,
                    Type::ROOT.at(&format!("resources.{kind}.*")).unwrap_or(Type::Any),
                    &|_| None,
                );
            }
            let prevent_destroy = lifecycle.is_true_at("prevent_destroy") && name == node;
            Ok((name, Desired { settings, depends_on, prevent_destroy }))
        };
        std::iter::once((node.into(), body.to_json())).chain(access).map(describe).collect()
    }

    /// An empty list revokes everyone's access, but for that of whoever deploys.
    fn never_empty(&self, kind: &str, mut permissions: Node) -> Node {
        if let Some(list) = permissions.as_list_mut().filter(|it| it.is_empty()) {
            crate::config::permissions::add_caller(list, kind, &self.user);
        }
        permissions
    }

    /// A deployed job runs in a snapshot, where no file would ever arrive, so its sensors and triggers watch the working tree.
    fn anchor_sensors(&self, job: &mut Node) {
        let sources = &self.bundle.compilation().sources;
        for pattern in [
            "tasks.*.sensor_task.*.path",
            "tasks.*.for_each_task.task.sensor_task.*.path",
            "trigger.file_arrival.url",
            "triggers.*.file_arrival.url",
        ] {
            job.each_mut(pattern, &mut |node| {
                let home = sources.get(node.home_file()).and_then(|file| file.path.parent());
                if let Some((path, home)) = node
                    .as_str()
                    .filter(|path| is_relative(path) && !path.starts_with("{{"))
                    .zip(home)
                {
                    node.value = path_clean::clean(home.join(path)).display().to_string().into();
                }
            });
        }
    }

    /// Notes each reference to another resource, and refuses a variable that has no value.
    fn link(&self, value: &Json, key: &str, links: &mut Vec<Link>) -> Result<()> {
        match value {
            Json::Array(items) => items.iter().try_for_each(|item| self.link(item, key, links)),
            Json::Object(members) => members.iter().try_for_each(|(key, member)| self.link(member, key, links)),
            Json::String(text) => find_all(text).try_for_each(|found| {
                let parts: Vec<&str> = found.path.split(['.', '[']).collect();
                let link = Link { node: parts[..parts.len().min(3)].join("."), label: text[found.range].into() };
                match parts[..] {
                    ["var" | "variables", name, ..] => {
                        bail!("variable `{name}` has no value; set it with `--var {name}=VALUE` or `BUNDLE_VAR_{name}`")
                    }
                    ["resources", _, _, ..] if !links.contains(&link) => links.push(link),
                    ["workspace", ..] => bail!("`{}` in `{key}` has no value here", link.label),
                    _ => {}
                }
                Ok(())
            }),
            _ => Ok(()),
        }
    }

    /// The settings with each reference filled in that can be. With no links, that was done at the start, and a second
    /// pass would take an escaped `${...}` for a reference.
    pub(super) fn with_ids<'s>(
        &self,
        kind: &str,
        settings: &'s Json,
        links: &[Link],
        id_of: &dyn Fn(&str) -> Option<String>,
    ) -> Cow<'s, Json> {
        let mut settings = Cow::Borrowed(settings);
        if !links.is_empty() {
            self.fill(
                settings.to_mut(),
                Type::ROOT.at(&format!("resources.{kind}.*")).unwrap_or(Type::Any),
                id_of,
            );
        }
        settings
    }

    /// An id takes the type of its field, so a `job_id` is a number but a parameter of that name is not.
    fn fill(&self, value: &mut Json, ty: Type, id_of: &dyn Fn(&str) -> Option<String>) {
        match value {
            Json::String(text) if text.contains("${") || ty == Type::Integer => {
                let text = unescape(&self.filled(text, id_of, 0)).into_owned();
                let typed = match ty {
                    Type::Integer => text.parse::<i64>().ok().map(Json::from),
                    Type::Bool | Type::Number => serde_json::from_str(&text).ok(),
                    _ => None,
                };
                *value = typed.unwrap_or(text.into());
            }
            Json::Array(items) => items
                .iter_mut()
                .for_each(|item| self.fill(item, ty.item().unwrap_or(Type::Any), id_of)),
            Json::Object(members) => members.iter_mut().for_each(|(key, member)| {
                self.fill(member, ty.key(key).unwrap_or(Type::Any), id_of)
            }),
            _ => {}
        }
    }

    /// The first of a node's references that still has no value.
    pub(super) fn unresolved<'l>(
        &self,
        links: &'l [Link],
        id_of: &dyn Fn(&str) -> Option<String>,
    ) -> Option<&'l Link> {
        links.iter().find(|link| is_unknown(&self.filled(&link.label, id_of, 0)))
    }

    fn filled(&self, text: &str, id_of: &dyn Fn(&str) -> Option<String>, depth: usize) -> String {
        replace(text, |path| {
            let configured = || {
                steps(path)
                    .try_fold(&self.tree, Node::step)?
                    .scalar_text()
                    .filter(|_| depth < DEEPEST)
            };
            match path.rsplit_once('.').filter(|(node, _)| node.matches('.').count() == 2) {
                Some((node, "id" | "full_name" | "job_id" | "pipeline_id")) => id_of(node),
                Some((node, "url")) => id_of(node).map(|id| {
                    self.workspace.url(super::state::kind(node), &id).unwrap_or_default()
                }),
                // A field that only the deployed object has is known to no one here.
                _ => configured()
                    .map(|text| self.filled(text, id_of, depth + 1))
                    .or_else(|| self.workspace.is_embedded().then(|| path.into())),
            }
        })
    }
}
