//! A compiled bundle that commands can plan from, run and deploy.

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::global::Global;
use crate::cli::exit::usage;
use crate::cli::output::diagnostics;
use crate::cli::output::style::count;
use crate::compile::{Checked, Compilation, compile};
use crate::config::files::Disk;
use crate::config::paths::MISSING_FILE;
use crate::config::{Options, Resolved};
use crate::engine::JobSource;
use crate::language::sensitive::{Masker, Secret, is_sensitive_name, secrets_of};
use crate::plan::{self, Inputs, ListedJob, Plan};
use crate::syntax::Node;

pub struct Project {
    pub compilation: Compilation,
    /// The variables that were set outside the files, as they are safe to store.
    variables: IndexMap<String, Option<String>>,
}

/// The run that a repair or a saved plan is for, whose target and variables hold again.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub target: &'a str,
    pub inputs: &'a Inputs,
}

impl Earlier<'_> {
    /// A variable that is given now wins.
    fn add_to(self, options: &mut Options) -> Result<()> {
        if let Some(asked) = &options.target
            && asked != self.target
        {
            return Err(usage(format!("this is for target `{}`, not `{asked}`", self.target)));
        }
        options.target = Some(self.target.into());
        for (name, stored) in &self.inputs.variables {
            if options.variable(name).is_some() {
                continue;
            }
            let Some(value) = stored else {
                return Err(usage(format!(
                    "the run had a value for `{name}`, which was not stored because of its name; pass `--var {name}=...` again"
                )));
            };
            options.variables.push((name.clone(), value.clone()));
        }
        Ok(())
    }
}

impl Project {
    /// Compiles one target, and refuses it if there is an error in what the job or pipeline `key` uses.
    pub fn load_for(global: &Global, earlier: Option<Earlier>, key: &str) -> Result<Project> {
        let project = Project::compile(global, earlier)?;
        let errors = project.count_errors();
        if errors > 0 && project.compilation.checked_for(key).is_some() {
            global.say(format_args!(
                "{} outside `{key}`; `bundle validate` shows them",
                count(errors, "error")
            ));
            return Ok(project);
        }
        project.refuse_errors(global)?;
        project.mention_warnings(global);
        Ok(project)
    }

    /// Refuses a bundle with any error.
    pub fn load(global: &Global, earlier: Option<Earlier>) -> Result<Project> {
        let project = Project::compile(global, earlier)?;
        project.refuse_errors(global)?;
        Ok(project)
    }

    /// Refuses a bundle with any error.
    pub fn load_with(global: &Global, options: &Options) -> Result<Project> {
        let project = Project::compile_with(global, options)?;
        project.refuse_errors(global)?;
        Ok(project)
    }

    pub fn load_despite_missing_files(global: &Global) -> Result<Project> {
        let mut project = Project::compile(global, None)?;
        project.compilation.diagnostics.retain(|found| found.rule.code != MISSING_FILE.code);
        project.refuse_errors(global)?;
        Ok(project)
    }

    fn refuse_errors(&self, global: &Global) -> Result<()> {
        let here = global.working_directory()?;
        diagnostics::print_to_stderr(&self.compilation, &here, global.shown_findings())?;
        let errors = self.count_errors();
        if errors > 0 {
            bail!("the bundle has {}", count(errors, "error"));
        }
        Ok(())
    }

    fn count_errors(&self) -> usize {
        self.compilation.diagnostics.iter().filter(|found| found.is_error()).count()
    }

    /// For commands about what is already deployed, which need only to know where that is.
    pub fn load_despite_errors(global: &Global, earlier: Option<Earlier>) -> Result<Project> {
        let options = Options { skips_rules: true, ..Project::options(global, earlier)? };
        let mut project = Project::compile_with(global, &options)?;
        project.compilation.diagnostics.clear();
        Ok(project)
    }

    fn compile(global: &Global, earlier: Option<Earlier>) -> Result<Project> {
        Project::compile_with(global, &Project::options(global, earlier)?)
    }

    fn options(global: &Global, earlier: Option<Earlier>) -> Result<Options> {
        let mut options = global.options_that_run_code()?;
        if let Some(earlier) = earlier {
            earlier.add_to(&mut options)?;
        }
        Ok(options)
    }

    fn compile_with(global: &Global, options: &Options) -> Result<Project> {
        let compilation = compile(&Disk, &global.root_file()?, options);
        let resolved = diagnostics::only_target(&compilation, &global.working_directory()?)?;
        let mut variables = IndexMap::new();
        for declared in resolved.tree.entries_at("variables") {
            let Some(value) = options.variable(&declared.key) else { continue };
            let stored = if is_sensitive_name(&declared.key) { None } else { Some(value.into()) };
            variables.insert(declared.key.to_string(), stored);
        }
        Ok(Project { compilation, variables })
    }

    pub fn plan_job(&self, job: &str, inputs: Inputs) -> Result<Plan> {
        let inputs = Inputs { variables: self.variables.clone(), ..inputs };
        let Some(checked) = self.compilation.checked_for(job) else {
            bail!("`{job}` has errors; `bundle validate` shows them");
        };
        Ok(plan::plan(&Disk, checked, job, inputs)?)
    }

    pub fn has_script(&self, name: &str) -> bool {
        self.tree().is_ok_and(|tree| tree.get("scripts").is_some_and(|scripts| scripts.has(name)))
    }

    pub fn mention_warnings(&self, global: &Global) {
        let warnings = self.compilation.diagnostics.len();
        if warnings > 0 && !global.verbose {
            global
                .say(format_args!("{}; `bundle validate` shows them", count(warnings, "warning")));
        }
    }

    pub fn checked(&self) -> Result<Checked<'_>> {
        self.compilation.checked().context("the bundle has errors")
    }

    fn resolved(&self) -> Result<&Resolved> {
        self.compilation.targets.first().context("the bundle has errors")
    }

    pub fn target(&self) -> Result<&str> {
        Ok(&self.resolved()?.target)
    }

    pub fn tree(&self) -> Result<&Node> {
        Ok(&self.resolved()?.tree)
    }

    /// For the secrets of scopes and of variables.
    pub fn masker(&self, global: &Global) -> Result<Masker> {
        Ok(global.masker()?.with(&secrets_of(self.tree()?)))
    }

    /// For a plan that is to be published. It also hides every value that was passed in.
    pub fn public_masker(&self, deployers: &Masker) -> Result<Masker> {
        let mut secrets = secrets_of(self.tree()?);
        secrets.extend(self.variables.values().flatten().cloned().map(Secret::unnamed));
        Ok(deployers.with(&secrets))
    }
}

impl JobSource for Project {
    fn plan(&self, _: &str, job: &str, inputs: Inputs) -> Result<Plan> {
        self.plan_job(job, inputs)
    }

    fn jobs_beside(&self, plan: &Plan) -> Result<Vec<ListedJob>> {
        let checked = self.compilation.checked_for(&plan.job.key);
        Ok(plan::jobs(checked.context("the bundle has errors")?))
    }

    fn secrets(&self, _: &str) -> Result<Vec<Secret>> {
        Ok(secrets_of(self.tree()?))
    }
}
