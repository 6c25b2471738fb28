//! A three-way diff of the configuration, the last applied state and the live state, and how it is applied. It is
//! written once over `Workspace`. `operations::deploy` puts these parts in their order.

mod apply;
mod artifacts;
mod binding;
mod deployment;
mod desired;
pub mod diff;
mod dynamic_version;
mod error;
mod files;
mod history;
mod identity;
mod libraries;
mod lock;
mod node;
mod orphans;
mod plan;
mod planning;
mod portable;
mod references;
mod refusals;
mod saved_plan;
mod secrets;
mod state;
mod tarball;
mod waves;

pub use apply::Progress;
pub use artifacts::BuildOutput;
pub use deployment::Deployment;
pub use error::DeployError;
pub use files::FileChanges;
pub use history::PastDeploy;
pub use lock::Lock;
pub use node::{NodeId, Selection};
pub use plan::{DeployAction, DeployPlan, DeployStep};
pub use planning::Strays;
pub use saved_plan::SavedPlan;
pub use secrets::Audience;
pub use state::{Entry, State, last_deployed_job};

pub use portable::with_generated_tasks;
