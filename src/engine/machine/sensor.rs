//! What a sensor does after each check.

use super::Shared;
use super::run::ActiveRun;
use crate::plan::Sensor;
use crate::store::{Millis, Outcome};
use crate::tasks::{Fault, Status};

/// Keeps `poke_interval: 0` from spinning.
const SHORTEST_WAIT: Millis = 20;
/// The time that a check gets when it starts at the deadline.
const GRACE: Millis = 2_000;
/// With `timeout: 0` there is one check, and no deadline to measure it by.
const SINGLE_CHECK_GRACE: Millis = 60_000;

pub(super) fn millis(seconds: f64) -> Millis {
    (seconds * 1000.0) as Millis
}

/// When a check that began at `since` is ended by force.
pub(super) fn cut_off(sensor: &Sensor, since: Millis, deadline: Millis) -> Millis {
    deadline.max(since + if sensor.timeout == 0.0 { SINGLE_CHECK_GRACE } else { GRACE })
}

/// The wait after check number `checks`. With backoff it starts at half the interval and doubles, and `seed` spreads
/// sensors out by up to as much again, as in Airflow.
fn wait(sensor: &Sensor, checks: u32, seed: i64) -> Millis {
    if !sensor.exponential_backoff {
        return millis(sensor.poke_interval).max(SHORTEST_WAIT);
    }
    let base = (sensor.poke_interval * 2f64.powi(checks.min(40) as i32 - 2)).floor().max(1.0);
    let jitter = (seed.wrapping_add(checks.into()).wrapping_mul(0x2545_f491_4f6c_dd1d) >> 16)
        .rem_euclid(base as i64);
    millis((base + jitter as f64).min(sensor.max_wait.unwrap_or(f64::MAX))).max(SHORTEST_WAIT)
}

impl ActiveRun {
    pub fn on_check(&mut self, index: usize, status: Status, message: String, shared: &mut Shared) {
        let Some(sensor) = self.sensor(index) else { return };
        let (until, message) = match status {
            Status::NotYet { until } => (until, message),
            Status::Failed(Fault::Watched) if sensor.soft_fail => {
                return self.finish(index, Outcome::Excluded, message, shared);
            }
            Status::Failed(fault) if sensor.silent_fail && fault != Fault::Configuration => {
                (None, format!("waiting after an error: {message}"))
            }
            Status::Failed(_) if sensor.never_fail => {
                return self.finish(index, Outcome::Excluded, message, shared);
            }
            Status::Failed(fault) => return self.fail(index, fault, message, shared),
            Status::Succeeded => return self.finish(index, Outcome::Success, message, shared),
        };
        let step = &self.steps[index];
        let deadline = step.attempt.deadline.unwrap_or(Millis::MAX);
        if deadline <= shared.now {
            let outcome = if sensor.soft_fail { Outcome::Excluded } else { Outcome::Timedout };
            return self.finish(
                index,
                outcome,
                format!("timed out after {} s, {message}", sensor.timeout),
                shared,
            );
        }
        // The last check falls on the deadline, not an interval past it.
        let next = until
            .unwrap_or(shared.now.saturating_add(wait(sensor, step.checks, step.attempt.id)))
            .clamp(shared.now + 1, deadline);
        self.steps[index].attempt.message = message;
        shared.slots.rest(self.id(index));
        self.sleep(index, next, shared);
    }
}
