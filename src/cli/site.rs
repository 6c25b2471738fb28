//! Where a deploy acts: the workspace that is named, or the embedded engine.

use anyhow::Result;

use super::global::Global;
use super::project::Project;
use super::usage;
use crate::deploy::Deployment;
use crate::store::target_folder;
use crate::workspace::rest::{Credentials, Rest, names_workspace};
use crate::workspace::{Embedded, Workspace};

pub enum Site {
    Embedded(Embedded),
    Remote(Rest),
}

impl Global {
    pub fn is_in_ci(&self) -> bool {
        std::env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "false" | "0"))
    }

    pub fn names_workspace(&self, project: &Project) -> Result<bool> {
        names_workspace(
            &project.checked()?.resolved().tree,
            self.profile.as_deref(),
            &self.options()?.environment,
        )
    }
}

impl Site {
    /// Missing credentials are an error, never a fall back to the embedded engine.
    pub fn choose(global: &Global, project: &Project, is_local: bool) -> Result<Site> {
        if is_local && global.profile.is_some() {
            return Err(usage(
                "`--profile` names a workspace, and `--local` the embedded engine; give one",
            ));
        }
        if !is_local && global.names_workspace(project)? {
            return Ok(Site::Remote(Site::remote(global, project)?));
        }
        if !is_local && global.is_in_ci() {
            return Err(usage(
                "no workspace is named, as when a secret is missing; in CI, add `--local` to act on the embedded engine",
            ));
        }
        Ok(Site::Embedded(Embedded::new(
            &global.state_folder()?,
            &project.checked()?.resolved().target,
        )))
    }

    pub fn remote(global: &Global, project: &Project) -> Result<Rest> {
        Rest::new(Credentials::find(
            &project.checked()?.resolved().tree,
            global.profile.as_deref(),
            &global.options()?.environment,
        )?)
    }

    pub fn open<'a>(&'a self, global: &Global, project: &'a Project) -> Result<Deployment<'a>> {
        match self {
            Site::Embedded(embedded) => open(embedded, global, project),
            Site::Remote(rest) => open(rest, global, project),
        }
    }
}

pub fn open<'a>(
    workspace: &'a dyn Workspace,
    global: &Global,
    project: &'a Project,
) -> Result<Deployment<'a>> {
    let (bundle, state) = (project.checked()?, global.state_folder()?);
    let journals = if workspace.is_embedded() { "journals/embedded" } else { "journals/workspace" };
    let mut deployment = Deployment::open(
        bundle,
        workspace,
        target_folder(&state, journals, &bundle.resolved().target),
        &global.masker()?,
    )?;
    deployment.left_out.push(state);
    Ok(deployment)
}
