//! Marks the runs of a process that has died as interrupted, so that they can be repaired and hold no place.

use anyhow::Result;

use super::now;
use crate::store::{Attempt, Outcome, Store, owner};

const MESSAGE: &str = "interrupted: the process that ran it ended";

pub fn recover(store: &Store) -> Result<()> {
    for id in store.active_owners()? {
        if owner::is_dead(store.folder(), &id)? {
            store.atomically(|| interrupt_runs_of(store, &id))?;
        }
    }
    Ok(())
}

fn interrupt_runs_of(store: &Store, owner: &str) -> Result<()> {
    let time = now();
    for mut run in store.runs_owned_by(owner)? {
        for attempt in store.attempts(run.id)?.into_iter().filter(|attempt| attempt.outcome.is_none()) {
            let (outcome, end_time, message) = (Some(Outcome::Failed), Some(time), MESSAGE.into());
            store.put_attempt(&Attempt {
                outcome,
                end_time,
                message,
                is_interrupted: true,
                next_time: None,
                ..attempt
            })?;
        }
        run.is_interrupted = true;
        run.end(Outcome::Failed, MESSAGE.into(), time);
        store.put_run(&mut run)?;
    }
    Ok(())
}
