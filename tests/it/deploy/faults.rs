use serde_json::json;

use super::{STATE, Workspace, deploys_to_an_empty_plan};
use crate::support::{Output, Scratch, eventually};

fn many_jobs(count: usize) -> Scratch {
    let job = |n| {
        format!(
            "j{n}: {{name: Job {n}, tasks: [{{task_key: t, notebook_task: {{notebook_path: /Shared/n}}}}]}}\n"
        )
    };
    Scratch::jobs(&(0..count).map(job).collect::<String>())
}

#[test]
fn rate_limits_server_faults_and_lost_answers_make_no_duplicate() {
    let workspace = Workspace::start();
    workspace.control(json!({ "fail_every": 4 }));
    let bundle = workspace.connect(many_jobs(40));
    (20..40).for_each(|n| {
        bundle.replace(
            "databricks.yml",
            &format!("name: Job {n}"),
            &format!("name: Same, description: d{n}"),
        )
    });
    deploys_to_an_empty_plan(&bundle, "");
    assert_eq!(workspace.jobs().len(), 40);
    deploys_to_an_empty_plan(&workspace.checkout(), "");
    bundle.bundle("destroy --auto-approve").expect(0);
    assert_eq!(workspace.jobs().len(), 2);
}

#[test]
fn refused_calls_are_named_and_the_rest_is_kept() {
    let workspace = Workspace::start();
    workspace.control(json!({ "refuse": ["Job 3", "Job 30", "Job 50", "Job 70", "Job 99"] }));
    let failure = workspace.connect(many_jobs(100)).bundle("deploy").expect(1);
    failure.says("5 of 100 changes").says("resources.jobs.j30: The node type is not supported");
    workspace.control(json!({ "refuse": [] }));
    workspace.connect(many_jobs(100)).bundle("deploy").expect(0).says("5 created.");
    assert_eq!(workspace.jobs().len(), 100);
}

#[test]
fn a_deploy_killed_at_any_request_is_finished_by_the_next() {
    let workspace = Workspace::start();
    for request in 1.. {
        workspace.control(json!({ "wipe": true, "clear_log": true, "freeze_at": request }));
        let bundle = workspace.checkout();
        let mut deploy = bundle.spawn("deploy");
        eventually("the request", || {
            workspace.control(json!({}))["log"].as_array().unwrap().len() >= request
                || deploy.try_wait().unwrap().is_some()
        });
        deploy.kill().unwrap();
        let has_finished = deploy.wait().unwrap().success();
        workspace.control(json!({ "freeze_at": 0 }));
        // Every other time, the next deploy has no journal.
        deploys_to_an_empty_plan(
            &if request % 2 == 0 { bundle } else { workspace.checkout() },
            "--force-lock",
        );
        let objects = workspace.control(json!({}))["objects"].take();
        let made = objects.as_object().unwrap().keys().filter(|key| !key.contains("permissions"));
        assert_eq!(made.count(), 5, "killed at request {request}: {objects:#}");
        if has_finished {
            return assert!(request > 25);
        }
    }
}

#[test]
fn of_two_deploys_at_once_one_says_who_holds_the_lock() {
    let workspace = Workspace::start();
    workspace.control(json!({ "latency": 0.1 }));
    let checkouts = [workspace.checkout(), workspace.checkout()];
    let mut outputs = checkouts.each_ref().map(|bundle| bundle.spawn("deploy")).map(Output::of);
    outputs.sort_by_key(|output| output.code);
    let [winner, loser] = outputs;
    winner.expect(0);
    loser.expect(1).says("ci@example.com has held the deploy lock since 2");
    assert_eq!(workspace.jobs().len(), 2);
    assert!(workspace.control(json!({}))["files"].get(format!("{STATE}/deploy.lock")).is_none());
}
