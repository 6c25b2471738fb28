//! Applies the diagnostics' fixes, and compiles again until none is left.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use crate::compile::{Compilation, compile};
use crate::config::Options;
use crate::config::files::Files;
use crate::syntax::{Edit, FileId};

/// One value can hold several faults, and each round mends the first of each kind.
const MOST_ROUNDS: usize = 50;

/// Returns the last compilation and the number of fixes made. `write` must change what `files` reads.
pub fn settle(
    files: &dyn Files,
    root_file: &Path,
    options: &Options,
    mut write: impl FnMut(&Path, &[u8]) -> io::Result<()>,
) -> io::Result<(Compilation, usize)> {
    let (mut compilation, mut total) = (compile(files, root_file, options), 0);
    for _ in 0..MOST_ROUNDS {
        let mut by_file: BTreeMap<FileId, Vec<&Edit>> = BTreeMap::new();
        for edit in compilation.diagnostics.iter().filter_map(|diagnostic| diagnostic.fix.as_ref())
        {
            by_file.entry(edit.span.file).or_default().push(edit);
        }
        if by_file.is_empty() {
            break;
        }
        for (file, edits) in by_file
            .into_iter()
            .filter_map(|(id, edits)| Some((compilation.sources.get(id)?, edits)))
        {
            let (text, count) = apply(&file.text, edits);
            write(&file.path, &file.encode(&text))?;
            total += count;
        }
        compilation = compile(files, root_file, options);
    }
    Ok((compilation, total))
}

/// Of edits that touch each other, only the first is applied.
fn apply(text: &str, mut edits: Vec<&Edit>) -> (String, usize) {
    edits.sort_by_key(|edit| edit.span);
    let (mut fixed, mut done, mut count) = (String::new(), 0, 0);
    for edit in edits {
        if count == 0 || edit.span.range().start > done {
            fixed.extend([&text[done..edit.span.range().start], &edit.text]);
            (done, count) = (edit.span.range().end, count + 1);
        }
    }
    (fixed + &text[done..], count)
}
