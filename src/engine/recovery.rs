//! The runs of a process that has died. A service's are taken up by the next one. Any other's are marked as
//! interrupted, so that they can be repaired and hold no place.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;

use super::admission::Enlisted;
use super::machine::INTERRUPTED;
use super::notifications::{Occasion, notices};
use super::{Engine, now, restoring};
use crate::language::sensitive::{Masker, Secret};
use crate::plan::{Plan, PlanError};
use crate::store::{Attempt, Outcome, Run, Store, owner};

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
                    .try_fold(false, |_, run| interrupt(store, run, INTERRUPTED).map(|()| true))
            })?;
            if has_ended_any {
                owner::wake_others(store.folder(), "");
            }
        }
    }
    Ok(())
}

fn interrupt(store: &Store, mut run: Run, cause: &str) -> Result<()> {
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
    run.end(Outcome::Failed, cause.into(), time);
    store.put_run(&mut run)?;
    if run.inputs.is_deployed {
        store.put_ending(&run)?;
        let failed = Occasion::Ended { outcome: Outcome::Failed, will_retry: false };
        let plan = store.plan(run.id)?;
        notices(&plan, run.id, None, failed, cause)
            .iter()
            .try_for_each(|it| store.put_notice(it))?;
    }
    Ok(())
}

impl Engine<'_> {
    pub(super) fn resume(&mut self) -> Result<()> {
        let store = self.store;
        let mut by_target: HashMap<String, (Vec<Secret>, Masker)> = HashMap::default();
        for id in store.active_owners()?.into_iter().filter(|id| id.starts_with(owner::SERVICE)) {
            if !owner::is_dead(store.folder(), &id)? {
                continue;
            }
            store.atomically(|| {
                for run in store.runs_owned_by(&id)? {
                    if !by_target.contains_key(&run.target) {
                        let secrets = self.jobs.secrets(&run.target)?;
                        let masker = self.runtime.secrets.masker.with(&secrets);
                        by_target.insert(run.target.clone(), (secrets, masker));
                    }
                    let (secrets, masker) = &by_target[&run.target];
                    self.take_up(run, secrets, masker)?;
                }
                Ok(())
            })?;
        }
        self.must_look = true;
        Ok(())
    }

    /// A run that cannot go on exactly as it was planned fails, and says what it needs.
    fn take_up(&mut self, run: Run, secrets: &[Secret], masker: &Masker) -> Result<()> {
        match self.restored(run.clone(), secrets, masker) {
            Ok(mut enlisted) => {
                enlisted.run.owner = Some(self.owner.id.clone());
                self.store.put_run(&mut enlisted.run)?;
                self.take_on(enlisted, masker.clone());
                Ok(())
            }
            Err(error) if error.is::<PlanError>() => {
                self.observer.warn(run.id, &error.to_string());
                self.has_notices.set(true);
                interrupt(self.store, run, &error.to_string())
            }
            Err(error) => Err(error),
        }
    }

    fn restored(&self, run: Run, secrets: &[Secret], masker: &Masker) -> Result<Enlisted> {
        let plan =
            Plan { sensitive: secrets.into(), ..restoring::plan(self.store, run.id, masker)? };
        let given = restoring::given(&run, masker)?;
        let history = restoring::history(self.store.attempts(run.id)?, &run, &plan, masker)?;
        Ok(Enlisted { run, given, plan: Arc::new(plan), history })
    }
}
