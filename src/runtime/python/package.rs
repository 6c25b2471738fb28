//! The Python package that is embedded in the binary. It is unpacked once, so that Python can cache its bytecode.

use std::path::{Path, PathBuf};

use anyhow::Result;
use include_dir::{Dir, include_dir};

static PACKAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/runtime/python/bundle_runtime");

fn sources(folder: &'static Dir) -> Vec<&'static include_dir::File<'static>> {
    let own = folder.files().filter(|file| file.path().extension().is_some_and(|it| it == "py"));
    own.chain(folder.dirs().flat_map(sources)).collect()
}

/// The package's folder.
pub(super) fn unpack(cache: &Path) -> Result<PathBuf> {
    let files = sources(&PACKAGE);
    let home = cache.join(format!(
        "runtime-{}",
        super::environments::fingerprint(files.iter().map(|file| file.contents()))
    ));
    if !home.exists() {
        let draft = tempfile::tempdir_in(cache)?;
        for file in files {
            let path = draft.path().join("bundle_runtime").join(file.path());
            path.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::write(path, file.contents())?;
        }
        // Another process may get there first, with the same files.
        std::fs::rename(draft.path(), &home)
            .or_else(|error| if home.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(home.join("bundle_runtime"))
}
