//! Drives the state machine through random graphs on a simulated clock, with failures, timeouts, cancels, crashes and
//! repairs, and checks what must hold whatever happens.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bundlec::engine::machine::{Command, Event, Machine, Start, StepId, Work};
use bundlec::model::RunIf;
use bundlec::plan::{Action, ChildRun, Edge, Limits, Plan, Probe, Retry, Sensor, Task};
use bundlec::store::{Attempt, Millis, Outcome, Repair, Rerun, Run, latest_attempts};
use bundlec::tasks::{Fault, Report};
use fastrand::Rng;

use super::pick;

fn command() -> Action {
    Action::Command { command: Vec::new(), env: Default::default() }
}

fn sensor() -> Sensor {
    Sensor {
        probe: Probe::File { path: "a".into(), folder: ".".into(), recursive: false },
        reschedule: false,
        poke_interval: 40.0,
        timeout: 100.0,
        exponential_backoff: false,
        max_wait: None,
        soft_fail: false,
        silent_fail: false,
        never_fail: false,
    }
}

fn limits(random: &mut Rng, seconds: i64) -> Limits {
    Limits {
        timeout_seconds: (random.u8(..6) == 0).then(|| random.i64(1..seconds)),
        warn_after_seconds: (random.u8(..9) == 0).then_some(1),
    }
}

fn random_task(random: &mut Rng, key: String, may_loop: bool) -> Task {
    let action = match random.u8(..12) {
        0 => Action::Condition {
            op: "EQUAL_TO".into(),
            left: "a".into(),
            right: pick(random, &["a", "b"]).into(),
        },
        1 | 2 => {
            let [reschedule, exponential_backoff, soft_fail, silent_fail] =
                [(); 4].map(|()| random.bool());
            let (poke_interval, timeout) = (random.u8(1..3).into(), random.u8(..6).into());
            Action::Sensor(Sensor {
                reschedule,
                exponential_backoff,
                soft_fail,
                silent_fail,
                poke_interval,
                timeout,
                ..sensor()
            })
        }
        3 => Action::RunJob(ChildRun::default()),
        4 | 5 if may_loop => {
            let inputs = serde_json::json!((0..random.u8(..5)).collect::<Vec<_>>()).to_string();
            let task = random_task(random, format!("{key}_item"), false).into();
            Action::ForEach {
                inputs: inputs.as_str().into(),
                items: None,
                concurrency: random.usize(1..4),
                task,
            }
        }
        _ => command(),
    };
    let max_retries =
        if matches!(action, Action::ForEach { .. }) { 0 } else { pick(random, &[0, 0, 1, 2]) };
    let retry = Retry {
        max_retries,
        min_interval_millis: pick(random, &[0, 1500]),
        on_timeout: random.bool(),
    };
    Task {
        key,
        action,
        retry,
        limits: limits(random, 4),
        disabled: random.u8(..25) == 0,
        ..Task::default()
    }
}

fn random_plan(random: &mut Rng) -> Plan {
    use RunIf::*;
    let mut plan = Plan::default();
    plan.job.limits = limits(random, 20);
    for number in 0..random.usize(1..10) {
        let mut task = random_task(random, format!("t{number}"), true);
        task.run_if = pick(
            random,
            &[
                AllSuccess,
                AllSuccess,
                AllSuccess,
                AtLeastOneSuccess,
                NoneFailed,
                AllDone,
                AtLeastOneFailed,
                AllFailed,
            ],
        );
        for parent in &plan.tasks {
            let outcome = matches!(parent.action, Action::Condition { .. })
                .then(|| random.bool().to_string());
            task.depends_on.extend(
                (random.u8(..3) == 0).then(|| Edge { task_key: parent.key.clone(), outcome }),
            );
        }
        plan.tasks.push(task);
    }
    plan
}

/// What stands in for the database and the tasks.
struct World {
    plan: Arc<Plan>,
    workers: usize,
    now: Millis,
    run: Run,
    stored: BTreeMap<i64, Attempt>,
    under_way: BTreeMap<StepId, (Millis, Work, Report)>,
    checks: Vec<Millis>,
    outcome: Option<Outcome>,
    /// After these numbers of events a service dies, and the next one carries on.
    restarts_at: Vec<usize>,
}

type Behaviour<'a> = &'a mut dyn FnMut(&Work) -> (Millis, Report);

impl World {
    fn new(plan: Plan, workers: usize) -> World {
        let run = Run { id: 1, ..Run::default() };
        World {
            plan: plan.into(),
            workers,
            now: 0,
            run,
            stored: BTreeMap::new(),
            under_way: BTreeMap::new(),
            checks: Vec::new(),
            outcome: None,
            restarts_at: Vec::new(),
        }
    }

    fn history(&self) -> Vec<Attempt> {
        self.stored.values().cloned().collect()
    }

    fn start(&self) -> Event {
        Event::Start(
            Start { run: self.run.clone(), plan: self.plan.clone(), history: self.history() }
                .into(),
        )
    }

    /// Runs or repairs to the end. After `cancel_at` events the run is cancelled, and after `crash_at` the process dies.
    fn run(&mut self, behave: Behaviour, cancel_at: usize, crash_at: usize) {
        let mut machine = Machine::new(self.workers);
        let mut event = self.start();
        self.outcome = None;
        for events in 1.. {
            assert!(events < 10_000, "the run does not end");
            machine
                .handle(event, self.now)
                .into_iter()
                .for_each(|command| self.obey(command, behave));
            if self.outcome.is_some() {
                assert!(
                    self.under_way.is_empty() && machine.next_alarm().is_none(),
                    "work outlives its run"
                );
                break;
            }
            if events == crash_at {
                self.under_way.clear();
                for attempt in self.stored.values_mut().filter(|it| it.outcome.is_none()) {
                    (attempt.outcome, attempt.is_interrupted) = (Some(Outcome::Failed), true);
                }
                break;
            }
            if self.restarts_at.contains(&events) {
                self.under_way.clear();
                (machine, event) = (Machine::new(self.workers), self.start());
                continue;
            }
            let next_report =
                self.under_way.iter().map(|(step, (end, ..))| (*end, Some(*step))).min();
            let (time, step) = next_report
                .into_iter()
                .chain(machine.next_alarm().map(|time| (time, None)))
                .min()
                .expect("deadlock");
            if events == cancel_at {
                event = Event::Cancel(1);
                continue;
            }
            self.now = self.now.max(time);
            event = step.map_or(Event::Tick, |step| {
                Event::Report(step, self.under_way.remove(&step).unwrap().2.into())
            });
        }
        self.run.repairs.push(Repair {
            start_time: self.now,
            earlier_end_time: None,
            earlier_outcome: None,
            rerun: Rerun::Failed,
        });
    }

    fn obey(&mut self, command: Command, behave: Behaviour) {
        assert!(self.outcome.is_none(), "a command follows the end");
        match command {
            Command::Record(attempt) => {
                let earlier = self.stored.insert(attempt.id, *attempt);
                assert!(
                    earlier.is_none_or(|it| it.outcome.is_none()),
                    "an attempt has two results"
                );
            }
            Command::Begin(work) => {
                self.check_may_begin(&work);
                self.checks.push(self.now);
                let (duration, report) = behave(&work);
                assert!(
                    self.under_way
                        .insert(work.step, (self.now + duration, *work, report))
                        .is_none(),
                    "a step runs twice at once"
                );
            }
            Command::Stop(step) => {
                let (end, _, report) =
                    self.under_way.get_mut(&step).expect("only work under way is stopped");
                if *end > self.now + 10 {
                    (*end, *report) =
                        (self.now + 10, Report::failed(Fault::Execution, "stopped".into()));
                }
            }
            Command::Warn { .. } | Command::Notify(..) => {}
            Command::End { outcome, .. } => self.outcome = Some(outcome),
        }
    }

    fn check_may_begin(&self, work: &Work) {
        assert!(self.stored[&work.attempt.id].outcome.is_none(), "work begins before it is stored");
        let in_slots = self
            .under_way
            .values()
            .map(|(_, it, _)| it)
            .chain([work])
            .filter(|it| !matches!(it.action, Action::RunJob(_)));
        assert!(in_slots.count() <= self.workers, "more work than slots");
        let task = self
            .plan
            .tasks
            .iter()
            .find(|it| it.key == work.attempt.task.trim_end_matches("_item"))
            .unwrap();
        let history = self.history();
        let latest = latest_attempts(&history);
        for parent in task.depends_on.iter().map(|edge| latest[edge.task_key.as_str()]) {
            assert!(parent.outcome.is_some(), "a task begins before its parent has ended");
            assert!(
                task.run_if != RunIf::AllSuccess || !parent.outcome.unwrap().is_failure(),
                "a task begins after its parent failed"
            );
        }
        if let Action::ForEach { concurrency, .. } = task.action {
            assert!(
                history
                    .iter()
                    .filter(|it| it.task == work.attempt.task && it.outcome.is_none())
                    .count()
                    <= concurrency,
                "too many items"
            );
        }
        let same_step = || history.iter().filter(|it| it.label() == work.attempt.label());
        let tries = same_step().filter(|it| it.repair == work.attempt.repair).count() as i64;
        assert!(tries <= task.inner().unwrap_or(task).retry.max_retries + 1, "too many retries");
        // What has succeeded runs again only because something that it depends on did.
        if let Some(success) = same_step().rfind(|it| it.outcome == Some(Outcome::Success)) {
            assert!(
                task.depends_on.iter().any(|edge| latest[edge.task_key.as_str()].id > success.id),
                "finished work runs again"
            );
        }
    }

    fn check_ended(&self) {
        let history = self.history();
        let latest = latest_attempts(&history);
        assert!(history.iter().all(|it| it.outcome.is_some()), "an attempt has no result");
        assert_eq!(
            history.iter().map(|it| (it.label(), it.number)).collect::<BTreeSet<_>>().len(),
            history.len(),
            "attempt numbers repeat"
        );
        let failed: Vec<&Task> = self
            .plan
            .tasks
            .iter()
            .filter(|task| latest[task.key.as_str()].outcome.unwrap().is_failure())
            .collect();
        let is_leaf = |task: &&Task| {
            self.plan
                .tasks
                .iter()
                .flat_map(|it| &it.depends_on)
                .all(|edge| edge.task_key != task.key)
        };
        match self.outcome.unwrap() {
            Outcome::Success => assert!(failed.is_empty()),
            Outcome::SuccessWithFailures => {
                assert!(!failed.is_empty() && !failed.iter().any(is_leaf))
            }
            Outcome::Failed => assert!(failed.iter().any(is_leaf)),
            other => assert!(matches!(other, Outcome::Canceled | Outcome::Timedout)),
        }
    }
}

#[test]
fn ten_thousand_random_graphs() {
    let mut outcomes = BTreeSet::new();
    for seed in 0..10_000 {
        let (mut random, mut tasks) = (Rng::with_seed(seed), Rng::with_seed(!seed));
        let mut world = World::new(random_plan(&mut random), random.usize(1..4));
        let mut behave = |work: &Work| {
            let report = match tasks.u8(..10) {
                0 | 1 => Report::failed(Fault::Execution, "broke".into()),
                2..7 if matches!(work.action, Action::Sensor(_)) => {
                    Report::not_yet("waiting".into())
                }
                _ => Report::succeeded(String::new()),
            };
            (pick(&mut tasks, &[0, 5, 300, 2_500]), report)
        };
        let simulate = std::panic::AssertUnwindSafe(|| {
            for _ in 0..3 {
                world.restarts_at = vec![random.usize(1..30), random.usize(1..30)];
                world.run(&mut behave, random.usize(1..60), random.usize(1..40));
                if let Some(outcome) = world.outcome {
                    world.check_ended();
                    outcomes.insert(outcome.name());
                }
            }
            world.restarts_at.clear();
            // Once nothing fails any more, a repair succeeds.
            world.run(&mut |_| (0, Report::succeeded(String::new())), 0, 0);
            world.check_ended();
            assert_eq!(world.outcome, Some(Outcome::Success));
        });
        assert!(std::panic::catch_unwind(simulate).is_ok(), "seed {seed}");
    }
    assert_eq!(
        Vec::from_iter(outcomes),
        ["CANCELED", "FAILED", "SUCCESS", "SUCCESS_WITH_FAILURES", "TIMEDOUT"]
    );
}

/// The times in seconds at which one task's work began, and how it ended.
fn alone(task: Task, duration: Millis, report: Report) -> (Vec<Millis>, Outcome) {
    let mut world = World::new(Plan { tasks: vec![task], ..Plan::default() }, 1);
    world.run(&mut |_| (duration, report.clone()), 0, 0);
    (
        world.checks.iter().map(|time| time / 1000).collect(),
        world.history().pop().unwrap().outcome.unwrap(),
    )
}

#[test]
fn a_retry_is_timed_from_the_start_of_the_failed_attempt() {
    let task = Task {
        action: command(),
        retry: Retry { max_retries: 2, min_interval_millis: 60_000, on_timeout: false },
        ..Task::default()
    };
    let failure = || Report::failed(Fault::Execution, String::new());
    assert_eq!(alone(task.clone(), 10_000, failure()), (vec![0, 60, 120], Outcome::Failed));
    assert_eq!(alone(task.clone(), 90_000, failure()), (vec![0, 90, 180], Outcome::Failed));
    let timed = Task { limits: Limits { timeout_seconds: Some(5), ..Limits::default() }, ..task };
    assert_eq!(alone(timed.clone(), 10_000, failure()), (vec![0], Outcome::Timedout));
    assert_eq!(
        alone(
            Task { retry: Retry { on_timeout: true, ..timed.retry }, ..timed },
            10_000,
            failure()
        ),
        (vec![0, 60, 120], Outcome::Timedout)
    );
}

#[test]
fn sensors_end_alike_in_each_mode() {
    let (waiting, broken) =
        (Report::not_yet(String::new()), Report::failed(Fault::Execution, String::new()));
    let retry = Retry { max_retries: 9, min_interval_millis: 45_000, on_timeout: true };
    for reschedule in [false, true] {
        let plain = || Sensor { reschedule, ..sensor() };
        let with = |sensor: Sensor, retry: Retry| Task {
            action: Action::Sensor(sensor),
            retry,
            ..Task::default()
        };
        let (soft, none, every_check) =
            (Sensor { soft_fail: true, ..plain() }, Retry::default(), vec![0, 40, 80, 100]);
        assert_eq!(
            alone(with(plain(), retry), 0, waiting.clone()),
            (every_check.clone(), Outcome::Timedout)
        );
        assert_eq!(
            alone(with(soft.clone(), none), 0, waiting.clone()),
            (every_check.clone(), Outcome::Excluded)
        );
        assert_eq!(alone(with(soft, none), 0, broken.clone()), (vec![0], Outcome::Failed));
        assert_eq!(
            alone(with(Sensor { silent_fail: true, ..plain() }, none), 0, broken.clone()),
            (every_check, Outcome::Timedout)
        );
        assert_eq!(
            alone(with(Sensor { never_fail: true, ..plain() }, none), 0, broken.clone()),
            (vec![0], Outcome::Excluded)
        );
        assert_eq!(
            alone(with(Sensor { timeout: 0.0, ..plain() }, none), 0, waiting.clone()),
            (vec![0], Outcome::Timedout)
        );
        // One deadline holds across retries, and ends a hung check.
        assert_eq!(
            alone(with(plain(), retry), 0, broken.clone()),
            (vec![0, 45, 90], Outcome::Failed)
        );
        assert_eq!(
            alone(with(plain(), retry), Millis::MAX / 2, waiting.clone()),
            (vec![0], Outcome::Timedout)
        );

        let backing_off =
            Sensor { exponential_backoff: true, max_wait: Some(100.0), timeout: 1000.0, ..plain() };
        let waits: Vec<Millis> = alone(with(backing_off, none), 0, waiting.clone())
            .0
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .collect();
        assert!(
            (20..40).contains(&waits[0]) && (40..80).contains(&waits[1]) && waits[3] == 100,
            "{waits:?}"
        );
    }
}

#[test]
fn a_poker_gives_up_the_only_slot() {
    let tasks = [("wait", Action::Sensor(sensor())), ("work", command())]
        .map(|(key, action)| Task { key: key.into(), action, ..Task::default() });
    let (mut world, mut has_worked) =
        (World::new(Plan { tasks: tasks.into(), ..Plan::default() }, 1), false);
    let mut behave = |work: &Work| {
        has_worked |= work.attempt.task == "work";
        (
            0,
            if has_worked {
                Report::succeeded(String::new())
            } else {
                Report::not_yet(String::new())
            },
        )
    };
    world.run(&mut behave, 0, 0);
    assert_eq!((world.checks, world.outcome), (vec![0, 0, 40_000], Some(Outcome::Success)));
}
