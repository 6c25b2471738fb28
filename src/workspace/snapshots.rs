//! The deployed files as they stood at one moment, linked into a folder of their own, so that a later deploy changes
//! nothing in a run under way. Runs share a snapshot until a file changes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::Embedded;
use crate::store::{Store, target_folder};

fn pointer(state: &Path, target: &str) -> PathBuf {
    target_folder(state, "snapshots", target).join("current")
}

/// To be called after each change to the deployed files.
pub(super) fn outdate(state: &Path, target: &str) {
    let pointer = pointer(state, target);
    fs::rename(&pointer, pointer.with_file_name("previous")).ok();
}

pub(super) fn current(store: &Store, target: &str) -> Result<PathBuf> {
    let (folder, pointer) =
        (target_folder(store.folder(), "snapshots", target), pointer(store.folder(), target));
    let pointed = |pointer: &Path| {
        fs::read_link(pointer).ok().map(|name| folder.join(name)).filter(|it| it.exists())
    };
    if let Some(snapshot) = pointed(&pointer) {
        return Ok(snapshot);
    }
    fs::create_dir_all(&folder)?;
    let turn = File::open(&folder)?;
    turn.lock()?;
    if let Some(snapshot) = pointed(&pointer) {
        return Ok(snapshot);
    }
    // The previous one may belong to a run that is planned but not yet stored.
    let previous = pointed(&pointer.with_file_name("previous"));
    for entry in
        fs::read_dir(&folder)?.flatten().filter(|it| it.file_type().is_ok_and(|it| it.is_dir()))
    {
        if Some(entry.path()) != previous
            && !store.is_in_an_active_plan(&entry.file_name().to_string_lossy())?
        {
            // No run waits for this. What is left when the process ends goes the next time.
            std::thread::spawn(move || fs::remove_dir_all(entry.path()));
        }
    }
    // The pointer comes first, so that a change during the copy outdates it.
    let (name, top) =
        (uuid::Uuid::new_v4().simple().to_string(), Embedded::new(store.folder(), target).top());
    fs::remove_file(&pointer).ok();
    std::os::unix::fs::symlink(&name, &pointer)?;
    let draft = folder.join(format!("{name}.draft"));
    fs::create_dir_all(&top)?;
    link_tree(&top, &draft)?;
    fs::rename(draft, folder.join(&name))?;
    Ok(folder.join(name))
}

/// A file that a deploy removes meanwhile is passed over.
fn link_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()?.into_par_iter().try_for_each(|entry| {
        let (source, link) = (entry.path(), to.join(entry.file_name()));
        let linked = entry.file_type().and_then(|it| {
            if it.is_dir() { link_tree(&source, &link) } else { fs::hard_link(source, link) }
        });
        linked.or_else(
            |error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) },
        )
    })
}
