//! The lines of an environment's `dependencies` that name local files.

use super::{Role, Translator, is_relative};
use crate::config::lower::NOT_PORTABLE;
use crate::syntax::Node;

/// The official CLI takes `ruamel.yaml` or `x==1.*` for a file and then fails. Here they are the requirements that
/// they plainly are.
pub fn is_local_dependency(line: &str) -> bool {
    let path = without_extras(line).0;
    let is_archive =
        [".whl", ".tar.gz", ".zip", ".jar"].iter().any(|extension| path.ends_with(extension));
    line.starts_with('.')
        || (is_relative(line)
            && !line.starts_with(['-', '$'])
            && !line.contains(['@', ':'])
            && (is_archive || line.contains('/')))
}

fn is_mistaken_for_a_file(line: &str) -> bool {
    let name = line.split(['=', '<', '>', '~', '!', '[', ' ']).next().unwrap_or_default();
    is_relative(line)
        && !line.starts_with('-')
        && !line.contains(['@', ':'])
        && (name.contains('.') || line.contains(['*', ';']))
}

/// `dist/a.whl[extra]` as its path and its extras.
pub fn without_extras(line: &str) -> (&str, &str) {
    line.split_at(line.rfind('[').filter(|_| line.ends_with(']')).unwrap_or(line.len()))
}

impl Translator<'_> {
    pub(super) fn dependency(&self, node: &mut Node) {
        let Some(line) = node.as_text().cloned() else { return };
        let flagged = [("-r ", Role::File), ("-e ", Role::Tree), ("--editable ", Role::Tree)];
        match flagged
            .iter()
            .find_map(|(flag, role)| Some((*flag, line.strip_prefix(flag)?.trim(), *role)))
        {
            Some((flag, path, role))
                if is_relative(path) && !node.is_opaque() && flag != "--editable " =>
            {
                self.translate_part(node, path, role, &|path| format!("{flag}{path}"));
            }
            None if is_local_dependency(&line) && !node.is_opaque() => {
                let (path, extras) = without_extras(&line);
                self.translate_part(node, path, Role::Library, &|path| {
                    format!("{}{path}{extras}", if path.starts_with('.') { "" } else { "./" })
                });
            }
            None if is_mistaken_for_a_file(&line) && !node.is_opaque() => {
                let problem = NOT_PORTABLE.at(
                    &*node,
                    "the official CLI takes a requirement with a dot in its name, a `*` or a marker for a file",
                );
                self.scope.add(
                    problem.help("write the name with `-` and a plain version range, or use `-r requirements.txt`"),
                );
            }
            _ => {}
        }
    }
}
