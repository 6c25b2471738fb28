//! Every task that runs in Python: the request that each type sends, and the report that comes of it.

mod calls;
mod request;

use anyhow::{Result, bail};
use serde_json::{Value as Json, json};

pub(super) use calls::other_notebook;
pub(super) use request::{Request, texts};

use super::{Context, Fault, Report};
use crate::plan::{Action, Template};
use crate::runtime::Session;
use crate::runtime::python::Libraries;
use crate::store::Output;
use calls::Calls;

const LONGEST_EXIT_VALUE: usize = 5 << 20;
/// `dbt-spark` takes the place of `dbt-databricks`, which only a workspace can serve.
const DBT: [&str; 2] = ["dbt-core==1.11.17", "dbt-spark==1.11.0"];

pub(super) fn run(session: &Session, action: &Action, context: &Context) -> Result<Report> {
    let listed =
        |arguments: &[Template]| arguments.iter().map(Template::to_string).collect::<Json>();
    let start = |kind, environment| Request::new(session, context, kind, environment);
    let request = match action {
        Action::Notebook { path, parameters, environment } => start("notebook", environment)?
            .notebook(&context.locate(session, path)?)?
            .with("widgets", texts(parameters)),
        Action::Script { path, arguments, environment } => start("script", environment)?
            .file(&context.locate(session, path)?)?
            .with("arguments", listed(arguments)),
        Action::Wheel { package, entry_point, arguments, environment } => {
            let request = start("wheel", environment)?
                .with("package", json!(package))
                .with("entry_point", json!(entry_point));
            request.with("arguments", listed(arguments))
        }
        Action::Sql { path, parameters, environment } => {
            let text = request::read(&context.locate(session, path)?)?;
            start("sql", environment)?
                .with_spark()
                .with("text", text.into())
                .with("widgets", texts(parameters))
        }
        Action::Pipeline(pipeline) => {
            let sources = pipeline
                .files
                .iter()
                .map(|path| request::cells(&context.locate(session, path)?))
                .collect::<Result<Json>>()?;
            let request =
                start("pipeline", &pipeline.environment)?.with_spark().with("sources", sources);
            let request = request
                .with("catalog", json!(pipeline.catalog))
                .with("schema", json!(pipeline.schema));
            request
                .with("selection", json!(pipeline.selection))
                .with("full_refresh", json!(pipeline.full_refresh))
        }
        Action::Dbt { folder, commands, catalog, schema, environment } => {
            let mut request =
                start("dbt", environment)?.with("folder", json!(context.locate(session, folder)?));
            request.libraries.arguments.retain(|it| !it.to_lowercase().starts_with("dbt"));
            request.libraries.extend(Libraries::named(DBT));
            request
                .with("commands", listed(commands))
                .with("catalog", json!(catalog))
                .with("schema", json!(schema))
        }
        _ => bail!("the engine runs this type of task itself"),
    };
    converse(session, request, context).map(|(report, _)| report)
}

/// Runs a request to its end, in a new process after each `restartPython`. Also returns all that the last one said.
pub(super) fn converse(
    session: &Session,
    request: Request,
    context: &Context,
) -> Result<(Report, Json)> {
    let mut calls =
        Calls { session, context, request, output: Output::default(), depth: 0, attachment: None };
    let mut said = calls.run()?;
    let text = |name: &str| said[name].as_str().map(String::from);
    let mut output = Output {
        result: text("result"),
        error_trace: text("trace"),
        is_truncated: said["is_truncated"] == true,
        ..calls.output
    };
    if let Some(result) = output.result.as_mut().filter(|result| result.len() > LONGEST_EXIT_VALUE)
    {
        result.truncate(result.floor_char_boundary(LONGEST_EXIT_VALUE));
        output.is_truncated = true;
    }
    let report = text("error")
        .map_or(Report::succeeded(String::new()), |error| Report::failed(Fault::Execution, error));
    output.rows = said.get_mut("rows").and_then(Json::as_array_mut).map(std::mem::take);
    Ok((Report { output, ..report }, said))
}
