//! What a run is doing, on stderr: a line for each change, and in a terminal a live line for each task under way.

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use indicatif::{MultiProgress, ProgressBar, ProgressState, ProgressStyle};

use super::style::{self, inert, paint};
use super::{note, results};
use crate::engine::{Observer, now};
use crate::plan::Plan;
use crate::runtime::Echo;
use crate::store::{Attempt, Millis, Phase, Run};

const MOST_LIVE_LINES: usize = 12;
const LONGEST_LIVE_LINE: usize = 140;
/// In a pipe, a sensor that waits for the same thing says so this often.
const REPEAT_AFTER: Millis = 60_000;

pub struct Progress {
    is_quiet: bool,
    live: Option<MultiProgress>,
    bars: HashMap<i64, ProgressBar>,
    unshown: indexmap::IndexMap<i64, String>,
    more: ProgressBar,
    /// What goes before the tasks of each active run, which is nothing while there has been only one.
    prefixes: HashMap<i64, String>,
    has_shown_a_run: bool,
    last_waits: HashMap<i64, (String, Millis)>,
}

fn print(live: Option<&MultiProgress>, text: &str) {
    match live {
        Some(live) => live.suspend(|| note(text)),
        None => note(text),
    }
}

impl Progress {
    /// With `has_several_runs`, even the first run's tasks carry its name.
    pub fn new(is_quiet: bool, has_several_runs: bool) -> Progress {
        let live = (!is_quiet && std::io::stderr().is_terminal())
            .then(MultiProgress::new)
            .filter(|it| !it.is_hidden());
        let more = live
            .as_ref()
            .map_or_else(ProgressBar::hidden, |live| live.add(ProgressBar::no_length()));
        ProgressStyle::with_template("{wide_msg}")
            .into_iter()
            .for_each(|style| more.set_style(style));
        Progress {
            more,
            unshown: Default::default(),
            is_quiet,
            live,
            bars: HashMap::default(),
            prefixes: HashMap::default(),
            has_shown_a_run: has_several_runs,
            last_waits: HashMap::default(),
        }
    }

    pub fn echo(&self) -> Option<Echo> {
        let live = self.live.clone();
        let echo = move |label: &str, text: &str| {
            let margin = paint(style::FAINT, format_args!("{label} |"));
            // Of a line that redraws itself, as a progress bar does, only the last form is shown.
            let line = |line: &str| {
                format!(
                    "{margin} {}",
                    inert(
                        &anstream::adapter::strip_str(line.rsplit('\r').next().unwrap_or(line))
                            .to_string()
                            .replace('\t', "    ")
                    )
                )
            };
            print(live.as_ref(), &text.lines().map(line).collect::<Vec<_>>().join("\n"));
        };
        (!self.is_quiet).then(|| Arc::new(echo) as Echo)
    }

    /// Prints a line from another thread without tearing the live ones.
    pub fn announcer(&self) -> impl Fn(&str) + Send + use<> {
        let live = self.live.clone();
        move |text| print(live.as_ref(), text)
    }

    fn say(&self, text: &str) {
        if !self.is_quiet {
            print(self.live.as_ref(), text);
        }
    }

    /// Returns whether the display is live. Tasks beyond those that fit are counted on one last line.
    fn show_live(&mut self, attempt: &Attempt, text: String) -> bool {
        let Some(live) = &self.live else { return false };
        if self.bars.len() >= MOST_LIVE_LINES && !self.bars.contains_key(&attempt.id) {
            self.unshown.insert(attempt.id, attempt.label());
        } else {
            self.unshown.swap_remove(&attempt.id);
            let bar = self
                .bars
                .entry(attempt.id)
                .or_insert_with(|| live.insert_before(&self.more, ProgressBar::new_spinner()));
            let waiting = Attempt {
                start_time: attempt.start_time,
                next_time: attempt.next_time,
                ..Attempt::default()
            };
            let countdown = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
                out.write_str(&results::next_try(&waiting)).unwrap_or_default()
            };
            if let Ok(style) = ProgressStyle::with_template("{spinner} {elapsed:>4} {msg}{next}") {
                bar.set_style(style.with_key("next", countdown));
            }
            bar.set_message(format!("{text:.LONGEST_LIVE_LINE$}"));
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        self.count_unshown();
        true
    }

    fn count_unshown(&self) {
        let names = crate::syntax::quoted_list(self.unshown.values().map(String::as_str));
        self.more.set_message(if names.is_empty() {
            names
        } else {
            format!("  {} more under way: {names}", self.unshown.len())
        });
    }
}

impl Observer for Progress {
    fn run_changed(&mut self, run: &Run, plan: &Plan) {
        let is_first = !std::mem::replace(&mut self.has_shown_a_run, true);
        self.prefixes.entry(run.id).or_insert_with(|| {
            if is_first { String::new() } else { format!("{}#{}/", inert(&run.job), run.id) }
        });
        let name = format!("Run {} of job {}", run.id, paint(style::STRONG, inert(&run.job)));
        let setting = format!(
            "in target {}, on the embedded engine, for {:.0}",
            inert(&run.target),
            run.inputs.logical_time
        );
        match run.phase {
            Phase::Queued => self.say(&format!(
                "{name} {setting}, is queued: the job allows {} at a time",
                plan.job.max_concurrent_runs
            )),
            Phase::Running if run.repairs.is_empty() => self.say(&format!("{name} {setting}")),
            Phase::Running => self.say(&format!("{name} {setting}, repair {}", run.repairs.len())),
            Phase::Ended(outcome) => {
                if self.prefixes.remove(&run.id).is_some_and(|prefix| !prefix.is_empty()) {
                    self.say(&format!("{name}: {}", results::painted(outcome)));
                }
            }
        }
    }

    fn attempt_changed(&mut self, attempt: &Attempt) {
        if self.is_quiet {
            return;
        }
        let label = self.label(attempt);
        if attempt.outcome.is_some() {
            self.bars.remove(&attempt.id).iter().for_each(ProgressBar::finish_and_clear);
            self.unshown.swap_remove(&attempt.id).into_iter().for_each(|_| self.count_unshown());
            self.last_waits.remove(&attempt.id);
            let parts = [
                format!("{label}:"),
                results::attempt_state(attempt),
                results::duration(attempt.start_time, attempt.end_time),
                results::remark(attempt),
            ];
            return self.say(
                &parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "),
            );
        }
        let time = now();
        let retry = if attempt.executions > 1 {
            format!(" (attempt {})", attempt.executions)
        } else {
            String::new()
        };
        let text = format!(
            "{label}{retry}: {}",
            if attempt.next_time.is_some() { results::remark(attempt) } else { "started".into() }
        );
        let is_repeat = self
            .last_waits
            .get(&attempt.id)
            .is_some_and(|(message, at)| *message == attempt.message && time - at < REPEAT_AFTER);
        if !self.show_live(attempt, text.clone()) && !is_repeat {
            self.say(&(text + &results::next_try(attempt)));
            self.last_waits
                .extend(attempt.next_time.map(|_| (attempt.id, (attempt.message.clone(), time))));
        }
    }

    fn label(&self, attempt: &Attempt) -> String {
        format!(
            "{}{}",
            self.prefixes.get(&attempt.run_id()).map_or("", String::as_str),
            attempt.label()
        )
    }

    fn warn(&mut self, _: i64, message: &str) {
        self.say(&format!("{}: {}", paint(style::CAUTION, "note"), inert(message)));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bars.values().chain([&self.more]).for_each(ProgressBar::finish_and_clear);
    }
}
