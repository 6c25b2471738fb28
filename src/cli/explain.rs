//! `bundle explain`.

use std::io::Write;

use serde_json::json;

use super::diagnostics::location;
use super::global::{Global, Output};
use super::style::{self, paint};
use super::{Verdict, print_json, stdout, usage};
use crate::check::catalogue;
use crate::compile::{Compilation, compile};
use crate::config::Options;
use crate::config::files::Disk;
use crate::config::history::{self, Change};
use crate::language::schema::Type;
use crate::language::sensitive::{MASK, is_sensitive_name, secrets_of};
use crate::syntax::{Node, Rule, choices, did_you_mean};

#[derive(clap::Args)]
pub struct Args {
    /// A rule's code, or a path such as resources.jobs.etl.tasks.load.max_retries; with neither, lists the rules
    #[arg(value_name = "CODE|PATH")]
    subject: Option<String>,
}

pub fn run(global: &Global, args: &Args) -> Verdict {
    let describe = |rule: &Rule| json!({ "code": rule.code, "severity": rule.severity, "summary": rule.summary(), "page": rule.page() });
    let mut out = stdout();
    match (args.subject.as_deref(), global.output) {
        (None, Output::Json) => {
            print_json(&catalogue::RULES.iter().map(|rule| describe(rule)).collect::<Vec<_>>())?
        }
        (None, _) => {
            let row = |rule: &&Rule| {
                vec![paint(style::STRONG, rule.code), rule.severity.name().into(), rule.summary()]
            };
            write!(out, "{}", style::table(&catalogue::RULES.iter().map(row).collect::<Vec<_>>()))?;
        }
        (Some(path), _) if path.contains('.') || Type::ROOT.key(path).is_some() => {
            value(global, path, &mut out)?
        }
        (Some(code), output) => {
            let hint = || {
                did_you_mean(code, catalogue::RULES.iter().map(|rule| rule.code))
                    .unwrap_or("`bundle explain` lists them".into())
            };
            let rule = catalogue::find(code)
                .ok_or_else(|| usage(format!("there is no rule `{code}`; {}", hint())))?;
            match output {
                Output::Json => print_json(&describe(rule))?,
                _ => write!(
                    out,
                    "{} ({})\n\n{}",
                    paint(style::STRONG, rule.code),
                    rule.severity.name(),
                    rule.page()
                )?,
            }
        }
    }
    out.flush()?;
    Ok(true)
}

fn value(global: &Global, path: &str, out: &mut impl Write) -> anyhow::Result<()> {
    let here = global.working_directory()?;
    let path = path.strip_prefix("var.").map_or(path.into(), |rest| format!("variables.{rest}"));
    let (root_file, options) = (global.root_file()?, global.options()?);
    let watching = |path: &str| {
        compile(&Disk, &root_file, &Options { watch: Some(path.into()), ..options.clone() })
    };
    let mut compilation = watching(&path);
    let keyed =
        history::by_keys(&super::diagnostics::only_target(&compilation, &here)?.tree, &path);
    if keyed != path {
        compilation = watching(&keyed);
    }
    let path = keyed;
    let resolved = super::diagnostics::only_target(&compilation, &here)?;
    if path.starts_with("targets.") {
        return Err(usage(
            "a target is merged into the top level: explain the path there, and choose the target with `-t`",
        ));
    }
    let found = history::find(&resolved.tree, &path).pop();
    if found.is_none() && compilation.history.is_empty() {
        return Err(usage(format!(
            "`{path}` is not set in target `{}`{}",
            resolved.target,
            hint(&resolved.tree, &path)
        )));
    }
    let is_secret = path.split('.').skip(1).any(is_sensitive_name);
    let masker = global.masker()?.with(&secrets_of(&resolved.tree));
    let shown = |node: &Node| {
        let mut value = if is_secret { MASK.into() } else { node.to_json() };
        masker.mask_settings(&mut value);
        value
    };
    let place = |span| location(&compilation.sources, span, &here).map(|it| it.to_string());
    let steps = compilation.history.iter().map(|change| {
        (cause(&compilation, change), place(change.value.span), shown(&change.value))
    });
    if global.output == Output::Json {
        let steps: Vec<_> = steps
            .map(|(cause, place, value)| json!({ "cause": cause, "place": place, "value": value }))
            .collect();
        return print_json(
            &json!({ "path": path, "target": resolved.target, "value": found.map(shown), "steps": steps }),
        );
    }
    let value = found.map_or("not set".into(), |node| format!("{:#}", shown(node)));
    writeln!(
        out,
        "{} = {value}\n\nIn target `{}`, in order:",
        paint(style::STRONG, &path),
        resolved.target
    )?;
    let rows: Vec<_> = steps
        .map(|(cause, place, value)| {
            vec![
                format!("  {cause}"),
                place.unwrap_or_default(),
                format!("{:.100}", value.to_string()),
            ]
        })
        .collect();
    Ok(write!(out, "{}", style::table(&rows))?)
}

fn cause(compilation: &Compilation, change: &Change) -> String {
    match compilation.sources.text(change.value.used_at).trim_matches(['"', '\'']) {
        reference if change.cause == "substitution" && !reference.is_empty() => {
            format!(
                "{reference}{}",
                if change.value.span.is_none() { ", set outside the files" } else { "" }
            )
        }
        _ if change.cause == "variable"
            && change.value.get("value").unwrap_or(&change.value).span.is_none() =>
        {
            "--var or BUNDLE_VAR".into()
        }
        _ => change.cause.clone(),
    }
}

/// What there is at the last step of the path that exists.
fn hint(tree: &Node, path: &str) -> String {
    let mut splits = path.rmatch_indices('.').map(|(at, _)| (&path[..at], &path[at + 1..]));
    let help = splits.find_map(|(known, rest)| {
        let parent = history::find(tree, known).pop()?;
        let names: Vec<&str> =
            parent.keys().chain(parent.items().iter().filter_map(history::item_name)).collect();
        Some(
            choices(rest.split('.').next()?, names)
                .map(|help| format!("; under `{known}`, {help}")),
        )
    });
    help.flatten().unwrap_or_default()
}
