//! Reading and changing one node and its direct children.

use std::sync::Arc;

use super::{Entry, FileId, Map, Node, Text, Value};

impl Node {
    /// A map that no file holds.
    pub fn map_of<const N: usize>(entries: [(&str, Node); N]) -> Node {
        let mut node = Node::from(Map::with_capacity(N));
        for (key, value) in entries {
            node.set(key, value);
        }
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
            Value::List(items) => {
                for item in Arc::make_mut(items).iter_mut() {
                    visit(item);
                }
            }
            Value::Map(map) => {
                for entry in Arc::make_mut(map).entries_mut() {
                    visit(&mut entry.value);
                }
            }
            _ => {}
        }
    }

    #[inline]
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.as_map()?.entry(key)
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        // Looking first spares a shared map from being copied for a key that it lacks.
        self.get(key)?;
        self.as_map_mut()?.entry_mut(key).map(|entry| &mut entry.value)
    }

    #[inline]
    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Sets a key of a map, and keeps the place of the key if it was there. Other values are left alone.
    pub fn set(&mut self, key: &str, value: impl Into<Node>) {
        let Some(map) = self.as_map_mut() else { return };
        let value = value.into();
        match map.entry_mut(key) {
            Some(entry) => entry.value = value,
            None => {
                map.insert(Entry { key: key.into(), key_span: value.span, value });
            }
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        self.get(key)?;
        self.as_map_mut()?.remove(key).map(|entry| entry.value)
    }

    /// Equality of content, wherever each was written.
    pub fn same_value(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::List(ours), Value::List(theirs)) => same_items(ours, theirs),
            (Value::Map(ours), Value::Map(theirs)) => same_entries(ours, theirs),
            _ => self.kind_name() == other.kind_name() && self.scalar_text() == other.scalar_text(),
        }
    }
}

fn same_items(ours: &[Node], theirs: &[Node]) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(our, their)| our.same_value(their))
}

fn same_entries(ours: &Map, theirs: &Map) -> bool {
    let is_in_theirs = |our: &Entry| {
        theirs.entry(&our.key).is_some_and(|their| our.value.same_value(&their.value))
    };
    ours.entries().len() == theirs.entries().len() && ours.entries().iter().all(is_in_theirs)
}
