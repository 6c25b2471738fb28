//! Where the cursor is in a file's tree, even while the line is half typed.

use super::document::{line_around, parse, parse_what_is_whole};
use crate::language::schema::{StructId, Type};
use crate::syntax::{Node, Span};

/// Stands at the cursor while the text is parsed, so that there is always something there.
pub(super) const MARK: &str = "\u{e000}";

/// A key or a scalar, and the way to it.
#[derive(Clone)]
pub(super) struct Spot<'a> {
    /// Each map or list on the way, with the key taken in it; `*` for an item.
    pub trail: Vec<(&'a Node, &'a str)>,
    pub node: &'a Node,
    pub is_key: bool,
    pub span: Span,
}

/// Visits each key and each scalar.
pub(super) fn walk<'a>(
    node: &'a Node,
    trail: &mut Vec<(&'a Node, &'a str)>,
    visit: &mut impl FnMut(&[(&'a Node, &'a str)], &'a Node, Option<Span>),
) {
    if !node.is_container() {
        return visit(trail, node, None);
    }
    let keyed = node.entries().iter().map(|it| (it.key.as_str(), &it.value, Some(it.key_span)));
    for (key, child, key_span) in keyed.chain(node.items().iter().map(|it| ("*", it, None))) {
        trail.push((node, key));
        if key_span.is_some() {
            visit(trail, child, key_span);
        }
        walk(child, trail, visit);
        trail.pop();
    }
}

impl<'a> Spot<'a> {
    /// A value with an anchor is met again at each alias. The first meeting in a resource wins, else the first.
    pub fn at(tree: &'a Node, offset: usize) -> Option<Spot<'a>> {
        let mut found: Option<Spot> = None;
        walk(tree, &mut Vec::new(), &mut |trail, node, key_span| {
            let span = key_span.unwrap_or(node.span);
            if (span.range().start..=span.range().end).contains(&offset) {
                let spot = Spot { trail: trail.into(), node, is_key: key_span.is_some(), span };
                if found.as_ref().is_none_or(|it| {
                    it.ty().is_none_or(|ty| ty == Type::Any)
                        && spot.job().is_some()
                        && it.job().is_none()
                }) {
                    found = Some(spot);
                }
            }
        });
        found
    }

    /// The keys from the top, or from the target.
    pub fn path(&self) -> Vec<&'a str> {
        self.trail
            .iter()
            .map(|(_, key)| *key)
            .skip(if self.target().is_some() { 2 } else { 0 })
            .collect()
    }

    pub fn target(&self) -> Option<&'a str> {
        if let [(_, "targets"), (_, name), _, ..] = self.trail[..] { Some(name) } else { None }
    }

    pub fn job(&self) -> Option<&'a str> {
        if let ["resources", "jobs", key, _, ..] = self.path()[..] { Some(key) } else { None }
    }

    /// The type of what is this many steps down.
    pub fn type_at(&self, depth: usize) -> Option<Type> {
        self.trail[..depth].iter().try_fold(Type::ROOT, |ty, (node, key)| {
            if node.as_map().is_some() { ty.key(key) } else { ty.item() }
        })
    }

    pub fn ty(&self) -> Option<Type> {
        self.type_at(self.trail.len())
    }

    /// The field that this is, or is an item of.
    pub fn field(&self) -> Option<(StructId, &'a str)> {
        let depth = self.trail.iter().rposition(|(node, _)| node.as_map().is_some())?;
        Some((self.type_at(depth)?.as_struct()?, self.trail[depth].1))
    }
}

/// The tree with a mark at the cursor, after whatever it takes to finish the line.
pub(super) fn marked(text: &str, offset: usize) -> Option<Node> {
    let line = line_around(text, offset);
    let (before, rest) = (&text[line.start..offset], &text[offset..line.end]);
    let mut open = Vec::new();
    for c in before.chars() {
        match (open.last(), c) {
            (Some(last), _) if *last == c => drop(open.pop()),
            (Some('"' | '\''), _) => {}
            (_, '"' | '\'') => open.push(c),
            (_, '[') => open.push(']'),
            (_, '{') => open.push('}'),
            _ => {}
        }
    }
    let closers: String = open.into_iter().rev().collect();
    // YAML takes a plain value that starts with a brace for a map.
    let unquoted = before
        .find("{{")
        .filter(|at| before[..*at].ends_with([' ']) && !before[..*at].contains(['"', '\'']));
    let mut lines = vec![
        format!("{before}{MARK}{rest}"),
        format!("{before}{MARK}{closers}"),
        format!("{before}{MARK}:"),
        format!("{before}{MARK}"),
    ];
    lines.splice(
        0..0,
        unquoted.map(|at| format!("{}\"{}{MARK}\"", &before[..at], &before[at + 1..])),
    );
    let texts = || lines.iter().map(|it| [&text[..line.start], it, &text[line.end..]].concat());
    let is_own = |tree: &Node| {
        Spot::at(tree, offset)
            .is_some_and(|it| it.span.range().start >= line.start || before.contains(['$', '{']))
    };
    let whole = texts().find_map(|it| parse(&it).ok().filter(is_own));
    whole
        .or_else(|| texts().find_map(|it| parse_what_is_whole(&it, Some(offset)).filter(is_own)))
        .or_else(|| {
            let skeleton = skeleton(&text[..line.start], before);
            lines.iter().find_map(|it| parse(&format!("{skeleton}{it}")).ok().filter(is_own))
        })
}

/// The text with every line blanked but those that the next one stands under.
fn skeleton(text: &str, next: &str) -> String {
    let depth_of = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let mut depth = depth_of(next);
    let mut lines: Vec<String> = Vec::new();
    for line in text.split_inclusive('\n').rev() {
        let opens = depth_of(line) < depth
            && line.trim_end().ends_with(':')
            && !line.trim_start().starts_with('#');
        let starts_item = !opens && depth_of(line) == depth && line.trim_start().starts_with('-');
        lines.push(match () {
            _ if opens => line.into(),
            _ if starts_item => format!("{:1$}\n", &line[..depth], line.len() - 1),
            _ => format!("{:1$}\n", "", line.len() - 1),
        });
        if opens || starts_item {
            depth = line.len() - line.trim_start_matches(' ').len()
                + usize::from(line.trim_start().starts_with('-'));
        }
    }
    lines.into_iter().rev().collect()
}
