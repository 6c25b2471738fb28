use std::sync::atomic::{AtomicBool, Ordering};

use bundlec::store::{Filter, Store};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value as Json, json};

use super::{Served, TOKEN};
use crate::support::servers::free_port;
use crate::support::{Scratch, eventually, http, results, task};

/// A task that notes each start in the working tree, and then waits for the file `go`.
fn held(bundle: &Scratch, key: &str, more: &str) -> String {
    let script =
        format!("echo {key} >> \"$0/starts\"; until [ -e \"$0/go\" ]; do sleep 0.02; done");
    format!(
        "{{task_key: {key}, {more} command_task: {{command: [sh, -c, '{script}', '{}']}}}}",
        bundle.root.display()
    )
}

#[test]
fn runs_carry_on_after_a_crash() {
    let bundle = Scratch::empty();
    let jobs = format!(
        "child: {{name: child, tasks: [{{task_key: wait, sensor_task: {{file: {{path: go}}, poke_interval: 0.05, timeout: 500}}}}]}}
j: {{name: j, tasks: [{}, {}, {{task_key: call, run_job_task: {{trigger_dag_id: child}}}}]}}",
        held(&bundle, "retried", "max_retries: 1,"),
        held(&bundle, "once", "")
    );
    bundle.write("databricks.yml", crate::support::memory::bundle_of(&jobs));
    let server = Served::deployed(&bundle);
    let (run, queued) = (server.run_now("j"), server.run_now("j"));
    let store = Store::open(&bundle.root.join(".databricks/local")).unwrap();
    eventually("the tasks to start", || {
        bundle.read("starts").lines().count() == 2 && server.runs("child").len() == 1
    });
    let child = server.runs("child")[0]["run_id"].as_i64().unwrap();
    let deadlines =
        || store.attempts(child).unwrap().iter().map(|it| it.deadline).collect::<Vec<_>>();
    eventually("the sensor to start", || !deadlines().is_empty());
    let before = deadlines();
    drop(server);

    bundle.bundle("runs list").expect(0).says("RUNNING");
    let server = Served::start(&bundle);
    bundle.bundle("serve --port 0").expect(1).says("another `bundle serve`");
    eventually("the retry", || bundle.read("starts").lines().count() == 3);
    bundle.write("go", "");
    let run = server.ended(&run);
    assert_eq!(results(&run), "FAILED call=SUCCESS once=FAILED retried=SUCCESS");
    assert_eq!(
        (&task(&run, "retried")["attempt_number"], &task(&run, "call")["attempt_number"]),
        (&json!(1), &json!(0))
    );
    assert_eq!(deadlines(), before);
    assert_eq!(server.ended(&queued)["state"]["result_state"], "SUCCESS");
    assert_eq!(server.runs("child").len(), 2);
}

#[test]
fn a_server_starts_while_the_lock_of_a_killed_one_lingers() {
    let bundle = Scratch::fixture("served");
    bundle.bundle("deploy --local").expect(0);
    let lingering =
        std::fs::File::create(bundle.root.join(".databricks/local/server.lock")).unwrap();
    lingering.lock().unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        drop(lingering);
    });
    assert_eq!(Served::start(&bundle).call("health", json!(null)).0, 200);
}

#[test]
fn sigterm_lets_tasks_finish() {
    let bundle = Scratch::empty();
    let jobs = format!(
        "j: {{name: j, tasks: [{}, {}]}}",
        held(&bundle, "a", ""),
        held(&bundle, "b", "depends_on: [{task_key: a}],")
    );
    bundle.write("databricks.yml", crate::support::memory::bundle_of(&jobs));
    let mut server = Served::deployed(&bundle);
    let (_, queued) = (server.run_now("j"), server.run_now("j"));
    kill_process(Pid::from_child(&server.process), Signal::TERM).unwrap();
    eventually("the drain", || server.call("health", json!(null)).0 == 503);
    assert_eq!(server.call("api/2.2/jobs/run-now", json!({ "job_id": server.job("j") })).0, 503);
    bundle.write("go", "");
    assert!(server.process.wait().unwrap().success());
    assert_eq!(results(&bundle.json("runs show 1", 0)), "SUCCESS a=SUCCESS b=SUCCESS");
    assert_eq!(bundle.json(&format!("runs show {queued}"), 0)["status"]["state"], "QUEUED");
    bundle.bundle(&format!("runs cancel {queued}")).expect(0);
}

#[test]
fn under_fifty_kills_every_acknowledged_run_exists_once_and_ends() {
    let bundle = Scratch::jobs(
        "j: {name: j, max_concurrent_runs: 3, tasks: [{task_key: t, max_retries: -1, command_task: {command: ['true']}}]}",
    );
    bundle.bundle("deploy --local").expect(0);
    let (port, is_done, mut random) =
        (free_port(), AtomicBool::new(false), fastrand::Rng::with_seed(7));
    let (job, url) = Some(Served::on(&bundle, port, &[]))
        .map(|it| (it.job("j"), format!("{}/api/2.2/jobs/run-now", it.url)))
        .unwrap();
    let call = |token: usize| {
        let answer = http()
            .post(&url)
            .bearer_auth(TOKEN)
            .json(&json!({ "job_id": job, "idempotency_token": token.to_string() }))
            .send();
        answer.and_then(|it| it.json::<serde_json::Value>()).ok()?["run_id"].as_i64()
    };
    let (acknowledged, _server) = std::thread::scope(|scope| {
        let stream = scope.spawn(|| {
            let tokens = (0..).take_while(|_| !is_done.load(Ordering::Relaxed));
            let mut runs = Vec::new();
            tokens.for_each(|token| {
                eventually("an answer", || call(token).map(|run| runs.push(run)).is_some())
            });
            runs
        });
        for _ in 0..50 {
            let _killed = Served::on(&bundle, port, &[]);
            std::thread::sleep(std::time::Duration::from_millis(random.u64(5..60)));
        }
        let server = Served::on(&bundle, port, &[]);
        is_done.store(true, Ordering::Relaxed);
        (stream.join().unwrap(), server)
    });
    let store = Store::open(&bundle.root.join(".databricks/local")).unwrap();
    let runs = || store.runs(None, Filter { limit: 1 << 30, ..Filter::default() }).unwrap();
    eventually("every run to succeed", || {
        runs().iter().all(|run| run.outcome() == Some(bundlec::store::Outcome::Success))
    });
    assert!(acknowledged.len() >= 50);
    assert_eq!(runs().iter().rev().map(|run| run.id).collect::<Vec<_>>(), acknowledged);
    assert_eq!(call(0), Some(acknowledged[0]));
}

#[test]
fn destroying_a_job_cancels_its_runs() {
    let bundle = Scratch::fixture("served");
    let server = Served::deployed(&bundle);
    let runs = [(); 2].map(|()| server.run_now("Daily sales"));
    bundle.bundle("destroy --local --auto-approve").expect(0);
    runs.iter().for_each(|run| assert_eq!(server.ended(run)["state"]["result_state"], "CANCELED"));
}

#[test]
fn a_resumed_run_keeps_its_settings_and_its_secrets() {
    let jobs = "j: {name: j, parameters: [{name: p, default: x}], tasks: [{task_key: wait, sensor_task: {file: {path: go}, poke_interval: 0.05}},
  {task_key: check, depends_on: [{task_key: wait}], command_task: {command: [test, '{{job.parameters.p}}', '=', hush-hush]}}]}";
    let bundle = Scratch::jobs(jobs).env("BUNDLE_SECRET_A_B", "hush-hush");
    let server = Served::deployed(&bundle);
    let run = server.api(
        "run-now",
        json!({ "job_id": server.job("j"), "job_parameters": { "p": "hush-hush" } }),
    )["run_id"]
        .take();
    drop(server);
    bundle.replace("databricks.yml", "[test,", "['false',");
    bundle.write("go", "");
    let ended = Served::deployed(&bundle).ended(&run);
    assert_eq!(results(&ended), "SUCCESS check=SUCCESS wait=SUCCESS");
    assert!(!ended.to_string().contains("hush"));
}

#[test]
fn no_job_can_stall_a_fresh_server() {
    let empty = Scratch::empty();
    let server = Served::on(&empty, free_port(), &["--state-dir", "state"]);
    let job = server
        .api("create", json!({ "name": "j", "tasks": [{ "task_key": "t", "command_task": { "command": ["true"] } }] }))
        ["job_id"]
        .take();
    let deep = (0..126).fold(json!(1), |inner, _| json!([inner]));
    server.api("run-now", json!({ "job_id": job, "pipeline_params": deep }));
    eventually("the run to end", || {
        empty.bundle("runs list --state-dir state").expect(0).stdout.contains("SUCCESS")
    });

    let again =
        json!({ "task_key": "t", "run_job_task": { "job_id": job, "wait_for_completion": false } });
    server.api("update", json!({ "job_id": job, "new_settings": { "tasks": [again] } }));
    server.run_now("j");
    eventually("the job to start itself", || server.runs("j").len() == 20);
    server.api("delete", json!({ "job_id": job }));
    eventually("the runs to end", || {
        server.api("runs/list?active_only=true", json!(null)) == json!({})
    });
}

/// A server has died with a run that waits for the file `go`, and then uses a secret variable.
fn waiting_with_a_secret() -> (Scratch, Json) {
    let config = "bundle: {name: b}
variables: {api_token: {}, max_tokens: {default: '500'}}
resources: {jobs: {j: {name: j, tasks: [{task_key: wait, sensor_task: {file: {path: go}, poke_interval: 0.05}},
  {task_key: use, depends_on: [{task_key: wait}], command_task: {command: [sh, -c, 'echo $* > \"$0\"', 'OUT', '${var.api_token}', '${var.max_tokens}', '15000']}}]}}}";
    let bundle = Scratch::empty();
    bundle
        .write("databricks.yml", config.replace("OUT", bundle.root.join("out").to_str().unwrap()));
    bundle.bundle("deploy --local --var api_token=abcdef").expect(0);
    let run = Served::start(&bundle).run_now("j");
    bundle.write("go", "");
    (bundle, run)
}

#[test]
fn a_resumed_run_gets_its_secret_variables() {
    let (bundle, run) = waiting_with_a_secret();
    assert!(!Served::start(&bundle).ended(&run).to_string().contains("abcdef"));
    assert_eq!(bundle.read("out"), "abcdef 500 15000\n");
}

#[test]
fn a_resumed_run_whose_secret_has_changed_fails_by_name() {
    let (bundle, run) = waiting_with_a_secret();
    bundle.bundle("deploy --local --var api_token=ghijkl").expect(0);
    let ended = Served::start(&bundle).ended(&run);
    assert!(ended["state"]["state_message"].as_str().unwrap().contains("held a secret variable"));
    assert_eq!(bundle.read("out"), "");
    bundle.bundle(&format!("repair {run}")).expect(0);
    assert_eq!(bundle.read("out"), "ghijkl 500 15000\n");
}

/// What 0.1.0 left: a failed run, a deployment, two runs of a killed server, and two saved plans.
fn left_by_the_first_release() -> Scratch {
    let bundle = Scratch::empty();
    let fixture = crate::support::repository().join("fixtures/state-0.1.0");
    let load = "import sqlite3; sqlite3.connect('.databricks/local/state.db').executescript(open('../state.sql').read())";
    bundle.write("../load.py", load);
    let copy = format!(
        "cp -r '{}'/* ..; cp ../bundle/* .; mkdir .databricks; mv ../state .databricks/local",
        fixture.display()
    );
    bundle.shell(&format!("{copy}; python3 ../load.py")).expect(0);
    bundle
}

#[test]
fn a_run_of_the_first_release_is_repaired() {
    let bundle = left_by_the_first_release().file("../mended", "");
    bundle.bundle("runs logs 1").expect(0).says("once");
    assert!(!bundle.bundle("repair 1").expect(0).stderr.contains("once"));
}

#[test]
fn plans_that_the_first_release_saved_are_applied() {
    let bundle = left_by_the_first_release();
    bundle.bundle("deploy --local --var note=second --plan ../deploy-plan.json").expect(0);
    bundle.bundle("plan --local --var note=second --exit-code").expect(0);
    // The killed server's runs hold the job's one place.
    bundle.bundle("run --plan ../run-plan.json --state-dir ../other").expect(0);
}

#[test]
fn a_run_whose_plan_the_first_release_masked_fails_by_name() {
    let bundle = left_by_the_first_release();
    let ended = Served::start(&bundle).ended(&json!(3));
    assert!(
        ended["state"]["state_message"].as_str().unwrap().contains("only a masked copy was stored")
    );
    assert!(
        ended["tasks"]
            .as_array()
            .into_iter()
            .flatten()
            .all(|it| it["start_time"].as_i64().unwrap_or(0) == 0)
    );
    bundle.bundle("repair 3").expect(0);
}
