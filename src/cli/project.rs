//! A compiled bundle that commands can plan from, run and deploy.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::global::{Global, Output};
use super::style::count;
use super::{diagnostics, note, usage};
use crate::compile::{Checked, Compilation, compile, compile_settings};
use crate::config::files::Disk;
use crate::config::settings::Settings;
use crate::engine::JobSource;
use crate::language::sensitive::{Masker, Secret, is_sensitive_name, secrets_of};
use crate::plan::{self, Inputs, Plan};
use crate::runtime::Secrets;

pub struct Project {
    pub compilation: Compilation,
    /// The variables that were set outside the files, as they are safe to store.
    variables: indexmap::IndexMap<String, Option<String>>,
}

/// The target and the inputs of an earlier run, which a repair keeps.
type Earlier<'a> = Option<(&'a str, &'a Inputs)>;

impl Project {
    /// Compiles one target, and refuses a bundle with errors.
    pub fn load(global: &Global, earlier: Earlier) -> Result<Project> {
        Project::load_quietly(global, earlier).inspect(|project| project.mention_warnings(global))
    }

    pub fn load_quietly(global: &Global, earlier: Earlier) -> Result<Project> {
        let project = Project::compile(global, earlier)?;
        diagnostics::print_to_stderr(
            &project.compilation,
            &global.working_directory()?,
            global.verbose,
        )?;
        match project.compilation.diagnostics.iter().filter(|it| it.is_error()).count() {
            0 => Ok(project),
            errors => bail!("the bundle has {}", count(errors, "error")),
        }
    }

    /// For commands about what is already deployed, which need only to know where that is.
    pub fn load_despite_errors(global: &Global, earlier: Earlier) -> Result<Project> {
        let mut project = Project::compile(global, earlier)?;
        project.compilation.diagnostics.clear();
        Ok(project)
    }

    fn compile(global: &Global, earlier: Earlier) -> Result<Project> {
        let mut options = global.options()?;
        if let Some((target, inputs)) = earlier {
            if let Some(asked) = global.target.as_ref().filter(|asked| *asked != target) {
                return Err(usage(format!("this is for target `{target}`, not `{asked}`")));
            }
            options.target = Some(target.into());
            for (name, value) in &inputs.variables {
                if options.variable(name).is_none() {
                    let missing = || {
                        usage(format!(
                            "the run had a value for `{name}`, which was not stored because of its name; pass `--var {name}=...` again"
                        ))
                    };
                    options.variables.push((name.clone(), value.clone().ok_or_else(missing)?));
                }
            }
        }
        let compilation = compile(&Disk, &global.root_file()?, &options);
        let declared = diagnostics::only_target(&compilation, &global.working_directory()?)?
            .tree
            .entries_at("variables");
        let given =
            declared.iter().filter_map(|it| Some((it.key.to_string(), options.variable(&it.key)?)));
        let variables = given
            .map(|(name, value)| (name.clone(), (!is_sensitive_name(&name)).then(|| value.into())))
            .collect();
        Ok(Project { compilation, variables })
    }

    pub fn plan_job(&self, job: &str, inputs: Inputs) -> Result<Plan> {
        Ok(plan::plan(
            &Disk,
            self.checked()?,
            job,
            Inputs { variables: self.variables.clone(), ..inputs },
        )?)
    }

    pub fn mention_warnings(&self, global: &Global) {
        if !self.compilation.diagnostics.is_empty() && !global.verbose {
            global.say(format_args!(
                "{}; `bundle validate` shows them",
                count(self.compilation.diagnostics.len(), "warning")
            ));
        }
    }

    pub fn checked(&self) -> Result<Checked<'_>> {
        self.compilation.checked().context("the bundle has errors")
    }

    /// What to mask in a plan. One that is to be published also hides every value that was passed in.
    pub fn masker(&self, global: &Global, is_published: bool) -> Result<Masker> {
        let mut secrets = secrets_of(&self.checked()?.resolved().tree);
        if is_published {
            secrets.extend(self.variables.values().flatten().cloned().map(Secret::unnamed));
        }
        Ok(global.masker()?.with(&secrets))
    }
}

impl JobSource for Project {
    fn plan(&self, _: &str, job: &str, inputs: Inputs) -> Result<Plan> {
        self.plan_job(job, inputs)
    }

    fn secrets(&self, _: &str) -> Result<Vec<Secret>> {
        Ok(secrets_of(&self.checked()?.resolved().tree))
    }
}

impl Global {
    /// The `bundle.toml` of the bundle or, outside one, of the working directory.
    pub fn settings(&self) -> Result<Settings> {
        let here = self.working_directory()?;
        let compilation = compile_settings(
            &Disk,
            self.root_file().as_deref().ok().and_then(|it| it.parent()).unwrap_or(&here),
        );
        diagnostics::print_to_stderr(&compilation, &here, self.verbose)?;
        anyhow::ensure!(!compilation.has_errors(), "`bundle.toml` has errors");
        Ok(compilation.settings)
    }

    /// For the secrets of scopes.
    pub fn masker(&self) -> Result<Masker> {
        Ok(Secrets::from_environment(&self.options()?.environment).masker)
    }

    pub fn state_folder(&self) -> Result<PathBuf> {
        match &self.state_dir {
            Some(folder) => Ok(path_clean::clean(self.working_directory()?.join(folder))),
            None => Ok(self.root_file()?.with_file_name(".databricks/local")),
        }
    }

    pub fn wants_json(&self) -> Result<bool> {
        match self.output {
            Output::Yaml => Err(usage("`-o yaml` is only for `validate`")),
            Output::Markdown => Err(usage("`-o markdown` is only for the plan of a deploy")),
            output => Ok(output == Output::Json),
        }
    }

    /// A line of progress.
    pub fn say(&self, line: impl std::fmt::Display) {
        if !self.quiet {
            note(line);
        }
    }
}
