//! Real clients, unchanged.

use serde_json::{Value as Json, json};

use super::{Served, TOKEN};
use crate::deploy::deploys_to_an_empty_plan;
use crate::support::servers::free_port;
use crate::support::{Scratch, eventually, exit_value, repository, results};

fn script(name: &str) -> Vec<u8> {
    std::fs::read(repository().join("tests/clients").join(name)).unwrap()
}

#[test]
fn the_official_sdk() {
    let empty = Scratch::empty();
    let server = Served::on(&empty, free_port(), &["--state-dir", "state"]);
    server
        .client(Scratch::empty())
        .file("client.py", script("sdk.py"))
        .shell("python client.py")
        .expect(0);
}

#[test]
fn airflows_operator() {
    let bundle = Scratch::fixture("served").file("landing/a.csv", "");
    let server = Served::deployed(&bundle);
    let connection = json!({ "conn_type": "databricks", "schema": "http", "host": "127.0.0.1", "port": server.url.rsplit(':').next(), "password": TOKEN });
    let client = Scratch::empty()
        .file("dags/trial.py", script("airflow_operator.py"))
        .env("AIRFLOW_CONN_DATABRICKS_DEFAULT", &connection.to_string());
    let client =
        client.env("AIRFLOW__CORE__LOAD_EXAMPLES", "false").env("SCARF_ANALYTICS", "false");
    let tools = repository().join("target/test-tools/airflow/bin");
    let line = format!(
        "export AIRFLOW_HOME=\"$PWD\" PATH='{}':\"$PATH\"; airflow db migrate >&2; python dags/trial.py",
        tools.display()
    );
    client
        .shell(&line)
        .expect(0)
        .says("states: [('USD', 'success'), ('XXX', 'failed')]")
        .says("KeyError");
}

#[test]
fn a_browser() {
    let bundle = Scratch::fixture("served").file("browser.py", script("browser.py"));
    let server = Served::deployed(&bundle);
    bundle.shell(&format!("python browser.py {} {TOKEN}", server.url)).expect(0);
}

#[test]
fn a_deploy_from_another_machine_with_a_sensor() {
    let host = Scratch::empty().file("landing/a.csv", "");
    let server = Served::on(&host, free_port(), &["--state-dir", "state"]);
    let (sales, other) =
        (server.client(Scratch::fixture("served")), server.client(Scratch::fixture("deployed")));
    deploys_to_an_empty_plan(&sales, "");
    deploys_to_an_empty_plan(&other, "");
    assert_eq!(
        exit_value(&sales.json("run sales --remote --params currency=USD", 0), "convert"),
        "1.08"
    );
    assert_eq!(
        results(&other.json("run parent --remote", 0)),
        "SUCCESS each=SUCCESS first=SUCCESS last=SUCCESS"
    );
    let failed = sales.json("run sales --remote --params currency=XXX", 1)["run_id"].clone();
    sales
        .bundle(&format!("runs logs {failed} convert --remote"))
        .expect(0)
        .says("converting to XXX");
    sales.bundle(&format!("jobs repair-run --run-id {failed} --remote")).expect(1).says("KeyError");
    sales.bundle(&format!("repair {failed} --remote --params currency=EUR")).expect(0);
    assert_eq!(sales.json("runs list sales --remote", 0).as_array().unwrap().len(), 2);
    server.client(Scratch::empty()).bundle("jobs list --remote").expect(0).says("Daily sales");
    other.replace("databricks.yml", "name: landing", "name: inbox");
    deploys_to_an_empty_plan(&other, "");
    other.bundle("destroy --auto-approve").expect(0);
    assert_eq!(host.shell("bundle --state-dir state jobs list | grep -c default").stdout, "1\n");
}

#[test]
fn a_key_names_the_job_of_the_same_bundle() {
    let host = Scratch::empty();
    let server = Served::on(&host, free_port(), &["--state-dir", "state"]);
    for name in ["first", "second"] {
        let jobs = format!(
            "parent: {{tasks: [{{task_key: t, run_job_task: {{trigger_dag_id: child}}}}]}}\nchild: {{name: {name}, tasks: [{{task_key: t, command_task: {{command: ['true']}}}}]}}"
        );
        let bundle = server.client(Scratch::jobs(&jobs));
        bundle.replace("databricks.yml", "name: test", &format!("name: {name}"));
        bundle.bundle("deploy").expect(0);
        bundle.bundle("run parent --remote").expect(0);
        assert_eq!(server.runs(name).len(), 1);
    }
}

#[test]
fn airflows_rest_calls() {
    let bundle = Scratch::fixture("served").file("landing/a.csv", "");
    let server = Served::deployed(&bundle);
    let body = json!({ "dag_run_id": "r/1", "logical_date": "2026-05-02T06:00:00Z", "conf": { "currency": "USD", "rows": [1] } });
    let (status, run) = server.call("api/v2/dags/sales/dagRuns", body.clone());
    assert_eq!(
        (status, &run["logical_date"], &run["conf"]),
        (200, &json!("2026-05-02T06:00:00+00:00"), &body["conf"])
    );
    eventually("success", || {
        server.call("api/v1/dags/sales/dagRuns/r%2F1", Json::Null).1["state"] == "success"
    });
    assert_eq!(server.call("api/v2/dags/sales/dagRuns", body).0, 409);
    assert_eq!(server.call("api/v2/dags/nothing/dagRuns", json!({})).0, 404);
    assert_eq!(
        ["v1", "v2"].map(|it| server
            .call(&format!("api/{it}/dags/sales/dagRuns"), json!({ "logical_date": "2026-05-02" }))
            .0),
        [400, 422]
    );
    assert_eq!(
        server.call("auth/token", json!({ "username": "any", "password": TOKEN })).1["access_token"],
        TOKEN
    );
    assert_eq!(server.call("auth/token", json!({ "username": "any", "password": "wrong" })).0, 401);
}
