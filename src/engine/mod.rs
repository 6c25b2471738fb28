//! Runs plans. `machine` decides; the loop here stores each decision, and only then acts on it.

mod admission;
pub mod backfill;
mod children;
mod external;
pub mod machine;
pub mod notifications;
mod recovery;
pub mod restoring;
mod runtimes;
pub mod service;
pub mod triggers;
pub mod view;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use anyhow::{Context, Result};
use foldhash::HashMap;

pub use admission::Cause;
pub use recovery::recover;

use crate::language::sensitive::{Masker, Secret};
use crate::plan::{Action, Inputs, Plan, Probe, Sensor};
use crate::runtime::spark::Holder;
use crate::runtime::{Runtime, Session, Setup, Stopper, open_files};
use crate::store::owner::{self, Owner};
use crate::store::{Attempt, Millis, Run, Store};
use crate::tasks::{self, Report};
use children::Child;
use machine::{Command, Event, Machine, StepId, Work};

/// While this process waits on another, it looks this often whether that one has died, which sends no message.
const LIVENESS_INTERVAL: Millis = 1_000;

const MOST_TURNS_IN_A_ROW: usize = 16;
const DAYS_KEPT: u32 = 60;

/// Where the engine gets the plan of a child run or a triggered one.
pub trait JobSource {
    fn plan(&self, target: &str, job: &str, inputs: Inputs) -> Result<Plan>;
    /// The secret variables of all of the target's jobs, since one may hand its own to another.
    fn secrets(&self, target: &str) -> Result<Vec<Secret>>;
}

/// Hears of each change once it is stored. Secrets are already masked.
pub trait Observer {
    fn run_changed(&mut self, run: &Run, plan: &Plan);
    fn attempt_changed(&mut self, attempt: &Attempt);
    fn warn(&mut self, run: i64, message: &str);
    /// What goes before each line of an attempt's output.
    fn label(&self, attempt: &Attempt) -> String;
}

enum Message {
    Report(StepId, Box<Report>),
    /// Another process has changed the database.
    Wake,
    /// The service has a call to take.
    Nudge,
    CancelAll,
}

/// Cancels every run of an engine, from any thread.
pub struct Canceller(Sender<Message>);

impl Canceller {
    pub fn cancel(&self) {
        self.0.send(Message::CancelAll).ok();
    }
}

pub struct Engine<'a> {
    pub store: &'a Store,
    pub jobs: &'a dyn JobSource,
    observer: &'a mut dyn Observer,
    runtimes: HashMap<runtimes::Key, Arc<Runtime>>,
    /// Dropped before the owner, so that every task is gone before the runs look ownerless.
    runtime: Arc<Runtime>,
    owner: Owner,
    machine: Machine,
    events: VecDeque<Event>,
    inbox: Receiver<Message>,
    outbox: Sender<Message>,
    /// The plan of each run that this process owns.
    plans: HashMap<i64, Arc<Plan>>,
    /// For those of them that have secrets besides the runtime's.
    maskers: HashMap<i64, Masker>,
    queued: BTreeMap<i64, admission::Enlisted>,
    working: HashMap<StepId, Stopper>,
    children: BTreeMap<StepId, Child>,
    ended: VecDeque<Run>,
    /// Whether a run has ended or been cancelled, here or elsewhere, since the database was last looked at.
    must_look: bool,
    looked_at: Millis,
    is_cancelled: bool,
    is_admitting: bool,
    /// These two are news for the service.
    was_woken: bool,
    has_notices: std::cell::Cell<bool>,
}

pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

impl<'a> Engine<'a> {
    pub fn new(
        store: &'a Store,
        setup: Setup,
        workers: usize,
        is_service: bool,
        jobs: &'a dyn JobSource,
        observer: &'a mut dyn Observer,
    ) -> Result<Engine<'a>> {
        recover(store)?;
        let (outbox, inbox) = channel();
        let waker = outbox.clone();
        let cannot = || format!("cannot write to the state folder `{}`", store.folder().display());
        let owner =
            Owner::register(store.folder(), is_service, move || waker.send(Message::Wake).is_ok())
                .with_context(cannot)?;
        Ok(Engine {
            store,
            jobs,
            observer,
            runtime: Arc::new(Runtime::start(
                setup,
                &owner.id,
                owner.tasks_lock().with_context(cannot)?,
            )?),
            owner,
            machine: Machine::new(workers.min(open_files::most_tasks())),
            events: VecDeque::new(),
            inbox,
            outbox,
            plans: HashMap::default(),
            maskers: HashMap::default(),
            queued: BTreeMap::new(),
            working: HashMap::default(),
            children: BTreeMap::new(),
            ended: VecDeque::new(),
            must_look: false,
            looked_at: now(),
            is_cancelled: false,
            is_admitting: true,
            was_woken: false,
            has_notices: false.into(),
            runtimes: HashMap::default(),
        })
    }

    pub fn canceller(&self) -> Canceller {
        Canceller(self.outbox.clone())
    }

    pub fn secrets(&self) -> &crate::runtime::Secrets {
        &self.runtime.secrets
    }

    fn masker_of(&self, run: i64) -> &Masker {
        self.maskers.get(&run).unwrap_or(&self.runtime.secrets.masker)
    }

    /// The inputs of a stored run, from which a repair is planned.
    pub fn inputs_of(&self, run: &Run) -> Result<Inputs> {
        let masker = self.runtime.secrets.masker.with(&self.jobs.secrets(&run.target)?);
        Ok(restoring::given(run, &masker)?.inputs)
    }

    /// Works until one of this process's runs ends, child runs included. `None` once there are no more.
    pub fn next_ended(&mut self) -> Result<Option<Run>> {
        loop {
            self.settle()?;
            if !self.ended.is_empty() || (self.plans.is_empty() && self.is_settled()) {
                return Ok(self.ended.pop_front());
            }
            self.receive(None)?;
        }
    }

    /// With no target, those of every target.
    pub fn forget_old_runs(&self, target: Option<&str>) -> Result<()> {
        let oldest = now()
            - i64::from(self.runtime.settings.run.keep_days.unwrap_or(DAYS_KEPT)) * 86_400_000;
        self.store.atomically(|| self.store.forget_before(target, oldest))
    }

    fn is_settled(&self) -> bool {
        self.events.is_empty() && !self.must_look
    }

    /// Does what can be done without waiting, but only so much, since jobs may start each other for ever.
    fn settle(&mut self) -> Result<()> {
        for _ in 0..MOST_TURNS_IN_A_ROW {
            if !self.events.is_empty() {
                self.turn()?;
            } else if self.must_look {
                self.look()?;
            }
        }
        Ok(())
    }

    fn receive(&mut self, until: Option<Millis>) -> Result<()> {
        let waits_on_others = !self.queued.is_empty()
            || self.children.values().any(|child| !self.plans.contains_key(&child.run));
        let next_look = waits_on_others.then_some(self.looked_at + LIVENESS_INTERVAL);
        // The wait is capped because its clock stands still while a laptop sleeps.
        let wait = self
            .machine
            .next_alarm()
            .into_iter()
            .chain(next_look)
            .chain(until)
            .chain((!self.is_settled()).then_some(0))
            .min()
            .map_or(Millis::MAX, |due| due - now())
            .clamp(0, 30_000);
        let first = self.inbox.recv_timeout(Duration::from_millis(wait as u64)).ok();
        for message in first.into_iter().chain(self.inbox.try_iter()).collect::<Vec<_>>() {
            match message {
                Message::Report(step, report) => {
                    self.working.remove(&step);
                    self.events.push_back(Event::Report(step, report));
                }
                Message::Wake => (self.must_look, self.was_woken) = (true, true),
                Message::Nudge => {}
                Message::CancelAll => {
                    self.is_cancelled = true;
                    self.plans
                        .keys()
                        .copied()
                        .collect::<Vec<_>>()
                        .into_iter()
                        .try_for_each(|run| self.cancel(run))?;
                }
            }
        }
        self.must_look |= next_look.is_some_and(|time| time <= now());
        if self.events.is_empty() {
            self.events.push_back(Event::Tick);
        }
        Ok(())
    }

    /// Catches up with what other runs and processes have done.
    fn look(&mut self) -> Result<()> {
        (self.must_look, self.looked_at) = (false, now());
        recover(self.store)?;
        self.store
            .cancel_requests(&self.owner.id)?
            .into_iter()
            .try_for_each(|run| self.cancel(run))?;
        self.admit_queued()?;
        self.look_at_children()
    }

    /// Hands every pending event to the machine, and stores all that follows in one transaction.
    fn turn(&mut self) -> Result<()> {
        let time = now();
        let mut commands: Vec<Command> =
            self.events.drain(..).flat_map(|event| self.machine.handle(event, time)).collect();
        let mut ended = Vec::new();
        if commands.iter().any(|command| !matches!(command, Command::Begin(_) | Command::Stop(_))) {
            self.store.atomically(|| {
                commands.iter_mut().try_for_each(|command| self.persist(command, time, &mut ended))
            })?;
        }
        for command in &commands {
            match command {
                Command::Record(attempt) => self.observer.attempt_changed(attempt),
                Command::Warn { run, message, .. } => self.observer.warn(*run, message),
                _ => {}
            }
        }
        // Before any work begins, since a `run_job_task` may start a run again that has just ended.
        ended.into_iter().for_each(|run| self.on_run_end(run));
        commands.into_iter().try_for_each(|command| match command {
            Command::Begin(work) => self.begin(*work),
            Command::Stop(step) => {
                self.working.get(&step).map(Stopper::stop).map_or_else(|| self.stop_child(step), Ok)
            }
            _ => Ok(()),
        })
    }

    fn persist(&self, command: &mut Command, time: Millis, ended: &mut Vec<Run>) -> Result<()> {
        let load = |id: i64| {
            self.store.run(id)?.with_context(|| format!("run {id} is gone from the database"))
        };
        match command {
            Command::Record(attempt) => {
                attempt.mask(self.masker_of(attempt.run_id()));
                self.store.put_attempt(attempt)
            }
            Command::Notify(attempt, occasion) => self.notify(
                &self.plans[&attempt.run_id()],
                attempt.run_id(),
                Some(attempt),
                *occasion,
                &attempt.message,
            ),
            Command::Warn { run, attempt, message } => {
                let mut run = load(*run)?;
                // A run that is resumed breaches its rules again.
                if run.warnings.contains(message) {
                    return Ok(());
                }
                self.notify(
                    &self.plans[&run.id],
                    run.id,
                    attempt.as_deref(),
                    notifications::Occasion::RanLong,
                    message,
                )?;
                run.warnings.push(message.clone());
                self.store.put_run(&mut run)
            }
            Command::End { run, outcome, message } => {
                let mut run = load(*run)?;
                self.masker_of(run.id).mask(message);
                run.end(*outcome, message.clone(), time);
                let plan = &self.plans[&run.id];
                self.put_changed_run(&mut run, plan).map(|()| ended.push(run))
            }
            Command::Begin(_) | Command::Stop(_) => Ok(()),
        }
    }

    fn on_run_end(&mut self, run: Run) {
        self.runtime.release_spark(Holder::Run(run.id));
        self.maskers.remove(&run.id);
        if let Some(plan) = self.plans.remove(&run.id) {
            self.observer.run_changed(&run, &plan);
        }
        owner::wake_others(self.store.folder(), &self.owner.id);
        self.must_look = true;
        self.ended.push_back(run);
    }

    fn report(&mut self, step: StepId, report: Report) {
        self.events.push_back(Event::Report(step, report.into()));
    }

    fn begin(&mut self, mut work: Work) -> Result<()> {
        let runtime = match self.runtime_for(&work.plan, work.run.id) {
            Ok(runtime) => runtime,
            Err(error) => {
                self.report(
                    work.step,
                    Report::failed(tasks::Fault::Execution, format!("{error:#}")),
                );
                return Ok(());
            }
        };
        work.action.edit_templates(|template| template.fill_folders(&runtime.root));
        match &work.action {
            Action::RunJob(_) => return self.begin_child(work),
            Action::Sensor(Sensor { probe: probe @ Probe::ExternalTask { .. }, .. }) => {
                self.report(work.step, external::check(self.store, &work.run, probe)?);
                return Ok(());
            }
            _ => {}
        }
        let (step, outbox) = (work.step, self.outbox.clone());
        let (stopper, log) = (runtime.stopper(work.attempt.id), self.store.log_path(&work.attempt));
        self.working.insert(step, stopper.clone());
        let label = self.observer.label(&work.attempt);
        let masker = self.masker_of(work.run.id).clone();
        let execute = move || {
            let Work { attempt, action, run, plan, values, .. } = work;
            let mut session = Session::new(runtime, stopper, log, label);
            session.masker = masker;
            let context =
                tasks::Context { attempt: &attempt, run: &run, plan: &plan, values: &values };
            let report = crate::contain(|| Ok(tasks::execute(session, &action, &context)))
                .unwrap_or_else(|error| Report::failed(tasks::Fault::Execution, error.to_string()));
            outbox.send(Message::Report(step, report.into())).ok();
        };
        if let Err(error) = std::thread::Builder::new().spawn(execute) {
            self.working.remove(&step);
            let message = format!("cannot start a thread: {error}; try fewer `--workers`");
            self.report(step, Report::failed(tasks::Fault::Execution, message));
        }
        Ok(())
    }
}

impl Drop for Engine<'_> {
    fn drop(&mut self) {
        self.runtime.shut_down();
    }
}
