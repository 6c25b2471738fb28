//! Reading and changing a tree by dotted paths and patterns.

use super::{Entry, Map, Node};

impl Node {
    /// The value at a dotted path of keys.
    pub fn at(&self, path: &str) -> Option<&Node> {
        let (key, rest) = split_step(path);
        let child = self.get(key)?;
        if key.len() == path.len() { Some(child) } else { child.at(rest) }
    }

    pub fn at_mut(&mut self, path: &str) -> Option<&mut Node> {
        let (key, rest) = split_step(path);
        let child = self.get_mut(key)?;
        if key.len() == path.len() { Some(child) } else { child.at_mut(rest) }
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
        let (step, rest) = split_step(pattern);
        match step {
            "**" if self.is_container() => {
                for child in self.children() {
                    child.each(pattern, visit);
                }
            }
            "" | "**" => visit(self),
            "*" => {
                for child in self.children() {
                    child.each(rest, visit);
                }
            }
            key => {
                if let Some(child) = self.get(key) {
                    child.each(rest, visit);
                }
            }
        }
    }

    pub fn each_mut(&mut self, pattern: &str, visit: &mut impl FnMut(&mut Node)) {
        let (step, rest) = split_step(pattern);
        match step {
            "**" if self.is_container() => {
                self.for_each_child_mut(|child| child.each_mut(pattern, visit));
            }
            "" | "**" => visit(self),
            "*" => self.for_each_child_mut(|child| child.each_mut(rest, visit)),
            key => {
                if let Some(child) = self.get_mut(key) {
                    child.each_mut(rest, visit);
                }
            }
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

    /// Appends to the list under `key`, which is made if absent.
    pub fn push(&mut self, key: &str, item: Node) {
        self.set_default(key, Vec::new());
        if let Some(items) = self.get_mut(key).and_then(Node::as_list_mut) {
            items.push(item);
        }
    }
}

/// The first step of a pattern, and the rest.
fn split_step(pattern: &str) -> (&str, &str) {
    match pattern.bytes().position(|byte| byte == b'.') {
        Some(dot) => (&pattern[..dot], &pattern[dot + 1..]),
        None => (pattern, ""),
    }
}
