//! Rules about a job as a whole.

pub mod dependency_cycle;
pub mod hidden_failure;
pub mod keys;
pub mod notifications;
pub mod schedule;
pub mod stray_override;
pub mod triggers;
pub mod unused_compute;

use super::Check;
use crate::model::Job;

pub(super) const RULES: [fn(&Check, &Job); 9] = [
    dependency_cycle::check,
    hidden_failure::check,
    keys::check,
    notifications::check,
    schedule::check,
    stray_override::check,
    triggers::check,
    unused_compute::check,
    super::task::reference::check_parameter_defaults,
];
