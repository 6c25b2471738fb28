//! The tree. Lists and maps are shared until written to, so aliases, variables and targets copy nothing.

use std::sync::Arc;

use super::{Entry, FileId, Map, Number, Span};

/// A string; most are slices of their source file.
pub type Text = arcstr::Substr;

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(Text),
    List(Arc<Vec<Node>>),
    Map(Arc<Map>),
    /// Stands where a fault has already been reported. It passes every later check and is never printed.
    Invalid,
}

/// How a value was written, where that changes its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Plain,
    Anchor,
    Alias,
    BareDate,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// Where the value was typed.
    pub span: Span,
    /// The reference that brought the value here, if one did.
    pub used_at: Span,
    pub origin: Origin,
}

impl Node {
    pub fn new(value: impl Into<Value>, span: Span) -> Node {
        Node { value: value.into(), span, used_at: Span::NONE, origin: Origin::Plain }
    }

    /// A map that no file holds.
    pub fn map_of<const N: usize>(entries: [(&str, Node); N]) -> Node {
        let mut node = Node::from(Map::with_capacity(N));
        entries.into_iter().for_each(|(key, value)| node.set(key, value));
        node
    }

    /// The file that a relative path in this value is relative to.
    pub fn home_file(&self) -> FileId {
        self.used_at.or(self.span).file
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_invalid(&self) -> bool {
        matches!(self.value, Value::Invalid)
    }

    pub fn is_container(&self) -> bool {
        matches!(self.value, Value::List(_) | Value::Map(_))
    }

    pub fn as_text(&self) -> Option<&Text> {
        if let Value::String(text) = &self.value { Some(text) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_text().map(Text::as_str)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self.value { Some(value) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        if let Value::Number(number) = &self.value { number.as_i64() } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        if let Value::Number(number) = &self.value { number.as_f64() } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = &self.value { Some(map) } else { None }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        if let Value::Map(map) = &mut self.value { Some(Arc::make_mut(map)) } else { None }
    }

    pub fn as_list_mut(&mut self) -> Option<&mut Vec<Node>> {
        if let Value::List(items) = &mut self.value { Some(Arc::make_mut(items)) } else { None }
    }

    /// A scalar as it reads inside longer text.
    pub fn scalar_text(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            Value::Number(number) => Some(number.spelling()),
            Value::Bool(value) => Some(if *value { "true" } else { "false" }),
            _ => None,
        }
    }

    /// The kind of value, for messages.
    pub fn kind_name(&self) -> &'static str {
        match self.value {
            Value::Null | Value::Invalid => "nothing",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }

    /// The items of a list; none for any other value.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// The entries of a map; none for any other value.
    pub fn entries(&self) -> &[Entry] {
        self.as_map().map_or(&[], Map::entries)
    }

    pub fn entries_mut(&mut self) -> &mut [Entry] {
        self.as_map_mut().map_or(&mut [], Map::entries_mut)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.entries().iter().map(|entry| entry.key.as_str())
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.items().iter().chain(self.entries().iter().map(|entry| &entry.value))
    }

    pub fn for_each_child_mut(&mut self, mut visit: impl FnMut(&mut Node)) {
        match &mut self.value {
            Value::List(items) => Arc::make_mut(items).iter_mut().for_each(visit),
            Value::Map(map) => Arc::make_mut(map)
                .entries_mut()
                .iter_mut()
                .for_each(|entry| visit(&mut entry.value)),
            _ => {}
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.as_map()?.entry(key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        // Looking first spares a shared map from being copied for a key that it lacks.
        self.get(key)?;
        self.as_map_mut()?.entry_mut(key).map(|entry| &mut entry.value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The value at a dotted path of keys.
    pub fn at(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, Node::get)
    }

    pub fn at_mut(&mut self, path: &str) -> Option<&mut Node> {
        path.split('.').try_fold(self, Node::get_mut)
    }

    pub fn str_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_str()
    }

    pub fn is_true_at(&self, path: &str) -> bool {
        self.at(path).and_then(Node::as_bool) == Some(true)
    }

    pub fn items_at(&self, path: &str) -> &[Node] {
        self.at(path).map_or(&[], Node::items)
    }

    pub fn entries_at(&self, path: &str) -> &[Entry] {
        self.at(path).map_or(&[], Node::entries)
    }

    /// Visits each value that a dotted pattern matches. `*` is any key or list item; `**` is any scalar below.
    pub fn each<'a>(&'a self, pattern: &str, visit: &mut impl FnMut(&'a Node)) {
        match split_step(pattern) {
            ("", _) => visit(self),
            ("**", _) if self.is_container() => {
                self.children().for_each(|child| child.each(pattern, visit))
            }
            ("**", _) => visit(self),
            ("*", rest) => self.children().for_each(|child| child.each(rest, visit)),
            (key, rest) => self.get(key).into_iter().for_each(|child| child.each(rest, visit)),
        }
    }

    pub fn each_mut(&mut self, pattern: &str, visit: &mut impl FnMut(&mut Node)) {
        match split_step(pattern) {
            ("", _) => visit(self),
            ("**", _) if self.is_container() => {
                self.for_each_child_mut(|child| child.each_mut(pattern, visit))
            }
            ("**", _) => visit(self),
            ("*", rest) => self.for_each_child_mut(|child| child.each_mut(rest, visit)),
            (key, rest) => {
                self.get_mut(key).into_iter().for_each(|child| child.each_mut(rest, visit))
            }
        }
    }

    /// Sets a key of a map, and keeps the place of the key if it was there. Other values are left alone.
    pub fn set(&mut self, key: &str, value: impl Into<Node>) {
        let Some(map) = self.as_map_mut() else { return };
        let value = value.into();
        match map.entry_mut(key) {
            Some(entry) => entry.value = value,
            None => drop(map.insert(Entry { key: key.into(), key_span: value.span, value })),
        }
    }

    /// Sets a dotted path, making maps on the way.
    pub fn set_at(&mut self, path: &str, value: impl Into<Node>) {
        match path.split_once('.') {
            None => self.set(path, value),
            Some((key, rest)) => {
                self.set_default(key, Map::default());
                if let Some(child) = self.get_mut(key) {
                    child.set_at(rest, value);
                }
            }
        }
    }

    /// Sets a dotted path unless it has a value.
    pub fn set_default(&mut self, path: &str, value: impl Into<Node>) {
        if self.at(path).is_none_or(Node::is_null) {
            self.set_at(path, value);
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        self.get(key)?;
        self.as_map_mut()?.remove(key).map(|entry| entry.value)
    }

    /// Appends to the list under `key`, which is made if absent.
    pub fn push(&mut self, key: &str, item: Node) {
        self.set_default(key, Vec::new());
        if let Some(items) = self.get_mut(key).and_then(Node::as_list_mut) {
            items.push(item);
        }
    }

    /// Equality of content, wherever each was written.
    pub fn same_value(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::List(a), Value::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.same_value(b))
            }
            (Value::Map(a), Value::Map(b)) => {
                a.entries().len() == b.entries().len()
                    && a.entries()
                        .iter()
                        .all(|a| b.entry(&a.key).is_some_and(|b| a.value.same_value(&b.value)))
            }
            _ => self.kind_name() == other.kind_name() && self.scalar_text() == other.scalar_text(),
        }
    }
}

fn split_step(pattern: &str) -> (&str, &str) {
    match pattern.bytes().position(|byte| byte == b'.') {
        Some(dot) => (&pattern[..dot], &pattern[dot + 1..]),
        None => (pattern, ""),
    }
}

impl Default for Node {
    fn default() -> Node {
        Node::from(Value::Null)
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Node {
        Node::new(value, Span::NONE)
    }
}

macro_rules! convert {
    ($($source:ty => |$it:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($it: $source) -> Value {
                $value
            }
        }
        impl From<$source> for Node {
            fn from(value: $source) -> Node {
                Node::new(value, Span::NONE)
            }
        }
    )*};
}

convert! {
    bool => |it| Value::Bool(it);
    i64 => |it| Value::Number(it.into());
    &str => |it| Value::String(it.into());
    String => |it| Value::String(it.into());
    Text => |it| Value::String(it);
    Vec<Node> => |it| Value::List(Arc::new(it));
    Map => |it| Value::Map(Arc::new(it));
}
