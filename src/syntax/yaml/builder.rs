//! Parser events to nodes: scalars, anchors and merge keys.

use std::borrow::Cow;

use arcstr::ArcStr;
use foldhash::HashMap;
use granit_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::errors::{describe, too_deep};
use super::{
    DUPLICATE_KEY, EXTRA_DOCUMENT, LIMIT_EXCEEDED, MAX_ALIASED_VALUES, MAX_NESTING,
    MERGE_KEY_ORDER, YAML_SYNTAX,
};
use crate::syntax::scalar::{is_timestamp, resolve_plain};
use crate::syntax::{
    Diagnostic, Entry, FileId, Map, Node, Origin, Report, Sources, Span, Text, Value,
};

type Outcome<T> = Result<T, Box<Diagnostic>>;

struct Anchored {
    node: Node,
    values: usize,
    height: usize,
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    file: FileId,
    text: &'a ArcStr,
    report: &'a Report,
    sources: &'a Sources,
    anchors: HashMap<usize, Anchored>,
    /// Entries of the maps still open, so that each map is allocated once, at its final size.
    open_entries: Vec<Entry>,
    values: usize,
    aliased_values: usize,
    deepest: usize,
    last_end: u32,
}

pub(super) fn build(
    sources: &Sources,
    file: FileId,
    text: &ArcStr,
    report: &Report,
) -> Outcome<Node> {
    let mut builder = Builder {
        parser: Parser::new_from_str(text),
        file,
        text,
        report,
        sources,
        anchors: HashMap::default(),
        open_entries: Vec::new(),
        values: 0,
        aliased_values: 0,
        deepest: 0,
        last_end: 0,
    };
    let root = loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, span) => return Ok(Node::new(Value::Null, span)),
            (event, span) if event.is_node() => break builder.node(event, span, 0)?,
            _ => {}
        }
    };
    builder.finish()?;
    Ok(root)
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Outcome<(Event<'a>, Span)> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                Ok((event, Span::new(self.file, span.byte_range().unwrap_or_default())))
            }
            Some(Err(error)) => Err(describe(&error, self.file, self.text).into()),
            None => {
                Ok((Event::stream_end(), Span::new(self.file, self.text.len()..self.text.len())))
            }
        }
    }

    /// Reads past the first document, far enough to see whether another one has content.
    fn finish(&mut self) -> Outcome<()> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(()),
                (Event::Scalar { .. }, span) if span.range().is_empty() => {}
                (event, span) if event.is_node() => {
                    let problem = EXTRA_DOCUMENT
                        .at(span, "everything from here on is ignored: it is a second document");
                    self.report.add(
                        problem
                            .help("remove the `---` above, or move the rest to a file of its own"),
                    );
                    return Ok(());
                }
                _ => {}
            }
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Outcome<Node> {
        if depth > MAX_NESTING {
            return Err(too_deep(span).into());
        }
        let (values_before, deepest_before) =
            (self.values, std::mem::replace(&mut self.deepest, depth));
        self.values += 1;
        self.last_end = span.end;
        let (mut node, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                (self.scalar(value, style, tag, span), anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => (self.list(span, depth)?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.map(span, depth)?, anchor_id),
            Event::Alias { anchor_id, .. } => (self.alias(anchor_id, span, depth)?, 0),
            _ => return Err(YAML_SYNTAX.at(span, "a value is missing here").into()),
        };
        if anchor != 0 {
            node.origin = Origin::Anchor;
            let (values, height) = (self.values - values_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchored { node: node.clone(), values, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn shared(&self, text: Cow<'a, str>) -> Text {
        match text {
            Cow::Borrowed(slice) => {
                self.text.try_substr_from(slice).unwrap_or_else(|| slice.into())
            }
            Cow::Owned(text) => text.into(),
        }
    }

    fn scalar(
        &self,
        text: Cow<'a, str>,
        style: ScalarStyle,
        tag: Option<Cow<'a, Tag>>,
        span: Span,
    ) -> Node {
        let text = self.shared(text);
        let Some(tag) = tag else {
            if !matches!(style, ScalarStyle::Plain { .. }) {
                return Node::new(text, span);
            }
            let origin = if is_timestamp(&text) { Origin::BareDate } else { Origin::Plain };
            return Node { origin, ..Node::new(resolve_plain(text), span) };
        };
        let value = match (
            tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref(),
            resolve_plain(text.clone()),
        ) {
            (Some("str" | "timestamp"), _) => Value::String(text),
            (Some("int" | "float"), value @ Value::Number(_))
            | (Some("bool"), value @ Value::Bool(_))
            | (Some("null"), value @ Value::Null) => value,
            _ => {
                let message =
                    format!("bundles do not support the tag `{}` on this value", tag.original());
                self.report.add(
                    YAML_SYNTAX.at(span, message).help("a value that starts with `!` needs quotes"),
                );
                Value::Invalid
            }
        };
        Node::new(value, span)
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Outcome<Node> {
        let Some(anchored) = self.anchors.get(&anchor) else {
            return Err(YAML_SYNTAX
                .at(span, "this alias is inside the anchor that it names")
                .into());
        };
        self.values += anchored.values;
        self.aliased_values += anchored.values;
        self.deepest = depth + anchored.height;
        if self.aliased_values > MAX_ALIASED_VALUES {
            let message =
                format!("the aliases of this file expand to more than {MAX_ALIASED_VALUES} values");
            return Err(LIMIT_EXCEEDED.at(span, message).into());
        }
        if self.deepest > MAX_NESTING {
            return Err(too_deep(span).into());
        }
        self.sources.aliased.lock().map(|mut aliased| aliased.insert(anchored.node.span)).ok();
        Ok(Node { origin: Origin::Alias, ..anchored.node.clone() })
    }

    /// A flow collection ends at its bracket, a block at its last value.
    fn close(&mut self, start: Span, end: Span) -> Span {
        if matches!(self.text.as_bytes().get(end.start as usize), Some(b']' | b'}'))
            && end.end > end.start
        {
            self.last_end = end.start + 1;
        }
        Span { end: self.last_end.max(start.start), ..start }
    }

    fn list(&mut self, start: Span, depth: usize) -> Outcome<Node> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, end) => {
                    return Ok(Node::new(items, self.close(start, end)));
                }
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn map(&mut self, start: Span, depth: usize) -> Outcome<Node> {
        let first = self.open_entries.len();
        let mut merged: Option<Vec<Node>> = None;
        let mut is_reference = false;
        let span = loop {
            let (event, key_span) = match self.next()? {
                (Event::MappingEnd { .. }, end) => break self.close(start, end),
                other => other,
            };
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = self.node(event, key_span, depth + 1)?;
            let (event, value_span) = self.next()?;
            let mut value = self.node(event, value_span, depth + 1)?;
            if value.is_null() && value.span.range().is_empty() {
                value.span = key_span;
            }
            if is_merge {
                self.merge_key(&mut merged, key_span, value);
            } else if key.is_container() && self.text[start.start as usize..].starts_with("{{") {
                is_reference = true;
            } else {
                let key = self.key_text(key, key_span);
                self.open_entries.push(Entry { key, key_span, value });
            }
        };

        let mut map = Map::with_capacity(self.open_entries.len() - first);
        for entry in self.open_entries.drain(first..) {
            let later = entry.key_span;
            if let Some(earlier) = map.insert(entry) {
                let problem =
                    DUPLICATE_KEY.at(later, format!("`{}` is set twice in this map", earlier.key));
                let problem =
                    problem.label("this value wins").related(earlier.key_span, "this one is lost");
                self.report.add(problem.help("remove one, or join the two"));
            }
        }
        if is_reference {
            let typed = &self.text[span.range()];
            let problem = YAML_SYNTAX.at(span, "YAML reads a value that starts with `{{` as a map");
            self.report.add(problem.help(format!("put it in quotes: \"{typed}\"")));
            return Ok(Node::new(Value::Invalid, span));
        }
        if let Some(merged) = merged {
            self.inherit(&mut map, &merged, span);
        }
        Ok(Node::new(map, span))
    }

    fn key_text(&self, key: Node, span: Span) -> Text {
        let kind = match (key.value, key.origin) {
            (Value::String(text), Origin::Plain | Origin::Anchor) => return text,
            (Value::Null | Value::Invalid, _) => return self.text.substr(span.range()),
            (_, Origin::Alias) => "an alias",
            (_, Origin::BareDate) => "a date",
            (value, _) => Node::from(value).kind_name(),
        };
        let typed = self.text.substr(span.range());
        let problem = YAML_SYNTAX.at(span, format!("a key must be text, and this is {kind}"));
        self.report.add(problem.help(format!("put it in quotes: \"{typed}\"")));
        typed
    }

    fn merge_key(&self, merged: &mut Option<Vec<Node>>, span: Span, value: Node) {
        let maps = match &value.value {
            Value::List(items) if value.origin != Origin::Alias => items.to_vec(),
            _ => vec![value.clone()],
        };
        let is_inline_map = value.as_map().is_some() && value.origin != Origin::Alias;
        if merged.is_some() {
            self.report.add(
                YAML_SYNTAX
                    .at(span, "a map may have only one `<<`")
                    .help("write `<<: [*first, *second]`"),
            );
        } else if is_inline_map || maps.iter().any(|map| map.as_map().is_none()) {
            self.report
                .add(YAML_SYNTAX.at(span, "`<<` takes an alias of a map, or a list of maps"));
        }
        merged.get_or_insert_default().extend(maps);
    }

    /// The map's own keys win; among the merged maps, the later one does.
    fn inherit(&self, map: &mut Map, merged: &[Node], span: Span) {
        let mut inherited = Map::default();
        for entry in
            merged.iter().flat_map(Node::entries).filter(|entry| map.entry(&entry.key).is_none())
        {
            if let Some(lost) =
                inherited.insert(entry.clone()).filter(|lost| !lost.value.same_value(&entry.value))
            {
                let message =
                    format!("two merged maps set `{}`; in bundles the later one wins", entry.key);
                let problem =
                    MERGE_KEY_ORDER.at(span, message).related(entry.key_span, "this value wins");
                self.report
                    .add(problem.related(lost.key_span, "other YAML tools would take this one"));
            }
        }
        inherited.into_entries().into_iter().for_each(|entry| drop(map.insert(entry)));
    }
}
