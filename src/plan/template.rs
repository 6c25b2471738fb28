//! Text with holes. It is split once, so a value that fills a hole is never scanned for references again.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::language::reference::{Meaning, Reference, scan};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Part {
    Text(String),
    Hole {
        reference: Reference,
        /// Whether the hole is inside a JSON string, so that its value needs escaping.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        in_json: bool,
    },
    /// Where `${workspace.file_path}` was: a folder, relative to the bundle root.
    Folder {
        folder: String,
    },
}

/// Plain text is stored as a string.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Parts(Vec<Part>),
}

impl Template {
    pub fn parse(text: &str) -> Template {
        Template::split(text, false)
    }

    /// For JSON text whose strings hold references.
    pub fn parse_json(text: &str) -> Template {
        Template::split(text, true)
    }

    fn split(text: &str, in_json: bool) -> Template {
        let (mut template, mut done) = (Template::default(), 0);
        for found in scan(text) {
            if let Meaning::Known(reference, _) = found.meaning {
                template.push_text(&text[done..found.range.start]);
                template.0.push(Part::Hole { reference, in_json });
                done = found.range.end;
            }
        }
        template.push_text(&text[done..]);
        template
    }

    fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(Part::Text(last)) => last.push_str(text),
            _ => self.0.push(Part::Text(text.into())),
        }
    }

    pub fn prefixed(self, prefix: &str) -> Template {
        let mut prefixed = Template::from(prefix);
        self.0.into_iter().for_each(|part| prefixed.push(part));
        prefixed
    }

    fn push(&mut self, part: Part) {
        if let Part::Text(text) = &part { self.push_text(text) } else { self.0.push(part) }
    }

    /// Turns each mention of the workspace's `remote` folder into the local `folder`.
    pub(super) fn with_local_folder(self, remote: &str, folder: &str) -> Template {
        let mut template = Template::default();
        for part in self.0 {
            let Part::Text(text) = &part else {
                template.0.push(part);
                continue;
            };
            let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
            let is_whole = |at: &usize| {
                (text[..*at].ends_with("file://")
                    || !text[..*at].ends_with(|c| is_in_name(c) || c == '/'))
                    && !text[at + remote.len()..].starts_with(is_in_name)
            };
            let mut done = 0;
            for at in text.match_indices(remote).map(|(at, _)| at).filter(is_whole) {
                template.push_text(&text[done..at]);
                template.0.push(Part::Folder { folder: folder.into() });
                done = at + remote.len();
            }
            template.push_text(&text[done..]);
        }
        template
    }

    /// The text, once no hole is left.
    pub fn text(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.0.iter().filter_map(|part| {
            if let Part::Hole { reference, .. } = part { Some(reference) } else { None }
        })
    }

    /// Fills the holes for which `value` has an answer.
    pub fn fill<E>(
        &mut self,
        value: &mut impl FnMut(&Reference) -> Result<Option<String>, E>,
    ) -> Result<(), E> {
        for part in std::mem::take(&mut self.0) {
            let filled = if let Part::Hole { reference, in_json } = &part {
                value(reference)?.map(|it| (it, *in_json))
            } else {
                None
            };
            match filled {
                Some((text, in_json)) => self.push_value(&text, in_json),
                None => self.push(part),
            }
        }
        Ok(())
    }

    fn push_value(&mut self, text: &str, in_json: bool) {
        let quoted = in_json.then(|| serde_json::Value::from(text).to_string());
        self.push_text(quoted.as_ref().map_or(text, |it| &it[1..it.len() - 1]));
    }

    /// Puts in the parts of each value that names a folder, which has no text until a task starts.
    pub(super) fn splice<'v>(&mut self, value: impl Fn(&Reference) -> Option<&'v Template>) {
        for part in std::mem::take(&mut self.0) {
            let has_folder =
                |it: &&Template| it.0.iter().any(|part| matches!(part, Part::Folder { .. }));
            let Part::Hole { reference, in_json } = &part else {
                self.push(part);
                continue;
            };
            let Some(Template(parts)) = value(reference).filter(has_folder) else {
                self.push(part);
                continue;
            };
            for inner in parts.iter().cloned() {
                match inner {
                    Part::Text(text) => self.push_value(&text, *in_json),
                    Part::Hole { reference, .. } => {
                        self.push(Part::Hole { reference, in_json: *in_json })
                    }
                    folder => self.push(folder),
                }
            }
        }
    }

    pub fn fill_folders(&mut self, root: &std::path::Path) {
        for part in std::mem::take(&mut self.0) {
            match part {
                Part::Folder { folder } => {
                    self.push_text(&path_clean::clean(root.join(folder)).to_string_lossy())
                }
                other => self.push(other),
            }
        }
    }

    pub fn edit_text(&mut self, edit: impl Fn(&mut String)) {
        self.0.iter_mut().for_each(|part| {
            if let Part::Text(text) = part {
                edit(text)
            }
        });
    }
}

impl fmt::Display for Template {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) | Part::Folder { folder: text } => out.write_str(text),
            Part::Hole { reference, .. } => out.write_str(&reference.braced()),
        })
    }
}

/// Text that is taken as it is.
impl From<&str> for Template {
    fn from(text: &str) -> Template {
        let mut template = Template::default();
        template.push_text(text);
        template
    }
}

impl From<Stored> for Template {
    fn from(stored: Stored) -> Template {
        match stored {
            Stored::Text(text) => text.as_str().into(),
            Stored::Parts(parts) => Template(parts),
        }
    }
}

impl From<Template> for Stored {
    fn from(template: Template) -> Stored {
        template.text().map(|text| Stored::Text(text.into())).unwrap_or(Stored::Parts(template.0))
    }
}
