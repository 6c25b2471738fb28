//! A deployed task works in a snapshot. As in a workspace, what it writes or deletes there must last.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

/// The inode of each file under a folder.
type Inodes = BTreeMap<String, u64>;

fn inodes(folder: &Path) -> Inodes {
    let entries = walkdir::WalkDir::new(folder).into_iter();
    let mut inodes = Inodes::new();
    for entry in entries.filter_entry(|it| it.file_name() != "__pycache__").flatten() {
        let name = entry.path().strip_prefix(folder).ok().and_then(Path::to_str);
        if let Some(name) = name.filter(|_| !entry.file_type().is_dir()) {
            inodes.insert(name.into(), walkdir::DirEntryExt::ino(&entry));
        }
    }
    inodes
}

pub(super) fn list_of(snapshot: &Path) -> PathBuf {
    snapshot.with_extension("inodes")
}

/// Notes what is there now, so that what tasks do shows later.
pub(super) fn note(snapshot: &Path) -> Result<()> {
    write_list(snapshot, &inodes(snapshot))
}

fn write_list(snapshot: &Path, inodes: &Inodes) -> Result<()> {
    let draft = snapshot.with_extension("inodes-draft");
    fs::write(&draft, serde_json::to_vec(inodes)?)?;
    Ok(fs::rename(draft, list_of(snapshot))?)
}

/// Does to the deployed files in `top` what tasks have done to the snapshot. Returns whether they did anything.
/// A change in place needs nothing, since the two are links to one file.
pub(super) fn carry_over(snapshot: &Path, top: &Path) -> Result<bool> {
    // A snapshot that 0.1.0 made has no list.
    let list = fs::read(list_of(snapshot)).unwrap_or_default();
    let before: Inodes = serde_json::from_slice(&list).unwrap_or_default();
    let now = inodes(snapshot);
    if now == before {
        return Ok(false);
    }
    for (name, inode) in &before {
        let is_the_same = fs::symlink_metadata(top.join(name)).is_ok_and(|it| it.ino() == *inode);
        if !now.contains_key(name) && is_the_same {
            fs::remove_file(top.join(name))?;
        }
    }
    for (name, inode) in &now {
        if before.get(name) != Some(inode) && !is_state(name) {
            keep(&snapshot.join(name), &top.join(name), before.get(name))?;
        }
    }
    write_list(snapshot, &now)?;
    Ok(true)
}

/// In a snapshot with no list, these would look like a task's own after a `destroy`.
fn is_state(name: &str) -> bool {
    let files = ["deploy.lock", "resources.json", "deployment.json", "metadata.json"];
    let is_in_state = |file: &&str| name.ends_with(&format!("/state/{file}"));
    files.iter().any(is_in_state) && !name.contains("/files/")
}

/// Where a deploy or another run has also written the file, the later one stands.
fn keep(written: &Path, place: &Path, replaced: Option<&u64>) -> Result<()> {
    let Ok(new) = fs::symlink_metadata(written) else { return Ok(()) };
    let time = |facts: &Metadata| (facts.mtime(), facts.mtime_nsec());
    if let Ok(old) = fs::symlink_metadata(place) {
        if old.is_dir() || (Some(&old.ino()) != replaced && time(&old) >= time(&new)) {
            return Ok(());
        }
        fs::remove_file(place)?;
    }
    // A deployed file may stand where the folder was, and a task under way may delete its file.
    if place.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok()) {
        match fs::hard_link(written, place) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    Ok(())
}
