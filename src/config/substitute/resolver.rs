//! Finds the value of each reference, within limits on depth and size.

use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;

use super::route::{Absence, Route};
use crate::config::scope::Scope;
use crate::config::{fit, variables};
use crate::language::schema::Type;
use crate::language::substitution::{find_all, whole};
use crate::syntax::yaml::{LIMIT_EXCEEDED, MAX_NESTING};
use crate::syntax::{Diagnostic, Entry, Node, Span, Value, rule};

const LONGEST_CHAIN: usize = 100;
const MOST_BYTES_PER_VALUE: usize = 16 << 20;
const MOST_BYTES_PER_TARGET: usize = 512 << 20;
/// What each value counts for against those limits, besides its text.
const BYTES_PER_NODE: usize = 64;
/// For `${var.size_${var.env}}`, whose outer reference appears only once the inner one is replaced.
/// This allows ten such levels.
const MOST_ROUNDS: usize = 11;

rule! {
    /// A `${...}` names a field that does not exist, refers to itself, or puts a map or list inside text.
    ///
    /// A map or list can only be substituted as a whole value: `new_cluster: ${var.cluster}`.
    BAD_SUBSTITUTION: Error = "bad-substitution"
}

#[derive(Clone)]
enum Outcome {
    /// A value with nothing left to replace, and its size in bytes.
    Found { value: Node, size: usize },
    /// It has no value until a deploy, so the `${...}` stays as it is.
    Unknown,
    /// The fault is reported.
    Failed,
}

/// One `${...}`.
#[derive(Clone, Copy)]
struct Reference<'a> {
    path: &'a str,
    /// The value whose text holds it.
    user: &'a Node,
}

pub(super) struct Resolver<'a> {
    scope: &'a Scope<'a>,
    /// The tree in which references are looked up.
    source: &'a Node,
    /// The bytes that references have expanded to so far, on all threads.
    spent: &'a AtomicUsize,
    /// By path, also for those that failed, so that each fault is reported once.
    looked_up: HashMap<String, Outcome>,
    /// The paths that are being looked up, outermost first.
    chain: Vec<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(scope: &'a Scope<'a>, source: &'a Node, spent: &'a AtomicUsize) -> Resolver<'a> {
        Resolver { scope, source, spent, looked_up: HashMap::default(), chain: Vec::new() }
    }

    /// Replaces the references in a value and in all below it. `name` is its key, for messages.
    pub fn walk(&mut self, node: &mut Node, ty: Type, name: &str) {
        // Looking first spares a shared value from being copied.
        if may_have_reference(node) {
            self.descend(node, ty, name);
        }
    }

    fn descend(&mut self, node: &mut Node, ty: Type, name: &str) {
        if !node.is_container() {
            self.replace(node, ty, name);
            return;
        }
        for Entry { key, value, .. } in node.entries_mut() {
            if may_have_reference(value) {
                self.descend(value, ty.key(key).unwrap_or(Type::Any), key);
            }
        }
        if let Some(items) = node.as_list_mut() {
            for item in items {
                self.walk(item, ty.item().unwrap_or(Type::Any), name);
            }
        }
    }

    /// Replaces the references in a text, and fits the result to its type.
    pub fn replace(&mut self, node: &mut Node, ty: Type, name: &str) {
        let mut has_changed = false;
        for _ in 0..MOST_ROUNDS {
            let Some(next) = self.replace_once(node) else { break };
            *node = next;
            has_changed = true;
        }
        if has_changed {
            fit::fit(self.scope, node, ty, name);
        }
    }

    /// `None` if there is nothing to replace.
    fn replace_once(&mut self, node: &Node) -> Option<Node> {
        let text = node.as_str()?;
        let Some(path) = whole(text) else { return self.replace_in_text(node, text) };
        match self.resolve(Reference { path, user: node }) {
            Outcome::Found { mut value, .. } => {
                mark_use(&mut value, node.used_at.or(node.span));
                Some(value)
            }
            Outcome::Unknown => None,
            Outcome::Failed => Some(in_place_of(node, Value::Invalid)),
        }
    }

    fn replace_in_text(&mut self, node: &Node, text: &str) -> Option<Node> {
        let mut replaced = String::new();
        let mut copied_to = 0;
        let mut has_failed = false;
        for found in find_all(text) {
            let reference = Reference { path: found.path, user: node };
            match self.resolve(reference) {
                Outcome::Found { value, .. } if value.is_container() => {
                    self.report_container_in_text(reference, &value);
                    has_failed = true;
                }
                Outcome::Found { value, .. } => {
                    fit::warn_if_respelled(self.scope, &value);
                    replaced.push_str(&text[copied_to..found.range.start]);
                    replaced.push_str(value.scalar_text().unwrap_or_default());
                    copied_to = found.range.end;
                }
                Outcome::Unknown => {}
                Outcome::Failed => has_failed = true,
            }
        }
        if has_failed {
            return Some(in_place_of(node, Value::Invalid));
        }
        let has_replaced_any = copied_to > 0;
        if !has_replaced_any {
            return None;
        }
        replaced.push_str(&text[copied_to..]);
        Some(in_place_of(node, replaced.into()))
    }

    fn resolve(&mut self, reference: Reference) -> Outcome {
        let path = reference.path;
        // Any other root, such as `resources`, is filled in by a deploy or a run.
        if !matches!(path.split('.').next(), Some("var" | "variables" | "bundle" | "workspace")) {
            return Outcome::Unknown;
        }
        let outcome = match self.looked_up.get(path) {
            Some(outcome) => outcome.clone(),
            None => self.follow(reference),
        };
        let Outcome::Found { size, .. } = outcome else { return outcome };
        let spent_before = self.spent.fetch_add(size, Ordering::Relaxed);
        if spent_before + size <= MOST_BYTES_PER_TARGET {
            outcome
        } else if spent_before > MOST_BYTES_PER_TARGET {
            // The reference that crossed the limit has reported it.
            Outcome::Failed
        } else {
            let message = "the references of this target expand to more than 512 MiB";
            self.fail(LIMIT_EXCEEDED.at(self.span_of(reference), message))
        }
    }

    /// Looks a reference up as one more link of the chain.
    fn follow(&mut self, reference: Reference) -> Outcome {
        let path = reference.path;
        if self.chain.len() >= LONGEST_CHAIN {
            let message = format!("references chain more than {LONGEST_CHAIN} deep");
            return self.fail(LIMIT_EXCEEDED.at(self.span_of(reference), message));
        }
        if let Some(start) = self.chain.iter().position(|link| link == path) {
            let links = self.chain[start..].join(" → ");
            let message = format!("these references form a cycle: {links} → {path}");
            return self.fail(BAD_SUBSTITUTION.at(self.span_of(reference), message));
        }
        self.chain.push(path.into());
        let outcome = self.look_up(reference);
        self.chain.pop();
        outcome
    }

    /// A fault of the reference is reported at each use; one inside the value is reported once, and remembered.
    fn look_up(&mut self, reference: Reference) -> Outcome {
        let route = Route::of(reference.path);
        let mut node = self.source.clone();
        for (taken, &step) in route.steps.iter().enumerate() {
            // A value on the way may itself be a reference to the map that the next step is in.
            self.replace(&mut node, Type::Any, "");
            node = match node.step(step) {
                Some(next) => next.clone(),
                None if node.is_invalid() => return Outcome::Failed,
                None if node.is_opaque() => return Outcome::Unknown,
                None => return self.absent(reference, &route, taken, &node),
            };
        }
        self.walk(&mut node, Type::Any, "");
        let outcome = if node.is_invalid() {
            Outcome::Failed
        } else if let Some(size) = measure(&node, 0, 0) {
            Outcome::Found { value: node, size }
        } else {
            let message = format!("`{}` expands past 16 MiB or 100 levels", reference.path);
            self.fail(LIMIT_EXCEEDED.at(self.span_of(reference), message))
        };
        self.looked_up.insert(reference.path.into(), outcome.clone());
        outcome
    }

    /// The route came to `reached` in `taken` steps, and its next step leads nowhere.
    fn absent(&self, reference: Reference, route: &Route, taken: usize, reached: &Node) -> Outcome {
        match route.absence(taken) {
            Absence::UndeclaredVariable(_) if self.scope.loaded.has_lost_files => Outcome::Unknown,
            Absence::UndeclaredVariable(name) => {
                let problem = variables::undefined(self.source, name, self.span_of(reference));
                self.fail(problem.error_if(!self.scope.loaded.has_hook_not_run))
            }
            Absence::NotKnownYet => Outcome::Unknown,
            // Such as `${bundle.git.branch}` outside a repository, which is empty.
            Absence::Unset(value) => Outcome::Found { value: value.into(), size: 0 },
            Absence::NoSuchPath => {
                let path = reference.path;
                let wrong = route.wrong_step(taken, reached);
                let message =
                    format!("`${{{path}}}` does not exist: there is {}", wrong.description);
                let mut problem = BAD_SUBSTITUTION.at(self.span_of(reference), message);
                if route.is_to_a_variable() {
                    problem = problem.related(reached.span, "the value in this target");
                }
                self.fail(problem.maybe_help(wrong.help))
            }
        }
    }

    fn report_container_in_text(&self, reference: Reference, value: &Node) {
        let path = reference.path;
        let kind = value.kind_name();
        let message = format!("`{path}` is {kind}, which cannot be part of longer text");
        let problem = BAD_SUBSTITUTION.at(self.span_of(reference), message);
        self.scope.add(problem.related(value.span, "its value"));
    }

    /// Where the reference was typed, or else the whole value that holds it.
    fn span_of(&self, reference: Reference) -> Span {
        let typed = format!("${{{}}}", reference.path);
        self.scope.sources.find(reference.user.span, &typed).unwrap_or(reference.user.span)
    }

    fn fail(&self, problem: Diagnostic) -> Outcome {
        self.scope.add(problem);
        Outcome::Failed
    }
}

fn may_have_reference(node: &Node) -> bool {
    match node.as_str() {
        Some(text) => text.as_bytes().contains(&b'$'),
        None => node.children().any(may_have_reference),
    }
}

fn in_place_of(node: &Node, value: Value) -> Node {
    Node { value, span: node.span, used_at: node.used_at, origin: node.origin }
}

/// `size_so_far` plus the size of a value, or `None` as soon as it is past a limit.
fn measure(node: &Node, depth: usize, size_so_far: usize) -> Option<usize> {
    let mut size = size_so_far + BYTES_PER_NODE + node.scalar_text().map_or(0, str::len);
    if depth > MAX_NESTING || size > MOST_BYTES_PER_VALUE {
        return None;
    }
    for child in node.children() {
        size = measure(child, depth + 1, size)?;
    }
    Some(size)
}

/// A relative path in a substituted value is relative to the file that uses it.
fn mark_use(node: &mut Node, site: Span) {
    node.used_at = site;
    node.for_each_child_mut(|child| mark_use(child, site));
}
