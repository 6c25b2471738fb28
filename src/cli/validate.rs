//! `bundle validate`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::diagnostics::{self, Format};
use super::global::{Global, Output};
use super::style::{self, count, paint};
use super::{Verdict, print_json, stdout, usage};
use crate::compile::{Compilation, compile};
use crate::config::files::Disk;
use crate::config::{Options, root};
use crate::fix;
use crate::language::sensitive::{Masker, passed_secrets};
use crate::syntax::Node;

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders; each stands for the bundle that holds it, and a file in no bundle is passed over
    paths: Vec<PathBuf>,
    /// Check every target, not only the chosen one
    #[arg(long, conflicts_with = "target")]
    all_targets: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Apply the fixes that keep the meaning, and change nothing else
    #[arg(long)]
    fix: bool,
    /// The form of the findings
    #[arg(long, value_enum, default_value = "pretty")]
    diagnostics: Format,
    /// For commit hooks: also check the bundles that the staged changes delete files from, and pass if there is none
    #[arg(long)]
    staged: bool,
}

pub fn run(global: &Global, args: &Args) -> Verdict {
    if global.output == Output::Markdown {
        global.wants_json()?;
    }
    let here = global.working_directory()?;
    let options = Options { all_targets: args.all_targets, ..global.options()? };
    let root_files = if args.paths.is_empty() && !args.staged {
        [global.root_file()?].into()
    } else {
        bundles_holding(args, &here)?
    };
    if global.output != Output::Text && root_files.len() != 1 {
        return Err(usage("`--output` prints one bundle's configuration; name exactly one"));
    }
    let (mut compilations, mut fixed) = (Vec::new(), 0);
    for root_file in &root_files {
        let (compilation, fixes) = if args.fix {
            fix::settle(&Disk, root_file, &options, replace)?
        } else {
            (compile(&Disk, root_file, &options), 0)
        };
        compilations.push(compilation);
        fixed += fixes;
    }

    let mut out: Box<dyn Write> = if global.output == Output::Text {
        Box::new(stdout())
    } else {
        Box::new(anstream::stderr())
    };
    let findings = diagnostics::findings(&compilations, &here, !global.quiet || args.strict);
    diagnostics::print(&mut out, args.diagnostics, &findings)?;
    if matches!(args.diagnostics, Format::Pretty | Format::Concise) && !global.quiet {
        writeln!(out, "{}", summary(&compilations, fixed))?;
    }
    out.flush()?;
    match global.output {
        Output::Text | Output::Markdown => {}
        Output::Json => print_json(&configuration(&compilations[0]))?,
        Output::Yaml => {
            std::io::stdout().write_all(configuration(&compilations[0]).to_yaml()?.as_bytes())?
        }
    }
    let is_clean = compilations
        .iter()
        .all(|it| if args.strict { it.diagnostics.is_empty() } else { !it.has_errors() });
    // The process is about to end, and freeing a large tree takes a tenth of the whole run.
    std::mem::forget(compilations);
    Ok(is_clean)
}

fn bundles_holding(args: &Args, here: &Path) -> Result<BTreeSet<PathBuf>> {
    let deleted = if args.staged { staged_deletions(here)? } else { Vec::new() };
    let mut root_files = BTreeSet::new();
    for typed in args.paths.iter().chain(&deleted) {
        let path = path_clean::clean(here.join(typed));
        ensure!(
            args.staged || path.symlink_metadata().is_ok(),
            usage(format!("`{}` does not exist", typed.display()))
        );
        match root::enclosing(&Disk, &path) {
            Some(root_file) => drop(root_files.insert(root_file)),
            None if args.staged || path.is_file() => {}
            None => {
                let folders = ignore::Walk::new(&path)
                    .flatten()
                    .filter(|entry| entry.file_type().is_some_and(|it| it.is_dir()));
                let below: Vec<PathBuf> =
                    folders.filter_map(|entry| root::in_folder(&Disk, entry.path())).collect();
                ensure!(
                    !below.is_empty(),
                    usage(format!("there is no bundle in or above `{}`", typed.display()))
                );
                root_files.extend(below);
            }
        }
    }
    Ok(root_files)
}

/// pre-commit passes the files that a commit adds or changes, but not those that it deletes.
fn staged_deletions(here: &Path) -> Result<Vec<PathBuf>> {
    let arguments =
        ["diff", "--cached", "--name-only", "--diff-filter=D", "--no-renames", "--relative", "-z"];
    let listed = std::process::Command::new("git")
        .args(arguments)
        .current_dir(here)
        .output()
        .context("`--staged` needs git")?;
    ensure!(listed.status.success(), usage("`--staged` works only inside a git repository"));
    Ok(String::from_utf8_lossy(&listed.stdout).split_terminator('\0').map(PathBuf::from).collect())
}

/// Writes beside the file and renames, so that a full disk cannot leave half of it.
fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let write = || {
        let real = path.canonicalize()?;
        let mut draft = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
        draft.write_all(bytes)?;
        draft.as_file().set_permissions(real.metadata()?.permissions())?;
        draft.persist(&real).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| {
        std::io::Error::new(error.kind(), format!("cannot fix `{}`: {error}", path.display()))
    })
}

fn summary(compilations: &[Compilation], fixed: usize) -> String {
    let all = || compilations.iter().flat_map(|it| &it.diagnostics);
    let (errors, fixable) =
        (all().filter(|it| it.is_error()).count(), all().filter(|it| it.fix.is_some()).count());
    let warnings = all().count() - errors;
    let subject = match compilations {
        [only] => {
            let name = only
                .targets
                .first()
                .and_then(|it| it.tree.known_at("bundle.name"))
                .unwrap_or("bundle");
            let targets: Vec<&str> = only.targets.iter().map(|it| it.target.as_str()).collect();
            style::inert(&if targets.is_empty() {
                name.into()
            } else {
                format!("{name} ({})", targets.join(", "))
            })
        }
        several => count(several.len(), "bundle"),
    };
    let verdict = match (errors, warnings) {
        (0, 0) => paint(style::GOOD, "no problems"),
        (0, _) => paint(style::CAUTION, format!("no errors, {}", count(warnings, "warning"))),
        _ => {
            paint(style::BAD, format!("{}, {}", count(errors, "error"), count(warnings, "warning")))
        }
    };
    let fixes = [
        (fixed > 0).then(|| format!("; made {}", count(fixed, "fix"))),
        (fixable > 0).then(|| format!("; `--fix` mends {fixable}")),
    ];
    format!("{subject}: {verdict}{}", fixes.into_iter().flatten().collect::<String>())
}

/// The one target's tree, or a map of them all, with the secrets masked that no file of the bundle shows.
fn configuration(compilation: &Compilation) -> Node {
    let mut all = Node::map_of([]);
    for resolved in &compilation.targets {
        let mut tree = resolved.tree.clone();
        let masker = Masker::new(passed_secrets(&tree));
        if !masker.is_empty() {
            mask_node(&mut tree, &masker);
        }
        if compilation.targets.len() == 1 {
            return tree;
        }
        all.set(&resolved.target, tree);
    }
    all
}

fn mask_node(node: &mut Node, masker: &Masker) {
    match node.scalar_text().map(|text| text.to_string()) {
        Some(text) if masker.finds(&text) => node.value = masker.masked(&text).into(),
        Some(_) => {}
        None => node.for_each_child_mut(|child| mask_node(child, masker)),
    }
}
