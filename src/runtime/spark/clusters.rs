//! What stands for a Databricks cluster: state in a server that lasts while we hold a line to it.

use std::sync::Mutex;

use super::SparkTask;
use super::servers::{Address, Line, Server};
use crate::lock;
use crate::runtime::Runtime;

/// What a cluster lasts as long as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Run(i64),
    Attempt(i64),
}

pub(super) struct Lease {
    pub holder: Holder,
    pub cluster: String,
    /// The key of the server's spec.
    pub key: String,
    pub server: Server,
    pub address: Address,
    pub _line: Line,
}

#[derive(Default)]
pub(in crate::runtime) struct Leases(Mutex<Vec<Lease>>);

impl Leases {
    /// The server that has this cluster's state. It may take no other cluster's tasks by now.
    pub(super) fn find(&self, cluster: &str, key: &str) -> Option<(Server, Address)> {
        let mut leases = lock(&self.0);
        leases.retain(|lease| lease.cluster != cluster || lease.server.is_alive());
        let lease = leases.iter().find(|lease| lease.cluster == cluster && lease.key == key)?;
        Some((lease.server.clone(), lease.address.clone()))
    }

    pub(super) fn add(&self, lease: Lease) {
        lock(&self.0).push(lease);
    }
}

impl Runtime {
    /// Lets go of the cached frames, global views and servers that were kept for it.
    pub fn release_spark(&self, holder: Holder) {
        lock(&self.spark_leases.0).retain(|lease| lease.holder != holder);
    }
}

impl SparkTask {
    pub(super) fn holder(&self) -> Holder {
        match self.environment.cluster {
            Some(_) => Holder::Run(self.run),
            None => Holder::Attempt(self.attempt),
        }
    }

    pub(super) fn run_name(&self, runtime: &Runtime) -> String {
        format!("{}/{}", runtime.watchdog.id, self.run)
    }

    pub(super) fn cluster_name(&self, runtime: &Runtime) -> String {
        match &self.environment.cluster {
            Some(key) => format!("{}/cluster/{key}", self.run_name(runtime)),
            None => format!("{}/attempt/{}", self.run_name(runtime), self.attempt),
        }
    }
}
