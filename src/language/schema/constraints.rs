//! Required fields, enums and bounds, checked by `jsonschema` one struct at a time.
//! A bundle uses a few dozen of the schema's structs, so each validator is compiled on first use.

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use jsonschema::{ValidationError, Validator};

use super::instance::Tree;
use super::{STRUCT_COUNT, STRUCTS, StructId};
use crate::syntax::Node;

static VALIDATORS: [OnceLock<Option<Validator<Tree>>>; STRUCT_COUNT] =
    [const { OnceLock::new() }; STRUCT_COUNT];

pub enum Breach {
    Missing,
    NotOneOf(Vec<String>),
    /// What the value must be, such as "at most 100".
    OutOfRange(String),
}

pub struct Violation<'a> {
    pub field: String,
    /// The value at fault, or the map that lacks a field.
    pub node: &'a Node,
    pub breach: Breach,
}

impl StructId {
    fn validator(self) -> Option<&'static Validator<Tree>> {
        let constraints = STRUCTS[self.0].constraints?;
        let build = || {
            jsonschema::options_for::<Tree>().build(&serde_json::from_str(constraints).ok()?).ok()
        };
        VALIDATORS[self.0].get_or_init(build).as_ref()
    }

    pub fn violations(self, node: &Node) -> Vec<Violation<'_>> {
        match self.validator().filter(|validator| !validator.is_valid(node)) {
            Some(validator) => {
                validator.iter_errors(node).filter_map(|error| violation(node, &error)).collect()
            }
            None => Vec::new(),
        }
    }
}

fn violation<'a>(mut node: &'a Node, error: &ValidationError) -> Option<Violation<'a>> {
    let mut field = String::new();
    for segment in error.instance_path().segments() {
        node = match segment {
            LocationSegment::Index(at) => node.items().get(at)?,
            LocationSegment::Property(name) => {
                field = name.to_string();
                node.get(&name)?
            }
        };
    }
    let range = |text: String| Breach::OutOfRange(text);
    let breach = match error.kind() {
        Kind::Required { property } => {
            field = property.as_str()?.into();
            Breach::Missing
        }
        Kind::Enum { options } => Breach::NotOneOf(
            options.as_array()?.iter().filter_map(|it| it.as_str().map(String::from)).collect(),
        ),
        Kind::Minimum { limit } => range(format!("be at least {limit}")),
        Kind::Maximum { limit } => range(format!("be at most {limit}")),
        Kind::MinLength { .. } | Kind::MinItems { .. } => range("not be empty".into()),
        Kind::MaxLength { limit } => range(format!("have at most {limit} characters")),
        Kind::MaxItems { limit } | Kind::MaxProperties { limit } => {
            range(format!("have at most {limit} entries"))
        }
        _ => range(format!("meet the schema: {error}")),
    };
    Some(Violation { field, node, breach })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_struct_with_constraints_has_a_validator() {
        for (at, definition) in STRUCTS.iter().enumerate() {
            assert_eq!(
                StructId(at).validator().is_some(),
                definition.constraints.is_some(),
                "{}",
                definition.name
            );
        }
    }
}
