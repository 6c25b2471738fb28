use crate::support::{Scratch, exit_value, results, snapshot, task};

#[test]
fn plans_for_people_and_as_json() {
    let lines = [
        "plan nightly --date 2026-05-01 -t prod",
        "plan nightly --date 2026-05-01 --only regions+ --skip publish",
        "plan nihgtly",
    ];
    snapshot("plan", &Scratch::fixture("shop").transcript(&lines));
    let json = || {
        Scratch::fixture("weather").bundle("plan daily --date 2026-05-01 -o json").expect(0).stdout
    };
    assert_eq!(json(), json(), "the same inputs in two folders give different plans");
    snapshot("plan_json", &json());
}

#[test]
fn the_example_runs() {
    let lines = [
        "run daily --date 2026-05-01 --workers 1 -q",
        "run daily --date 2026-05-02 --params cities=",
        "runs logs 1 report",
    ];
    snapshot("run", &Scratch::fixture("weather").transcript(&lines));
}

/// It exits with the secret in capitals, since the secret itself would be masked.
fn echo() -> Scratch {
    let jobs = "declares:
  parameters: [{name: a, default: job}, {name: b, default: job}]
  tasks: [{task_key: t, notebook_task: {notebook_path: echo.py, base_parameters: {b: task, c: '${var.api_token}'}}}]
plain:
  tasks: [{task_key: t, notebook_task: {notebook_path: echo.py, base_parameters: {a: task, b: task}}}]";
    let bundle = Scratch::jobs(jobs).notebook("echo.py", "for n in 'abcd': dbutils.widgets.text(n, 'code')\ndbutils.notebook.exit(' '.join(dbutils.widgets.get(n) for n in 'abcd').replace('s3cr3t', 'S3CR3T'))");
    let root = bundle.read("databricks.yml") + "variables: {api_token: ~}\n";
    bundle.file("databricks.yml", root)
}

#[test]
fn parameters_follow_their_precedence_and_stay_text() {
    let bundle = echo();
    assert_eq!(
        exit_value(
            &bundle.json("run declares --var api_token=s3cr3t --params 'a=x,{{job.id}}'", 0),
            "t"
        ),
        "x,{{job.id}} job S3CR3T code"
    );
    assert_eq!(
        exit_value(&bundle.json(r#"run plain --notebook-params '{"a": "1", "d": "2"}'"#, 0), "t"),
        "1 task code 2"
    );
    bundle.bundle("run declares").expect(2).says("variable `api_token` has no value");
    bundle
        .bundle("run declares --var api_token=x --notebook-params a=1")
        .expect(2)
        .says("takes `--params`");
    bundle
        .bundle("run declares --var api_token=x --params A=1")
        .expect(2)
        .says("did you mean `a`?");
}

#[test]
fn a_saved_plan_runs_as_saved_and_a_printed_one_hides_secrets() {
    let bundle = echo();
    let printed = bundle
        .bundle("plan declares --var api_token=s3cr3t --params a=saved --out plan.json -o json")
        .expect(0)
        .stdout;
    assert!(!printed.contains("s3cr3t"));
    bundle.write("printed.json", printed);
    bundle.bundle("run --plan printed.json").expect(2).says("masked");
    bundle.write(
        "databricks.yml",
        bundle.read("databricks.yml").replace("default: job", "default: edited"),
    );
    assert_eq!(exit_value(&bundle.json("run --plan plan.json", 0), "t"), "saved job S3CR3T code");
    bundle.bundle("run --plan plan.json --params a=1").expect(2);
    bundle.write(
        "newer.json",
        bundle.read("plan.json").replace("\"plan_version\": 1", "\"plan_version\": 9"),
    );
    bundle.bundle("run --plan newer.json").expect(2).says("from a newer `bundle`");
}

#[test]
fn in_ci_a_target_with_a_workspace_needs_local() {
    let bundle = Scratch::fixture("weather").env("CI", "true");
    bundle.bundle("run daily").expect(0);
    let bundle = bundle.env("DATABRICKS_HOST", "https://example.invalid");
    bundle.bundle("run daily").expect(2).says("--local");
    bundle.bundle("run daily --local").expect(0);
}

#[test]
fn only_injects_or_reuses_upstream_values() {
    let bundle = Scratch::fixture("weather");
    bundle.bundle("run daily --only any_cities").expect(1).says("--task-value collect.count=JSON");
    let outcome =
        |line: &str| task(&bundle.json(line, 0), "any_cities")["condition_task"]["outcome"].clone();
    assert_eq!(outcome("run daily --only any_cities --task-value collect.count=0"), "false");
    bundle.bundle("run daily").expect(0);
    assert_eq!(outcome("run daily --only any_cities"), "true");
    bundle
        .bundle("run daily --only report")
        .expect(0)
        .says("Lisbon")
        .says("the values of task `summarise_city` come from run 3");
}

#[test]
fn what_cannot_run_locally_fails_unless_skipped() {
    let bundle = Scratch::jobs(
        "j: {tasks: [{task_key: a, notebook_task: {notebook_path: /Workspace/Other/nb}},
             {task_key: b, depends_on: [{task_key: a}], command_task: {command: ['true']}}]}",
    );
    bundle.bundle("plan j").expect(0).says("will fail");
    assert_eq!(results(&bundle.json("run j", 1)), "FAILED a=FAILED b=UPSTREAM_FAILED");
    assert_eq!(results(&bundle.json("run j --skip a", 0)), "SUCCESS a=EXCLUDED b=SUCCESS");
}

#[test]
fn every_dynamic_value_is_filled_in() {
    let names = "job.name job.run_id job.repair_count job.trigger.type job.trigger.time.iso_datetime job.trigger.time.iso_weekday \
        (job.trigger.time-1.day).iso_date backfill.day task.name task.run_id task.execution_count task_retry_count tasks.a.run_id \
        tasks.a.result_state tasks.a.error_code tasks.a.execution_count job.parameters.p ds_nodash";
    let references: Vec<String> =
        names.split_whitespace().map(|name| format!("'{{{{{name}}}}}'")).collect();
    let bundle = Scratch::jobs(&format!(
        "j:
  name: Named
  parameters: [{{name: p, default: 'run-{{{{job.run_id}}}}'}}]
  tasks:
    - {{task_key: a, max_retries: 1, command_task: {{command: ['false']}}}}
    - {{task_key: b, depends_on: [{{task_key: a}}], run_if: ALL_DONE, command_task: {{command: [echo, {}]}}}}",
        references.join(", ")
    ));
    let expected = "Named 1 0 one_time 2026-05-01T09:00:00.000 5 2026-04-30 1 b 10000003 1 0 10000002 failed RunExecutionError 2 run-1 20260501";
    bundle
        .bundle("run j --date 2026-05-01T09:00:00Z")
        .expect(0)
        .says(expected)
        .says("SUCCESS_WITH_FAILURES");
}

#[test]
fn a_time_sensor_waits_on_the_date_of_its_own_zone() {
    let sensor =
        "{task_key: t, sensor_task: {time: {at: '23:00', timezone_id: America/Sao_Paulo}}}";
    let bundle = Scratch::jobs(&format!("j: {{tasks: [{sensor}]}}"));
    for date in ["2026-05-02T01:00:00Z", "2026-05-02T00:00:00Z", "2026-05-01"] {
        let plan = bundle.json(&format!("plan j --date {date}"), 0);
        assert_eq!(plan["tasks"][0]["action"]["probe"]["until"], "2026-05-02T02:00:00Z", "{date}");
    }
}

#[test]
fn a_backfill_tells_of_a_time_that_daylight_saving_skips() {
    let job = "j: {schedule: {quartz_cron_expression: '0 30 2 * * ?', timezone_id: Europe/Berlin}, tasks: [{task_key: t, command_task: {command: ['true']}}]}";
    let said = Scratch::jobs(job).bundle("backfill j --from 2026-03-28 --to 2026-03-30").expect(0);
    said.says("daylight saving skips 2026-03-29 02:30 in Europe/Berlin");
}
