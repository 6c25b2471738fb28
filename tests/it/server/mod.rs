//! `bundle serve`.

mod clients;
mod notifications;
mod restarts;
mod security;
mod triggers;

use std::process::{Child, Stdio};

use serde_json::{Value as Json, json};

use crate::support::servers::free_port;
use crate::support::{Scratch, eventually, http};

const TOKEN: &str = "a-token-for-tests";

struct Served {
    process: Child,
    url: String,
}

impl Served {
    fn start(bundle: &Scratch) -> Served {
        Served::on(bundle, free_port(), &[])
    }

    fn deployed(bundle: &Scratch) -> Served {
        bundle.bundle("deploy --local").expect(0);
        Served::start(bundle)
    }

    fn on(bundle: &Scratch, port: u16, flags: &[&str]) -> Served {
        let mut command = bundle.program("bundle");
        command
            .args(["serve", "-q", "--port", &port.to_string()])
            .args(flags)
            .env("BUNDLE_SERVER_TOKEN", TOKEN);
        let mut served = Served {
            process: command.stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
            url: format!("http://127.0.0.1:{port}"),
        };
        eventually("the server", || {
            assert!(served.process.try_wait().unwrap().is_none(), "the server has ended");
            http().get(format!("{}/health", served.url)).send().is_ok()
        });
        served
    }

    fn client(&self, bundle: Scratch) -> Scratch {
        bundle.env("DATABRICKS_HOST", &self.url).env("DATABRICKS_TOKEN", TOKEN)
    }

    /// A GET if there is no body. Returns the status and the answer.
    fn call(&self, path: &str, body: Json) -> (u16, Json) {
        let url = format!("{}/{path}", self.url);
        let answer = if body.is_null() { http().get(url) } else { http().post(url).json(&body) }
            .bearer_auth(TOKEN)
            .send()
            .unwrap();
        (answer.status().as_u16(), answer.json().unwrap_or_default())
    }

    #[track_caller]
    fn api(&self, path: &str, body: Json) -> Json {
        let (status, answer) = self.call(&format!("api/2.2/jobs/{path}"), body);
        assert_eq!(status, 200, "{answer}");
        answer
    }

    fn job(&self, name: &str) -> Json {
        self.api(&format!("list?name={name}"), Json::Null)["jobs"][0]["job_id"].clone()
    }

    fn run_now(&self, name: &str) -> Json {
        self.api("run-now", json!({ "job_id": self.job(name) }))["run_id"].clone()
    }

    fn run(&self, id: &Json) -> Json {
        self.api(&format!("runs/get?run_id={id}"), Json::Null)
    }

    fn ended(&self, id: &Json) -> Json {
        eventually("the run to end", || self.run(id)["status"]["state"] == "TERMINATED");
        self.run(id)
    }

    /// Oldest first.
    fn runs(&self, name: &str) -> Vec<Json> {
        let listing = self.api(&format!("runs/list?job_id={}", self.job(name)), Json::Null);
        listing["runs"].as_array().into_iter().flatten().rev().cloned().collect()
    }

    /// Waits for the job's run of this number, from 1, to end.
    fn nth_run(&self, name: &str, number: usize) -> Json {
        eventually(&format!("run {number} of {name}"), || self.runs(name).len() >= number);
        self.ended(&self.runs(name)[number - 1]["run_id"])
    }
}

/// As by `kill -9`.
impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
