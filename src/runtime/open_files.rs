//! How the limit on open files is shared out, so that neither connections nor tasks can use it up.

use std::sync::LazyLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// What a higher limit is raised to. macOS takes no more than the second.
const WANTED: [u64; 2] = [65_536, 10_240];
/// The database, for each of the server's threads, and all else that is not a task's or a connection's.
const RESERVED: u64 = 256;
/// Its pipes, its log and its sockets.
const FOR_A_TASK: u64 = 12;

static LIMIT: LazyLock<u64> = LazyLock::new(|| {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.unwrap_or(u64::MAX);
    for wanted in WANTED.map(|it| it.min(maximum.unwrap_or(u64::MAX))) {
        if wanted > current
            && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok()
        {
            return wanted;
        }
    }
    current.min(WANTED[0])
});

/// Each may also have a file open.
pub fn most_connections() -> usize {
    (*LIMIT / 8) as usize
}

pub fn most_tasks() -> usize {
    ((*LIMIT * 3 / 4).saturating_sub(RESERVED) / FOR_A_TASK).max(1) as usize
}
