//! `plan`, `deploy` and `destroy`.

mod credentials;
mod embedded;
mod emulator;
mod faults;
mod protection;
mod remote;

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::support::servers::{Server, free_port};
use crate::support::{Scratch, repository};

const STATE: &str = "/Workspace/Teams/deployed/state";

/// `tests/servers/workspace.py`.
pub struct Workspace(Server);

impl Workspace {
    pub fn start() -> Workspace {
        let (port, script) = (free_port(), repository().join("tests/servers/workspace.py"));
        Workspace(Server::start(Command::new("python3").arg(script).arg(port.to_string()), port))
    }

    pub fn host(&self) -> String {
        format!("http://127.0.0.1:{}", self.0.port)
    }

    pub fn connect(&self, bundle: Scratch) -> Scratch {
        bundle.env("DATABRICKS_HOST", &self.host()).env("DATABRICKS_TOKEN", "good-token")
    }

    /// A new checkout, as on another machine.
    fn checkout(&self) -> Scratch {
        self.connect(Scratch::fixture("deployed"))
    }

    /// Changes how the server behaves, and returns what it holds.
    pub fn control(&self, changes: Json) -> Json {
        crate::support::http()
            .post(format!("{}/test", self.host()))
            .json(&changes)
            .send()
            .unwrap()
            .json()
            .unwrap()
    }

    /// Each job's id and settings, in order of name.
    fn jobs(&self) -> Vec<(String, Json)> {
        let held = self.control(json!({}));
        let jobs =
            held["objects"].as_object().unwrap().iter().filter(|(key, _)| key.starts_with("jobs/"));
        let mut jobs: Vec<_> =
            jobs.map(|(key, job)| (key["jobs/".len()..].to_string(), job.clone())).collect();
        jobs.sort_by_key(|(_, job)| job["name"].to_string());
        jobs
    }

    /// The requests that may have changed something, since this was last called.
    fn writes(&self) -> Vec<String> {
        let log: Vec<String> =
            serde_json::from_value(self.control(json!({ "clear_log": true }))["log"].take())
                .unwrap();
        log.into_iter().filter(|line| !line.starts_with("GET")).collect()
    }

    fn state(&self) -> Json {
        serde_json::from_str(
            self.control(json!({}))["files"][format!("{STATE}/resources.json")].as_str().unwrap(),
        )
        .unwrap()
    }

    fn put_file(&self, name: &str, content: Option<Json>) {
        self.control(
            json!({ "files": { format!("{STATE}/{name}"): content.map(|it| it.to_string()) } }),
        );
    }
}

#[track_caller]
pub fn deploys_to_an_empty_plan(bundle: &Scratch, flags: &str) {
    bundle.bundle(&format!("deploy {flags}")).expect(0);
    bundle.bundle("plan --exit-code").expect(0).says("No changes.");
}
