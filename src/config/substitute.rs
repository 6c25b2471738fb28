//! Replaces `${...}`. What is not known offline stays as it is written, and so does what only a deploy resolves.

use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;

use super::context::each_resource;
use super::{Scope, fit, variables};
use crate::language::schema::Type;
use crate::language::substitution::{Step, find_all, is_unknown, steps, whole};
use crate::syntax::yaml::{LIMIT_EXCEEDED, MAX_NESTING};
use crate::syntax::{Diagnostic, Map, Node, Place, Value, choices, rule};

const LONGEST_CHAIN: usize = 100;
const MOST_BYTES_PER_VALUE: usize = 16 << 20;
const MOST_BYTES_PER_TARGET: usize = 512 << 20;
/// What each value counts for against those limits, besides its text.
const BYTES_PER_NODE: usize = 64;
/// For `${var.size_${var.env}}`, whose outer reference appears only once the inner one is replaced.
const MOST_ROUNDS: usize = 11;

rule! {
    /// A `${...}` names a field that does not exist, refers to itself, or puts a map or list inside text.
    ///
    /// A map or list can only be substituted as a whole value: `new_cluster: ${var.cluster}`.
    BAD_SUBSTITUTION: Error = "bad-substitution"
}

pub(super) fn outside_resources(scope: &Scope, tree: &mut Node) {
    let (source, spent) = (tree.clone(), AtomicUsize::new(0));
    let mut resolver = Resolver::new(scope, &source, &spent);
    for entry in tree
        .entries_mut()
        .iter_mut()
        .filter(|entry| !matches!(entry.key.as_str(), "resources" | "include"))
    {
        resolver.walk(
            &mut entry.value,
            Type::ROOT.key(&entry.key).unwrap_or(Type::Any),
            &entry.key,
        );
    }
}

pub(super) fn inside_resources(scope: &Scope, tree: &mut Node) {
    let (mut source, spent) = (tree.clone(), AtomicUsize::new(0));
    source.remove("resources");
    let resources = Type::ROOT.key("resources").unwrap_or(Type::Any);
    // A whole group of resources may come from one variable.
    tree.each_mut("resources", &mut |it| {
        Resolver::new(scope, &source, &spent).replace(it, resources, "resources")
    });
    for kind in tree.get_mut("resources").map_or(&mut [][..], Node::entries_mut) {
        Resolver::new(scope, &source, &spent).replace(
            &mut kind.value,
            resources.key(&kind.key).unwrap_or(Type::Any),
            &kind.key,
        );
    }
    each_resource(tree, |kind, resource| {
        let ty = resources.key(kind).and_then(|group| group.key("")).unwrap_or(Type::Any);
        Resolver::new(scope, &source, &spent).walk(resource, ty, kind);
    });
}

#[derive(Clone)]
enum Outcome {
    /// A value with nothing left to replace, and its size in bytes.
    Found(Node, usize),
    Unknown,
    Failed,
}

struct Resolver<'a> {
    scope: &'a Scope<'a>,
    source: &'a Node,
    spent: &'a AtomicUsize,
    known: HashMap<String, Outcome>,
    chain: Vec<String>,
}

fn has_reference(node: &Node) -> bool {
    node.as_str().map_or_else(|| node.children().any(has_reference), is_unknown)
}

/// The size of a value, or `None` as soon as it is past a limit.
fn measure(node: &Node, depth: usize, size: usize) -> Option<usize> {
    let size = size + BYTES_PER_NODE + node.scalar_text().map_or(0, str::len);
    (depth <= MAX_NESTING && size <= MOST_BYTES_PER_VALUE).then_some(())?;
    node.children().try_fold(size, |size, child| measure(child, depth + 1, size))
}

/// A relative path in a substituted value is relative to the file that uses it.
fn mark_use(node: &mut Node, site: crate::syntax::Span) {
    node.used_at = site;
    node.for_each_child_mut(|child| mark_use(child, site));
}

impl<'a> Resolver<'a> {
    fn new(scope: &'a Scope<'a>, source: &'a Node, spent: &'a AtomicUsize) -> Resolver<'a> {
        Resolver { scope, source, spent, known: HashMap::default(), chain: Vec::new() }
    }

    fn walk(&mut self, node: &mut Node, ty: Type, name: &str) {
        if !node.is_container() {
            return self.replace(node, ty, name);
        }
        if has_reference(node) {
            for entry in node.entries_mut() {
                self.walk(&mut entry.value, ty.key(&entry.key).unwrap_or(Type::Any), &entry.key);
            }
            for item in node.as_list_mut().into_iter().flatten() {
                self.walk(item, ty.item().unwrap_or(Type::Any), name);
            }
        }
    }

    fn replace(&mut self, node: &mut Node, ty: Type, name: &str) {
        let mut has_changed = false;
        for _ in 0..MOST_ROUNDS {
            let Some(next) = node.as_str().and_then(|text| self.replace_once(node, text)) else {
                break;
            };
            (*node, has_changed) = (next, true);
        }
        if has_changed {
            fit::fit(self.scope, node, ty, name);
        }
    }

    fn replace_once(&mut self, node: &Node, text: &str) -> Option<Node> {
        let failed = || Some(Node { value: Value::Invalid, ..node.clone() });
        if let Some(path) = whole(text) {
            return match self.resolve(path, node) {
                Outcome::Found(mut value, _) => {
                    mark_use(&mut value, node.used_at.or(node.span));
                    Some(value)
                }
                Outcome::Unknown => None,
                Outcome::Failed => failed(),
            };
        }
        let (mut result, mut done, mut has_failed) = (String::new(), 0, false);
        for found in find_all(text) {
            match self.resolve(found.path, node) {
                Outcome::Found(value, _) if value.is_container() => {
                    let message = format!(
                        "`{}` is {}, which cannot be part of longer text",
                        found.path,
                        value.kind_name()
                    );
                    has_failed = true;
                    self.fail(
                        BAD_SUBSTITUTION
                            .at(self.place(node, found.path), message)
                            .related(value.span, "its value"),
                    );
                }
                Outcome::Found(value, _) => {
                    fit::warn_if_respelled(self.scope, &value);
                    result.extend([
                        &text[done..found.range.start],
                        value.scalar_text().unwrap_or_default(),
                    ]);
                    done = found.range.end;
                }
                Outcome::Unknown => {}
                Outcome::Failed => has_failed = true,
            }
        }
        if has_failed {
            failed()
        } else {
            (done > 0).then(|| Node { value: (result + &text[done..]).into(), ..node.clone() })
        }
    }

    fn place(&self, node: &Node, path: &str) -> Place {
        Place {
            span: self.scope.sources.find(node.span, &format!("${{{path}}}")).unwrap_or(node.span),
            used_at: crate::syntax::Span::NONE,
        }
    }

    fn fail(&self, problem: Diagnostic) -> Outcome {
        self.scope.add(problem);
        Outcome::Failed
    }

    fn resolve(&mut self, path: &str, user: &Node) -> Outcome {
        if !matches!(path.split('.').next(), Some("var" | "variables" | "bundle" | "workspace")) {
            return Outcome::Unknown;
        }
        let outcome = match self.known.get(path) {
            Some(outcome) => outcome.clone(),
            None if self.chain.len() >= LONGEST_CHAIN => self.fail(LIMIT_EXCEEDED.at(
                self.place(user, path),
                format!("references chain more than {LONGEST_CHAIN} deep"),
            )),
            None if self.chain.iter().any(|link| link == path) => return self.cycle(path, user),
            None => {
                self.chain.push(path.into());
                let outcome = self.look_up(path, user);
                self.chain.pop();
                outcome
            }
        };
        let Outcome::Found(_, size) = outcome else { return outcome };
        match self.spent.fetch_add(size, Ordering::Relaxed) {
            before if before + size <= MOST_BYTES_PER_TARGET => outcome,
            before if before > MOST_BYTES_PER_TARGET => Outcome::Failed,
            _ => self.fail(LIMIT_EXCEEDED.at(
                self.place(user, path),
                "the references of this target expand to more than 512 MiB",
            )),
        }
    }

    fn cycle(&mut self, path: &str, user: &Node) -> Outcome {
        let links: Vec<&str> = self
            .chain
            .iter()
            .map(String::as_str)
            .skip_while(|link| *link != path)
            .chain([path])
            .collect();
        self.fail(BAD_SUBSTITUTION.at(
            self.place(user, path),
            format!("these references form a cycle: {}", links.join(" → ")),
        ))
    }

    /// A fault of the reference is reported at each use; one inside the value is reported once, and remembered.
    fn look_up(&mut self, path: &str, user: &Node) -> Outcome {
        let mut route: Vec<Step> = steps(path).collect();
        if let [first @ Step::Key("var"), _, ..] = &mut route[..] {
            *first = Step::Key("variables");
            route.insert(2, Step::Key("value"));
        }
        let (mut node, mut ty) = (self.source.clone(), Some(Type::ROOT));
        for (depth, &step) in route.iter().enumerate() {
            self.replace(&mut node, Type::Any, "");
            ty = ty.and_then(|ty| if let Step::Key(key) = step { ty.key(key) } else { ty.item() });
            node = match node.step(step) {
                Some(next) => next.clone(),
                None if node.is_invalid() => return Outcome::Failed,
                None if node.is_opaque() => return Outcome::Unknown,
                None => return self.absent(&node, &route, depth, path, user),
            };
        }
        self.walk(&mut node, Type::Any, "");
        let outcome =
            match measure(&node, 0, 0) {
                _ if node.is_invalid() => Outcome::Failed,
                Some(size) => Outcome::Found(node, size),
                None => self.fail(LIMIT_EXCEEDED.at(
                    self.place(user, path),
                    format!("`{path}` expands past 16 MiB or 100 levels"),
                )),
            };
        self.known.insert(path.into(), outcome.clone());
        outcome
    }

    fn absent(
        &self,
        parent: &Node,
        route: &[Step],
        depth: usize,
        path: &str,
        user: &Node,
    ) -> Outcome {
        let type_of = |route: &[Step]| {
            route.iter().try_fold(Type::ROOT, |ty, step| {
                if let Step::Key(key) = step { ty.key(key) } else { ty.item() }
            })
        };
        let place = self.place(user, path);
        let zero = |value: Value| Outcome::Found(value.into(), 0);
        match (route, type_of(route)) {
            ([Step::Key("variables"), Step::Key(_), ..], _)
                if depth <= 1 && self.scope.loaded.is_incomplete =>
            {
                Outcome::Unknown
            }
            ([Step::Key("variables"), Step::Key(name), ..], _) if depth <= 1 => {
                self.fail(variables::undefined(self.source, name, place))
            }
            ([Step::Key("variables"), _, Step::Key("value"), ..], _) if depth == 2 => {
                Outcome::Unknown
            }
            (
                [Step::Key("workspace"), Step::Key("current_user" | "snapshot_path"), ..],
                Some(_),
            ) => Outcome::Unknown,
            (_, Some(Type::String)) => zero("".into()),
            (_, Some(Type::Bool)) => zero(false.into()),
            (_, Some(Type::Struct(_) | Type::Map(_))) => zero(Map::default().into()),
            _ => {
                let bad = (depth..route.len())
                    .find(|&at| type_of(&route[..=at]).is_none())
                    .unwrap_or(depth);
                let (missing, help) =
                    match (route[bad], type_of(&route[..bad]).and_then(Type::as_struct)) {
                        (Step::Key(key), Some(id)) => {
                            (format!("no field `{key}`"), choices(key, id.field_names()))
                        }
                        (Step::Key(key), None) => {
                            (format!("no key `{key}`"), choices(key, parent.keys()))
                        }
                        (Step::Index(at), _) => (format!("no item {at}"), None),
                    };
                let problem = BAD_SUBSTITUTION
                    .at(place, format!("`${{{path}}}` does not exist: there is {missing}"))
                    .maybe_help(help);
                let is_variable = route[0] == Step::Key("variables");
                self.fail(if is_variable {
                    problem.related(parent.span, "the value in this target")
                } else {
                    problem
                })
            }
        }
    }
}
