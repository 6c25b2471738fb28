//! What was last deployed.

mod format;
mod journal;
mod stand_ins;
mod storage;
mod terraform;

pub use format::{ETAG, Entry, Link, PUBLISHED, State};
pub use storage::last_deployed_job;
