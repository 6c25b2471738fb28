//! Reads the resolved configuration for a local run. Unknowns get stand-ins; a variable with no value is an error.

use sha2::{Digest, Sha256};

use super::PlanError;
use crate::language::substitution::{find_all, steps, unescape};
use crate::syntax::Node;

pub const USER_NAME: &str = "local@example.com";
const DEEPEST: usize = 20;

/// The same for a name on every machine, and small enough for JavaScript.
pub fn local_id(name: &str) -> i64 {
    let number =
        Sha256::digest(name).iter().take(7).fold(0, |number, byte| number << 8 | i64::from(*byte));
    100_000_000_000 + number % 900_000_000_000
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub tree: &'a Node,
}

impl Reader<'_> {
    pub fn text(self, node: &Node) -> Result<String, PlanError> {
        self.replace(node.scalar_text().unwrap_or_default(), 0)
    }

    pub fn text_at(self, node: &Node, path: &str) -> Result<Option<String>, PlanError> {
        node.at(path).map(|node| self.text(node)).transpose()
    }

    pub fn required(self, node: &Node, path: &str) -> Result<String, PlanError> {
        self.text_at(node, path)?.ok_or_else(|| PlanError(format!("`{path}` is missing")))
    }

    pub fn flag(self, node: &Node, path: &str) -> Result<Option<bool>, PlanError> {
        Ok(self.text_at(node, path)?.map(|text| text == "true"))
    }

    pub fn number(self, node: &Node, path: &str) -> Result<Option<f64>, PlanError> {
        let parse = |node: &Node| match node.as_f64() {
            Some(number) => Ok(number),
            None => {
                self.text(node)?.parse().map_err(|_| PlanError(format!("`{path}` is not a number")))
            }
        };
        node.at(path).map(parse).transpose()
    }

    pub fn whole_number(self, node: &Node, path: &str) -> Result<Option<i64>, PlanError> {
        Ok(self.number(node, path)?.map(|number| number as i64))
    }

    /// A list or a map, which is null if absent.
    pub fn group(self, node: &Node, path: &str) -> Result<Node, PlanError> {
        path.split('.').try_fold(node.clone(), |node, key| {
            let next = node.get(key).cloned().unwrap_or_default();
            next.as_str().map_or(Ok(()), |_| self.text(&next).map(drop))?;
            Ok(next)
        })
    }

    pub fn texts(self, node: &Node, path: &str) -> Result<Vec<String>, PlanError> {
        self.group(node, path)?.items().iter().map(|item| self.text(item)).collect()
    }

    /// Free-form data. Unless `is_needed`, what has no stand-in stays as it is.
    pub fn data(self, node: &Node, is_needed: bool) -> Result<serde_json::Value, PlanError> {
        let (mut node, mut outcome) = (node.clone(), Ok(()));
        node.each_mut("**", &mut |leaf| match leaf.as_str().map(|text| self.replace(text, 0)) {
            Some(Ok(text)) => leaf.value = text.into(),
            Some(Err(error)) if is_needed => outcome = Err(error),
            _ => {}
        });
        outcome.map(|()| node.to_json())
    }

    fn replace(self, text: &str, depth: usize) -> Result<String, PlanError> {
        let (mut result, mut done) = (String::new(), 0);
        for found in find_all(text) {
            result.push_str(&unescape(&text[done..found.range.start]));
            result.push_str(&self.stand_in(found.path, depth)?);
            done = found.range.end;
        }
        Ok(result + &unescape(&text[done..]))
    }

    fn stand_in(self, path: &str, depth: usize) -> Result<String, PlanError> {
        let configured = steps(path)
            .try_fold(self.tree, Node::step)
            .and_then(Node::scalar_text)
            .filter(|_| depth < DEEPEST);
        match path.split(['.', '[']).collect::<Vec<_>>()[..] {
            ["workspace", "current_user", "userName"] => Ok(USER_NAME.into()),
            ["workspace", "current_user", "id"] => Ok(local_id(USER_NAME).to_string()),
            ["workspace", "current_user", ..] => Ok("local".into()),
            ["var" | "variables", name, ..] => {
                match self.tree.get("variables").and_then(|it| it.get(name)?.get("lookup")) {
                    Some(_) => Ok(local_id(name).to_string()),
                    None => Err(PlanError(format!(
                        "variable `{name}` has no value; set it with `--var {name}=VALUE` or `BUNDLE_VAR_{name}`"
                    ))),
                }
            }
            _ if configured.is_some() => self.replace(configured.unwrap_or_default(), depth + 1),
            ["resources", kind, key, "id"] => Ok(local_id(&format!("{kind}.{key}")).to_string()),
            _ => Err(PlanError(format!(
                "`${{{path}}}` has a value only after a deploy to a workspace"
            ))),
        }
    }
}
