//! Where a workspace answers otherwise than it was told, or refuses for a while.

use serde_json::json;

use super::setup::{deployed, deploys_to_an_empty_plan, resources};
use super::workspace::Workspace;
use crate::support::Scratch;

const PRINCIPAL: &str = "6f1c0c1e-58d5-4f0b-9c55-0d3f4a7be001";
const ONE_TASK: &str = "tasks: [{task_key: t, notebook_task: {notebook_path: /Shared/t}}]";

#[test]
fn a_service_principal_is_listed_once_and_as_what_it_is() {
    let workspace = Workspace::start();
    workspace.control(json!({ "user": PRINCIPAL }));
    let own = format!("permissions: [{{service_principal_name: {PRINCIPAL}, level: CAN_MANAGE}}]");
    deployed(workspace.connect(resources(&format!("jobs: {{j: {{name: j, {ONE_TASK}, {own}}}}}"))));
    let records = workspace.control(json!({}))["records"].take();
    let sent = records.as_array().unwrap().iter().find(|it| it["method"] == "PUT").unwrap();
    let owner = json!([{ "permission_level": "IS_OWNER", "service_principal_name": PRINCIPAL }]);
    assert_eq!(sent["body"]["access_control_list"], owner);
}

#[test]
fn a_name_in_capitals_and_a_last_slash_recreate_nothing() {
    let workspace = Workspace::start();
    let schema = "schemas: {s: {catalog_name: Main, name: Sales, storage_root: 's3://b/sales/'}}";
    deployed(workspace.connect(resources(schema)));
}

#[test]
fn an_empty_list_of_grants_revokes_them() {
    let workspace = Workspace::start();
    let grant = "{principal: analysts, privileges: [ALL_PRIVILEGES]}";
    let schema = format!("schemas: {{s: {{catalog_name: main, name: s, grants: [{grant}]}}}}");
    let bundle = deployed(workspace.connect(resources(&schema)));
    bundle.replace("databricks.yml", grant, "");
    deploys_to_an_empty_plan(&bundle, "");
    assert!(!workspace.objects().to_string().contains("ALL_PRIVILEGES"));
}

#[test]
fn a_refusal_that_passes_is_tried_again() {
    let workspace = Workspace::start();
    workspace.control(json!({ "passing_400s": 2 }));
    workspace.checkout().bundle("plan").expect(0);
}

#[test]
fn a_reference_may_name_any_field_of_the_live_object() {
    let workspace = Workspace::start();
    let entries = format!(
        "volumes: {{v: {{catalog_name: main, schema_name: s, name: v}}}}
jobs: {{j: {{name: j, description: '${{resources.volumes.v.storage_location}}', {ONE_TASK}}}}}"
    );
    deployed(workspace.connect(resources(&entries)));
    assert!(workspace.job("j").settings["description"].as_str().unwrap().starts_with("s3://"));
}

/// A deployed dashboard, which somebody has since edited in the workspace.
fn edited_dashboard(workspace: &Workspace) -> Scratch {
    let entry = "dashboards: {d: {display_name: D, warehouse_id: w, file_path: d.lvdash.json}}";
    let bundle =
        deployed(workspace.connect(resources(entry).file("d.lvdash.json", r#"{"pages": []}"#)));
    let fields =
        json!({ "serialized_dashboard": r#"{"pages": [{"name": "theirs"}]}"#, "etag": "edited" });
    workspace.control(json!({ "drift": { "group": "dashboards", "fields": fields } }));
    bundle
}

#[test]
fn a_dashboard_that_was_edited_stops_the_deploy() {
    let workspace = Workspace::start();
    edited_dashboard(&workspace).bundle("deploy").expect(1).verify();
    assert!(workspace.objects().to_string().contains("theirs"));
}

#[test]
fn force_drops_no_edit_without_consent() {
    let workspace = Workspace::start();
    edited_dashboard(&workspace).bundle("deploy --force").expect(1).says("needs consent");
    assert!(workspace.objects().to_string().contains("theirs"));
}

#[test]
fn force_overwrites_an_edited_dashboard() {
    let workspace = Workspace::start();
    deploys_to_an_empty_plan(&edited_dashboard(&workspace), "--force --auto-approve");
    assert!(!workspace.objects().to_string().contains("theirs"));
}

#[test]
fn generate_fetches_an_edit_and_the_deploy_then_goes_on() {
    let workspace = Workspace::start();
    let bundle = edited_dashboard(&workspace);
    bundle.bundle("generate dashboard --resource d").expect(0);
    assert!(bundle.read("d.lvdash.json").contains("theirs"));
    deploys_to_an_empty_plan(&bundle, "");
}

#[test]
fn generate_keeps_the_file_that_an_edit_replaces() {
    let workspace = Workspace::start();
    let bundle = edited_dashboard(&workspace);
    bundle.write("d.lvdash.json", r#"{"pages": [{"name": "mine"}]}"#);
    bundle.bundle("generate dashboard --resource d").expect(0).says("is kept at");
    bundle.shell("cat .databricks/removed/*/d.lvdash.json").expect(0).says("mine");
}

#[test]
fn a_change_that_no_update_can_make_stays_in_every_plan() {
    let workspace = Workspace::start();
    let experiment = "experiments: {e: {name: /Shared/e, tags: [{key: team, value: sales}]}}";
    let bundle = deployed(workspace.connect(resources(experiment)));
    bundle.replace("databricks.yml", "sales", "finance");
    let warning = "experiments.e: `tags[key='team'].value` differs in the workspace";
    bundle.bundle("deploy").expect(0).says(warning);
    bundle.bundle("plan -o markdown").expect(0).says(warning);
}

#[test]
fn a_tasks_folder_of_code_is_packed() {
    let workspace = Workspace::start();
    let task =
        "{task_key: t, ai_runtime_task: {experiment: e, code_source_path: ./src, deployments: []}}";
    deployed(workspace.connect(
        resources(&format!("jobs: {{j: {{name: j, tasks: [{task}]}}}}")).file("src/a.py", ""),
    ));
    let sent =
        workspace.job("j").settings["tasks"][0]["ai_runtime_task"]["code_source_path"].take();
    assert!(sent.as_str().unwrap().ends_with("/artifacts/.internal/src.tar.gz"), "{sent}");
}

#[test]
fn a_local_wheel_is_uploaded_beside_a_git_source() {
    let workspace = Workspace::start();
    let job = "jobs:
  j:
    name: j
    git_source: {git_url: 'https://example.com/r', git_provider: gitHub, git_branch: main}
    tasks:
      - {task_key: t, existing_cluster_id: c, notebook_task: {notebook_path: n}, libraries: [{whl: ./a-1-py3-none-any.whl}]}";
    deployed(workspace.connect(resources(job).file("a-1-py3-none-any.whl", "")));
    let sent = workspace.job("j").settings["tasks"][0]["libraries"][0]["whl"].take();
    assert!(sent.as_str().unwrap().ends_with("/.internal/a-1-py3-none-any.whl"), "{sent}");
}

#[test]
fn a_git_source_whose_commit_is_empty_stops_the_deploy() {
    let workspace = Workspace::start();
    let job = "jobs:
  j:
    git_source: {git_url: 'https://example.com/r', git_provider: gitHub, git_commit: '${var.commit}'}
    tasks: [{task_key: t, notebook_task: {notebook_path: load}}]";
    let bundle = workspace.connect(resources(job));
    bundle.append("databricks.yml", "\nvariables: {commit: {default: ''}}");
    bundle.bundle("deploy").expect(1).verify();
}
