//! Holds the deploy lock for a command, and lets go of it however the command is ended.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag::register_conditional_shutdown;
use signal_hook::iterator::Signals;

use super::note;
use crate::deploy::Deployment;

pub fn locked<T>(
    deployment: &Deployment,
    force: bool,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    // A signal that comes while the lock is being taken waits here.
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    let is_ending = Arc::new(AtomicBool::new(false));
    register_conditional_shutdown(SIGINT, 1, is_ending.clone())?;
    let (listening, lock) = (signals.handle(), deployment.lock(force)?);
    let release = || lock.as_ref().map_or(Ok(()), |lock| lock.release());

    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            if signals.forever().next().is_some() {
                is_ending.store(true, Ordering::SeqCst);
                match release() {
                    Ok(()) => note("\nStopped. The next deploy finishes what this one has begun."),
                    Err(error) => note(format_args!("\nThe lock is still held: {error:#}")),
                }
                std::process::exit(1);
            }
        });
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        listening.close();
        outcome
    });
    let released = release();
    let value = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    released.map(|()| value)
}
