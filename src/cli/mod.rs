//! The command line: arguments in, text out. The work is done by the layers below.

mod changes;
mod deploy;
mod deployed;
mod diagnostics;
mod explain;
mod global;
mod graph;
mod history;
mod init;
mod inputs;
mod locking;
mod plan;
mod progress;
mod project;
mod remote;
mod results;
mod run;
mod serve;
mod site;
mod spark;
mod style;
mod summary;
mod validate;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::runtime::watchdog;
use global::Global;
use remote::Either;

/// Check, run and deploy Databricks bundles.
#[derive(Parser)]
#[command(name = "bundle", version, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Write a small working bundle, and overwrite nothing
    Init(init::Args),
    /// Check a bundle, with no credentials and no network
    Validate(validate::Args),
    /// Show a rule's page, or where a configuration value came from
    Explain(explain::Args),
    /// Draw a job's tasks, or the links between jobs
    Graph(graph::Args),
    /// Show what `run JOB` would do or, with no job, what `deploy` would change
    Plan(plan::Args),
    /// Run a job from the working tree, on the embedded engine
    Run(run::RunArgs),
    /// Run the failed tasks of a run again, and what depends on them
    #[command(mut_arg("only", |only| only.hide(true)))]
    Repair(run::RepairArgs),
    /// Run a job once for each scheduled time, or each day, in a range
    Backfill(run::BackfillArgs),
    /// List, show and cancel runs, and read their logs
    Runs(Either<history::Command>),
    /// Deploy the bundle to its workspace, or to the embedded engine
    Deploy(deploy::DeployArgs),
    /// Delete everything that the bundle has deployed
    Destroy(deploy::Consent),
    /// List what is deployed, with ids and links
    Summary(deploy::Where),
    /// Bind an existing object to a resource, or unbind it
    #[command(subcommand)]
    Deployment(deploy::Binding),
    /// List, run and repair deployed jobs, by their ids
    Jobs(Either<deployed::Command>),
    /// Run deployed jobs on their triggers, with the Jobs API and a dashboard
    Serve(serve::Args),
    /// Show, warm or end the Spark server that runs share
    #[command(subcommand)]
    Spark(spark::Command),
    /// Run the language server, for an editor, on stdin and stdout
    Lsp {
        /// Some editors pass this; it is the only way there is
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print the JSON Schema of bundle files, for an editor
    Schema,
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell to print it for
        shell: clap_complete::Shell,
    },
    #[command(name = watchdog::SUBCOMMAND, hide = true)]
    Watchdog { id: String },
}

/// Whether the command found what it hoped for: no errors, or a run that succeeded.
type Verdict = anyhow::Result<bool>;

/// Wrong usage, or nothing to work on.
#[derive(Debug)]
struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// `plan --exit-code` has found changes, which it has already shown.
#[derive(Debug)]
struct ChangesFound;

impl std::fmt::Display for ChangesFound {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("the plan has changes")
    }
}

impl std::error::Error for ChangesFound {}

fn usage(message: impl Into<String>) -> anyhow::Error {
    Usage(message.into()).into()
}

/// Buffered, and with colour only where it is wanted.
fn stdout() -> impl Write {
    let colour = anstream::AutoStream::choice(&io::stdout());
    anstream::AutoStream::new(
        Box::new(io::BufWriter::with_capacity(1 << 16, io::stdout())) as Box<dyn Write>,
        colour,
    )
}

/// A line for stderr. Losing one to a closed pipe must not stop a run.
fn note(line: impl std::fmt::Display) {
    anstream::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    let verdict = match command {
        Command::Validate(args) => validate::run(&global, &args),
        Command::Explain(args) => explain::run(&global, &args),
        Command::Plan(args) => plan::run(&global, &args),
        Command::Run(args) => run::run(&global, &args),
        Command::Repair(args) => run::repair(&global, &args),
        Command::Backfill(args) => run::backfill(&global, &args),
        Command::Runs(Either { command, remote: true }) => remote::runs(&global, &command),
        Command::Runs(Either { command, .. }) => {
            global.refuse_a_profile().and_then(|()| history::run(&global, &command))
        }
        Command::Deploy(args) => deploy::deploy(&global, &args),
        Command::Destroy(consent) => deploy::destroy(&global, &consent),
        Command::Summary(place) => summary::run(&global, &place),
        Command::Deployment(command) => deploy::binding(&global, &command),
        Command::Jobs(Either { command, remote: true }) => remote::jobs(&global, &command),
        Command::Jobs(Either { command, .. }) => {
            global.refuse_a_profile().and_then(|()| deployed::run(&global, &command))
        }
        Command::Serve(args) => serve::run(&global, &args),
        Command::Spark(command) => spark::run(&global, &command),
        Command::Init(args) => init::run(&global, &args),
        Command::Graph(args) => graph::run(&global, &args),
        Command::Lsp { .. } => global.options().and_then(crate::lsp::serve).map(|()| true),
        Command::Schema => print_json(&crate::language::schema::for_editors()).map(|()| true),
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "bundle", &mut script);
            io::stdout().write_all(&script).map(|()| true).map_err(Into::into)
        }
        Command::Watchdog { id } => {
            watchdog::watch(&id);
            Ok(true)
        }
    };
    match verdict {
        Ok(is_good) => ExitCode::from(u8::from(!is_good)),
        Err(error) if error.is::<ChangesFound>() => ExitCode::from(3),
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::FAILURE
        }
        Err(error) => {
            note(format_args!("{}: {error:#}", style::paint(style::BAD, "error")));
            ExitCode::from(if error.is::<Usage>() || error.is::<crate::plan::PlanError>() {
                2
            } else {
                1
            })
        }
    }
}
