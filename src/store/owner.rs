//! The process that owns a run. It holds a file lock, so that its death is known for certain, and listens on a named
//! pipe, so that other processes can wake it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

/// The start of the id of a `bundle serve`, whose runs outlive it.
pub const SERVICE: &str = "service-";

pub struct Owner {
    pub id: String,
    folder: tempfile::TempDir,
    _alive: File,
}

fn owners(state: &Path) -> PathBuf {
    state.join("owners")
}

fn locked(path: &Path) -> io::Result<File> {
    let file = File::create(path)?;
    file.lock()?;
    Ok(file)
}

impl Owner {
    /// `on_wake` is called from another thread, until it returns false.
    pub fn register(
        state: &Path,
        is_service: bool,
        on_wake: impl Fn() -> bool + Send + 'static,
    ) -> io::Result<Owner> {
        fs::create_dir_all(owners(state))?;
        let folder = tempfile::Builder::new()
            .prefix(&format!("{}{}-", if is_service { SERVICE } else { "" }, std::process::id()))
            .rand_bytes(10)
            .tempdir_in(owners(state))?;
        let alive = locked(&folder.path().join("alive"))?;
        let pipe = folder.path().join("wake");
        nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU)?;
        // Opening it for writing too keeps a read from ending each time that a waker closes it.
        let mut pipe = File::options().read(true).write(true).open(pipe)?;
        std::thread::spawn(move || while pipe.read(&mut [0; 512]).is_ok() && on_wake() {});
        Ok(Owner {
            id: folder.path().file_name().unwrap_or_default().to_string_lossy().into(),
            folder,
            _alive: alive,
        })
    }

    /// A second lock, for the process that ends the owner's tasks after it. It is held until they are gone.
    pub fn tasks_lock(&self) -> io::Result<File> {
        locked(&self.folder.path().join("tasks"))
    }
}

/// Whether the owner has died. If so, this returns only once its tasks are gone too.
pub fn is_dead(state: &Path, id: &str) -> io::Result<bool> {
    let folder = owners(state).join(id);
    match File::open(folder.join("alive")).map(|file| file.try_lock_shared()) {
        Ok(Err(fs::TryLockError::WouldBlock)) => return Ok(false),
        Ok(Err(fs::TryLockError::Error(error))) => return Err(error),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    if let Ok(tasks) = File::open(folder.join("tasks")) {
        tasks.lock_shared()?;
    }
    fs::remove_dir_all(folder).ok();
    Ok(true)
}

/// Tells every other owner to look at the database again.
pub fn wake_others(state: &Path, own_id: &str) {
    for entry in fs::read_dir(owners(state))
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name() != own_id)
    {
        let pipe = File::options()
            .write(true)
            .custom_flags(OFlags::NONBLOCK.bits() as i32)
            .open(entry.path().join("wake"));
        // With no reader the owner is dead, and with a full pipe it is about to wake anyway.
        pipe.and_then(|mut pipe| pipe.write(&[0])).ok();
    }
}
