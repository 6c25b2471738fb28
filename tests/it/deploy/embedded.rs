use super::deploys_to_an_empty_plan;
use crate::support::{Output, Scratch, eventually, exit_value, results, snapshot};

fn job_id(bundle: &Scratch, key: &str) -> i64 {
    let jobs = bundle.json("jobs list", 0);
    jobs.as_array().unwrap().iter().find(|job| job["job_key"] == key).unwrap()["job_id"]
        .as_i64()
        .unwrap()
}

#[test]
fn the_whole_cycle() {
    let bundle = Scratch::fixture("deployed");
    let mut shown = bundle.transcript(&["plan --exit-code"]);
    assert!(!bundle.root.join(".databricks").exists(), "a plan writes nothing");
    shown += &bundle.transcript(&["deploy -q", "plan --exit-code"]);
    bundle.replace("databricks.yml", "max_retries: 1", "max_retries: 3");
    shown += &bundle.transcript(&["plan", "plan -o markdown", "deploy"]);

    let run = bundle.json(
        &format!(
            "jobs run-now --job-id {} --notebook-params '{{\"name\": \"you\"}}'",
            job_id(&bundle, "parent")
        ),
        0,
    );
    assert_eq!(results(&run), "SUCCESS each=SUCCESS first=SUCCESS last=SUCCESS");
    assert_eq!(exit_value(&run, "first"), "hello you");
    bundle.write(".databricks/local/data/test/Volumes/main/sales/landing/a.csv", "kept");
    bundle.replace("databricks.yml", "name: landing", "name: inbox");
    deploys_to_an_empty_plan(&bundle, "");
    assert_eq!(bundle.read(".databricks/local/data/test/Volumes/main/sales/inbox/a.csv"), "kept");
    shown += &bundle.transcript(&["destroy", "destroy --auto-approve -q", "jobs list"]);
    snapshot("deploy_embedded", &shown);
}

#[test]
fn a_deployed_job_sees_neither_edits_nor_a_later_deploy() {
    let jobs = "j: {tasks: [{task_key: wait, sensor_task: {file: {path: go}, poke_interval: 0.02}},
  {task_key: say, depends_on: [{task_key: wait}], notebook_task: {notebook_path: say.py}}]}";
    let bundle = Scratch::jobs(jobs).notebook("say.py", "dbutils.notebook.exit('one')");
    bundle.bundle("deploy").expect(0);
    bundle.replace("say.py", "one", "two");
    let run_now = format!("jobs run-now --job-id {}", job_id(&bundle, "j"));
    let run = bundle.spawn(&run_now);
    eventually("the run to start", || bundle.bundle("runs list").stdout.contains("RUNNING"));
    bundle.bundle("deploy --fail-on-active-runs").expect(1).says("is running");
    bundle.bundle("deploy").expect(0);
    bundle.write("go", "");
    Output::of(run).expect(0).says("→ one");
    bundle.bundle(&run_now).expect(0).says("→ two");
}

#[test]
fn a_repair_uses_what_is_deployed() {
    let bundle = Scratch::jobs("j: {tasks: [{task_key: t, notebook_task: {notebook_path: t.py}}]}")
        .notebook("t.py", "1 / 0");
    bundle.bundle("deploy").expect(0);
    bundle.bundle(&format!("jobs run-now --job-id {}", job_id(&bundle, "j"))).expect(1);
    bundle.replace("t.py", "0", "1");
    bundle.bundle("jobs repair-run --run-id 1").expect(1).says("division by zero");
    bundle.bundle("deploy").expect(0);
    bundle.bundle("jobs repair-run --run-id 1 --rerun-tasks t").expect(0);
    bundle.bundle("jobs run-now --job-id 5").expect(2).says("no deployed job has the id 5");
}

#[test]
fn a_built_wheel_is_deployed_and_run() {
    let bundle = Scratch::jobs(
        "j: {environments: [{environment_key: e, spec: {environment_version: '2', dependencies: [dist/*.whl]}}],
  tasks: [{task_key: t, environment_key: e, python_wheel_task: {package_name: tool, entry_point: main}}]}",
    );
    let project = "[project]\nname = 'tool'\nversion = '1'\nscripts = {main = 'tool:main'}\n[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'";
    let artifacts = format!(
        "{}artifacts: {{w: {{type: whl, path: ., build: uv build -q --wheel}}}}",
        bundle.read("databricks.yml")
    );
    let bundle = bundle
        .file("databricks.yml", artifacts)
        .file("pyproject.toml", project)
        .file("src/tool/__init__.py", "def main(): print('one')");
    deploys_to_an_empty_plan(&bundle, "");
    let run_now = format!("jobs run-now --job-id {}", job_id(&bundle, "j"));
    bundle.replace("src/tool/__init__.py", "one", "two");
    bundle.bundle(&run_now).expect(0).says("t | one");
    bundle.bundle("deploy").expect(0);
    bundle.bundle(&run_now).expect(0).says("t | two");

    // A rollback: the wheel of the higher version is still in `dist`.
    bundle.replace("pyproject.toml", "version = '1'", "version = '0.9'");
    bundle.replace("src/tool/__init__.py", "two", "older");
    bundle.bundle("deploy").expect(0);
    bundle.bundle(&run_now).expect(0).says("t | older");
}

#[test]
fn of_ready_made_wheels_a_release_beats_its_candidates() {
    let wheels = [
        "a-1.10rc1-any.whl",
        "a-1.10-any.whl",
        "a-1.10.dev5-any.whl",
        "a-1.9-any.whl",
        "b-1-any.whl",
    ];
    let chosen =
        bundlec::config::glob::newest_of_each_package(wheels.map(Into::into).into(), |_| false);
    assert_eq!(chosen, ["a-1.10-any.whl", "b-1-any.whl"].map(std::path::PathBuf::from));
}

#[test]
fn other_types_are_recorded_and_ci_must_say_local() {
    let bundle = Scratch::empty()
        .file(
            "databricks.yml",
            "bundle: {name: b}\nresources: {experiments: {e: {name: /Shared/e}}}",
        )
        .env("CI", "true");
    bundle.bundle("deploy").expect(2).says("add `--local`");
    bundle
        .bundle("deploy --local")
        .expect(0)
        .says("Recorded, but not created locally: experiments.e");
    bundle.bundle("summary --local").expect(0).says("recorded, not created");
}

#[test]
fn the_run_of_a_deployed_job_masks_a_secret_variable() {
    let bundle = Scratch::jobs(
        "j: {parameters: [{name: p, default: 'is ${var.db_password}'}], tasks: [{task_key: t, command_task: {command: ['true']}}]}",
    );
    bundle.replace("databricks.yml", "resources:", "variables: {db_password: {}}\nresources:");
    bundle.bundle("deploy --var db_password=Hunter2Hunter2").expect(0);
    let run =
        bundle.json(&format!("jobs run-now --job-id {}", job_id(&bundle, "j")), 0).to_string();
    assert!(run.contains("is [REDACTED]") && !run.contains("Hunter2"), "{run}");
}

#[test]
fn a_build_gets_a_fixed_time_and_is_quiet_until_it_fails() {
    let artifact = "{build: 'echo noise; echo $SOURCE_DATE_EPOCH > a.jar; test -f good', files: [{source: a.jar}]}";
    let bundle = Scratch::empty()
        .file("databricks.yml", format!("bundle: {{name: b}}\nartifacts: {{a: {artifact}}}"));
    bundle.bundle("deploy -q").expect(1).says("noise");
    let bundle = bundle.file("good", "");
    assert!(!bundle.bundle("deploy -q").expect(0).stderr.contains("noise"));
    assert_eq!(bundle.read("a.jar"), "315532800\n");
}

#[test]
fn the_file_of_a_dashboard_is_not_substituted() {
    let resources =
        "{dashboards: {d: {display_name: d, warehouse_id: w, file_path: d.lvdash.json}}}";
    let bundle = Scratch::empty()
        .file("databricks.yml", format!("bundle: {{name: b}}\nresources: {resources}"));
    deploys_to_an_empty_plan(&bundle.file("d.lvdash.json", r#"{"query": "${var.catalog}"}"#), "");
}

#[test]
fn an_escaped_reference_stays_text() {
    let echo = "{task_key: t, command_task: {command: [echo, '$${HOME} $${var.x} $${resources.jobs.j.id}']}}";
    let linked = "tags: {other: '${resources.jobs.j.id}'}";
    let bundle =
        Scratch::jobs(&format!("j: {{tasks: [{echo}]}}\nk: {{{linked}, tasks: [{echo}]}}"));
    deploys_to_an_empty_plan(&bundle, "");
    for job in ["j", "k"] {
        let run_now = format!("jobs run-now --job-id {}", job_id(&bundle, job));
        bundle.bundle(&run_now).expect(0).says("t | ${HOME} ${var.x} ${resources.jobs.j.id}");
    }
}

#[test]
fn a_parameter_arrives_alike_from_the_working_tree_and_once_deployed() {
    let texts =
        r#"['s3://b/Workspace/a', /Workspace/Shared/x, '${workspace.file_path}2', "a\x92b"]"#;
    let bundle = Scratch::jobs(&format!(
        "j: {{parameters: [{{name: conf, default: '${{workspace.file_path}}/conf'}}], tasks: [
  {{task_key: t, existing_cluster_id: c, spark_python_task: {{python_file: src/show.py, parameters: {}}}}}]}}",
        texts.replace('[', "['{{job.parameters.conf}}/a.txt', ")
    ));
    let bundle = bundle
        .file("conf/a.txt", "found")
        .file("src/show.py", "import sys\nprint(open(sys.argv[1]).read(), sys.argv[2:6])");
    bundle.bundle("deploy").expect(0);
    for run in ["run j".into(), format!("jobs run-now --job-id {}", job_id(&bundle, "j"))] {
        let said = bundle.bundle(&run).expect(0);
        said.says("found ['s3://b/Workspace/a', '/Workspace/Shared/x', '/Workspace/")
            .says(r"/files2', 'a\x92b']");
    }
}

/// Deploys a job with this script, and runs it. Returns what it printed.
fn deploy_and_run(bundle: &Scratch, script: &str) -> String {
    bundle.write("task.sh", script);
    bundle.bundle("deploy --local").expect(0);
    let id = bundle.json("jobs list", 0)[0]["job_id"].clone();
    bundle.bundle(&format!("jobs run-now --job-id {id}")).expect(0).stderr
}

fn script_job() -> Scratch {
    Scratch::jobs("j: {name: j, tasks: [{task_key: t, command_task: {command: [sh, task.sh]}}]}")
}

#[test]
fn what_a_task_writes_or_deletes_outlasts_deploys() {
    let bundle = script_job();
    for script in
        ["mkdir -p out/empty; touch out/a out/b", "touch out/c; rm out/b", "true", "true; true"]
    {
        deploy_and_run(&bundle, script);
    }
    assert!(deploy_and_run(&bundle, "echo holds $(ls out).").contains("holds a c empty."));
}

#[test]
fn a_deploy_restores_a_file_that_a_task_has_changed() {
    for change in ["echo edited > config", "echo edited > new; mv new config", "rm config"] {
        let bundle = script_job().file("config", "original\n");
        let script = format!("cat config; {change}");
        deploy_and_run(&bundle, &script);
        assert!(deploy_and_run(&bundle, &script).contains("t | original"), "{change}");
    }
}

#[test]
fn a_run_that_starts_during_a_deploy_sees_the_files_of_only_one() {
    let bundle = script_job();
    let write_all = |version: usize| {
        (0..200).for_each(|file| bundle.write(&format!("parts/{file}"), format!("{version}\n")));
    };
    write_all(0);
    deploy_and_run(&bundle, "test $(cat parts/* | sort -u | wc -l) = 1");
    let id = bundle.json("jobs list", 0)[0]["job_id"].clone();
    for version in 1..6 {
        write_all(version);
        let mut deploy = bundle.spawn("deploy --local -q");
        while deploy.try_wait().unwrap().is_none() {
            bundle.bundle(&format!("jobs run-now --job-id {id}")).expect(0);
        }
        assert!(deploy.wait().unwrap().success());
    }
}

#[test]
fn later_runs_see_what_a_run_that_spanned_a_deploy_wrote() {
    let bundle = script_job();
    bundle.replace("databricks.yml", "name: j,", "name: j, max_concurrent_runs: 2,");
    let signals = bundle.root.with_file_name("");
    let script = format!(
        "S='{}'; touch $S/started; until [ -e $S/go ]; do sleep 0.02; done; echo late > late; echo old > both",
        signals.display()
    );
    bundle.write("task.sh", script);
    bundle.bundle("deploy --local").expect(0);
    let run = format!("jobs run-now --job-id {}", bundle.json("jobs list", 0)[0]["job_id"]);
    let first = bundle.spawn(&run);
    crate::support::eventually("the first run", || signals.join("started").exists());

    deploy_and_run(
        &bundle,
        "if [ -e late ]; then echo holds $(cat late both*).; else echo new > both; fi",
    );
    bundle.write("../go", "");
    crate::support::Output::of(first).expect(0);
    bundle.bundle(&run).expect(0).says("holds late old new.");
}
