//! The runs of a process that has died. A service's are taken up by the next one. Any other's are marked as
//! interrupted, so that they can be repaired and hold no place.

use std::sync::Arc;

use anyhow::Result;

use super::machine::{INTERRUPTED, Start};
use super::notifications::{Occasion, notices};
use super::{Engine, now};
use crate::store::{Attempt, Outcome, Phase, Run, Store, owner};

pub fn recover(store: &Store) -> Result<()> {
    for id in store.active_owners()? {
        if owner::is_dead(store.folder(), &id)? {
            let has_ended_any = store.atomically(|| {
                let cancelled = store.cancel_requests(&id)?;
                let is_over =
                    |run: &Run| !id.starts_with(owner::SERVICE) || cancelled.contains(&run.id);
                store
                    .runs_owned_by(&id)?
                    .into_iter()
                    .filter(is_over)
                    .try_fold(false, |_, run| interrupt(store, run).map(|()| true))
            })?;
            if has_ended_any {
                owner::wake_others(store.folder(), "");
            }
        }
    }
    Ok(())
}

fn interrupt(store: &Store, mut run: Run) -> Result<()> {
    let time = now();
    for attempt in store.attempts(run.id)?.into_iter().filter(|attempt| attempt.outcome.is_none()) {
        let (outcome, end_time, message) = (Some(Outcome::Failed), Some(time), INTERRUPTED.into());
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
    run.end(Outcome::Failed, INTERRUPTED.into(), time);
    store.put_run(&mut run)?;
    if run.inputs.is_deployed {
        store.put_ending(&run)?;
        let failed = Occasion::Ended { outcome: Outcome::Failed, will_retry: false };
        notices(&store.plan(run.id)?, run.id, None, failed, INTERRUPTED)
            .iter()
            .try_for_each(|it| store.put_notice(it))?;
    }
    Ok(())
}

impl Engine<'_> {
    pub(super) fn resume(&mut self) -> Result<()> {
        let store = self.store;
        for id in store.active_owners()?.into_iter().filter(|id| id.starts_with(owner::SERVICE)) {
            if owner::is_dead(store.folder(), &id)? {
                store.atomically(|| {
                    store.runs_owned_by(&id)?.into_iter().try_for_each(|run| self.take_up(run))
                })?;
            }
        }
        self.must_look = true;
        Ok(())
    }

    fn take_up(&mut self, mut run: Run) -> Result<()> {
        let mut plan = self.store.plan(run.id)?;
        plan.edit_text(&|text| self.runtime.secrets.unseal(text));
        run.owner = Some(self.owner.id.clone());
        self.store.put_run(&mut run)?;
        let start = Start { history: self.store.attempts(run.id)?, plan: Arc::new(plan), run };
        self.plans.insert(start.run.id, start.plan.clone());
        if start.run.phase == Phase::Queued {
            self.queued.insert(start.run.id, start);
        } else {
            self.start(start);
        }
        Ok(())
    }
}
