//! Starts, repairs and cancels runs, for the API and the dashboard alike.

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};

use super::Call;
use super::exchange::{invalid, invalid_state, refuse};
use crate::engine::{Cause, Engine};
use crate::plan::Inputs;
use crate::store::{Filter, Rerun, Resource, Run};

/// What is asked of a new run.
#[derive(Default)]
pub(super) struct Order {
    pub inputs: Inputs,
    pub cause: Cause,
    pub token: Option<String>,
    pub queue: Option<bool>,
}

impl Order {
    pub fn by_hand(reason: &str) -> Result<Order> {
        let inputs = Inputs {
            logical_time: jiff::Timestamp::from_millisecond(crate::engine::now())?,
            ..Inputs::default()
        };
        Ok(Order {
            inputs,
            cause: Cause { is_by_hand: true, reason: reason.into(), ..Cause::default() },
            ..Order::default()
        })
    }
}

impl Call<'_> {
    /// The run is stored before this returns.
    pub(super) fn start(
        &self,
        job: &Resource,
        Order { inputs, cause, token, queue }: Order,
    ) -> Result<i64> {
        let (target, key) = (job.target.clone(), job.key.clone());
        let start = move |engine: &mut Engine, mark| {
            if let Some(name) = &cause.name {
                ensure!(
                    engine.store.run_named(&target, &key, name)?.is_none(),
                    refuse(409, "ALREADY_EXISTS", format!("The run `{name}` already exists."))
                );
            }
            let mut plan = engine.jobs.plan(&target, &key, inputs)?;
            plan.job.queue = queue.unwrap_or(plan.job.queue);
            engine.submit(plan, Cause { mark, ..cause })
        };
        self.server.engine.ask(move |service| {
            ensure!(
                !service.is_draining,
                refuse(503, "TEMPORARILY_UNAVAILABLE", "The server is stopping.")
            );
            match token {
                Some(token) => service.engine.once(&token, start),
                None => start(&mut service.engine, None),
            }
        })
    }

    pub(super) fn run(&self, id: &str) -> Result<Run> {
        id.parse()
            .ok()
            .map(|id| self.store.run_holding(id))
            .transpose()?
            .flatten()
            .ok_or_else(|| invalid(format!("Run {id} does not exist.")))
    }

    /// The parameters and overrides of `given` are laid over the run's own. Returns the number of the repair.
    pub(super) fn repair(&self, run: Run, rerun: Rerun, given: Inputs) -> Result<usize> {
        ensure!(
            run.inputs.is_deployed,
            invalid_state(format!(
                "Run {0} is from a working tree; `bundle repair {0}` repairs it.",
                run.id
            ))
        );
        self.server.engine.ask(move |service| {
            let engine = &mut service.engine;
            let is_as_read = engine
                .store
                .run(run.id)?
                .is_some_and(|it| it.outcome().is_some() && it.repairs.len() == run.repairs.len());
            ensure!(is_as_read, invalid_state(format!("Run {} is still under way.", run.id)));
            let mut inputs = engine.inputs_of(&run)?;
            inputs.parameters.extend(given.parameters);
            inputs.overrides.extend(given.overrides);
            let plan = engine.jobs.plan(&run.target, &run.job, inputs)?;
            if let Some(key) =
                rerun.keys().iter().find(|key| plan.tasks.iter().all(|task| task.key != **key))
            {
                return Err(invalid(format!("Run {} has no task `{key}`.", run.id)));
            }
            engine.repair(run.id, plan, rerun, None).map(|_| run.repairs.len() + 1)
        })
    }

    pub(super) fn cancel(&self, runs: Vec<i64>) -> Result<Json> {
        self.server
            .engine
            .ask(move |service| runs.into_iter().try_for_each(|run| service.engine.cancel(run)))
            .map(|()| json!({}))
    }

    pub(super) fn cancel_runs(&self, job: Option<&Resource>, only_queued: bool) -> Result<Json> {
        let active = self.runs_of(
            job,
            Filter { is_active: Some(true), limit: i32::MAX as usize, ..Filter::default() },
        )?;
        let is_meant = |run: &&Run| {
            job.is_none_or(|job| job.number() == run.job_id)
                && (!only_queued || run.phase == crate::store::Phase::Queued)
        };
        self.cancel(active.iter().filter(is_meant).map(|run| run.id).collect())
    }

    /// With no job, those of every job and target.
    pub(super) fn runs_of(&self, job: Option<&Resource>, filter: Filter) -> Result<Vec<Run>> {
        self.store.runs(
            job.map(|it| it.target.as_str()),
            Filter { job: job.map(|it| it.key.as_str()), ..filter },
        )
    }
}
