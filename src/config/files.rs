//! The compiler's view of the file system, so that an editor can hand it unsaved buffers.

use std::io::{self, Read};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
}

pub trait Files: Sync {
    /// A file's bytes. One longer than `limit` is an error of kind `FileTooLarge`.
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>>;
    fn kind(&self, path: &Path) -> Option<Kind>;
    /// The names in a folder, in any order; none if it is not one.
    fn list(&self, folder: &Path) -> Vec<String>;

    fn is_file(&self, path: &Path) -> bool {
        self.kind(path) == Some(Kind::File)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.kind(path) == Some(Kind::Folder)
    }

    /// The text of a small file that is not part of the configuration.
    fn text(&self, path: &Path) -> Option<String> {
        Some(encoding_rs::UTF_8.decode(&self.read(path, 64 << 20).ok()?).0.into_owned())
    }
}

pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        // Looking first keeps a named pipe from blocking the open.
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other(if metadata.is_dir() {
                "it is a folder"
            } else {
                "it is not a regular file"
            }));
        }
        if metadata.len() > limit as u64 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        std::fs::File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        std::fs::metadata(path).ok().map(|it| if it.is_dir() { Kind::Folder } else { Kind::File })
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }
}

/// `path` as seen from `base`, with forward slashes; `.` if they are the same.
pub fn relative(path: &Path, base: &Path) -> String {
    let relative = path
        .strip_prefix(base)
        .map(Path::to_path_buf)
        .ok()
        .or_else(|| pathdiff::diff_paths(path, base));
    let text = relative.as_deref().unwrap_or(path).to_string_lossy().into_owned();
    if text.is_empty() { ".".into() } else { text }
}
