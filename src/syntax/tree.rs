//! The tree. Lists and maps are shared until written to, so aliases, variables and targets copy nothing.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Number, Span, Text};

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

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Text,
    pub key_span: Span,
    pub value: Node,
}

/// Only `map.rs` touches the fields, which must agree.
#[derive(Clone, Debug, Default)]
pub struct Map {
    pub(super) entries: Vec<Entry>,
    /// The `key_bit` of each key, and perhaps of removed ones. Most lookups are for a key that is absent, and end here.
    pub(super) key_bits: u64,
    #[allow(clippy::box_collection, reason = "keeps the many small maps small")]
    pub(super) index: Option<Box<HashMap<Text, usize>>>,
}

impl Node {
    pub fn new(value: impl Into<Value>, span: Span) -> Node {
        Node { value: value.into(), span, used_at: Span::NONE, origin: Origin::Plain }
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

/// Makes both a `Value` and a `Node` that no file holds from each of these types.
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
