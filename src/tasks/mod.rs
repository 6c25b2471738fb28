//! How each type of task and each probe uses the runtime. Nothing here sees the graph.

mod condition;
mod probes;
mod python;
mod report;
mod spark;

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};

pub use condition::condition;
pub use probes::listing::{Listing, list_files, list_tables};
pub use report::{Fault, Report, Status};
pub use spark::start_spark_early;

use crate::config::files::{Disk, Files};
use crate::language::notebook;
use crate::plan::{Action, IN_REPOSITORY, Parameters, Plan, Template, Values};
use crate::runtime::Session;
use crate::runtime::python::InstallError;
use crate::runtime::spark::Holder;
use crate::store::{Attempt, Run};

/// What a task may know of its run.
pub struct Context<'a> {
    pub attempt: &'a Attempt,
    pub run: &'a Run,
    pub plan: &'a Plan,
    pub values: &'a Values,
}

impl Context<'_> {
    /// The place on this machine of a path in the plan.
    fn locate(&self, session: &Session, path: &str) -> Result<PathBuf> {
        let Some((rest, repository)) =
            path.strip_prefix(IN_REPOSITORY).zip(self.plan.repository.as_ref())
        else {
            return Ok(path_clean::clean(session.runtime.root.join(path)));
        };
        // A notebook in a repository is named without its extension.
        let found =
            notebook::run_target(&session.checkout(repository)?.join("any"), rest, |path| {
                path.exists().then(|| Disk.text(path).unwrap_or_default())
            });
        found.and_then(Result::ok).with_context(|| {
            format!("`{rest}` is not in `{}` of the job's `git_source`", repository.reference)
        })
    }
}

/// Does the work of one attempt, or one check of a sensor, and returns when every process of it has ended.
pub fn execute(session: Session, action: &Action, context: &Context) -> Report {
    let outcome = match action {
        Action::Command { command, env } => run_command(&session, command, env),
        Action::Sensor(sensor) => probes::check(&session, &sensor.probe, context),
        Action::SparkSubmit { main_class, arguments, environment } => {
            spark::submit(&session, context, main_class.as_deref(), arguments, environment)
        }
        other => python::run(&session, other, context),
    };
    session.runtime.release_spark(Holder::Attempt(context.attempt.id));
    let mut report = outcome.unwrap_or_else(|error| {
        Report::failed(
            if error.is::<InstallError>() { Fault::Library } else { Fault::Execution },
            format!("{error:#}"),
        )
    });
    // A task that catches SIGTERM and exits with 0 has not finished its work.
    if session.stopper.is_stopped() {
        report.status = Status::Failed(Fault::Execution);
    }
    if let Err(error) = session.close() {
        report.message = [report.message, format!("{error:#}")]
            .into_iter()
            .filter(|it| !it.is_empty())
            .collect::<Vec<_>>()
            .join("; ");
    }
    report
}

fn run_command(session: &Session, arguments: &[Template], env: &Parameters) -> Result<Report> {
    let [program, arguments @ ..] = arguments else { bail!("the command is empty") };
    let mut command = session.command(program.to_string())?;
    for (name, value) in env {
        command.env(
            name,
            session
                .runtime
                .secrets
                .expand(&value.to_string())
                .with_context(|| format!("cannot set `{name}`"))?,
        );
    }
    session.run(command.args(arguments.iter().map(Template::to_string)))?;
    Ok(Report::succeeded(String::new()))
}
