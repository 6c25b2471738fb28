//! Whether a task runs, given how its parents ended.

use crate::model::RunIf;
use crate::plan::{Action, Edge, Task};
use crate::store::{Attempt, Outcome};

/// How a parent's ending reads along one edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Parent {
    Succeeded,
    Failed,
    Canceled,
    Excluded,
    /// An unmatched `outcome`, or a sensor that was skipped: excluded, and it holds back an `ALL_SUCCESS` child too.
    Gate,
    Disabled,
}

impl Parent {
    pub fn of(task: &Task, attempt: &Attempt, edge: &Edge) -> Parent {
        let is_sensor = |task: &Task| matches!(task.action, Action::Sensor(_));
        match attempt.outcome {
            _ if attempt.is_passed_over => Parent::Succeeded,
            Some(Outcome::Success)
                if edge.outcome.is_some() && edge.outcome != attempt.output.result =>
            {
                Parent::Gate
            }
            Some(Outcome::Success) => Parent::Succeeded,
            Some(Outcome::Excluded) if is_sensor(task) && attempt.start_time.is_some() => {
                Parent::Gate
            }
            Some(Outcome::Excluded) => Parent::Excluded,
            Some(Outcome::Disabled) => Parent::Disabled,
            Some(Outcome::Canceled | Outcome::UpstreamCanceled) => Parent::Canceled,
            _ => Parent::Failed,
        }
    }
}

/// `None` if the task runs; else how it ends without running.
pub(super) fn verdict(run_if: RunIf, parents: &[Parent]) -> Option<Outcome> {
    let count = |kinds: &[Parent]| parents.iter().filter(|parent| kinds.contains(parent)).count();
    let (all, disabled, failed) =
        (parents.len(), count(&[Parent::Disabled]), count(&[Parent::Failed, Parent::Canceled]));
    let upstream = Some(if parents.contains(&Parent::Failed) {
        Outcome::UpstreamFailed
    } else {
        Outcome::UpstreamCanceled
    });
    let (excluded, switched_off) = (Some(Outcome::Excluded), Some(Outcome::Disabled));
    match run_if {
        RunIf::AtLeastOneFailed | RunIf::AllFailed if all == 0 => excluded,
        _ if all == 0 => None,
        _ if count(&[Parent::Excluded, Parent::Gate]) == all => excluded,
        RunIf::AllDone => None,
        _ if disabled == all => switched_off,
        RunIf::AllSuccess | RunIf::AllFailed if disabled > 0 => switched_off,
        RunIf::AllSuccess if parents.contains(&Parent::Gate) => excluded,
        RunIf::AllSuccess | RunIf::NoneFailed => upstream.filter(|_| failed > 0),
        RunIf::AtLeastOneSuccess => upstream.filter(|_| failed + disabled == all),
        RunIf::AtLeastOneFailed => excluded.filter(|_| failed == 0),
        RunIf::AllFailed => excluded.filter(|_| failed < all),
    }
}

#[cfg(test)]
mod tests {
    use super::Parent::{Disabled as D, Excluded as X, Failed as F, Succeeded as S};
    use super::*;

    #[test]
    fn the_whole_table() {
        let columns = [[S, S], [S, X], [X, X], [S, F], [X, F], [F, F], [D, D], [S, D], [F, D]];
        let rows = [
            (RunIf::AllSuccess, "run run EX UF UF UF DIS DIS DIS"),
            (RunIf::AtLeastOneSuccess, "run run EX run run UF DIS run UF"),
            (RunIf::NoneFailed, "run run EX UF UF UF DIS run UF"),
            (RunIf::AllDone, "run run EX run run run run run run"),
            (RunIf::AtLeastOneFailed, "EX EX EX run run run DIS EX run"),
            (RunIf::AllFailed, "EX EX EX EX EX run DIS DIS DIS"),
        ];
        for (run_if, expected) in rows {
            let cells = columns.map(|parents| match verdict(run_if, &parents) {
                None => "run",
                Some(Outcome::Excluded) => "EX",
                Some(Outcome::UpstreamFailed) => "UF",
                Some(Outcome::Disabled) => "DIS",
                Some(_) => "other",
            });
            assert_eq!(cells.join(" "), expected, "{run_if:?}");
        }
        assert_eq!(verdict(RunIf::AllSuccess, &[S, Parent::Gate]), Some(Outcome::Excluded));
        assert_eq!(verdict(RunIf::NoneFailed, &[S, Parent::Gate]), None);
        assert_eq!(
            verdict(RunIf::AllSuccess, &[S, Parent::Canceled]),
            Some(Outcome::UpstreamCanceled)
        );
    }
}
