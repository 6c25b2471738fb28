//! The flags that every command takes, and the bundle that they point at.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use super::usage;
use crate::config::files::{Disk, Files};
use crate::config::{Options, root};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Output {
    Text,
    Json,
    Yaml,
    Markdown,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Act as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// The target to use [env: DATABRICKS_BUNDLE_TARGET]
    #[arg(short, long, short_alias = 'e', global = true)]
    pub target: Option<String>,
    /// Set variables; repeat the flag or separate with commas [env: BUNDLE_VAR_<name>]
    #[arg(long = "var", global = true, value_name = "NAME=VALUE")]
    variables: Vec<String>,
    /// The profile in ~/.databrickscfg to deploy with [env: DATABRICKS_CONFIG_PROFILE]
    #[arg(short, long, global = true)]
    pub profile: Option<String>,
    /// The form of the result; `yaml` is for `validate`, and `markdown` for `plan`
    #[arg(short, long, global = true, value_enum, default_value = "text")]
    pub output: Output,
    /// Where runs, logs and local data are kept [default: .databricks/local in the bundle]
    #[arg(long, global = true, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
    /// Print only errors and results
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also print the warnings in full before a plan or a run
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl Global {
    pub fn working_directory(&self) -> Result<PathBuf> {
        let typed = self.directory.clone().unwrap_or(".".into());
        let folder = typed.canonicalize().ok().filter(|folder| folder.is_dir());
        folder.ok_or_else(|| usage(format!("`{}` is not a folder", typed.display())))
    }

    pub fn root_file(&self) -> Result<PathBuf> {
        let here = self.working_directory()?;
        let named = ["DATABRICKS_BUNDLE_ROOT", "BUNDLE_ROOT"]
            .into_iter()
            .find_map(|name| Some((name, std::env::var_os(name)?)));
        match named.filter(|(_, folder)| !folder.is_empty() && self.directory.is_none()) {
            Some((name, folder)) => {
                let folder =
                    here.join(folder).canonicalize().ok().filter(|folder| Disk.is_folder(folder));
                folder.and_then(|it| root::in_folder(&Disk, &it)).ok_or_else(|| {
                    usage(format!("{name} does not name a folder with a `databricks.yml`"))
                })
            }
            None => root::enclosing(&Disk, &here).ok_or_else(|| {
                usage(format!(
                    "there is no `databricks.yml` in `{}` or any folder above it",
                    here.display()
                ))
            }),
        }
    }

    /// For commands that read the embedded engine unless they are given `--remote`.
    pub fn refuse_a_profile(&self) -> Result<()> {
        anyhow::ensure!(
            self.profile.is_none(),
            usage(
                "`--profile` names a workspace, and this acts on the embedded engine; add `--remote`"
            )
        );
        Ok(())
    }

    /// For commands about jobs that are deployed, whose variables were filled in then.
    pub fn refuse_variables(&self) -> Result<()> {
        anyhow::ensure!(
            self.variables.is_empty(),
            usage("`--var` cannot change a deployed job; deploy with it, or use `--params`")
        );
        Ok(())
    }

    pub fn options(&self) -> Result<Options> {
        let variables = self
            .variables
            .iter()
            .map(|flag| pairs("--var", flag))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let environment = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Ok(Options {
            target: self.target.clone(),
            variables,
            environment: environment.collect(),
            ..Options::default()
        })
    }
}

/// `a=1,b=2`, read as one line of CSV, so that `"a=1,2"` keeps its comma.
pub fn pairs(flag: &str, text: &str) -> Result<Vec<(String, String)>> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .terminator(csv::Terminator::Any(0))
        .from_reader(text.as_bytes());
    let fields = reader.records().next().transpose()?.unwrap_or_default();
    let pair = |field: &str| {
        let pair = field
            .split_once('=')
            .filter(|(name, _)| !name.is_empty())
            .map(|(name, value)| (name.trim().into(), value.into()));
        // It may be a password, or the part of one after a comma.
        let field =
            if flag == "--var" { "an item with no `=`".into() } else { format!("`{field}`") };
        pair.ok_or_else(|| {
            usage(format!(
                "{flag} takes NAME=VALUE, not {field}; for a value with a comma, write {flag} '\"NAME=a,b\"'"
            ))
        })
    };
    fields.iter().map(pair).collect()
}
