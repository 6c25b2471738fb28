use rustix::process::{Pid, Signal, kill_process};

use super::{HOLD, after, is_alive, job, shell, wait_for_file};
use crate::support::{Output, Scratch, eventually, results, snapshot, task};

#[test]
fn a_repair_runs_only_what_failed_with_todays_settings() {
    let each = "{task_key: each, depends_on: [{task_key: first}], for_each_task: {inputs: '[1, 2, 3]', task: ITEM}}";
    let each = each
        .replace("ITEM", &shell("item", "echo {{input}} {{ds}} >> ran; test {{input}} != 2", ""));
    let bundle = Scratch::jobs(&job(
        "j",
        "",
        &[
            shell("first", "echo first >> ran", ""),
            each,
            shell("last", "echo last {{job.repair_count}} >> ran", &after("each")),
        ],
    ));
    assert_eq!(
        results(&bundle.json("run j --date 2026-05-01", 1)),
        "FAILED each=FAILED first=SUCCESS last=UPSTREAM_FAILED"
    );
    bundle.write("databricks.yml", bundle.read("databricks.yml").replace("!= 2", "!= 9"));
    let run = bundle.json("repair", 0);
    assert_eq!(
        (results(&run), &run["run_id"]),
        ("SUCCESS each=SUCCESS first=SUCCESS last=SUCCESS".into(), &1.into())
    );
    assert_eq!(
        bundle.read("ran"),
        "first\n1 2026-05-01\n2 2026-05-01\n3 2026-05-01\n2 2026-05-01\nlast 1\n"
    );
    assert_eq!(
        task(&run, "each")["for_each_task"]["stats"]["task_run_stats"]["succeeded_iterations"],
        3
    );

    bundle.write("ran", "");
    bundle.bundle("repair 1").expect(2).says("succeeded");
    bundle.bundle("repair 1 --rerun-tasks each").expect(0);
    assert_eq!(bundle.read("ran"), "1 2026-05-01\n2 2026-05-01\n3 2026-05-01\nlast 2\n");
}

#[test]
fn the_run_object() {
    let mut run = Scratch::jobs(&job(
        "j",
        "parameters: [{name: p, default: d}]",
        &[shell("a", "exit 3", "max_retries: 1")],
    ))
    .json("run j --date 2026-05-01", 1);
    fn without_times(value: &mut serde_json::Value) {
        value.as_array_mut().into_iter().flatten().for_each(without_times);
        for (name, member) in value.as_object_mut().into_iter().flatten() {
            if member.is_number() && (name.ends_with("_time") || name.ends_with("_duration")) {
                *member = 0.into()
            } else {
                without_times(member)
            }
        }
    }
    without_times(&mut run);
    snapshot("run_json", &format!("{run:#}"));
}

#[test]
fn a_timeout_ends_the_whole_process_tree() {
    let tree = "sleep 600 & echo $! > child; setsid sleep 600 & echo $! > escaped; trap '' TERM; sleep 600";
    let health = "health: {rules: [{metric: RUN_DURATION_SECONDS, op: GREATER_THAN, value: 1}]}";
    let jobs = job("task", "", &[shell("a", tree, "timeout_seconds: 1")])
        + &job(
            "whole",
            &format!("timeout_seconds: 2, {health}"),
            &[shell("a", "sleep 600", ""), shell("b", "true", &after("a"))],
        );
    let bundle = Scratch::jobs(&jobs);
    assert_eq!(results(&bundle.json("run task", 1)), "FAILED a=TIMEDOUT");
    assert!(["child", "escaped"].iter().all(|name| !is_alive(&bundle, bundle.read(name).trim())));
    let run = bundle.json("run whole", 1);
    assert_eq!(
        (results(&run), &run["warnings"][0]),
        ("TIMEDOUT a=CANCELED b=CANCELED".into(), &"the job has run for more than 1 s".into())
    );
}

#[test]
fn concurrency_holds_across_processes() {
    let bundle = Scratch::jobs(
        &(job("queues", "", &[shell("a", HOLD, "")])
            + &job("skips", "queue: {enabled: false}", &[shell("a", HOLD, "")])),
    );
    let states = || {
        bundle
            .json("runs list", 0)
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["state"]["life_cycle_state"].as_str().unwrap().to_string())
            .collect::<Vec<_>>()
    };
    let mut processes = Vec::new();
    for (count, key) in (1..).zip(["queues", "queues", "queues", "skips"]) {
        processes.push(bundle.spawn(&format!("run {key}")));
        eventually("the run to be listed", || states().len() == count);
    }
    assert_eq!(
        bundle.json("run skips", 1)["state"]["result_state"],
        "MAXIMUM_CONCURRENT_RUNS_REACHED"
    );
    assert_eq!(states(), ["SKIPPED", "RUNNING", "QUEUED", "QUEUED", "RUNNING"]);
    bundle.bundle("runs cancel 2").expect(0).says("CANCELED");
    bundle.write("go", "");
    assert_eq!(
        processes.into_iter().map(|it| Output::of(it).code).collect::<Vec<_>>(),
        [0, 1, 0, 0]
    );
    assert!(
        bundle.json("runs show 3", 0)["start_time"].as_i64()
            >= bundle.json("runs show 1", 0)["end_time"].as_i64()
    );
}

#[test]
fn a_run_is_cancelled_by_ctrl_c_or_from_another_process() {
    for by_signal in [true, false] {
        let bundle = Scratch::jobs(&job(
            "j",
            "",
            &[shell("a", HOLD, ""), shell("b", "true", &(after("a") + ", run_if: ALL_DONE"))],
        ));
        let process = bundle.spawn("run j");
        wait_for_file(&bundle, "started");
        if by_signal {
            kill_process(Pid::from_child(&process), Signal::INT).unwrap()
        } else {
            drop(bundle.bundle("runs cancel 1").expect(0))
        }
        Output::of(process).expect(1);
        assert_eq!(results(&bundle.json("runs show", 0)), "CANCELED a=CANCELED b=CANCELED");
    }
}

#[test]
fn logs_can_be_followed() {
    let bundle = Scratch::jobs(&job(
        "j",
        "",
        &[shell("a", &format!("echo before; {HOLD}; echo after"), "")],
    ));
    let process = bundle.spawn("run j");
    eventually("the first line", || bundle.bundle("runs logs").stdout.contains("before"));
    let follower = bundle.spawn("runs logs -f");
    bundle.write("go", "");
    assert_eq!(Output::of(follower).expect(0).stdout, "== a (attempt 1) ==\nbefore\nafter\n");
    Output::of(process).expect(0);
}

#[test]
fn a_backfill_runs_each_time_within_the_jobs_concurrency() {
    let alone = [shell(
        "a",
        "mkdir busy && echo {{job.trigger.time.iso_datetime}} >> ran && rmdir busy && test {{ds}} != 2026-05-02",
        "",
    )];
    let schedule = "queue: {enabled: false}, schedule: {quartz_cron_expression: 0 0 6 ? * MON-FRI, timezone_id: America/Sao_Paulo}";
    let bundle = Scratch::jobs(&(job("weekdays", schedule, &alone) + &job("daily", "", &alone)));
    bundle.bundle("backfill weekdays --from 2026-05-01 --to 2026-05-04").expect(0);
    bundle.bundle("backfill daily --from 2026-05-02 --to 2026-05-03").expect(1);
    assert_eq!(
        bundle.read("ran").replace(":00:00.000", ""),
        "2026-05-01T09\n2026-05-04T09\n2026-05-02T00\n2026-05-03T00\n"
    );
    bundle
        .bundle("backfill weekdays --from 2026-05-02 --to 2026-05-03")
        .expect(2)
        .says("does not fire");
}

#[test]
fn old_runs_are_forgotten_with_their_logs() {
    let bundle = Scratch::jobs(&job("j", "", &[shell("a", "echo hello", "")]))
        .file("bundle.toml", "[run]\nkeep_days = 0");
    bundle.bundle("run j").expect(0);
    bundle.bundle("run j").expect(0);
    bundle.bundle("runs show 1").expect(2).says("there is no run 1");
    assert_eq!(bundle.shell("ls .databricks/local/logs").stdout, "2\n");
}

#[test]
fn a_repair_keeps_its_variables_or_asks_for_them() {
    let bundle = Scratch::jobs(&job(
        "j",
        "",
        &[shell("a", "echo ${var.region} ${var.api_token} >> ran; false", "")],
    ));
    bundle.write(
        "databricks.yml",
        bundle.read("databricks.yml")
            + "variables: {region: {default: eu}, api_token: {default: none}}",
    );
    bundle.shell("BUNDLE_VAR_region=ap bundle run j --var api_token=s3cr3t").expect(1);
    bundle.bundle("repair").expect(2).says("pass `--var api_token=...` again");
    bundle.bundle("repair --var api_token=s3cr3t").expect(1);
    assert_eq!(bundle.read("ran"), "ap s3cr3t\n".repeat(2));
    bundle.shell("grep -rl s3cr3t .databricks").expect(1);
}

#[test]
fn listing_the_runs_of_a_mistyped_job_is_an_error() {
    let bundle = Scratch::jobs(&job("nightly", "", &[shell("t", "true", "")]));
    assert_eq!(bundle.json("runs list nightly", 0), serde_json::json!([]));
    bundle.bundle("runs list nigthly").expect(2).says("did you mean `nightly`?");
    bundle.bundle("run nightly").expect(0);
    bundle.replace("databricks.yml", "nightly", "daily");
    bundle.bundle("runs list nightly").expect(0).says("SUCCESS");
}

#[test]
fn only_keeps_a_task_on_its_branch() {
    let condition = "{task_key: c, condition_task: {op: EQUAL_TO, left: x, right: y}}".into();
    let branch = shell("a", "true", "depends_on: [{task_key: c, outcome: 'true'}]");
    let bundle =
        Scratch::jobs(&job("j", "", &[condition, branch, shell("b", "true", &after("a"))]));
    assert_eq!(results(&bundle.json("run j --only c,b", 0)), "SUCCESS b=EXCLUDED c=SUCCESS");
}

#[test]
fn the_values_of_an_empty_for_each_are_an_empty_list() {
    let each =
        "{task_key: e, for_each_task: {inputs: '[]', task: {task_key: i, notebook_task: {notebook_path: n.py}}}}"
            .into();
    let bundle = Scratch::jobs(&job(
        "j",
        "",
        &[each, shell("b", "echo 'got {{tasks.i.values.v}}'", &after("e"))],
    ));
    bundle
        .notebook("n.py", "dbutils.jobs.taskValues.set('v', 1)")
        .bundle("run j")
        .expect(0)
        .says("got []");
}
