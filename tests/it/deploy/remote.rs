use serde_json::json;

use super::{STATE, Workspace, deploys_to_an_empty_plan};
use crate::support::{Scratch, snapshot};

#[test]
fn the_whole_cycle() {
    let workspace = Workspace::start();
    let bundle = workspace
        .checkout()
        .file("notes/ação 100% #1.txt", "a")
        .file(".gitignore", "*.log")
        .file("a.log", "");
    bundle.bundle("plan --exit-code").expect(3);
    assert_eq!(workspace.writes(), [""; 0]);
    deploys_to_an_empty_plan(&bundle, "");
    let [(child_id, child), (parent_id, mut parent)] = workspace.jobs().try_into().unwrap();
    assert_eq!(child["tasks"][0]["notebook_task"]["base_parameters"]["name"], "id-of-large");
    assert_eq!(parent["tasks"][0]["run_job_task"]["job_id"].to_string(), child_id);
    let held = workspace.control(json!({}));
    assert_eq!(held["files"]["/Workspace/Teams/deployed/files/notes/ação 100% #1.txt"], "a");
    assert!(held["files"].get("/Workspace/Teams/deployed/files/a.log").is_none());
    assert_eq!(
        held["objects"]["unity-catalog/permissions/schema/main.sales"],
        json!({ "analysts": ["SELECT", "USE_SCHEMA"] })
    );

    workspace.writes();
    bundle.bundle("deploy").expect(0).says("No changes.");
    assert_eq!(
        workspace.writes(),
        [
            format!("POST workspace-files/import-file{STATE}/deploy.lock"),
            "POST workspace/delete".into()
        ]
    );

    parent["timeout_seconds"] = 60.into();
    workspace.control(json!({ "objects": { format!("jobs/{parent_id}"): parent } }));
    bundle.replace("databricks.yml", "task_key: first\n", "task_key: start\n");
    bundle.replace(
        "databricks.yml",
        "{task_key: first}]",
        "{task_key: start}]\n          run_if: NONE_FAILED",
    );
    bundle.replace("databricks.yml", "[USE_SCHEMA, SELECT]", "[USE_SCHEMA]");
    std::fs::remove_dir_all(bundle.root.join("notes")).unwrap();
    snapshot(
        "deploy_drift",
        &bundle.transcript(&["plan", "summary"]).replace(&workspace.host(), "[HOST]"),
    );
    deploys_to_an_empty_plan(&bundle, "");

    bundle.bundle("destroy").expect(1).says("--auto-approve");
    bundle.bundle("destroy --auto-approve").expect(0);
    assert_eq!(workspace.control(json!({}))["files"], json!({}));
    assert_eq!(workspace.jobs(), []);
}

#[test]
fn a_job_of_several_pages_keeps_all_its_tasks() {
    let tasks: Vec<_> = (0..250)
        .map(|n| json!({ "task_key": format!("t{n}"), "notebook_task": { "notebook_path": "/Shared/n" } }))
        .collect();
    let workspace = Workspace::start();
    deploys_to_an_empty_plan(
        &workspace.connect(Scratch::jobs(&format!("j: {}", json!({ "tasks": tasks })))),
        "",
    );
    assert_eq!(workspace.jobs()[0].1["tasks"].as_array().unwrap().len(), 250);
}

#[test]
fn lost_state_never_makes_duplicates() {
    let workspace = Workspace::start();
    workspace.checkout().bundle("deploy").expect(0);
    let (before, bundle) = (workspace.jobs(), workspace.checkout());
    workspace.put_file("resources.json", None);
    bundle
        .bundle("deploy --auto-approve")
        .expect(1)
        .says("would duplicate")
        .says(&format!("jobs.child looks like {}", before[0].0));
    bundle.bundle(&format!("deployment bind child {}", before[0].0)).expect(0);
    bundle
        .bundle(&format!("deployment bind parent {}", before[0].0))
        .expect(1)
        .says("already bound");
    deploys_to_an_empty_plan(&bundle, "--adopt");
    bundle.bundle("deployment unbind parent").expect(0);
    bundle.bundle("plan").expect(1).says("jobs.parent looks like");
    assert_eq!(workspace.jobs(), before);
}

#[test]
fn renaming_deleting_and_recreating_need_consent() {
    let workspace = Workspace::start();
    let bundle = workspace.checkout();
    bundle.bundle("deploy").expect(0);
    let before = workspace.jobs();
    bundle.replace("databricks.yml", "    parent:", "    mother:");
    bundle.bundle("deploy").expect(1).says("rename jobs.parent to jobs.mother");
    bundle.bundle("deploy --select mother --auto-approve").expect(0);
    deploys_to_an_empty_plan(&bundle, "--auto-approve");
    assert_eq!(workspace.jobs(), before);

    bundle.replace("databricks.yml", "name: landing", "name: inbox");
    deploys_to_an_empty_plan(&bundle, "");
    bundle.replace("databricks.yml", "name: inbox", "name: inbox\n      storage_location: s3://b/v\n      volume_type: EXTERNAL\n      lifecycle: {prevent_destroy: true}");
    bundle.bundle("deploy --auto-approve").expect(1).says("prevent_destroy");
    bundle.replace("databricks.yml", "    landing:", "    rekeyed:");
    bundle.bundle("destroy --auto-approve").expect(1).says("prevent_destroy");
    bundle.replace("databricks.yml", "    rekeyed:", "    landing:");
    bundle.replace("databricks.yml", "prevent_destroy: true", "prevent_destroy: false");
    bundle.bundle("deploy").expect(1).says("recreate volumes.landing, and its data with it");

    let text = workspace.checkout().read("databricks.yml");
    bundle.write(
        "databricks.yml",
        [&text[..text.find("    parent:").unwrap()], &text[text.find("targets:").unwrap()..]]
            .concat(),
    );
    bundle.bundle("deploy").expect(1).says("delete jobs.mother");
    deploys_to_an_empty_plan(&bundle, "--auto-approve");
    assert_eq!(workspace.jobs(), before[..1]);
}

#[test]
fn a_saved_plan_is_refused_once_anything_has_moved() {
    let workspace = Workspace::start();
    let bundle = workspace.checkout();
    bundle.bundle("plan --out plan.json").expect(0);
    bundle.replace("src/greet.py", "hello", "goodbye");
    bundle.bundle("deploy --plan plan.json").expect(1).says("plan again");
    bundle.replace("src/greet.py", "goodbye", "hello");
    workspace
        .checkout()
        .file("plan.json", bundle.read("plan.json"))
        .bundle("deploy --plan plan.json")
        .expect(0);
    bundle.bundle("deploy --plan plan.json").expect(1).says("the deployment has changed");
    bundle.bundle("deploy --plan databricks.yml").expect(2).says("is not a plan");
}

#[test]
fn it_lives_beside_the_official_cli() {
    let workspace = Workspace::start();
    let bundle = workspace.checkout();
    bundle.bundle("deploy").expect(0);
    let mut state = workspace.state();
    (state["cli_version"], state["state"]["resources.experiments.e"]) =
        ("9.9".into(), json!({ "__id__": "77", "state": {}, "later": 1 }));
    workspace.put_file("resources.json", Some(state.clone()));
    bundle.replace(
        "databricks.yml",
        "resources:\n",
        "resources:\n  experiments: {e: {name: /Shared/e}}\n",
    );
    bundle.replace("databricks.yml", "name: Child", "name: Child ${resources.experiments.e.id}");
    bundle.replace(
        "databricks.yml",
        "max_retries: 1\n          notebook_task:\n            notebook_path: src/greet.py",
        "command_task: {command: [ls]}",
    );
    workspace.writes();
    bundle
        .bundle("deploy")
        .expect(1)
        .says("`experiments.e` is of a type")
        .says("`command_task` works only");
    assert_eq!(workspace.writes(), [""; 0]);
    bundle.bundle("deploy --select child").expect(0);
    assert_eq!(workspace.jobs()[0].1["name"], "Child 77");
    bundle.bundle("destroy --auto-approve").expect(0).says("only the official CLI can delete");
    let kept = workspace.state();
    assert_eq!(
        (&kept["cli_version"], &kept["lineage"]),
        (&state["cli_version"], &state["lineage"])
    );
    assert_eq!(
        kept["state"],
        json!({ "resources.experiments.e": state["state"]["resources.experiments.e"] })
    );

    workspace.put_file("resources.json", Some(json!({ "state_version": 9 })));
    workspace.checkout().bundle("deploy").expect(1).says("has version 9");
    workspace.put_file("terraform.tfstate", Some(json!({ "serial": 4 })));
    workspace.checkout().bundle("deploy").expect(1).says("has Terraform state");
}

#[test]
fn a_printed_plan_shows_no_secret() {
    let jobs = "j: {tags: {a: '${var.api_token}', b: '${var.region}'}, tasks: [{task_key: t, notebook_task: {notebook_path: /Shared/n}}]}";
    let workspace = Workspace::start();
    let bundle = workspace.connect(Scratch::jobs(jobs));
    bundle.replace(
        "databricks.yml",
        "resources:",
        "variables: {api_token: {}, region: {}}\nresources:",
    );
    bundle.bundle("deploy --var api_token=first-secret,region=north").expect(0);
    for form in ["text", "json", "markdown"] {
        let shown = bundle
            .bundle(&format!("plan --var api_token=second-secret,region=south -o {form}"))
            .expect(0)
            .stdout;
        assert!(!shown.contains("-secret"), "{shown}");
        assert_eq!(shown.contains("south"), form != "markdown", "{shown}");
    }
    bundle.write(
        "databricks.yml",
        crate::support::memory::bundle_of(
            &jobs.replace("tags: {a: '${var.api_token}', b: '${var.region}'}, ", ""),
        ),
    );
    let shown = bundle.bundle("plan -o markdown").expect(0).says("tags.a").stdout;
    assert!(!shown.contains("-secret") && !shown.contains("north"), "{shown}");
}

#[test]
fn no_file_that_is_needed_is_lost() {
    let workspace = Workspace::start();
    let bundle = workspace.checkout().file("src/greet.sql", "-- Databricks notebook source\n");
    let has = |name: &str| {
        workspace.control(json!({}))["files"]
            .get(format!("/Workspace/Teams/deployed/{name}"))
            .is_some()
    };
    bundle.bundle("deploy").expect(1).says("`src/greet.sql` takes the same place");
    bundle
        .shell("mv src/greet.sql src/other.sql; mv src/greet.py ../greet.py; ln -s ../../greet.py src/greet.py")
        .expect(0);
    deploys_to_an_empty_plan(&bundle, "");
    assert!(has("files/src/greet"));
    workspace.control(json!({ "files": { "/Workspace/Teams/deployed/files/src/greet": null } }));
    bundle.bundle("plan --exit-code").expect(3).says("upload src/greet.py");
    deploys_to_an_empty_plan(&bundle, "");
    assert!(has("files/src/greet"));
    bundle.shell("mv src/other.sql src/moved.sql").expect(0);
    bundle.bundle("deploy --select child").expect(0);
    assert!(has("files/src/other"));
    bundle.shell("rm src/moved.sql; cp src/greet.py src/moved.py").expect(0);
    deploys_to_an_empty_plan(&bundle, "");
    assert!(!has("files/src/other") && has("files/src/moved"));

    let other = workspace.checkout();
    other.replace("databricks.yml", "  test:", "  other:");
    other.bundle("deploy").expect(1).says("holds target `test`");
    workspace.control(json!({ "files": { "/Workspace/Teams/deployed/notes.txt": "mine" } }));
    bundle.bundle("destroy --auto-approve").expect(0);
    assert!(has("notes.txt") && !has("files/src/greet"));
}
