//! A compiled bundle that commands can plan from and run.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::global::{Global, Output};
use super::style::count;
use super::{diagnostics, note, usage};
use crate::compile::{Checked, Compilation, compile};
use crate::config::files::Disk;
use crate::engine::JobSource;
use crate::language::sensitive::is_sensitive_name;
use crate::plan::{self, Inputs, Plan};

pub struct Project {
    pub compilation: Compilation,
    /// The variables that were set outside the files, as they are safe to store.
    pub variables: indexmap::IndexMap<String, Option<String>>,
}

impl Project {
    /// Compiles one target, and refuses a bundle with errors. A repair passes the inputs and target of its run.
    pub fn load(global: &Global, earlier: Option<(&str, &Inputs)>) -> Result<Project> {
        let (here, mut options) = (global.working_directory()?, global.options()?);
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
        diagnostics::only_target(&compilation, &here)?;
        diagnostics::print_to_stderr(&compilation, &here, global.verbose)?;
        let errors = compilation.diagnostics.iter().filter(|it| it.is_error()).count();
        if errors > 0 {
            bail!("the bundle has {}", count(errors, "error"));
        }
        if !compilation.diagnostics.is_empty() && !global.quiet && !global.verbose {
            note(format_args!("{}; `bundle validate` shows them", count(compilation.diagnostics.len(), "warning")));
        }
        let declared = compilation.targets.iter().flat_map(|it| it.tree.entries_at("variables"));
        let given = declared.filter_map(|it| Some((it.key.to_string(), options.variable(&it.key)?)));
        let variables =
            given.map(|(name, value)| (name.clone(), (!is_sensitive_name(&name)).then(|| value.into()))).collect();
        Ok(Project { compilation, variables })
    }

    pub fn checked(&self) -> Result<Checked<'_>> {
        self.compilation.checked().context("the bundle has errors")
    }
}

impl JobSource for Project {
    fn plan(&self, job: &str, inputs: Inputs) -> Result<Plan> {
        let inputs = Inputs { variables: self.variables.clone(), ..inputs };
        plan::plan(&Disk, self.checked()?, job, inputs).map_err(|error| usage(error.0))
    }
}

impl Global {
    pub fn state_folder(&self) -> Result<PathBuf> {
        match &self.state_dir {
            Some(folder) => Ok(path_clean::clean(self.working_directory()?.join(folder))),
            None => Ok(self.root_file()?.with_file_name(".databricks/local")),
        }
    }

    pub fn wants_json(&self) -> Result<bool> {
        if self.output == Output::Yaml {
            Err(usage("`-o yaml` is only for `validate`"))
        } else {
            Ok(self.output == Output::Json)
        }
    }
}
