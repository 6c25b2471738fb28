//! `bundle serve`.

use std::fs::File;
use std::net::TcpListener;
use std::path::Path;
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

use anyhow::Context;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::global::Global;
use super::run::{Source, workers};
use super::style::{self, inert, paint};
use super::{Verdict, history, note, results, usage};
use crate::engine::notifications::delivery::{CHANNELS, Courier};
use crate::engine::service::Service;
use crate::engine::{Engine, Observer};
use crate::plan::Plan;
use crate::server::Server;
use crate::server::access::{Access, stored_token};
use crate::store::{Attempt, Run, Store};
use crate::workspace::{Catalog, Embedded};

const HANDOVER: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The address to listen on; anything but loopback lets other machines in
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// How many tasks may run at once [default: the number of cores, and at least 4]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1000))]
    workers: Option<u16>,
}

/// A line for each change of a run.
struct Log<'a>(&'a Global);

impl Observer for Log<'_> {
    fn run_changed(&mut self, run: &Run, _: &Plan) {
        let cause = if run.outcome().is_some() { &run.message } else { &run.reason };
        let line = format!(
            "{:.0} run {} of {}: {}  {}",
            jiff::Timestamp::now(),
            run.id,
            inert(&run.job_name),
            results::state(run),
            inert(&format!("{cause:.300}"))
        );
        self.0.say(line.trim_end());
    }

    fn attempt_changed(&mut self, _: &Attempt) {}

    fn warn(&mut self, run: i64, message: &str) {
        let message = &if run > 0 { format!("run {run}: {message}") } else { message.into() };
        note(format_args!(
            "{:.0} {}: {}",
            jiff::Timestamp::now(),
            paint(style::CAUTION, "warning"),
            inert(message)
        ));
    }

    fn label(&self, _: &Attempt) -> String {
        String::new()
    }
}

/// Nothing works without each of these threads, so the failure of one ends the server.
fn spawn_vital(work: impl FnOnce() -> anyhow::Result<()> + Send + 'static) {
    std::thread::spawn(move || {
        if let Err(error) = crate::contain(work) {
            note(format_args!("{}: {error:#}", paint(style::BAD, "error")));
            std::process::exit(1);
        }
    });
}

/// A process that a killed server was just starting shares its lock and its port for a moment, so this waits a little.
fn claim(state: &Path) -> anyhow::Result<File> {
    let (file, start) = (File::create(state.join("server.lock"))?, Instant::now());
    while file.try_lock().is_err() {
        anyhow::ensure!(
            start.elapsed() < HANDOVER,
            "another `bundle serve` is using `{}`",
            state.display()
        );
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(file)
}

pub fn run(global: &Global, args: &Args) -> Verdict {
    global.refuse_variables()?;
    let state = global
        .state_folder()
        .map_err(|error| usage(format!("{error}; `--state-dir DIR` serves with no bundle")))?;
    let (store, settings, environment) =
        (Store::open(&state)?, global.settings()?, global.options()?.environment);
    let _only_one = claim(&state)?;
    let listener = TcpListener::bind((args.host.as_str(), args.port));
    let listener = listener.with_context(|| {
        format!("cannot listen on {}:{} (`--port` names another)", args.host, args.port)
    })?;

    let variable = |name: &str| {
        environment.get(name).map(|it| it.trim().to_string()).filter(|it| !it.is_empty())
    };
    let (given, address) = (variable("BUNDLE_SERVER_TOKEN"), listener.local_addr()?);
    let token = given.clone().map_or_else(|| stored_token(&state), Ok)?;
    let access = Access::new(
        token.clone(),
        variable("BUNDLE_SERVER_WEBHOOK_SECRET"),
        address,
        settings.serve.url.as_deref(),
    )?;
    let target = history::target(global).unwrap_or("default".into());

    let (catalog, mut log) = (Catalog::new(&store, &settings), Log(global));
    let setup = Source { jobs: &catalog, settings: &settings, target: &target }
        .setup(global, &store, None)?;
    let service =
        Service::new(Engine::new(&store, setup, workers(args.workers), true, &catalog, &mut log)?)?;
    let couriers = CHANNELS.map(|channel| {
        let courier = Courier {
            settings: settings.clone(),
            secrets: service.engine.secrets().clone(),
            url: access.url.clone(),
        };
        let ((wake, wakes), state) = (sync_channel(1), state.clone());
        spawn_vital(move || courier.work(&Store::open(&state)?, channel, &wakes));
        wake
    });
    let (handle, mut signals) =
        (service.handle(), signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?);
    std::thread::spawn(move || {
        for (earlier, _) in signals.forever().enumerate() {
            if earlier > 0 {
                std::process::exit(1);
            }
            note("Stopping once no task is under way; a second signal stops at once");
            handle.tell(|service| service.is_draining = true);
        }
    });

    note(format_args!("Serving {} on http://{address}", inert(&state.display().to_string())));
    note(format_args!(
        "Sign in: {}/login{}",
        access.url,
        if given.is_some() {
            ", with BUNDLE_SERVER_TOKEN".into()
        } else {
            format!("?token={token}")
        }
    ));
    let server = Server {
        workspace: Embedded::new(&state, &target),
        state,
        target,
        settings: settings.clone(),
        engine: service.handle(),
        access,
    };
    spawn_vital(move || server.listen(listener));
    service
        .run(&couriers)
        .context("the server cannot go on; its runs carry on when it starts again")
        .map(|()| true)
}
