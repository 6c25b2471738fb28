//! One run: which steps may start, and how the run ends.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use super::repair::Past;
use super::run_if::{Parent, verdict};
use super::step::{State, Step};
use super::{Command, Shared, Start, StepId, WHOLE_RUN, after_seconds};
use crate::model::graph::TaskGraph;
use crate::plan::{Action, Edge, Plan, Task, Values};
use crate::store::{ATTEMPTS_PER_RUN, Millis, Outcome, Run};

pub(super) struct ActiveRun {
    pub record: Arc<Run>,
    pub plan: Arc<Plan>,
    pub positions: HashMap<String, usize>,
    graph: TaskGraph,
    /// The plan's tasks in order, then the items of for-each tasks as they start.
    pub steps: Vec<Step>,
    pub values: Arc<Values>,
    pub past: Past,
    pub last_attempt_id: i64,
    /// Steps that have just ended, whose children or for-each have yet to hear of it.
    pub ended: VecDeque<usize>,
    unfinished: usize,
    /// Set once the run is cancelled or out of time. Nothing more starts.
    pub ending: Option<Outcome>,
    began: Millis,
    has_warned: bool,
    alarm: Option<Millis>,
}

impl ActiveRun {
    pub fn new(Start { run, plan, history }: Start, now: Millis) -> ActiveRun {
        let graph = plan.graph();
        let last_attempt_id =
            history.last().map_or(run.id * ATTEMPTS_PER_RUN, |attempt| attempt.id);
        let past = Past::new(&plan, &graph, &run, history);
        let began = run
            .repairs
            .last()
            .map(|it| it.start_time)
            .or(run.start_time)
            .filter(|_| past.is_resumed())
            .unwrap_or(now);
        let mut values = run.inherited_values.clone();
        for task in plan.all_tasks() {
            values.entry(task.key.clone()).or_default();
        }
        let mut active = ActiveRun {
            record: Arc::new(run),
            positions: plan.positions(),
            steps: (0..plan.tasks.len())
                .map(|position| Step::new(position, graph.parents(position).count()))
                .collect(),
            unfinished: plan.tasks.len(),
            plan,
            graph,
            values: Arc::new(values),
            past,
            last_attempt_id,
            ended: VecDeque::new(),
            ending: None,
            began,
            has_warned: false,
            alarm: None,
        };
        for position in 0..active.steps.len() {
            if let Some(kept) = active.past.kept(position) {
                (active.steps[position].attempt, active.steps[position].state) =
                    (kept.clone(), State::Done);
                active.ended.push_back(position);
            }
        }
        active
    }

    pub fn id(&self, index: usize) -> StepId {
        StepId { run: self.record.id, index }
    }

    pub fn task(&self, index: usize) -> &Task {
        let (step, task) = (&self.steps[index], &self.plan.tasks[self.steps[index].position]);
        task.inner().filter(|_| step.item.is_some()).unwrap_or(task)
    }

    pub fn start(&mut self, shared: &mut Shared) {
        self.rearm(shared);
        for position in 0..self.plan.tasks.len() {
            if self.steps[position].open_parents == 0 {
                self.decide(position, shared);
            }
        }
    }

    /// Passes on the news of each step that has ended. Returns whether the run has ended too.
    pub fn advance(&mut self, shared: &mut Shared) -> bool {
        while let Some(index) = self.ended.pop_front() {
            if self.steps[index].item.is_some() {
                self.on_item_end(index, shared);
                continue;
            }
            self.unfinished -= 1;
            self.publish_values(index);
            let mut children: Vec<usize> = self.graph.children(index).collect();
            children.sort_unstable();
            for child in children {
                self.steps[child].open_parents -= 1;
                if self.steps[child].open_parents == 0 {
                    self.decide(child, shared);
                }
            }
        }
        if self.unfinished == 0 {
            shared.set_alarm(self.id(WHOLE_RUN), &mut self.alarm, None);
            let (outcome, message) = self.result();
            shared.commands.push(Command::End { run: self.record.id, outcome, message });
        }
        self.unfinished == 0
    }

    /// A for-each holds the gathered values of its items, which references name by the inner task's key.
    fn publish_values(&mut self, position: usize) {
        let (task, set) = (&self.plan.tasks[position], &self.steps[position].attempt.output.values);
        if !set.is_empty() {
            Arc::make_mut(&mut self.values)
                .insert(task.inner().unwrap_or(task).key.clone(), set.clone());
        }
    }

    fn decide(&mut self, position: usize, shared: &mut Shared) {
        if !matches!(self.steps[position].state, State::Blocked) {
            return;
        }
        let task = &self.plan.tasks[position];
        let parent = |edge: &Edge| {
            self.positions
                .get(&edge.task_key)
                .map(|&at| Parent::of(&self.plan.tasks[at], &self.steps[at].attempt, edge))
        };
        let parents: Vec<Parent> = task.depends_on.iter().filter_map(parent).collect();
        let is_passed_over = matches!(task.action, Action::Skip);
        match if task.disabled { Some(Outcome::Disabled) } else { verdict(task.run_if, &parents) } {
            Some(outcome) => self.finish(position, outcome, String::new(), shared),
            None if is_passed_over => {
                self.open_attempt(position);
                self.steps[position].attempt.is_passed_over = true;
                self.finish(position, Outcome::Excluded, "skipped with `--skip`".into(), shared);
            }
            None => self.launch(position, shared),
        }
    }

    /// Ends what waits, and stops what runs.
    pub fn wind_down(&mut self, outcome: Outcome, shared: &mut Shared) {
        if self.ending.is_some() {
            return;
        }
        self.ending = Some(outcome);
        shared.set_alarm(self.id(WHOLE_RUN), &mut self.alarm, None);
        let message = if outcome == Outcome::Timedout {
            "the job ran out of time"
        } else {
            "the run was cancelled"
        };
        for index in 0..self.steps.len() {
            self.interrupt(index, Outcome::Canceled, message.into(), shared);
        }
    }

    fn rearm(&mut self, shared: &mut Shared) {
        let limits = self.plan.job.limits;
        let seconds =
            [limits.timeout_seconds, limits.warn_after_seconds.filter(|_| !self.has_warned)];
        let next =
            seconds.into_iter().flatten().min().map(|seconds| after_seconds(self.began, seconds));
        shared.set_alarm(self.id(WHOLE_RUN), &mut self.alarm, next);
    }

    pub fn on_alarm(&mut self, index: usize, shared: &mut Shared) {
        if index != WHOLE_RUN {
            return self.on_step_alarm(index, shared);
        }
        let limits = self.plan.job.limits;
        let is_past = |seconds: &i64| after_seconds(self.began, *seconds) <= shared.now;
        let is_out_of_time = limits.timeout_seconds.filter(is_past).is_some();
        if let Some(seconds) =
            limits.warn_after_seconds.filter(|it| is_past(it) && !self.has_warned)
        {
            self.has_warned = true;
            shared.commands.push(Command::Warn {
                run: self.record.id,
                attempt: None,
                message: format!("the job has run for more than {seconds} s"),
            });
        }
        if is_out_of_time { self.wind_down(Outcome::Timedout, shared) } else { self.rearm(shared) }
    }

    /// The leaves decide, as on Databricks.
    fn result(&self) -> (Outcome, String) {
        let failed = || {
            self.steps[..self.plan.tasks.len()]
                .iter()
                .filter(|step| step.attempt.outcome.is_some_and(Outcome::is_failure))
        };
        let cause =
            failed().find(|step| step.attempt.start_time.is_some()).map(|step| &step.attempt);
        let message = cause
            .map(|it| format!("Task {} failed with message: {}", it.task, it.message))
            .unwrap_or_default();
        match self.ending {
            Some(Outcome::Timedout) => (
                Outcome::Timedout,
                format!(
                    "the job ran out of time after {} s",
                    self.plan.job.limits.timeout_seconds.unwrap_or(0)
                ),
            ),
            Some(outcome) => (outcome, "the run was cancelled".into()),
            None if failed().any(|step| self.graph.children(step.position).next().is_none()) => {
                (Outcome::Failed, message)
            }
            None if cause.is_some() => (Outcome::SuccessWithFailures, message),
            None => (Outcome::Success, message),
        }
    }
}
