//! Starts the runs of deployed jobs. A firing's progress is stored in the same transaction as its run, so a restart
//! neither repeats nor forgets one.

mod firing;
pub mod rule;
pub mod watch;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::plan::local_id;
use crate::store::{Millis, REVISION, Resource, Store};
use crate::tasks::Listing;
pub use firing::restart_time;
use rule::{Kind, Rule};

const PREFIX: &str = "trigger/";

/// How far a trigger has got.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    /// The time that it last fired for, or was first seen.
    last: Millis,
    has_fired: bool,
    /// The files or table versions that have been dealt with; `None` until the first listing.
    seen: Option<Listing>,
    /// Those that have vanished since the last firing. One that comes back unchanged, as with a mount, is not new.
    gone: Listing,
    /// The last ending of a run that it has looked at, and the jobs that have ended as it wants since it last fired.
    ending: i64,
    completed: BTreeSet<i64>,
}

impl Progress {
    /// For progress that starts no run. A firing's is stored with its run.
    fn put(&self, store: &Store, key: &str) -> Result<()> {
        store.put_mark(key, &serde_json::to_string(self)?, None)
    }
}

struct Armed {
    job: Resource,
    rule: Rule,
    progress: Progress,
    /// When it next needs attention.
    due: Option<Millis>,
    pending: watch::Pending,
    /// Whether this process has seen a listing.
    has_listed: bool,
    problem: Option<String>,
}

/// A trigger for people.
#[derive(Serialize)]
pub struct Status {
    pub text: String,
    pub is_paused: bool,
    pub next: Option<Millis>,
    pub problem: Option<String>,
}

#[derive(Default)]
pub struct Triggers {
    /// By the key of its mark, which starts with the job's id.
    armed: BTreeMap<String, Armed>,
    revision: Option<String>,
    /// No trigger is due before this.
    earliest: Option<Millis>,
    /// The triggers that the end of a run may concern.
    followers: Vec<String>,
}

fn key_of(job: &str, rule: &Rule) -> String {
    format!("{PREFIX}{job}/{}", local_id(&rule.identity))
}

/// For a job that has just been stored, since no server may be there to see the pause before it ends.
pub fn forget_paused(store: &Store, job: &Resource) -> Result<()> {
    let mut paused = rule::rules(&job.settings).into_iter().filter(|it| it.is_paused);
    paused.try_for_each(|rule| store.remove_mark(&key_of(&job.id, &rule)))
}

fn keys_of(job: &str) -> std::ops::Range<String> {
    format!("{PREFIX}{job}/")..format!("{PREFIX}{job}/~")
}

impl Triggers {
    /// Takes in what has been deployed, paused or deleted. A paused trigger loses its progress, so it catches up on nothing.
    pub fn reload(&mut self, store: &Store, now: Millis) -> Result<()> {
        let revision = store.mark(REVISION)?.map(|(value, _)| value);
        if self.revision == revision {
            return Ok(());
        }
        let mut earlier = std::mem::take(&mut self.armed);
        store.atomically(|| {
            for job in store.triggered_jobs()? {
                let is_unchanged = |_: &String, it: &mut Armed| {
                    it.job.settings == job.settings && it.job.key == job.key
                };
                let unchanged: Vec<_> =
                    earlier.extract_if(keys_of(&job.id), is_unchanged).collect();
                if !unchanged.is_empty() {
                    self.armed.extend(unchanged);
                    continue;
                }
                for rule in rule::rules(&job.settings) {
                    let key = key_of(&job.id, &rule);
                    let armed =
                        match earlier.remove(&key).filter(|it| it.rule.is_paused == rule.is_paused)
                        {
                            Some(known) => Armed { job: job.clone(), rule, ..known },
                            None => Armed::new(store, &key, job.clone(), rule, now)?,
                        };
                    self.armed.insert(key, armed);
                }
            }
            store.keep_marks(
                PREFIX,
                &self
                    .armed
                    .iter()
                    .filter(|(_, it)| !it.rule.is_paused)
                    .map(|(key, _)| key)
                    .collect::<Vec<_>>(),
            )
        })?;
        let follows = |it: &Armed| {
            !it.rule.is_paused
                && matches!(it.rule.kind, Kind::Continuous { .. } | Kind::Completion { .. })
        };
        self.followers =
            self.armed.iter().filter(|(_, it)| follows(it)).map(|(key, _)| key.clone()).collect();
        (self.revision, self.earliest) = (revision, Some(now));
        Ok(())
    }

    pub fn on_run_end(&mut self, now: Millis) {
        for key in &self.followers {
            self.armed
                .get_mut(key)
                .filter(|it| it.problem.is_none())
                .into_iter()
                .for_each(|it| it.due = Some(now));
            self.earliest = Some(now);
        }
    }

    pub fn next_due(&self) -> Option<Millis> {
        self.earliest
    }

    pub fn status(&self, job: &str) -> Vec<Status> {
        let status = |(_, it): (_, &Armed)| Status {
            text: it.rule.kind.to_string(),
            is_paused: it.rule.is_paused,
            next: it
                .due
                .filter(|_| matches!(it.rule.kind, Kind::Timed(_) | Kind::Continuous { .. })),
            problem: it.problem.clone(),
        };
        self.armed.range(keys_of(job)).map(status).collect()
    }
}

impl Armed {
    fn new(store: &Store, key: &str, job: Resource, rule: Rule, now: Millis) -> Result<Armed> {
        let progress = match store.mark(key)? {
            Some((text, _)) => serde_json::from_str(&text)?,
            None => {
                let progress =
                    Progress { last: now, ending: store.last_ending()?, ..Progress::default() };
                progress.put(store, key).map(|()| progress)?
            }
        };
        let problem = matches!(rule.kind, Kind::Unsupported(_))
            .then(|| "this trigger does not work on the embedded engine, and never fires".into());
        Ok(Armed {
            job,
            due: (!rule.is_paused).then_some(now),
            rule,
            progress,
            has_listed: false,
            pending: Default::default(),
            problem,
        })
    }
}
